// Loop interchange.
//
//   for i = 0 to n            for j = 0 to n
//     for j = 0 to i + 1  =>    for i = j to n
//       body                      body
//
// Legal if every dependence still runs forwards in the outermost loop in which it moves at all.
#include "passes/loop/band.h"

static bool is_permutation(Ints order) {
  for (int i = 0; i < order.count; i++)
    if (!CONTAINS(order, i)) return false;
  return order.count > 0;
}

static bool interchange_nest(Pass *pass, Aliases *aliases, Op *nest) {
  Ints order = pass_ints(pass, "order");
  SCOPED OpVec band = {};
  band_collect(nest, &band);
  if (band.count < order.count)
    return pass_decline(
        pass, nest, "not interchanged: there are not %d perfectly nested loops without iter_args",
        order.count);
  band.count = order.count;
  SCOPED BandLevelVec levels = {};
  SCOPED OpVec loops = {};
  FOR_EACH (depth, order) vec_push(&levels, (BandLevel){(int)depth});
  const char *obstacle = band_check_schedule(aliases, band.span, levels.span);
  if (obstacle) return pass_decline(pass, nest, "not interchanged: %s", obstacle);
  if (band_is_rectangular(band.span))
    band_permute(band.span, order);
  else if (!band_apply_schedule(aliases, band.span, levels.span, &loops))
    return pass_decline(pass, nest, "not interchanged: the new bounds would not be affine");
  pass_remark(pass, nest, "interchanged");
  return true;
}

static bool run_pass(Pass *pass, Op *function) {
  if (!is_permutation(pass_ints(pass, "order")))
    return report_error_at(pass->ctx, function->loc,
                           "%s: 'order' must name each depth from 0 on once", pass->def->name);
  SCOPED OpVec nests = {};
  collect_nests(pass, function, &nests);
  return transform_loops(pass, function, nests.span, interchange_nest, "nests interchanged");
}

const PassDef interchange_pass = {
    "affine-loop-interchange", "Reorders the loops of perfect nests.",
    OPTIONS({"order", OPTION_INTS, "1,0", "The depths of the loops, in their new order"},
            LOOP_SELECTION_OPTION),
    true, run_pass};
