// Dead symbol elimination.
//
//   func.func private @unused() {...}
//   func.func @main() {...}               =>    func.func @main() {...}
//
// A symbol is dead if it is not public and no live op refers to it.
#include "passes/scalar/scalar.h"

static void add_references(Attr *attr, AttrVec *references) {
  if (attr->kind == ATTR_SYMBOL) {
    vec_push(references, attr);
    return;
  }
  FOR_EACH (element, attr->elements) add_references(element, references);
  FOR_EACH (entry, attr->entries) add_references(entry.value, references);
}

void op_collect_symbol_references(Op *op, AttrVec *references) {
  FOR_EACH (attr, op->attrs) add_references(attr.value, references);
  if (op->properties) add_references(op->properties, references);
}

typedef struct {
  Op *root;
  const OpDef *def;
  Map *live, *cache;
  OpVec *unvisited;
} Liveness;

static bool is_discardable(Liveness *liveness, Op *op) {
  return op != liveness->root && op_has(op, TRAIT_SYMBOL) &&
         (!liveness->def || op->def == liveness->def) && symbol_get_name(op) &&
         !symbol_is_public(op) && op_has(op_get_parent(op), TRAIT_SYMBOL_TABLE) && op_is_unused(op);
}

// Marks the symbols that `op` refers to as live, with their enclosing modules.
static void mark_referenced(Liveness *liveness, Op *op) {
  SCOPED AttrVec references = {};
  op_collect_symbol_references(op, &references);
  FOR_EACH (reference, references)
    for (Op *symbol = symbol_resolve(op, reference, liveness->cache); symbol;
         symbol = op_get_parent(symbol))
      if (is_discardable(liveness, symbol) && map_add(liveness->live, symbol))
        vec_push(liveness->unvisited, symbol);
}

void erase_dead_symbols(Pass *pass, Op *root, const OpDef *def) {
  SCOPED_MAP live = {}, cache = {};
  SCOPED OpVec unvisited = {}, candidates = {};
  Liveness liveness = {root, def, &live, &cache, &unvisited};
  vec_push(&unvisited, root);
  while (unvisited.count) {
    Op *symbol = vec_pop(&unvisited);
    for (Op *op = symbol; op;) {
      bool is_deferred = op != symbol && is_discardable(&liveness, op);
      if (is_deferred)
        vec_push(&candidates, op);
      else
        mark_referenced(&liveness, op);
      op = is_deferred ? walk_skip(op, symbol) : walk_next(op, symbol);
    }
  }
  FOR_EACH (symbol, candidates) {
    if (map_get(&live, symbol)) continue;
    op_erase(symbol);
    pass_count(pass, "symbols erased");
  }
}

static bool run_symbol_dce(Pass *pass, Op *root) {
  erase_dead_symbols(pass, root, nullptr);
  return true;
}

const PassDef symbol_dce_pass = {
    "symbol-dce", "Erases private functions and globals that nothing uses.", .run = run_symbol_dce};
