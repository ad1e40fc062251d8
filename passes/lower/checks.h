// Run-time checks. An op's precondition becomes a weft.assert in front of it. Accesses are only
// marked `weft.checked` until lowering, so that the loop optimizer can model them.
#pragma once
#include "ir/dialects/weft/tracking.h"
#include "passes/analysis/value_range.h"
#include "passes/lower/lower.h"

// Marks a loop whose counter or bound may pass the limits of its type.
#define MAY_WRAP "weft.may_wrap"
// The value of a mark whose access must also be compared with the extent of its buffer.
#define IN_BUFFER "buffer"

// assertions.c: an assertion under construction.
typedef struct {
  Builder builder;
  RangeAnalysis *ranges;
  Op *previous; // the op in front of all that were built
  Value *holds;
  Text message;
  ValueVec values;
} Check;

// Starts an assertion in front of `op`, or of the op around it if its region takes no other ops.
Check check_begin(RangeAnalysis *ranges, Op *op);
void check_require(Check *check, Value *condition);
// Makes the requirements so far apply only where `condition`, which may be null, is false.
void check_unless(Check *check, Value *condition);
// Requires `0 <= value <= max`.
void check_require_up_to(Check *check, Value *value, Value *max);
// Requires sizes that are not negative, and at most MAX_ELEMENT_COUNT elements.
void check_require_shape(Check *check, Values sizes);
// Appends `text`, in which each `{}` stands for one of `values`, to the message.
void check_add_text(Check *check, const char *text, Values values);
// Appends `text` and then `values` in brackets.
void check_add_list(Check *check, const char *text, Values values);
// Inserts the assertion unless value ranges prove it. `check` can then take another.
void check_finish(Check *check);

// `first or second`, of which `first` may be null.
Value *build_either(Builder *b, Value *first, Value *second);
// Whether one of the sizes is 0; null if their constants rule that out.
Value *build_is_empty(Builder *b, Values sizes);
Value *build_product(Builder *b, Values factors);
// The sizes of a ranked memref or tensor. The list lives as long as the module.
Values build_shape(Builder *b, Value *shaped);

// These assert the preconditions of `op` if it is of a kind that they know.
void insert_view_checks(RangeAnalysis *ranges, Op *op);
void insert_control_checks(RangeAnalysis *ranges, Op *op);

// mark_checks.c. `index` to `index + extent - 1` must lie within a dimension of `shaped`.
typedef struct {
  AppliedMap index;
  int64_t extent;
  Value *shaped;
  int dim;
} Bound;
typedef VEC(Bound) BoundVec;

// Appends the bounds of an access that value ranges do not prove. Returns false if `op` needs a
// check that bounds cannot state.
bool collect_unproven_bounds(RangeAnalysis *ranges, Op *op, BoundVec *bounds);
void mark_access(Op *op);
// False for null, and for a generated function whose generator has proven its accesses.
bool needs_checks(Op *function);

// access_checks.c. In elements from the aligned pointer.
Value *build_position(Builder *b, Metadata view, Values indices);
// Whether its mark is IN_BUFFER.
bool needs_buffer_check(Op *op);

// combine_checks.c. Removes the marks of accesses that the checks of others cover.
void combine_marked_checks(Op *function);

// hoist_checks.c
void hoist_checks(Pass *pass, Op *function);

// buffer_checks.c
void insert_buffer_checks(Pass *pass, Op *module);

extern const PassDef insert_checks_pass, mark_checks_pass, hoist_checks_pass;
