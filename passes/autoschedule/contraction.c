// A reduction in which one operand is the same for all rows of the result and another for all its
// columns, with any body:
//
//   for i, j, k: c[i][j] = f(c[i][j], a(i, k), b(k, j))
//
// What does not depend on the row is packed into a panel that fits the second-level cache, and what
// does not depend on the column into a strip that fits the first. A microkernel keeps a block of
// the result in registers while k runs, in source order.
#include "passes/autoschedule/scheduler.h"
#include "passes/schedule/operands.h"
#include <math.h>

typedef struct {
  int row, column;
  Dims reduction_dims;
  Operands left, right;     // the same for all columns, and for all rows
  int rows, vectors, lanes; // of the register block
} Contraction;

static int get_block_columns(const Contraction *c) { return c->vectors * c->lanes; }

// How often a packed operand is used along `dims`. One of unknown extent may well be short.
static double count_reuses(const StatementDomain *domain, Dims dims) {
  enum { SHORT_EXTENT = 32 };
  Dims dynamic_dims = get_dynamic_dims(domain) & dims;
  return multiply_extents(domain, dims & ~dynamic_dims) *
         pow(SHORT_EXTENT, __builtin_popcount(dynamic_dims));
}

// Whether an operand that is invariant along `invariant` (or -1) is contiguous along `dim`.
static bool has_contiguous_operand(const Statement *statement, int dim, int invariant) {
  FOR_EACH (access, statement->accesses)
    if (!access.is_accumulator && !access.is_write && get_stride(&access, dim) == STRIDE_UNIT &&
        (invariant < 0 || get_stride(&access, invariant) == STRIDE_NONE))
      return true;
  return false;
}

// Whether the operands that vary along `dim` are contiguous along it and exceed the cache.
static bool is_streamed(const Scheduler *s, const StatementDomain *domain, const Contraction *c,
                        const Operands *operands, int dim) {
  return multiply_extents(domain, operands->dims) * s->target->vector_bytes / c->lanes >
             2 * (double)s->target->l2_bytes &&
         has_contiguous_operand(domain->statement, dim, dim == c->row ? c->column : c->row);
}

// Sizes the register block, and returns about what fraction of the peak speed it would reach.
static double choose_block(const Scheduler *s, const StatementDomain *domain, Contraction *c) {
  int64_t rows = get_extent(domain, c->row), columns = get_extent(domain, c->column);
  int registers = s->target->vector_registers;
  int64_t vectors =
      s->parameters->block_vectors * (registers >= 32 && columns > 8 * (int64_t)c->lanes ? 2 : 1);
  c->vectors = (int)MIN(MIN(vectors, registers / 4), ceil_div(columns, c->lanes));
  int available = registers - c->vectors * c->right.count - c->left.count - MIN(c->right.count, 2);
  c->rows =
      (int)balance_tile_size(rows, MIN(available / c->vectors, s->parameters->max_block_rows), 1);
  double utilization = (double)rows / (double)(ceil_div(rows, c->rows) * c->rows) *
                       (double)columns /
                       (double)(ceil_div(columns, get_block_columns(c)) * get_block_columns(c));
  double panel_uses =
      count_reuses(domain, get_free_dims(domain) & ~c->reduction_dims & ~c->right.dims);
  bool is_contiguous = get_stride(get_accumulator(domain->statement), c->column) == STRIDE_UNIT;
  // The accumulators are loaded and stored once for each panel.
  double depth =
      MIN(multiply_extents(domain, c->reduction_dims), (double)s->parameters->panel_depth);
  // A strip takes a few elements of each cache line if its rows are adjacent in memory.
  double strip_cost = is_streamed(s, domain, c, &c->left, c->row) ? 12 : 4;
  double overhead = 8 / panel_uses + strip_cost / count_reuses(domain, DIM(c->column)) +
                    (is_contiguous ? 4 : 48) / depth;
  return utilization * MIN(1, c->rows * c->vectors / 8.0) / (1 + overhead);
}

bool is_unpacked_block(const Scheduler *s, const StatementDomain *domain, int row, int column) {
  Dims reduction_dims = get_reduction_dims(domain);
  StatementDomain copy = *domain;
  int64_t lanes = count_lanes(s->target, (SchedulingProblem){.domains = {&copy, 1}}),
          columns = get_extent(domain, column);
  if (!reduction_dims || (reduction_dims & (DIM(row) | DIM(column))) || columns % lanes ||
      columns > s->parameters->reduction_unroll * lanes ||
      multiply_extents(domain, reduction_dims) > (double)s->parameters->max_unpacked_depth)
    return false;
  bool shares_vectors = false;
  FOR_EACH (access, domain->statement->accesses) {
    Stride stride = get_stride(&access, column);
    if (stride != STRIDE_NONE && stride != STRIDE_UNIT) return false;
    shares_vectors |= stride == STRIDE_UNIT && get_stride(&access, row) == STRIDE_NONE;
  }
  return shares_vectors && !is_non_rectangular(domain, reduction_dims | DIM(column));
}

static bool find_contraction(const Scheduler *s, StatementDomain domain, Contraction *best) {
  Dims reduction_dims = get_reduction_dims(&domain),
       parallel_dims = get_free_dims(&domain) & ~reduction_dims;
  int64_t min_extent = s->parameters->min_contraction_extent;
  if (s->is_blocked || !reduction_dims || __builtin_popcount(parallel_dims) < 2 ||
      multiply_extents(&domain, reduction_dims) < (double)min_extent)
    return false;
  int lanes = count_lanes(s->target, (SchedulingProblem){.domains = {&domain, 1}});
  double best_efficiency = 0;
  FOR_DIMS (row, parallel_dims)
    FOR_DIMS (column, parallel_dims & ~DIM(row)) {
      Contraction c = {row, column, reduction_dims, .lanes = lanes};
      if (lanes < 2 || MIN(get_extent(&domain, row), get_extent(&domain, column)) < min_extent ||
          !find_operands(&domain, row, column, &c.left, &c.right) ||
          (c.left.count && !(c.left.dims & DIM(row))) || !c.right.count)
        continue;
      if (is_unpacked_block(s, &domain, row, column)) return false;
      double efficiency = choose_block(s, &domain, &c);
      Dims batch = c.left.dims & c.right.dims & ~reduction_dims;
      if (efficiency < best_efficiency ||
          multiply_extents(&domain, get_free_dims(&domain) & ~batch) <
              (double)s->parameters->min_contraction_volume)
        continue;
      best_efficiency = efficiency;
      *best = c;
    }
  return best_efficiency > 0;
}

bool problem_has_contraction(const Scheduler *s, SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    if (find_contraction(s, domain, &(Contraction){})) return true;
  return false;
}

static void schedule_panel(Scheduler s, SchedulingProblem producer, const ScheduleNode *node) {
  const StatementDomain *domain = &producer.domains.items[0];
  int column = get_packed_dim(node);
  Dims reduction_dims = get_reduction_dims(&node->outer.domains.items[0]);
  int row = reduction_dims ? 31 - __builtin_clz(reduction_dims) : column;
  int64_t rows = s.parameters->packed_rows;
  if (row != column && has_contiguous_operand(domain->statement, column, -1) &&
      get_extent(domain, row) > 2 * rows)
    producer = tile_dim(&s.cursor, producer, row, rows);
  producer = tile_band(
      &s.cursor, producer,
      divide_schedule(producer, schedule_from_dim(producer, column), op_get_int(node->op, "size")),
      1);
  schedule_problem(s, producer);
}

void schedule_packing(Scheduler s, const ScheduleNode *node, bool is_panel) {
  SchedulingProblem rest = node->before;
  if (!rest.domains.count) return;
  s.cursor = enter_region(&s.cursor, node, 0);
  s.is_threaded = s.is_blocked = s.is_greedy = true;
  for (int i = 0; i < node->before.domains.count; i++) {
    SchedulingProblem producer = get_domain_problem(node->before, i);
    Scheduler inner = distribute_first(&s, &rest, producer);
    if (is_panel)
      schedule_panel(inner, producer, node);
    else
      schedule_problem(inner, producer);
  }
}

static SchedulingProblem pack_block_operand(Scheduler *s, SchedulingProblem problem, int dim,
                                            int64_t size, int invariant, bool is_row_major,
                                            bool is_panel) {
  if (!problem.domains.count) return problem;
  const ScheduleNode *node = pack_operands(&s->cursor, problem, dim, size, invariant, is_row_major);
  schedule_packing(*s, node, is_panel);
  return node->inner;
}

// Tiles of `count` register blocks along the columns.
static TileSpec get_column_tiles(const Contraction *c, SchedulingProblem problem, int64_t count) {
  return (TileSpec){
      divide_schedule(problem, schedule_from_dim(problem, c->column), get_block_columns(c)), count};
}

// The first value of the innermost loop's block, if that loop counts blocks of `size`.
static isl_aff *get_block_start(const Cursor *cursor, SchedulingProblem problem, int64_t size) {
  isl_aff *number = get_tile_start(cursor, problem.domains.items[0].statement);
  return KEEP(problem.scop,
              isl_aff_scale_val(COPY(number), isl_val_int_from_si(problem.scop->isl, size)));
}

// Opens the loop over strips if the microkernel can read the left operands where they are: they
// are plain loads along the reduction, and no strip is partial. Returns the first row, or null.
static isl_aff *open_unpacked_strips(Scheduler *s, SchedulingProblem *problem,
                                     const Contraction *c) {
  const StatementDomain *domain = &problem->domains.items[0];
  if (!c->left.count || get_extent(domain, c->row) % c->rows) return nullptr;
  FOR_EACH (operand, c->left) {
    const Access *access = find_exact_access(domain->statement, operand.value->op);
    if (!access || get_stride(access, 31 - __builtin_clz(c->reduction_dims)) != STRIDE_UNIT)
      return nullptr;
  }
  Cursor trial = s->cursor;
  SchedulingProblem strip = tile_band(
      &trial, *problem, divide_schedule(*problem, schedule_from_dim(*problem, c->row), c->rows), 1);
  isl_aff *first_row = get_block_start(&trial, *problem, c->rows);
  if (strip.domains.count != 1 ||
      !fills_range(strip.scop, &strip.domains.items[0], (TileRange){c->row, first_row, c->rows})) {
    rewind_cursor(&s->cursor);
    return nullptr;
  }
  s->cursor = trial;
  *problem = strip;
  return first_row;
}

static void schedule_strips(Scheduler s, SchedulingProblem problem, const Contraction *c,
                            bool prefetches) {
  const Statement *statement = problem.domains.items[0].statement;
  int columns = get_block_columns(c);
  isl_aff *first_row = prefetches ? nullptr : open_unpacked_strips(&s, &problem, c);
  if (!first_row) {
    problem = tile_dim(&s.cursor, problem, c->row, c->rows);
    first_row = get_tile_start(&s.cursor, statement);
    // A constant operand, such as a splat, leaves nothing to pack.
    if (c->left.count)
      problem = pack_block_operand(&s, problem, c->row, c->rows, c->column,
                                   !has_contiguous_operand(statement, c->row, c->column), false);
  }
  problem = tile_band(&s.cursor, problem, get_column_tiles(c, problem, 1).schedule, 1);
  if (!problem.domains.count) return;
  isl_aff *first_column = get_block_start(&s.cursor, problem, columns);
  PeeledTile parts =
      peel_tile(&s.cursor, problem,
                TILE_RANGES({c->row, first_row, c->rows}, {c->column, first_column, columns}),
                c->reduction_dims);
  schedule_problem(distribute_first(&s, &parts.all, parts.head), parts.head);
  Scheduler core = distribute_first(&s, &parts.all, parts.core);
  bool is_unrolled = c->rows * c->vectors <= s.parameters->max_unrolled_block;
  append_microkernel(&core.cursor, parts.core,
                     (MicrokernelSpec){c->row, c->column, c->rows, columns, c->lanes,
                                       is_unrolled ? (int)s.parameters->microkernel_unroll : 1,
                                       prefetches});
  schedule_problem(s, parts.tail);
}

static SchedulingProblem open_loops(Scheduler *s, SchedulingProblem problem, Dims dims) {
  FOR_DIMS (dim, dims) problem = tile_dim(&s->cursor, problem, dim, 1);
  return problem;
}

// Tiles the reduction by about `max_depth` iterations, in source order.
static SchedulingProblem tile_reduction(Scheduler *s, const Contraction *c,
                                        SchedulingProblem problem, int64_t max_depth) {
  FOR_DIMS (dim, c->reduction_dims) {
    if (!problem.domains.count) break;
    const StatementDomain *domain = &problem.domains.items[0];
    double inner = multiply_extents(domain, c->reduction_dims & ~(DIM(dim + 1) - 1));
    int64_t extent = get_extent(domain, dim),
            size = balance_tile_size(extent, (int64_t)((double)max_depth / inner),
                                     inner == 1 ? s->parameters->microkernel_unroll : 1);
    if (size < extent || set_extent(domain->instances, dim) == DYNAMIC)
      problem = tile_dim(&s->cursor, problem, dim, size);
    if (size > 1) break;
  }
  return problem;
}

// The outermost of `dims` that gives each core a task, or else the one that gives the most tasks.
static int choose_parallel_dim(const StatementDomain *domain, const Contraction *c, Dims dims,
                               int cores) {
  int best = 0;
  int64_t max_tasks = 0;
  FOR_DIMS (dim, dims) {
    int64_t tasks = ceil_div(get_extent(domain, dim), dim == c->row ? c->rows : 1);
    if (max_tasks < cores && tasks > max_tasks) best = dim, max_tasks = tasks;
  }
  return best;
}

// A task has `blocks` register blocks of columns, and one of `row_tasks` parts of the other loop.
typedef struct {
  int64_t blocks, row_tasks;
} TaskGrid;

// The time that the cores take for the grid, relative to a perfect split without packing. `outer`
// is the dimension that is split besides the columns.
static double estimate_grid_time(const Scheduler *s, const Contraction *c,
                                 const StatementDomain *domain, int outer, TaskGrid grid,
                                 bool is_triangle) {
  Dims parallel_dims = get_free_dims(domain) & ~c->reduction_dims;
  int64_t extent = get_extent(domain, outer), column_extent = get_extent(domain, c->column),
          size = balance_tile_size(extent, ceil_div(extent, grid.row_tasks),
                                   outer == c->row ? c->rows : 1),
          columns = grid.blocks * get_block_columns(c);
  double rows =
             multiply_extents(domain, parallel_dims & ~c->right.dims & ~DIM(outer)) * (double)size,
         cores = s->target->cores,
         tasks = multiply_extents(domain, parallel_dims & c->right.dims & ~DIM(c->column)) *
                 (double)(ceil_div(extent, size) * ceil_div(column_extent, columns)),
         ideal = multiply_extents(domain, parallel_dims) / cores / rows / (double)columns,
         packing = (double)s->parameters->packing_cost * (2 / rows + 1 / (double)columns);
  if (!is_triangle) return (1 + packing) * ceil(tasks / cores) / ideal;
  // A triangle has half the tasks, or on average a quarter if it shrinks with an outer loop. The
  // threads wait for half of the last one.
  return (1 + packing) * (1 + (isl_set_dim(domain->instances, isl_dim_param) ? 2 : 1) / ideal);
}

// Splits the tasks further, in both dimensions, if the cores would else be idle for too long.
static TaskGrid refine_grid(const Scheduler *s, const Contraction *c, const StatementDomain *domain,
                            int outer, TaskGrid initial) {
  enum { MIN_GAIN_PERCENT = 3, MAX_REFINEMENT = 8 };
  bool is_triangle = is_non_rectangular(domain, DIM(c->column));
  TaskGrid best = initial;
  double best_time = estimate_grid_time(s, c, domain, outer, initial, is_triangle) *
                     (100 - MIN_GAIN_PERCENT) / 100;
  int64_t block_count = ceil_div(get_extent(domain, c->column), get_block_columns(c));
  for (int parts = 1; parts <= MIN(MAX_REFINEMENT, initial.blocks) && best_time > 1; parts++)
    for (int64_t rows = ceil_div(initial.row_tasks, 4); rows <= 2 * initial.row_tasks + 2; rows++) {
      TaskGrid grid = {balance_tile_size(block_count, ceil_div(initial.blocks, parts), 1), rows};
      double time = estimate_grid_time(s, c, domain, outer, grid, is_triangle);
      if (time < best_time) best = grid, best_time = time;
    }
  return best;
}

// Opens the loops over panels: the tiles of columns, and the other dimensions that they depend on.
static SchedulingProblem open_panel_loops(Scheduler *s, const Contraction *c,
                                          SchedulingProblem problem, int64_t blocks) {
  const StatementDomain *domain = &problem.domains.items[0];
  Dims parallel_dims = get_free_dims(domain) & ~c->reduction_dims,
       batch = parallel_dims & c->right.dims & ~DIM(c->column);
  if (!should_parallelize(s, problem)) {
    problem = open_loops(s, problem, batch);
    return tile_band(&s->cursor, problem, get_column_tiles(c, problem, blocks).schedule, blocks);
  }
  SCOPED VEC_OF(TileSpec, TileSpecs) tiles = {};
  FOR_DIMS (dim, batch) vec_push(&tiles, (TileSpec){schedule_from_dim(problem, dim), 1});
  int column_position = tiles.count;
  vec_push(&tiles, get_column_tiles(c, problem, blocks));
  Dims users = parallel_dims & ~c->right.dims;
  // A batch of unknown size may well be 1, so the other dimensions must give enough tasks too.
  Dims dynamic_dims = get_dynamic_dims(domain);
  for (int dim; (dim = __builtin_ctz(users)) != c->row && (dynamic_dims & DIM(dim));
       users &= ~DIM(dim)) {
    // Rows of unknown number may be too few to repay the packing of a panel.
    bool is_grouped = (users & ~DIM(dim)) == (dynamic_dims & DIM(c->row));
    vec_push(&tiles, (TileSpec){schedule_from_dim(problem, dim),
                                is_grouped ? s->parameters->contraction_task_items : 1,
                                .unit = is_grouped});
  }
  int outer = choose_parallel_dim(domain, c, users, s->target->cores);
  double panels = multiply_extents(domain, batch & ~dynamic_dims) *
                  (double)ceil_div(get_extent(domain, c->column), blocks * get_block_columns(c));
  int64_t cores = s->target->cores, extent = get_extent(domain, outer),
          tasks = (int64_t)((double)(s->parameters->contraction_tasks_per_core * cores) / panels);
  tasks = MAX(
      MIN(tasks, (int64_t)multiply_extents(domain, users) / s->parameters->contraction_task_rows),
      ceil_div(cores, (int64_t)panels));
  if (tasks > cores) tasks -= tasks % cores;
  if (!dynamic_dims && cores >= s->parameters->many_cores) {
    TaskGrid grid = refine_grid(s, c, domain, outer, (TaskGrid){blocks, tasks});
    tiles.items[column_position].size = grid.blocks;
    tasks = grid.row_tasks;
  }
  bool is_dynamic = dynamic_dims & DIM(outer);
  if (outer != c->row && is_dynamic) tasks = extent;
  if (tasks > 1 || is_dynamic)
    vec_push(&tiles, (TileSpec){schedule_from_dim(problem, outer),
                                balance_tile_size(extent, ceil_div(extent, tasks),
                                                  outer == c->row ? c->rows : 1),
                                .unit = is_dynamic && outer == c->row ? c->rows : 0});
  return open_parallel_tiles(s, problem, tiles.span, true);
}

// Whether no two elements of the result are the same, and nothing else orders the instances.
static bool has_independent_elements(SchedulingProblem problem, Dims reduction_dims) {
  FOR_DIMS (dim, get_free_dims(&problem.domains.items[0]) & ~reduction_dims)
    if (!find_axis(problem, (AxisSearch){AXIS_PARALLEL, &(Dims){DIM(dim)}})) return false;
  return true;
}

bool schedule_contraction(Scheduler s, SchedulingProblem problem) {
  const TuningParameters *parameters = s.parameters;
  const StatementDomain *domain = &problem.domains.items[0];
  Contraction c;
  if (!problem_is_reduction(problem) || !find_contraction(&s, *domain, &c) ||
      !has_independent_elements(problem, c.reduction_dims) ||
      !can_peel_tiles(domain, c.reduction_dims))
    return false;
  bool prefetches = estimate_footprint(problem, nullptr) > (double)s.target->l2_bytes;
  int64_t columns = get_block_columns(&c), step_bytes = 0;
  FOR_EACH (operand, c.right) step_bytes += columns * type_get_storage_size(operand.value->type);
  int64_t capacity = s.target->l2_bytes * parameters->panel_l2_percent / 100 / step_bytes,
          depth = MIN(ceil_div(parameters->panel_depth, c.right.count),
                      (int64_t)multiply_extents(domain, c.reduction_dims)),
          blocks = balance_tile_size(ceil_div(get_extent(domain, c.column), columns),
                                     MIN(capacity / depth, parameters->max_panel_blocks), 1);
  // With few rows, packing is bound by memory. A wide, shallow panel reads it in long runs.
  Dims users = get_free_dims(domain) & ~c.reduction_dims & ~c.right.dims;
  if (multiply_extents(domain, users) <= 4 * (double)parameters->max_block_rows &&
      is_streamed(&s, domain, &c, &c.right, c.column)) {
    int64_t count = ceil_div(get_extent(domain, c.column), columns),
            per_core = ceil_div(count, s.is_threaded ? 1 : s.target->cores);
    blocks = MAX(blocks, balance_tile_size(count, MIN(per_core, parameters->max_panel_blocks), 1));
  }
  add_remark(&s, problem,
             "is a contraction: register blocks of %d x %lld, on packed panels of %lld columns",
             c.rows, (long long)columns, (long long)blocks * columns);
  allocate_temporaries(&s.cursor, problem);
  problem = open_panel_loops(&s, &c, problem, blocks);
  s.is_threaded = s.is_blocked = true;
  problem = tile_reduction(&s, &c, problem, MIN(capacity / blocks, parameters->max_panel_depth));
  problem = pack_block_operand(&s, problem, c.column, columns, c.row, false, true);
  if (problem.domains.count)
    problem = open_loops(&s, problem,
                         get_free_dims(&problem.domains.items[0]) & ~c.reduction_dims &
                             ~DIM(c.row) & ~DIM(c.column));
  if (problem.domains.count) schedule_strips(s, problem, &c, prefetches);
  return true;
}
