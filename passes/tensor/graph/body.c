// The body of a structured op as expressions. Nothing that could fault is accepted, so kernels need
// no checks.
#include "passes/tensor/graph/graph.h"

enum { MAX_BODY_OPS = 400, MAX_FACTOR = 1 << 24 };

typedef struct {
  Graph *graph;
  Op *op;
  Structured structured;
  Kernel *kernel;
  IndexMap loops;  // the op's loops, in terms of the kernel's
  int batch_loop;  // of the op, or -1
  Map expressions; // value -> Expression
} BodyReader;

static bool combine_bounds(const OpDef *def, Bounds a, Bounds b, Bounds *bounds) {
  bool is_positive = a.min >= 0 && b.min > 0;
  if (def == &arith_addi)
    *bounds = (Bounds){a.min + b.min, a.max + b.max};
  else if (def == &arith_subi)
    *bounds = (Bounds){a.min - b.max, a.max - b.min};
  else if (def == &arith_minsi)
    *bounds = (Bounds){MIN(a.min, b.min), MIN(a.max, b.max)};
  else if (def == &arith_maxsi)
    *bounds = (Bounds){MAX(a.min, b.min), MAX(a.max, b.max)};
  else if (is_positive && def == &arith_muli)
    *bounds = (Bounds){a.min * b.min, a.max * b.max};
  else if (is_positive && (def == &arith_divui || def == &arith_divsi || def == &arith_floordivsi))
    *bounds = (Bounds){a.min / b.max, a.max / b.min};
  else if (is_positive && (def == &arith_remui || def == &arith_remsi))
    *bounds = (Bounds){0, b.max - 1};
  else
    return false;
  return true;
}

// Returns false unless the index is known to be small.
static bool compute_bounds(const Kernel *kernel, const Expression *index, Bounds *bounds) {
  Bounds a, b;
  if (index->type->kind != TYPE_INDEX || index->tree_size > MAX_BODY_OPS) return false;
  if (index->kind == EXPRESSION_CONSTANT)
    *bounds = (Bounds){index->bits, index->bits};
  else if (index->kind == EXPRESSION_INDEX)
    *bounds = compute_linear_bounds(kernel, &index->linear);
  else if (!index->def || index->operand_count != 2 ||
           !compute_bounds(kernel, index->operands[0], &a) ||
           !compute_bounds(kernel, index->operands[1], &b) ||
           !combine_bounds(index->def, a, b, bounds))
    return false;
  return bounds->min >= -INT32_MAX && bounds->max <= INT32_MAX;
}

static bool read_affine_expr(BodyReader *reader, AffineExpr *expr, int64_t factor, Linear *sum) {
  if (expr->kind == EXPR_ADD)
    return read_affine_expr(reader, expr->left, factor, sum) &&
           read_affine_expr(reader, expr->right, factor, sum);
  if (expr->kind == EXPR_DIM) {
    *sum = linear_add(*sum, reader->loops.items[expr->value], factor);
    return expr->value != reader->batch_loop;
  }
  AffineExpr *constant = expr->kind == EXPR_MUL ? expr->right : expr;
  if (constant->kind != EXPR_CONSTANT || __builtin_mul_overflow(factor, constant->value, &factor) ||
      factor < -MAX_FACTOR || factor > MAX_FACTOR)
    return false;
  if (expr != constant) return read_affine_expr(reader, expr->left, factor, sum);
  sum->constant += factor;
  return true;
}

static const Expression *read_value(BodyReader *reader, Value *value);

// Checks the operand's subscripts, whether or not the body uses it.
static const Expression *read_operand(BodyReader *reader, int position) {
  Value *operand = op_get_operand(reader->op, position);
  if (type_is_scalar(operand->type)) return read_value(reader, operand);
  Node *node = get_node(reader->graph, operand);
  if (!node) return nullptr;
  IndexMap indices = {};
  FOR_EACH (expr, reader->structured.maps.items[position]->results) {
    Linear *index = &indices.items[expr_index];
    if (operand->type->shape.items[expr_index] != DYNAMIC) {
      if (!read_affine_expr(reader, expr, 1, index)) return nullptr;
    } else if (expr->kind == EXPR_DIM && expr->value == reader->batch_loop) {
      *index = reader->loops.items[expr->value];
    } else {
      return nullptr;
    }
    Bounds bounds = compute_linear_bounds(reader->kernel, index);
    if (bounds.min < 0 || bounds.max >= node->shape[expr_index]) return nullptr;
  }
  return make_element(&reader->graph->pool, node, &indices);
}

static const Expression *read_extract(BodyReader *reader, Op *op) {
  Value *tensor = op_get_operand(op, 0);
  Node *node = value_is_inside(tensor, reader->op) ? nullptr : get_node(reader->graph, tensor);
  if (!node || !type_has_static_shape(tensor->type)) return nullptr;
  IndexMap indices = {};
  Expression element = {EXPRESSION_ELEMENT, .type = node->element, .node = node,
                        .indices = &indices};
  FOR_EACH (operand, DROP(op->operands, 1)) {
    const Expression *index = read_value(reader, operand);
    Bounds bounds;
    if (!index || !compute_bounds(reader->kernel, index, &bounds) || bounds.min < 0 ||
        bounds.max >= node->shape[operand_index] ||
        (index->def && element.operand_count == MAX_EXPRESSION_OPERANDS))
      return nullptr;
    indices.items[operand_index] = linear_add(index->linear, (Linear){index->bits}, 1);
    if (!index->def) continue;
    element.gathered_dims[element.operand_count] = operand_index;
    element.operands[element.operand_count++] = index;
  }
  return intern_expression(&reader->graph->pool, element);
}

static bool is_safe_arithmetic(Op *op) {
  int64_t divisor;
  return op->def->evaluate && !op->def->lower && op->results.count == 1 && op->operands.count &&
         op->operands.count <= MAX_EXPRESSION_OPERANDS && type_is_scalar(op_get_result(op)->type) &&
         op_get_result(op)->type->width <= 64 &&
         (op_has(op, TRAIT_PURE) || (op_has(op, TRAIT_MAY_TRAP) &&
                                     value_get_int(LAST(op->operands), &divisor) && divisor > 0));
}

static const Expression *read_op(BodyReader *reader, Op *op) {
  ExpressionPool *pool = &reader->graph->pool;
  if (op->def == &tensor_extract) return read_extract(reader, op);
  if (op->def == &linalg_index)
    return op_get_int(op, "dim") == reader->batch_loop
               ? nullptr
               : make_index(pool, reader->loops.items[op_get_int(op, "dim")]);
  if (!is_safe_arithmetic(op)) return nullptr;
  Expression fields = {EXPRESSION_OP, op->operands.count, op_get_result(op)->type, .def = op->def,
                       .attrs = attr_get_dict(pool->ctx, op->attrs)};
  FOR_EACH (operand, op->operands)
    if (!(fields.operands[operand_index] = read_value(reader, operand))) return nullptr;
  return intern_expression(pool, fields);
}

static const Expression *read_value(BodyReader *reader, Value *value) {
  const Expression *expression = map_get(&reader->expressions, value);
  if (expression || !type_is_scalar(value->type) || value->type->width > 64) return expression;
  ExpressionPool *pool = &reader->graph->pool;
  if (value_get_constant(value))
    expression = make_constant(pool, value->type, value_get_constant(value)->scalar);
  else if (!value_is_inside(value, reader->op))
    expression = intern_expression(
        pool, (Expression){EXPRESSION_SCALAR, .type = value->type, .value = value});
  else if (value->op)
    expression = read_op(reader, value->op);
  map_set(&reader->expressions, value, expression);
  return expression;
}

// The kernel has a loop for each dimension of the result. The op's other loops are reductions.
static bool read_loops(BodyReader *reader, AffineMap *result_map) {
  Kernel *kernel = reader->kernel;
  Type *type = kernel->result->value->type;
  if (!affine_map_is_projected_permutation(result_map, true)) return false;
  FOR_EACH (expr, result_map->results) {
    if (expr->kind != EXPR_DIM && type->shape.items[expr_index] != 1) return false;
    if (type->shape.items[expr_index] == DYNAMIC) reader->batch_loop = (int)expr->value;
  }
  for (int loop = 0, operand, dim; loop < result_map->num_dims; loop++) {
    int own = INDEX_OF(result_map->results, expr_get_dim(type->ctx, loop));
    if (!structured_find_loop_source(&reader->structured, loop, &operand, &dim)) return false;
    int64_t size = op_get_operand(reader->op, operand)->type->shape.items[dim];
    if (own >= 0 ? size != type->shape.items[own] : size < 1 || size > INT32_MAX) return false;
    if (own < 0 && size == 1) continue;
    if (own < 0 && kernel->loop_count == MAX_OP_LOOPS) return false;
    if (own < 0) append_loop(&kernel->reductions, own = kernel_add_loop(kernel, size));
    reader->loops.items[loop] = get_loop_index(kernel, own);
  }
  return multiply_sizes(kernel, ~0U) < INT64_C(1) << 48;
}

// An op that is not needed for the result must not be able to fault either.
static bool has_safe_body(BodyReader *reader) {
  FOR_OPS (op, reader->structured.body)
    if (op->next && !op_is_speculatable(op) && op->def != &linalg_index &&
        (op->results.count != 1 || !read_value(reader, op_get_result(op))))
      return false;
  return true;
}

static bool read_body(BodyReader *reader, int result) {
  const Structured *structured = &reader->structured;
  Kernel *kernel = reader->kernel;
  int init = structured->inputs.count + result;
  if (structured->is_reduction.count > MAX_OP_LOOPS || op_count_tree(reader->op) > MAX_BODY_OPS ||
      !read_loops(reader, structured->maps.items[init]))
    return false;
  const Expression *accumulator = make_accumulator(&reader->graph->pool, kernel->result->element);
  for (int position = 0; position < structured->maps.count; position++) {
    const Expression *element = read_operand(reader, position);
    if (!element) return false;
    if (position == init && kernel->reductions.count) {
      kernel->initial = element;
      element = accumulator;
    }
    // The other results' accumulators stay unknown.
    if (position == init || position < structured->inputs.count)
      map_set(&reader->expressions, structured_get_argument(structured, position), element);
  }
  const Expression *value = read_value(reader, op_get_operand(structured->body->last, result));
  kernel->update = kernel->initial ? value : nullptr;
  kernel->stores.items[0].value = kernel->initial ? accumulator : value;
  return value && has_safe_body(reader);
}

bool read_structured_result(Graph *graph, Op *op, Node *node) {
  BodyReader reader = {graph, op, .kernel = node->kernels.items[0], .batch_loop = -1};
  get_structured(op, &reader.structured);
  bool is_read = read_body(&reader, node->value->index);
  map_free(&reader.expressions);
  return is_read;
}
