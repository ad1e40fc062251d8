// The cost is the sum of three parts. Each statement instance is bound by the throughput of its ops
// or by the latency of its recurrence. Each loop and parallel region has an overhead. And each
// cache is filled once with the footprint of the outermost loop of which one iteration fits it.
#include "passes/autoschedule/cost_model.h"
#include <math.h>

enum { CACHE_LEVELS = 2 };

typedef struct {
  const Scheduler *scheduler;
  Map counts; // the name of a domain -> the number of its instances in the whole tree, a double
  bool annotates;
} CostModel;

// What the loops around a point of the tree imply for its cost.
typedef struct {
  Scope scope;
  double threads;
  const ScheduleNode *vector_loop, *innermost_loop;
  double interleaving; // independent copies of the body, from unrolling
  double idle_entries; // of fused loops so far, with iterations in which no statement runs
  bool is_filled[CACHE_LEVELS];
} LoopContext;

static double get_count(const CostModel *model, const StatementDomain *domain) {
  const double *count = map_get(&model->counts, domain->name);
  return count ? *count : get_volume(domain);
}

static void set_count(CostModel *model, Scop *scop, const StatementDomain *domain, double count) {
  map_set(&model->counts, domain->name, arena_copy(&scop->arena, &count, sizeof count));
}

// How often control reaches the point whose problem this is.
static double count_executions(const CostModel *model, SchedulingProblem problem) {
  double executions = 1;
  FOR_EACH (domain, problem.domains)
    executions = fmax(executions, get_count(model, &domain) / get_volume(&domain));
  return executions;
}

// Gives counts to the domains that the node creates.
static void derive_counts(CostModel *model, const ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  double executions = count_executions(model, node->outer), whole = 0, parts = 0;
  FOR_EACH (domain, node->outer.domains)
    if (find_domain(node->inner, domain.name) < 0) whole += get_count(model, &domain);
  FOR_EACH (domain, node->inner.domains)
    if (find_domain(node->outer, domain.name) < 0) parts += get_volume(&domain);
  double scale = op_is(node->op, &schedule_split) ? whole / parts : executions;
  FOR_EACH (problem, PROBLEMS(node->before, node->inner, node->after))
    FOR_EACH (domain, problem.domains)
      if (find_domain(node->outer, domain.name) < 0)
        set_count(model, scop, &domain, scale * get_volume(&domain));
}

// The innermost dimension of the domain that the loop steps through, or -1.
static int get_loop_dim(const ScheduleNode *loop, const StatementDomain *domain) {
  int position = loop ? find_domain(loop->outer, domain->name) : -1;
  isl_aff *schedule = position < 0 ? nullptr : LAST(loop->tiles).schedule[position];
  Dims dims = schedule ? get_free_dims_in(&loop->outer.domains.items[position], schedule) : 0;
  return dims ? 31 - __builtin_clz(dims) : -1;
}

static int64_t get_loop_extent(const ScheduleNode *loop, const StatementDomain *domain, int dim) {
  return get_extent(&loop->outer.domains.items[find_domain(loop->outer, domain->name)], dim);
}

// The iterations that one pass through the body runs, on average over the scalar remainder.
static double get_effective_lanes(const LoopContext *c, const StatementDomain *domain) {
  int dim = get_loop_dim(c->vector_loop, domain);
  if (dim < 0) return 1;
  int64_t lanes = op_get_int(c->vector_loop->op, "lanes"),
          extent = get_loop_extent(c->vector_loop, domain, dim),
          remainder =
              op_get_attr(c->vector_loop->op, "overlap") ? extent % lanes > 0 : extent % lanes,
          passes = extent / lanes + remainder;
  return (double)extent / (double)passes;
}

typedef struct {
  double accesses, arithmetic;
} OpCounts;

static OpCounts count_ops(const TuningParameters *parameters, const Statement *statement) {
  OpCounts counts = {statement->accesses.count};
  FOR_EACH (op, statement->ops)
    if (!find_exact_access(statement, op) && !op_is(op, &affine_apply))
      counts.arithmetic += (double)get_op_cost(parameters, op);
  return counts;
}

static double get_throughput_cost(const TuningParameters *parameters, OpCounts counts) {
  return fmax(counts.accesses, counts.arithmetic) * 2 / (double)parameters->issue_width;
}

// In loads of one pass through the body.
static double get_access_cost(const Scheduler *s, const LoopContext *c,
                              const StatementDomain *domain, const Access *access, double lanes) {
  if (is_unallocated(c->scope, access->memref) ||
      (is_temporary(access->memref) && !isl_multi_aff_size(access->index)))
    return 0;
  int vector_dim = get_loop_dim(c->vector_loop, domain),
      inner_dim = get_loop_dim(c->innermost_loop, domain);
  Stride across = vector_dim < 0 ? STRIDE_NONE : get_stride(access, vector_dim),
         along = inner_dim < 0 ? STRIDE_NONE : get_stride(access, inner_dim);
  // A temporary that is allocated in the vector loop has vectors as elements.
  if (vector_dim >= 0 && is_unallocated(c->vector_loop->scope, access->memref)) return 1;
  // Lanes in different rows are loaded as a square and transposed, or else one by one.
  if (across == STRIDE_LONG) return along == STRIDE_UNIT ? 1 + log2(lanes) : 2 * lanes;
  if (across == STRIDE_SHORT) return 3;
  return along == STRIDE_LONG ? (double)s->parameters->strided_access_cost : 1;
}

// Of the recurrence that the innermost loop carries through the domain; 0 if there is none.
static double get_latency(const TuningParameters *parameters, const LoopContext *c,
                          const StatementDomain *domain, OpCounts counts) {
  const ScheduleNode *loop = c->innermost_loop;
  int dim = get_loop_dim(loop, domain);
  if (dim < 0 || op_is(loop->op, &schedule_parallel) ||
      (loop == c->vector_loop && !op_get_attr(loop->op, "reduction")))
    return 0;
  int position = find_domain(loop->outer, domain->name);
  const Access *store = &LAST(domain->statement->accesses);
  double step = type_is_float(store->memref->type->element) ? (double)parameters->float_latency : 1,
         latency = 0;
  bool is_in_register = store->index && !isl_multi_aff_size(store->index);
  FOR_EACH (edge, loop->outer.edges)
    if (edge.from == position && edge.to <= position && edge.memref == store->memref &&
        (edge.to < position || get_edge_distance(loop->outer, &edge, dim, dim).max > 0))
      latency =
          fmax(latency, (edge.kind == EDGE_ORDER ? step * sqrt(fmax(counts.arithmetic, 1)) : step) +
                            (is_in_register ? 0 : (double)parameters->store_latency));
  // The processor overlaps short recurrences with the next ones.
  return latency * fmin(1, (double)get_loop_extent(loop, domain, dim) / 32) / c->interleaving;
}

static double estimate_instances(const CostModel *model, const LoopContext *c,
                                 const StatementDomain *domain) {
  const Scheduler *s = model->scheduler;
  double lanes = get_effective_lanes(c, domain);
  OpCounts counts = count_ops(s->parameters, domain->statement);
  counts.accesses = 0;
  FOR_EACH (access, domain->statement->accesses)
    counts.accesses += get_access_cost(s, c, domain, &access, lanes);
  double cycles = fmax(get_throughput_cost(s->parameters, counts),
                       get_latency(s->parameters, c, domain, counts));
  return get_count(model, domain) * cycles / lanes / c->threads;
}

static double estimate_microkernel(const CostModel *model, const LoopContext *c,
                                   const ScheduleNode *node) {
  const TuningParameters *parameters = model->scheduler->parameters;
  const StatementDomain *domain = &node->outer.domains.items[0];
  double vectors = (double)(node->block[0].size * node->block[1].size) /
                   (double)op_get_int(node->op, "lanes"),
         steps = multiply_extents(domain, get_reduction_dims(domain));
  OpCounts counts = count_ops(parameters, domain->statement);
  counts.accesses = 0;
  double step =
      fmax(vectors * get_throughput_cost(parameters, counts), (double)parameters->float_latency);
  return count_executions(model, node->outer) * (steps * step + 3 * vectors) / c->threads;
}

static double estimate_stored_footprint(Scope scope, SchedulingProblem problem) {
  SCOPED_MAP seen = {};
  double bytes = 0;
  FOR_EACH (domain, problem.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (!is_unallocated(scope, access.memref) && map_add(&seen, access.memref))
        bytes += estimate_footprint(problem, access.memref);
  return bytes;
}

static double get_capacity(const Scheduler *s, int level) {
  return (double)(level ? s->target->l3_bytes : s->target->l2_bytes);
}

// The cycles for a byte that misses the cache of this level, beyond those of a hit.
static double get_miss_cost(const Scheduler *s, int level) {
  double l3 = 1 / (double)s->parameters->l3_bandwidth;
  return level ? fmax(1 / (double)s->parameters->memory_bandwidth - l3, 0) : l3;
}

// `node` is the next one, or null.
static double estimate_traffic(const CostModel *model, LoopContext *c, SchedulingProblem problem,
                               const ScheduleNode *node) {
  if (c->is_filled[0]) return 0;
  double bytes = estimate_stored_footprint(c->scope, problem), cycles = 0,
         reused = !node               ? 0
                  : node->tiles.count ? estimate_stored_footprint(c->scope, node->inner)
                                      : bytes;
  if (node && op_is(node->op, &schedule_microkernel)) reused = 0;
  for (int level = 0; level < CACHE_LEVELS; level++) {
    if (c->is_filled[level] || reused > get_capacity(model->scheduler, level)) continue;
    c->is_filled[level] = true;
    cycles += count_executions(model, problem) * bytes * get_miss_cost(model->scheduler, level);
  }
  return cycles;
}

// A fused loop scans the hull of its statements' ranges, which may be much larger than any of them.
static double estimate_hull_trips(const ScheduleNode *loop, double trips) {
  if (loop->outer.domains.count < 2 || loop->tiles.items[0].size != 1) return trips;
  isl_set *values = compute_schedule_range(loop->outer, loop->tiles.items[0].schedule);
  isl_set *hull = isl_set_from_basic_set(isl_set_simple_hull(COPY(values)));
  int64_t extent = set_extent(KEEP(loop->outer.scop, hull), 0);
  return fmax(trips, extent == DYNAMIC ? ASSUMED_EXTENT : (double)extent);
}

// Updates the context for the loop's body, and returns its overhead.
static double enter_loop(const CostModel *model, LoopContext *c, const ScheduleNode *loop) {
  const Scheduler *s = model->scheduler;
  Op *op = loop->op;
  double entries = count_executions(model, loop->outer),
         iterations = count_executions(model, loop->inner), trips = fmax(iterations / entries, 1),
         cores = s->target->cores;
  c->innermost_loop = loop;
  // At the assumed sizes, such a loop runs without threads.
  if (op_get_attr(op, "min_volume") &&
      get_volume(&loop->outer.domains.items[find_main_domain(loop->outer)]) <
          (double)op_get_int(op, "min_volume"))
    return entries * (double)s->parameters->loop_entry_cost;
  if (op_is(op, &schedule_parallel) || op_is(op, &schedule_wavefront)) {
    // A square of tiles has twice as many diagonals as rows.
    double regions = op_is(op, &schedule_wavefront) ? 2 * sqrt(trips) : 1, tasks = trips / regions;
    c->threads = op_get_attr(op, "chunks") ? cores : fmax(tasks / ceil(tasks / cores), 1);
    if (op_is(op, &schedule_wavefront)) c->threads = fmin(cores, fmax(tasks, 1));
    return entries * regions * (double)s->parameters->parallel_region_cost;
  }
  if (loop->outer.domains.count > 1) entries = fmax(entries, c->idle_entries);
  trips = estimate_hull_trips(loop, trips);
  c->idle_entries =
      loop->outer.domains.count > 1 && loop->tiles.items[0].size == 1 ? entries * trips : 0;
  double width =
      c->interleaving * (c->vector_loop ? (double)op_get_int(c->vector_loop->op, "lanes") : 1);
  double factor =
             fmin(fmax((double)MAX(op_get_int(op, "jam"), op_get_int(op, "unroll")), 1), trips),
         own_width = factor * fmax((double)op_get_int(op, "lanes"), 1);
  if (op_is(op, &schedule_vectorize)) c->vector_loop = loop;
  if (op_is(op, &schedule_vectorize) || op_get_attr(op, "jam")) c->interleaving *= factor;
  // Each statement of a fused loop may need a condition.
  double iteration = (double)(1 + loop->outer.domains.count) / (double)s->parameters->issue_width;
  return entries * ((double)s->parameters->loop_entry_cost + trips / own_width * iteration) /
         width / c->threads;
}

static double estimate_allocations(const CostModel *model, const LoopContext *c,
                                   const ScheduleNode *node) {
  const TuningParameters *parameters = model->scheduler->parameters;
  if (!op_is(node->op, &schedule_allocate)) return 0;
  Value *temporary = node->temporaries.items[0];
  double bytes = estimate_footprint(node->outer, temporary);
  if (as_temporary(temporary)->kind != TEMPORARY_ARRAY &&
      bytes > 1e6 * (double)parameters->max_expanded_mb)
    return INFINITY;
  // A large buffer gets fresh pages from the system each time. One of unknown size may be large.
  bool is_large = bytes > (double)model->scheduler->target->l2_bytes;
  FOR_EACH (values, project_dims(node->outer.scop, compute_elements(node->outer, temporary, false)))
    is_large = is_large || set_extent(values, 0) == DYNAMIC;
  double cycles = is_large ? bytes / 1024 * (double)parameters->fresh_kib_cost : 0;
  if (is_large || bytes > (double)model->scheduler->target->l1_bytes)
    cycles += (double)parameters->allocation_cost;
  return count_executions(model, node->outer) * cycles / c->threads;
}

static void set_cost(Op *op, double cycles) {
  op_set_attr(op, "cost", attr_get_i64(op_get_context(op), (int64_t)fmin(cycles, 1e18)));
}

static double estimate_nodes(CostModel *model, LoopContext c, Op *op, SchedulingProblem problem) {
  if (!problem.domains.count) return 0;
  const ScheduleNode *node = op ? map_get(&model->scheduler->cursor.tree->nodes, op) : nullptr;
  double traffic = estimate_traffic(model, &c, problem, node), cycles = 0;
  if (!node) {
    FOR_EACH (domain, problem.domains) cycles += estimate_instances(model, &c, &domain);
    return cycles + traffic / c.threads;
  }
  derive_counts(model, node);
  cycles = estimate_allocations(model, &c, node);
  if (node->tiles.count) cycles += enter_loop(model, &c, node);
  if (op_is(op, &schedule_microkernel)) cycles += estimate_microkernel(model, &c, node);
  c.scope = node->scope;
  FOR_EACH (part, PROBLEMS(node->before, node->after))
    cycles += estimate_nodes(
        model, c, part_index < op->regions.count ? get_first_node(op, part_index) : nullptr, part);
  cycles += traffic / c.threads + estimate_nodes(model, c, op->next, node->inner);
  if (model->annotates) set_cost(op, cycles);
  return cycles;
}

static double estimate_tree(CostModel model, Block *block, SchedulingProblem problem) {
  const Scheduler *s = model.scheduler;
  LoopContext context = {s->cursor.scope, .threads = 1, .interleaving = 1};
  // What fits a cache is taken to be in it.
  for (int level = 0; level < CACHE_LEVELS; level++)
    context.is_filled[level] =
        estimate_stored_footprint(context.scope, problem) <= get_capacity(s, level);
  FOR_EACH (domain, problem.domains) set_count(&model, problem.scop, &domain, get_volume(&domain));
  double cost = estimate_nodes(&model, context, block->first, problem);
  map_free(&model.counts);
  return cost;
}

double estimate_cost(const Scheduler *s, Block *block, SchedulingProblem problem) {
  return estimate_tree((CostModel){s}, block, problem);
}

void annotate_costs(const Scheduler *s) {
  const ScheduleTree *tree = s->cursor.tree;
  Block *block = op_get_body(tree->root);
  bool is_unchanged = op_is(block->first, &schedule_source_order);
  double cycles = is_unchanged
                      ? estimate_min_cost(s, tree->problem, true)
                      : estimate_tree((CostModel){s, .annotates = true}, block, tree->problem);
  if (is_unchanged) set_cost(block->first, cycles);
  set_cost(tree->root, cycles);
}

double estimate_min_cost(const Scheduler *s, SchedulingProblem problem, bool is_scalar) {
  double cycles = 0, bytes = estimate_stored_footprint(s->cursor.scope, problem);
  FOR_EACH (domain, problem.domains) {
    OpCounts counts = count_ops(s->parameters, domain.statement);
    counts.accesses -= get_accumulator(domain.statement) ? 2 : 0;
    cycles += get_volume(&domain) * fmax(get_throughput_cost(s->parameters, counts), 0.5);
  }
  if (!is_scalar) cycles /= count_lanes(s->target, problem);
  for (int level = 0; level < CACHE_LEVELS; level++)
    if (bytes > get_capacity(s, level)) cycles += bytes * get_miss_cost(s, level);
  if (is_scalar) return cycles;
  // Loop overheads and remainders keep any schedule away from the roofline.
  return cycles / (should_parallelize(s, problem) ? s->target->cores : 1) *
         (double)s->parameters->search_gap / 100;
}
