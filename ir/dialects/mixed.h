// Lists that mix constants and values, such as a slice's `[0, %i]`. An op keeps one as an
// `array<i64>` attribute, with DYNAMIC wherever the next value of an operand group stands.
#pragma once
#include "ir/affine/expr.h"
#include "ir/syntax/format.h"

typedef struct {
  Value *value;     // null for a constant
  int64_t constant; // DYNAMIC for a value
} Mixed;
typedef SPAN(const Mixed) Mixeds;
typedef VEC_OF(Mixed, Mixeds) MixedVec;

static inline Mixed mixed_from_constant(int64_t constant) { return (Mixed){nullptr, constant}; }
static inline Mixed mixed_from_value(Value *value) { return (Mixed){value, DYNAMIC}; }
// A constant if an arith.constant defines the value.
Mixed mixed_fold(Mixed mixed);
bool mixed_equal(Mixed a, Mixed b);
Value *build_mixed(Builder *b, Mixed mixed);
// A constant, or a new dim, for which the value is appended to `dims`.
AffineExpr *mixed_to_expr(Context *ctx, Mixed mixed, ValueVec *dims);
// Combines two indices: a constant, one of the two, or else a new op, affine where that is valid.
Mixed build_mixed_binary(Builder *b, ExprKind kind, Mixed left, Mixed right);

// The constants, with DYNAMIC for each value, interned.
Ints mixeds_get_constants(Context *ctx, Mixeds list);
// Appends the values.
void mixeds_collect_values(Mixeds list, ValueVec *values);
// The reverse of those two. The list lives as long as the module.
Mixeds mixeds_join(Module *module, Ints constants, Values values);
// The list with the values that are constants of at least `min` folded; `list` itself if none is.
Mixeds mixeds_fold(Module *module, Mixeds list, int64_t min);
bool mixeds_equal(Mixeds a, Mixeds b);

// The list lives as long as the module.
Mixeds op_get_mixed(Op *op, const char *group, const char *attr);
void op_set_mixed(Op *op, const char *group, const char *attr, Mixeds list);
// Checks that the group has one value for each DYNAMIC.
bool verify_mixed(Op *op, const char *group, const char *attr);

// `@mixed(group, attr)` is `0, %i`, without brackets.
extern const Directive mixed_directive;
