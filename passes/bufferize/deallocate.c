// --buffer-deallocation-pipeline.
//
//   %r = scf.if %c {                       %r, %owned = scf.if %c {
//     yield memref.alloc()                   yield memref.alloc(), true
//   } else { yield %argument }      =>     } else { yield %argument, false }
//   use(%r)                                use(%r)
//                                          scf.if %owned { memref.dealloc %r }
//
// Each buffer has one owner at a time. A block owns what it allocates, and what reaches it with a
// true condition. It frees that after the last use of any derived value, or transfers the
// ownership.
#include "passes/bufferize/ownership.h"

typedef struct {
  Ownership ownership;
  Map conditions; // a result or an entry block's argument -> the i1 beside it
  Map live_in;    // Block -> ValueVec of the memrefs of other blocks that are still needed there
} Deallocation;

static void collect_ownable(Deallocation *d, Values values, ValueVec *ownable) {
  FOR_EACH (value, values)
    if (may_be_owned(&d->ownership, value)) vec_push(ownable, value);
}

static Values get_live_in(Deallocation *d, Block *block) {
  ValueVec *values = map_get(&d->live_in, block);
  return values ? values->span : NO_VALUES;
}

static void mark_live(Deallocation *d, const Map *predecessors, Value *value, Block *use_block) {
  SCOPED BlockVec pending = {};
  vec_push(&pending, use_block);
  while (pending.count) {
    Block *block = vec_pop(&pending);
    if (block == value_get_block(value) ||
        (get_live_in(d, block).count && LAST(get_live_in(d, block)) == value))
      continue;
    if (!map_get(&d->live_in, block))
      map_set(&d->live_in, block, ARENA_NEW(&d->ownership.arena, ValueVec, 1));
    vec_push((ValueVec *)map_get(&d->live_in, block), value);
    BlockVec *before = map_get(predecessors, block);
    if (before) vec_append(&pending, *before);
  }
}

static void find_live_ins(Deallocation *d, Region *region) {
  SCOPED_MAP predecessors = {};
  SCOPED ValueVec defined = {};
  FOR_BLOCKS (block, region) {
    collect_ownable(d, block->args, &defined);
    FOR_OPS (op, block) collect_ownable(d, op->results, &defined);
    FOR_EACH (next, block->last->successors) {
      if (!map_get(&predecessors, next))
        map_set(&predecessors, next, ARENA_NEW(&d->ownership.arena, BlockVec, 1));
      vec_push((BlockVec *)map_get(&predecessors, next), block);
    }
  }
  FOR_EACH (value, defined)
    FOR_USES (use, value) {
      Op *user = use->user;
      while (user->block->region != region) user = op_get_parent(user);
      mark_live(d, &predecessors, value, user->block);
    }
  FOR_EACH (entry, predecessors) vec_free(entry.value);
}

// Rebuilds an op that yields memrefs, with a condition for each that may be owned. All are false at
// first, and those for a loop's inits stay so.
static void add_conditions(Deallocation *d, Op *op) {
  Type *bit = type_get_int(op_get_context(op), 1);
  SCOPED OpVec forwarders = {};
  SCOPED ValueVec ownable = {}, carried = {};
  collect_ownable(d, op->results, &ownable);
  if (is_carrying_loop(op)) collect_ownable(d, get_carried_arguments(op_get_body(op)), &carried);
  if (!ownable.count && !carried.count) return;
  Builder b = builder_before(op);
  Value *no = build_bool(&b, false);
  collect_exits(op, &forwarders);
  if (is_carrying_loop(op)) vec_push(&forwarders, op);
  FOR_EACH (forwarder, forwarders) {
    bool enters_body = is_carrying_loop(op) && forwarder->def != &scf_condition;
    SCOPED ValueVec operands = {};
    vec_append(&operands, get_carried_operands(forwarder));
    for (int i = 0; i < (enters_body ? carried : ownable).count; i++) vec_push(&operands, no);
    set_carried_operands(forwarder, operands.span);
  }
  for (int i = 0; is_carrying_loop(op) && i < op->regions.count; i++) {
    SCOPED ValueVec arguments = {};
    collect_ownable(d, op_get_block(op, i)->args, &arguments);
    FOR_EACH (argument, arguments)
      map_set(&d->conditions, argument, block_add_arg(op_get_block(op, i), bit));
  }
  SCOPED TypeVec types = {};
  vec_append(&types, values_get_types(op->results));
  while (types.count < op->results.count + ownable.count) vec_push(&types, bit);
  Values results = build_like(&b, op, op->operands, types.span)->results;
  FOR_EACH (result, ownable)
    map_set(&d->conditions, results.items[result->index],
            results.items[op->results.count + result_index]);
  op_replace(op, SLICE(results, 0, op->results.count));
}

// A buffer that a block may own.
typedef struct {
  Value *memref, *condition; // null stands for true
  Values may_aliases;        // itself and what came with it, which may be the same buffer
  Op *last_user;             // null for none; the terminator if it is needed after the block
} HeldBuffer;
typedef VEC(HeldBuffer) HeldBuffers;

static void hold_conditional(Deallocation *d, Values values, HeldBuffers *holdings) {
  FOR_EACH (value, values)
    if (map_get(&d->conditions, value))
      vec_push(holdings, (HeldBuffer){value, map_get(&d->conditions, value), values});
}

// A block after the first has a condition for each of these, as its last arguments.
static void collect_incoming(Deallocation *d, Block *block, ValueVec *incoming) {
  collect_ownable(d, block->args, incoming);
  vec_append(incoming, get_live_in(d, block));
}

static void note_use(Deallocation *d, Value *value, Op *user, Map *last_users) {
  if (!may_be_owned(&d->ownership, value)) return;
  int known = last_users->count;
  collect_sources(&d->ownership, value, user->block, last_users);
  for (int i = known; i < last_users->count; i++) last_users->items[i].value = user;
}

static void find_last_users(Deallocation *d, Block *block, HeldBuffers *holdings) {
  SCOPED_MAP last_users = {};
  FOR_EACH (successor, block->last->successors)
    FOR_EACH (memref, get_live_in(d, successor)) note_use(d, memref, block->last, &last_users);
  FOR_OPS_REVERSED (op, block) {
    WALK (inner, op)
      FOR_EACH (operand, inner->operands) note_use(d, operand, op, &last_users);
    FOR_EACH (result, op->results)
      if (!result->first_use) note_use(d, result, op, &last_users);
  }
  for (int i = 0; i < holdings->count; i++) {
    Op **last = &holdings->items[i].last_user;
    FOR_EACH (may_alias_value, holdings->items[i].may_aliases) {
      Op *user = map_get(&last_users, may_alias_value);
      if (user && (!*last || op_is_before(*last, user))) *last = user;
    }
  }
}

static Owned get_owned(Builder *b, const HeldBuffer *holding) {
  return (Owned){holding->memref, holding->condition ? holding->condition : build_bool(b, true)};
}

static bool is_among_sources(const HeldBuffer *holding, const Map *sources) {
  FOR_EACH (may_alias_value, holding->may_aliases)
    if (map_get(sources, may_alias_value)) return true;
  return false;
}

// Of what the block holds until its end, frees all that `retained` does not keep alive. Appends
// whether each of those is owned.
static void release_all_but(Deallocation *d, Builder *b, Block *block, const HeldBuffers *holdings,
                            Values retained, ValueVec *conditions) {
  SCOPED HeldBuffers live_out = {};
  SCOPED VEC(Owned) owned = {};
  FOR_EACH (holding, *holdings) {
    if (!op_has(holding.last_user, TRAIT_TERMINATOR)) continue;
    vec_push(&live_out, holding);
    vec_push(&owned, get_owned(b, &holding));
  }
  FOR_EACH (memref, retained) {
    SCOPED_MAP sources = {};
    collect_sources(&d->ownership, memref, block, &sources);
    vec_push(conditions, build_bool(b, false));
    FOR_EACH (holding, live_out)
      if (is_among_sources(&holding, &sources))
        LAST(*conditions) =
            build_ownership_transfer(b, &owned.items[holding_index], memref, LAST(*conditions));
  }
  FOR_EACH (buffer, owned) build_free(b, buffer);
}

// Each edge gets a block of its own, to free what its target does not need.
static void release_on_edge(Deallocation *d, Op *branch, int edge, const HeldBuffers *holdings) {
  Block *target = branch->successors.items[edge];
  SCOPED ValueVec operands = {}, retained = {}, conditions = {};
  vec_append(&operands, get_successor_operands(branch, edge));
  FOR_EACH (operand, operands)
    if (may_be_owned(&d->ownership, target->args.items[operand_index]))
      vec_push(&retained, operand);
  vec_append(&retained, get_live_in(d, target));
  Block *between = block_new(branch->module, values_get_types(operands.span));
  block_insert(between, branch->block->region, branch->block->next);
  op_set_successor(branch, edge, between);
  Builder b = builder_at_start(between);
  release_all_but(d, &b, branch->block, holdings, retained.span, &conditions);
  vec_append(&operands, conditions);
  build_branch(&b, target, operands.span);
}

static bool return_as_owned(Builder *b, Op *exit, int index, Value *is_owned) {
  if (is_known(is_owned, true)) return true;
  Value *memref = op_get_operand(exit, index);
  Op *choice = build_scf_if(b, is_owned, TYPES(memref->type), true);
  Builder otherwise = builder_at_end(op_get_block(choice, 1));
  Value *clone = build_memref_clone(&otherwise, memref, memref->type);
  if (!clone)
    return op_report_error(exit, "may return a buffer that it does not own, and cannot copy it");
  op_set_operands(op_get_body(choice)->last, VALUES(memref));
  op_set_operands(op_get_block(choice, 1)->last, VALUES(clone));
  op_set_operand(exit, index, op_get_result(choice));
  return true;
}

static bool release_at_exit(Deallocation *d, Op *exit, const HeldBuffers *holdings) {
  Builder b = builder_before(exit);
  SCOPED ValueVec retained = {}, conditions = {};
  SCOPED IntVec slots = {};
  Values passed = get_carried_operands(exit), targets = get_carried_targets(exit);
  FOR_EACH (value, passed) {
    Value *slot =
        value_index < targets.count ? map_get(&d->conditions, targets.items[value_index]) : nullptr;
    if (exit->def == &func_return ? !returns_owned(&d->ownership, op_get_parent(exit), value_index)
                                  : !slot)
      continue;
    vec_push(&retained, value);
    vec_push(&slots,
             slot ? exit->operands.count - passed.count + INDEX_OF(targets, slot) : value_index);
  }
  release_all_but(d, &b, exit->block, holdings, retained.span, &conditions);
  FOR_EACH (condition, conditions) {
    int slot = (int)slots.items[condition_index];
    if (exit->def != &func_return)
      op_set_operand(exit, slot, condition);
    else if (!return_as_owned(&b, exit, slot, condition))
      return false;
  }
  return true;
}

static bool release_in_block(Deallocation *d, Block *block, bool has_edges) {
  SCOPED HeldBuffers holdings = {};
  SCOPED ValueVec incoming = {};
  if (block->prev) collect_incoming(d, block, &incoming);
  Values conditions = DROP(block->args, block->args.count - incoming.count);
  FOR_EACH (memref, incoming)
    vec_push(&holdings, (HeldBuffer){memref, conditions.items[memref_index], incoming.span});
  hold_conditional(d, block->args, &holdings);
  FOR_OPS (op, block) {
    hold_conditional(d, op->results, &holdings);
    FOR_EACH (result, op->results)
      if (is_owned(&d->ownership, result))
        vec_push(&holdings, (HeldBuffer){result, nullptr, SLICE(op->results, result_index, 1)});
  }
  if (holdings.count) find_last_users(d, block, &holdings);
  FOR_EACH (holding, holdings) {
    if (op_has(holding.last_user, TRAIT_TERMINATOR)) continue;
    Builder b = holding.last_user ? builder_after(holding.last_user) : builder_at_start(block);
    build_free(&b, get_owned(&b, &holding));
  }
  Op *exit = block->last;
  for (int i = 0; has_edges && i < exit->successors.count; i++)
    release_on_edge(d, exit, i, &holdings);
  return !op_has(exit, TRAIT_TERMINATOR) || exit->successors.count ||
         release_at_exit(d, exit, &holdings);
}

// Returns whether any memref that crosses a branch may be owned.
static bool add_block_conditions(Deallocation *d, Region *region) {
  if (region->first == region->last) return false;
  find_live_ins(d, region);
  bool any = false;
  FOR_BLOCKS (block, region) {
    SCOPED ValueVec incoming = {};
    if (block->prev) collect_incoming(d, block, &incoming);
    for (int i = 0; i < incoming.count; i++)
      block_add_arg(block, type_get_int(region->module->ctx, 1));
    any |= incoming.count > 0;
  }
  return any;
}

static bool release_in_region(Deallocation *d, Region *region) {
  bool has_edges = add_block_conditions(d, region);
  SCOPED BlockVec blocks = {};
  FOR_BLOCKS (block, region)
    if (block->last) vec_push(&blocks, block);
  FOR_EACH (block, blocks)
    if (!release_in_block(d, block, has_edges)) return false;
  return true;
}

bool insert_deallocations(Pass *pass, Op *root, const Map *buffers) {
  Deallocation d = {{pass}};
  SCOPED OpVec ops = {};
  ownership_analyze(&d.ownership, root, buffers);
  collect_postorder(root, nullptr, &ops);
  FOR_EACH (op, ops)
    if (op->regions.count && op->def->flows) add_conditions(&d, op);
  // That has replaced some results.
  ownership_free(&d.ownership);
  ownership_analyze(&d.ownership, root, buffers);
  ops.count = 0;
  collect_postorder(root, nullptr, &ops);
  bool ok = true;
  FOR_EACH (op, ops)
    FOR_EACH (region, op->regions) ok = ok && release_in_region(&d, region);
  FOR_EACH (entry, d.live_in) vec_free(entry.value);
  map_free(&d.live_in);
  map_free(&d.conditions);
  ownership_free(&d.ownership);
  return ok;
}
