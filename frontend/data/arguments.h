// The arguments of a call: literals, .npy files or seeded random data.
#pragma once
#include "backend/runtime/datum.h"

typedef SPAN(const char *const) Strings;

typedef struct {
  // By position: `3`, `-1.5`, `true`, `[[1, 2], [3, 4]]`, `x.npy`, `4x5` (random data of that
  // shape) or `_` (random). A number fills a whole array. Arguments past the list are random.
  Strings given;
  uint64_t seed;
  // For integer arguments and `?` sizes that nothing else decides; 0 for a default.
  int64_t size;
  // Plain random floats are from 0.5 to 1.5, and integers in arrays from 1 to 8. An integer that
  // serves as an index is in the range that its accesses allow.
  bool has_negatives;          // and zeros
  bool has_edge_values;        // zeros of both signs, extremes, subnormals
  bool has_non_finite;         // infinities and NaNs, among the edge values
  bool has_uneven_sizes;       // sizes that are unrelated may differ, up to `size`
  const int64_t *index_limits; // if not null, find_index_limit of each parameter
} ArgumentOptions;

// The function of this name or, for null, `main` or the only public function. Returns null after
// an error that lists the choices.
Op *find_entry(Module *module, const char *name);

// Makes one value for each parameter, in the arena; equal options give equal values. Returns false
// after an error that names the argument.
bool make_arguments(Op *function, const ArgumentOptions *options, Arena *arena, Data *arguments);

// Whether an item of `given` leaves the values to chance.
bool argument_is_random(const char *text);
// "argument 1 (%B)", interned.
const char *get_argument_name(Op *function, int position);
