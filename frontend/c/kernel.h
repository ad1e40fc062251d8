// Translates a region of C into a function, and writes the C that calls it.
#pragma once
#include "frontend/c/regions.h"

// What a compiler does to `pow` with a constant operand. Each may change the last bit.
typedef enum {
  POW_RECIPROCAL = 1,  // pow(x, -1) is 1 / x
  POW_SQUARE = 2,      // pow(x, 2) is x * x
  POW_SQUARE_ROOT = 4, // pow(x, 0.5) is sqrt(x)
  POW_EXP2 = 8         // pow(2^n, x) is exp2(n * x)
} PowRewrite;

// What the user's compiler and its flags make of the code.
typedef struct {
  bool wraps_signed_overflow, has_strict_aliasing, has_openmp, has_fast_math;
  unsigned pow_rewrites; // of PowRewrite
  // The region is the function's body, and its arguments are the function's. Nothing is assumed
  // that an entry test would have to check.
  bool is_whole_function;
  bool reports_completion; // a last result of 1 tells a normal return from a fault
} COptions;

typedef struct {
  CRegion region;
  const char *name;
  int64_t min_element_count; // the original runs unless it accesses an array over this range
  // The rest is filled in. Strings are interned.
  Op *function;
  const char *entry_function; // defines `static int NAME(union weft_slot *)`; see c_entry_prelude
  const char *call_prefix;    // one line that precedes the region; "}}" follows it
  const char *overlap_reason; // why no arrays are assumed to be disjoint; else null
  const char *refusal;
  Location refusal_loc;
} CKernel;

// A C identifier for the region's kernel that is not yet a symbol of `module`.
const char *c_name_kernel(Module *module, const CRegion *region);
// Appends the kernel's function to `module`. Returns false after setting `refusal`.
bool c_translate_region(CFile *file, const COptions *options, Module *module, CKernel *kernel);

// C that must precede the call sites, and the entry functions. The latter also need definitions of
// `int weft_is_supported(void)`, which tests the processor, and of
// `int weft_fall_back(const char *kernel, const char *reason)`, which returns 0.
extern const char c_call_prelude[], c_entry_prelude[];
