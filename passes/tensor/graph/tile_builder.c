#include "passes/tensor/graph/tile_builder.h"
#include "ir/dialects/weft/weft.h"
#include <string.h>

// The slot for the value that `size` bytes of `key` describe, in the current block.
static MapEntry *find_cached(TileBuilder *tile, const void *key, size_t size) {
  char bytes[sizeof(Block *) + sizeof(Linear) + MAX_LOOPS * sizeof(Value *)];
  memcpy(bytes, (void *)&tile->builder.block, sizeof(Block *));
  memcpy(bytes + sizeof(Block *), key, size);
  size += sizeof(Block *);
  MapEntry *entry = map_entry_bytes(tile->cache, bytes, size);
  if (entry->key == bytes) entry->key = arena_copy(tile->arena, bytes, size);
  return entry;
}

// Evaluates `build_from_state` unless the block has a value for `key` already.
#define CACHED(key, build) \
  ({ \
    Value *cached_ = find_cached(tile, &(key), sizeof(key))->value; \
    if (!cached_) { \
      cached_ = (build); \
      find_cached(tile, &(key), sizeof(key))->value = cached_; \
    } \
    cached_; \
  })

Value *build_index_op(Builder *b, const OpDef *def, Value *x, int64_t constant) {
  if (constant == (def != &arith_addi) && def != &arith_remui && def != &arith_minui) return x;
  return build_binary(b, def, x, build_index(b, constant));
}

static int count_lanes(const TileBuilder *tile, int column) {
  int lane_count = tile->kernel->tiling.lane_count;
  return MIN(lane_count, tile->width - column * lane_count);
}

Type *get_column_type(const TileBuilder *tile, Type *element, int column) {
  int lane_count = count_lanes(tile, column);
  return lane_count > 1 ? type_get_vector(INTS(lane_count), element) : element;
}

// The reductions come last, so that GCC can hoist the sum of the others.
static Value *build_variable_part(TileBuilder *tile, const Linear *linear, int row) {
  Builder *b = &tile->builder;
  const Kernel *kernel = tile->kernel;
  LoopList order = {};
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (!CONTAINS(kernel->reductions, loop)) append_loop(&order, loop);
  FOR_EACH (loop, kernel->reductions) append_loop(&order, loop);
  Value *sum = nullptr;
  FOR_EACH (loop, order) {
    if (!linear->factors[loop] || !tile->indices[row][loop]) continue;
    Value *term = build_index_op(b, &arith_muli, tile->indices[row][loop], linear->factors[loop]);
    sum = sum ? build_binary(b, &arith_addi, sum, term) : term;
  }
  return sum ?: build_index(b, 0);
}

// An index as `variable + constant`.
typedef struct {
  Value *variable;
  int64_t constant;
} Index;

static Index build_linear(TileBuilder *tile, const Linear *linear, int row, int lane) {
  struct {
    Linear linear;
    Value *indices[MAX_LOOPS];
  } key = {*linear};
  int64_t constant = linear->constant + linear->factors[tile->kernel->tiling.vector_loop] * lane;
  key.linear.constant = 0;
  for (int loop = 0; loop < tile->kernel->loop_count; loop++) {
    constant += linear->factors[loop] * tile->offsets[row][loop];
    if (linear->factors[loop]) key.indices[loop] = tile->indices[row][loop];
  }
  return (Index){CACHED(key, build_variable_part(tile, linear, row)), constant};
}

static Value *build_sum(TileBuilder *tile, Index index) {
  return build_index_op(&tile->builder, &arith_addi, index.variable, index.constant);
}

static const KernelParameter *find_parameter(const TileBuilder *tile, const Buffer *buffer,
                                             const Value *scalar) {
  int position = 0;
  while (tile->parameters->items[position].buffer != buffer ||
         tile->parameters->items[position].scalar != scalar)
    position++;
  return &tile->parameters->items[position];
}

static Value *build_value_at(TileBuilder *tile, const Expression *expression,
                             TilePosition position);

typedef struct {
  Value *memref;
  Index index;
} Address;

// Of one lane of the column.
static Address build_address(TileBuilder *tile, const Expression *access, TilePosition position,
                             int lane) {
  const KernelParameter *parameter = find_parameter(tile, access->buffer, nullptr);
  Index index = build_linear(tile, &access->linear, position.row,
                             position.column * tile->kernel->tiling.lane_count + lane);
  index.constant -= parameter->offset;
  if (access->operand_count) {
    Value *offset = build_value_at(tile, access->operands[0], position);
    if (offset->type->kind == TYPE_VECTOR)
      offset = build_extract(&tile->builder, offset, INTS(lane));
    const void *key[] = {index.variable, offset};
    index.variable = CACHED(key, build_binary(&tile->builder, &arith_addi, index.variable, offset));
  }
  return (Address){parameter->value, index};
}

static bool is_contiguous(const TileBuilder *tile, const Expression *access) {
  int loop = tile->kernel->tiling.vector_loop;
  return access->linear.factors[loop] == 1 &&
         access->type->width == 8 * type_get_storage_size(access->type) &&
         !(access->operand_count && depends_on(access->operands[0], loop));
}

// Loads are shared by address, since overlapping windows repeat them.
static Value *build_load_at(TileBuilder *tile, Type *type, Address address) {
  struct {
    Type *type;
    Address address;
  } key = {type, address};
  Builder *b = &tile->builder;
  return CACHED(
      key, type->kind == TYPE_VECTOR
               ? build_vector_load(b, type, address.memref, VALUES(build_sum(tile, address.index)))
               : build_load(b, address.memref, VALUES(build_sum(tile, address.index))));
}

static Value *build_tile_load(TileBuilder *tile, const Expression *load, Type *type,
                              TilePosition position) {
  if (type->kind != TYPE_VECTOR || is_contiguous(tile, load))
    return build_load_at(tile, type, build_address(tile, load, position, 0));
  SCOPED ValueVec lanes = {};
  for (int lane = 0; lane < type_count_elements(type); lane++)
    vec_push(&lanes, build_load_at(tile, load->type, build_address(tile, load, position, lane)));
  return build_from_elements(&tile->builder, lanes.span, type);
}

void build_tile_store(TileBuilder *tile, const Expression *target, Value *value,
                      TilePosition position) {
  Builder *b = &tile->builder;
  bool is_vector = value->type->kind == TYPE_VECTOR,
       is_whole = is_vector && is_contiguous(tile, target);
  for (int lane = 0; lane < (is_whole ? 1 : vector_count_lanes(value)); lane++) {
    Address address = build_address(tile, target, position, lane);
    Values indices = VALUES(build_sum(tile, address.index));
    if (is_whole)
      build_vector_store(b, value, address.memref, indices);
    else
      build_store(b, is_vector ? build_extract(b, value, INTS(lane)) : value, address.memref,
                  indices);
  }
}

void build_prefetch(TileBuilder *tile, const Buffer *buffer, Linear address, Value *offset) {
  Builder *b = &tile->builder;
  const KernelParameter *parameter = find_parameter(tile, buffer, nullptr);
  Index index = build_linear(tile, &address, 0, 0);
  index.variable = build_binary(b, &arith_addi, index.variable, offset);
  BUILD(b, &memref_prefetch, .operands = VALUES(parameter->value, build_sum(tile, index)),
        .attrs = NAMED_ATTRS({"isWrite", attr_get_bool(b->ctx, false)},
                             {"isDataCache", attr_get_bool(b->ctx, true)},
                             {"localityHint", attr_get_scalar(type_get_int(b->ctx, 32), 2)}));
}

static Value *build_index_vector(TileBuilder *tile, const Linear *linear, Type *type,
                                 TilePosition position) {
  Builder *b = &tile->builder;
  const Tiling *tiling = &tile->kernel->tiling;
  Value *first = build_sum(
      tile, build_linear(tile, linear, position.row, position.column * tiling->lane_count));
  if (type->kind != TYPE_VECTOR) return first;
  SCOPED IntVec steps = {};
  while (steps.count < type_count_elements(type))
    vec_push(&steps, steps.count * linear->factors[tiling->vector_loop]);
  return build_binary(b, &arith_addi, build_broadcast(b, first, type),
                      build_constant(b, attr_get_dense(type, steps.span)));
}

static Value *build_arithmetic(TileBuilder *tile, const Expression *op, Type *type,
                               TilePosition position) {
  Value *operands[MAX_EXPRESSION_OPERANDS];
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = (type->kind == TYPE_VECTOR ? build_expression
                                             : build_value_at)(tile, op->operands[i], position);
  Op *built =
      BUILD(&tile->builder, op->def, .operands = {operands, op->operand_count},
            .results = TYPES(type), .attrs = op->attrs ? op->attrs->entries : (NamedAttrs){});
  if (tile->graph->fast_math && (is_op(op, &arith_maximumf) || is_op(op, &arith_minimumf) ||
                                 is_op(op, &arith_maxnumf) || is_op(op, &arith_minnumf)))
    op_set_attr(
        built, "fastmath",
        attr_get_enum(type->ctx, &fastmath_enum, op_get_int(built, "fastmath") | FASTMATH_NSZ));
  return op_get_result(built);
}

// Each i32 lane of the operands holds two i16. The vector lowering selects one instruction for
// this.
static Value *build_pair_products(TileBuilder *tile, const Expression *op, Type *type,
                                  TilePosition position) {
  Builder *b = &tile->builder;
  int64_t lane_count = type->kind == TYPE_VECTOR ? type_count_elements(type) : 1;
  Type *words = type_get_vector(INTS(lane_count), op->type),
       *halves = type_get_vector(INTS(2 * lane_count), type_get_int(b->ctx, 16));
  Value *factors[2];
  for (int i = 0; i < 2; i++) {
    Value *operand = build_value_at(tile, op->operands[i], position);
    if (operand->type != words) operand = build_broadcast(b, operand, words);
    factors[i] = build_integer_cast(b, build_value(b, &vector_bitcast, VALUES(operand), halves),
                                    type_with_element(halves, op->type), true);
  }
  Value *pairs = build_shape_cast(b, build_binary(b, &arith_muli, factors[0], factors[1]),
                                  INTS(lane_count, 2));
  Value *sums = op_get_result(
      BUILD(b, &vector_multi_reduction, .results = TYPES(words),
            .operands = VALUES(pairs, build_constant(b, attr_get_splat(words, 0))),
            .attrs = NAMED_ATTRS({"kind", attr_get_enum(b->ctx, &combining_kind_enum, COMBINE_ADD)},
                                 {"reduction_dims", attr_get_list(b->ctx, 64, INTS(1))})));
  return type == words ? sums : build_extract(b, sums, INTS(0));
}

static Value *build_uncached(TileBuilder *tile, const Expression *expression, Type *type,
                             TilePosition position) {
  switch (expression->kind) {
  case EXPRESSION_CONSTANT:
    return build_constant(&tile->builder, attr_get_scalar(type, expression->bits));
  case EXPRESSION_SCALAR: return find_parameter(tile, nullptr, expression->value)->value;
  case EXPRESSION_SLICE_INDEX: return tile->slice_indices[expression->bits];
  case EXPRESSION_INDEX: return build_index_vector(tile, &expression->linear, type, position);
  case EXPRESSION_ACCUMULATOR: return tile->accumulators.items[position.row][position.column];
  case EXPRESSION_LOAD: return build_tile_load(tile, expression, type, position);
  default:
    return (is_op(expression, &weft_multiply_pairs) ? build_pair_products : build_arithmetic)(
        tile, expression, type, position);
  }
}

// A scalar if the expression is the same in all lanes.
static Value *build_value_at(TileBuilder *tile, const Expression *expression,
                             TilePosition position) {
  const Tiling *tiling = &tile->kernel->tiling;
  bool has_columns = expression->uses_accumulator || depends_on(expression, tiling->vector_loop);
  bool has_rows =
      expression->uses_accumulator || expression->loops & get_loop_set(tiling->row_loops);
  position = (TilePosition){has_rows ? position.row : 0, has_columns ? position.column : 0};
  struct {
    const Expression *expression;
    TilePosition position;
    int64_t version;
  } key = {expression, position, tile->version};
  Type *type =
      has_columns ? get_column_type(tile, expression->type, position.column) : expression->type;
  return CACHED(key, build_uncached(tile, expression, type, position));
}

Value *build_expression(TileBuilder *tile, const Expression *expression, TilePosition position) {
  Type *type = get_column_type(tile, expression->type, position.column);
  if (expression->kind == EXPRESSION_CONSTANT)
    return build_constant(&tile->builder, attr_get_splat(type, expression->bits));
  Value *value = build_value_at(tile, expression, position);
  const void *key[] = {value, type};
  return value->type == type ? value : CACHED(key, build_broadcast(&tile->builder, value, type));
}
