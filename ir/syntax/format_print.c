// Printing an op by its format.
#include "ir/syntax/format_elements.h"
#include "ir/syntax/printer_state.h"
#include <string.h>

static Values get_part_values(Op *op, PartRef part) {
  if (part.position == ALL_GROUPS) return part.kind == PART_OPERANDS ? op->operands : op->results;
  return (part.kind == PART_OPERANDS ? op_get_operand_group : op_get_result_group)(op,
                                                                                   part.position);
}

// How many of `total` regions or successors belong to a part; only the last can be variadic.
static int count_part_items(PartRef part, int total) {
  int left = MAX(total - part.position, 0);
  return part.arity == VARIADIC ? left : MIN(left, 1);
}

static bool is_initial(const Format *format, const char *name, Attr *value) {
  return format->initial.count && attrs_find(format->initial, name) == value;
}

static bool is_present(const Format *format, Op *op, PartRef part) {
  switch (part.kind) {
  case PART_ATTR: {
    const char *name = op->def->attrs[part.position].name;
    Attr *value = op_get_attr(op, name);
    return value && !is_initial(format, name, value);
  }
  case PART_REGION:
    return count_part_items(part, op->regions.count) && op_get_block(op, part.position);
  case PART_SUCCESSOR: return count_part_items(part, op->successors.count);
  default: return get_part_values(op, part).count;
  }
}

static void print_attr_part(Printer *p, const AttrPart *part, Attr *attr) {
  const AttrConstraint *constraint = part->constraint;
  if (!attr || constraint->kind == ATTR_UNIT) return;
  if (constraint->enumeration) {
    print_text(p, constraint->enumeration->int_width ? "" : "<");
    print_enum(p, constraint->enumeration, attr->scalar);
    print_text(p, constraint->enumeration->int_width ? "" : ">");
  } else if (constraint->kind == ATTR_LIST) {
    print_char(p, '[');
    FOR_EACH_LISTED (p, value, attr->ints) print_scalar(p, attr->type, value);
    print_char(p, ']');
  } else if (!strcmp(part->name, "sym_name")) {
    print_symbol_name(p, attr->bytes);
  } else {
    (constraint->type ? print_attr_without_type : print_attr)(p, attr);
  }
}

static bool has_implicit_terminator(Op *op, Region *region) {
  Op *last = region->first ? region->first->last : nullptr;
  return op_is(last, op->def->terminator) && !last->operands.count && !last->attrs.count &&
         !last->regions.count;
}

static void print_part(Printer *p, Op *op, PartRef part) {
  if (part.kind == PART_OPERANDS) {
    print_values(p, get_part_values(op, part));
  } else if (part.kind == PART_ATTR) {
    const AttrPart *attr = &op->def->attrs[part.position];
    print_attr_part(p, attr, op_get_attr(op, attr->name));
  } else if (part.kind == PART_REGION) {
    FOR_EACH_LISTED (p, region,
                     SLICE(op->regions, part.position, count_part_items(part, op->regions.count)))
      print_region(p, region, true, !has_implicit_terminator(op, region));
  } else {
    FOR_EACH_LISTED (
        p, block,
        SLICE(op->successors, part.position, count_part_items(part, op->successors.count)))
      print_successor(p, block);
  }
}

static void print_other_attrs(Printer *p, const Format *format, Op *op, bool keyword) {
  SCOPED NamedAttrVec changed = {};
  if (format->initial.count) {
    FOR_EACH (attr, op->attrs)
      if (!is_initial(format, attr.name, attr.value)) vec_push(&changed, attr);
  }
  print_attr_dict(p, format->initial.count ? changed.span : op->attrs, keyword, format->shown);
}

static void print_elements(Printer *p, const Format *format, Op *op, Elements elements) {
  for (const Element *e = elements.items; e < elements.items + elements.count; e++) {
    switch (e->kind) {
    case ELEMENT_SPACE:
    case ELEMENT_TOKEN: print_text(p, e->text); break;
    case ELEMENT_PART: print_part(p, op, e->part); break;
    case ELEMENT_TYPES:
      FOR_EACH_LISTED (p, value, get_part_values(op, e->part)) print_type(p, value->type);
      break;
    case ELEMENT_SIGNATURE:
      print_function_type(p, values_get_types(get_part_values(op, e->part)),
                          values_get_types(get_part_values(op, e->results)));
      break;
    case ELEMENT_ATTRS: print_other_attrs(p, format, op, false); break;
    case ELEMENT_ATTRIBUTES: print_other_attrs(p, format, op, true); break;
    case ELEMENT_DIRECTIVE: e->directive->print(p, op, e->args); break;
    case ELEMENT_GROUP:
      if (is_present(format, op, e->part)) print_elements(p, format, op, e->inner);
      break;
    }
  }
}

void format_print(Printer *p, Op *op) {
  const Format *format = format_of(op_get_context(op), op->def);
  print_elements(p, format, op, format->elements);
}
