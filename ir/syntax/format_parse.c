// Reading an op by its format.
#include "ir/syntax/parsed_op.h"
#include <string.h>

static bool peek_enum(Parser *p, const EnumDef *enumeration) {
  if (!enumeration->int_width) return peek_token(p, "<");
  for (const EnumCase *known = enumeration->cases; known->name; known++)
    if (peek_token(p, known->name)) return true;
  return false;
}

static bool peek_attr_part(Parser *p, const AttrPart *part) {
  if (part->constraint->enumeration) return peek_enum(p, part->constraint->enumeration);
  if (!strcmp(part->name, "sym_name")) return is_next(p, NEXT_SYMBOL);
  switch (part->constraint->kind) {
  case ATTR_UNIT: return true;
  case ATTR_LIST:
  case ATTR_ARRAY: return peek_token(p, "[");
  case ATTR_INT: return is_next(p, NEXT_INTEGER) || peek_token(p, "true") || peek_token(p, "false");
  case ATTR_STRING: return is_next(p, NEXT_STRING);
  case ATTR_SYMBOL: return is_next(p, NEXT_SYMBOL);
  case ATTR_TYPE: return is_next(p, NEXT_TYPE);
  default: return is_next(p, NEXT_ATTR);
  }
}

static bool peek_part(Parser *p, ParsedOp *op, PartRef part) {
  if (part.kind == PART_ATTR) return peek_attr_part(p, &op->def->attrs[part.position]);
  return is_next(p, part.kind == PART_OPERANDS ? NEXT_OPERAND
                    : part.kind == PART_REGION ? NEXT_REGION
                                               : NEXT_SUCCESSOR);
}

// A directive that starts a group decides for itself whether to read anything.
static bool peek_group(Parser *p, ParsedOp *op, Elements group) {
  FOR_EACH (first, group) {
    switch (first.kind) {
    case ELEMENT_SPACE: continue;
    case ELEMENT_TOKEN: return peek_token(p, first.text);
    case ELEMENT_PART: return peek_part(p, op, first.part);
    case ELEMENT_TYPES:
    case ELEMENT_SIGNATURE: return is_next(p, NEXT_TYPE);
    default: return true;
    }
  }
  return false;
}

// A case may also be quoted, and a bracketed one written as the whole attribute.
static bool parse_enum_attr(Parser *p, const EnumDef *enumeration, Attr **attr) {
  bool is_bare = enumeration->int_width;
  if (is_bare ? is_next(p, NEXT_STRING) : !peek_token(p, "<")) {
    if (!parse_attr(p, nullptr, attr)) return false;
    for (const EnumCase *known = enumeration->cases; is_bare && known->name; known++)
      if ((*attr)->kind == ATTR_STRING && !strcmp(known->name, (*attr)->bytes))
        *attr = attr_get_enum(parser_get_context(p), enumeration, known->value);
    return true;
  }
  int64_t value;
  if (!(is_bare || parse_token(p, "<")) || !parse_enum(p, enumeration, &value)) return false;
  *attr = attr_get_enum(parser_get_context(p), enumeration, value);
  return is_bare || parse_token(p, ">");
}

static bool parse_list_attr(Parser *p, Type *element, Attr **attr) {
  SCOPED IntVec values = {};
  if (!parse_token(p, "[")) return false;
  while (!accept_token(p, "]")) {
    Attr *item;
    if (values.count && !parse_token(p, ",")) return false;
    if (!is_next(p, NEXT_INTEGER) && !type_is_bool(element))
      return parser_report_error(p, "expected an integer");
    if (!parse_attr(p, element, &item)) return false;
    if (item->kind != ATTR_INT)
      return parser_report_error(p, "expected 'true' or 'false' before this");
    vec_push(&values, item->scalar);
  }
  *attr = attr_get_list(element->ctx, element->width, values.span);
  return true;
}

static bool parse_attr_value(Parser *p, const AttrPart *part, Attr **attr) {
  Context *ctx = parser_get_context(p);
  const AttrConstraint *constraint = part->constraint;
  Type *type = constraint->type ? constraint->type(ctx) : nullptr;
  const char *name;
  if (constraint->enumeration) return parse_enum_attr(p, constraint->enumeration, attr);
  if (constraint->kind == ATTR_LIST)
    return parse_list_attr(p, type ? type : type_get_int(ctx, 64), attr);
  if (constraint->kind == ATTR_UNIT) {
    *attr = attr_get_unit(ctx);
  } else if (constraint->kind == ATTR_TYPE) {
    if (!parse_type(p, &type)) return false;
    *attr = attr_get_type(type);
  } else if (!strcmp(part->name, "sym_name")) {
    if (!parse_symbol_name(p, &name)) return false;
    *attr = attr_get_string(ctx, name);
  } else {
    return parse_attr(p, type, attr);
  }
  return true;
}

static bool parse_one(Parser *p, ParsedOp *op, const Element *element) {
  PartRef part = element->part;
  if (part.kind == PART_REGION)
    return parse_region(p, parsed_get_region(op, element->text), nullptr);
  if (part.kind == PART_OPERANDS) {
    OperandRef ref;
    if (!parse_operand(p, &ref)) return false;
    vec_push(&parsed_get_group(op, part)->refs, ref);
  } else if (part.kind == PART_ATTR) {
    Attr *attr;
    if (!parse_attr_value(p, &op->def->attrs[part.position], &attr)) return false;
    vec_push(&op->attrs, (NamedAttr){element->text, attr});
  } else {
    Block *block;
    if (!parse_successor(p, &block)) return false;
    vec_push(&op->successors, block);
  }
  return true;
}

static bool parse_part(Parser *p, ParsedOp *op, const Element *element, bool is_required) {
  PartRef part = element->part;
  if (part.kind == PART_OPERANDS && part.arity == VARIADIC)
    return parse_operands(p, &parsed_get_group(op, part)->refs);
  if (part.arity != ONE && !is_required && !peek_part(p, op, part)) return true;
  do {
    if (!parse_one(p, op, element)) return false;
  } while (part.arity == VARIADIC && accept_token(p, ","));
  return true;
}

static bool parse_part_types(Parser *p, ParsedOp *op, PartRef part) {
  ParsedGroup *group = parsed_get_group(op, part);
  Type *type;
  group->lists_types = true;
  if (part.arity != ONE && !is_next(p, NEXT_TYPE)) return true;
  if (part.arity == VARIADIC) return parse_types(p, &group->types);
  if (!parse_type(p, &type)) return false;
  vec_push(&group->types, type);
  return true;
}

static bool parse_signature(Parser *p, ParsedGroup *inputs, ParsedGroup *results) {
  Type *type;
  if (!peek_token(p, "(")) return parser_report_error(p, "expected a function type");
  if (!parse_type(p, &type)) return false;
  vec_append(&inputs->types, type->inputs);
  vec_append(&results->types, type->results);
  inputs->lists_types = results->lists_types = true;
  return true;
}

static bool parse_attributes(Parser *p, ParsedOp *op) {
  if (!accept_token(p, "attributes")) return true;
  return peek_token(p, "{") ? parse_optional_attr_dict(p, &op->attrs) : parse_token(p, "{");
}

static bool parse_elements(Parser *p, ParsedOp *op, Elements elements, const PartRef *anchor);

// Within a group, the part that it is there for is not optional.
static bool parse_element(Parser *p, ParsedOp *op, const Element *e, const PartRef *anchor) {
  switch (e->kind) {
  case ELEMENT_SPACE: return true;
  case ELEMENT_TOKEN: return parse_token(p, e->text);
  case ELEMENT_PART:
    return parse_part(
        p, op, e, anchor && anchor->kind == e->part.kind && anchor->position == e->part.position);
  case ELEMENT_TYPES: return parse_part_types(p, op, e->part);
  case ELEMENT_SIGNATURE:
    return parse_signature(p, parsed_get_group(op, e->part), parsed_get_group(op, e->results));
  case ELEMENT_ATTRS: return parse_optional_attr_dict(p, &op->attrs);
  case ELEMENT_ATTRIBUTES: return parse_attributes(p, op);
  case ELEMENT_DIRECTIVE: return e->directive->parse(p, op, e->args);
  case ELEMENT_GROUP:
    return !peek_group(p, op, e->inner) || parse_elements(p, op, e->inner, &e->part);
  }
  return false;
}

static bool parse_elements(Parser *p, ParsedOp *op, Elements elements, const PartRef *anchor) {
  for (int i = 0; i < elements.count; i++)
    if (!parse_element(p, op, &elements.items[i], anchor)) return false;
  return true;
}

Op *format_parse(Parser *p, const OpDef *def, Location loc) {
  const Format *format = format_of(parser_get_context(p), def);
  if (format->mistake) {
    report_error_at(parser_get_context(p), loc, "'%s' must be written in the generic form: %s",
                    def->name, format->mistake);
    return nullptr;
  }
  ParsedOp parsed;
  parsed_init(&parsed, p, def, loc);
  Op *op = parse_elements(p, &parsed, format->elements, nullptr) ? parsed_finish(&parsed) : nullptr;
  parsed_free(&parsed);
  return op;
}
