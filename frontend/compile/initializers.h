// The initial values of large globals, which the loader copies into a library's zeroed memory.
#pragma once
#include "ir/support/file.h"

// `initializers` are as EmitOptions describes; `library` is a handle from dlopen.
void initialize_globals(void *library, BytesSpan initializers);
