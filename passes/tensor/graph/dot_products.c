// Sums of products of narrow integers with constant weights, two at a time. Channels c and c + n/2
// share a 32-bit word, which a kernel of its own packs for the input:
//
//   sum over n channels of x * w    =>    sum over n/2 channels of multiply_pairs(X, W)
//
// Legal because both factors fit 16 bits, and sums that wrap can be reordered.
#include "ir/dialects/weft/weft.h"
#include "passes/tensor/graph/costs.h"

enum { HALF_BITS = 16, MAX_FACTOR_SIZE = 16 };
// Packing the input must be worth its time, and a weight that is read seldom must stay narrow.
enum { MIN_CHANNELS = 16, MIN_FILTERS = 16, MIN_ROWS = 8 };

// Those of an i32, which need not be tight.
static Bounds compute_value_bounds(const Expression *value) {
  if (value->kind == EXPRESSION_CONSTANT) return (Bounds){value->bits, value->bits};
  if (is_op(value, &arith_extsi) || is_op(value, &arith_extui)) {
    int64_t count = INT64_C(1) << value->operands[0]->type->width;
    return is_op(value, &arith_extsi) ? (Bounds){-count / 2, count / 2 - 1}
                                      : (Bounds){0, count - 1};
  }
  if (!is_op(value, &arith_addi) && !is_op(value, &arith_subi))
    return (Bounds){INT32_MIN, INT32_MAX};
  Bounds a = compute_value_bounds(value->operands[0]), b = compute_value_bounds(value->operands[1]);
  return is_op(value, &arith_addi) ? (Bounds){a.min + b.min, a.max + b.max}
                                   : (Bounds){a.min - b.max, a.max - b.min};
}

static bool fits_half_word(const Expression *value) {
  if (value->tree_size > MAX_FACTOR_SIZE) return false;
  Bounds bounds = compute_value_bounds(value);
  return bounds.min >= INT16_MIN && bounds.max <= INT16_MAX;
}

// The one load through which `value` depends on the loops, or null.
static const Expression *find_only_load(const Expression *value) {
  SCOPED_MAP visited = {};
  SCOPED ExpressionVec parts = {};
  collect_subexpressions(value, &visited, &parts);
  const Expression *load = nullptr;
  FOR_EACH (part, parts) {
    if (!part->loops || part->def) continue;
    if (load || !part->buffer || part->operand_count) return nullptr;
    load = part;
  }
  return load;
}

// The words that hold `value` at each index of `loop`, and `distance` indices further on.
static const Expression *pack_pair(ExpressionPool *pool, const Expression *value, int loop,
                                   int64_t distance) {
  const Expression *halves[2];
  for (int i = 0; i < 2; i++) {
    Substitution substitution = {make_identity_map()};
    substitution.loops.items[loop].factors[loop] = distance > 1;
    substitution.loops.items[loop].constant = i * distance;
    halves[i] = rewrite_expression(make_substituter(pool, &substitution), value);
  }
  return make_binary(
      pool, &arith_ori,
      make_binary(pool, &arith_andi, halves[0], make_constant(pool, value->type, UINT16_MAX)),
      make_binary(pool, &arith_shli, halves[1], make_constant(pool, value->type, HALF_BITS)));
}

// The input as a matrix, with the channels as its columns. Overlapping windows share its rows.
typedef struct {
  const Expression *value, *load;
  int channel_loop;
  int64_t row_stride, row_count;
} InputMatrix;

static bool match_input(const Kernel *kernel, InputMatrix *input) {
  input->load = find_only_load(input->value);
  if (!input->load) return false;
  Linear rest = input->load->linear;
  input->channel_loop = -1;
  FOR_EACH (loop, kernel->reductions)
    if (rest.factors[loop] == 1 && kernel->sizes[loop] % 2 == 0) input->channel_loop = loop;
  if (input->channel_loop < 0) return false;
  rest.constant = rest.factors[input->channel_loop] = 0;
  for (int loop = 0; loop < kernel->loop_count; loop++) {
    if (rest.factors[loop] < 0) return false;
    input->row_stride = gcd(input->row_stride, rest.factors[loop]);
  }
  if (!input->row_stride) return false;
  input->row_count = compute_linear_bounds(kernel, &rest).max / input->row_stride + 1;
  return input->row_stride >= kernel->sizes[input->channel_loop];
}

// Appends the kernel that packs the input, and returns `kernel`'s load of the words.
static const Expression *pack_input(Graph *graph, const Kernel *kernel, InputMatrix input,
                                    KernelVec *kernels) {
  ExpressionPool *pool = &graph->pool;
  Kernel *copy = graph_new_kernel(graph, kernel->loc, kernel->result);
  int64_t width = kernel->sizes[input.channel_loop];
  int row = kernel_add_loop(copy, input.row_count), column = kernel_add_loop(copy, width);
  Linear source = linear_add(linear_from_loop(column), get_loop_index(copy, row), input.row_stride);
  source.constant = input.load->linear.constant;
  const Expression *value = replace_subexpression(pool, input.value, input.load,
                                                  make_load(pool, input.load->buffer, source));
  // An odd number of cache lines keeps the rows out of each other's cache sets.
  int64_t line = CACHE_LINE / sizeof(int32_t), stride = width % (8 * line) ? width : width + line;
  Buffer *words = graph_add_buffer(graph, BUFFER_TEMPORARY, value->type, input.row_count * stride);
  copy->stores.items[0] = (Store){
      make_load(pool, words,
                linear_add(get_loop_index(copy, column), get_loop_index(copy, row), stride)),
      pack_pair(pool, value, column, width)};
  copy->tiling.vector_loop = column;
  vec_push(kernels, copy);
  Linear address = get_loop_index(kernel, input.channel_loop);
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (loop != input.channel_loop)
      address.factors[loop] = input.load->linear.factors[loop] / input.row_stride * stride;
  return make_load(pool, words, address);
}

bool apply_dot_products(Graph *graph, Kernel *kernel, KernelVec *kernels) {
  const Expression *product = get_reduced_term(kernel);
  // Each instruction set with FMA also multiplies pairs.
  if (!graph->target.has_fma || !product || !is_op(kernel->update, &arith_addi) ||
      !is_op(product, &arith_muli) || product->type->width != 2 * HALF_BITS ||
      !may_reassociate(graph, kernel))
    return false;
  int side = product->operands[1]->is_constant, vector_loop = kernel->tiling.vector_loop;
  const Expression *weight = product->operands[side];
  InputMatrix input = {product->operands[!side]};
  if (!weight->is_constant || input.value->is_constant || !fits_half_word(weight) ||
      !fits_half_word(input.value) || depends_on(input.value, vector_loop) ||
      CONTAINS(kernel->reductions, vector_loop) || !match_input(kernel, &input))
    return false;
  if (!graph->ignores_costs && (kernel->sizes[input.channel_loop] < MIN_CHANNELS ||
                                multiply_sizes(kernel, ~input.value->loops) < MIN_FILTERS ||
                                multiply_sizes(kernel, ~weight->loops) < MIN_ROWS))
    return false;
  ExpressionPool *pool = &graph->pool;
  int64_t width = kernel->sizes[input.channel_loop] /= 2;
  const Expression *words = pack_input(graph, kernel, input, kernels);
  kernel->update = make_binary(pool, &arith_addi, make_accumulator(pool, product->type),
                               make_binary(pool, &weft_multiply_pairs, words,
                                           pack_pair(pool, weight, input.channel_loop, width)));
  vec_push(kernels, kernel);
  return true;
}
