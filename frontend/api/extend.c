// New ops, passes and patterns: each public row becomes a row like those of Weft's own, whose hooks
// call back into it.
#include <dlfcn.h>
#include <string.h>

#include "frontend/api/handles.h"
#include "ir/dialects/constraints.h"
#include "passes/rewrite/greedy.h"

#define SAME_NUMBER(a, b) static_assert((int)(a) == (int)(b), #a " stands for " #b)
SAME_NUMBER(WEFT_PURE, TRAIT_PURE);
SAME_NUMBER(WEFT_MAY_TRAP, TRAIT_MAY_TRAP);
SAME_NUMBER(WEFT_NESTED_EFFECTS, TRAIT_NESTED_EFFECTS);
SAME_NUMBER(WEFT_TERMINATOR, TRAIT_TERMINATOR);
SAME_NUMBER(WEFT_NO_TERMINATOR, TRAIT_NO_TERMINATOR);
SAME_NUMBER(WEFT_COMMUTATIVE, TRAIT_COMMUTATIVE);
SAME_NUMBER(WEFT_SAME_TYPES, TRAIT_SAME_TYPES);
SAME_NUMBER(WEFT_READS, EFFECT_READ);
SAME_NUMBER(WEFT_WRITES, EFFECT_WRITE);
SAME_NUMBER(WEFT_VARIADIC, VARIADIC);

// Allocates the rows of a list, and the empty one that ends them.
#define NEW_ROWS(ctx, T, rows) \
  ({ \
    int count_ = 0; \
    while ((rows) && (rows)[count_].name) count_++; \
    ARENA_NEW(&(ctx)->arena, T, count_ + 1); \
  })

static const WeftOpRow *get_row(Op *op) { return op->def->data; }

static bool verify_hook(Op *op) {
  int num_errors = op_get_context(op)->num_errors;
  return get_row(op)->verify(WRAP(op)) ||
         (op_get_context(op)->num_errors == num_errors && op_report_error(op, "failed to verify"));
}

static Folded fold_hook(Op *op) {
  WeftAttr *constant = nullptr;
  WeftValue *value = get_row(op)->fold(WRAP(op), &constant);
  return (Folded){UNWRAP(value), UNWRAP(constant)};
}

static bool canonicalize_hook(Builder *b, Op *op) {
  return get_row(op)->canonicalize(WRAP(b), WRAP(op));
}

static bool lower_hook(Builder *b, Op *op) { return get_row(op)->lower(WRAP(b), WRAP(op)); }

static const Part *convert_parts(Context *ctx, const WeftPart *rows,
                                 const TypeConstraint *constraint) {
  Part *parts = NEW_ROWS(ctx, Part, rows);
  for (int i = 0; rows && rows[i].name; i++)
    parts[i] = (Part){rows[i].name, constraint, (Arity)rows[i].arity, rows[i].effects};
  return parts;
}

static const AttrPart *convert_attrs(Context *ctx, const WeftPart *rows) {
  AttrPart *parts = NEW_ROWS(ctx, AttrPart, rows);
  for (int i = 0; rows && rows[i].name; i++)
    parts[i] = (AttrPart){rows[i].name, &any_attr, (Arity)rows[i].arity};
  return parts;
}

static bool convert_rules(Context *ctx, const WeftOpRow *row, OpDef *def) {
  const WeftPart *lists[] = {row->operands, row->results};
  TypeRule *rule =
      ARENA_NEW(&ctx->arena, TypeRule, count_parts(def->operands) + count_parts(def->results) + 1);
  def->rules = rule;
  for (int i = 0; i < COUNT_OF(lists); i++)
    for (const WeftPart *part = lists[i]; part && part->name; part++) {
      if (!part->same_as) continue;
      if (parts_find(def->operands, part->same_as) < 0 &&
          parts_find(def->results, part->same_as) < 0)
        return report_error_at(ctx, (Location){}, "'%s' has no group called '%s'", row->name,
                               part->same_as);
      *rule++ = (TypeRule){part->name, part->same_as};
    }
  return true;
}

static const OpDef *convert_op(Context *ctx, const WeftOpRow *row) {
  OpDef *def = ARENA_NEW(&ctx->arena, OpDef, 1);
  *def = (OpDef){.name = row->name,
                 .summary = row->summary,
                 .operands = convert_parts(ctx, row->operands, &any_type),
                 .results = convert_parts(ctx, row->results, &any_type),
                 .regions = convert_parts(ctx, row->regions, nullptr),
                 .attrs = convert_attrs(ctx, row->attributes),
                 .traits = row->traits,
                 .format = row->format,
                 .verify = row->verify ? verify_hook : nullptr,
                 .fold = row->fold ? fold_hook : nullptr,
                 .canonicalize = row->canonicalize ? canonicalize_hook : nullptr,
                 .lower = row->lower ? lower_hook : nullptr,
                 .data = row};
  return convert_rules(ctx, row, def) ? def : nullptr;
}

bool weft_add_dialect(WeftContext *context, const char *name, const WeftOpRow *ops) {
  Context *ctx = context->ctx;
  const OpDef **defs = NEW_ROWS(ctx, const OpDef *, ops);
  for (int i = 0; ops && ops[i].name; i++) {
    if (strncmp(ops[i].name, name, strlen(name)) != 0 || ops[i].name[strlen(name)] != '.')
      return report_error_at(ctx, (Location){}, "the name '%s' must start with '%s.'", ops[i].name,
                             name);
    if (!(defs[i] = convert_op(ctx, &ops[i]))) return false;
  }
  Dialect *dialect = ARENA_NEW(&ctx->arena, Dialect, 1);
  *dialect = (Dialect){intern(ctx, name), defs};
  map_add(&context->dialects, dialect);
  return context_add_dialect(ctx, dialect);
}

static bool run_hook(Pass *pass, Op *op) {
  const WeftPassRow *row = pass->def->data;
  int num_errors = pass->ctx->num_errors;
  bool ok = row->run(WRAP(pass), WRAP(op));
  if (pass->ctx->num_errors > num_errors) return false;
  return ok || report_error_at(pass->ctx, op->loc, "the pass '%s' failed", row->name);
}

bool weft_add_pass(WeftContext *context, const WeftPassRow *row) {
  Context *ctx = context->ctx;
  if (!row->name || !row->run)
    return report_error_at(ctx, (Location){}, "a pass needs `name` and `run`");
  PassOption *options = NEW_ROWS(ctx, PassOption, row->options);
  for (int i = 0; row->options && row->options[i].name; i++) {
    WeftOptionRow option = row->options[i];
    options[i] =
        (PassOption){option.name, OPTION_TEXT, option.initial, option.help ? option.help : ""};
  }
  PassDef def = {row->name, row->summary ? row->summary : "", options, row->per_function, run_hook,
                 row};
  return pass_manager_register(context->passes, arena_copy(&ctx->arena, &def, sizeof def));
}

const char *weft_pass_option(WeftPass *pass, const char *name) {
  for (const PassOption *option = UNWRAP(pass)->def->options; option->name; option++)
    if (strcmp(option->name, name) == 0) return pass_text(UNWRAP(pass), name);
  return nullptr;
}

void weft_pass_remark(WeftPass *pass, WeftOp *op, const char *message) {
  pass_remark(UNWRAP(pass), UNWRAP(op), "%s", message);
}

static bool apply_pattern_hook(Builder *b, Op *op) {
  const WeftContext *context = b->ctx->owner;
  for (const WeftPatternRow *row = context->patterns; row && row->op_name; row++)
    if (strcmp(row->op_name, op->def->name) == 0 && row->rewrite(WRAP(b), WRAP(op))) return true;
  return false;
}

bool weft_apply_patterns(WeftOp *root, const WeftPatternRow *patterns) {
  if (!root) return false;
  WeftContext *context = weft_op_context(root);
  const WeftPatternRow *outer = context->patterns;
  context->patterns = patterns;
  bool changed = rewrite_greedily(UNWRAP(root), PATTERNS({nullptr, apply_pattern_hook}), false);
  context->patterns = outer;
  return changed;
}

bool weft_load_plugin(WeftContext *context, const char *path) {
  Context *ctx = context->ctx;
  Location unknown_location = {};
  // Without a slash, dlopen would search the system's libraries instead of this directory.
  void *library = dlopen(strchr(path, '/') ? path : intern_printf(ctx, "./%s", path), RTLD_NOW);
  if (!library)
    return report_error_at(ctx, unknown_location, "cannot load the plugin: %s", dlerror());
  bool is_loaded = CONTAINS(context->plugins, library);
  if (is_loaded) return dlclose(library) == 0;
  const WeftPlugin *plugin = dlsym(library, "weft_plugin");
  if (plugin && plugin->api_version == WEFT_API_VERSION) {
    int num_errors = ctx->num_errors;
    vec_push(&context->plugins, library);
    return plugin->setup(context) ||
           (ctx->num_errors == num_errors &&
            report_error_at(ctx, unknown_location, "the plugin '%s' failed", path));
  }
  if (plugin)
    report_error_at(ctx, unknown_location,
                    "'%s' was built for version %d of the API, but this is version %d", path,
                    plugin->api_version, WEFT_API_VERSION);
  else
    report_error_at(ctx, unknown_location, "'%s' is no plugin: it lacks WEFT_PLUGIN(setup)", path);
  dlclose(library);
  return false;
}
