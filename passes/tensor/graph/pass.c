// --compile-tensor-graphs.
//
//   %c = linalg.conv_2d_nchw_fchw ins(%x, %weights) ...       %r = call @graph(%x)
//   %n = linalg.generic ins(%c, %scale, %bias) ...       =>
//   %r = linalg.matmul ins(%n, %more_weights) ...             (@graph calls vectorized kernels)
//
// Legal because the ops of a graph have no effects and cannot fault, and each element keeps the
// order of its operations unless fast-math allows another. All other tensor ops are lowered as by
// --lower-tensors, to which a graph is an external function.
#include "passes/tensor/graph/pass.h"
#include "ir/core/captures.h"
#include "passes/rewrite/greedy.h"
#include "passes/tensor/graph/driver.h"
#include "passes/tensor/linalg.h"

// The loop optimizer is as good on a few products of variable matrices.
enum { MIN_REDUCTIONS = 4 };

typedef struct {
  GraphModule module;
  Map drivers; // declaration -> the region that is to be its body
} GraphPass;

static bool is_member(const Graph *graph, Value *value) {
  return map_get(&graph->nodes, value) && CONTAINS(graph->members, value->op);
}

static bool is_profitable(const Graph *graph) {
  int reduction_count = 0;
  FOR_EACH (entry, graph->nodes) {
    const Node *node = entry.value;
    const Kernel *kernel = node->kernels.count ? node->kernels.items[0] : nullptr;
    if (!kernel || !kernel->update) continue;
    SCOPED_MAP visited = {};
    SCOPED ExpressionVec parts = {};
    collect_subexpressions(kernel->update, &visited, &parts);
    FOR_EACH (part, parts)
      if (part->node && part->is_constant && part->loops & get_parallel_loops(kernel)) return true;
    reduction_count++;
  }
  return reduction_count >= MIN_REDUCTIONS && !graph->origins.count;
}

static Value *build_origin_size(Builder *b, Value *origin) {
  return is_tensor(origin) ? build_dim(b, origin, 0) : origin;
}

static void collect_boundary(const Graph *graph, ValueVec *inputs, ValueVec *outputs) {
  SCOPED_MAP members = {}, known = {};
  FOR_EACH (op, graph->members) map_add(&members, op);
  FOR_EACH (op, graph->members) {
    SCOPED ValueVec captures = {};
    collect_captures(op, &captures);
    FOR_EACH (value, captures) {
      const Node *node = map_get(&graph->nodes, value);
      bool is_input = is_tensor(value) ? node && node->buffer && !node->is_constant
                                       : type_is_scalar(value->type) && !value_get_constant(value);
      if (is_input && map_add(&known, value)) vec_push(inputs, value);
    }
    FOR_EACH (result, op->results)
      FOR_USES (use, result)
        if (!map_get(&members, op_find_ancestor_in_region(use->user, op->block->region)) &&
            map_add(&known, result))
          vec_push(outputs, result);
  }
}

static void replace_graph(GraphPass *state, const Graph *graph) {
  Pass *pass = state->module.pass;
  SCOPED ValueVec inputs = {}, outputs = {};
  if (!graph->members.count || !(pass_flag(pass, "always") || is_profitable(graph))) return;
  collect_boundary(graph, &inputs, &outputs);
  if (!outputs.count) return;
  Builder b = builder_after(LAST(graph->members)),
          outside = builder_at_end(op_get_body(state->module.table));
  if (graph->origins.count) vec_push(&inputs, build_origin_size(&b, graph->origins.items[0]));
  Types results = values_get_types(outputs.span);
  outside.loc = b.loc;
  const char *name = make_symbol_name(&state->module, "graph");
  Op *function =
      build_func(&outside, name, type_get_function(b.ctx, values_get_types(inputs.span), results),
                 false, false);
  map_set(&state->drivers, function,
          build_driver(&state->module, graph, inputs.span, outputs.span));
  pass_remark(pass, LAST(graph->members), "%d tensor ops are compiled as one graph",
              graph->members.count);
  Op *call = BUILD(&b, &func_call, .operands = inputs.span, .results = results,
                   .attrs = NAMED_ATTRS({"callee", attr_get_symbol(b.ctx, name)}));
  FOR_EACH (output, outputs) value_replace_uses(output, call->results.items[output_index]);
  for (int i = graph->members.count - 1; i >= 0; i--) op_erase(graph->members.items[i]);
}

static bool uses_member(const Graph *graph, Op *op) {
  WALK (inner, op)
    FOR_EACH (operand, inner->operands)
      if (is_member(graph, operand)) return true;
  return false;
}

// Asking for the size of a member does not end the graph.
static bool fold_member_size(Graph *graph, Op *op) {
  int64_t dim;
  if (op->def != &tensor_dim || !is_member(graph, op_get_operand(op, 0)) ||
      !value_get_int(op_get_operand(op, 1), &dim) || dim < 0 ||
      dim >= type_get_rank(op_get_operand(op, 0)->type))
    return false;
  Builder b = builder_before(op);
  BatchSize batch = {nullptr, op_get_operand(op, 0)->type->shape.items[dim]};
  if (batch.multiple == DYNAMIC) find_batch_size(graph, op_get_result(op), &batch);
  Value *size = batch.origin ? build_origin_size(&b, batch.origin) : nullptr;
  if (!size || batch.multiple > 1) {
    Value *factor = build_index(&b, batch.multiple);
    size = size ? build_binary(&b, &arith_muli, size, factor) : factor;
  }
  op_replace(op, VALUES(size));
  return true;
}

// A graph grows until an op outside it needs one of its results.
static void replace_graphs_in_block(GraphPass *state, Block *block) {
  SCOPED_GRAPH graph = make_graph(&state->module, 1);
  FOR_OPS (op, block) {
    if (fold_member_size(&graph, op) || graph_add_op(&graph, op) || !uses_member(&graph, op))
      continue;
    replace_graph(state, &graph);
    graph_free(&graph);
    graph = make_graph(&state->module, 1);
    graph_add_op(&graph, op);
  }
}

static bool has_tensor_reduction(Op *root) {
  WALK (op, root) {
    Structured structured;
    if (op->results.count && get_structured(op, &structured) &&
        CONTAINS(structured.is_reduction, true))
      return true;
  }
  return false;
}

// A kernel's caller records its faults, which is safe only on one thread.
static void collect_blocks(Op *op, Map *blocks) {
  if (op_is_structured(op) || op->def == &scf_parallel || op->def == &scf_forall ||
      op->def == &affine_parallel)
    return;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region) {
      FOR_OPS (inner, block) collect_blocks(inner, blocks);
      map_add(blocks, block);
    }
}

static bool compile_tensor_graphs(Pass *pass, Op *root) {
  if (root->def == &func_func || !(pass_flag(pass, "always") || has_tensor_reduction(root)))
    return pass_run_nested(pass, root, "lower-tensors");
  if (!pass_run_nested(pass, root, "inline{default-pipeline=},convert-elementwise-to-linalg"))
    return false;
  SCOPED OpVec softmaxes = {};
  collect_preorder(root, &linalg_softmax, &softmaxes);
  FOR_EACH (op, softmaxes)
    if (op->results.count) decompose_softmax(op);
  erase_dead_ops(root);
  GraphPass state = {{pass, root, block_new(root->module, NO_TYPES)}};
  SCOPED_MAP blocks = {};
  FOR_OPS (op, op_get_body(root)) {
    map_add(&state.module.names, symbol_get_name(op));
    if (op->def == &func_func) collect_blocks(op, &blocks);
  }
  FOR_EACH (entry, blocks) replace_graphs_in_block(&state, (Block *)entry.key);
  erase_dead_ops(root);
  bool is_lowered = pass_run_nested(pass, root, "lower-tensors");
  FOR_EACH (entry, state.drivers)
    if (!((Op *)entry.key)->erased)
      region_move_blocks(entry.value, ((Op *)entry.key)->regions.items[0], nullptr);
  FOR_OPS (op, state.module.symbols) op_insert(op, op_get_body(root), nullptr);
  map_free(&state.drivers);
  map_free(&state.module.names);
  map_free(&state.module.globals);
  return is_lowered;
}

const PassDef compile_tensor_graphs_pass = {
    "compile-tensor-graphs", "Lowers tensors, and turns networks of linalg ops into fused kernels.",
    OPTIONS({"always", OPTION_FLAG, nullptr,
             "Compile every graph, with threads and stages wherever legal"},
            {"l1-bytes", OPTION_INT, nullptr, "Tune for a first-level cache of this size"},
            {"cores", OPTION_INT, nullptr, "Tune for this many cores, not the target's"}),
    .run = compile_tensor_graphs};
