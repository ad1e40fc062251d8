# Builds the examples in C against an installed Weft: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 4.4)
project(weft_examples C)
set(CMAKE_C_STANDARD 23)
if(PROJECT_IS_TOP_LEVEL)
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(jit jit/jit.c)
add_executable(einsum einsum/einsum.c)
add_library(toy MODULE plugin/toy.c)
add_library(dual MODULE plugin/dual.c)
set_target_properties(toy dual PROPERTIES PREFIX "")
foreach(target jit einsum toy dual)
  target_link_libraries(${target} PRIVATE weft::weft)
endforeach()

add_subdirectory(aot)
