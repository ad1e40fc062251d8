// Where a check fails, as isl's sets over parameters: one for each value that is not an affine
// function of others.
#pragma once
#include "passes/lower/checks.h"
#include <isl/set.h>

// A parameter: an integer or, unless `dim` is negative, a size of a memref. Without a value, it is
// some number that cannot be tested.
typedef struct {
  Value *value;
  int64_t dim;
} Unknown;

// For consecutive ops of one block. Its sets are null once isl has exceeded its quota.
typedef struct {
  isl_ctx *isl;
  RangeAnalysis *ranges;
  Block *block;
  Map members;        // the ops
  Map bound_counters; // of the loops whose bounds depend only on counters and outer values
  int64_t free_count; // how often a translation has met any other inner value
  Block *entered;     // the block of the last op asked about
  isl_set *domain;    // at least where that block runs
  isl_set *domain_wraps, *wraps; // where `domain`, or a later translation, is not exact
} BoundsModel;

void bounds_model_free(BoundsModel *model);
// Whether `value` is defined outside the model's ops.
bool is_outer_value(const BoundsModel *model, Value *value);
// Sets `model->domain` for `op`, and returns at least the part where machine arithmetic violates
// one of `bounds` or, for a weft.assert, its condition.
isl_set *compute_violation_set(BoundsModel *model, Op *op, const BoundVec *bounds);
// Projects out the parameters that are no outer values. Consumes `set`.
isl_set *project_to_outer_values(const BoundsModel *model, isl_set *set);

// Whether the magnitude of `integer` exceeds MAX_ELEMENT_COUNT; null if its range rules that out.
Value *build_is_large(Builder *b, RangeAnalysis *ranges, Value *integer);
// Holds at least wherever `set` does, unless a value that this adds to `inputs` is large. Consumes
// `set`.
Value *build_membership(Builder *b, isl_set *set, Map *inputs);
