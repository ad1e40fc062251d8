#include "passes/codegen/generate.h"
#include "passes/codegen/instances.h"
#include "passes/codegen/parallel.h"
#include "passes/codegen/register_promotion.h"
#include "passes/codegen/vectorize.h"

static void generate_nodes(Generator g, Op *op, Scope scope, SchedulingProblem problem);

static void generate_inner(Generator g, const ScheduleNode *node) {
  generate_nodes(g, node->op->next, node->scope, node->inner);
}

static void open_wavefront(Generator *g, const ScheduleNode *node) {
  SchedulingProblem problem = node->outer;
  TileSpec first = node->tiles.items[0], second = node->tiles.items[1];
  PartialSchedule rows = divide_schedule(problem, first.schedule, first.size),
                  columns = divide_schedule(problem, second.schedule, second.size);
  TileSpec diagonals = {skew_schedule(problem, columns, 1, rows, nullptr), 1, second.start};
  SchedulingProblem diagonal = restrict_to_tile(problem, &diagonals);
  open_tile_loop(g, problem, diagonals, nullptr);
  open_parallel_loop(g, diagonal,
                     TILE_SPECS({restrict_schedule(problem, rows, diagonal), 1, first.start}),
                     node->op);
}

// schedule.promote is for single statements, and short loops are unrolled.
static bool has_long_fused_loop(SchedulingProblem problem) {
  enum { MIN_TRIP_COUNT = 32 };
  return problem.domains.count > 1 &&
         get_volume(&problem.domains.items[find_main_domain(problem)]) >= MIN_TRIP_COUNT;
}

static void apply_vectorizer(const Generator *g, const ScheduleNode *node, Op *loop) {
  Op *op = node->op;
  Widening widening = {(int)op_get_int(op, "lanes"), (int)MAX(op_get_int(op, "unroll"), 1)};
  Reduction reduction;
  if (op_get_attr(op, "reduction")) {
    const Statement *statement = node->outer.domains.items[0].statement;
    reduction = (Reduction){find_buffer(g, get_accumulator(statement)->memref)->memref,
                            statement->combiner};
    widening.reductions.items = &reduction;
    widening.reductions.count = 1;
  }
  if (has_long_fused_loop(node->inner)) promote_invariant_accesses(loop);
  if (!op_get_attr(op, "overlap") ||
      !vectorize_overlapping(loop, (Widening){widening.lanes, (int)op_get_int(op, "overlap")}))
    vectorize_loop(loop, widening);
}

// Loops are first written as scalar ones, and widened once their bodies are complete.
static void generate_loop(Generator g, const ScheduleNode *node) {
  Op *op = node->op, *loop;
  bool is_vectorized = op_is(op, &schedule_vectorize),
       is_widened = is_vectorized || op_get_attr(op, "jam") || op_get_attr(op, "unroll");
  open_tile_loop(&g, node->outer, node->tiles.items[0], is_widened ? &loop : nullptr);
  generate_inner(g, node);
  if (!is_widened || scop_has_failed(g.scan.scop)) return;
  if (is_vectorized)
    apply_vectorizer(&g, node, loop);
  else if (op_get_attr(op, "jam"))
    jam_loop(loop, (int)op_get_int(op, "jam"));
  else
    unroll_loop(loop, (int)op_get_int(op, "unroll"));
}

static void generate_region(Generator g, const ScheduleNode *node, int region) {
  generate_nodes(g, region < node->op->regions.count ? get_first_node(node->op, region) : nullptr,
                 node->scope, region ? node->after : node->before);
}

static void generate_nodes(Generator g, Op *op, Scope scope, SchedulingProblem problem) {
  if (scop_has_failed(problem.scop)) return;
  if (!op) {
    emit_domains(g, problem);
    return;
  }
  ScheduleNode node = expand_node(op, scope, problem);
  if (scop_has_failed(problem.scop)) return;
  FOR_EACH (temporary, node.temporaries)
    allocate_buffer(&g, temporary, op_is(op, &schedule_allocate) ? node.outer : node.before);
  generate_region(g, &node, 0);
  if (op_is(op, &schedule_microkernel)) {
    emit_microkernel(g, &node);
  } else if (op_is(op, &schedule_parallel)) {
    open_parallel_loop(&g, problem, node.tiles, op);
    generate_inner(g, &node);
  } else if (op_is(op, &schedule_wavefront)) {
    open_wavefront(&g, &node);
    generate_inner(g, &node);
  } else if (node.tiles.count) {
    generate_loop(g, &node);
  } else {
    generate_inner(g, &node);
  }
  generate_region(g, &node, 1);
}

bool generate_loops(Op *root, SchedulingProblem problem, OpVec *nests) {
  Scop *scop = problem.scop;
  Op *previous = scop->first->prev, *next = scop->last->next;
  Block *block = scop->first->block;
  problem.edges.count = 0;
  problem.omits_dependences = true;
  generate_nodes((Generator){scan_start(scop)}, get_first_node(root, 0), create_root_scope(problem),
                 problem);
  if (!scan_finish(scop, previous)) return false;
  for (Op *op = previous ? previous->next : block->first; op != next; op = op->next)
    if (op->regions.count) vec_push(nests, op);
  return true;
}
