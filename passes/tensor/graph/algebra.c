// Algebraic simplification of kernels. Under fast-math a constant scale and shift after a sum of
// products, such as a batch norm, moves into the weights and the initial value:
//
//   (sum(x * w) - mean) * scale + bias    =>    (bias - mean * scale) + sum(x * (w * scale))
#include "passes/tensor/graph/graph.h"
#include <math.h>

static int64_t get_attribute(const Expression *op, const char *name) {
  Attr *value = op->attrs ? attrs_find(op->attrs->entries, name) : nullptr;
  return value ? value->scalar : 0;
}

bool may_reassociate(const Graph *graph, const Kernel *kernel) {
  CombiningKind kind;
  const Expression *update = kernel->update;
  if (!get_reduced_term(kernel) || !get_combining_kind(update->def, &kind) ||
      update->type->width < 8 || get_attribute(update, "overflowFlags"))
    return false;
  if (!is_op(update, &arith_addf) && !is_op(update, &arith_mulf)) return true;
  return graph->fast_math || get_attribute(update, "fastmath") & FASTMATH_REASSOC;
}

// A select between the two values that it compares is one instruction if a tie goes the right way.
// Only a tie of +0 and -0 shows which way it went.
static const Expression *adjust_tie(Graph *graph, const Expression *select) {
  const Expression *test = select->operands[0];
  if (!is_op(test, &arith_cmpf)) return select;
  int64_t predicate = get_attribute(test, "predicate");
  const Expression *left = test->operands[0], *right = test->operands[1];
  bool chooses_operand = (select->operands[1] == left && select->operands[2] == right) ||
                         (select->operands[1] == right && select->operands[2] == left);
  if (!chooses_operand || (predicate != CMPF_UGT && predicate != CMPF_ULT) ||
      right->kind != EXPRESSION_CONSTANT ||
      !(graph->fast_math || scalar_to_double(right->type, right->bits) != 0))
    return select;
  Expression new_test = *test, new_select = *select;
  Context *ctx = graph->pool.ctx;
  new_test.attrs = attr_get_dict(
      ctx,
      NAMED_ATTRS({"predicate", attr_get_i64(ctx, predicate == CMPF_UGT ? CMPF_UGE : CMPF_ULE)}));
  new_select.operands[0] = intern_expression(&graph->pool, new_test);
  return intern_expression(&graph->pool, new_select);
}

static const Expression *simplify_op(Rewriter *self, const Expression *op) {
  Graph *graph = (Graph *)self->data;
  if (is_op(op, &arith_select)) return adjust_tie(graph, op);
  if (is_op(op, &arith_divf) && graph->fast_math && op->operands[1]->reads_variables &&
      op->type->width >= 32 && op->operands[0]->loops & ~op->operands[1]->loops)
    return make_binary(
        self->pool, &arith_mulf, op->operands[0],
        make_binary(self->pool, &arith_divf, make_float(self->pool, op->type, 1), op->operands[1]));
  if (!is_op(op, &arith_divf) || op->operands[1]->kind != EXPRESSION_CONSTANT ||
      op->type->width < 32)
    return op;
  int exponent;
  double divisor = scalar_to_double(op->type, op->operands[1]->bits);
  bool is_exact = fabs(frexp(divisor, &exponent)) == 0.5;
  if (!isnormal(divisor) || exponent < -100 || exponent > 100 || !(is_exact || graph->fast_math))
    return op;
  return make_binary(self->pool, &arith_mulf, op->operands[0],
                     make_float(self->pool, op->type, 1 / divisor));
}

// The only op of the epilogue that uses the accumulator, or null.
static const Expression *find_accumulator_user(const Kernel *kernel) {
  SCOPED_MAP visited = {};
  SCOPED ExpressionVec parts = {};
  collect_subexpressions(kernel->stores.items[0].value, &visited, &parts);
  const Expression *user = nullptr;
  FOR_EACH (part, parts)
    for (int i = 0; i < part->operand_count; i++) {
      if (part->operands[i]->kind != EXPRESSION_ACCUMULATOR) continue;
      if (user) return nullptr;
      user = part;
    }
  return user;
}

// Moves the first op of the epilogue into the reduction, whose term is an input times `weight`.
static bool absorb_epilogue_op(Graph *graph, Kernel *kernel, const Expression *weight,
                               const Expression **scale) {
  ExpressionPool *pool = &graph->pool;
  const Expression *op = find_accumulator_user(kernel);
  if (!op || !op->def || op->operand_count != 2 || !kernel->initial->is_constant) return false;
  bool is_first = op->operands[0]->kind == EXPRESSION_ACCUMULATOR;
  const Expression *other = op->operands[is_first];
  if (!other->is_constant) return false;
  if (is_op(op, &arith_mulf) && !(other->loops & ~weight->loops))
    *scale = *scale ? make_binary(pool, &arith_mulf, *scale, other) : other;
  else if (!is_op(op, &arith_addf) && !(is_op(op, &arith_subf) && is_first))
    return false;
  kernel->initial = make_binary(pool, op->def, kernel->initial, other);
  Store *store = kernel->stores.items;
  store->value = replace_subexpression(pool, store->value, op, op->operands[!is_first]);
  return true;
}

static void fold_epilogue(Graph *graph, Kernel *kernel) {
  const Expression *product = get_reduced_term(kernel), *scale = nullptr;
  if (!product || !is_op(kernel->update, &arith_addf) || !is_op(product, &arith_mulf) ||
      product->type->width < 32)
    return;
  int side = product->operands[1]->is_constant;
  const Expression *weight = product->operands[side];
  if (!weight->is_constant) return;
  while (absorb_epilogue_op(graph, kernel, weight, &scale)) continue;
  if (scale)
    kernel->update =
        make_binary(&graph->pool, &arith_addf, make_accumulator(&graph->pool, product->type),
                    make_binary(&graph->pool, &arith_mulf, product->operands[!side],
                                make_binary(&graph->pool, &arith_mulf, weight, scale)));
}

void simplify_kernel(Graph *graph, Kernel *kernel) {
  rewrite_kernel(kernel, (Rewriter){&graph->pool, simplify_op, graph});
  if (graph->fast_math) fold_epilogue(graph, kernel);
}
