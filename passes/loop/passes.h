// The passes of this directory.
#pragma once
#include "passes/manager/loop_selection.h"

// clang-format off
#define LOOP_PASSES(X) \
  X(fusion_pass) X(tile_pass) X(stripmine_pass) X(interchange_pass) X(skew_pass) \
  X(distribute_pass) X(shift_pass) X(parallelize_pass) X(scalrep_pass) X(affine_licm_pass) \
  X(print_dependences_pass) X(print_slice_pass) X(raise_pass) X(fold_views_pass) \
  X(simplify_structures_pass) X(normalize_pass) X(coalesce_pass) X(data_copy_pass) X(pipeline_pass) \
  X(simplify_bounds_pass)
// clang-format on

#define DECLARE_LOOP_PASS(name) extern const PassDef name;
LOOP_PASSES(DECLARE_LOOP_PASS)
