# Stops with the name of the Debian package if a library's header is missing.
function(weft_require_header variable header package)
  # Debian keeps libgccjit.h among the headers of the GCC that it was built from.
  file(GLOB gcc_headers /usr/lib/gcc/*/*/include)
  find_path(${variable} ${header} PATHS ${gcc_headers})
  if(NOT ${variable})
    message(FATAL_ERROR "Cannot find ${header}; install the Debian package ${package}")
  endif()
endfunction()

weft_require_header(WEFT_GCCJIT_HEADERS libgccjit.h libgccjit-12-dev)
weft_require_header(WEFT_ISL_HEADERS isl/ctx.h libisl-dev)
weft_require_header(WEFT_TREE_SITTER_HEADERS tree_sitter/api.h libtree-sitter-dev)
weft_require_header(WEFT_XXHASH_HEADERS xxhash.h libxxhash-dev)
