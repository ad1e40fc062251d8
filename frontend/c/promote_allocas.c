// Register promotion: turns the rank-0 allocas of variables into SSA values.
//
//   affine.for %i = 0 to %n {             %sum = affine.for %i = 0 to %n iter_args(%s = %zero) {
//     %s = affine.load %alloca[]      =>      %t = arith.addf %s, %x
//     %t = arith.addf %s, %x                affine.yield %t
//     affine.store %t, %alloca[]            }
//   }
//
// Only loops and branches after or around which a alloca is live carry it. A alloca that an
// affine.if would have to yield stays in memory, where the loop optimizer models each arm as a
// statement.
#include "frontend/c/translator.h"

typedef struct {
  Value *alloca;
  Map users, writers;          // the ops that are or contain its accesses, and its stores
  Map carried_in, carried_out; // the ops that need it as an operand, and as a result
  bool has_erased_store, is_yielded_by_affine_if;
} Promotion;

static bool compute_liveness(Promotion *p, Block *block, bool is_live, bool records);

// Returns whether the alloca is live before `op`, which has regions.
static bool compute_op_liveness(Promotion *p, Op *op, bool is_live, bool records) {
  bool is_live_in, is_live_out = is_live;
  if (op_is(op, &scf_if) || op_is(op, &affine_if)) {
    is_live_in = compute_liveness(p, op_get_block(op, 0), is_live, records);
    is_live_in |= compute_liveness(p, op_get_block(op, 1), is_live, records);
  } else if (op_is(op, &scf_while)) {
    is_live_in =
        compute_liveness(p, op_get_block(op, 0),
                         is_live || compute_liveness(p, op_get_block(op, 1), false, false), false);
    if (records) is_live_out |= compute_liveness(p, op_get_block(op, 1), is_live_in, true);
    if (records) compute_liveness(p, op_get_block(op, 0), is_live_out, true);
  } else {
    is_live_in = is_live_out = is_live || compute_liveness(p, op_get_body(op), false, false);
    if (records) compute_liveness(p, op_get_body(op), is_live_out, true);
  }
  if (records && map_get(&p->writers, op)) {
    if (is_live_in && op_has(op, TRAIT_LOOP)) map_add(&p->carried_in, op);
    if (is_live_out) map_add(&p->carried_out, op);
    p->is_yielded_by_affine_if |= is_live_out && op_is(op, &affine_if);
  }
  return is_live_in;
}

// Returns whether the alloca is live at the start of `block`. With `records`, also erases dead
// stores.
static bool compute_liveness(Promotion *p, Block *block, bool is_live, bool records) {
  FOR_OPS_REVERSED (op, block) {
    if (!map_get(&p->users, op)) continue;
    if (records && !is_live && op_is(op, &affine_store)) {
      op_erase(op);
      p->has_erased_store = true;
    }
    is_live =
        op->regions.count ? compute_op_liveness(p, op, is_live, records) : op_is(op, &affine_load);
  }
  return is_live;
}

static void free_promotion(Promotion *p) {
  map_free(&p->users);
  map_free(&p->writers);
  map_free(&p->carried_in);
  map_free(&p->carried_out);
}

static Promotion analyze_alloca(Op *function, Value *alloca) {
  Promotion p = {alloca};
  FOR_USES (use, alloca)
    for (Op *op = use->user; op != function; op = op_get_parent(op)) {
      map_add(&p.users, op);
      if (op_is(use->user, &affine_store)) map_add(&p.writers, op);
    }
  compute_liveness(&p, op_get_body(function), false, true);
  return p;
}

static void append_operand(Op *op, Value *value) {
  SCOPED ValueVec operands = {};
  vec_append(&operands, op->operands);
  vec_push(&operands, value);
  op_set_operands(op, operands.span);
}

static Value *append_result(Op *op, Type *type) {
  SCOPED TypeVec types = {};
  vec_append(&types, values_get_types(op->results));
  vec_push(&types, type);
  Builder b = builder_before(op);
  Op *copy = build_like(&b, op, op->operands, types.span);
  if (op_is(op, &affine_for)) {
    Ints sizes = op_get_ints(op, "operandSegmentSizes");
    op_set_attr(copy, "operandSegmentSizes",
                attr_get_list(b.ctx, 32, INTS(sizes.items[0], sizes.items[1], types.count)));
  }
  op_replace(op, SLICE(copy->results, 0, op->results.count));
  return LAST(copy->results);
}

// `current` is the content of the alloca at the start of `block`. Returns that at its end.
static Value *promote_block(Promotion *p, Block *block, Value *current);

static Value *promote_op(Promotion *p, Op *op, Value *current) {
  bool is_carried_in = map_get(&p->carried_in, op), is_carried_out = map_get(&p->carried_out, op);
  if (is_carried_in) append_operand(op, current);
  FOR_EACH (region, op->regions) {
    Block *block = region->first;
    bool is_after_region = op_is(op, &scf_while) && region_index;
    bool has_argument = is_after_region ? is_carried_out : is_carried_in;
    Value *last =
        promote_block(p, block, has_argument ? block_add_arg(block, current->type) : current);
    if (is_after_region ? is_carried_in : is_carried_out) append_operand(block->last, last);
  }
  return is_carried_out ? append_result(op, current->type) : current;
}

static Value *promote_block(Promotion *p, Block *block, Value *current) {
  FOR_OPS (op, block) {
    if (!map_get(&p->users, op)) continue;
    if (op->regions.count) {
      current = promote_op(p, op, current);
    } else if (op_is(op, &affine_load)) {
      op_replace(op, VALUES(current));
    } else {
      current = op_get_operand(op, 0);
      op_erase(op);
    }
  }
  return current;
}

// Dead code elimination by marking, which also removes variables that only feed themselves.
static void erase_unneeded_ops(Op *function, const Map *allocas) {
  SCOPED OpVec ops = {}, worklist = {};
  SCOPED_MAP needed = {};
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops)
    if (op_is(op, &func_return) || op_is(op, &memref_dealloc) || op_is(op, &memref_store) ||
        (op_is(op, &affine_store) && !map_get(allocas, op_get_operand(op, 1))))
      vec_push(&worklist, op);
  map_add(&needed, function);
  while (worklist.count) {
    Op *op = vec_pop(&worklist);
    if (!map_add(&needed, op)) continue;
    vec_push(&worklist, op_get_parent(op));
    if (op_is(op, &scf_while)) vec_push(&worklist, op_get_body(op)->last);
    FOR_EACH (operand, op->operands)
      if (operand->op) vec_push(&worklist, operand->op);
    if (op_is(op, &memref_alloca) && map_get(allocas, op_get_result(op)))
      FOR_USES (use, op_get_result(op))
        if (op_is(use->user, &affine_store)) vec_push(&worklist, use->user);
  }
  while (ops.count) {
    Op *op = vec_pop(&ops);
    if (!map_get(&needed, op) && !op_has(op, TRAIT_TERMINATOR)) op_erase(op);
  }
}

void promote_allocas(Op *function, Values allocas) {
  SCOPED_MAP alloca_set = {};
  FOR_EACH (alloca, allocas) map_add(&alloca_set, alloca);
  for (bool has_changed = true; has_changed;) {
    erase_unneeded_ops(function, &alloca_set);
    has_changed = false;
    FOR_EACH (alloca, allocas) {
      if (!alloca->first_use) continue;
      [[gnu::cleanup(free_promotion)]] Promotion p = analyze_alloca(function, alloca);
      has_changed |= p.has_erased_store;
    }
  }
  FOR_EACH (alloca, allocas) {
    if (!alloca->first_use) continue;
    [[gnu::cleanup(free_promotion)]] Promotion p = analyze_alloca(function, alloca);
    Builder b = builder_before(alloca->op);
    Value *undefined = build_constant(&b, attr_get_scalar(alloca->type->element, 0));
    if (!p.is_yielded_by_affine_if) {
      promote_block(&p, op_get_body(function), undefined);
    } else { // so that no path reads uninitialized memory
      b = builder_after(alloca->op);
      build_affine_store(&b, undefined, alloca,
                         applied_map_from_values(function->module, NO_VALUES));
    }
  }
}
