// Rewrites of structured ops, and of the tensor ops that can be written as such.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef generalize_named_ops_pass, elementwise_to_linalg_pass,
    linalg_to_affine_loops_pass, linalg_to_loops_pass, linalg_to_parallel_loops_pass,
    fuse_elementwise_pass, check_sizes_pass;

// Rewrites elementwise ops on tensors, and each tensor op that computes a whole new tensor, into
// structured ops and insertions whose destination is a tensor.empty.
void decompose_into_destinations(Op *root);
// Rewrites a linalg.softmax into linalg.generic ops.
void decompose_softmax(Op *op);
void fuse_elementwise_ops(Pass *pass, Op *root);
// Lets an elementwise op overwrite an input that nothing else uses, in place of a tensor.empty.
void reuse_inputs_as_destinations(Op *root);
// Replaces the linalg ops on memrefs by loops: with `affine`, affine ones where they are valid.
void lower_linalg_to_loops(Op *root, bool affine);
// Replaces a named structured op by a linalg.generic. Returns false for any other op.
bool generalize_named_op(Op *op);
