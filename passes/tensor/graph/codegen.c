// The loops of a tiled kernel, nested as Tiling describes.
#include "passes/tensor/graph/tile_builder.h"

typedef struct {
  TileBuilder tile;
  Value *block;
  Value *tile_in_block;
} Nest;

static Value *build_part_start(Builder *b, Value *part, int64_t total, int64_t part_count) {
  if (total == part_count) return part;
  return build_index_op(b, &arith_divui, build_index_op(b, &arith_muli, part, total), part_count);
}

// Moves the builder into a loop over one of `part_count` equal parts of `total` indices.
static Value *enter_part(Builder *b, Value *part, int64_t total, int64_t part_count) {
  if (total == part_count) return part;
  if (part_count == 1) part = build_index(b, 0);
  Value *start = build_part_start(b, part, total, part_count);
  Value *end = build_part_start(b, build_index_op(b, &arith_addi, part, 1), total, part_count);
  Op *loop = build_scf_for(b, start, end, build_index(b, 1), NO_VALUES);
  *b = builder_at_end(op_get_body(loop));
  return loop_get_induction(loop);
}

// Divides `*index` by `size`, and returns the remainder.
static Value *take_digit(Builder *b, Value **index, int64_t size) {
  if (size == 1) return build_index(b, 0);
  Value *digit = build_index_op(b, &arith_remui, *index, size);
  *index = build_index_op(b, &arith_divui, *index, size);
  return digit;
}

static void set_index(TileBuilder *tile, int loop, Value *index) {
  for (int row = 0; row < MAX_TILE_ROWS; row++) tile->indices[row][loop] = index;
}

// Takes the digits of `loops` off `index`, for one row or, with -1, for all.
static void delinearize_index(TileBuilder *tile, Value *index, LoopList loops, int row) {
  for (int i = loops.count - 1; i >= 0; i--) {
    int loop = loops.items[i];
    Value *digit = i ? take_digit(&tile->builder, &index, tile->kernel->sizes[loop]) : index;
    if (row < 0)
      set_index(tile, loop, digit);
    else
      tile->indices[row][loop] = digit;
  }
}

static void collect_accumulators(const TileBuilder *tile, ValueVec *values) {
  FOR_POSITIONS(position, tile)
  vec_push(values, tile->accumulators.items[position.row][position.column]);
}

static void set_accumulators(TileBuilder *tile, Values values) {
  FOR_POSITIONS(position, tile)
  tile->accumulators.items[position.row][position.column] = *values.items++;
  tile->version++;
}

static void assign_accumulators(TileBuilder *tile, const Expression *expression) {
  SCOPED ValueVec values = {};
  FOR_POSITIONS(position, tile) vec_push(&values, build_expression(tile, expression, position));
  set_accumulators(tile, values.span);
}

static void yield_accumulators(TileBuilder *tile) {
  SCOPED ValueVec values = {};
  collect_accumulators(tile, &values);
  op_set_operands(tile->builder.before, values.span);
}

// The tiles of a block each prefetch a part of the next panel.
static void prefetch_weights(Nest *nest) {
  TileBuilder *tile = &nest->tile;
  const Kernel *kernel = tile->kernel;
  const Tiling *tiling = &kernel->tiling;
  const Expression *load = tiling->prefetched;
  LoopSet streams = tiling->has_streams ? tiling->unrolled : 0,
          lanes = get_loop_bit(tiling->vector_loop);
  LoopSet depth = tiling->depth_loop < 0 ? 0 : get_loop_bit(tiling->depth_loop);
  int64_t step = multiply_sizes(kernel, (tiling->unrolled & ~streams) | lanes), part_count = 1;
  int64_t panel_size =
      multiply_sizes(kernel, (get_loop_set(kernel->reductions) & ~streams & ~depth) | lanes);
  while (2 * part_count <= count_tiles(kernel) / tiling->block_count &&
         step % (2 * part_count) == 0)
    part_count *= 2;
  Linear address = load->linear;
  FOR_EACH (loop, kernel->reductions)
    if (loop != tiling->depth_loop) address.factors[loop] /= part_count;
  Value *offset =
      build_index_op(&tile->builder, &arith_muli, nest->tile_in_block, panel_size / part_count);
  for (int64_t stream = 0; stream < multiply_sizes(kernel, streams); stream++)
    for (int64_t done = 0; done < step / part_count;
         done += CACHE_LINE / type_get_storage_size(load->type)) {
      address.constant =
          stream * load->linear.factors[LAST(kernel->reductions)] + panel_size + done;
      build_prefetch(tile, load->buffer, address, offset);
    }
}

// The reductions from `level` on. The panel loop, if it is one of them, runs `panel_count` times.
static void build_reductions(Nest *nest, int level, int64_t panel_count) {
  TileBuilder *tile = &nest->tile;
  const Kernel *kernel = tile->kernel;
  const Tiling *tiling = &kernel->tiling;
  if (level == kernel->reductions.count) return assign_accumulators(tile, kernel->update);
  int loop = kernel->reductions.items[level];
  int64_t size = loop == tiling->panel_loop ? panel_count : kernel->sizes[loop];
  if (loop == tiling->depth_loop || loop == tiling->vector_loop || size == 1)
    return build_reductions(nest, level + 1, panel_count);
  if (tiling->unrolled & get_loop_bit(loop)) {
    for (int64_t step = 0; step < size; step++) {
      for (int row = 0; row < tile->row_count; row++) tile->offsets[row][loop] = step;
      build_reductions(nest, level + 1, panel_count);
    }
    return;
  }
  Builder *b = &tile->builder;
  SCOPED ValueVec values = {};
  collect_accumulators(tile, &values);
  Value *zero = build_index(b, 0), *end = build_index(b, size);
  Op *op = build_scf_for(b, zero, end, build_index(b, 1), values.span);
  Nest inner = *nest;
  inner.tile.builder = builder_at_end(op_get_body(op));
  set_index(&inner.tile, loop, loop_get_induction(op));
  set_accumulators(&inner.tile, loop_get_iter_args(op));
  LoopSet rolled = 0;
  for (int i = level + 1; i < kernel->reductions.count; i++)
    rolled |= get_loop_bit(kernel->reductions.items[i]) & ~tiling->unrolled;
  if (tiling->prefetched && multiply_sizes(kernel, rolled) == 1) prefetch_weights(&inner);
  build_reductions(&inner, level + 1, panel_count);
  yield_accumulators(&inner.tile);
  set_accumulators(tile, op->results);
}

// Reduces `width` lanes of `panel_count` panels from `first_panel` on, into the scalars of `nest`.
static void reduce_lanes(Nest *nest, int width, int64_t first_panel, int64_t panel_count) {
  if (!width || !panel_count) return;
  Nest wide = *nest;
  TileBuilder *tile = &wide.tile;
  const Expression *update = tile->kernel->update;
  Builder *b = &tile->builder;
  Scalar identity = get_combiner_identity(update->def, update->type);
  tile->width = width;
  tile->version++;
  FOR_POSITIONS(position, tile) {
    tile->offsets[position.row][tile->kernel->tiling.panel_loop] = first_panel;
    tile->accumulators.items[position.row][position.column] = build_constant(
        b, attr_get_splat(get_column_type(tile, update->type, position.column), identity));
  }
  build_reductions(&wide, 0, panel_count);
  CombiningKind kind;
  get_combining_kind(update->def, &kind);
  FOR_POSITIONS(position, tile) {
    Value **lanes = &tile->accumulators.items[position.row][position.column];
    Value **sum = &nest->tile.accumulators.items[position.row][0];
    if (position.column + 1 < count_columns(tile) && lanes[0]->type == lanes[1]->type) {
      lanes[1] = build_binary(b, update->def, lanes[0], lanes[1]);
    } else if (type_is_scalar(lanes[0]->type)) {
      *sum = build_binary(b, update->def, *sum, *lanes);
    } else {
      *sum = build_reduction(b, kind, *lanes, *sum);
      op_set_attr((*sum)->op, "fastmath", attr_get_enum(b->ctx, &fastmath_enum, FASTMATH_REASSOC));
    }
  }
  nest->tile.version = tile->version + 1;
}

// An scf.if on whether the loop has this index.
static Op *build_index_test(TileBuilder *tile, int loop, int64_t index, Types results) {
  Builder *b = &tile->builder;
  return build_scf_if(b, build_cmpi(b, CMPI_EQ, tile->indices[0][loop], build_index(b, index)),
                      results, true);
}

static void build_initial_values(TileBuilder *tile) {
  const Kernel *kernel = tile->kernel;
  if (kernel->tiling.depth_loop < 0) return assign_accumulators(tile, kernel->initial);
  SCOPED TypeVec types = {};
  FOR_POSITIONS(position, tile)
  vec_push(&types, get_column_type(tile, kernel->initial->type, position.column));
  Op *choice = build_index_test(tile, kernel->tiling.depth_loop, 0, types.span);
  for (int side = 0; side < 2; side++) {
    TileBuilder branch = *tile;
    branch.builder = builder_at_end(op_get_block(choice, side));
    assign_accumulators(&branch, side ? kernel->stores.items[0].target : kernel->initial);
    yield_accumulators(&branch);
  }
  set_accumulators(tile, choice->results);
}

static void build_stores(TileBuilder *tile) {
  const Kernel *kernel = tile->kernel;
  int depth_loop = kernel->tiling.depth_loop;
  if (depth_loop >= 0 && kernel->stores.items[0].value->kind != EXPRESSION_ACCUMULATOR) {
    Op *choice = build_index_test(tile, depth_loop, kernel->sizes[depth_loop] - 1, NO_TYPES);
    tile->builder = builder_at_end(op_get_block(choice, 1));
    FOR_POSITIONS(position, tile)
    build_tile_store(tile, kernel->stores.items[0].target,
                     tile->accumulators.items[position.row][position.column], position);
    tile->builder = builder_at_end(op_get_block(choice, 0));
  }
  FOR_POSITIONS(position, tile)
  FOR_EACH (store, kernel->stores)
    build_tile_store(tile, store.target, build_expression(tile, store.value, position), position);
}

static void build_tile(Nest nest, Value *first_row, int row_count) {
  TileBuilder *tile = &nest.tile;
  const Kernel *kernel = tile->kernel;
  const Tiling *tiling = &kernel->tiling;
  tile->row_count = row_count;
  for (int row = 0; row < row_count && tiling->row_loops.count; row++) {
    bool has_constant_distance = tiling->row_loops.count == 1;
    Value *index =
        build_index_op(&tile->builder, &arith_addi, first_row, has_constant_distance ? 0 : row);
    delinearize_index(tile, index, tiling->row_loops, row);
    tile->offsets[row][LAST(tiling->row_loops)] = has_constant_distance ? row : 0;
  }
  if (kernel->update) build_initial_values(tile);
  if (CONTAINS(kernel->reductions, tiling->vector_loop)) {
    int64_t width = kernel->sizes[tiling->vector_loop], full_count = tiling->vector_extent / width;
    reduce_lanes(&nest, (int)width, 0, full_count);
    reduce_lanes(&nest, (int)(tiling->vector_extent % width), full_count, 1);
  } else if (kernel->update) {
    build_reductions(&nest, 0, 1);
  }
  build_stores(tile);
}

// The first tiles of a line have one row more than the others, so that none is nearly empty.
static void build_block(Nest nest, int width) {
  TileBuilder *tile = &nest.tile;
  Builder *b = &tile->builder;
  const Tiling *tiling = &tile->kernel->tiling;
  int64_t total = count_tiles(tile->kernel),
          row_total = multiply_sizes(tile->kernel, get_loop_set(tiling->row_loops));
  int64_t line_size = ceil_div(row_total, tiling->row_count),
          full_count = row_total - line_size * (tiling->row_count - 1);
  Value *start = build_part_start(b, nest.block, total, tiling->block_count);
  Value *line = enter_part(b, nest.block, total, tiling->block_count);
  nest.tile_in_block = build_binary(b, &arith_subi, line, start);
  Value *index = tiling->line_loops.count ? take_digit(b, &line, line_size) : line;
  delinearize_index(tile, line, tiling->line_loops, -1);
  tile->width = width;
  if (full_count < line_size) {
    Op *choice =
        build_scf_if(b, build_cmpi(b, CMPI_ULT, index, build_index(b, full_count)), NO_TYPES, true);
    *b = builder_at_end(op_get_block(choice, 1));
    Value *first_row = build_index_op(
        b, &arith_addi, build_index_op(b, &arith_muli, index, tiling->row_count - 1), full_count);
    build_tile(nest, first_row, tiling->row_count - 1);
    *b = builder_at_end(op_get_block(choice, 0));
  }
  build_tile(nest, build_index_op(b, &arith_muli, index, tiling->row_count), tiling->row_count);
}

static Value *enter_tasks(Builder *b, int64_t count, bool is_parallel, bool steals_work) {
  if (!is_parallel || count == 1) return enter_part(b, build_index(b, 0), count, 1);
  Value *zero = build_index(b, 0), *end = build_index(b, count), *one = build_index(b, 1);
  Op *loop = build_grouped(b, (OpState){&scf_parallel},
                           GROUPS(VALUES(zero), VALUES(end), VALUES(one), NO_VALUES));
  if (steals_work) op_set_attr(loop, "weft.work_stealing", attr_get_unit(b->ctx));
  *b = builder_at_end(region_add_block(loop->regions.items[0], TYPES(zero->type)));
  *b = builder_before(BUILD(b, &scf_reduce));
  return loop_get_induction(loop);
}

static void build_nest(Nest nest) {
  TileBuilder *tile = &nest.tile;
  Builder *b = &tile->builder;
  const Kernel *kernel = tile->kernel;
  const Tiling *tiling = &kernel->tiling;
  int64_t batch_count = multiply_sizes(kernel, get_loop_set(tiling->batch_loops));
  int64_t strip_total = tiling->group_count * tiling->strip_count;
  Value *task = enter_tasks(b, strip_total * batch_count * tiling->block_count, tiling->is_parallel,
                            tiling->steals_work);
  Value *strip = take_digit(b, &task, tiling->strip_count);
  if (tiling->is_reversed)
    strip = build_binary(b, &arith_subi, build_index(b, tiling->strip_count - 1), strip);
  nest.block =
      batch_count * tiling->group_count > 1 ? take_digit(b, &task, tiling->block_count) : task;
  delinearize_index(tile, take_digit(b, &task, batch_count), tiling->batch_loops, -1);
  if (tiling->group_count > 1)
    strip = build_binary(b, &arith_addi, build_index_op(b, &arith_muli, task, tiling->strip_count),
                         strip);
  if (CONTAINS(kernel->reductions, tiling->vector_loop)) return build_block(nest, 1);
  if (tiling->depth_loop >= 0)
    set_index(tile, tiling->depth_loop,
              enter_part(b, build_index(b, 0), kernel->sizes[tiling->depth_loop], 1));
  int64_t width = kernel->sizes[tiling->vector_loop],
          panel_count = kernel->sizes[tiling->panel_loop];
  Value *panel = enter_part(b, strip, panel_count, strip_total);
  if (tiling->is_reversed && panel != strip) {
    Op *loop = block_get_parent(b->block);
    Value *last = build_index_op(b, &arith_addi, op_get_operand(loop, 1), -1);
    panel = build_binary(b, &arith_subi,
                         build_binary(b, &arith_addi, op_get_operand(loop, 0), last), panel);
  }
  set_index(tile, tiling->panel_loop, panel);
  if (tiling->vector_extent % width) {
    Op *choice = build_index_test(tile, tiling->panel_loop, panel_count - 1, NO_TYPES);
    *b = builder_at_end(op_get_block(choice, 0));
    build_block(nest, (int)(tiling->vector_extent % width));
    *b = builder_at_end(op_get_block(choice, 1));
  }
  build_block(nest, (int)width);
}

Type *get_flat_type(Type *element) {
  return type_get_memref(INTS(DYNAMIC), element, attr_get_strided(element->ctx, INTS(1), DYNAMIC),
                         nullptr);
}

// A buffer is passed from its lowest accessed element on, so kernels that differ only in that are
// equal.
static void add_parameter(const Kernel *kernel, const Expression *leaf, Block *body,
                          KernelParameterVec *parameters) {
  int64_t offset = leaf->operand_count ? 0 : leaf->linear.constant;
  for (int loop = 0; loop < kernel->loop_count; loop++)
    if (leaf->linear.factors[loop] < 0) offset = 0;
  FOR_EACH (parameter, *parameters) {
    if (parameter.buffer != leaf->buffer || parameter.scalar != leaf->value) continue;
    parameters->items[parameter_index].offset = MIN(parameter.offset, offset);
    return;
  }
  KernelParameter parameter = {leaf->value, leaf->buffer, offset};
  if (!leaf->buffer || leaf->buffer->kind != BUFFER_PRIVATE)
    parameter.value = block_add_arg(body, leaf->buffer ? get_flat_type(leaf->type) : leaf->type);
  vec_push(parameters, parameter);
}

static int64_t count_aligned_bytes(const Buffer *buffer) {
  return ceil_div(buffer->element_count * type_get_storage_size(buffer->element), CACHE_LINE) *
         CACHE_LINE;
}

// They are views of one allocation, which the emitter makes once for each thread.
static void allocate_private_buffers(Builder *b, KernelParameterVec *parameters) {
  int64_t size = 0;
  FOR_EACH (parameter, *parameters)
    if (!parameter.value) size += count_aligned_bytes(parameter.buffer);
  if (!size) return;
  Value *storage = build_alloc(
      b, &memref_alloc, type_get_memref(INTS(size), type_get_int(b->ctx, 8), nullptr, nullptr),
      NO_VALUES);
  op_set_attr(storage->op, "alignment", attr_get_i64(b->ctx, CACHE_LINE));
  FOR_EACH (parameter, *parameters) {
    const Buffer *buffer = parameter.buffer;
    if (parameter.value) continue;
    size -= count_aligned_bytes(buffer);
    parameters->items[parameter_index].value = build_value(
        b, &memref_view, VALUES(storage, build_index(b, size)),
        type_get_memref(INTS(buffer->element_count), buffer->element, nullptr, nullptr));
  }
  *b = builder_before(BUILD(b, &memref_dealloc, .operands = VALUES(storage)));
}

void build_kernels(const Graph *graph, Kernels kernels, Block *body,
                   KernelParameterVec *parameters) {
  FOR_EACH (kernel, kernels) {
    SCOPED ExpressionVec parts = {};
    collect_kernel_expressions(kernel, &parts);
    FOR_EACH (part, parts)
      if (part->buffer || part->value) add_parameter(kernel, part, body, parameters);
  }
  Builder outside = builder_at_end(body);
  outside = builder_before(BUILD(&outside, &func_return));
  Builder inside = outside;
  const Stage *stage = kernels.items[0]->stage;
  Value *slice_indices[MAX_SLICE_LEVELS] = {};
  if (stage) {
    Value *slice = enter_tasks(&inside, stage->slice_count, graph->target.cores > 1, true);
    for (int level = stage->level_count - 1; level >= 0; level--)
      slice_indices[level] = level ? take_digit(&inside, &slice, stage->sizes[level]) : slice;
    allocate_private_buffers(&inside, parameters);
  }
  FOR_EACH (kernel, kernels) {
    SCOPED_ARENA arena = {};
    SCOPED_MAP cache = {};
    build_nest((Nest){{graph, kernel, parameters, slice_indices, kernel->stage ? inside : outside,
                       &arena, &cache}});
  }
}
