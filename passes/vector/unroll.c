// affine-loop-unroll: repeats a loop's body. Iterations keep their order, so it is always legal.
//
//   affine.for %i = 0 to 5 { f(%i) }  =>  affine.for %i = 0 to 4 step 2 { f(%i)  f(%i + 1) }  f(4)
#include "ir/core/limits.h"
#include "passes/vector/loops.h"

bool loop_is_innermost(Op *loop) {
  WALK (op, loop)
    if (op != loop && op_is(op, &affine_for)) return false;
  return true;
}

bool can_repeat_body(Pass *pass, Op *loop, int64_t copies) {
  int64_t size = 0;
  WALK (op, loop) size++;
  if (copies <= MAX_UNROLLED_OPS / size &&
      size_mul(2 * copies, affine_for_get_step(loop)) != DYNAMIC)
    return true;
  return pass_decline(pass, loop, "unrolling would make more than %d ops", MAX_UNROLLED_OPS);
}

static bool try_unroll_fully(Pass *pass, Op *loop) {
  int64_t trips = affine_for_get_trip_count(loop);
  if (trips != DYNAMIC && !can_repeat_body(pass, loop, trips)) return false;
  return loop_unroll_fully(loop) ||
         pass_decline(pass, loop, "its iterations are not known at compile time");
}

static bool unroll_loop_by_options(Pass *pass, Op *loop, int64_t factor) {
  int64_t trips = affine_for_get_trip_count(loop);
  bool unrolls_rest = pass_flag(pass, "cleanup-unroll");
  if (factor < 0 || trips == 1) return try_unroll_fully(pass, loop);
  if (trips != DYNAMIC && trips < factor) {
    if (unrolls_rest || pass_flag(pass, "unroll-up-to-factor")) return try_unroll_fully(pass, loop);
    return pass_decline(pass, loop, "it has fewer iterations than the factor");
  }
  if (factor == 1 || !can_repeat_body(pass, loop, factor)) return false;
  PeeledLoop parts = loop_peel_remainder(loop, factor);
  promote_single_iteration(loop_unroll_by(parts.groups, factor));
  if (parts.rest && unrolls_rest)
    loop_unroll_fully(parts.rest);
  else
    promote_single_iteration(parts.rest);
  return true;
}

static bool is_chosen(Pass *pass, Op *loop) {
  if (!pass_selects_loop(pass, loop)) return false;
  if (!pass_has(pass, "unroll-full-threshold"))
    return pass_has_loop_selection(pass) || loop_is_innermost(loop);
  int64_t trips = affine_for_get_trip_count(loop);
  return trips != DYNAMIC && trips <= pass_int(pass, "unroll-full-threshold");
}

// Returns whether it changed anything.
static bool unroll_chosen_loops(Pass *pass, Op *function, int64_t factor) {
  SCOPED OpVec loops = {}, chosen = {};
  collect_postorder(function, &affine_for, &loops);
  FOR_EACH (loop, loops)
    if (is_chosen(pass, loop)) vec_push(&chosen, loop);
  bool changed = false;
  FOR_EACH (loop, chosen) {
    if (!unroll_loop_by_options(pass, loop, factor)) continue;
    pass_remark(pass, loop, "unrolled this loop");
    pass_count(pass, "loops unrolled");
    changed = true;
  }
  return changed;
}

static bool run_unroll(Pass *pass, Op *function) {
  int64_t factor = pass_has(pass, "unroll-full-threshold") ? -1 : pass_int(pass, "unroll-factor");
  if (factor == 0 || factor < -1)
    return report_error_at(pass->ctx, function->loc, "unroll-factor must be positive, or -1");
  // With a factor, each round doubles at least the loops that run the rest.
  int64_t rounds = pass_int(pass, "unroll-num-reps");
  if (factor > 1 && rounds > MAX_UNROLL_ROUNDS)
    return report_error_at(pass->ctx, function->loc, "unroll-num-reps must be at most %d",
                           MAX_UNROLL_ROUNDS);
  while (rounds > 0 && unroll_chosen_loops(pass, function, factor)) rounds--;
  return true;
}

const PassDef unroll_pass = {
    "affine-loop-unroll", "Unrolls innermost loops, fully or by a factor.",
    OPTIONS(
        {"unroll-factor", OPTION_INT, "4", "Copies of the body; -1 for all iterations"},
        {"unroll-up-to-factor", OPTION_FLAG, nullptr, "Fully unroll loops shorter than the factor"},
        {"unroll-full-threshold", OPTION_INT, nullptr,
         "Fully unroll just the loops, at any depth, with at most this many iterations"},
        {"unroll-num-reps", OPTION_INT, "1", "Unroll the innermost loops this many times"},
        {"cleanup-unroll", OPTION_FLAG, nullptr, "Fully unroll the loop that runs the rest"},
        LOOP_SELECTION_OPTION),
    .per_function = true, .run = run_unroll};
