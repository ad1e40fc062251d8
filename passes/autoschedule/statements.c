#include "passes/autoschedule/statements.h"
#include "ir/core/captures.h"
#include "passes/codegen/normalize.h"
#include "passes/codegen/scalar_replacement.h"
#include "passes/schedule/problem.h"

// The ops that enclose statements.
static bool is_structure(Op *op) {
  return op_is(op, &affine_for) ||
         ((op_is(op, &affine_if) || op_is(op, &affine_parallel)) && !op->results.count);
}

static bool is_scalar_or_vector(Value *value) {
  return type_is_scalar(value->type) || value->type->kind == TYPE_VECTOR;
}

static bool allocation_can_move(Op *allocation) {
  FOR_USES (use, op_get_result(allocation))
    if (!op_is(use->user, &affine_load) && !(op_is(use->user, &affine_store) && use->index == 1) &&
        !(op_is(use->user, &memref_dealloc) && use->user->block == allocation->block))
      return false;
  return !allocation->operands.count;
}

static bool op_fits_statement(Op *op) {
  SCOPED EffectVec effects = {};
  op_collect_effects(op, &effects);
  FOR_EACH (effect, effects)
    if (!effect.memref || (effect.kinds & ~(EFFECT_READ | EFFECT_WRITE)) ||
        ((effect.kinds & EFFECT_WRITE) && !op_is_unused(op)))
      return false;
  WALK (inner, op) {
    if (op_is(inner, &affine_for) || op_is(inner, &affine_parallel) || op_is(inner, &scf_parallel))
      return false;
    FOR_EACH (result, inner->results)
      if (!is_scalar_or_vector(result)) return false;
    FOR_EACH (region, inner->regions)
      FOR_BLOCKS (block, region)
        FOR_EACH (argument, block->args)
          if (!is_scalar_or_vector(argument)) return false;
  }
  return true;
}

static Op *find_unmodelled_op_in(Op *op, Op *nest, int depth) {
  if (op_is_allocation(op)) return allocation_can_move(op) ? nullptr : op;
  if (op_is(op, &memref_dealloc))
    return value_is_inside(op_get_operand(op, 0), nest) ? nullptr : op;
  if (!is_structure(op)) return op_fits_statement(op) ? nullptr : op;
  FOR_EACH (result, op->results)
    if (!is_scalar_or_vector(result)) return op;
  depth += op_is(op, &affine_for) ? 1 : op_get_body(op)->args.count;
  if (depth >= MAX_DEPTH) return op;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block) {
        Op *obstacle = find_unmodelled_op_in(inner, nest, depth);
        if (obstacle) return obstacle;
      }
  return nullptr;
}

Op *find_unmodelled_op(Op *nest) {
  return is_structure(nest) ? find_unmodelled_op_in(nest, nest, 0) : nest;
}

// Appends the structure of a nest and the ops nested in it, outer and earlier ones first.
static void collect_members(Op *op, OpVec *ops) {
  vec_push(ops, op);
  if (!is_structure(op)) return;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block)
        if (inner->next) collect_members(inner, ops);
}

Op *serialize_parallel_loop(Op *parallel) {
  Builder b = builder_before(parallel);
  SCOPED ValueVec inductions = {};
  Op *anchor = parallel, *outermost = nullptr;
  FOR_EACH (step, op_get_ints(parallel, "steps")) {
    Op *loop = build_affine_for(&b, affine_parallel_get_lower(parallel, step_index),
                                affine_parallel_get_upper(parallel, step_index), step, NO_VALUES);
    vec_push(&inductions, loop_get_induction(loop));
    anchor = op_get_body(loop)->last;
    b = builder_before(anchor);
    if (!outermost) outermost = loop;
  }
  if (!outermost) return parallel;
  block_inline(op_get_body(parallel), anchor, inductions.span);
  op_erase(parallel);
  return outermost;
}

static Value *allocate_slot(Op *nest, Type *type) {
  Builder b = builder_before(nest);
  return build_scalar_slot(&b, type);
}

static Op *store_iter_args(Op *loop, Op *nest) {
  Builder before = builder_before(loop);
  Op *new_loop = build_affine_for(&before, affine_for_get_lower(loop), affine_for_get_upper(loop),
                                  affine_for_get_step(loop), NO_VALUES);
  copy_discardable_attrs(loop, new_loop);
  Builder inside = builder_at_end(op_get_body(new_loop)), after = builder_after(loop);
  before = builder_before(new_loop);
  SCOPED ValueVec slots = {}, arguments = {}, results = {};
  vec_push(&arguments, loop_get_induction(new_loop));
  FOR_EACH (init, loop_get_inits(loop)) {
    vec_push(&slots, allocate_slot(nest == loop ? new_loop : nest, init->type));
    build_scalar_slot_store(&before, init, LAST(slots));
    vec_push(&arguments, build_scalar_slot_load(&inside, LAST(slots)));
    vec_push(&results, build_scalar_slot_load(&after, LAST(slots)));
  }
  block_inline(op_get_body(loop), op_get_body(new_loop)->last, arguments.span);
  FOR_EACH (next, op_get_body(loop)->last->operands)
    build_scalar_slot_store(&inside, next, slots.items[next_index]);
  op_replace(loop, results.span);
  return new_loop;
}

static void hoist_allocation(Op *allocation, Op *nest) {
  op_move_before(allocation, nest);
  FOR_USES (use, op_get_result(allocation))
    if (op_is(use->user, &memref_dealloc)) op_move_after(use->user, nest);
}

// `a < b ? a : b` on integers, as the one op that commutes.
static void recognize_extremum(Op *select) {
  Op *test = op_get_operand(select, 0)->op;
  if (!op_is(test, &arith_cmpi) || op_get_int(test, "predicate") < CMPI_SLT) return;
  bool is_same_order = values_equal(test->operands, DROP(select->operands, 1));
  if (!is_same_order &&
      !values_equal(test->operands, VALUES(op_get_operand(select, 2), op_get_operand(select, 1))))
    return;
  int64_t predicate = op_get_int(test, "predicate") - CMPI_SLT;
  bool is_min = (predicate % 4 < 2) == is_same_order, is_signed = predicate < 4;
  const OpDef *def =
      is_signed ? (is_min ? &arith_minsi : &arith_maxsi) : (is_min ? &arith_minui : &arith_maxui);
  Builder b = builder_before(select);
  op_replace(select,
             VALUES(build_binary(&b, def, op_get_operand(test, 0), op_get_operand(test, 1))));
  if (op_is_unused(test)) op_erase(test);
}

static bool can_hoist(Op *op, Op *nest) {
  return !op->regions.count && op_is_speculatable(op) && op_is_loop_invariant(op, nest);
}

static bool has_write_effect(Op *op) {
  return !is_structure(op) && (op_get_effect_kinds(op) & EFFECT_WRITE);
}

// The op around `op`, or itself, that stands directly in the nest's structure.
static Op *get_member(Op *op, Op *nest) {
  Op *member = op;
  for (; op != nest; op = op_get_parent(op))
    if (!is_structure(op)) member = op;
  return member;
}

// Passes the op's results through slots, and returns the store of the last.
static Op *pass_through_memory(Op *op, Op *nest) {
  Builder after = builder_after(op);
  FOR_EACH (result, op->results) {
    Value *slot = allocate_slot(nest, result->type);
    FOR_USES (use, result) {
      Builder b = builder_before(get_member(use->user, nest));
      op_set_operand(use->user, use->index, build_scalar_slot_load(&b, slot));
    }
    after = builder_after(op);
    build_scalar_slot_store(&after, result, slot);
  }
  return op->next;
}

// A value that several stores need is computed once, unless it is just a load or needs none.
static void separate_shared_values(Op *nest) {
  SCOPED OpVec members = {};
  SCOPED_MAP from_memory = {};
  SCOPED_MAP owners = {}; // op -> the one store that needs it, or the nest for several
  collect_members(nest, &members);
  FOR_EACH (member, members) {
    if (is_structure(member)) continue;
    if (op_get_effect_kinds(member)) map_add(&from_memory, member);
    WALK (op, member)
      FOR_EACH (operand, op->operands)
        if (operand->op && map_get(&from_memory, operand->op)) map_add(&from_memory, member);
  }
  while (members.count) {
    Op *op = vec_pop(&members), *owner = has_write_effect(op) ? op : nullptr;
    FOR_EACH (result, op->results)
      FOR_USES (use, result) {
        Op *user = map_get(&owners, get_member(use->user, nest));
        if (user) owner = owner && owner != user ? nest : user;
      }
    if (owner == nest && map_get(&from_memory, op) && !op_is(op, &affine_load) &&
        op->results.count == 1)
      owner = pass_through_memory(op, nest);
    if (!is_structure(op)) map_set(&owners, op, owner);
  }
}

// The ops within `nest` that `op` is computed from, each after its operands, and then `op`.
static OpVec compute_slice(Op *op, Op *nest) {
  typedef struct {
    Op *op;
    bool is_expanded;
  } Visit;
  SCOPED VEC(Visit) stack = {};
  SCOPED_MAP seen = {};
  OpVec slice = {};
  vec_push(&stack, (Visit){op});
  while (stack.count) {
    Visit visit = vec_pop(&stack);
    if (visit.is_expanded) vec_push(&slice, visit.op);
    if (visit.is_expanded || !map_add(&seen, visit.op)) continue;
    vec_push(&stack, (Visit){visit.op, true});
    WALK (inner, visit.op)
      for (int i = inner->operands.count - 1; i >= 0; i--) {
        Value *operand = op_get_operand(inner, i);
        if (operand->op && value_is_inside(operand, nest) && !value_is_inside(operand, visit.op))
          vec_push(&stack, (Visit){operand->op});
      }
  }
  return slice;
}

// Whether what `reader` reads may change before `store`, in any of its iterations, runs.
static bool is_overwritten(Op *reader, Op *store, Aliases *aliases) {
  SCOPED EffectVec effects = {};
  op_collect_effects(reader, &effects);
  Op *last = op_find_ancestor_in(store, reader->block);
  FOR_EACH (effect, effects)
    for (Op *op = reader->next; op != (last == store ? last : last->next); op = op->next)
      if (may_affect(aliases, op, EFFECT_WRITE, effect.memref)) return true;
  return false;
}

static void collect_stores(Op *nest, OpVec *stores) {
  SCOPED OpVec members = {};
  collect_members(nest, &members);
  FOR_EACH (member, members)
    if (has_write_effect(member)) vec_push(stores, member);
}

static void separate_overwritten_loads(Op *nest, Aliases *aliases) {
  SCOPED OpVec stores = {};
  collect_stores(nest, &stores);
  FOR_EACH (store, stores) {
    SCOPED OpVec slice = compute_slice(store, nest);
    FOR_EACH (op, slice)
      if (op != store && is_overwritten(op, store, aliases)) pass_through_memory(op, nest);
  }
}

static void normalize_steps(Op *nest) {
  SCOPED OpVec loops = {};
  collect_preorder(nest, &affine_for, &loops);
  FOR_EACH (loop, loops)
    if (affine_for_get_step(loop) > 1 && can_normalize(loop)) normalize_loop(loop);
}

Op *nest_prepare(Op *nest, Aliases *aliases) {
  SCOPED OpVec members = {};
  collect_members(nest, &members);
  FOR_EACH (op, members) {
    Op *replacement = op;
    if (op->erased) continue;
    if (op_is(op, &affine_parallel))
      replacement = serialize_parallel_loop(op);
    else if (op_is(op, &affine_for) && op->results.count)
      replacement = store_iter_args(op, nest);
    else if (op_is_allocation(op))
      hoist_allocation(op, nest);
    else if (op_is(op, &arith_select))
      recognize_extremum(op);
    else if (op != nest && can_hoist(op, nest))
      op_move_before(op, nest);
    if (op == nest) nest = replacement;
  }
  normalize_steps(nest);
  separate_shared_values(nest);
  separate_overwritten_loads(nest, aliases);
  return nest;
}

void scop_add_stores(Scop *scop) {
  for (Op *nest = scop->first; nest != scop->last->next; nest = nest->next) {
    SCOPED OpVec stores = {};
    collect_stores(nest, &stores);
    FOR_EACH (store, stores) {
      SCOPED OpVec slice = compute_slice(store, nest);
      Statement *statement = scop_add(scop, slice.span);
      // An access that is checked at run time must stay the op that it is.
      FOR_EACH (access, statement->accesses)
        if (op_get_attr(access.op, "weft.checked"))
          statement->accesses.items[access_index].index = nullptr;
    }
  }
}

// The op by which partial results of `update`, on an accumulator at `position`, are combined.
static const OpDef *find_combiner(Op *update, int position, bool fast_math) {
  const OpDef *exact[] = {&arith_addi,  &arith_muli,     &arith_andi,    &arith_ori,
                          &arith_xori,  &arith_minsi,    &arith_maxsi,   &arith_minui,
                          &arith_maxui, &arith_minimumf, &arith_maximumf};
  const OpDef *rounding[] = {&arith_addf, &arith_mulf, &arith_minnumf, &arith_maxnumf};
  const OpDef *def = update->def;
  if (position == 0)
    def = def == &arith_subi ? &arith_addi : def == &arith_subf ? &arith_addf : def;
  if (op_get_int(update, "overflowFlags")) return nullptr;
  for (int i = 0; i < COUNT_OF(exact); i++)
    if (def == exact[i]) return def;
  for (int i = 0; i < COUNT_OF(rounding); i++)
    if (def == rounding[i] && (fast_math || (op_get_int(update, "fastmath") & FASTMATH_REASSOC)))
      return def;
  return nullptr;
}

void statement_classify(Statement *statement, bool fast_math) {
  Access *store = &LAST(statement->accesses);
  Op *loaded = nullptr;
  int loads = 0, uses = 0;
  for (Access *load = statement->accesses.items; store->index && load < store; load++) {
    load->is_accumulator = load->memref == store->memref && load->index &&
                           isl_map_is_equal(load->elements, store->elements) == isl_bool_true;
    if (load->is_accumulator) loaded = load->op, loads++;
  }
  store->is_accumulator = loads > 0;
  Op *update = loads == 1 ? op_get_operand(store->op, 0)->op : nullptr;
  if (!update || !CONTAINS(update->operands, op_get_result(loaded))) return;
  FOR_EACH (member, statement->ops)
    WALK (op, member)
      FOR_EACH (operand, op->operands) uses += operand->op == loaded;
  if (uses == 1)
    statement->combiner =
        find_combiner(update, INDEX_OF(update->operands, op_get_result(loaded)), fast_math);
}
