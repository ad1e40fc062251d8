# weft_add_kernels(target FILES a.mlir ... [OPTIONS --target=avx2 ...])
#
# Compiles each file with `weft build` and links it into the target, whose sources can then include
# "a.h". The target does not link against Weft.
function(weft_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;OPTIONS")
  if(NOT arg_FILES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: weft_add_kernels(target FILES file... [OPTIONS option...])")
  endif()
  set(output_directory ${CMAKE_CURRENT_BINARY_DIR}/${target}-kernels)
  file(MAKE_DIRECTORY ${output_directory})
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file STEM LAST_ONLY name)
    add_custom_command(
        OUTPUT ${output_directory}/${name}.o ${output_directory}/${name}.h
        COMMAND weft::program build ${file} -o ${output_directory}/${name}.o --header ${output_directory}/${name}.h
                ${arg_OPTIONS}
        DEPENDS ${file} weft::program
        VERBATIM)
    target_sources(${target} PRIVATE ${output_directory}/${name}.o ${output_directory}/${name}.h)
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${output_directory}>)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES gomp m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES gomp m)
endfunction()
