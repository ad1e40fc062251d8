// Each point depends on the one to its left and the one above, as in Gauss-Seidel or edit distance,
// so only the points of a diagonal are independent. A tile is copied to a buffer whose rows are its
// diagonals. There it runs in vectors, for several time steps if there are any.
#include "passes/autoschedule/scheduler.h"
#include "passes/autoschedule/skew.h"
#include <stdlib.h>

typedef struct {
  int row, column; // the two innermost dimensions, which all domains share
  int64_t slope;   // a diagonal is `slope * row + column`
} Wavefront;

static PartialSchedule get_diagonals(SchedulingProblem problem, const Wavefront *w) {
  return skew_schedule(problem, schedule_from_dim(problem, w->column), w->slope,
                       schedule_from_dim(problem, w->row), nullptr);
}

static bool find_wavefront(const Scheduler *s, SchedulingProblem problem, Wavefront *w) {
  int depth = get_common_depth(problem.domains.items[0].statement, LAST(problem.domains).statement);
  *w = (Wavefront){depth - 2, depth - 1};
  FOR_EACH (domain, problem.domains) {
    const Access *store = &LAST(domain.statement->accesses);
    if (depth < 2 || statement_get_depth(domain.statement) != depth || !store->index ||
        isl_multi_aff_involves_locals(store->index) != isl_bool_false ||
        MIN(get_extent(&domain, w->row), get_extent(&domain, w->column)) <
            s->parameters->min_wavefront_extent ||
        get_stride(store, w->row) == STRIDE_NONE || (get_reduction_dims(&domain) & DIM(w->column)))
      return false;
  }
  SchedulingProblem plane = {
      problem.scop, problem.domains, {ARENA_NEW(&problem.scop->arena, Edge, problem.edges.count)}};
  bool has_recurrence = false;
  FOR_EACH (edge, problem.edges) {
    edge.pairs = restrict_to_same_iteration(problem.scop, edge.pairs, w->row);
    if (!edge.pairs) continue;
    plane.edges.items[plane.edges.count++] = edge;
    has_recurrence |=
        edge.from >= edge.to && restrict_to_same_iteration(problem.scop, edge.pairs, w->row + 1);
  }
  while (has_recurrence && w->slope < s->parameters->max_skew) {
    bool is_forward = compute_distance(plane, get_diagonals(problem, w)).min >= 0;
    // One more, and nothing on a diagonal depends on anything else there.
    w->slope++;
    if (is_forward) return true;
  }
  return false;
}

// From an element to its diagonal and row. Null unless the access takes single steps along two
// subscripts, the last ones.
static isl_multi_aff *compute_diagonal_layout(Scop *scop, const Wavefront *w,
                                              const Access *access) {
  int rank = access->index ? isl_multi_aff_size(access->index) : 0;
  if (rank < 2) return nullptr;
  isl_multi_aff *layout =
      KEEP(scop, isl_multi_aff_identity_on_domain_space(isl_space_set_alloc(scop->isl, 0, rank)));
  isl_aff *row = nullptr, *column = nullptr;
  for (int i = rank - 2; i < rank; i++) {
    int64_t down = get_coefficient(access, i, w->row),
            along = get_coefficient(access, i, w->column);
    if (down == DYNAMIC || along == DYNAMIC || llabs(down) + llabs(along) != 1) return nullptr;
    isl_aff *subscript = isl_multi_aff_get_at(layout, i);
    *(down ? &row : &column) = KEEP(scop, down + along > 0 ? subscript : isl_aff_neg(subscript));
  }
  if (!row || !column) return nullptr;
  layout =
      isl_multi_aff_set_at(COPY(layout), rank - 2, aff_combine(COPY(row), w->slope, COPY(column)));
  return KEEP(scop, isl_multi_aff_set_at(layout, rank - 1, COPY(row)));
}

typedef VEC_OF(TileSpec, TileSpecs) TileSpecVec;

// Tiles of the time steps and planes, if there are any, and then of the rows and the diagonals.
static bool choose_tiles(const Scheduler *s, SchedulingProblem problem, const Wavefront *w,
                         TileSpecVec *tiles) {
  const TuningParameters *parameters = s->parameters;
  const StatementDomain *domain = &problem.domains.items[0];
  Axis time = find_source_axis(problem, nullptr);
  bool has_time = time[0] < w->row;
  if (has_time) {
    int64_t steps = get_axis_extent(problem, time),
            height = MIN(steps / (2 * (int64_t)s->target->cores), parameters->max_time_tile);
    if (steps < parameters->min_time_tile || !axis_is_temporal(problem, time)) return false;
    vec_push(tiles,
             (TileSpec){schedule_from_axis(problem, time),
                        balance_tile_size(steps, MAX(height, parameters->min_time_tile), 1)});
    for (int dim = time[0] + 1; dim < w->row; dim++)
      if (get_extent(domain, dim) > 1)
        vec_push(tiles, (TileSpec){schedule_from_dim(problem, dim), parameters->tile_planes});
  }
  int64_t lanes = count_lanes(s->target, problem);
  vec_push(tiles, (TileSpec){schedule_from_dim(problem, w->row),
                             balance_tile_size(get_extent(domain, w->row),
                                               parameters->diagonal_vectors * lanes, lanes)});
  vec_push(tiles, (TileSpec){get_diagonals(problem, w), parameters->tile_diagonals});
  for (int i = 1; has_time && i < tiles->count; i++) {
    tiles->items[i].schedule =
        find_skew(parameters, problem, tiles->items[0].schedule, tiles->items[i].schedule).schedule;
    if (!tiles->items[i].schedule) return false;
  }
  return true;
}

// Whether all accesses to its memref stay near this one. A copy would else span the distance too.
static bool are_accesses_near(const Scheduler *s, SchedulingProblem tile, const Access *access) {
  FOR_EACH (domain, tile.domains)
    FOR_EACH (other, domain.statement->accesses) {
      if (other.memref != access->memref) continue;
      if (!other.index) return false;
      for (int i = 0; i < isl_multi_aff_size(other.index); i++) {
        int64_t offset = get_subscript_offset(tile.scop, &other, access, i);
        if (offset == DYNAMIC || llabs(offset) > s->parameters->max_shift) return false;
      }
    }
  return true;
}

static SchedulingProblem cache_diagonals(Scheduler *s, SchedulingProblem tile, const Wavefront *w) {
  SCOPED_MAP seen = {};
  FOR_EACH (domain, tile.domains)
    FOR_EACH (access, domain.statement->accesses) {
      isl_multi_aff *layout = compute_diagonal_layout(tile.scop, w, &access);
      if (layout && map_add(&seen, access.memref) && are_accesses_near(s, tile, &access))
        tile = cache_tile(s, tile, access.memref, layout);
    }
  return tile;
}

bool schedule_wavefront_vectorization(Scheduler s, SchedulingProblem problem) {
  Wavefront w;
  SCOPED TileSpecVec tiles = {};
  if (!find_wavefront(&s, problem, &w) || !choose_tiles(&s, problem, &w, &tiles)) return false;
  add_remark(&s, problem, "is vectorized along a wavefront, on skewed copies of %lld rows",
             (long long)tiles.items[tiles.count - 2].size);
  s.is_threaded = !should_parallelize(&s, problem);
  SchedulingProblem tile = open_wavefront_tiles(&s, problem, tiles.items[0], tiles.items[1]);
  FOR_EACH (inner, DROP(tiles.span, 2))
    tile = tile_band(&s.cursor, tile, restrict_schedule(problem, inner.schedule, tile), inner.size);
  tile = cache_diagonals(&s, tile, &w);
  for (int dim = 0; dim < w.row; dim++) tile = tile_dim(&s.cursor, tile, dim, 1);
  tile = tile_band(&s.cursor, tile, get_diagonals(tile, &w), 1);
  tile = vectorize_band(&s.cursor, tile, schedule_from_dim(tile, w.row),
                        (VectorSpec){count_lanes(s.target, problem), 1});
  s.preserves_source_order = true;
  schedule_problem(s, tile);
  return true;
}
