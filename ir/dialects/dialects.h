// All of Weft's own dialects.
#pragma once
#include "ir/dialects/affine/affine.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/bufferization/bufferization.h"
#include "ir/dialects/builtin/builtin.h"
#include "ir/dialects/cf/cf.h"
#include "ir/dialects/complex/complex.h"
#include "ir/dialects/func/func.h"
#include "ir/dialects/linalg/linalg.h"
#include "ir/dialects/llvm/llvm.h"
#include "ir/dialects/math/math.h"
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/scf/scf.h"
#include "ir/dialects/tensor/tensor.h"
#include "ir/dialects/ub/ub.h"
#include "ir/dialects/vector/vector.h"

void context_add_standard_dialects(Context *ctx);
