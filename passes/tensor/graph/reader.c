// Tensor ops as nodes. Shapes must be static but for a leading batch dimension, along which every
// op must treat each sample alike and apart from the others.
#include "passes/tensor/graph/graph.h"

enum { RESOURCE_HEADER_BYTES = 4 };
// Keeps all address arithmetic far from overflow.
static constexpr int64_t MAX_ELEMENT_COUNT = INT64_C(1) << 31;

static bool is_batched(Type *type) {
  return type_get_rank(type) && type->shape.items[0] == DYNAMIC;
}

static bool find_leading_size(Graph *graph, Value *tensor, BatchSize *batch) {
  const BatchSize *known = map_get(&graph->batch_sizes, tensor);
  if (!known && op_is(tensor->op, &tensor_empty))
    return find_batch_size(graph, op_get_operand(tensor->op, 0), batch);
  *batch = known ? *known : (BatchSize){tensor, 1};
  return true;
}

bool find_batch_size(Graph *graph, Value *size, BatchSize *batch) {
  Op *op = size->op;
  int64_t constant = -1;
  if (op && op->operands.count == 2) value_get_int(op_get_operand(op, 1), &constant);
  if (op_is(op, &tensor_dim) && constant == 0 && is_batched(op_get_operand(op, 0)->type))
    return find_leading_size(graph, op_get_operand(op, 0), batch);
  if (op_is(op, &arith_muli) && constant > 0 && constant < MAX_ELEMENT_COUNT &&
      op_is(op_get_operand(op, 0)->op, &tensor_dim)) {
    if (!find_batch_size(graph, op_get_operand(op, 0), batch)) return false;
    batch->multiple *= constant;
    return batch->multiple < MAX_ELEMENT_COUNT;
  }
  *batch = (BatchSize){size, 1};
  return true;
}

static Node *create_node(Graph *graph, Value *tensor) {
  Type *type = tensor->type;
  if (type->kind != TYPE_TENSOR || type->unranked || type->space ||
      type_get_rank(type) > MAX_OP_LOOPS || !type_is_scalar(type->element) ||
      type->element->width < 1 || type->element->width > 64 ||
      type->element->signedness != SIGNLESS || type_count_dynamic_dims(type) > is_batched(type))
    return nullptr;
  Node node = {tensor, type->element, type_get_rank(type)};
  BatchSize batch = {};
  if (is_batched(type) && !find_leading_size(graph, tensor, &batch)) return nullptr;
  int64_t count = 1;
  FOR_EACH (size, type->shape) {
    node.shape[size_index] = size == DYNAMIC ? batch.multiple * graph->sample_count : size;
    count = size_mul(count, node.shape[size_index]);
  }
  if (count <= 0 || count > MAX_ELEMENT_COUNT) return nullptr;
  return arena_copy(&graph->pool.arena, &node, sizeof node);
}

// Adds a kernel that stores `value` in a box of the node. `offsets` may be null.
static Kernel *add_slice(Graph *graph, Node *node, const int64_t *sizes, const int64_t *offsets) {
  Kernel *kernel = graph_new_kernel(graph, value_get_location(node->value), node);
  IndexMap target = {};
  for (int dim = 0; dim < node->rank; dim++) {
    target.items[dim] = get_loop_index(kernel, kernel_add_loop(kernel, sizes[dim]));
    target.items[dim].constant = offsets ? offsets[dim] : 0;
  }
  kernel->stores.items[0].target = make_element(&graph->pool, node, &target);
  vec_push(&node->kernels, kernel);
  return kernel;
}

static const char *find_constant_bytes(Node *node, Attr *constant) {
  if (constant->kind == ATTR_DENSE) return constant->bytes;
  Attr *all = node->value->op->module->resources;
  Attr *blob =
      all && constant->kind == ATTR_RESOURCE ? attrs_find(all->entries, constant->bytes) : nullptr;
  int64_t size = type_count_elements(constant->type) * type_get_storage_size(node->element);
  return blob && (int64_t)blob->size == size + RESOURCE_HEADER_BYTES
             ? blob->bytes + RESOURCE_HEADER_BYTES
             : nullptr;
}

Node *get_node(Graph *graph, Value *tensor) {
  Node *node = map_get(&graph->nodes, tensor);
  if (node || !(node = create_node(graph, tensor))) return node;
  map_set(&graph->nodes, tensor, node);
  Attr *constant = value_get_constant(tensor);
  if (op_is(tensor->op, &tensor_empty) || (constant && attr_is_splat(constant))) {
    node->is_constant = true;
    add_slice(graph, node, node->shape, nullptr)->stores.items[0].value =
        make_constant(&graph->pool, node->element, constant ? attr_read_element(constant, 0) : 0);
    return node;
  }
  int64_t count = 1;
  for (int dim = node->rank - 1; dim >= 0; count *= node->shape[dim--]) node->strides[dim] = count;
  node->buffer = graph_add_buffer(graph, BUFFER_INPUT, node->element, count);
  node->buffer->tensor = tensor;
  node->buffer->bytes = constant ? find_constant_bytes(node, constant) : nullptr;
  node->is_constant = node->buffer->bytes;
  if (node->is_constant) node->buffer->kind = BUFFER_CONSTANT;
  return node;
}

static bool read_slice(Graph *graph, Op *op, Node *node) {
  Node *source = get_node(graph, op_get_operand(op, 0));
  Slice slice = op_get_slice(op);
  SCOPED IntVec kept = {};
  if (!source || !slice_kept_dims(mixeds_get_constants(graph->pool.ctx, slice.sizes),
                                  node->value->type->shape, &kept))
    return false;
  Kernel *kernel = add_slice(graph, node, node->shape, nullptr);
  IndexMap indices = {};
  for (int dim = 0; dim < source->rank; dim++) {
    int64_t offset = mixed_fold(slice.offsets.items[dim]).constant;
    int64_t stride = mixed_fold(slice.strides.items[dim]).constant;
    int loop = INDEX_OF(kept, dim);
    int64_t size = loop < 0 ? 1 : node->shape[loop];
    bool is_batch = !dim && is_batched(source->value->type);
    if (offset < 0 || stride < 1 || stride > MAX_ELEMENT_COUNT ||
        offset >= source->shape[dim] - (size - 1) * stride ||
        is_batch != (slice.sizes.items[dim].value != nullptr) || (is_batch && (loop || stride > 1)))
      return false;
    indices.items[dim] =
        linear_add((Linear){offset}, loop < 0 ? (Linear){} : get_loop_index(kernel, loop), stride);
  }
  kernel->stores.items[0].value = make_element(&graph->pool, source, &indices);
  return true;
}

// Splits both shapes into the smallest groups of dimensions that have equally many elements. The
// last dimension of each of the source's groups takes the whole group's linear index.
static bool read_reshape(Graph *graph, Op *op, Node *node) {
  Node *source = get_node(graph, op_get_operand(op, 0));
  if (!source) return false;
  source = node->reshaped = source->reshaped ?: source;
  Kernel *kernel = add_slice(graph, node, node->shape, nullptr);
  IndexMap indices = {};
  LoopSet collapsed = 0, varying = ~0U;
  if (source->kernels.count && !source->is_assembled && !source->kernels.items[0]->update)
    varying = source->kernels.items[0]->stores.items[0].value->loops;
  for (int dim = 0, loop = 0; dim < source->rank; dim++) {
    Linear index = {};
    LoopSet outer = 0;
    for (int64_t source_count = source->shape[dim], count = 1; count != source_count;) {
      if (count < source_count ? loop == node->rank : dim + 1 == source->rank) return false;
      if (count < source_count) {
        index = linear_add(get_loop_index(kernel, loop), index, node->shape[loop]);
        count *= node->shape[loop++];
      } else {
        if (source->shape[dim] > 1) outer |= get_loop_bit(dim);
        source_count *= source->shape[++dim];
      }
    }
    indices.items[dim] = index;
    if (varying & (outer | get_loop_bit(dim)))
      collapsed |= outer;
    else
      indices.items[dim] = (Linear){};
  }
  kernel->stores.items[0].value = intern_expression(
      &graph->pool, (Expression){EXPRESSION_ELEMENT, .type = node->element, .node = source,
                                 .indices = &indices, .collapsed_dims = collapsed});
  return true;
}

static bool add_copy_slice(Graph *graph, Node *node, Value *tensor, const int64_t *offsets) {
  Node *source = get_node(graph, tensor);
  if (!source) return false;
  Kernel *kernel = add_slice(graph, node, source->shape, offsets);
  IndexMap indices = {};
  for (int dim = 0; dim < node->rank; dim++) indices.items[dim] = get_loop_index(kernel, dim);
  kernel->stores.items[0].value = make_element(&graph->pool, source, &indices);
  return node->is_assembled = true;
}

static bool read_concatenation(Graph *graph, Op *op, Node *node) {
  int64_t offsets[MAX_LOOPS] = {}, dim = op_get_int(op, "dim");
  FOR_EACH (input, op->operands) {
    if (input->type->shape.items[dim] == DYNAMIC || !add_copy_slice(graph, node, input, offsets))
      return false;
    offsets[dim] += input->type->shape.items[dim];
  }
  return offsets[dim] == node->shape[dim];
}

// Fills `width` indices of `dim` from `start` on, and as many from `start + distance` on if that is
// not zero. `sizes` and `offsets` give the other dimensions.
static void add_border(Graph *graph, Node *node, const Expression *value, const int64_t *sizes,
                       const int64_t *offsets, int dim, int64_t distance) {
  if (!sizes[dim]) return;
  Kernel *kernel = add_slice(graph, node, sizes, offsets);
  Store *store = kernel->stores.items;
  IndexMap target = *store->target->indices;
  if (distance) target.items[dim].factors[kernel_add_loop(kernel, 2)] = distance;
  *store = (Store){make_element(&graph->pool, node, &target), value};
}

static bool read_pad(Graph *graph, Op *op, Node *node) {
  Mixeds lows = op_get_mixed(op, "low", "static_low"),
         highs = op_get_mixed(op, "high", "static_high");
  Node *source = get_node(graph, op_get_operand(op, 0));
  Attr *padding = pad_value(op) ? value_get_constant(pad_value(op)) : nullptr;
  int64_t low[MAX_LOOPS] = {}, sizes[MAX_LOOPS] = {}, offsets[MAX_LOOPS] = {};
  if (!source || !padding) return false;
  for (int dim = 0; dim < node->rank; dim++) {
    int64_t high = mixed_fold(highs.items[dim]).constant;
    low[dim] = mixed_fold(lows.items[dim]).constant;
    sizes[dim] = node->shape[dim];
    if (low[dim] < 0 || high < 0 || sizes[dim] - source->shape[dim] - high != low[dim])
      return false;
  }
  add_copy_slice(graph, node, source->value, low);
  const Expression *value = make_constant(&graph->pool, node->element, padding->scalar);
  for (int dim = 0; dim < node->rank; dim++) {
    int64_t end = low[dim] + source->shape[dim], high = node->shape[dim] - end;
    sizes[dim] = low[dim];
    add_border(graph, node, value, sizes, offsets, dim, high == low[dim] ? end : 0);
    sizes[dim] = high == low[dim] ? 0 : high;
    offsets[dim] = end;
    add_border(graph, node, value, sizes, offsets, dim, 0);
    sizes[dim] = source->shape[dim];
    offsets[dim] = low[dim];
  }
  return true;
}

static int64_t count_sample_elements(Type *type) {
  return type_count_elements(type_with_shape(type, DROP(type->shape, 1)));
}

// Finds the batch size that the op's operands share, and appends their origins.
static bool unify_batch_sizes(Graph *graph, Op *op, BatchSize *batch, ValueVec *origins) {
  bool is_known = !graph->origins.count;
  FOR_EACH (operand, op->operands) {
    BatchSize own;
    if (!is_tensor(operand) || !is_batched(operand->type)) continue;
    if (!find_leading_size(graph, operand, &own) ||
        (batch->origin && own.multiple != batch->multiple))
      return false;
    *batch = own;
    is_known |= CONTAINS(graph->origins, own.origin);
    if (!CONTAINS(graph->origins, own.origin)) vec_push(origins, own.origin);
  }
  if (!batch->origin) return true;
  Type *result = op_get_result(op)->type;
  if (!is_known || !is_batched(result)) return false;
  if (op->def == &tensor_extract_slice) {
    Value *size = op_get_slice(op).sizes.items[0].value;
    BatchSize own;
    return size && find_batch_size(graph, size, &own) && own.multiple == batch->multiple &&
           (own.origin == batch->origin || CONTAINS(graph->origins, own.origin));
  }
  if (op->def != &tensor_collapse_shape && op->def != &tensor_expand_shape) return true;
  int64_t count = size_mul(batch->multiple, count_sample_elements(op_get_operand(op, 0)->type));
  int64_t divisor = count_sample_elements(result);
  if (count <= 0 || divisor <= 0 || count % divisor) return false;
  batch->multiple = count / divisor;
  return true;
}

static bool read_result(Graph *graph, Op *op, Node *node) {
  if (op->def == &tensor_extract_slice) return read_slice(graph, op, node);
  if (op->def == &tensor_concat) return read_concatenation(graph, op, node);
  if (op->def == &tensor_pad) return read_pad(graph, op, node);
  if (!op_is_structured(op)) return read_reshape(graph, op, node);
  add_slice(graph, node, node->shape, nullptr);
  return read_structured_result(graph, op, node);
}

// Those that are unused are not read, so that an argmax beside a maximum does no harm.
static bool read_results(Graph *graph, Op *op, BatchSize batch, Map *nodes) {
  FOR_EACH (result, op->results) {
    if (!result->first_use) continue;
    if (is_batched(result->type) != (batch.origin != nullptr)) return false;
    if (batch.origin)
      map_set(&graph->batch_sizes, result, arena_copy(&graph->pool.arena, &batch, sizeof batch));
    Node *node = create_node(graph, result);
    map_set(nodes, result, node);
    if (!node || !read_result(graph, op, node)) return false;
    node->is_constant = true;
    FOR_EACH (kernel, node->kernels)
      node->is_constant &= kernel->stores.items[0].value->is_constant;
  }
  return true;
}

bool graph_add_op(Graph *graph, Op *op) {
  const OpDef *def = op->def;
  if (!op->results.count || !is_tensor(op_get_result(op)) ||
      !(op_is_structured(op) || def == &tensor_extract_slice || def == &tensor_concat ||
        def == &tensor_pad || def == &tensor_expand_shape || def == &tensor_collapse_shape))
    return false;
  BatchSize batch = {};
  SCOPED ValueVec origins = {};
  SCOPED_MAP nodes = {};
  bool is_read =
      unify_batch_sizes(graph, op, &batch, &origins) && read_results(graph, op, batch, &nodes);
  FOR_EACH (entry, nodes) {
    Node *node = entry.value;
    if (is_read)
      map_set(&graph->nodes, entry.key, node);
    else if (node)
      vec_free(&node->kernels);
  }
  if (!is_read) {
    FOR_EACH (result, op->results) map_set(&graph->batch_sizes, result, nullptr);
    return false;
  }
  vec_append(&graph->origins, origins);
  vec_push(&graph->members, op);
  return true;
}
