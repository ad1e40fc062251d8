// The names of values and blocks. Either may be used before it is defined.
#include "frontend/parse/reader.h"
#include "ir/support/spelling.h"
#include "ir/syntax/printer.h"

struct Name {
  const char *text;
  Values values; // none while it is not defined
  bool has_failed;
  Location loc;
  Forward *forwards;
};

// A forward reference: a use before its definition.
struct Forward {
  Name *name;
  OperandRef ref;
  Value *placeholder; // null once it is resolved
  Forward *next;
  const char *suggestion;
};

typedef struct {
  Block *block;
  const Token *first_seen;
} Label;

static Name *find_name(Reader *r, OperandRef ref) {
  MapEntry *entry = map_entry_bytes(&r->names, ref.name, (size_t)ref.size);
  if (!entry->value) {
    Name *name = entry->value = ARENA_NEW(&r->arena, Name, 1);
    name->text = intern_bytes(r->parser.ctx, ref.name, (size_t)ref.size);
  }
  return entry->value;
}

// The value that `ref` picks from a defined name, or null after an error.
static Value *get_numbered_value(Context *ctx, Name *name, OperandRef ref, Type *type) {
  Value *value = ref.number < name->values.count ? name->values.items[ref.number] : nullptr;
  if (value && value->type == type) return value;
  if (value)
    report_error_at(ctx, ref.loc,
                    "use of value '%%%s' expects different type than prior uses: '%s' vs '%s'",
                    name->text, type_to_text(type), type_to_text(value->type));
  else
    report_error_at(ctx, ref.loc, "reference to invalid result number: '%%%s' has %d", name->text,
                    name->values.count);
  note_at(ctx, name->loc, "'%%%s' is defined here", name->text);
  return nullptr;
}

// Runs at the first failed lookup of a name, while the nearby names are in scope, so the search is
// short.
static const char *find_similar_name(Reader *r, Name *name) {
  Spelling spelling = {name->text};
  if (strlen(name->text) < 3 || r->forwards.count > MAX_ERRORS) return nullptr;
  for (int i = MAX(r->defined.count - 200, 0); i < r->defined.count; i++)
    spelling_consider(&spelling, r->defined.items[i]->text);
  return spelling.best;
}

Value *resolve_value(Parser *p, OperandRef ref, Type *type) {
  Reader *r = get_reader(p);
  Name *name = find_name(r, ref);
  if (name->values.count) return get_numbered_value(p->ctx, name, ref, type);
  if (name->has_failed) return nullptr;
  Forward *forward = ARENA_NEW(&r->arena, Forward, 1);
  *forward = (Forward){name, ref, value_new_placeholder(p->module, type), name->forwards,
                       find_similar_name(r, name)};
  name->forwards = forward;
  vec_push(&r->forwards, forward);
  return forward->placeholder;
}

static bool resolve_forward_references(Context *ctx, Name *name) {
  bool ok = true;
  for (Forward *forward = name->forwards; forward; forward = forward->next) {
    if (ok && forward->placeholder && name->values.count) {
      Value *value = get_numbered_value(ctx, name, forward->ref, forward->placeholder->type);
      if (value) value_replace_uses(forward->placeholder, value);
      ok = value != nullptr;
    }
    forward->placeholder = nullptr;
  }
  name->forwards = nullptr;
  return ok;
}

bool define_values(Parser *p, OperandRef ref, Values values) {
  Reader *r = get_reader(p);
  Name *name = find_name(r, ref);
  if (name->values.count) {
    report_error_at(p->ctx, ref.loc, "redefinition of SSA value '%%%s'", name->text);
    note_at(p->ctx, name->loc, "previously defined here");
    return false;
  }
  name->values = values;
  name->loc = ref.loc;
  FOR_EACH (value, values) value->name = name->text;
  vec_push(&r->defined, name);
  return resolve_forward_references(p->ctx, name);
}

void define_failed(Parser *p, OperandRef ref) {
  Reader *r = get_reader(p);
  Name *name = find_name(r, ref);
  if (name->values.count) return;
  name->has_failed = true;
  vec_push(&r->defined, name);
  resolve_forward_references(p->ctx, name);
}

static Label *read_label(Parser *p) {
  Reader *r = get_reader(p);
  MapEntry *entry = map_entry_bytes(&r->scope->labels, token_get_text(p, p->next), p->next->size);
  if (!entry->value) {
    Label *label = entry->value = ARENA_NEW(&r->arena, Label, 1);
    *label = (Label){block_new(p->module, NO_TYPES), p->next};
  }
  p->next++;
  return entry->value;
}

bool read_successor(Parser *p, Block **block) {
  if (p->next->kind != TOKEN_BLOCK_LABEL) return parser_report_expected(p, "a block name");
  *block = read_label(p)->block;
  return true;
}

bool define_block(Parser *p, Block **block) {
  const Token *name = p->next;
  Label *label = read_label(p);
  if (label->block->region) {
    report_error_at(p->ctx, token_get_location(p, name), "redefinition of block '%.*s'",
                    TOKEN_ARGS(p, name));
    note_at(p->ctx, token_get_location(p, label->first_seen), "previously defined here");
    return false;
  }
  label->first_seen = name;
  *block = label->block;
  block_insert(*block, get_reader(p)->scope->region, nullptr);
  return true;
}

void scope_enter(Parser *p, Scope *scope, Region *region) {
  Reader *r = get_reader(p);
  *scope = (Scope){r->scope, region, .first_name = r->defined.count, r->forwards.count};
  r->scope = scope;
}

static void report_undefined_blocks(Parser *p, Scope *scope) {
  FOR_EACH (entry, scope->labels) {
    Label *label = entry.value;
    if (!label->block->region)
      report_error_at(p->ctx, token_get_location(p, label->first_seen),
                      "reference to an undefined block '%.*s'", TOKEN_ARGS(p, label->first_seen));
  }
}

static void report_undefined_value(Context *ctx, Forward *forward) {
  const char *hint =
      forward->suggestion ? intern_printf(ctx, "; did you mean '%%%s'?", forward->suggestion) : "";
  report_error_at(ctx, forward->ref.loc, "use of undeclared SSA value name '%%%s'%s",
                  forward->name->text, hint);
}

// Drops the scope's forward references, with one error for each name if `report` is set.
static void drop_forward_references(Reader *r, Scope *scope, bool report) {
  SCOPED_MAP reported = {};
  for (int i = scope->first_forward; i < r->forwards.count; i++) {
    Forward *forward = r->forwards.items[i];
    if (report && forward->placeholder && reported.count < MAX_ERRORS &&
        map_add(&reported, forward->name))
      report_undefined_value(r->parser.ctx, forward);
    forward->placeholder = nullptr;
  }
  r->forwards.count = scope->first_forward;
}

bool scope_leave(Parser *p, bool complete, bool isolated) {
  Reader *r = get_reader(p);
  Scope *scope = r->scope;
  int num_errors = p->ctx->num_errors;
  if (complete) report_undefined_blocks(p, scope);
  if (isolated) drop_forward_references(r, scope, complete);
  while (r->defined.count > scope->first_name) {
    Name *name = vec_pop(&r->defined);
    name->values = NO_VALUES;
    name->has_failed = false;
  }
  map_free(&scope->labels);
  r->scope = scope->outer;
  return p->ctx->num_errors == num_errors;
}
