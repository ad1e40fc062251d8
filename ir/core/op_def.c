#include "ir/ir.h"
#include <string.h>

int count_parts(const Part *parts) {
  int count = 0;
  while (parts && parts[count].name) count++;
  return count;
}

int parts_find(const Part *parts, const char *name) {
  for (int i = 0; parts && parts[i].name; i++)
    if (!strcmp(parts[i].name, name)) return i;
  return -1;
}

const AttrPart *op_def_find_attr(const OpDef *def, const char *name) {
  for (const AttrPart *part = def->attrs; part && part->name; part++)
    if (!strcmp(part->name, name)) return part;
  return nullptr;
}

typedef struct {
  int start, count;
} Segment;

static Segment get_equal_segment(const Part *parts, int total, int position) {
  int fixed = 0, varying = 0, start = 0;
  for (const Part *part = parts; part->name; part++) (part->arity == ONE ? fixed++ : varying++);
  int each = varying ? MAX(total - fixed, 0) / varying : 0;
  for (int i = 0; i < position; i++) start += parts[i].arity == ONE ? 1 : each;
  return (Segment){start, parts[position].arity == ONE ? 1 : each};
}

static Segment get_operand_segment(Op *op, int position) {
  if (!op_has(op, TRAIT_SEGMENTED))
    return get_equal_segment(op->def->operands, op->operands.count, position);
  Ints sizes = op_get_ints(op, "operandSegmentSizes");
  Segment segment = {};
  for (int i = 0; i <= position && i < sizes.count; i++)
    segment = (Segment){segment.start + segment.count, (int)sizes.items[i]};
  return segment;
}

// Stays within the list even for an op that is not valid.
static Values slice_segment(Values values, Segment segment) {
  if (segment.count <= 0 || segment.start + segment.count > values.count) return NO_VALUES;
  return SLICE(values, segment.start, segment.count);
}

Values op_get_operand_group(Op *op, int position) {
  return slice_segment(op->operands, get_operand_segment(op, position));
}

Values op_get_result_group(Op *op, int position) {
  return slice_segment(op->results,
                       get_equal_segment(op->def->results, op->results.count, position));
}

Values op_get_group(Op *op, const char *name) {
  int position = parts_find(op->def->operands, name);
  if (position >= 0) return op_get_operand_group(op, position);
  position = parts_find(op->def->results, name);
  return position >= 0 ? op_get_result_group(op, position) : NO_VALUES;
}

Value *op_get_part(Op *op, const char *name) {
  Values group = op_get_group(op, name);
  return group.count ? group.items[0] : nullptr;
}

int op_get_group_start(Op *op, const char *name) {
  return get_operand_segment(op, parts_find(op->def->operands, name)).start;
}

void op_set_group(Op *op, const char *name, Values values) {
  int changed = parts_find(op->def->operands, name);
  SCOPED ValueVec operands = {};
  SCOPED IntVec sizes = {};
  for (int i = 0; op->def->operands[i].name; i++) {
    Values group = i == changed ? values : op_get_operand_group(op, i);
    vec_append(&operands, group);
    vec_push(&sizes, group.count);
  }
  op_set_operands(op, operands.span);
  if (op_has(op, TRAIT_SEGMENTED))
    op_set_attr(op, "operandSegmentSizes", attr_get_list(op_get_context(op), 32, sizes.span));
}
