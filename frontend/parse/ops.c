// Ops, blocks and regions. What follows the name of an op in custom form is its format's to read.
#include "frontend/parse/legacy.h"
#include "frontend/parse/reader.h"
#include "ir/syntax/format.h"

// `%name` or `%name:count`.
typedef struct {
  OperandRef ref;
  int64_t count;
} ResultName;
typedef VEC(ResultName) ResultNameVec;

static bool read_result_names(Parser *p, ResultNameVec *names) {
  if (p->next->kind != TOKEN_VALUE) return true;
  do {
    ResultName name = {.count = 1};
    if (!parse_operand(p, &name.ref)) return false;
    if (name.ref.name[name.ref.size] == '#')
      return report_error_at(p->ctx, name.ref.loc, "a definition cannot have a result number");
    if (accept_token(p, ":") && !parse_integer(p, &name.count)) return false;
    if (name.count < 1 || name.count > INT32_MAX)
      return report_error_at(p->ctx, name.ref.loc, "invalid number of results");
    vec_push(names, name);
  } while (accept_token(p, ","));
  return parse_token(p, "=");
}

static bool define_results(Parser *p, Op *op, const ResultNameVec *names) {
  int64_t total = 0;
  FOR_EACH (name, *names) total += name.count;
  if (names->count && total != op->results.count)
    return report_error_at(p->ctx, names->items[0].ref.loc,
                           "operation defines %d results but was provided %lld to bind",
                           op->results.count, (long long)total);
  Values rest = op->results;
  FOR_EACH (name, *names) {
    if (!define_values(p, name.ref, SLICE(rest, 0, (int)name.count))) return false;
    rest = DROP(rest, (int)name.count);
  }
  return true;
}

typedef struct {
  OperandRefVec refs;
  ValueVec operands;
  BlockVec successors;
  RegionVec regions;
  NamedAttrVec attrs;
  Attr *properties;
  Type *type;
} Generic;

static void generic_free(Generic *g) {
  void *lists[] = {&g->refs, &g->operands, &g->successors, &g->regions, &g->attrs};
  for (int i = 0; i < COUNT_OF(lists); i++) vec_free(lists[i]);
}

static bool read_successors(Parser *p, BlockVec *successors) {
  if (!accept_token(p, "[")) return true;
  do {
    Block *block;
    if (!read_successor(p, &block)) return false;
    vec_push(successors, block);
  } while (accept_token(p, ","));
  return parse_token(p, "]");
}

static bool read_regions(Parser *p, RegionVec *regions) {
  if (!accept_token(p, "(")) return true;
  do {
    vec_push(regions, region_new(p->module));
    if (!read_region(p, LAST(*regions), nullptr)) return false;
  } while (accept_token(p, ","));
  return parse_token(p, ")");
}

// A registered op holds its properties among its attributes.
static bool merge_properties(Context *ctx, Location loc, Generic *g) {
  if (g->properties->kind != ATTR_DICT)
    return report_error_at(ctx, loc, "expected a dictionary of properties");
  FOR_EACH (entry, g->properties->entries)
    if (!attrs_find(g->attrs.span, entry.name)) vec_push(&g->attrs, entry);
  g->properties = nullptr;
  return true;
}

// MLIR still takes this older name.
static void rename_segment_sizes(Context *ctx, NamedAttrVec *attrs) {
  static const char current_name[] = "operandSegmentSizes";
  FOR_EACH (attr, *attrs)
    if (strcmp(attr.name, "operand_segment_sizes") == 0 && !attrs_find(attrs->span, current_name))
      attrs->items[attr_index].name = intern(ctx, current_name);
}

static bool read_signature(Parser *p, Generic *g) {
  if (!parse_token(p, ":")) return false;
  Location loc = parser_get_location(p);
  if (!read_type(p, &g->type)) return false;
  if (g->type->kind != TYPE_FUNCTION)
    return report_error_at(p->ctx, loc, "expected a function type");
  if (g->type->inputs.count != g->refs.count)
    return report_error_at(p->ctx, loc, "expected %d operand types but had %d", g->refs.count,
                           g->type->inputs.count);
  FOR_EACH (ref, g->refs) {
    vec_push(&g->operands, resolve_value(p, ref, g->type->inputs.items[ref_index]));
    if (!LAST(g->operands)) return false;
  }
  return true;
}

static Op *read_generic_form(Parser *p, const OpDef *def, Location loc) {
  [[gnu::cleanup(generic_free)]] Generic g = {};
  if (!parse_token(p, "(") || !parse_operands(p, &g.refs) || !parse_token(p, ")") ||
      !read_successors(p, &g.successors))
    return nullptr;
  if (accept_token(p, "<") && !(read_attr(p, nullptr, &g.properties) && parse_token(p, ">")))
    return nullptr;
  if (!read_regions(p, &g.regions) || !parse_optional_attr_dict(p, &g.attrs) ||
      !read_signature(p, &g))
    return nullptr;
  if (g.properties && !(def->traits & TRAIT_UNREGISTERED) && !merge_properties(p->ctx, loc, &g))
    return nullptr;
  if (def->traits & TRAIT_SEGMENTED) rename_segment_sizes(p->ctx, &g.attrs);
  Op *op = op_create(p->module, &(OpState){def, loc, g.operands.span, g.type->results, g.attrs.span,
                                           g.regions.span, g.successors.span});
  op->properties = g.properties;
  return op;
}

static const OpDef *read_generic_name(Parser *p) {
  Location loc = parser_get_location(p);
  const char *name;
  return read_key(p, &name) ? find_generic_op(p->ctx, loc, name) : nullptr;
}

static const OpDef *find_in_dialect(Parser *p, const char *dialect, const Token *name) {
  if (!dialect) return nullptr;
  const char *full = intern_printf(p->ctx, "%s.%.*s", dialect, TOKEN_ARGS(p, name));
  return context_find_op(p->ctx, full, strlen(full));
}

static const OpDef *read_custom_name(Parser *p) {
  const Token *name = p->next++;
  const OpDef *def = context_find_op(p->ctx, token_get_text(p, name), name->size);
  // `constant 1` is how arith.constant once was written, and `constant @f` is func's.
  bool is_old_constant = token_is(p, name, "constant") && p->next->kind != TOKEN_SYMBOL;
  if (!def && !is_old_constant) def = find_in_dialect(p, get_reader(p)->default_dialect, name);
  if (!def) def = find_in_dialect(p, "builtin", name);
  if (!def)
    def = find_legacy_op(p->ctx, token_get_location(p, name),
                         intern_bytes(p->ctx, token_get_text(p, name), name->size));
  if (def && def->format) return def;
  if (def)
    report_error_at(p->ctx, token_get_location(p, name), "'%s' has only the generic form",
                    def->name);
  else
    report_unknown_op(p->ctx, token_get_location(p, name),
                      intern_bytes(p->ctx, token_get_text(p, name), name->size), false);
  return nullptr;
}

static Op *read_unnamed_op(Parser *p) {
  Reader *r = get_reader(p);
  Location loc = parser_get_location(p);
  bool is_generic = p->next->kind == TOKEN_STRING;
  if (!is_generic && p->next->kind != TOKEN_WORD) {
    if (p->next->kind == TOKEN_END || !token_starts_line(p->next))
      parser_report_expected(p, "an operation");
    else
      parser_report_error(p, "expected an operation");
    return nullptr;
  }
  const Token *name = p->next;
  const OpDef *def = is_generic ? read_generic_name(p) : read_custom_name(p);
  if (!def) return nullptr;
  const OpDef *outer = r->op;
  const char *outer_dialect = r->default_dialect;
  r->op = def;
  if (def->default_dialect) r->default_dialect = def->default_dialect;
  Op *op = is_generic ? read_generic_form(p, def, loc) : format_parse(p, def, loc);
  r->op = outer;
  r->default_dialect = outer_dialect;
  if (op &&
      !upgrade_legacy_op(op, token_get_text(p, name) + is_generic, name->size - 2 * is_generic))
    return nullptr;
  if (op && p->next->kind == TOKEN_LOCATION && !read_location(p, &op->loc.written)) return nullptr;
  return op;
}

static bool may_start_op(Parser *p, const Token *t) {
  if (t->kind == TOKEN_WORD)
    return memchr(token_get_text(p, t), '.', t->size) || token_is(p, t, "return");
  if (t->kind == TOKEN_STRING || t->kind == TOKEN_ATTRIBUTE_NAME || t->kind == TOKEN_TYPE_NAME)
    return token_is(p, t + 1, t->kind == TOKEN_STRING ? "(" : "=");
  return t->kind == TOKEN_BLOCK_LABEL || token_starts_results(p, t);
}

// Skips the rest of the op that starts at `first`: up to the end of its region, or a line outside
// its braces that looks like an op. Other brackets do not count, as they may be what is wrong.
static void skip_op(Parser *p, const Token *first) {
  const Token *t = first;
  for (int braces = 0; t->kind != TOKEN_END; t++) {
    bool is_past = t > first && t >= p->next;
    if (is_past && braces <= 0 &&
        (token_is(p, t, "}") || (token_starts_line(t) && may_start_op(p, t))))
      break;
    braces += token_is(p, t, "{") - token_is(p, t, "}");
  }
  p->next = t;
}

void skip_after_error(Parser *p, const Token *first) {
  Reader *r = get_reader(p);
  r->has_aborted |= p->ctx->num_errors - r->num_errors_before >= MAX_ERRORS;
  if (!r->has_aborted) skip_op(p, first);
  r->has_aborted |= p->next->kind == TOKEN_END;
  r->has_failed = true;
}

void read_op(Parser *p, Block *block) {
  const Token *first = p->next;
  SCOPED ResultNameVec names = {};
  Op *op = read_result_names(p, &names) ? read_unnamed_op(p) : nullptr;
  if (op) op_insert(op, block, nullptr);
  if (op && define_results(p, op, &names)) return;
  FOR_EACH (name, names) define_failed(p, name.ref);
  skip_after_error(p, first);
}

static bool add_argument(Parser *p, Block *block, ArgumentRef argument) {
  Value **value = ARENA_NEW(&get_reader(p)->arena, Value *, 1);
  Location *loc = ARENA_NEW(&p->module->arena, Location, 1);
  *loc = argument.ref.loc;
  loc->written = argument.location;
  *value = block_add_arg(block, argument.type);
  (*value)->loc = loc;
  return define_values(p, argument.ref, (Values){value, 1});
}

static bool read_block_header(Parser *p, Block **block) {
  bool ok = define_block(p, block);
  if (ok && accept_token(p, "("))
    FOR_LIST (p, ")", ok) {
      ArgumentRef argument;
      ok = parse_argument(p, true, &argument) && add_argument(p, *block, argument);
    }
  return ok && parse_token(p, ":");
}

static bool read_blocks(Parser *p, Region *region, const ArgumentRefVec *arguments) {
  Block *block = nullptr;
  if (arguments && arguments->count) {
    if (p->next->kind == TOKEN_BLOCK_LABEL)
      return parser_report_error(p, "invalid block name in region with named arguments");
    block = block_new(p->module, NO_TYPES);
    block_insert(block, region, nullptr);
    FOR_EACH (argument, *arguments)
      if (!add_argument(p, block, argument)) return false;
  }
  while (!accept_token(p, "}")) {
    if (p->next->kind == TOKEN_END) return parser_report_expected(p, "'}'");
    if (p->next->kind == TOKEN_BLOCK_LABEL) {
      if (!read_block_header(p, &block)) return false;
      continue;
    }
    if (!block) block_insert(block = block_new(p->module, NO_TYPES), region, nullptr);
    read_op(p, block);
    if (get_reader(p)->has_aborted) return false;
  }
  return true;
}

bool read_region(Parser *p, Region *region, const ArgumentRefVec *arguments) {
  if (!parse_token(p, "{") || !enter_nesting(p)) return false;
  Reader *r = get_reader(p);
  bool had_failed = r->has_failed;
  r->has_failed = false;
  Scope scope;
  scope_enter(p, &scope, region);
  bool complete = read_blocks(p, region, arguments);
  r->has_failed |= !scope_leave(p, complete, r->op->traits & TRAIT_ISOLATED);
  bool ok = complete && !r->has_failed; // a format never sees a region that lacks some ops
  r->has_failed |= had_failed;
  return leave_nesting(p, ok);
}
