#include "passes/lower/entries.h"
#include "passes/analysis/alias.h"
#include "passes/analysis/writes.h"
#include "passes/lower/lower.h"

#define DISJOINT "weft.disjoint"

// The caller of a function promises that an argument marked `llvm.noalias` overlaps no other.
static bool is_tested(Value *parameter) {
  return parameter->type->kind == TYPE_MEMREF && !is_noalias(parameter);
}

static int count_tested_parameters(Op *function) {
  int count = 0;
  FOR_EACH (parameter, op_get_body(function)->args) count += is_tested(parameter);
  return count;
}

bool may_need_fallback(Op *function) {
  if (!symbol_is_public(function) || op_get_attr(function, DISJOINT) ||
      op_get_attr(function, "weft.overlapping") || count_tested_parameters(function) < 2)
    return false;
  FOR_EACH (parameter, op_get_body(function)->args)
    if (is_tested(parameter) && parameter_may_be_written(parameter, true)) return true;
  return false;
}

// Optimizing can hide that a parameter is only read, as a prefetch does, and inlining can show it.
static bool is_written(Op *function, Op *original, int index) {
  return parameter_may_be_written(op_get_body(function)->args.items[index], true) &&
         parameter_may_be_written(op_get_body(original)->args.items[index], true);
}

// Nothing is known of the extent of an unranked memref, or of one that holds others.
static Value *build_disjointness_test(Builder *b, Op *function, Op *original, Values arguments) {
  SCOPED ValueVec written = {}, read = {};
  FOR_EACH (argument, arguments) {
    Type *type = argument->type;
    if (!is_tested(op_get_body(function)->args.items[argument_index])) continue;
    if (type->unranked || type->element->kind == TYPE_MEMREF)
      return build_constant(b, attr_get_bool(b->ctx, false));
    ValueVec *list = is_written(function, original, argument_index) ? &written : &read;
    vec_push(list, argument);
  }
  Attr *written_count = attr_get_i64(b->ctx, written.count);
  vec_append(&written, read);
  Op *overlap =
      BUILD(b, &weft_overlap, .operands = written.span, .results = TYPES(type_get_int(b->ctx, 1)),
            .attrs = NAMED_ATTRS({"written", written_count}));
  return OP(xori, op_get_result(overlap), build_int_like(b, op_get_result(overlap), -1));
}

typedef struct {
  Module *module;
  Map symbols;   // of both modules, for symbol_resolve
  Map copies;    // function of the original -> its copy
  Map names;     // those that the module has
  OpVec pending; // functions of the original whose copies still refer to the original's symbols
} Importer;

static void make_private(Importer *importer, Op *function, const char *suffix) {
  Context *ctx = importer->module->ctx;
  const char *name = intern_printf(ctx, "%s_%s", symbol_get_name(function), suffix);
  while (!map_add(&importer->names, name)) name = intern_printf(ctx, "%s_", name);
  op_set_attr(function, "sym_name", attr_get_string(ctx, name));
  op_set_attr(function, "sym_visibility", attr_get_string(ctx, "private"));
}

// Returns the module's name for a symbol of the original. Globals and declarations are shared.
static const char *import_symbol(Importer *importer, Op *symbol) {
  Op *copy = map_get(&importer->copies, symbol);
  if (copy) return symbol_get_name(copy);
  bool has_code = symbol->def == &func_func && op_get_body(symbol);
  if (!has_code && !map_add(&importer->names, symbol_get_name(symbol)))
    return symbol_get_name(symbol);
  copy = op_clone(symbol, importer->module, nullptr);
  op_insert(copy, op_get_body(importer->module->root), nullptr);
  map_set(&importer->copies, symbol, copy);
  if (has_code) {
    make_private(importer, copy, "overlapping");
    op_set_attr(copy, "weft.version", attr_get_string(op_get_context(copy), "general"));
    vec_push(&importer->pending, symbol);
  }
  return symbol_get_name(copy);
}

static void import_references(Importer *importer, Op *function) {
  WALK (op, (Op *)map_get(&importer->copies, function))
    FOR_EACH (attr, op->attrs) {
      Op *symbol = attr.value->kind == ATTR_SYMBOL
                       ? symbol_resolve(function, attr.value, &importer->symbols)
                       : nullptr;
      if (symbol)
        op_set_attr(op, attr.name,
                    attr_get_symbol(op_get_context(op), import_symbol(importer, symbol)));
    }
}

static void build_tail_call(Builder b, const char *callee, Values arguments, Types results,
                            const OpDef *end) {
  Op *call = BUILD(&b, &func_call, .operands = arguments, .results = results,
                   .attrs = NAMED_ATTRS({"callee", attr_get_symbol(b.ctx, callee)}));
  if (end)
    BUILD(&b, end, .operands = call->results);
  else
    op_set_operands(b.before, call->results);
}

// The general version that passes/version made, if there is one.
static Op *find_fallback(Op *function) {
  Attr *reference = op_get_attr(function, "weft.fallback");
  Op *fallback = reference && reference->kind == ATTR_SYMBOL
                     ? symbol_resolve(function, reference, nullptr)
                     : nullptr;
  bool is_valid = op_is(fallback, &func_func) &&
                  func_get_type(fallback) == func_get_type(function) &&
                  op_get_attr(fallback, "weft.overlapping");
  return is_valid ? fallback : nullptr;
}

static void guard_entry(Importer *importer, Op *function, const char *name, Op *original) {
  Type *type = func_get_type(function);
  Builder b = builder_before(function);
  Block *body = op_get_body(build_func(&b, name, type, true, true));
  b = builder_at_end(body);
  Value *are_disjoint = build_disjointness_test(&b, function, original, body->args);
  if (op_get_attr(original, DISJOINT)) {
    build_weft_assert(&b, are_disjoint, "the arguments of a `" DISJOINT "` function overlap",
                      NO_VALUES);
    return build_tail_call(b, symbol_get_name(function), body->args, type->results, &func_return);
  }
  Op *choice = build_scf_if(&b, are_disjoint, type->results, true);
  BUILD(&b, &func_return, .operands = choice->results);
  build_tail_call(builder_at_end(op_get_block(choice, 0)), symbol_get_name(function), body->args,
                  type->results, nullptr);
  Op *fallback = find_fallback(function);
  build_tail_call(builder_at_end(op_get_block(choice, 1)),
                  fallback ? symbol_get_name(fallback) : import_symbol(importer, original),
                  body->args, type->results, nullptr);
}

// Calls within the module were known to the optimizer, and need no test.
static void redirect_references(Module *module, const Map *renamed) {
  WALK (op, module->root)
    FOR_EACH (attr, op->attrs) {
      if (attr.value->kind != ATTR_SYMBOL || attr.value->elements.count) continue;
      Op *function = map_get(renamed, intern(module->ctx, attr.value->bytes));
      if (function)
        op_set_attr(op, attr.name, attr_get_symbol(module->ctx, symbol_get_name(function)));
    }
}

static bool is_disjoint_entry(Op *op) {
  return op->def == &func_func && op_get_body(op) && symbol_is_public(op) &&
         op_get_attr(op, DISJOINT) && count_tested_parameters(op) > 1;
}

bool has_disjoint_entry(Module *module) {
  FOR_OPS (op, op_get_body(module->root))
    if (is_disjoint_entry(op)) return true;
  return false;
}

void guard_disjoint_entries(Module *module, Module *original) {
  Importer importer = {module};
  SCOPED_MAP renamed = {};
  FOR_OPS (op, op_get_body(module->root))
    if (symbol_get_name(op)) map_add(&importer.names, symbol_get_name(op));
  FOR_OPS (op, op_get_body(module->root))
    if (is_disjoint_entry(op)) {
      map_set(&renamed, symbol_get_name(op), op);
      make_private(&importer, op, "disjoint");
    }
  if (renamed.count) redirect_references(module, &renamed);
  FOR_EACH (entry, renamed)
    guard_entry(&importer, entry.value, entry.key,
                symbol_resolve(op_get_body(original->root)->first,
                               attr_get_symbol(module->ctx, entry.key), &importer.symbols));
  while (importer.pending.count) import_references(&importer, vec_pop(&importer.pending));
  map_free(&importer.symbols);
  map_free(&importer.copies);
  map_free(&importer.names);
  vec_free(&importer.pending);
}
