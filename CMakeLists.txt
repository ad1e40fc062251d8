cmake_minimum_required(VERSION 4.4)
project(weft VERSION 0.1.0 DESCRIPTION "An optimizer and JIT compiler for MLIR" LANGUAGES C)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "Weft needs GCC 16 or Clang 22, but ${CMAKE_C_COMPILER} is version "
                      "${CMAKE_C_COMPILER_VERSION}. Choose another with CC.")
endif()
include(frontend/package/dependencies.cmake)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(WEFT_TESTS "Build the tests" OFF)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.c passes/*.c backend/*.c frontend/*.c grammar/src/*.c)
file(GLOB api_sources CONFIGURE_DEPENDS frontend/api/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS frontend/cli/*.c)
file(GLOB embedded_sources CONFIGURE_DEPENDS backend/runtime/embedded/*.c)
list(REMOVE_ITEM sources ${api_sources} ${command_sources} ${embedded_sources})
include(frontend/c/libclang.cmake)

# These become part of generated code, as assembly. The build's own flags do not apply to that.
foreach(source ${embedded_sources})
  cmake_path(GET source STEM name)
  set(assembly ${PROJECT_BINARY_DIR}/embedded_${name}.s)
  add_custom_command(OUTPUT ${assembly} DEPENDS ${source} DEPFILE ${assembly}.d
      COMMAND ${CMAKE_C_COMPILER} -std=gnu23 -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR} -O2 -fPIC -Wall
          -fno-stack-protector -fcf-protection=none -fno-ident
          $<$<STREQUAL:${CMAKE_C_COMPILER_ID},Clang>:-fno-integrated-as> -MD -MF ${assembly}.d -S ${source} -o ${assembly}
      COMMAND_EXPAND_LISTS)
  set_property(SOURCE backend/emit/embedded.c APPEND PROPERTY OBJECT_DEPENDS ${assembly})
endforeach()
set_property(SOURCE backend/emit/embedded.c PROPERTY COMPILE_OPTIONS --embed-dir=${PROJECT_BINARY_DIR})

add_library(weft_settings INTERFACE)
target_include_directories(weft_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(weft_settings INTERFACE _GNU_SOURCE WEFT_VERSION="${PROJECT_VERSION}")
# Rows leave their trailing fields out, and hooks ignore some of their parameters.
target_compile_options(weft_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers
    -Wno-unused-parameter -ffp-contract=off -idirafter${WEFT_GCCJIT_HEADERS})
set_source_files_properties(grammar/src/parser.c PROPERTIES
                            COMPILE_DEFINITIONS TREE_SITTER_HIDE_SYMBOLS)

# The library and the program both hold every weft_ function, so that plugins find them in either.
add_library(weft_api OBJECT ${api_sources})
target_link_libraries(weft_api PRIVATE weft_settings)

# libgccjit is loaded when it is first needed.
add_library(weft_core STATIC ${sources} $<TARGET_OBJECTS:weft_api>)
target_link_libraries(weft_core PUBLIC weft_settings tree-sitter isl xxhash gomp m)

add_library(libweft SHARED $<TARGET_OBJECTS:weft_api>)
target_link_libraries(libweft PRIVATE weft_core)
target_include_directories(libweft INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/frontend/api/include>)
set_target_properties(libweft PROPERTIES OUTPUT_NAME weft EXPORT_NAME weft
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(weft::weft ALIAS libweft)

add_executable(weft ${command_sources} $<TARGET_OBJECTS:weft_api>)
target_link_libraries(weft PRIVATE weft_core)
target_link_options(weft PRIVATE -rdynamic)
set_target_properties(weft PROPERTIES EXPORT_NAME program)
add_executable(weft::program ALIAS weft)

include(frontend/package/weft-kernels.cmake)
if(SKBUILD)
  include(frontend/package/wheel.cmake)
else()
  include(frontend/package/install.cmake)
endif()

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  foreach(name calls steps)
    add_executable(bench_${name} tests/bench/${name}.c)
    target_link_libraries(bench_${name} PRIVATE libweft weft_settings)
  endforeach()
  # Compiled here so that they stay current; tests/fuzz/run links them.
  add_library(fuzzers OBJECT tests/fuzz/npy.c tests/fuzz/parser.c)
  target_link_libraries(fuzzers PRIVATE weft_settings)
endif()
