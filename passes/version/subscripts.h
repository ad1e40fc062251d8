// Subscripts as polynomials in loop counters and in values that are known at the function's entry.
#pragma once
#include "passes/loop/raise_index.h"
#include "passes/version/polynomial.h"

typedef struct {
  AppliedMap map;    // one operand, or a division or remainder
  bool is_invariant; // it can be computed from the parameters of the function
} Variable;

// A subexpression that is computed in fewer bits than the subscript, and so must not wrap.
typedef struct {
  Polynomial value;
  int width;
} NarrowValue;
typedef VEC(NarrowValue) NarrowValueVec;

typedef struct {
  Op *function;
  Raiser raiser;
  VEC(Variable) variables; // variable n is at index n - 1
  Map sizes;               // the values that loop bounds or strides are computed from
} SubscriptReader;

SubscriptReader subscript_reader_new(Op *function);
void subscript_reader_free(SubscriptReader *reader);
#define SCOPED_READER [[gnu::cleanup(subscript_reader_free)]] SubscriptReader

// The only subscript of a load or store. It equals the result if each value that is appended to
// `narrow_values` fits its width and is not negative.
Polynomial read_linear_subscript(SubscriptReader *reader, Op *access,
                                 NarrowValueVec *narrow_values);
const Variable *get_variable(const SubscriptReader *reader, Monomial variable);
// The map with one result for a polynomial of degree 1.
AppliedMap get_affine_map(const SubscriptReader *reader, Polynomial linear);

// The integer that an index is cast from, or else the index itself.
Value *strip_index_casts(Value *index);
// Whether an integer is computed from the parameters of the function, without effects or traps.
bool is_entry_value(Op *function, Value *value);
// Moves the ops that compute an entry value before the builder, which is in the entry block.
void hoist_entry_value(Builder *b, Value *value);
// For a polynomial in invariant variables.
Value *build_polynomial(Builder *b, const SubscriptReader *reader, Polynomial polynomial);

// Whether all variables of the monomial are among `sizes`.
bool is_product_of_sizes(const SubscriptReader *reader, Monomial monomial);
// Its value in the middle of all loops, if each size is `size` and other unknown values are 1.
double estimate_polynomial(const SubscriptReader *reader, Polynomial polynomial, int64_t size);
