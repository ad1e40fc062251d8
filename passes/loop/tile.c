// Tiling and strip-mining.
//
//   for i = 0 to n            for it = 0 to n step 4
//     for j = 0 to i    =>      for jt = 0 to it + 3 step 4
//       body                      for i = it to min(it + 4, n)
//                                   for j = jt to min(jt + 4, i)
//                                     body
//
// Legal if no dependence runs backwards in any loop of the band, so always for a single loop.
#include "passes/analysis/mod_ref.h"
#include "passes/codegen/address.h"
#include "passes/codegen/scan.h"
#include "passes/codegen/unroll.h"
#include "passes/loop/band.h"
#include <math.h>

enum { MAX_TILE_SIZE = 1 << 24, MAX_STEP = 1 << 24, DEFAULT_TILE_SIZE = 32 };

// Runs a copy of the point loops without min and max bounds where the tile is full.
static void separate_full_tiles(Aliases *aliases, Ops outer_loops, Ops point_loops) {
  Op *points = point_loops.items[0];
  SCOPED OpVec full = {}, applies = {};
  hoist_semi_affine_bounds(point_loops, &applies);
  Op *previous = points->prev;
  Builder b = builder_before(points);
  band_collect(build_clone(&b, points, nullptr), &full);
  FOR_EACH (tile_loop, outer_loops) {
    AppliedMap start =
        applied_map_from_values(b.block->module, VALUES(loop_get_induction(tile_loop)));
    Op *loop = full.items[tile_loop_index];
    affine_for_set_bounds(loop, start, shift_last_subscript(start, affine_for_get_step(tile_loop)),
                          affine_for_get_step(loop));
  }
  SCOPED_SCOP *scop = scop_new(aliases, full.items[0], points);
  isl_set *box = scop_add(scop, OPS(op_get_body(full.items[outer_loops.count - 1])->last))->domain,
          *tile = scop_add(scop, OPS(op_get_body(LAST(point_loops))->last))->domain;
  isl_set *differences = isl_set_union(isl_set_subtract(COPY(box), COPY(tile)),
                                       isl_set_subtract(COPY(tile), COPY(box)));
  isl_set *is_full = KEEP(scop, isl_set_coalesce(isl_set_complement(isl_set_params(differences))));
  Scan start = scan_start(scop), partial = {}, inside = {};
  if (!scop->is_approximate && isl_set_is_empty(is_full) == isl_bool_false)
    inside = scan_if(&start, is_full, &partial);
  if (partial.b.block && !scop_has_failed(scop)) {
    op_move_before(full.items[0], inside.b.block->last);
    op_move_before(points, partial.b.block->last);
  } else {
    while (points->prev != previous) op_erase(points->prev);
  }
  restore_semi_affine_bounds(point_loops, applies.span);
}

// Returns why it did not, or null.
static const char *tile_loops(Aliases *aliases, Ops band, Ints sizes, bool separates) {
  FOR_EACH (loop, band)
    if (affine_for_get_step(loop) > MAX_STEP) return "a step is too large";
  if (band.count == 1) {
    label_tile_loop(band.items[0], loop_strip_mine(band.items[0], sizes.items[0], separates).outer);
    return nullptr;
  }
  SCOPED BandLevelVec levels = {};
  SCOPED OpVec loops = {};
  FOR_EACH (loop, band)
    vec_push(&levels, (BandLevel){loop_index, sizes.items[loop_index] * affine_for_get_step(loop)});
  for (int depth = 0; depth < band.count; depth++) vec_push(&levels, (BandLevel){depth});
  const char *obstacle = band_check_schedule(aliases, band, levels.span);
  if (obstacle) return obstacle;
  if (!band_apply_schedule(aliases, band, levels.span, &loops))
    return "a tile's bounds would not be affine";
  if (separates && loops.count)
    separate_full_tiles(aliases, SLICE(loops.span, 0, band.count), DROP(loops.span, band.count));
  return nullptr;
}

// The edge of a cube of iterations whose blocks of all the arrays fit in the cache.
static int64_t fit_size_to_cache(Ops band, int64_t kibibytes) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(band.items[0]);
  for (int64_t size = 1024; size > 2; size /= 2) {
    double bytes = 0;
    FOR_EACH (entry, mod_ref.list) {
      Type *type = entry.memref ? entry.memref->type : nullptr;
      if (type)
        bytes += (double)type_get_storage_size(type->element) *
                 pow((double)size, MIN(type_get_rank(type), band.count));
    }
    if (bytes <= 1024 * (double)kibibytes) return bytes ? size : DEFAULT_TILE_SIZE;
  }
  return 2;
}

static void choose_sizes(Pass *pass, Ops band, IntVec *sizes) {
  Ints given = pass_has(pass, "tile-size") ? NO_INTS : pass_ints(pass, "tile-sizes");
  int64_t default_size = pass_has(pass, "tile-size")
                             ? pass_int(pass, "tile-size")
                             : fit_size_to_cache(band, pass_int(pass, "cache-size"));
  vec_append(sizes, SLICE(given, 0, MIN(given.count, band.count)));
  while (!given.count && sizes->count < band.count) vec_push(sizes, default_size);
}

// Tiles as many of the outer loops as it may, unless that is only one of several.
static void tile_nest(Pass *pass, Aliases *aliases, Op *nest) {
  SCOPED OpVec band = {};
  SCOPED IntVec sizes = {};
  band_collect(nest, &band);
  if (!band.count) vec_push(&band, nest);
  choose_sizes(pass, band.span, &sizes);
  int min_count = pass_has_loop_selection(pass) ? sizes.count : MIN(sizes.count, 2);
  for (int count = sizes.count; count >= min_count; count--) {
    const char *obstacle =
        tile_loops(aliases, SLICE(band.span, 0, count), sizes.span, pass_flag(pass, "separate"));
    if (obstacle) {
      pass_decline(pass, nest, "%d loops not tiled: %s", count, obstacle);
      if (obstacle == too_complex) return;
      continue;
    }
    pass_remark(pass, nest, "tiled %d loop%s", count, count == 1 ? "" : "s");
    pass_count(pass, "nests tiled");
    return;
  }
}

static bool check_sizes(Pass *pass, Op *function, const char *option) {
  FOR_EACH (size, pass_ints(pass, option))
    if (size < 1 || size > MAX_TILE_SIZE)
      return report_error_at(pass->ctx, function->loc, "%s: '%s' must be from 1 to %d",
                             pass->def->name, option, MAX_TILE_SIZE);
  return true;
}

static bool run_tile(Pass *pass, Op *function) {
  if (!check_sizes(pass, function, "tile-size") || !check_sizes(pass, function, "tile-sizes"))
    return false;
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec nests = {};
  collect_nests(pass, function, &nests);
  FOR_EACH (nest, nests) tile_nest(pass, aliases, nest);
  return true;
}

static bool run_stripmine(Pass *pass, Op *function) {
  if (!check_sizes(pass, function, "size")) return false;
  SCOPED OpVec nests = {};
  collect_nests(pass, function, &nests);
  FOR_EACH (loop, nests) {
    const char *obstacle =
        tile_loops(nullptr, OPS(loop), INTS(pass_int(pass, "size")), pass_flag(pass, "separate"));
    if (obstacle) {
      pass_decline(pass, loop, "not strip-mined: %s", obstacle);
      continue;
    }
    pass_remark(pass, loop, "strip-mined");
    pass_count(pass, "loops strip-mined");
  }
  return true;
}

const PassDef tile_pass = {
    "affine-loop-tile", "Runs perfect nests tile by tile.",
    OPTIONS({"tile-size", OPTION_INT, nullptr, "One size for all loops"},
            {"tile-sizes", OPTION_INTS, nullptr, "A size for each outer loop that is to be tiled"},
            {"cache-size", OPTION_INT, "512",
             "Without sizes, the KiB that a tile's data should fit in"},
            {"separate", OPTION_FLAG, nullptr, "Give full tiles loops of their own"},
            LOOP_SELECTION_OPTION),
    true, run_tile};

const PassDef stripmine_pass = {
    "affine-loop-stripmine", "Splits outermost loops into strips.",
    OPTIONS({"size", OPTION_INT, "32", "The iterations in a strip"},
            {"separate", OPTION_FLAG, nullptr, "Give full strips a loop of their own"},
            LOOP_SELECTION_OPTION),
    true, run_stripmine};
