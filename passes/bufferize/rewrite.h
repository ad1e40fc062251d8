// Rewriting ops on tensors into ops on buffers. Ops are visited after those that define their
// operands, which are memrefs by then.
#pragma once
#include "passes/bufferize/plan.h"

typedef struct {
  Plan *plan;
  Map globals; // constant -> memref.global
  Map names;   // the set of the symbols in use
} Rewriter;

// A memref of the same shape and element: with the identity layout, or a wholly dynamic one.
Type *get_buffer_type(Type *shaped, bool is_identity);
// Whether a memref.cast from one to the other is sure to hold.
bool layout_fits(Type *from, Type *to);
// The buffer as `type`: cast if its layout allows, else copied.
Value *build_buffer_as(Plan *plan, Builder *b, Value *buffer, Type *type);
// Does nothing where both are plainly one buffer.
void build_buffer_copy(Plan *plan, Builder *b, Value *from, Value *to);

// For a bufferizable op that neither passes values on nor calls.
void rewrite_on_buffers(Rewriter *rewriter, Op *op);
