#include "ir/dialects/weft/weft.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include "ir/dialects/vector/rows.h"

Op *build_weft_assert(Builder *b, Value *holds, const char *message, Values values) {
  SCOPED ValueVec operands = {};
  vec_push(&operands, holds);
  vec_append(&operands, values);
  return BUILD(b, &weft_assert, .operands = operands.span,
               .attrs = NAMED_ATTRS({"msg", attr_get_string(b->ctx, message)}));
}

const OpDef weft_assert = {
    "weft.assert",
    "Stops the program unless a condition holds, with values in its message.",
    .operands = PARTS({"arg", &bool_type}, {"values", &index_type, VARIADIC}),
    .attrs = ATTR_PARTS({"msg", &string_attr}),
    .canonicalize = erase_true_assertion,
    .effects = collect_outside_effects,
};

const OpDef weft_overlap = {
    "weft.overlap",
    "Tells whether any of the first `written` memrefs may share a byte with a later one.",
    .operands = PARTS({"memrefs", &ranked_memref, VARIADIC}),
    .results = PARTS({"result", &bool_type}),
    .attrs = ATTR_PARTS({"written", &i64_attr}),
    .traits = TRAIT_PURE,
};

const OpDef weft_convert_f16 = {
    "weft.convert_f16",
    "Converts a vector between f16 and f32 by an instruction, rounding to nearest even.",
    .operands = PARTS({"in", &float_like}),
    .results = PARTS({"out", &float_like}),
    .traits = TRAIT_PURE | TRAIT_ELEMENTWISE,
};

// Each is one instruction of every target with FMA.
#define VECTOR_INSTRUCTION(name, summary) \
  const OpDef weft_##name = {"weft." #name, summary, \
                             .operands = PARTS({"lhs", &proper_vector}, {"rhs", &proper_vector}), \
                             .results = PARTS({"result", &proper_vector}), .traits = TRAIT_PURE}

VECTOR_INSTRUCTION(permute, "Gives lhs[rhs], within each 16 bytes or among 8 lanes of 32 bits.");
VECTOR_INSTRUCTION(multiply_pairs, "Sums each 2 products of signed i16 lanes into an i32.");
VECTOR_INSTRUCTION(sum_differences, "Sums each 8 distances of unsigned i8 lanes into an i64.");

const OpDef weft_table_row = {
    "weft.table_row",
    "Reads a vector from the bytes of a constant table, at a byte offset that is in bounds.",
    .operands = PARTS({"offset", &index_type}),
    .results = PARTS({"result", &proper_vector}),
    .attrs = ATTR_PARTS({"table", &string_attr}),
    .traits = TRAIT_PURE,
};

Value *build_table_row(Builder *b, Attr *table, Value *offset, Type *type) {
  return op_get_result(BUILD(b, &weft_table_row, .operands = VALUES(offset), .results = TYPES(type),
                             .attrs = NAMED_ATTRS({"table", table})));
}

const OpDef weft_compare_exchange = {
    "weft.compare_exchange",
    "Atomically replaces an element if it has the expected bits, and gives the bits it had.",
    .operands = PARTS({"expected", &integer_type}, {"desired", &integer_type},
                      {"memref", &ranked_memref, ONE, EFFECT_READ | EFFECT_WRITE},
                      {"indices", &index_type, VARIADIC}),
    .results = PARTS({"found", &integer_type}),
};

const OpDef weft_lanes = {
    "weft.lanes",
    "Views a memref of 1-D vectors as one of their lanes, which are its last dimension.",
    .operands = PARTS({"source", &ranked_memref}),
    .results = PARTS({"result", &ranked_memref}),
    .traits = TRAIT_PURE | TRAIT_VIEW,
};

const OpDef weft_cancellation_point = {
    "weft.cancellation_point",
    "Stops the program if its call has been cancelled.",
    .effects = collect_outside_effects,
};

const Dialect weft_dialect = {"weft", OP_TABLE(WEFT_OPS)};
