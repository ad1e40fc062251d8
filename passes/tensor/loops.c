// --convert-linalg-to-affine-loops, --convert-linalg-to-loops and
// --convert-linalg-to-parallel-loops.
//
//   linalg.add ins(%a, %b) outs(%c)   =>   affine.for %i = 0 to 8 {
//                                            %x = affine.load %a[%i]
//                                            %y = affine.load %b[%i]
//                                            affine.store (%x + %y), %c[%i]
//                                          }
//
// Always legal for an op on memrefs: the loops keep the order that defines its result. A loop
// becomes parallel only if its iterations are independent, whatever its iterator type says.
#include "ir/dialects/dialects.h"
#include "ir/dialects/reshape.h"
#include "passes/analysis/scop.h"
#include "passes/tensor/linalg.h"

typedef struct {
  Value *memref;
  AppliedMap index;
} Element;

static Op *build_loop(Builder *b, Mixed size, bool affine) {
  Module *module = b->block->module;
  AppliedMap upper =
      size.value ? applied_map_compose(module, applied_map_from_values(module, VALUES(size.value)))
                 : applied_map_from_constant(b->ctx, size.constant);
  if (affine && applied_map_is_valid(upper))
    return build_affine_for(b, applied_map_from_constant(b->ctx, 0), upper, 1, NO_VALUES);
  Value *lower = build_index(b, 0), *bound = build_mixed(b, size);
  return build_scf_for(b, lower, bound, build_index(b, 1), NO_VALUES);
}

static Mixed build_loop_size(Builder *b, Op *op, const Structured *s, int loop) {
  // A static size, from whichever operand knows it, helps the loop optimizer.
  FOR_EACH (map, s->maps) {
    int dim = INDEX_OF(map->results, expr_get_dim(b->ctx, loop));
    if (dim >= 0 && op_get_operand(op, map_index)->type->shape.items[dim] != DYNAMIC)
      return mixed_from_constant(op_get_operand(op, map_index)->type->shape.items[dim]);
  }
  int operand, dim;
  structured_find_loop_source(s, loop, &operand, &dim);
  Mixed size;
  return memref_find_size(op_get_operand(op, operand), dim, &size)
             ? mixed_fold(size)
             : mixed_from_value(build_dim(b, op_get_operand(op, operand), dim));
}

static Mixed build_expr(Builder *b, AffineExpr *expr, Values loops) {
  if (expr->kind == EXPR_CONSTANT) return mixed_from_constant(expr->value);
  if (expr->kind == EXPR_DIM) return mixed_from_value(loops.items[expr->value]);
  Mixed left = build_expr(b, expr->left, loops);
  return build_mixed_binary(b, expr->kind, left, build_expr(b, expr->right, loops));
}

static Element build_element(Builder *b, Value *memref, AffineMap *map, Values loops, bool affine) {
  Module *module = b->block->module;
  AppliedMap index = applied_map_compose(module, (AppliedMap){map, loops});
  if (affine && applied_map_is_valid(index)) return (Element){memref, index};
  SCOPED ValueVec indices = {};
  FOR_EACH (expr, map->results) vec_push(&indices, build_mixed(b, build_expr(b, expr, loops)));
  return (Element){memref, {nullptr, applied_map_new(module, map, indices.span).operands}};
}

static Value *build_element_load(Builder *b, Element at) {
  return at.index.map ? build_affine_load(b, at.memref->type->element, at.memref, at.index)
                      : build_load(b, at.memref, at.index.operands);
}

static void build_element_store(Builder *b, Value *value, Element at) {
  if (at.index.map)
    build_affine_store(b, value, at.memref, at.index);
  else
    build_store(b, value, at.memref, at.index.operands);
}

static void inline_body(Builder *b, Op *op, const Structured *s, Values loops, bool affine) {
  FOR_EACH (operand, op->operands) {
    Value *argument = structured_get_argument(s, operand_index);
    if (!argument->first_use) continue;
    bool is_loaded = operand->type->kind == TYPE_MEMREF;
    value_replace_uses(
        argument,
        is_loaded ? build_element_load(
                        b, build_element(b, operand, s->maps.items[operand_index], loops, affine))
                  : operand);
  }
  Op *yield = s->body->last;
  FOR_OPS (inner, s->body) {
    if (inner->def == &linalg_index)
      op_replace(inner, VALUES(loops.items[op_get_int(inner, "dim")]));
    else if (inner != yield)
      op_insert(inner, b->block, b->before);
  }
  FOR_EACH (init, s->inits)
    build_element_store(
        b, op_get_operand(yield, init_index),
        build_element(b, init, s->maps.items[s->inputs.count + init_index], loops, affine));
}

// Whether each iteration of `loop` has elements of the init to itself.
static bool partitions_init(Aliases *aliases, Op *op, const Structured *s, int position, int loop) {
  Value *init = op_get_operand(op, position);
  AffineMap *map = s->maps.items[position];
  if (!CONTAINS(map->results, expr_get_dim(op_get_context(op), loop)) ||
      !memref_has_distinct_elements(init))
    return false;
  FOR_EACH (other, op->operands)
    if (other->type->kind == TYPE_MEMREF && (other != init || s->maps.items[other_index] != map) &&
        may_alias(aliases, other, init))
      return false;
  FOR_OPS (inner, s->body)
    if (may_affect(aliases, inner, EFFECT_READ, init)) return false;
  return true;
}

static bool is_parallel_loop(Aliases *aliases, Op *op, const Structured *s, int loop) {
  if (!aliases || s->is_reduction.items[loop]) return false;
  FOR_OPS (inner, s->body)
    if (op_get_effect_kinds(inner) & ~EFFECT_READ) return false;
  for (int position = s->inputs.count; position < op->operands.count; position++)
    if (!partitions_init(aliases, op, s, position, loop)) return false;
  return true;
}

static Op *build_parallel_loops(Builder *b, Mixeds sizes) {
  SCOPED ValueVec lower = {}, upper = {}, steps = {};
  Value *zero = build_index(b, 0), *one = build_index(b, 1);
  FOR_EACH (size, sizes) {
    vec_push(&lower, zero);
    vec_push(&upper, build_mixed(b, size));
    vec_push(&steps, one);
  }
  Op *loop = build_grouped(b, (OpState){&scf_parallel},
                           GROUPS(lower.span, upper.span, steps.span, NO_VALUES));
  Builder body =
      builder_at_end(region_add_block(loop->regions.items[0], values_get_types(lower.span)));
  BUILD(&body, &scf_reduce);
  return loop;
}

// With `aliases`, each run of parallel loops becomes one scf.parallel.
static void lower_structured(Op *op, bool affine, Aliases *aliases) {
  Structured s;
  get_structured(op, &s);
  Builder b = builder_before(op);
  SCOPED MixedVec sizes = {};
  SCOPED ValueVec loops = {};
  while (sizes.count < s.is_reduction.count)
    vec_push(&sizes, build_loop_size(&b, op, &s, sizes.count));
  while (loops.count < sizes.count) {
    int first = loops.count, end = first;
    while (end < sizes.count && is_parallel_loop(aliases, op, &s, end)) end++;
    Op *loop = end > first ? build_parallel_loops(&b, SLICE(sizes.span, first, end - first))
                           : build_loop(&b, sizes.items[first], affine);
    if (!first) op_set_attr(loop, "weft.kernel", op_get_attr(op, "weft.kernel"));
    vec_append(&loops, op_get_body(loop)->args);
    b = builder_at_end(op_get_body(loop));
  }
  inline_body(&b, op, &s, loops.span, affine);
  op_erase(op);
}

static void collect_structured_on_memrefs(Op *root, OpVec *ops) {
  SCOPED OpVec softmaxes = {};
  collect_preorder(root, &linalg_softmax, &softmaxes);
  FOR_EACH (op, softmaxes)
    if (!op->results.count) decompose_softmax(op);
  WALK (op, root)
    if (op_is_structured(op) && !op->results.count) vec_push(ops, op);
}

void lower_linalg_to_loops(Op *root, bool affine) {
  SCOPED OpVec ops = {};
  collect_structured_on_memrefs(root, &ops);
  FOR_EACH (op, ops) lower_structured(op, affine, nullptr);
}

static bool lower_to_parallel_loops(Pass *pass, Op *function) {
  SCOPED OpVec ops = {};
  collect_structured_on_memrefs(function, &ops);
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  FOR_EACH (op, ops) lower_structured(op, false, aliases);
  return true;
}

static bool run_pass(Pass *pass, Op *root) {
  lower_linalg_to_loops(root, pass->def == &linalg_to_affine_loops_pass);
  return true;
}

const PassDef linalg_to_affine_loops_pass = {"convert-linalg-to-affine-loops",
                                             "Turns linalg ops on memrefs into affine loops.",
                                             .run = run_pass};
const PassDef linalg_to_loops_pass = {
    "convert-linalg-to-loops", "Turns linalg ops on memrefs into scf loops.", .run = run_pass};
const PassDef linalg_to_parallel_loops_pass = {
    "convert-linalg-to-parallel-loops",
    "Turns linalg ops on memrefs into scf.parallel and scf.for loops.", .per_function = true,
    .run = lower_to_parallel_loops};
