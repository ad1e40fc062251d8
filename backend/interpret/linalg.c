// Structured ops, point by point, and softmax.
#include "backend/interpret/machine.h"

typedef struct {
  AffineMap *map;
  View *view;      // null if the operand is used whole
  Value *argument; // null if the body does not need its elements
  Index index;
} Operand;

static void find_loop_sizes(Machine *m, const Structured *structured, const Operand *operands,
                            int64_t *sizes) {
  for (int loop = 0, operand = 0, dim = 0; loop < structured->is_reduction.count; loop++) {
    if (!structured_find_loop_source(structured, loop, &operand, &dim) || !operands[operand].view)
      stop_machine(m, RUN_UNSUPPORTED, "no operand gives the size of loop %d", loop);
    sizes[loop] = operands[operand].view->d.sizes[dim];
  }
  FOR_EACH (map, structured->maps) {
    const View *view = operands[map_index].view;
    FOR_EACH (expr, map->results)
      if (view && expr->kind == EXPR_DIM && view->d.sizes[expr_index] != sizes[expr->value])
        fault(m, "operand %d has shape %s, but its dimension %d must be %lld", map_index,
              format_shape(m, view), expr_index, (long long)sizes[expr->value]);
  }
}

static void prepare_operands(Machine *m, Op *op, const Structured *structured, Operand *operands) {
  Value *const *next_result = op->results.items;
  FOR_EACH (value, op->operands) {
    Operand *operand = &operands[value_index];
    operand->map = structured->maps.items[value_index];
    operand->argument = structured_get_argument(structured, value_index);
    if (operand->argument && !operand->argument->first_use) operand->argument = nullptr;
    if (value->type->kind != TYPE_TENSOR && value->type->kind != TYPE_MEMREF) continue;
    bool is_init = value_index >= structured->inputs.count;
    operand->view = is_init ? view_make_writable(m, op, value) : get_view(m, value);
    if (is_init && value->type->kind == TYPE_TENSOR)
      set_value(m, *next_result++, wrap_view(operand->view));
  }
}

static void run_body(Machine *m, Op *op, const Code *body, Operand *operands) {
  for (int i = 0; i < op->operands.count; i++) {
    Operand *operand = &operands[i];
    for (int d = 0; d < operand->map->results.count; d++)
      operand->index[d] =
          evaluate_expr(m, operand->map->results.items[d], operand->map->num_dims, m->point);
    if (operand->argument)
      set_value(m, operand->argument,
                operand->view ? view_load(m, operand->view, operand->index)
                              : get_value(m, op_get_operand(op, i)));
  }
  run_code(m, body);
  Values yielded = body->terminator->operands;
  const Operand *inits = operands + op->operands.count - yielded.count;
  FOR_EACH (value, yielded)
    view_store(m, inits[value_index].view, inits[value_index].index, get_value(m, value));
}

static void run_structured(Machine *m, Op *op, Instruction *decoded) {
  Structured structured;
  get_structured(op, &structured);
  Index sizes, point = {};
  Ints loops = {sizes, structured.is_reduction.count};
  require_rank(m, loops.count);
  Operand *operands = machine_allocate(m, op->operands.count * (int64_t)sizeof *operands);
  prepare_operands(m, op, &structured, operands);
  find_loop_sizes(m, &structured, operands, sizes);
  const Code *body = get_block_code(m, structured.body);
  const int64_t *outer = m->point;
  m->point = point;
  int keep = m->temporaries.count;
  for (bool more = !CONTAINS(loops, 0); more; more = index_increment(point, loops)) {
    run_body(m, op, body, operands);
    release_temporaries(m, keep);
  }
  m->point = outer;
  machine_release(operands);
}

static void run_index(Machine *m, Op *op, Instruction *decoded) {
  set_result(m, op, wrap_scalar(m->point[op_get_int(op, "dim")]));
}

static void run_softmax_row(Machine *m, const View *input, const View *output, int64_t *index,
                            int64_t dim) {
  Type *type = input->d.element;
  int64_t count = input->d.sizes[dim], *i = &index[dim];
  RuntimeValue max = view_load(m, input, index), sum = wrap_scalar(0);
  for (*i = 1; *i < count; ++*i)
    max = combine_scalars(m, &arith_maxnumf, type, view_load(m, input, index), max);
  for (*i = 0; *i < count; ++*i) {
    RuntimeValue shifted = combine_scalars(m, &arith_subf, type, view_load(m, input, index), max);
    RuntimeValue power = compute_scalar(m, &math_exp, (ScalarOp){type, type}, &shifted, 1);
    view_store(m, output, index, power);
    sum = combine_scalars(m, &arith_addf, type, power, sum);
  }
  for (*i = 0; *i < count; ++*i)
    view_store(m, output, index,
               combine_scalars(m, &arith_divf, type, view_load(m, output, index), sum));
  *i = 0;
}

static void run_softmax(Machine *m, Op *op, Instruction *decoded) {
  View *input = get_operand_view(m, op, 0),
       *output = view_make_writable(m, op, op_get_operand(op, 1));
  if (!type_is_float(input->d.element) || input->d.element != output->d.element)
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret a softmax of these types");
  require_same_shape(m, input, output);
  count_steps(m, 4 * view_count(input));
  int64_t dim = op_get_int(op, "dimension");
  Datum rows = input->d;
  rows.sizes[dim] = 1;
  Index index = {};
  for (bool more = view_count(input); more; more = index_increment(index, datum_get_shape(&rows)))
    run_softmax_row(m, input, output, index, dim);
  if (op->results.count) set_result(m, op, wrap_view(output));
}

// linalg.generic stands for all structured ops.
const OpSemantics linalg_semantics[] = {
    {&linalg_generic, run_structured},
    {&linalg_index, run_index},
    {&linalg_softmax, run_softmax},
    {},
};
