// Signed ranges of integer values. They hold for machine arithmetic: an op that may wrap has the
// full range of its type, whatever its overflow flags say.
#pragma once
#include "ir/core/limits.h"
#include "ir/dialects/affine/affine.h"

// Inclusive. An i1 that is true is -1.
typedef struct {
  int64_t min, max;
} ValueRange;

// A cache. Zeroed, it is ready.
typedef struct {
  Map ranges;
  Arena arena;
} RangeAnalysis;

void range_analysis_free(RangeAnalysis *analysis);
#define SCOPED_RANGES [[gnu::cleanup(range_analysis_free)]] RangeAnalysis

// Of an integer or index, or of all lanes of a vector of them.
ValueRange get_value_range(RangeAnalysis *analysis, Value *value);
// Of a subexpression of `applied`.
ValueRange get_expr_range(RangeAnalysis *analysis, AppliedMap applied, AffineExpr *expr);
// Records what the caller knows of a value that it has built.
void set_value_range(RangeAnalysis *analysis, Value *value, ValueRange range);
// Whether `op` divides by a constant for which it cannot trap.
bool is_safe_division(Op *op);
// All values of `width` bits.
ValueRange get_full_range(int width);

static inline bool range_contains(ValueRange outer, ValueRange inner) {
  return outer.min <= inner.min && inner.max <= outer.max;
}
