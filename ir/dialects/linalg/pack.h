// linalg.pack and linalg.unpack, which convert between a tensor and its tiles.
#pragma once
#include "ir/dialects/linalg/linalg.h"
#include "ir/dialects/mixed.h"

// The operands that have the shape of the tensor, and that of its tiles.
static inline Value *pack_get_unpacked(Op *op) {
  return op_get_operand(op, op->def != &linalg_pack);
}
static inline Value *pack_get_packed(Op *op) { return op_get_operand(op, op->def == &linalg_pack); }
static inline Mixeds pack_get_tiles(Op *op) {
  return op_get_mixed(op, "inner_tiles", "static_inner_tiles");
}

// The dims of the packed tensor that a dim of the unpacked one becomes.
typedef struct {
  int outer, inner; // `inner` and `tile` are negative if the dim is not tiled
  int tile;         // the index among the tiles
} PackedDims;
PackedDims pack_get_dims(Op *op, int unpacked_dim);
