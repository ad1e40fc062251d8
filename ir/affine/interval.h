// What is known of an integer's values, and simplifying with that knowledge.
#pragma once
#include "ir/affine/expr.h"

// Multiples of `divisor` from `low` to `high`, inclusive. An end at the limit of int64_t is open.
typedef struct {
  int64_t low, high, divisor;
} Interval;
typedef VEC(Interval) IntervalVec;

#define ANY_INTEGER ((Interval){INT64_MIN, INT64_MAX, 1})

// Holds every value of `a KIND b`.
Interval interval_combine(ExprKind kind, Interval a, Interval b);

// `inputs` describe the dims, then the symbols; null if nothing is known of them.
Interval expr_get_interval(AffineExpr *expr, int num_dims, const Interval *inputs);
// expr_simplify, which also drops the divisions that such inputs decide.
AffineExpr *expr_simplify_within(AffineExpr *expr, int num_dims, const Interval *inputs);
