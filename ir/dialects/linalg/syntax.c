// The text of the structured ops. Most leave their body out, so it is built as they are read.
#include "ir/dialects/constraints.h"
#include "ir/dialects/linalg/family.h"
#include <string.h>

#define SEGMENTS "operandSegmentSizes"
// MLIR caches a named op's maps in this attribute, which shows in its generic form.
#define MEMOIZED "linalg.memoized_indexing_maps"

static Attr *get_parsed_attr(ParsedOp *op, const char *name) {
  return attrs_find(parsed_get_attrs(op)->span, name);
}

static Region *get_parsed_body(ParsedOp *op) { return parsed_get_region(op, "body"); }

// `ins(%a, %b : type, type)`, if it is there. Appends the types to `all`.
static bool parse_group(Parser *p, ParsedOp *op, const char *keyword, int group, TypeVec *all) {
  if (!accept_token(p, keyword)) return true;
  const char *name = parsed_get_def(op)->operands[group].name;
  OperandRefVec *operands = parsed_get_operands(op, name);
  TypeVec *types = parsed_get_types(op, name);
  if (!parse_token(p, "(") || !parse_operands(p, operands) || !parse_token(p, ":") ||
      !parse_types(p, types))
    return false;
  if (operands->count != types->count)
    return parser_report_error(p, "'%s' has %d operands but %d types", keyword, operands->count,
                               types->count);
  vec_append(all, *types);
  return parse_token(p, ")");
}

static bool parse_ins_and_outs(Parser *p, ParsedOp *op, TypeVec *types) {
  return parse_optional_attr_dict(p, parsed_get_attrs(op)) && parse_group(p, op, "ins", 0, types) &&
         parse_group(p, op, "outs", 1, types);
}

static void print_ins_and_outs(Printer *p, Op *op) {
  for (int group = 0; group < 2; group++) {
    Values values = op_get_operand_group(op, group);
    if (!values.count) continue;
    print_text(p, group ? " outs(" : " ins(");
    print_values(p, values);
    print_text(p, " : ");
    print_types(p, values_get_types(values));
    print_text(p, ")");
  }
}

// The text spells iterator types as strings.
static bool read_iterator_types(Parser *p, ParsedOp *op) {
  Context *ctx = parser_get_context(p);
  NamedAttrVec *attrs = parsed_get_attrs(op);
  FOR_EACH (entry, *attrs) {
    if (strcmp(entry.name, "iterator_types") != 0) continue;
    SCOPED AttrVec kinds = {};
    FOR_EACH (kind, entry.value->elements) {
      for (const EnumCase *known = iterator_type_enum.cases; known->name; known++)
        if (kind == attr_get_string(ctx, known->name))
          kind = attr_get_enum(ctx, &iterator_type_enum, known->value);
      vec_push(&kinds, kind);
    }
    if (entry.value->kind == ATTR_ARRAY)
      attrs->items[entry_index].value = attr_get_array(ctx, kinds.span);
    return true;
  }
  return parser_report_error(p, "expected a dictionary with 'indexing_maps' and 'iterator_types'");
}

static bool parse_traits(Parser *p, ParsedOp *op) {
  Attr *traits;
  if (!parse_attr(p, nullptr, &traits)) return false;
  vec_append(parsed_get_attrs(op), traits->entries);
  return read_iterator_types(p, op);
}

static bool parse_generic(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED TypeVec types = {};
  return parse_traits(p, op) && parse_ins_and_outs(p, op, &types) &&
         (!accept_token(p, "attrs") ||
          (parse_token(p, "=") && parse_optional_attr_dict(p, parsed_get_attrs(op)))) &&
         parse_region(p, get_parsed_body(op), nullptr) &&
         parse_optional_arrow_types(p, parsed_get_types(op, "result_tensors"));
}

static void print_generic(Printer *p, Op *op, const char *const *args) {
  Context *ctx = op_get_context(op);
  SCOPED NamedAttrVec traits = {}, others = {};
  SCOPED AttrVec kinds = {};
  FOR_EACH (kind, op_get_attr(op, "iterator_types")->elements)
    vec_push(&kinds, attr_get_string(ctx, iterator_type_enum.cases[kind->scalar].name));
  FOR_EACH (entry, op->attrs) {
    if (!strcmp(entry.name, "iterator_types")) entry.value = attr_get_array(ctx, kinds.span);
    if (strcmp(entry.name, SEGMENTS) != 0)
      vec_push(op_def_find_attr(op->def, entry.name) ? &traits : &others, entry);
  }
  print_attr_dict(p, traits.span, false, HIDDEN(SEGMENTS));
  print_ins_and_outs(p, op);
  if (others.count) print_text(p, " attrs = ");
  print_attr_dict(p, others.span, false, HIDDEN(SEGMENTS));
  print_text(p, " ");
  print_region(p, op->regions.items[0], true, true);
  print_optional_arrow_types(p, values_get_types(op->results));
}

const Directive generic_syntax = {"syntax", parse_generic, print_generic};

// `name = attribute`, if the op has such an attribute and it is next.
static bool parse_setting(Parser *p, ParsedOp *op, const char *name) {
  const AttrPart *part = op_def_find_attr(parsed_get_def(op), name);
  Attr *value;
  if (!part || !accept_token(p, name)) return true;
  if (!parse_token(p, "=") || !parse_attr(p, nullptr, &value)) return false;
  parsed_set_attr(op, name, value);
  return true;
}

// The maps that the text may leave out; null if it must give them.
static Attr *get_implied_maps(const OpDef *def, Types operands) {
  Context *ctx = LAST(operands)->ctx;
  if (def == &linalg_elementwise)
    return get_identity_indexing_maps(ctx, type_get_rank(LAST(operands)), operands.count);
  return get_family(def)->loops && op_def_find_attr(def, "indexing_maps")
             ? get_default_indexing_maps(ctx, def)
             : nullptr;
}

static bool add_named_body(Parser *p, ParsedOp *op, Types operands) {
  Context *ctx = parser_get_context(p);
  const OpDef *def = parsed_get_def(op);
  const char *program = get_family(def)->body;
  int num_inputs = get_family(def)->num_inputs;
  if (def == &linalg_elementwise) {
    Attr *kind = get_parsed_attr(op, "kind");
    if (!kind || kind->enumeration != &elementwise_kind_enum)
      return report_error_at(ctx, parsed_get_location(op),
                             "expected kind=#linalg.elementwise_kind<...>");
    program = get_elementwise_program(kind);
    num_inputs = get_elementwise_arity(kind);
  }
  if (operands.count != num_inputs + 1)
    return report_error_at(ctx, parsed_get_location(op), "'%s' op needs %d inputs and one output",
                           def->name, num_inputs);
  Attr *cast = op_def_find_attr(def, "cast") ? get_parsed_attr(op, "cast") : nullptr;
  return build_named_body(get_parsed_body(op), parsed_get_location(op), program, operands,
                          cast ? cast->scalar : get_family(def)->is_unsigned);
}

static bool parse_named(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED TypeVec types = {};
  if (!parse_setting(p, op, "kind") || !parse_setting(p, op, "indexing_maps") ||
      !parse_ins_and_outs(p, op, &types) || !parse_optional_attr_dict(p, parsed_get_attrs(op)) ||
      !parse_optional_arrow_types(p, parsed_get_types(op, "result_tensors")) ||
      !add_named_body(p, op, types.span))
    return false;
  Attr *maps = get_parsed_attr(op, "indexing_maps")
                   ? nullptr
                   : get_implied_maps(parsed_get_def(op), types.span);
  if (maps) parsed_set_attr(op, "indexing_maps", maps);
  return true;
}

static void print_named(Printer *p, Op *op, const char *const *args) {
  bool has_kind = op_def_find_attr(op->def, "kind"),
       has_maps = op_def_find_attr(op->def, "indexing_maps");
  if (has_kind) {
    print_text(p, " kind=");
    print_attr(p, op_get_attr(op, "kind"));
  }
  Attr *maps = op_get_attr(op, "indexing_maps");
  if (has_maps && maps && maps != get_implied_maps(op->def, values_get_types(op->operands))) {
    print_text(p, " indexing_maps = ");
    print_attr(p, maps);
  }
  print_attr_dict(
      p, op->attrs, false,
      HIDDEN(SEGMENTS, MEMOIZED, has_kind ? "kind" : "", has_maps ? "indexing_maps" : ""));
  print_ins_and_outs(p, op);
  print_optional_arrow_types(p, values_get_types(op->results));
}

const Directive named_syntax = {"syntax", parse_named, print_named};

// The ops below show no result types, and may end in a list such as `dimensions = [1]`.
static const char *get_list_name(const OpDef *def) {
  return def->attrs ? def->attrs[0].name : nullptr;
}

static bool parse_list(Parser *p, ParsedOp *op, const char *name) {
  SCOPED IntVec list = {};
  if (!parse_token(p, name) || !parse_token(p, "=") || !parse_token(p, "[")) return false;
  for (int64_t item; !accept_token(p, "]");) {
    if ((list.count && !parse_token(p, ",")) || !parse_integer(p, &item)) return false;
    vec_push(&list, item);
  }
  parsed_set_attr(op, name, attr_get_list(parser_get_context(p), 64, list.span));
  return true;
}

static bool parse_operands_and_list(Parser *p, ParsedOp *op, TypeVec *types) {
  const OpDef *def = parsed_get_def(op);
  if (!parse_ins_and_outs(p, op, types)) return false;
  Types inits = parsed_get_types(op, def->operands[1].name)->span;
  if (!inits.count) return parser_report_error(p, "expected 'outs'");
  FOR_EACH (type, inits)
    if (type->kind == TYPE_TENSOR) vec_push(parsed_get_types(op, "result_tensors"), type);
  return (!get_list_name(def) || parse_list(p, op, get_list_name(def))) &&
         parse_optional_attr_dict(p, parsed_get_attrs(op));
}

static void print_operands_and_list(Printer *p, Op *op, const char *const *args) {
  const char *name = get_list_name(op->def);
  print_ins_and_outs(p, op);
  if (name) {
    print_text(p, intern_printf(op_get_context(op), " %s = [", name));
    FOR_EACH (item, op_get_ints(op, name)) {
      if (item_index) print_text(p, ", ");
      print_integer(p, item);
    }
    print_text(p, "] ");
  }
  print_attr_dict(p, op->attrs, false, HIDDEN(name));
}

static bool parse_relayout(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED TypeVec types = {};
  return parse_operands_and_list(p, op, &types) && add_named_body(p, op, types.span);
}

const Directive relayout_syntax = {"syntax", parse_relayout, print_operands_and_list};

// What the one op of a short body takes: a map's inputs; a reduction's init, then its inputs.
static void get_payload_operands(const OpDef *def, Block *body, ValueVec *operands) {
  if (def == &linalg_reduce) vec_push(operands, LAST(body->args));
  vec_append(operands, SLICE(body->args, 0, body->args.count - 1));
}

static const OpDef *parse_payload_name(Parser *p) {
  Context *ctx = parser_get_context(p);
  const char *name;
  if (!parse_keyword(p, &name)) return nullptr;
  const OpDef *def = context_find_op(ctx, name, strlen(name));
  if (!def && ctx->allow_unregistered) return context_get_unregistered_op(ctx, name, strlen(name));
  if (!def) parser_report_error(p, "unknown op '%s'", name);
  return def;
}

static void add_short_body(Parser *p, ParsedOp *op, OpState payload, Types types) {
  Block *body = region_add_block(get_parsed_body(op), NO_TYPES);
  FOR_EACH (type, types) block_add_arg(body, get_body_type(type));
  SCOPED ValueVec operands = {};
  get_payload_operands(parsed_get_def(op), body, &operands);
  Builder b = {parser_get_context(p), body, nullptr, parsed_get_location(op)};
  Op *only = BUILD(&b, payload.def, .operands = operands.span, .attrs = payload.attrs,
                   .results = TYPES(LAST(body->args)->type));
  BUILD(&b, &linalg_yield, .operands = only->results);
}

static bool parse_long_body(Parser *p, ParsedOp *op) {
  SCOPED ArgumentRefVec arguments = {};
  if (!parse_token(p, "(")) return false;
  for (ArgumentRef argument; !accept_token(p, ")");) {
    if ((arguments.count && !parse_token(p, ",")) || !parse_argument(p, true, &argument))
      return false;
    vec_push(&arguments, argument);
  }
  return parse_region(p, get_parsed_body(op), &arguments);
}

static bool parse_payload(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED TypeVec types = {};
  SCOPED NamedAttrVec attrs = {};
  if (!accept_token(p, "{"))
    return parse_operands_and_list(p, op, &types) && parse_long_body(p, op);
  const OpDef *payload = parse_payload_name(p);
  if (!payload || !parse_optional_attr_dict(p, &attrs) || !parse_token(p, "}") ||
      !parse_operands_and_list(p, op, &types))
    return false;
  add_short_body(p, op, (OpState){payload, .attrs = attrs.span}, types.span);
  return true;
}

static bool has_short_body(Op *op) {
  Op *only = op_get_body(op)->first, *yield = op_get_body(op)->last;
  SCOPED ValueVec operands = {};
  get_payload_operands(op->def, op_get_body(op), &operands);
  return only->next == yield && operands.count && values_equal(only->operands, operands.span) &&
         yield->operands.count == 1 && values_equal(yield->operands, only->results) &&
         !only->regions.count;
}

static void print_payload(Printer *p, Op *op, const char *const *args) {
  Op *only = op_get_body(op)->first;
  if (has_short_body(op)) {
    print_text(p, " { ");
    print_text(p, only->def->name);
    print_attr_dict(p, only->attrs, false, HIDDEN(op_get_int(only, "fastmath") ? "" : "fastmath"));
    print_text(p, " }");
    print_operands_and_list(p, op, args);
    return;
  }
  print_operands_and_list(p, op, args);
  print_indent(p, 1);
  print_newline(p);
  print_text(p, "(");
  FOR_EACH (argument, op_get_body(op)->args) {
    if (argument_index) print_text(p, ", ");
    print_argument(p, argument, nullptr);
  }
  print_text(p, ") ");
  print_region(p, op->regions.items[0], false, true);
  print_indent(p, -1);
}

const Directive payload_syntax = {"syntax", parse_payload, print_payload};
