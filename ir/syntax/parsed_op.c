// From the parts that a format has parsed to an op: inferring types and resolving operands.
#include "ir/syntax/parsed_op.h"
#include <stdlib.h>
#include <string.h>

static int count_groups(const ParsedOp *op) {
  return op->num_operand_groups + op->num_result_groups + 2;
}

void parsed_init(ParsedOp *op, Parser *p, const OpDef *def, Location loc) {
  *op = (ParsedOp){p, def, loc, count_parts(def->operands), count_parts(def->results)};
  op->operands = (ParsedGroup *)must_calloc(count_groups(op), sizeof(ParsedGroup)) - ALL_GROUPS;
  op->results = op->operands + op->num_operand_groups - ALL_GROUPS;
  for (const Part *part = def->regions; part && part->name; part++)
    if (part->arity != VARIADIC) vec_push(&op->regions, region_new(parser_get_module(p)));
}

void parsed_free(ParsedOp *op) {
  ParsedGroup *groups = op->operands + ALL_GROUPS;
  for (int i = 0; i < count_groups(op); i++) {
    vec_free(&groups[i].refs);
    vec_free(&groups[i].types);
  }
  free(groups);
  vec_free(&op->attrs);
  vec_free(&op->regions);
  vec_free(&op->written_regions);
  vec_free(&op->successors);
}

const OpDef *parsed_get_def(ParsedOp *op) { return op->def; }
Location parsed_get_location(ParsedOp *op) { return op->loc; }
NamedAttrVec *parsed_get_attrs(ParsedOp *op) { return &op->attrs; }
BlockVec *parsed_get_successors(ParsedOp *op) { return &op->successors; }

ParsedGroup *parsed_get_group(ParsedOp *op, PartRef part) {
  if (part.kind == PART_OPERANDS) return &op->operands[part.position];
  return part.kind == PART_RESULTS ? &op->results[part.position] : nullptr;
}

OperandRefVec *parsed_get_operands(ParsedOp *op, const char *name) {
  return &parsed_get_group(op, find_part(op->def, name))->refs;
}

TypeVec *parsed_get_types(ParsedOp *op, const char *name) {
  return &parsed_get_group(op, find_part(op->def, name))->types;
}

void parsed_set_attr(ParsedOp *op, const char *name, Attr *value) {
  for (int i = 0; i < op->attrs.count; i++)
    if (!strcmp(op->attrs.items[i].name, name)) {
      op->attrs.items[i].value = value;
      return;
    }
  vec_push(&op->attrs, (NamedAttr){intern(parser_get_context(op->parser), name), value});
}

Region *parsed_get_region(ParsedOp *op, const char *name) {
  int position = parts_find(op->def->regions, name);
  if (op->def->regions[position].arity == VARIADIC) {
    position = op->regions.count;
    vec_push(&op->regions, region_new(parser_get_module(op->parser)));
  }
  vec_push(&op->written_regions, op->regions.items[position]);
  return op->regions.items[position];
}

PRINTF_LIKE(2) static bool report_parsed_error(ParsedOp *op, const char *format, ...) {
  SCOPED_TEXT message = {};
  TEXT_ADD_ARGUMENTS(&message, format);
  return report_error_at(parser_get_context(op->parser), op->loc, "'%s' op %s", op->def->name,
                         text_get_string(&message));
}

// A variadic group takes all the types that the
// others leave.
static void divide_result_types(ParsedOp *op) {
  Types types = op->results[ALL_GROUPS].types.span;
  for (int i = 0; i < op->num_result_groups && types.count; i++) {
    int later = op->num_result_groups - i - 1;
    int count = op->def->results[i].arity == ONE && later ? 1 : MAX(types.count - later, 0);
    vec_append(&op->results[i].types, SLICE(types, 0, count));
    types = DROP(types, count);
  }
}

static bool divide_operand_types(ParsedOp *op) {
  ParsedGroup *all = &op->operands[ALL_GROUPS];
  if (all->refs.count || (!all->lists_types && !all->types.count)) return true;
  int total = 0, next = 0;
  for (int i = 0; i < op->num_operand_groups; i++) total += op->operands[i].refs.count;
  if (total != all->types.count && (all->lists_types || all->types.count != 1))
    return report_parsed_error(op, "has %d operands, but %d types for them", total,
                               all->types.count);
  for (int i = 0; i < op->num_operand_groups; i++)
    for (int k = op->operands[i].types.count; k < op->operands[i].refs.count; k++)
      vec_push(&op->operands[i].types, all->types.items[next++ % all->types.count]);
  all->types.count = 0;
  return true;
}

static bool lacks_type(ParsedOp *op, PartRef part) {
  ParsedGroup *group = parsed_get_group(op, part);
  if (!group || group->types.count || group->lists_types) return false;
  return part.kind == PART_OPERANDS ? group->refs.count > 0 : part.arity == ONE;
}

static Type *get_known_type(ParsedOp *op, PartRef part) {
  ParsedGroup *group = parsed_get_group(op, part);
  if (group) return group->types.count ? group->types.items[0] : nullptr;
  if (part.kind != PART_ATTR) return nullptr;
  Attr *attr = attrs_find(op->attrs.span, op->def->attrs[part.position].name);
  return attr ? attr->type : nullptr;
}

// The operand groups, then the result groups.
static const Part *get_nth_group(ParsedOp *op, int n, PartRef *ref) {
  bool is_operand = n < op->num_operand_groups;
  int position = is_operand ? n : n - op->num_operand_groups;
  const Part *part = &(is_operand ? op->def->operands : op->def->results)[position];
  *ref = (PartRef){is_operand ? PART_OPERANDS : PART_RESULTS, position, part->arity};
  return part;
}

static Type *find_any_known_type(ParsedOp *op) {
  for (int i = 0; i < count_groups(op); i++)
    if (op->operands[i + ALL_GROUPS].types.count)
      return op->operands[i + ALL_GROUPS].types.items[0];
  return nullptr;
}

// Leaves `type` null if nothing implies it yet. Returns false if a rule rejects its source.
static bool infer_implied_type(ParsedOp *op, const Part *part, Type **type) {
  if (part->constraint && part->constraint->only)
    *type = part->constraint->only(parser_get_context(op->parser));
  else if (op->def->traits & TRAIT_SAME_TYPES)
    *type = find_any_known_type(op);
  for (const TypeRule *rule = op->def->rules; !*type && rule && rule->target; rule++) {
    if (!rule->derive && !strcmp(rule->source, part->name))
      *type = get_known_type(op, find_part(op->def, rule->target));
    if (strcmp(rule->target, part->name) != 0) continue;
    Type *source = get_known_type(op, find_part(op->def, rule->source));
    *type = source && rule->derive ? rule->derive(source) : source;
    if (source && !*type)
      return report_parsed_error(op, "cannot take '%s' as the type of '%s'", type_to_text(source),
                                 rule->source);
  }
  return true;
}

static bool infer_types(ParsedOp *op) {
  for (;;) {
    const Part *unknown = nullptr;
    bool has_changed = false;
    for (int n = 0; n < op->num_operand_groups + op->num_result_groups; n++) {
      PartRef ref;
      const Part *part = get_nth_group(op, n, &ref);
      Type *type = nullptr;
      if (!lacks_type(op, ref)) continue;
      if (!infer_implied_type(op, part, &type)) return false;
      if (type) vec_push(&parsed_get_group(op, ref)->types, type);
      has_changed |= type != nullptr;
      unknown = type ? unknown : part;
    }
    if (!unknown) return true;
    if (!has_changed) return report_parsed_error(op, "needs a type for '%s'", unknown->name);
  }
}

static bool resolve_group(ParsedOp *op, const ParsedGroup *group, ValueVec *values) {
  int num_types = group->types.count;
  if (num_types != group->refs.count && (group->lists_types || num_types != 1))
    return report_parsed_error(op, "has %d operands, but %d types for them", group->refs.count,
                               num_types);
  FOR_EACH (ref, group->refs) {
    Value *value = resolve_operand(op->parser, ref, group->types.items[ref_index % num_types]);
    if (!value) return false;
    vec_push(values, value);
  }
  return true;
}

static void set_segment_sizes(ParsedOp *op) {
  SCOPED IntVec sizes = {};
  for (int i = 0; i < op->num_operand_groups; i++) vec_push(&sizes, op->operands[i].refs.count);
  parsed_set_attr(op, "operandSegmentSizes",
                  attr_get_list(parser_get_context(op->parser), 32, sizes.span));
}

// `{}` stands for one block where the op needs no terminator or has an implicit one.
static void complete_region(ParsedOp *op, Region *region) {
  const OpDef *terminator = op->def->terminator;
  if (!region->first && (terminator || (op->def->traits & TRAIT_NO_TERMINATOR)))
    region_add_block(region, NO_TYPES);
  if (!terminator || op_has(region->last->last, TRAIT_TERMINATOR)) return;
  Op *added = op_create(parser_get_module(op->parser), &(OpState){terminator, op->loc});
  FOR_EACH (inner, added->regions) region_add_block(inner, NO_TYPES);
  op_insert(added, region->last, nullptr);
}

Op *parsed_finish(ParsedOp *op) {
  SCOPED ValueVec operands = {};
  SCOPED TypeVec results = {};
  divide_result_types(op);
  if (!divide_operand_types(op) || !infer_types(op)) return nullptr;
  for (int i = ALL_GROUPS; i < op->num_operand_groups; i++)
    if (!resolve_group(op, &op->operands[i], &operands)) return nullptr;
  for (int i = op->num_result_groups ? 0 : ALL_GROUPS; i < op->num_result_groups; i++)
    vec_append(&results, op->results[i].types);
  if (op->def->traits & TRAIT_SEGMENTED) set_segment_sizes(op);
  FOR_EACH (region, op->written_regions) complete_region(op, region);
  return op_create(parser_get_module(op->parser),
                   &(OpState){op->def, op->loc, operands.span, results.span, op->attrs.span,
                              op->regions.span, op->successors.span});
}
