// Sparse conditional constant propagation.
//
//   %r = scf.for ... iter_args(%x = %c1) {
//     %y = arith.muli %x, %x                  =>    every use of %x, %y and %r becomes %c1
//     scf.yield %y
//   }
//
// Optimistically assumes each value constant and each block dead, until proven otherwise. Values
// are propagated through branches, loops, and the calls of private functions.
#include "ir/dialects/control.h"
#include "ir/dialects/dialects.h"
#include "passes/rewrite/fold.h"
#include "passes/rewrite/greedy.h"
#include "passes/scalar/scalar.h"

// The lattice of a value: null while nothing reaches it, then a constant, then OVERDEFINED.
static const struct Attr overdefined;
#define OVERDEFINED (&overdefined)

typedef struct Edge {
  Flow flow;
  struct Edge *next;
} Edge;

typedef struct {
  Map lattice;      // value -> Attr
  Map edges;        // op -> the flows from its operands
  Map flow_targets; // the values that are defined only by flows
  Map executable;   // blocks
  OpVec pending;
  Map is_pending;
  Arena arena;
} Solver;

static void add_edges(Solver *solver, const FlowVec *flows) {
  FOR_EACH (flow, *flows) {
    Edge edge = {flow, map_get(&solver->edges, flow.from->user)};
    map_set(&solver->edges, flow.from->user, arena_copy(&solver->arena, &edge, sizeof edge));
    map_add(&solver->flow_targets, flow.to);
  }
}

// Whether its flows are all that gives values to their targets.
static bool flows_are_complete(Op *op) {
  return op_is(op, &scf_for) || op_is(op, &scf_if) || op_is(op, &scf_while) ||
         op_is(op, &scf_index_switch) || op_is(op, &scf_execute_region) || op_is(op, &affine_for) ||
         op_is(op, &affine_if);
}

// Adds the functions that may be called from outside, or other than by name.
static void find_escaping_functions(Pass *pass, Op *root, Map *escaping) {
  WALK (op, root) {
    SCOPED AttrVec references = {};
    if (op_is(op, &func_func) && (op == root || symbol_is_public(op))) map_add(escaping, op);
    if (!op_is(op, &func_call)) op_collect_symbol_references(op, &references);
    FOR_EACH (reference, references)
      map_add(escaping, symbol_resolve(op, reference, &pass->symbols));
  }
}

static void find_edges(Solver *solver, Pass *pass, Op *root) {
  SCOPED_MAP escaping = {};
  find_escaping_functions(pass, root, &escaping);
  WALK (op, root) {
    SCOPED FlowVec flows = {};
    if (op->def->flows && flows_are_complete(op)) op->def->flows(op, &flows);
    Op *callee = op_is(op, &func_call)
                     ? symbol_resolve(op, op_get_attr(op, "callee"), &pass->symbols)
                     : nullptr;
    if (callee && op_get_body(callee) && op_contains(root, callee)) {
      if (!map_get(&escaping, callee)) add_flows(&flows, op, 0, op_get_body(callee)->args);
      FOR_BLOCKS (block, callee->regions.items[0])
        if (op_is(block->last, &func_return)) add_flows(&flows, block->last, 0, op->results);
    }
    add_edges(solver, &flows);
  }
}

static void enqueue_op(Solver *solver, Op *op) {
  if (map_get(&solver->is_pending, op)) return;
  map_set(&solver->is_pending, op, op);
  vec_push(&solver->pending, op);
}

static void join_lattice_value(Solver *solver, Value *value, Attr *incoming) {
  Attr *lattice = map_get(&solver->lattice, value);
  if (!incoming || lattice == incoming || lattice == OVERDEFINED) return;
  map_set(&solver->lattice, value, lattice ? OVERDEFINED : incoming);
  FOR_USES (use, value) enqueue_op(solver, use->user);
}

static void mark_overdefined(Solver *solver, Values values) {
  FOR_EACH (value, values)
    if (!map_get(&solver->flow_targets, value)) join_lattice_value(solver, value, OVERDEFINED);
}

static void mark_executable(Solver *solver, Block *block) {
  if (!block || !map_add(&solver->executable, block)) return;
  if (!block->prev) mark_overdefined(solver, block->args);
  FOR_OPS (op, block) enqueue_op(solver, op);
}

// The successor or region that `choose` selects; ANY_SUCCESSOR if the selector is overdefined, and
// NO_SUCCESSOR while it is unknown.
enum { ANY_SUCCESSOR = -1, NO_SUCCESSOR = -2 };
static int get_taken_successor(Solver *solver, Op *op, int (*choose)(Op *, Scalar)) {
  Attr *selector = map_get(&solver->lattice, op_get_operand(op, 0));
  return !selector                 ? NO_SUCCESSOR
         : selector == OVERDEFINED ? ANY_SUCCESSOR
                                   : choose(op, selector->scalar);
}

static void visit_control(Solver *solver, Op *op) {
  int taken = op_is(op, &cf_cond_br) || op_is(op, &cf_switch)
                  ? get_taken_successor(solver, op, cf_get_taken_successor)
              : op_is(op, &scf_if) || op_is(op, &scf_index_switch)
                  ? get_taken_successor(solver, op, scf_get_taken_region)
                  : ANY_SUCCESSOR;
  FOR_EACH (region, op->regions)
    if (taken == ANY_SUCCESSOR || taken == region_index) mark_executable(solver, region->first);
  SCOPED FlowVec flows = {};
  if (op->successors.count && op->def->flows) op->def->flows(op, &flows);
  int next_flow = 0;
  FOR_EACH (successor, op->successors) {
    bool is_taken = taken == ANY_SUCCESSOR || taken == successor_index;
    if (is_taken) mark_executable(solver, successor);
    FOR_EACH (arg, successor->args) {
      Flow flow = next_flow < flows.count ? flows.items[next_flow++] : (Flow){};
      if (is_taken)
        join_lattice_value(solver, arg,
                           flow.to == arg ? map_get(&solver->lattice, use_value(flow.from))
                                          : OVERDEFINED);
    }
  }
}

static void visit_results(Solver *solver, Op *op) {
  Attr *operands[MAX_EVALUATED_VALUES] = {}, *results[MAX_EVALUATED_VALUES] = {};
  if (op_is(op, &arith_constant)) results[0] = op_get_attr(op, "value");
  for (int i = 0; op->def->evaluate && i < MIN(op->operands.count, MAX_EVALUATED_VALUES); i++) {
    Attr *lattice = map_get(&solver->lattice, op_get_operand(op, i));
    if (!lattice) return;
    operands[i] = lattice == OVERDEFINED ? nullptr : lattice;
  }
  if (results[0] || fold_constants(op, operands, results))
    FOR_EACH (result, op->results) join_lattice_value(solver, result, results[result_index]);
  else
    mark_overdefined(solver, op->results);
}

static void run_to_fixed_point(Solver *solver, Op *root) {
  visit_control(solver, root);
  for (int next = 0; next < solver->pending.count; next++) {
    Op *op = solver->pending.items[next];
    map_set(&solver->is_pending, op, nullptr);
    if (!map_get(&solver->executable, op->block)) continue;
    visit_control(solver, op);
    visit_results(solver, op);
    for (Edge *edge = map_get(&solver->edges, op); edge; edge = edge->next)
      join_lattice_value(solver, edge->flow.to,
                         map_get(&solver->lattice, use_value(edge->flow.from)));
  }
}

static bool run_sccp(Pass *pass, Op *root) {
  Solver solver = {};
  find_edges(&solver, pass, root);
  run_to_fixed_point(&solver, root);
  FOR_EACH (entry, solver.lattice) {
    Value *value = (Value *)entry.key;
    if (entry.value == OVERDEFINED || !value->first_use || value_get_constant(value)) continue;
    if (op_is(block_get_parent(value_get_block(value)), &vector_mask)) continue;
    Builder b = value->op ? builder_before(value->op) : builder_at_start(value->block);
    value_replace_uses(value, build_constant(&b, entry.value));
    pass_count(pass, "constants found");
  }
  map_free(&solver.lattice);
  map_free(&solver.edges);
  map_free(&solver.flow_targets);
  map_free(&solver.executable);
  map_free(&solver.is_pending);
  vec_free(&solver.pending);
  arena_free(&solver.arena);
  erase_dead_ops(root);
  return true;
}

const PassDef sccp_pass = {"sccp", "Finds the values that are constant on every path that can run.",
                           .run = run_sccp};
