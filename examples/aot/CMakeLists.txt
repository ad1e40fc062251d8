# A kernel compiled while the project builds. The program does not need Weft to run.
cmake_minimum_required(VERSION 4.4)
project(aot C)
set(CMAKE_C_STANDARD 23)

# Uses an installed Weft, or else builds one from -DWEFT_REPOSITORY=URL.
if(PROJECT_IS_TOP_LEVEL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_REPOSITORY}" GIT_TAG main FIND_PACKAGE_ARGS 0.1)
  FetchContent_MakeAvailable(weft)
endif()

add_executable(aot main.c)
weft_add_kernels(aot FILES matvec.mlir)
