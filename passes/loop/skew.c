// Skewing a loop by the one around it, so that the two can be tiled or interchanged.
//
//   for i = 0 to n          for i = 0 to n
//     for j = 0 to m  =>      for k = i to i + m
//       body(i, j)              body(i, k - i)
//
// Always legal: the iterations keep their order.
#include "passes/loop/band.h"

enum { MAX_FACTOR = 1 << 16, MAX_INFERRED_FACTOR = 8 };

// Finds the minimum factor with which no dependence has a negative distance in either loop.
static const char *find_factor(Aliases *aliases, Ops band, int64_t *factor) {
  const char *obstacle = nullptr;
  for (*factor = 0; *factor <= MAX_INFERRED_FACTOR && obstacle != too_complex; ++*factor) {
    BandLevel interchanged[] = {{1, .skew = *factor}, {0}};
    obstacle = band_check_schedule(aliases, band, (BandLevels){interchanged, 2});
    if (!obstacle) return *factor ? nullptr : "the loops can be interchanged as they are";
  }
  return obstacle;
}

static bool skew_nest(Pass *pass, Aliases *aliases, Op *nest) {
  SCOPED OpVec band = {};
  band_collect(nest, &band);
  if (band.count < 2)
    return pass_decline(pass, nest,
                        "not skewed: there are not 2 perfectly nested loops without iter_args");
  band.count = 2;
  int64_t factor = pass_int(pass, "factor");
  const char *obstacle = factor ? nullptr : find_factor(aliases, band.span, &factor);
  if (obstacle) return pass_decline(pass, nest, "not skewed: %s", obstacle);
  BandLevel levels[] = {{0}, {1, .skew = factor}};
  SCOPED OpVec loops = {};
  if (!band_apply_schedule(aliases, band.span, (BandLevels){levels, 2}, &loops))
    return pass_decline(pass, nest, "not skewed: the new bounds would not be affine");
  if (loops.count) compose_and_prune_nest(loops.items[0]);
  pass_remark(pass, nest, "skewed by %d", (int)factor);
  return true;
}

static bool run_pass(Pass *pass, Op *function) {
  if (pass_int(pass, "factor") < -MAX_FACTOR || pass_int(pass, "factor") > MAX_FACTOR)
    return report_error_at(pass->ctx, function->loc, "%s: 'factor' must be from -%d to %d",
                           pass->def->name, MAX_FACTOR, MAX_FACTOR);
  SCOPED OpVec nests = {};
  collect_nests(pass, function, &nests);
  return transform_loops(pass, function, nests.span, skew_nest, "nests skewed");
}

const PassDef skew_pass = {"affine-loop-skew",
                           "Adds a multiple of a nest's first induction variable to its second.",
                           OPTIONS({"factor", OPTION_INT, nullptr,
                                    "The multiple; if left out, the minimum that allows tiling"},
                                   LOOP_SELECTION_OPTION),
                           true, run_pass};
