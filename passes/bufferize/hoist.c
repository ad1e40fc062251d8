// Moving allocations up: out of branches, or out of loops.
//
//   scf.for ... {                         %t = memref.alloc()
//     %t = memref.alloc()                 scf.for ... {
//     use(%t)                       =>      use(%t)
//     memref.dealloc %t                   }
//   }                                     memref.dealloc %t
//
// An allocation is hoisted one block at a time while its sizes are defined and it does not escape.
// It leaves a loop only if no other iteration can access it, and together with its deallocation. It
// leaves a branch only if nothing frees it, since the other paths would not. A dynamic size is
// never allocated on a path where the program would not allocate it.
#include "ir/core/dominance.h"
#include "ir/dialects/dialects.h"
#include "passes/bufferize/placement.h"

typedef struct {
  Op *alloc;
  const Lifetime *lifetime;
  OpVec *moving; // the ops that guard its sizes, in order
  Dominance *dominance;
  const Map *cyclic;
} Hoisting;

// The op that the allocation may move in front of next, or null.
typedef Op *Step(const Hoisting *hoisting);

static bool is_held_only_in(const Hoisting *hoisting, Block *block) {
  FOR_EACH (holder, hoisting->lifetime->holders) {
    Block *home = value_get_block(holder);
    while (home && home->region != block->region)
      home = block_get_parent(home) ? block_get_parent(home)->block : nullptr;
    // An argument of the block itself is given its value before the allocation runs.
    if (!home || holder->block == block || !block_dominates(hoisting->dominance, block, home))
      return false;
  }
  return true;
}

static Op *find_target_above_branch(const Hoisting *hoisting) {
  Block *block = hoisting->alloc->block;
  Op *parent = block_get_parent(block);
  if (!op_is(hoisting->alloc, &memref_alloc) || hoisting->alloc->operands.count ||
      hoisting->lifetime->frees.count || map_get(hoisting->cyclic, block) ||
      is_held_only_in(hoisting, block))
    return nullptr;
  if (!block->prev)
    return op_has(parent, TRAIT_NESTED_EFFECTS) && !op_has(parent, TRAIT_LOOP | TRAIT_TERMINATOR)
               ? parent
               : nullptr;
  Block *above = get_immediate_dominator(hoisting->dominance, block);
  while (above && map_get(hoisting->cyclic, above))
    above = get_immediate_dominator(hoisting->dominance, above);
  return above ? above->last : nullptr;
}

static bool uses_only_outside_values(const Hoisting *hoisting, Op *op, Op *loop) {
  FOR_EACH (operand, op->operands)
    if (value_is_inside(operand, loop) && !CONTAINS(*hoisting->moving, operand->op)) return false;
  return true;
}

static bool runs_at_least_once(Block *body) {
  Op *loop = block_get_parent(body);
  if (op_is(loop, &scf_while)) return body == op_get_body(loop);
  return (op_is(loop, &scf_for) ? scf_get_trip_count(loop, 0) : affine_for_get_trip_count(loop)) >
         0;
}

static Value *build_nonempty_test(Builder *b, Op *loop) {
  if (op_is(loop, &scf_for))
    return build_cmpi(b, op_get_attr(loop, "unsignedCmp") ? CMPI_ULT : CMPI_SLT,
                      op_get_operand(loop, 0), op_get_operand(loop, 1));
  Value *lower = build_affine(b, &affine_max, affine_for_get_lower(loop));
  return build_cmpi(b, CMPI_SLT, lower, build_affine(b, &affine_min, affine_for_get_upper(loop)));
}

// Makes the sizes zero if the loop does not run.
static void guard_sizes(const Hoisting *hoisting, Op *loop) {
  Op *before = hoisting->alloc->prev;
  Builder b = builder_before(hoisting->alloc);
  Value *runs = build_nonempty_test(&b, loop), *zero = build_index(&b, 0);
  FOR_EACH (size, op_get_operand_group(hoisting->alloc, 0))
    op_set_operand(hoisting->alloc, size_index, build_select(&b, runs, size, zero));
  for (Op *op = before ? before->next : b.block->first; op != hoisting->alloc; op = op->next)
    vec_push(hoisting->moving, op);
}

static Op *find_target_above_loop(const Hoisting *hoisting) {
  Op *alloc = hoisting->alloc, *loop = op_get_parent(alloc);
  Ops frees = hoisting->lifetime->frees.span;
  if (!op_is(loop, &scf_for) && !op_is(loop, &affine_for) && !op_is(loop, &scf_while))
    return nullptr;
  if (frees.count > 1 || (frees.count && frees.items[0]->block != alloc->block) ||
      !lifetime_has_only_direct_deallocs(hoisting->lifetime))
    return nullptr;
  if (!is_held_only_in(hoisting, alloc->block) || !uses_only_outside_values(hoisting, alloc, loop))
    return nullptr;
  FOR_EACH (guard, *hoisting->moving)
    if (!uses_only_outside_values(hoisting, guard, loop)) return nullptr;
  if (op_get_operand_group(alloc, 0).count && !runs_at_least_once(alloc->block)) {
    if (op_is(loop, &scf_while)) return nullptr;
    guard_sizes(hoisting, loop);
  }
  return loop;
}

static bool hoist_by(Step *step, const Hoisting *hoisting) {
  bool has_moved = false;
  for (Op *anchor; (anchor = step(hoisting)); has_moved = true) {
    FOR_EACH (guard, *hoisting->moving) op_move_before(guard, anchor);
    op_move_before(hoisting->alloc, anchor);
    FOR_EACH (dealloc, hoisting->lifetime->frees) {
      op_set_operand(dealloc, 0, op_get_result(hoisting->alloc));
      op_move_after(dealloc, anchor);
    }
  }
  return has_moved;
}

static void hoist_all(Pass *pass, Op *function, Step *step) {
  SCOPED_DOMINANCE dominance = {};
  SCOPED_MAP cyclic = {};
  SCOPED OpVec ops = {};
  find_cyclic_blocks(function, &cyclic);
  collect_preorder(function, nullptr, &ops);
  FOR_EACH (op, ops) {
    if ((!op_is(op, &memref_alloc) && !op_is(op, &memref_alloca)) ||
        op->block == op_get_body(function))
      continue;
    SCOPED_LIFETIME lifetime = lifetime_compute(op_get_result(op));
    SCOPED OpVec moving = {};
    if (lifetime.escapes.count) {
      pass_remark(pass, op, "did not hoist: the buffer escapes through '%s'",
                  lifetime.escapes.items[0]->def->name);
    } else if (hoist_by(step, &(Hoisting){op, &lifetime, &moving, &dominance, &cyclic})) {
      pass_remark(pass, op, "hoisted the allocation");
      pass_count(pass, "allocations hoisted");
    }
  }
}

static bool run_hoisting(Pass *pass, Op *function) {
  hoist_all(pass, function, find_target_above_branch);
  return true;
}

static bool run_loop_hoisting(Pass *pass, Op *function) {
  hoist_all(pass, function, find_target_above_loop);
  return true;
}

const PassDef buffer_hoisting_pass = {
    "buffer-hoisting", "Moves allocations up to the common dominator of the values that hold them.",
    .per_function = true, .run = run_hoisting};
const PassDef buffer_loop_hoisting_pass = {
    "buffer-loop-hoisting", "Moves allocations out of loops, with their deallocations.",
    .per_function = true, .run = run_loop_hoisting};
