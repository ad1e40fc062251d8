// What expand_shape and collapse_shape share, on memrefs and on tensors. Each collapsed dim stands
// for a group of adjacent expanded dims, so the groups' lengths tell the whole reassociation.
#pragma once
#include "ir/dialects/constraints.h"
#include "ir/dialects/mixed.h"

extern const AttrConstraint reassociation_attr;

// For rows whose first operand is `src` and whose result is `result`. An expansion also has the
// operands `output_shape`, and mixed_directive.
#define COLLAPSE_ATTRS ATTR_PARTS({"reassociation", &reassociation_attr})
#define EXPAND_ATTRS \
  ATTR_PARTS({"reassociation", &reassociation_attr}, {"static_output_shape", &i64_list_attr})
#define COLLAPSE_FORMAT " $src $reassociation@attrs : @type(src) into @type(result)"
#define EXPAND_FORMAT \
  " $src $reassociation@output_shape(output_shape, static_output_shape)@attrs : " \
  "@type(src) into @type(result)"
// Text without it leaves the attribute unset, as MLIR did before release 19.
extern const Directive output_shape_directive;

bool reshape_expands(Op *op);
// The lengths of the groups, interned.
Ints reshape_groups(Op *op);
Mixeds reshape_output_shape(Op *expansion);
// The product of each group's sizes, interned.
Ints infer_collapsed_shape(Context *ctx, Ints expanded, Ints groups);

// These make the op of the memref or tensor dialect, whichever the type calls for.
Value *build_collapse(Builder *b, Value *source, Ints groups, Type *type);
Value *build_expand(Builder *b, Value *source, Ints groups, Mixeds output_shape, Type *type);

// Checks the groups, the shapes, the element types and an expansion's output shape; not layouts.
bool verify_reshape(Op *op);
// Folds a reshape that changes nothing, undoes another, or is of a constant.
Folded fold_reshape(Op *op);
// A pattern: makes one reshape of two in a row.
bool merge_reshapes(Builder *b, Op *op);
// Appends the indices into the source of the element at `indices` of the result.
void build_reshape_indices(Builder *b, Op *op, Values indices, ValueVec *source);
