#include "ir/ir.h"

Builder builder_before(Op *op) { return (Builder){op_get_context(op), op->block, op, op->loc}; }

Builder builder_after(Op *op) {
  return (Builder){op_get_context(op), op->block, op->next, op->loc};
}

Builder builder_at_start(Block *block) {
  Op *parent = block_get_parent(block);
  return (Builder){block->module->ctx, block, block->first, parent ? parent->loc : (Location){}};
}

Builder builder_at_end(Block *block) {
  Builder b = builder_at_start(block);
  b.before = op_has(block->last, TRAIT_TERMINATOR) ? block->last : nullptr;
  return b;
}

Op *build_from_state(Builder *b, OpState state) {
  state.loc = b->loc;
  Op *op = op_create(b->block->module, &state);
  op_insert(op, b->block, b->before);
  return op;
}

Value *build_value(Builder *b, const OpDef *def, Values operands, Type *type) {
  return op_get_result(BUILD(b, def, .operands = operands, .results = TYPES(type)));
}

Value *build_unary(Builder *b, const OpDef *def, Value *operand) {
  return build_value(b, def, VALUES(operand), operand->type);
}

Value *build_binary(Builder *b, const OpDef *def, Value *left, Value *right) {
  return build_value(b, def, VALUES(left, right), left->type);
}

Op *build_grouped(Builder *b, OpState state, const Values *groups) {
  SCOPED ValueVec operands = {};
  SCOPED IntVec sizes = {};
  SCOPED NamedAttrVec attrs = {};
  for (int i = 0, count = count_parts(state.def->operands); i < count; i++) {
    vec_append(&operands, groups[i]);
    vec_push(&sizes, groups[i].count);
  }
  vec_append(&attrs, state.attrs);
  if (state.def->traits & TRAIT_SEGMENTED)
    vec_push(&attrs, (NamedAttr){"operandSegmentSizes", attr_get_list(b->ctx, 32, sizes.span)});
  state.operands = operands.span;
  state.attrs = attrs.span;
  return build_from_state(b, state);
}

Op *build_clone(Builder *b, Op *op, Map *mapping) {
  Op *copy = op_clone(op, b->block->module, mapping);
  op_insert(copy, b->block, b->before);
  return copy;
}

void build_clone_body(Builder *b, Block *block, Map *mapping) {
  // The insertion point may be in `block` itself.
  SCOPED OpVec ops = {};
  SCOPED_MAP local_mapping = {};
  FOR_OPS (op, block)
    if (op->next || !op_has(op, TRAIT_TERMINATOR)) vec_push(&ops, op);
  FOR_EACH (op, ops) build_clone(b, op, mapping ? mapping : &local_mapping);
}

Op *build_like(Builder *b, Op *op, Values operands, Types results) {
  SCOPED RegionVec regions = {};
  FOR_EACH (region, op->regions) {
    vec_push(&regions, region_new(op->module));
    region_move_blocks(region, LAST(regions), nullptr);
  }
  Op *copy = op_create(op->module, &(OpState){op->def, op->loc, operands, results, op->attrs,
                                              regions.span, op->successors});
  copy->properties = op->properties;
  op_insert(copy, b->block, b->before);
  return copy;
}
