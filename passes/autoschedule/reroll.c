#include "passes/autoschedule/reroll.h"
#include "passes/codegen/address.h"
#include "passes/codegen/normalize.h"

typedef struct {
  Op *loop;
  Ops body; // without the terminator
  int factor;
} Unrolling;

static bool compute_access_steps(Op *op, Op *loop, IntVec *steps) {
  AffineAccess access;
  return affine_get_access(op, &access) &&
         compute_index_steps(applied_map_compose(op->module, access.index),
                             loop_get_induction(loop), steps);
}

// Whether `copy` accesses what `original` would, `number / factor` of an iteration later.
static bool is_advanced_access(Unrolling unrolling, Op *original, Op *copy, int number) {
  Address *first = get_access_address(original), *later = get_access_address(copy);
  SCOPED IntVec steps = {};
  if (!first || !later || first->memref != later->memref || first->type != later->type ||
      op_get_attr(copy, "weft.checked") || !compute_access_steps(original, unrolling.loop, &steps))
    return false;
  FOR_EACH (step, steps) {
    int64_t distance = size_mul(step, affine_for_get_step(unrolling.loop));
    Subscript from = first->subscripts[step_index], to = later->subscripts[step_index];
    if (distance == DYNAMIC || distance % unrolling.factor || from.base != to.base ||
        to.offset - from.offset != distance / unrolling.factor * number)
      return false;
  }
  return true;
}

static bool have_same_attributes(Op *a, Op *b) {
  FOR_EACH (attr, a->attrs)
    if (op_get_attr(b, attr.name) != attr.value) return false;
  return a->attrs.count == b->attrs.count;
}

// `mapping` takes the values of the first copy to those of this one.
static bool is_copy(Unrolling unrolling, Op *original, Op *copy, int number, Map *mapping) {
  bool is_store = op_is(original, &affine_store), is_load = op_is(original, &affine_load);
  if (original->def != copy->def || original->results.count != copy->results.count) return false;
  if (is_load || is_store ? !is_advanced_access(unrolling, original, copy, number)
                          : !op_has(original, TRAIT_PURE) || original->regions.count ||
                                original->operands.count != copy->operands.count ||
                                !have_same_attributes(original, copy))
    return false;
  // Of an access, only the stored value is no part of the address.
  FOR_EACH (operand,
            is_load || is_store ? SLICE(original->operands, 0, is_store) : original->operands)
    if (operand == loop_get_induction(unrolling.loop) ||
        remap_value(mapping, operand) != op_get_operand(copy, operand_index))
      return false;
  FOR_EACH (result, original->results) {
    if (result->type != copy->results.items[result_index]->type) return false;
    map_set(mapping, result, copy->results.items[result_index]);
  }
  return true;
}

// The first copy is compared with itself, which tests what each of its ops must satisfy alone.
static bool is_unrolled(Unrolling unrolling) {
  int length = unrolling.body.count / unrolling.factor;
  SCOPED_MAP mapping = {};
  FOR_EACH (op, unrolling.body)
    if (!is_copy(unrolling, unrolling.body.items[op_index % length], op, op_index / length,
                 &mapping))
      return false;
  return true;
}

static void reroll_loop(Unrolling unrolling) {
  Op *loop = unrolling.loop;
  Module *module = loop->module;
  int length = unrolling.body.count / unrolling.factor;
  for (int i = unrolling.body.count - 1; i >= length; i--) op_erase(unrolling.body.items[i]);
  normalize_loop(loop);
  affine_for_set_bounds(loop, affine_for_get_lower(loop),
                        scale_bound(affine_for_get_upper(loop), unrolling.factor), 1);
  FOR_EACH (op, SLICE(unrolling.body, 0, length)) {
    AffineAccess access;
    SCOPED IntVec steps = {};
    SCOPED AffineExprVec subscripts = {};
    if (!affine_get_access(op, &access)) continue;
    compute_access_steps(op, loop, &steps);
    FOR_EACH (step, steps)
      vec_push(&subscripts,
               expr_add(expr_get_dim(module->ctx, step_index),
                        expr_apply_constant(EXPR_MUL, expr_get_dim(module->ctx, steps.count),
                                            step / unrolling.factor - step)));
    AppliedMap inputs = applied_map_join(
        module, access.index, applied_map_from_values(module, VALUES(loop_get_induction(loop))));
    affine_access_set(
        op, access.memref,
        applied_map_compose(module, applied_map_chain(module, inputs, subscripts.span)));
  }
  // Normalization computes the old counter for subscripts that have now been composed.
  if (op_is(op_get_body(loop)->first, &affine_apply) && op_is_unused(op_get_body(loop)->first))
    op_erase(op_get_body(loop)->first);
}

void reroll_loops(Op *function) {
  SCOPED OpVec loops = {};
  collect_preorder(function, &affine_for, &loops);
  FOR_EACH (loop, loops) {
    if (!can_scale_bounds(loop) || loop->results.count || !can_normalize(loop)) continue;
    SCOPED OpVec body = {};
    int store_count = 0;
    FOR_OPS (op, op_get_body(loop)) {
      store_count += op_is(op, &affine_store);
      if (op->next) vec_push(&body, op);
    }
    for (Unrolling unrolling = {loop, body.span, store_count}; unrolling.factor > 1;
         unrolling.factor--)
      if (store_count % unrolling.factor == 0 && body.count % unrolling.factor == 0 &&
          is_unrolled(unrolling)) {
        reroll_loop(unrolling);
        break;
      }
  }
}
