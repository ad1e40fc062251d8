// Creating ops at an insertion point. The dialects' headers add `build_` helpers for common ops.
#pragma once
#include "ir/core/op.h"

struct Builder {
  Context *ctx;
  Block *block;
  Op *before; // null for the block's end
  Location loc;
};

// These take the location from `op`, or from the op around `block`.
Builder builder_before(Op *op);
Builder builder_after(Op *op);
Builder builder_at_start(Block *block);
// Before the terminator if the block has one, else at its end.
Builder builder_at_end(Block *block);

// The state's location is the builder's.
Op *build_from_state(Builder *b, OpState state);
// BUILD(b, &arith_cmpi, .operands = VALUES(x, y), .results = TYPES(i1), .attrs = ...)
#define BUILD(b, ...) build_from_state(b, (OpState){.def = __VA_ARGS__})
// An op with one result and no attributes of its own.
Value *build_value(Builder *b, const OpDef *def, Values operands, Type *type);
// An op whose result has the type of its first operand.
Value *build_unary(Builder *b, const OpDef *def, Value *operand);
Value *build_binary(Builder *b, const OpDef *def, Value *left, Value *right);
// Takes one list for each operand group of the row, and sets `operandSegmentSizes` if it has that.
Op *build_grouped(Builder *b, OpState state, const Values *groups);
#define GROUPS(...) ((const Values[]){__VA_ARGS__})
Op *build_clone(Builder *b, Op *op, Map *mapping);
// Clones all ops of `block` but its terminator.
void build_clone_body(Builder *b, Block *block, Map *mapping);
// A copy of `op` with other operands and result types. It takes over the regions of `op`.
Op *build_like(Builder *b, Op *op, Values operands, Types results);
