// A graph with a batch size is compiled for a few fixed numbers of samples, and run on as many of
// each as fit, the largest first.
#include "passes/tensor/graph/driver.h"
#include <stdlib.h>

enum { BUFFER_ALIGNMENT = 64, MIN_REGION_CALLS = 3 };

typedef struct {
  GraphModule *module;
  Graph *graph;
  Builder builder;
  const Map *arguments; // input or output -> the driver's value for it
  Value *first_sample;  // null without a batch size
  Map memrefs;          // Buffer -> memref
  Map last_uses;        // temporary's memref -> the last call with it
} Driver;

const char *make_symbol_name(GraphModule *module, const char *stem) {
  const char *name;
  do name = intern_printf(module->pass->ctx, "%s_%d", stem, module->next_suffix++);
  while (!map_add(&module->names, name));
  return name;
}

Graph make_graph(const GraphModule *module, int64_t sample_count) {
  Pass *pass = module->pass;
  Graph graph = {{pass->ctx},
                 pass->settings->target,
                 pass->settings->fast_math,
                 sample_count,
                 pass_flag(pass, "always")};
  if (pass_has(pass, "l1-bytes")) {
    graph.target.l1_bytes = MAX(CACHE_LINE, MIN(pass_int(pass, "l1-bytes"), INT32_MAX));
    graph.target.l2_bytes = 16 * graph.target.l1_bytes;
  }
  if (pass_has(pass, "cores")) graph.target.cores = (int)MAX(1, MIN(pass_int(pass, "cores"), 4096));
  return graph;
}

static void lower_graph(Graph *graph) {
  SCOPED KernelVec kernels = {};
  fuse_nodes(graph);
  FOR_EACH (entry, graph->nodes)
    FOR_EACH (kernel, ((Node *)entry.value)->kernels) {
      SCOPED KernelVec parts = {};
      assign_layout(graph, kernel);
      if (kernel->result->buffer->kind == BUFFER_CONSTANT) {
        evaluate_kernel(graph, kernel);
        continue;
      }
      simplify_kernel(graph, kernel);
      if (!apply_winograd(graph, kernel, &parts) && !apply_strassen(graph, kernel, &parts) &&
          !apply_dot_products(graph, kernel, &parts))
        vec_push(&parts, kernel);
      FOR_EACH (part, parts) update_user_counts(part, 1);
      vec_append(&kernels, parts);
      free_unreferenced_constants(graph);
    }
  form_stages(graph, kernels.span);
  FOR_EACH (kernel, kernels) {
    update_user_counts(kernel, -1);
    tile_kernel(graph, kernel);
    free_unreferenced_constants(graph);
  }
}

static Value *build_allocation(Builder *b, Type *type, Values sizes) {
  Value *memref = build_alloc(b, &memref_alloc, type, sizes);
  op_set_attr(memref->op, "alignment", attr_get_i64(b->ctx, BUFFER_ALIGNMENT));
  return memref;
}

static Value *build_global(Driver *driver, Buffer *buffer, Type *type) {
  GraphModule *module = driver->module;
  Context *ctx = type->ctx;
  size_t size = (size_t)(buffer->element_count * type_get_storage_size(buffer->element));
  Attr *value = attr_get((struct Attr){ctx, ATTR_DENSE, type_get_tensor(type->shape, type->element),
                                       .bytes = buffer->bytes, .size = size});
  if (buffer->owns_bytes) free((void *)buffer->bytes);
  buffer->bytes = nullptr;
  Op *global = map_get(&module->globals, value);
  if (!global) {
    Builder b = {ctx, module->symbols, module->symbols->first, driver->builder.loc};
    global = BUILD(&b, &memref_global,
                   .attrs = NAMED_ATTRS(
                       {"sym_name", attr_get_string(ctx, make_symbol_name(module, "constant"))},
                       {"sym_visibility", attr_get_string(ctx, "private")},
                       {"type", attr_get_type(type)}, {"initial_value", value},
                       {"constant", attr_get_unit(ctx)},
                       {"alignment", attr_get_i64(ctx, BUFFER_ALIGNMENT)}));
    map_set(&module->globals, value, global);
  }
  return op_get_result(
      BUILD(&driver->builder, &memref_get_global, .results = TYPES(type),
            .attrs = NAMED_ATTRS({"name", attr_get_symbol(ctx, symbol_get_name(global))})));
}

static Value *get_memref(Driver *driver, Buffer *buffer) {
  if (buffer->kind == BUFFER_INPUT || buffer->kind == BUFFER_OUTPUT)
    return map_get(driver->arguments, buffer->tensor);
  Value *memref = map_get(&driver->memrefs, buffer);
  if (memref) return memref;
  Type *type = type_get_memref(INTS(buffer->element_count), buffer->element, nullptr, nullptr);
  memref = buffer->kind == BUFFER_CONSTANT ? build_global(driver, buffer, type)
                                           : build_allocation(&driver->builder, type, NO_VALUES);
  map_set(&driver->memrefs, buffer, memref);
  return memref;
}

static Value *build_argument(Driver *driver, KernelParameter parameter) {
  if (parameter.scalar) return map_get(driver->arguments, parameter.scalar);
  Builder *b = &driver->builder;
  Buffer *buffer = parameter.buffer;
  Value *memref = get_memref(driver, buffer), *offset = build_index(b, parameter.offset);
  if (!type_has_static_shape(memref->type)) {
    Value *stride = build_index(b, buffer->element_count / driver->graph->sample_count);
    offset = build_binary(b, &arith_addi,
                          build_binary(b, &arith_muli, driver->first_sample, stride), offset);
  }
  Mixed fields[] = {mixed_from_value(offset),
                    mixed_from_value(build_index(b, buffer->element_count - parameter.offset)),
                    mixed_from_constant(1)};
  Slice slice = {{fields, 1}, {fields + 1, 1}, {fields + 2, 1}};
  return op_get_result(build_slice_op(b, &memref_reinterpret_cast, VALUES(memref), slice,
                                      TYPES(get_flat_type(buffer->element))));
}

static int64_t count_kernel_flops(const Kernel *kernel) {
  SCOPED ExpressionVec parts = {};
  collect_kernel_expressions(kernel, &parts);
  const Tiling *tiling = &kernel->tiling;
  LoopSet reductions = get_loop_set(kernel->reductions),
          lanes = get_loop_bit(tiling->vector_loop) | get_loop_bit(tiling->panel_loop);
  int64_t count = 0;
  FOR_EACH (part, parts) {
    if (!part->def || !type_is_float(part->type) || is_op(part, &arith_select)) continue;
    LoopSet loops = part->loops & reductions ? ~0U : ~reductions;
    count += multiply_sizes(kernel, loops & ~lanes) * (loops & lanes ? tiling->vector_extent : 1);
  }
  return count * (kernel->stage ? kernel->stage->slice_count : 1);
}

static Op *build_kernel_call(Driver *driver, Kernels kernels) {
  Builder *b = &driver->builder, outside = {b->ctx, driver->module->symbols};
  Context *ctx = b->ctx;
  outside.loc = b->loc = kernels.items[0]->loc;
  const char *name = make_symbol_name(driver->module, "kernel");
  Op *function =
      build_func(&outside, name, type_get_function(ctx, NO_TYPES, NO_TYPES), false, true);
  SCOPED KernelParameterVec parameters = {};
  build_kernels(driver->graph, kernels, op_get_body(function), &parameters);
  op_set_attr(function, "function_type",
              attr_get_type(
                  type_get_function(ctx, values_get_types(op_get_body(function)->args), NO_TYPES)));
  static const char *const marks[] = {"no_inline", "weft.kernel", "weft.scheduled"};
  for (int i = 0; i < COUNT_OF(marks); i++) op_set_attr(function, marks[i], attr_get_unit(ctx));
  SCOPED ValueVec arguments = {};
  int64_t flop_count = 0;
  FOR_EACH (parameter, parameters)
    if (!parameter.value->op) vec_push(&arguments, build_argument(driver, parameter));
  FOR_EACH (kernel, kernels) flop_count += count_kernel_flops(kernel);
  Op *call = BUILD(b, &func_call, .operands = arguments.span,
                   .attrs = NAMED_ATTRS({"callee", attr_get_symbol(ctx, name)},
                                        {"weft.kernel", attr_get_unit(ctx)},
                                        {"weft.flops", attr_get_i64(ctx, flop_count)}));
  FOR_EACH (parameter, parameters)
    if (parameter.buffer && parameter.buffer->kind == BUFFER_TEMPORARY)
      map_set(&driver->last_uses, get_memref(driver, parameter.buffer), call);
  pass_count(driver->module->pass, "kernels");
  return call;
}

// The kernels of a stage share a function, and so do those that fill the borders of a node with the
// kernel before them.
static bool shares_function(const Kernel *previous, const Kernel *kernel) {
  if (kernel->stage) return kernel->stage == previous->stage;
  return kernel->result->is_assembled && kernel->stores.items[0].value->kind == EXPRESSION_CONSTANT;
}

static void build_kernel_calls(Driver *driver) {
  Kernels kernels = driver->graph->kernels.span;
  SCOPED OpVec parallel_calls = {};
  for (int first = 0, end; first < kernels.count; first = end) {
    for (end = first + 1; end < kernels.count; end++)
      if (!shares_function(kernels.items[end - 1], kernels.items[end])) break;
    Op *call = build_kernel_call(driver, SLICE(kernels, first, end - first));
    const Kernel *kernel = kernels.items[first];
    if (kernel->tiling.is_parallel || (kernel->stage && driver->graph->target.cores > 1))
      vec_push(&parallel_calls, call);
  }
  if (parallel_calls.count >= MIN_REGION_CALLS) {
    Attr *unit = attr_get_unit(driver->builder.ctx);
    op_set_attr(parallel_calls.items[0], "weft.opens_region", unit);
    op_set_attr(LAST(parallel_calls), "weft.closes_region", unit);
  }
  FOR_EACH (entry, driver->last_uses) {
    Builder b = builder_after(entry.value);
    BUILD(&b, &memref_dealloc, .operands = VALUES((Value *)entry.key));
  }
}

// Returns false if the members cannot be read for that many samples.
static bool build_chunk(Driver driver, Ops members, Values outputs, int64_t sample_count) {
  SCOPED_GRAPH graph = make_graph(driver.module, sample_count);
  FOR_EACH (op, members)
    if (!graph_add_op(&graph, op)) return false;
  FOR_EACH (output, outputs) get_node(&graph, output)->is_output = true;
  lower_graph(&graph);
  driver.graph = &graph;
  build_kernel_calls(&driver);
  map_free(&driver.memrefs);
  map_free(&driver.last_uses);
  return true;
}

// How often one sample uses each constant, on average.
static int64_t estimate_weight_reuse(const Graph *graph) {
  int64_t iteration_count = 0, weight_count = 1;
  FOR_EACH (entry, graph->nodes) {
    const Node *node = entry.value;
    if (node->buffer && node->is_constant) weight_count += node->buffer->element_count;
    if (node->kernels.count && node->kernels.items[0]->update)
      iteration_count += multiply_sizes(node->kernels.items[0], ~0U);
  }
  return iteration_count / weight_count;
}

static void build_batch_loops(Driver driver, const Graph *graph, Values outputs,
                              Value *batch_size) {
  // Weights that are used this often no longer wait for memory.
  enum { SUFFICIENT_REUSE = 64 };
  Builder b = driver.builder;
  Value *start = build_index(&b, 0);
  int64_t reuse = estimate_weight_reuse(graph);
  FOR_EACH (sample_count, INTS(32, 4, 1)) {
    if (sample_count > 1 && sample_count * reuse > 2 * SUFFICIENT_REUSE) continue;
    Value *step = build_index(&b, sample_count);
    Value *end =
        build_binary(&b, &arith_subi, batch_size, build_binary(&b, &arith_remui, batch_size, step));
    Op *loop = build_scf_for(&b, start, end, step, NO_VALUES);
    driver.builder = builder_at_end(op_get_body(loop));
    driver.first_sample = loop_get_induction(loop);
    if (build_chunk(driver, graph->members.span, outputs, sample_count))
      start = end;
    else
      op_erase(loop);
  }
}

static Type *get_buffer_type(Type *type) {
  return type->kind == TYPE_TENSOR ? type_get_memref(type->shape, type->element, nullptr, nullptr)
                                   : type;
}

Region *build_driver(GraphModule *module, const Graph *graph, Values inputs, Values outputs) {
  Region *region = region_new(module->table->module);
  Block *body = region_add_block(region, NO_TYPES);
  Builder b = {module->pass->ctx, body, nullptr, LAST(graph->members)->loc};
  SCOPED_MAP arguments = {};
  SCOPED ValueVec results = {};
  FOR_EACH (input, inputs)
    map_set(&arguments, input, block_add_arg(body, get_buffer_type(input->type)));
  FOR_EACH (output, outputs) {
    const BatchSize *batch = map_get(&graph->batch_sizes, output);
    Value *size =
        batch ? build_binary(&b, &arith_muli, LAST(body->args), build_index(&b, batch->multiple))
              : nullptr;
    vec_push(&results, build_allocation(&b, get_buffer_type(output->type),
                                        (Values){&size, batch != nullptr}));
    map_set(&arguments, output, LAST(results));
  }
  b = builder_before(BUILD(&b, &func_return, .operands = results.span));
  Driver driver = {module, .builder = b, .arguments = &arguments};
  if (graph->origins.count)
    build_batch_loops(driver, graph, outputs, LAST(body->args));
  else
    build_chunk(driver, graph->members.span, outputs, 1);
  return region;
}
