// --linalg-fuse-elementwise-ops.
//
//   %s = linalg.add ins(%a, %b) outs(%e)        %r = linalg.generic ins(%a, %b) outs(%e) {
//   %r = linalg.exp ins(%s) outs(%e)       =>     linalg.yield exp(%x + %y)
//                                               }
//
// Legal if each element of the producer's result depends only on its indices, with no effects. It
// is done where no element would be computed twice, or only moved.
#include "ir/dialects/dialects.h"
#include "passes/tensor/linalg.h"

// Fusing copies the bodies, so their size is kept bounded.
enum { MAX_FUSED_OPS = 100, MAX_FUSED_OPERANDS = 16 };

static bool overwrites_all(const Structured *s, int init) {
  int operand = s->inputs.count + init;
  return !structured_get_argument(s, operand)->first_use &&
         affine_map_is_permutation(s->maps.items[operand]);
}

static bool is_worth_fusing(Op *op, const Structured *consumer, int input, Structured *producer) {
  Value *value = op_get_operand(op, input);
  if (!value_has_one_use(value) || !get_structured(value->op, producer) ||
      value->op->block != op->block || producer->inits.count != 1 || !overwrites_all(producer, 0) ||
      op_get_effect_kinds(value->op) ||
      op->operands.count + producer->inputs.count > MAX_FUSED_OPERANDS ||
      op_count_tree(op) + op_count_tree(value->op) > MAX_FUSED_OPS)
    return false;
  bool only_moves = producer->body->first == producer->body->last;
  return affine_map_is_permutation(consumer->maps.items[input]) ||
         (only_moves && !CONTAINS(consumer->is_reduction, true));
}

// The producer's loops, in terms of the consumer's.
static AffineMap *map_producer_loops(const Structured *producer, AffineMap *indices) {
  SCOPED AffineExprVec loops = {};
  for (int i = 0; i < indices->results.count; i++)
    vec_push(&loops,
             indices->results
                 .items[INDEX_OF(LAST(producer->maps)->results, expr_get_dim(indices->ctx, i))]);
  return affine_map_get(indices->ctx, indices->num_dims, 0, loops.span);
}

static bool has_all_sizes(const Structured *s) {
  for (int loop = 0, operand, dim; loop < s->is_reduction.count; loop++)
    if (!structured_find_loop_source(s, loop, &operand, &dim)) return false;
  return true;
}

// The fused op takes the producer's inputs first, and then the consumer's other operands.
static void build_fused_body(Block *body, const Structured *producer, const Structured *consumer,
                             int input, AffineMap *loops) {
  Builder b = builder_at_end(body);
  SCOPED_MAP mapping = {};
  int next = producer->inputs.count;
  map_values(&mapping, SLICE(producer->body->args, 0, next), SLICE(body->args, 0, next));
  build_clone_body(&b, producer->body, &mapping);
  FOR_OPS (op, body)
    if (op->def == &linalg_index)
      op_set_attr(op, "dim",
                  attr_get_i64(b.ctx, loops->results.items[op_get_int(op, "dim")]->value));
  Value *element = remap_value(&mapping, op_get_operand(producer->body->last, 0));
  FOR_EACH (argument, consumer->body->args)
    map_set(&mapping, argument, argument_index == input ? element : body->args.items[next++]);
  FOR_OPS (op, consumer->body) build_clone(&b, op, &mapping);
}

// Returns the op that takes the place of both, or null.
static Op *fuse_input(Op *op, int input) {
  Structured consumer, producer;
  get_structured(op, &consumer);
  if (!is_worth_fusing(op, &consumer, input, &producer)) return nullptr;
  AffineMap *loops = map_producer_loops(&producer, consumer.maps.items[input]);
  SCOPED ValueVec inputs = {};
  SCOPED MapVec maps = {};
  vec_append(&inputs, producer.inputs);
  FOR_EACH (map, SLICE(producer.maps, 0, inputs.count))
    vec_push(&maps, affine_map_compose(map, loops));
  FOR_EACH (map, consumer.maps) {
    if (map_index == input) continue;
    vec_push(&maps, map);
    if (map_index < consumer.inputs.count) vec_push(&inputs, op_get_operand(op, map_index));
  }
  Structured both = {inputs.span, consumer.inits, maps.span, consumer.is_reduction};
  if (!has_all_sizes(&both)) return nullptr;
  Builder b = builder_before(op);
  Op *fused = build_generic(&b, &both), *source = op_get_operand(op, input)->op;
  build_fused_body(op_get_body(fused), &producer, &consumer, input, loops);
  op_replace(op, fused->results);
  op_erase(source);
  return fused;
}

// A result has its init's sizes, so asking for them need not keep it alive.
static void redirect_dims_to_inits(Op *op) {
  FOR_EACH (result, op->results)
    FOR_USES (use, result)
      if (use->user->def == &tensor_dim)
        op_set_operand(use->user, 0, op_get_operand_group(op, 1).items[result_index]);
}

void fuse_elementwise_ops(Pass *pass, Op *root) {
  SCOPED OpVec ops = {};
  collect_postorder(root, nullptr, &ops);
  FOR_EACH (op, ops) {
    if (op->erased || !op_is_structured(op) || !op->results.count) continue;
    redirect_dims_to_inits(op);
    // Fusing moves the remaining inputs to the end, so they are counted from there.
    for (int left = op_get_operand_group(op, 0).count; left > 0; left--) {
      Op *fused = fuse_input(op, op_get_operand_group(op, 0).count - left);
      if (!fused) continue;
      pass_count(pass, "elementwise ops fused");
      op = fused;
    }
  }
}

// Whether a tensor is in a buffer that has been written as a whole, and so can be again.
static bool is_reusable(Value *tensor, Op *user) {
  return value_has_one_use(tensor) && value_get_block(tensor) == user->block &&
         (!tensor->op || op_is_structured(tensor->op) || op_has(tensor->op, TRAIT_LOOP));
}

void reuse_inputs_as_destinations(Op *root) {
  WALK (op, root) {
    Structured s;
    if (op->results.count != 1 || !get_structured(op, &s) || !overwrites_all(&s, 0)) continue;
    FOR_EACH (input, s.inputs)
      if (op_is(s.inits.items[0]->op, &tensor_empty) && input->type == op_get_result(op)->type &&
          s.maps.items[input_index] == LAST(s.maps) && is_reusable(input, op))
        op_set_operand(op, s.inputs.count, input);
  }
}

static bool run_pass(Pass *pass, Op *root) {
  fuse_elementwise_ops(pass, root);
  return true;
}

const PassDef fuse_elementwise_pass = {
    "linalg-fuse-elementwise-ops",
    "Computes the elements of a tensor in the one op that uses them.", .run = run_pass};
