// The folds and canonicalizations of the tensor dialect's rows.
#pragma once
#include "ir/dialects/tensor/tensor.h"

typedef Folded TensorFold(Op *op);

TensorFold fold_tensor_cast, fold_tensor_dim, fold_tensor_rank, fold_tensor_extract,
    fold_tensor_insert, fold_tensor_from_elements, fold_tensor_splat, fold_extract_slice,
    fold_insert_slice, fold_tensor_reshape, fold_tensor_concat, fold_tensor_pad;

Pattern simplify_tensor_cast, simplify_tensor_dim, simplify_tensor_extract, simplify_dynamic_sizes,
    simplify_extract_slice, simplify_insert_slice, simplify_reassociation, simplify_tensor_reshape,
    simplify_tensor_concat, simplify_tensor_pad;

// The sizes that a pad's or a concatenation's operands imply, interned.
Ints infer_padded_shape(Op *pad);
Ints infer_concatenated_shape(Op *concat);
