#include "passes/loop/band.h"
#include "passes/analysis/mod_ref.h"

enum { MAX_ACCESSES = 256, MAX_NEST_DEPTH = 12 };

void band_collect(Op *outer, OpVec *band) {
  for (Op *loop = outer; op_is(loop, &affine_for) && !loop->results.count;) {
    Block *body = op_get_body(loop);
    vec_push(band, loop);
    loop = body->first->next == body->last ? body->first : nullptr;
  }
}

void collect_nests(Pass *pass, Op *function, OpVec *nests) {
  for (Op *op = function; op;) {
    bool is_nest = op_is(op, &affine_for) && pass_selects_loop(pass, op);
    if (is_nest) vec_push(nests, op);
    op = is_nest ? walk_skip(op, function) : walk_next(op, function);
  }
}

bool transform_loops(Pass *pass, Op *function, Ops loops, LoopTransform *transform,
                     const char *statistic) {
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  FOR_EACH (loop, loops)
    if (pass_selects_loop(pass, loop) && transform(pass, aliases, loop))
      pass_count(pass, statistic);
  return true;
}

bool band_is_rectangular(Ops band) {
  FOR_EACH (loop, band)
    FOR_EACH (operand, loop->operands)
      if (value_is_inside(operand, band.items[0])) return false;
  return true;
}

void move_body(Op *loop, Block *to) {
  FOR_OPS (op, op_get_body(loop))
    if (op->next && op_get_body(loop) != to) op_move_before(op, to->last);
}

void band_permute(Ops band, Ints order) {
  Block *block = band.items[0]->block;
  Op *before = band.items[0]->next;
  FOR_EACH (loop, band) op_detach(loop);
  move_body(LAST(band), op_get_body(band.items[LAST(order)]));
  FOR_EACH (position, order) {
    op_insert(band.items[position], block, before);
    block = op_get_body(band.items[position]);
    before = block->last;
  }
}

static int get_loop_depth(Op *op) {
  int inner = 0;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (nested, block) {
        int depth = get_loop_depth(nested);
        inner = MAX(inner, depth);
      }
  return inner + op_is(op, &affine_for);
}

bool nest_is_within_model_limits(Op *nest) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(nest);
  return mod_ref.num_accesses <= MAX_ACCESSES && get_loop_depth(nest) <= MAX_NEST_DEPTH;
}

Statement *scop_add_body(Scop *scop, Op *loop) {
  SCOPED OpVec ops = {};
  FOR_OPS (op, op_get_body(loop))
    if (op->next || !op->prev) vec_push(&ops, op);
  return scop_add(scop, ops.span);
}

// Models the innermost body as one statement, and appends its dependences. The scop may have
// failed.
static Scop *create_band_model(Aliases *aliases, Ops band, DependenceVec *dependences) {
  Scop *scop = scop_new(aliases, band.items[0], band.items[0]);
  if (nest_is_within_model_limits(band.items[0]))
    scop_add_body(scop, LAST(band));
  else
    scop_set_error(scop);
  scop_compute_dependences(scop, dependences);
  return scop;
}

void find_carried_dependences(Aliases *aliases, Ops band, const char **reasons) {
  SCOPED DependenceVec dependences = {};
  SCOPED_SCOP *scop = create_band_model(aliases, band, &dependences);
  for (int depth = 0; depth < band.count; depth++) {
    reasons[depth] = nullptr;
    FOR_EACH (dependence, dependences)
      if (!reasons[depth] && !scop_has_failed(scop) &&
          dependence_is_carried(scop, &dependence, depth))
        reasons[depth] = dependence_to_text(&dependence);
    if (scop_has_failed(scop)) reasons[depth] = too_complex;
  }
}

static void append_levels(Cursor *cursor, SchedulingProblem *problem, const void *levels) {
  FOR_EACH (level, *(const BandLevels *)levels) {
    PartialSchedule axis = skew_schedule(*problem, schedule_from_dim(*problem, level.depth),
                                         level.skew, schedule_from_dim(*problem, 0), nullptr);
    *problem = tile_band(cursor, *problem, axis, MAX(level.tile_size, 1));
  }
}

const char *band_check_schedule(Aliases *aliases, Ops band, BandLevels levels) {
  SCOPED DependenceVec dependences = {};
  SCOPED_SCOP *scop = create_band_model(aliases, band, &dependences);
  return check_tree(scop, &dependences, (TreeBuilder){append_levels, &levels});
}

void label_tile_loop(Op *loop, Op *tile_loop) {
  Attr *label = op_get_attr(loop, LABEL_ATTR);
  if (label && label->kind == ATTR_STRING)
    op_set_attr(tile_loop, LABEL_ATTR,
                attr_get_string(label->ctx, intern_printf(label->ctx, "%s.tile", label->bytes)));
}

bool band_apply_schedule(Aliases *aliases, Ops band, BandLevels levels, OpVec *loops) {
  SCOPED OpVec body = {}, nests = {};
  FOR_OPS (op, op_get_body(LAST(band)))
    if (op->next) vec_push(&body, op);
  if (!regenerate_band(aliases, band, (OpLists){&body.span, 1},
                       (TreeBuilder){append_levels, &levels}, &nests))
    return false;
  if (nests.count) collect_preorder(nests.items[0], &affine_for, loops);
  loops->count = MIN(loops->count, levels.count);
  FOR_EACH (loop, *loops) {
    BandLevel level = levels.items[loop_index];
    (level.tile_size ? label_tile_loop : copy_discardable_attrs)(band.items[level.depth], loop);
  }
  return true;
}
