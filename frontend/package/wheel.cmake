# What a wheel holds beside the Python package, which pyproject.toml names. A wheel has no links, so
# the library goes in under the name that the package loads.
install(PROGRAMS $<TARGET_FILE:libweft> DESTINATION weft RENAME libweft.so)
install(TARGETS weft DESTINATION weft/bin)
install(FILES frontend/api/include/weft.h DESTINATION weft/include)
install(FILES frontend/python/_weft_native.py DESTINATION .)
