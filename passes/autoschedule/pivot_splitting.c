// Index-set splitting for an update that reads one row of its own array, the pivot, for all others:
//
//   for k, i, j: a[i][j] = f(a[i][j], a[k][j], ...)
//
// Within a step, the rows before and after the pivot are independent. Over a tile of steps, the
// pivots can run ahead if each is saved as the other rows would have read it. Those then take all
// the steps at once, as a contraction.
#include "passes/autoschedule/scheduler.h"

typedef struct {
  int access;                      // the position of the load
  int dim;                         // the dimension that goes through the rows
  isl_aff *read_row, *written_row; // the subscripts of the load and of the store
} Pivot;

// Whether some instances write the row that they read, and some do not.
static bool writes_pivot(Scop *scop, const StatementDomain *domain, Pivot pivot) {
  isl_set *same =
      KEEP(scop, isl_set_intersect(isl_aff_eq_set(COPY(pivot.read_row), COPY(pivot.written_row)),
                                   COPY(domain->instances)));
  return isl_set_is_empty(same) == isl_bool_false &&
         isl_set_is_equal(same, domain->instances) == isl_bool_false;
}

// Of the pivots that depend on just these free dimensions, finds that with the outermost rows.
static bool find_pivot(const Scheduler *s, SchedulingProblem problem, Dims dims, Pivot *best) {
  if (problem.domains.count != 1 || !problem.edges.count) return false;
  const StatementDomain *domain = &problem.domains.items[0];
  Access store = LAST(domain->statement->accesses);
  *best = (Pivot){.dim = MAX_DEPTH};
  FOR_EACH (load, domain->statement->accesses) {
    if (load.memref != store.memref || !load.index || !store.index) continue;
    for (int i = 0; i < isl_multi_aff_size(load.index); i++) {
      isl_aff *read_row = KEEP(problem.scop, isl_multi_aff_get_at(load.index, i)),
              *written_row = KEEP(problem.scop, isl_multi_aff_get_at(store.index, i));
      Dims rows = get_free_dims_in(domain, written_row);
      if (get_free_dims_in(domain, read_row) != dims || __builtin_popcount(rows) != 1 ||
          rows == dims)
        continue;
      Pivot pivot = {load_index, __builtin_ctz(rows), read_row, written_row};
      if (pivot.dim < best->dim && get_extent(domain, pivot.dim) >= s->parameters->min_pivot_rows &&
          writes_pivot(problem.scop, domain, pivot))
        *best = pivot;
    }
  }
  return best->read_row;
}

enum { MIN_TASK_ROWS = 24 };
enum { BEFORE, AMONG, AFTER, PART_COUNT };

// Splits by whether instances write a row before, among or after the `count` rows from `first` on.
static SchedulingProblem split_rows(Scheduler *s, SchedulingProblem problem, Pivot pivot,
                                    isl_aff *first, int64_t count,
                                    SchedulingProblem parts[PART_COUNT]) {
  Scop *scop = problem.scop;
  isl_aff *offset = aff_combine(COPY(first), -1, COPY(pivot.written_row));
  isl_set *before =
              KEEP(scop, aff_get_nonnegative_set(aff_add_constant(isl_aff_neg(COPY(offset)), -1))),
          *among = KEEP(scop, aff_get_range_set(COPY(offset), count)),
          *after = KEEP(scop, aff_get_nonnegative_set(aff_add_constant(offset, -count)));
  return split_index_sets(&s->cursor, problem, (Subsets[]){&before, &among, &after}, PART_COUNT,
                          parts);
}

// Whether the pivot is all that makes rows depend on each other, and each step takes them in order.
static bool can_save_pivot(const Scheduler *s, SchedulingProblem problem, int time, Pivot *pivot) {
  Scop *scop = problem.scop;
  if (!find_pivot(s, problem, DIM(time), pivot) ||
      isl_aff_plain_is_equal(pivot->read_row, schedule_from_dim(problem, time)[0]) != isl_bool_true)
    return false;
  FOR_EACH (edge, problem.edges) {
    isl_map *in_step = restrict_to_same_iteration(scop, edge.pairs, time + 1);
    if (in_step && compute_pairs_distance(in_step, pivot->written_row, pivot->written_row).min < 0)
      return false;
  }
  problem = problem_clone(problem);
  Statement *statement = problem.domains.items[0].statement =
      statement_clone(scop, problem.domains.items[0].statement);
  Access *load = &statement->accesses.items[pivot->access];
  load->memref = temporary_new(scop, load->memref->type->element, TEMPORARY_ARRAY);
  Distance distance = compute_distance(recompute_dependences(problem), &pivot->written_row);
  return !distance.min && !distance.max;
}

// Runs the pivots of each step in turn, and saves them before or after that.
static void schedule_pivots(Scheduler s, SchedulingProblem pivots, int time,
                            SchedulingProblem among) {
  SchedulingProblem step = tile_dim(&s.cursor, pivots, time, 1), rest = step;
  FOR_EACH (domain, step.domains) {
    SchedulingProblem part = get_domain_problem(step, domain_index);
    Scheduler inner = distribute_first(&s, &rest, part);
    inner.is_threaded |= find_domain(among, domain.name) < 0;
    schedule_problem(inner, part);
  }
}

// `rows` is how many of the other rows to take at a time, or 0 for all.
static void schedule_steps(Scheduler s, SchedulingProblem problem, TileRange steps, int64_t rows) {
  Pivot pivot;
  if (!can_save_pivot(&s, problem, steps.dim, &pivot)) {
    schedule_problem(s, problem);
    return;
  }
  SchedulingProblem parts[PART_COUNT];
  problem = split_rows(&s, problem, pivot, steps.first, steps.size, parts);
  SchedulingProblem readers = problem_join(problem, PROBLEMS(parts[BEFORE], parts[AFTER]));
  problem = snapshot_operand(&s.cursor, problem, readers, pivot.access);
  bool *is_pivot = PER_DOMAIN(problem, bool);
  FOR_EACH (domain, problem.domains) is_pivot[domain_index] = find_domain(readers, domain.name) < 0;
  SchedulingProblem pivots = problem_get_subset(problem, is_pivot);
  schedule_pivots(distribute_first(&s, &problem, pivots), pivots, steps.dim, parts[AMONG]);
  while (problem.domains.count) {
    SchedulingProblem part = get_domain_problem(problem, 0);
    Scheduler inner = distribute_first(&s, &problem, part);
    if (rows && should_parallelize(&s, part))
      part = open_parallel_tiles(&inner, part,
                                 TILE_SPECS({schedule_from_dim(part, pivot.dim), rows}), true);
    else if (rows)
      part = tile_dim(&inner.cursor, part, pivot.dim, rows);
    schedule_steps(inner, part, steps, 0);
  }
}

static bool schedule_step_tiles(Scheduler s, SchedulingProblem problem) {
  const TuningParameters *parameters = s.parameters;
  Axis time =
      s.is_blocked || problem_is_reduction(problem) ? nullptr : find_source_axis(problem, nullptr);
  Pivot pivot;
  if (!time || !problem_has_contraction(&s, problem) ||
      find_axis(problem, (AxisSearch){AXIS_PARALLEL}) ||
      !can_save_pivot(&s, problem, *time, &pivot))
    return false;
  int64_t unit = parameters->min_pivot_steps,
          steps =
              MIN(get_axis_extent(problem, time) / (8 * unit) * unit, parameters->max_pivot_steps);
  if (!steps) return false;
  // One thread runs the pivots while all others wait.
  if (s.target->cores >= parameters->many_cores) steps = ceil_div(steps, 2 * unit) * unit;
  int64_t rows = get_extent(&problem.domains.items[0], pivot.dim) / (8 * (int64_t)s.target->cores);
  add_remark(&s, problem,
             "saves its pivots for %lld steps, which makes the other rows a contraction",
             (long long)steps);
  allocate_temporaries(&s.cursor, problem);
  SchedulingProblem tile = tile_axis(&s.cursor, problem, time, steps);
  schedule_steps(
      s, tile,
      (TileRange){*time, get_tile_start(&s.cursor, problem.domains.items[0].statement), steps},
      s.target->cores < parameters->many_cores
          ? parameters->pivot_task_rows
          : MIN(ceil_div(MAX(rows, 1), MIN_TASK_ROWS) * MIN_TASK_ROWS,
                parameters->pivot_task_rows));
  return true;
}

bool schedule_pivot_splitting(Scheduler s, SchedulingProblem problem) {
  Pivot pivot;
  if (!find_pivot(&s, problem, 0, &pivot))
    return problem.domains.count == 1 && schedule_step_tiles(s, problem);
  add_remark(&s, problem, "has its index set split around the row that all others read");
  SchedulingProblem parts[PART_COUNT];
  problem = split_rows(&s, problem, pivot, pivot.read_row, 1, parts);
  schedule_problem(s, problem);
  return true;
}
