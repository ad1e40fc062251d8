// Starts each iteration's incoming DMAs one iteration early, into the other half of a doubled
// buffer, so that they overlap the computation.
//
//   affine.for %i = 0 to 8 {                  dma_start %A[0], %B[0], %tag[0]
//     dma_start %A[%i], %B, %tag              affine.for %i = 0 to 7 {
//     dma_wait %tag                     =>      dma_start %A[%i + 1], %B[(%i + 1) mod 2], ...
//     compute(%B)                               dma_wait %tag[%i mod 2]
//   }                                           compute(%B[%i mod 2])
//                                             }
//                                             dma_wait %tag[1]; compute(%B[1])
//
// Legal if the buffer carries nothing from one iteration to the next or out of the loop, and no
// iteration writes what the next one fetches. With an unknown trip count, conditions take the place
// of the epilogue.
#include "ir/dialects/dialects.h"
#include "passes/analysis/alias.h"
#include "passes/codegen/remap.h"
#include "passes/loop/passes.h"
#include "passes/manager/loop_selection.h"

enum { SOURCE, DESTINATION, TAG };

// The `length` elements from a row-major position on. Its map is null if it is not known.
typedef struct {
  AppliedMap start;
  int64_t length;
} Extent;

static bool is_strided_side(Op *dma, int which) {
  bool is_outgoing = type_get_space_number(affine_get_address(dma, SOURCE).memref->type) >
                     type_get_space_number(affine_get_address(dma, DESTINATION).memref->type);
  return affine_get_trailing_operands(dma).count > 1 &&
         which == (is_outgoing ? DESTINATION : SOURCE);
}

static int64_t get_constant(Value *value) { return mixed_fold(mixed_from_value(value)).constant; }

// From the first element that an address touches to just past the last, or DYNAMIC.
static int64_t get_access_length(Op *op, int which) {
  AffineAccess access;
  if (affine_get_access(op, &access)) {
    Type *type = access.value->type;
    return type == access.memref->type->element ? 1
           : type_get_rank(type) == 1           ? LAST(type->shape)
                                                : DYNAMIC;
  }
  if (!op_is(op, &affine_dma_start) || which == TAG) return 1;
  Values counts = affine_get_trailing_operands(op);
  int64_t count = get_constant(counts.items[0]);
  if (!is_strided_side(op, which)) return count;
  int64_t stride = get_constant(counts.items[1]), run_pass = get_constant(counts.items[2]);
  return count < 1 || stride < 0 || run_pass < 1
             ? DYNAMIC
             : size_add(size_mul((count - 1) / run_pass, stride), run_pass);
}

static Extent get_access_extent(Op *op, int which) {
  AffineAddress address = affine_get_address(op, which);
  Type *type = address.memref->type;
  if (type->layout || !type_has_static_shape(type) || get_access_length(op, which) < 1)
    return (Extent){};
  AffineExpr *position = expr_get_constant(type->ctx, 0);
  FOR_EACH (size, type->shape)
    position = expr_add(expr_apply_constant(EXPR_MUL, position, size),
                        expr_get_dim(type->ctx, size_index));
  return (Extent){applied_map_chain(op->module, address.index, EXPRS(position)),
                  get_access_length(op, which)};
}

// How far `b` starts behind `a`.
static Interval compute_offset(Module *module, Extent a, Extent b) {
  if (!a.start.map || !b.start.map) return ANY_INTEGER;
  AffineExpr *offset = expr_sub(expr_get_dim(module->ctx, 1), expr_get_dim(module->ctx, 0));
  AppliedMap both = applied_map_join(module, a.start, b.start);
  return applied_map_get_interval(applied_map_chain(module, both, EXPRS(offset)), 0);
}

// The map with the induction variable replaced by `induction`, a map with one result.
static AppliedMap substitute_iteration(Op *loop, AppliedMap applied, AppliedMap induction) {
  if (!applied.map) return applied;
  return applied_map_substitute(loop->module, applied, loop_get_induction(loop), induction);
}

static AppliedMap get_next_iteration(Op *loop) {
  AffineExpr *next = expr_apply_constant(EXPR_ADD, expr_get_dim(op_get_context(loop), 0),
                                         affine_for_get_step(loop));
  return applied_map_chain(loop->module,
                           applied_map_from_values(loop->module, VALUES(loop_get_induction(loop))),
                           EXPRS(next));
}

// The wait that follows a start in its block, or null.
static Op *find_matching_wait(Op *start) {
  AffineAddress tag = affine_get_address(start, TAG);
  AppliedMap index = applied_map_compose(start->module, tag.index);
  for (Op *op = start->next; op; op = op->next)
    if (op_is(op, &affine_dma_wait) && affine_get_address(op, 0).memref == tag.memref &&
        applied_map_equal(applied_map_compose(op->module, affine_get_address(op, 0).index), index))
      return op;
  return nullptr;
}

// Whether it is an allocation that only affine addresses in the loop use, from `start` on.
static bool is_private(Op *loop, Op *start, Value *buffer) {
  if (!op_is(buffer->op, &memref_alloc) || buffer->type->layout) return false;
  FOR_EACH (size, buffer->op->operands)
    if (value_is_inside(size, loop)) return false;
  FOR_USES (use, buffer) {
    Op *top = op_find_ancestor_in(use->user, op_get_body(loop));
    if (op_is(use->user, &memref_dealloc)) continue;
    if (!top || op_is_before(top, start) || !affine_count_addresses(use->user) ||
        op_get_part(use->user, "value") == buffer)
      return false;
  }
  return true;
}

static bool reads_at(Op *op, int which) {
  return op->results.count || (op_is(op, &affine_dma_start) && which == SOURCE);
}

// An op that may read from the buffer what the transfer has not just put there, or null.
static Op *find_stale_read(Op *loop, Op *start) {
  Value *buffer = affine_get_address(start, DESTINATION).memref;
  if (value_is_inside(buffer, loop)) return nullptr;
  Extent filled =
      is_strided_side(start, DESTINATION) ? (Extent){} : get_access_extent(start, DESTINATION);
  FOR_USES (use, buffer)
    for (int i = 0; i < affine_count_addresses(use->user); i++) {
      if (affine_get_address(use->user, i).position != use->index || !reads_at(use->user, i))
        continue;
      Extent read = get_access_extent(use->user, i);
      Interval offset = compute_offset(loop->module, filled, read);
      if (offset.low < 0 || offset.high > filled.length - read.length) return use->user;
    }
  return nullptr;
}

// Whether `op`, which writes the source, is disjoint from what the next iteration fetches.
static bool is_disjoint_from_next_fetch(Op *loop, Op *start, Op *op) {
  int which = op_is(op, &affine_dma_start) ? DESTINATION : 0;
  Value *source = affine_get_address(start, SOURCE).memref;
  if (!affine_count_addresses(op) || affine_get_address(op, which).memref != source ||
      !op_is_before(start, op_find_ancestor_in(op, op_get_body(loop))))
    return false;
  Extent fetched = get_access_extent(start, SOURCE), written = get_access_extent(op, which);
  fetched.start = substitute_iteration(loop, fetched.start, get_next_iteration(loop));
  Interval offset = compute_offset(loop->module, written, fetched);
  return offset.low >= written.length || offset.high <= -fetched.length;
}

// All transfers end in the iteration that starts them, so a wait changes nothing but its tag.
static Op *find_source_write(Aliases *aliases, Op *loop, Op *start) {
  Value *source = affine_get_address(start, SOURCE).memref;
  WALK (op, loop) {
    SCOPED EffectVec effects = {};
    op_collect_own_effects(op, &effects);
    FOR_EACH (effect, effects)
      if ((effect.kinds & (EFFECT_WRITE | EFFECT_FREE)) &&
          (effect.memref || !op_is(op, &affine_dma_wait)) &&
          may_alias(aliases, effect.memref, source) &&
          !is_disjoint_from_next_fetch(loop, start, op))
        return op;
  }
  return nullptr;
}

static bool is_known_ahead(Op *loop, Op *start) {
  if (value_is_inside(affine_get_address(start, SOURCE).memref, loop)) return false;
  for (int i = SOURCE; i <= TAG; i++)
    FOR_EACH (operand,
              applied_map_compose(loop->module, affine_get_address(start, i).index).operands)
      if (operand != loop_get_induction(loop) && value_is_inside(operand, loop)) return false;
  FOR_EACH (count, affine_get_trailing_operands(start))
    if (value_is_inside(count, loop) && !value_get_constant(count)) return false;
  return true;
}

static bool can_start_early(Pass *pass, Aliases *aliases, Op *loop, Op *start) {
  Value *buffer = affine_get_address(start, DESTINATION).memref,
        *tag = affine_get_address(start, TAG).memref;
  int line = start->loc.line;
  if (!is_private(loop, start, buffer) || !is_private(loop, start, tag) || buffer == tag)
    return pass_decline(pass, loop, "the buffer or tag of the DMA at line %d is used elsewhere",
                        line);
  FOR_USES (use, tag)
    if (use->user != start && use->user != find_matching_wait(start) &&
        !op_is(use->user, &memref_dealloc))
      return pass_decline(pass, loop, "the DMA at line %d shares its tag with line %d", line,
                          use->user->loc.line);
  if (!is_known_ahead(loop, start))
    return pass_decline(pass, loop, "the DMA at line %d depends on what the loop computes", line);
  Op *other = find_stale_read(loop, start);
  if (other)
    return pass_decline(pass, loop, "line %d may read what the DMA at line %d did not fetch",
                        other->loc.line, line);
  other = find_source_write(aliases, loop, start);
  return !other ||
         pass_decline(pass, loop, "line %d may write what the DMA at line %d fetches next",
                      other->loc.line, line);
}

static void double_buffer(Op *loop, Value *buffer) {
  Builder before = builder_before(loop), after = builder_after(loop);
  int rank = type_get_rank(buffer->type);
  AffineExpr *iteration =
      expr_apply_constant(EXPR_FLOORDIV, expr_get_dim(before.ctx, rank), affine_for_get_step(loop));
  SCOPED IntVec shape = {};
  SCOPED AffineExprVec indices = {};
  vec_push(&shape, 2);
  vec_append(&shape, buffer->type->shape);
  vec_push(&indices, expr_apply_constant(EXPR_MOD, iteration, 2));
  vec_append(&indices, affine_map_get_identity(before.ctx, rank)->results);
  Value *doubled = build_alloc(&before, &memref_alloc, type_with_shape(buffer->type, shape.span),
                               buffer->op->operands);
  BUILD(&after, &memref_dealloc, .operands = VALUES(doubled));
  redirect_accesses(loop, loop, buffer, doubled,
                    applied_map_from_values(loop->module, VALUES(loop_get_induction(loop))),
                    indices.span);
  while (buffer->first_use) op_erase(buffer->first_use->user);
  op_erase(buffer->op);
}

// Builds the DMA start for iteration `induction`; if `guarded`, under a test that the iteration
// exists.
static Op *build_start(Builder b, Op *loop, Op *start, AppliedMap induction, bool guarded) {
  Module *module = loop->module;
  if (guarded) {
    AppliedMap upper = affine_for_get_upper(loop);
    SCOPED AffineExprVec margin = {};
    SCOPED IntVec is_equality = {};
    for (int i = 1; i <= upper.map->results.count; i++) {
      vec_push(&margin,
               expr_apply_constant(EXPR_ADD,
                                   expr_sub(expr_get_dim(b.ctx, i), expr_get_dim(b.ctx, 0)), -1));
      vec_push(&is_equality, false);
    }
    AppliedMap set =
        applied_map_chain(module, applied_map_join(module, induction, upper), margin.span);
    Op *guard = build_affine_if(&b, integer_set_get(set.map, is_equality.span), set.operands,
                                NO_TYPES, false);
    b = builder_at_end(op_get_body(guard));
  }
  Op *early = build_clone(&b, start, nullptr);
  localize_applies(early);
  for (int i = SOURCE; i <= TAG; i++) {
    AffineAddress address = affine_get_address(early, i);
    affine_address_set(early, i, address.memref,
                       substitute_iteration(loop, address.index, induction));
  }
  return early;
}

// Peels the last iteration, and returns it as a separate loop.
static Op *split_last_iteration(Op *loop, int64_t trips) {
  Builder b = builder_after(loop);
  int64_t step = affine_for_get_step(loop);
  AppliedMap lower = affine_for_get_lower(loop);
  AppliedMap last = applied_map_chain(
      loop->module, lower,
      EXPRS(expr_apply_constant(EXPR_ADD, expr_get_dim(b.ctx, 0), (trips - 1) * step)));
  Op *epilogue = build_clone(&b, loop, nullptr);
  FOR_EACH (result, loop->results)
    value_replace_uses(result, epilogue->results.items[result_index]);
  op_set_group(epilogue, "inits", loop->results);
  affine_for_set_bounds(epilogue, last, affine_for_get_upper(loop), step);
  affine_for_set_bounds(loop, lower, last, step);
  return epilogue;
}

static void shift_starts(Op *loop, Ops starts) {
  int64_t trips = affine_for_get_trip_count(loop);
  SCOPED OpVec successors = {};
  FOR_EACH (start, starts) {
    double_buffer(loop, affine_get_address(start, DESTINATION).memref);
    double_buffer(loop, affine_get_address(start, TAG).memref);
  }
  FOR_EACH (start, starts) {
    build_start(builder_before(loop), loop, start, affine_for_get_lower(loop), trips == DYNAMIC);
    vec_push(&successors, build_start(builder_before(start), loop, start, get_next_iteration(loop),
                                      trips == DYNAMIC));
    op_erase(start);
  }
  if (trips == DYNAMIC) return;
  Op *epilogue = split_last_iteration(loop, trips);
  for (Op *op = op_get_body(loop)->first, *copy = op_get_body(epilogue)->first; op; op = op->next) {
    Op *next = copy->next;
    if (CONTAINS(successors, op)) op_erase(copy);
    copy = next;
  }
  affine_for_promote(epilogue);
}

static void pipeline_loop(Pass *pass, Aliases *aliases, Op *loop) {
  SCOPED OpVec incoming = {}, starts = {};
  FOR_OPS (op, op_get_body(loop))
    if (op_is(op, &affine_dma_start) &&
        type_get_space_number(affine_get_address(op, DESTINATION).memref->type) >
            type_get_space_number(affine_get_address(op, SOURCE).memref->type))
      vec_push(&incoming, op);
  if (!incoming.count && !pass_has_loop_selection(pass)) return;
  int64_t trips = affine_for_get_trip_count(loop);
  if (!incoming.count || trips == 0 || trips == 1 ||
      affine_for_get_lower(loop).map->results.count > 1) {
    pass_decline(pass, loop, "it needs an incoming DMA, one lower bound and several iterations");
    return;
  }
  WALK (op, loop)
    if (op_is(op, &memref_dma_start) || (op_is(op, &affine_dma_start) && !find_matching_wait(op))) {
      pass_decline(pass, loop, "the DMA at line %d may outlast its iteration", op->loc.line);
      return;
    }
  FOR_EACH (start, incoming)
    if (can_start_early(pass, aliases, loop, start)) vec_push(&starts, start);
  if (!starts.count) return;
  pass_remark(pass, loop, "started %d DMAs one iteration early", starts.count);
  pass_count(pass, "loops pipelined");
  shift_starts(loop, starts.span);
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec loops = {};
  collect_postorder(function, &affine_for, &loops);
  FOR_EACH (loop, loops)
    if (pass_selects_loop(pass, loop)) pipeline_loop(pass, aliases, loop);
  legalize_applies(function);
  return true;
}

const PassDef pipeline_pass = {"affine-pipeline-data-transfer",
                               "Double-buffers incoming DMAs and starts them one iteration early.",
                               OPTIONS(LOOP_SELECTION_OPTION), .per_function = true,
                               .run = run_pass};
