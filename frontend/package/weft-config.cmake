# find_package(weft) gives the targets weft::weft and weft::program, and weft_add_kernels.
include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/weft-kernels.cmake)
