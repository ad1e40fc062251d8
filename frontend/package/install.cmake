# What `cmake --install` and `cpack` deliver. An installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
set(WEFT_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where the Python package goes")

install(TARGETS weft libweft EXPORT weft-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES frontend/api/include/weft.h TYPE INCLUDE)
install(FILES ${here}/weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs examples TYPE DOC)

install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${cmake_dir})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${here}/weft-config.cmake ${here}/weft-kernels.cmake
        ${PROJECT_BINARY_DIR}/weft-config-version.cmake DESTINATION ${cmake_dir})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${here}/weft.pc.in weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The Python package finds the library through a link beside its files: one for the build tree's
# python/ directory, and one to install.
set(soname libweft.so.${PROJECT_VERSION_MAJOR})
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/frontend/python
     frontend/python/*.py frontend/python/*.typed)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/to-install)
foreach(file ${python_files})
  configure_file(frontend/python/${file} python/${file} COPYONLY)
  cmake_path(GET file PARENT_PATH directory)
  install(FILES frontend/python/${file} DESTINATION ${WEFT_PYTHON_DIR}/${directory})
endforeach()
file(CREATE_LINK ../../${soname} ${PROJECT_BINARY_DIR}/python/weft/libweft.so SYMBOLIC)
file(RELATIVE_PATH lib_from_python ${CMAKE_INSTALL_PREFIX}/${WEFT_PYTHON_DIR}/weft
     ${CMAKE_INSTALL_FULL_LIBDIR}/${soname})
file(CREATE_LINK ${lib_from_python} ${PROJECT_BINARY_DIR}/to-install/libweft.so SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/to-install/libweft.so DESTINATION ${WEFT_PYTHON_DIR}/weft)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Weft project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  # libgccjit runs the assembler and the linker, which needs the files of the two -dev packages.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, libc6-dev, libgcc-12-dev, libgccjit0 (>= 12), \
libgomp1, libisl23, libtree-sitter0, libxxhash0")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-numpy)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
