// A nest whose explicit parallel loops the dependence check proves independent by itself is brought
// into the form of a serial nest, so that both forms are optimized alike.
//
//   affine.parallel (%i, %j) = (0, 0) to (%m, %n)   =>   affine.for %i = 0 to %m
//                                                          affine.for %j = 0 to %n
#include "passes/analysis/mod_ref.h"
#include "passes/autoschedule/statements.h"
#include "passes/irregular/irregular.h"
#include "passes/irregular/nest.h"

// A larger nest may be left unscheduled, and must then keep its threads.
enum { MAX_SERIALIZED_ACCESSES = 120 };

// Appends the loops that replace the affine.parallel ops of `nest`. Returns the new nest.
static Op *serialize_nest(Op *nest, OpVec *loops) {
  SCOPED OpVec parallel_loops = {};
  collect_postorder(nest, &affine_parallel, &parallel_loops);
  FOR_EACH (parallel, parallel_loops) {
    int dim_count = op_get_body(parallel)->args.count;
    Op *loop = serialize_parallel_loop(parallel);
    if (parallel == nest) nest = loop;
    for (int dim = 0; dim < dim_count; dim++, loop = op_get_body(loop)->first)
      vec_push(loops, loop);
  }
  return nest;
}

static bool is_candidate(Aliases *aliases, Op *nest) {
  bool has_parallel_loop = false, is_checked = false;
  WALK (op, nest) {
    has_parallel_loop |= op_is(op, &affine_parallel);
    is_checked |= op_get_attr(op, "weft.checked") != nullptr;
  }
  if (!has_parallel_loop || is_checked || find_irregularity(nest) || find_unmodelled_op(nest) ||
      find_obstacle(aliases, nest))
    return false;
  SCOPED_MOD_REF accesses = mod_ref_compute(nest);
  return accesses.num_accesses <= MAX_SERIALIZED_ACCESSES;
}

static void try_serializing(Aliases *aliases, Op *nest) {
  SCOPED OpVec loops = {};
  Builder b = builder_before(nest);
  Op *copy = serialize_nest(build_clone(&b, nest, nullptr), &loops);
  SCOPED_MAP carried = {};
  bool is_proven = true;
  FOR_EACH (loop, loops)
    is_proven = is_proven && find_carried_memrefs(&(Nest){.aliases = aliases}, loop, &carried) &&
                !carried.count;
  if (is_proven)
    op_replace(nest, copy->results);
  else
    op_erase(copy);
}

void serialize_provable_nests(Pass *pass, Op *function) {
  if (!op_get_body(function)) return;
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec nests = {};
  for (Op *op = function; op;) {
    bool is_scheduled = op_get_attr(op, "weft.scheduled"), is_loop = op_has(op, TRAIT_LOOP);
    if (is_loop && !is_scheduled && is_candidate(aliases, op)) vec_push(&nests, op);
    op = (is_loop || is_scheduled ? walk_skip : walk_next)(op, function);
  }
  FOR_EACH (nest, nests) try_serializing(aliases, nest);
}
