// The limits on input; docs/limits.md explains them. Past one, Weft refuses with an error.
#pragma once

enum {
  MAX_FILE_BYTES = 1 << 30,
  MAX_TOKENS = 1 << 24,       // all the numbers in a `dense<...>` count as one
  MAX_NESTING = 256,          // of regions, types, attributes and parentheses together
  MAX_EXPR_DEPTH = 1024,      // of an affine expression; a sum is as deep as it has terms
  MAX_ALIAS_TOKENS = 1 << 22, // of an alias, once the aliases in it are written out
  MAX_DICTIONARY_ENTRIES = 1 << 13,
  MAX_RANK = 64,
  MAX_VECTOR_ELEMENTS = 1 << 24,
  MAX_LOWERED_LANES = 1 << 18, // of a vector or contraction that is compiled
  MAX_UNROLLED_OPS = 1 << 18,  // that unrolling one loop may make
  MAX_UNROLL_ROUNDS = 4,       // unroll-num-reps, with a factor
  MAX_INTEGER_WIDTH = 64,
  MAX_ERRORS = 20, // reading stops after these
};

// Of a memref or tensor at run time, with each size of 0 counted as 1. Entry points and the checks
// of allocations and views enforce it, so that arithmetic on sizes does not wrap.
constexpr long long MAX_ELEMENT_COUNT = 1LL << 44;
