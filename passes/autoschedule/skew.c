#include "passes/autoschedule/skew.h"

// The minimum shift of each domain that leaves no distance negative; null if there is none.
static int64_t *find_shifts(SchedulingProblem problem, PartialSchedule schedule,
                            int64_t max_shift) {
  SCOPED IntVec distances = {};
  FOR_EACH (edge, problem.edges) {
    vec_push(&distances,
             compute_pairs_distance(edge.pairs, schedule[edge.from], schedule[edge.to]).min);
    if (LAST(distances) < -max_shift) return nullptr;
  }
  int64_t *shifts = PER_DOMAIN(problem, int64_t);
  for (int round = 0; round <= problem.domains.count; round++) {
    bool has_converged = true;
    FOR_EACH (edge, problem.edges) {
      int64_t needed = shifts[edge.from] - distances.items[edge_index];
      has_converged &= needed <= shifts[edge.to];
      shifts[edge.to] = MAX(shifts[edge.to], needed);
    }
    if (has_converged) return shifts;
  }
  return nullptr;
}

SkewedSchedule find_skew(const TuningParameters *parameters, SchedulingProblem problem,
                         PartialSchedule time, PartialSchedule space) {
  int64_t max_slope = parameters->max_skew, max_shift = parameters->max_shift;
  if (!space ||
      !find_shifts(problem, skew_schedule(problem, space, max_slope, time, nullptr), max_shift))
    return (SkewedSchedule){};
  for (int64_t slope = 0; slope <= max_slope; slope++) {
    int64_t *shifts =
        find_shifts(problem, skew_schedule(problem, space, slope, time, nullptr), max_shift);
    if (shifts) return (SkewedSchedule){skew_schedule(problem, space, slope, time, shifts), slope};
  }
  return (SkewedSchedule){};
}
