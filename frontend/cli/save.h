// Saving values and reproducers. The directory is made if need be. These return false after
// reporting an error.
#pragma once
#include "frontend/compare/pipeline.h"

// Writes DIRECTORY/STEM0.npy, or the like for another number.
bool cli_save_datum(const char *directory, const char *stem, int number, const Datum *datum);
// Writes both programs, the input, and a script that shows the difference again. `flags` are for
// `weft diff`, and `passes` are mentioned if there are any.
bool cli_save_reproducer(const char *directory, Module *before, Module *after,
                         const Difference *difference, const char *flags, const char *passes);
