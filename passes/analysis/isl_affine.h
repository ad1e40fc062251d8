// Translation between MLIR's affine expressions and isl's.
#pragma once
#include "passes/analysis/scop.h"

// Returns a new function for a constant, dim or symbol; null if there is none.
typedef isl_aff *LeafTranslator(AffineExpr *leaf, const void *data);
// Returns a new function, or null if `expr` is not affine.
isl_aff *translate_to_isl(Scop *scop, AffineExpr *expr, LeafTranslator *translate_leaf,
                          const void *data);

typedef AffineExpr *ParameterTranslator(isl_id *parameter, void *data);
// Returns `aff` rounded down, with a dim for each of its input dimensions. Consumes `aff`. Sets the
// scop's error if a coefficient does not fit 64 bits.
AffineExpr *translate_from_isl(Scop *scop, isl_aff *aff, ParameterTranslator *translate_parameter,
                               void *data);
// Consumes `value`. Returns 1 after setting the scop's error if it does not fit 64 bits.
int64_t take_coefficient(Scop *scop, isl_val *value);
