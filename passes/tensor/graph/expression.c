#include "passes/tensor/graph/graph.h"
#include <string.h>

enum { MAX_TREE_SIZE = 1 << 20 };

Linear linear_from_loop(int loop) {
  Linear linear = {};
  linear.factors[loop] = 1;
  return linear;
}

Linear linear_add(Linear a, Linear b, int64_t factor) {
  a.constant += b.constant * factor;
  for (int loop = 0; loop < MAX_LOOPS; loop++) a.factors[loop] += b.factors[loop] * factor;
  return a;
}

LoopSet linear_get_loops(const Linear *linear) {
  LoopSet loops = 0;
  for (int loop = 0; loop < MAX_LOOPS; loop++)
    if (linear->factors[loop]) loops |= get_loop_bit(loop);
  return loops;
}

IndexMap make_identity_map() {
  IndexMap map;
  for (int loop = 0; loop < MAX_LOOPS; loop++) map.items[loop] = linear_from_loop(loop);
  return map;
}

// Only the first `key_size` of the `size` bytes are compared.
static const void *intern_prefix(ExpressionPool *pool, const void *bytes, size_t key_size,
                                 size_t size) {
  MapEntry *entry = map_entry_bytes(&pool->interned, bytes, key_size);
  if (!entry->value) entry->key = entry->value = arena_copy(&pool->arena, bytes, size);
  return entry->value;
}

const Expression *intern_expression(ExpressionPool *pool, Expression fields) {
  bool is_variable_leaf =
      fields.kind == EXPRESSION_SCALAR || fields.kind == EXPRESSION_SLICE_INDEX ||
      fields.kind == EXPRESSION_ACCUMULATOR ||
      (fields.node && (!fields.node->is_constant || fields.operand_count)) ||
      (fields.buffer && (fields.buffer->kind != BUFFER_CONSTANT || fields.operand_count));
  fields.loops = linear_get_loops(&fields.linear);
  fields.tree_size = 1;
  fields.is_constant = !is_variable_leaf;
  fields.uses_accumulator = fields.kind == EXPRESSION_ACCUMULATOR;
  fields.reads_variables = is_variable_leaf && (fields.node || fields.buffer);
  if (fields.indices) {
    fields.indices = intern_prefix(pool, fields.indices, sizeof(IndexMap), sizeof(IndexMap));
    for (int dim = 0; dim < fields.node->rank; dim++)
      fields.loops |= linear_get_loops(&fields.indices->items[dim]);
  }
  for (int i = 0; i < fields.operand_count; i++) {
    const Expression *operand = fields.operands[i];
    fields.loops |= operand->loops;
    fields.tree_size = MIN(fields.tree_size + operand->tree_size, MAX_TREE_SIZE);
    fields.is_constant &= operand->is_constant;
    fields.uses_accumulator |= operand->uses_accumulator;
    fields.reads_variables |= operand->reads_variables;
  }
  return intern_prefix(pool, &fields, offsetof(Expression, loops), sizeof fields);
}

const Expression *make_constant(ExpressionPool *pool, Type *type, Scalar bits) {
  return intern_expression(pool, (Expression){EXPRESSION_CONSTANT, .type = type, .bits = bits});
}

const Expression *make_float(ExpressionPool *pool, Type *type, double value) {
  return make_constant(pool, type, scalar_from_double(type, value));
}

const Expression *make_index(ExpressionPool *pool, Linear linear) {
  Type *type = type_get_index(pool->ctx);
  if (!linear_get_loops(&linear)) return make_constant(pool, type, linear.constant);
  return intern_expression(pool, (Expression){EXPRESSION_INDEX, .type = type, .linear = linear});
}

const Expression *make_slice_index(ExpressionPool *pool, int level) {
  return intern_expression(
      pool, (Expression){EXPRESSION_SLICE_INDEX, .type = type_get_index(pool->ctx), .bits = level});
}

const Expression *make_accumulator(ExpressionPool *pool, Type *type) {
  return intern_expression(pool, (Expression){EXPRESSION_ACCUMULATOR, .type = type});
}

const Expression *make_binary(ExpressionPool *pool, const OpDef *def, const Expression *left,
                              const Expression *right) {
  return intern_expression(pool,
                           (Expression){EXPRESSION_OP, 2, left->type, {left, right}, .def = def});
}

const Expression *make_element(ExpressionPool *pool, Node *node, const IndexMap *indices) {
  return intern_expression(pool, (Expression){EXPRESSION_ELEMENT, .type = node->element,
                                              .node = node, .indices = indices});
}

const Expression *make_load(ExpressionPool *pool, Buffer *buffer, Linear address) {
  return intern_expression(pool, (Expression){EXPRESSION_LOAD, .type = buffer->element,
                                              .buffer = buffer, .linear = address});
}

const Expression *offset_load(ExpressionPool *pool, const Expression *load, const Expression *index,
                              int64_t factor) {
  if (!factor) return load;
  Expression fields = *load;
  index = make_binary(pool, &arith_muli, index, make_constant(pool, index->type, factor));
  fields.operands[0] =
      load->operand_count ? make_binary(pool, &arith_addi, load->operands[0], index) : index;
  fields.operand_count = 1;
  return intern_expression(pool, fields);
}

void collect_subexpressions(const Expression *expression, Map *visited, ExpressionVec *found) {
  if (!expression || !map_add(visited, expression)) return;
  for (int i = 0; i < expression->operand_count; i++)
    collect_subexpressions(expression->operands[i], visited, found);
  vec_push(found, expression);
}

const Expression *rewrite_expression(Rewriter rewriter, const Expression *expression) {
  SCOPED_MAP visited = {}, results = {};
  SCOPED ExpressionVec parts = {};
  collect_subexpressions(expression, &visited, &parts);
  const Expression *result = nullptr;
  FOR_EACH (part, parts) {
    Expression fields = *part;
    for (int i = 0; i < part->operand_count; i++)
      fields.operands[i] = map_get(&results, part->operands[i]);
    bool is_changed = memcmp(fields.operands, part->operands, sizeof fields.operands) != 0;
    result =
        rewriter.rewrite(&rewriter, is_changed ? intern_expression(rewriter.pool, fields) : part);
    map_set(&results, part, result);
  }
  return result;
}

static Linear compose_linear(const Linear *linear, const IndexMap *loops) {
  Linear result = {linear->constant};
  for (int loop = 0; loop < MAX_LOOPS; loop++)
    if (linear->factors[loop])
      result = linear_add(result, loops->items[loop], linear->factors[loop]);
  return result;
}

static const Expression *substitute_loops(Rewriter *self, const Expression *expression) {
  const Substitution *substitution = self->data;
  ExpressionPool *pool = self->pool;
  if (!expression->loops || expression->kind == EXPRESSION_OP) return expression;
  Expression fields = *expression;
  IndexMap indices = {};
  fields.linear = compose_linear(&expression->linear, &substitution->loops);
  if (expression->indices) {
    for (int dim = 0; dim < expression->node->rank; dim++)
      indices.items[dim] = compose_linear(&expression->indices->items[dim], &substitution->loops);
    fields.indices = &indices;
  }
  const Expression *result = intern_expression(pool, fields);
  for (int loop = 0; loop < MAX_LOOPS; loop++) {
    const Expression *addend = substitution->addends[loop];
    int64_t factor = expression->linear.factors[loop];
    if (!addend || !factor) continue;
    result = expression->buffer
                 ? offset_load(pool, result, addend, factor)
                 : make_binary(pool, &arith_addi, result,
                               make_binary(pool, &arith_muli, addend,
                                           make_constant(pool, addend->type, factor)));
  }
  return result;
}

Rewriter make_substituter(ExpressionPool *pool, const Substitution *substitution) {
  return (Rewriter){pool, substitute_loops, substitution};
}

static const Expression *replace_if_equal(Rewriter *self, const Expression *expression) {
  const Expression *const *pair = self->data;
  return expression == pair[0] ? pair[1] : expression;
}

const Expression *replace_subexpression(ExpressionPool *pool, const Expression *expression,
                                        const Expression *from, const Expression *to) {
  return rewrite_expression((Rewriter){pool, replace_if_equal, (const Expression *[]){from, to}},
                            expression);
}
