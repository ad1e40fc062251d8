// tensor.gather and tensor.scatter, which move slices between a whole tensor and a list of them.
#pragma once
#include "ir/dialects/tensor/tensor.h"

typedef struct {
  Value *whole, *indices;
  Value *slices;  // its leading dims are those of `indices` but the last
  Ints dims;      // of `whole`, that the last dim of `indices` gives coordinates for
  int batch_rank; // the number of those leading dims
} Gather;
Gather gather_get_operands(Op *op);
// The dim of `slices` that runs along `dim` of `whole`; negative if that is one of `dims`.
int gather_get_slice_dim(const Gather *gather, int dim);
