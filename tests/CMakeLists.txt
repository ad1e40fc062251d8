# See docs/testing.md for what goes where.
set(test_environment
    "PATH=path_list_prepend:/usr/lib/llvm-22/bin" "PATH=path_list_prepend:${PROJECT_BINARY_DIR}"
    "WEFT_BUILD_DIR=set:${PROJECT_BINARY_DIR}"
    "XDG_CACHE_HOME=set:${CMAKE_CURRENT_BINARY_DIR}/cache"
    "WEFT_VERIFY_SCHEDULES=set:1"
    # An abort tells a sanitizer's finding from an expected error.
    "ASAN_OPTIONS=set:abort_on_error=1"
    "UBSAN_OPTIONS=set:halt_on_error=1:abort_on_error=1:print_stacktrace=1")

function(add_weft_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${test_environment}"
                       SKIP_RETURN_CODE 77 TIMEOUT 1800)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC weft_core cmocka)

file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source ${units})
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} PRIVATE test_support)
  add_weft_test(unit/${name} unit_${name})
endforeach()

add_executable(run_faulty generator/run_faulty.c)
target_link_libraries(run_faulty PRIVATE weft_core)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} files/*.mlir)
list(FILTER files EXCLUDE REGEX "/Inputs/")
foreach(file ${files})
  add_weft_test(${file} ${CMAKE_CURRENT_SOURCE_DIR}/run-file tests/${file})
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     scripts/*)
foreach(script ${scripts})
  add_weft_test(${script} ${CMAKE_CURRENT_SOURCE_DIR}/${script})
endforeach()
