// Vector instructions that libgccjit cannot express, as GCC's extended asm.
#pragma once

// No vector is held in a smaller register, and every target has one of this size.
enum { MIN_VECTOR_BYTES = 16 };

// Comparisons give a mask: all ones or all zeros in each lane.
typedef enum {
  VECTOR_MIN_FLOAT, // a < b ? a : b
  VECTOR_MAX_FLOAT, // a > b ? a : b
  VECTOR_MIN_SIGNED,
  VECTOR_MAX_SIGNED,
  VECTOR_MIN_UNSIGNED,
  VECTOR_MAX_UNSIGNED,
  VECTOR_MULTIPLY,        // of 16-bit integers, which GCC would expand into shifts for a constant
  VECTOR_MULTIPLY_HALVES, // the low halves of 64-bit lanes, as unsigned
  VECTOR_MULTIPLY_PAIRS,  // of signed 16-bit integers: the sum of each two products, in 32 bits
  VECTOR_PERMUTE,         // a[b], within each 16 bytes or among 8 lanes of 32 bits
  VECTOR_SUM_DIFFERENCES, // of each 8 unsigned bytes: the sum of |a - b|, as a 64-bit integer
  VECTOR_SQRT,
  VECTOR_FMA,             // replaces its addend
  VECTOR_FMA_INTO_FACTOR, // replaces its first factor
  VECTOR_ROUND_EVEN,
  VECTOR_FLOOR,
  VECTOR_CEIL,
  VECTOR_TRUNC,
  VECTOR_COMPARE_FLOAT,
  VECTOR_EQUAL,
  VECTOR_GREATER, // signed
  VECTOR_BLEND,   // mask ? a : b
  VECTOR_SIGN_EXTEND,
  VECTOR_ZERO_EXTEND,
  VECTOR_TRUNCATE,
  VECTOR_SIGNED_TO_FLOAT,
  VECTOR_FLOAT_TO_SIGNED,
  VECTOR_FLOAT_TO_FLOAT,
  VECTOR_MASK_BITS, // a 64-bit integer with one bit for each lane of a mask
  VECTOR_CONCATENATE,
  VECTOR_OPAQUE_COPY,  // no instruction: a copy that GCC cannot see through
  VECTOR_OPAQUE_STORE, // a store that GCC cannot forward to loads
  VECTOR_STREAM,       // stores its operand, bypassing the caches, at an aligned address
  VECTOR_FENCE,        // waits for those stores
} VectorOperation;

typedef struct {
  VectorOperation operation;
  int register_bytes;       // of the widest operand or result
  int from_bytes, to_bytes; // of a lane of the operands, and of the result
  int predicate;            // of VECTOR_COMPARE_FLOAT, as arith.cmpf numbers them
} InstructionQuery;

typedef struct {
  char text[80];
  const char *result, *operands[3]; // constraints
  const char *clobber;              // or null
} Instruction;
