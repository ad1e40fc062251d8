// Runs two versions of a program on the same inputs, and says whether they behave alike.
#pragma once
#include "frontend/data/arguments.h"

// Two floats agree if they are within any of these. All zeros means bit for bit, NaN payloads
// aside.
typedef struct {
  double relative, absolute;
  double of_largest; // relative to the largest magnitude in the array
  int64_t ulps;
} Tolerance;

typedef enum { ENGINE_BY_SIZE, ENGINE_INTERPRETER, ENGINE_JIT } Engine;

// Memref argument `second` starts `shift` elements into `first`. They are equal for no overlap.
typedef struct {
  int first, second;
  int64_t shift;
} Overlap;

// Zeroed options compare every public function bit for bit on the usual number of inputs.
typedef struct {
  const char *entry; // the one function to compare, or null
  Strings given;     // its arguments, as for make_arguments
  Overlap overlap;   // of every input; if there is none, some inputs choose their own
  bool no_overlap;
  uint64_t seed;
  int first_input, num_inputs; // for each function, numbered from 0
  int64_t size;                // for `?` and for integer arguments, instead of several small ones
  Tolerance tolerance;
  bool fast_math;   // gives a tolerance if there is none; so do fastmath flags in the first program
  bool check_leaks; // a leak in the second program is a difference
  Engine engine;
  int max_seconds; // for one run of compiled code
  bool no_cache;
  const char *tool; // whose toolchain builds a second program of the LLVM dialect; may be null
} CompareOptions;

// Numbered as the exit statuses of `weft diff`.
typedef enum { VERDICT_SAME, VERDICT_DIFFERENT, VERDICT_ERROR } Verdict;

typedef enum {
  DIFFERS_IN_VALUES,
  DIFFERS_IN_SHAPE,
  DIFFERS_IN_OUTPUT,
  DIFFERS_BY_FAULT
} DifferenceKind;

typedef struct {
  DifferenceKind kind;
  const char *function;
  const char *subject;        // "result 0", "argument 1 (%B)", "global @g", "printed output"
  const char *before, *after; // the first values, shapes or lines that differ; `after` of a fault
  Ints index, shape;          // of the first element; the index of output is its line, from 1
  int64_t count, total;       // of the elements or lines that differ, and of all
  const char *map;            // rows of `#` where they differ and `.` elsewhere; may be null
  bool is_race;               // it shows only if parallel loops run in another order
  int input;
  Data arguments; // before the call
  Overlap overlap;
  bool was_compiled;
} Difference;

// A function, and why it was not compared on any input.
typedef struct {
  const char *function, *reason;
} Omission;

// With VERDICT_ERROR, no input at all was compared.
typedef struct {
  Arena arena;
  Verdict verdict;
  int num_functions, num_compared, num_compiled, num_skipped;
  Tolerance tolerance; // of the difference, or else the loosest that was used
  Difference difference;
  VEC(Omission) omissions;
} Comparison;

// Both modules are verified and share a context, to which no diagnostic is added. A tensor may
// have become a memref, and a result an extra argument. Compiled code runs in a child process.
Comparison compare_modules(Module *before, Module *after, const CompareOptions *options);
void comparison_free(Comparison *comparison);
#define SCOPED_COMPARISON [[gnu::cleanup(comparison_free)]] Comparison

// The options that try just the function and input of this difference again.
CompareOptions get_repeat_options(const CompareOptions *options, const Comparison *comparison);
static inline bool tolerance_is_exact(Tolerance t) {
  return !t.relative && !t.absolute && !t.of_largest && !t.ulps;
}
