// The greedy rewrite driver. It visits the ops in order, and after each change revisits the ops
// that it may affect. Ops that are costly to visit are deferred to the next round, which keeps the
// time linear.
#include "passes/rewrite/greedy.h"
#include "ir/dialects/vector/vector.h"
#include "passes/rewrite/cfg.h"
#include "passes/rewrite/fold.h"

enum {
  MAX_EAGER_OPERANDS = 8,
  MAX_CFG_ROUNDS = 10,
  // These stop canonicalizations that undo each other.
  REWRITES_PER_OP = 100,
  BASE_REWRITES = 10000,
};

typedef struct {
  Listener listener;
  Op *root;
  const PatternRow *patterns;
  bool canonicalize;
  int64_t rewrites_left;
  Attr *mark; // the `weft.checked` of the op being simplified
  OpVec worklist, deferred;
  Map queued;    // the ops in those two
  Map constants; // ConstantKey -> its one op
  Arena arena;
} Driver;

static bool enqueue_op(Driver *driver, Op *op) {
  if (!op || op->erased || op == driver->root || map_get(&driver->queued, op)) return false;
  map_set(&driver->queued, op, op);
  vec_push(op->regions.count || op->operands.count > MAX_EAGER_OPERANDS ? &driver->deferred
                                                                        : &driver->worklist,
           op);
  return true;
}

static void enqueue_ancestors(Driver *driver, Op *op) {
  do op = op_get_parent(op);
  while (enqueue_op(driver, op));
}

static void on_inserted(Listener *listener, Op *op) {
  Driver *driver = (Driver *)listener;
  WALK (inner, op) enqueue_op(driver, inner);
  if (driver->mark && op_get_effect_kinds(op)) op_set_attr(op, "weft.checked", driver->mark);
}

static void on_modified(Listener *listener, Op *op) {
  Driver *driver = (Driver *)listener;
  if (!enqueue_op(driver, op)) return;
  if (op_has(op, TRAIT_TERMINATOR)) enqueue_op(driver, op_get_parent(op));
  FOR_EACH (result, op->results)
    FOR_USES (use, result) enqueue_op(driver, use->user);
}

static void on_erasing(Listener *listener, Op *op) { enqueue_ancestors((Driver *)listener, op); }

static void on_use_dropped(Listener *listener, Value *value) {
  if (value->first_use && (value->first_use->next || op_has(value->op, TRAIT_CONSTANT))) return;
  enqueue_op((Driver *)listener, value->op      ? value->op
                                 : value->block ? block_get_parent(value->block)
                                                : nullptr);
  if (value->first_use) enqueue_op((Driver *)listener, value->first_use->user);
}

// The entry block of the outermost region that the op's value could be used in.
static Block *find_constant_block(Driver *driver, Op *op) {
  while (op_get_parent(op) != driver->root &&
         !op_has(op_get_parent(op), TRAIT_ISOLATED | TRAIT_UNREGISTERED))
    op = op_get_parent(op);
  return op->block->region->first;
}

typedef struct {
  Block *block;
  const OpDef *def;
  Type *type;
  Attr *value;
} ConstantKey;

static void deduplicate_constant(Driver *driver, Op *op) {
  ConstantKey key = {find_constant_block(driver, op), op->def, op_get_result(op)->type,
                     op_get_attr(op, "value")};
  if (op->attrs.count > (key.value != nullptr)) return;
  Op *kept = map_get_bytes(&driver->constants, &key, sizeof key);
  if (kept == op && op->block == key.block) return;
  if (!kept || kept->erased || kept->block != key.block) {
    map_entry_bytes(&driver->constants, arena_copy(&driver->arena, &key, sizeof key), sizeof key)
        ->value = op;
    if (op->block != key.block || (op->prev && !op_has(op->prev, TRAIT_CONSTANT)))
      op_insert(op, key.block, key.block->first);
    return;
  }
  Op *anchor = op_find_ancestor_in(op, key.block);
  if (anchor && op_is_before(anchor, kept)) op_insert(kept, key.block, key.block->first);
  op_replace(op, kept->results);
}

static bool simplify_op(Driver *driver, Builder *b, Op *op) {
  if (driver->rewrites_left <= 0) return false;
  // An access that awaits its bounds check must not be folded away, nor lose its mark.
  driver->mark = op_get_attr(op, "weft.checked");
  bool changed = (!driver->mark && fold_op(b, op)) ||
                 (driver->canonicalize && op->def->canonicalize && op->def->canonicalize(b, op));
  driver->mark = nullptr;
  driver->rewrites_left -= changed;
  return changed;
}

// Returns whether a fold or a pattern applied.
static bool rewrite_op(Driver *driver, Op *op) {
  // The region of a vector.mask holds just the op that it masks.
  bool is_masked = op_is_masked(op);
  if (!is_masked && op_is_dead(op)) {
    op_erase(op);
    return true;
  }
  Builder b = builder_before(op);
  if (!is_masked && simplify_op(driver, &b, op)) return true;
  for (const PatternRow *row = driver->patterns; row && row->rewrite; row++) {
    b = builder_before(op);
    if ((row->root && row->root != op->def) || !row->rewrite(&b, op)) continue;
    driver->rewrites_left += REWRITES_PER_OP;
    return true;
  }
  if (op_has(op, TRAIT_CONSTANT) && op->results.count == 1 && !op->operands.count)
    deduplicate_constant(driver, op);
  return false;
}

static void visit_op(Driver *driver, Op *op) {
  if (!op->erased && op_contains(driver->root, op) && rewrite_op(driver, op))
    enqueue_op(driver, op);
}

static void process_worklist(Driver *driver, Ops ops) {
  FOR_EACH (op, ops) {
    if (op == driver->root) continue;
    if (map_get(&driver->queued, op)) map_set(&driver->queued, op, nullptr);
    visit_op(driver, op);
    while (driver->worklist.count) {
      Op *affected = vec_pop(&driver->worklist);
      map_set(&driver->queued, affected, nullptr);
      visit_op(driver, affected);
    }
  }
}

static void run_to_fixed_point(Op *root, const PatternRow *patterns, bool canonicalize) {
  Driver driver = {
      {on_inserted, on_modified, on_erasing, on_use_dropped}, root, patterns, canonicalize};
  Listener *outer = root->module->listener;
  root->module->listener = &driver.listener;
  collect_preorder(root, nullptr, &driver.deferred);
  driver.rewrites_left = BASE_REWRITES + (int64_t)REWRITES_PER_OP * driver.deferred.count;
  while (driver.deferred.count) {
    SCOPED OpVec ops = driver.deferred;
    driver.deferred = (OpVec){};
    process_worklist(&driver, ops.span);
  }
  root->module->listener = outer;
  vec_free(&driver.worklist);
  map_free(&driver.queued);
  map_free(&driver.constants);
  arena_free(&driver.arena);
}

bool rewrite_greedily(Op *root, const PatternRow *patterns, bool canonicalize) {
  uint64_t version = root->module->version;
  int rounds = 0;
  do run_to_fixed_point(root, patterns, canonicalize);
  while (canonicalize && simplify_branches(root) && ++rounds < MAX_CFG_ROUNDS);
  return root->module->version != version;
}

void erase_dead_ops(Op *root) {
  SCOPED OpVec ops = {};
  collect_preorder(root, nullptr, &ops);
  while (ops.count > 1) {
    Op *op = vec_pop(&ops);
    if (!op->erased && op_is_dead(op) && !op_is_masked(op)) op_erase(op);
  }
}
