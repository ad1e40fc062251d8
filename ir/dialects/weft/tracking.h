// Buffers that have a record while the program runs, so that their uses can be checked.
#pragma once
#include "ir/dialects/weft/weft.h"

// On an allocation: it needs a record. On a deallocation: it is not proven correct. On a module:
// its arguments and globals need records.
#define TRACKED "weft.tracked"

Op *build_weft_buffer_info(Builder *b, Value *memref);
