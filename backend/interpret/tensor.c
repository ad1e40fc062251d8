// Ops that make tensors, or move between tensors and memrefs.
#include "backend/interpret/machine.h"

static void run_empty(Machine *m, Op *op, Instruction *decoded) {
  view_for_result(m, op, BUFFER_VALUE, NEVER_WRITTEN);
}

static void run_alloc_tensor(Machine *m, Op *op, Instruction *decoded) {
  Values copied = op_get_operand_group(op, 1);
  if (copied.count)
    set_result(m, op, get_value(m, copied.items[0]));
  else
    run_empty(m, op, decoded);
}

static void run_from_elements(Machine *m, Op *op, Instruction *decoded) {
  View *view = view_for_type(m, op_get_result(op)->type);
  FOR_EACH (element, op->operands) view_set(m, view, element_index, get_value(m, element));
  set_result(m, op, wrap_view(view));
}

static void run_splat(Machine *m, Op *op, Instruction *decoded) {
  Type *type = op_get_result(op)->type;
  Values dynamic = DROP(op->operands, 1);
  Index sizes;
  get_mixed(m, type->shape, &dynamic, sizes);
  View *view = view_new(m, type, (Ints){sizes, type_get_rank(type)}, BUFFER_VALUE, DEFINED);
  view_fill(m, view, get_value(m, op_get_operand(op, 0)));
  set_result(m, op, wrap_view(view));
}

static void run_generate(Machine *m, Op *op, Instruction *decoded) {
  View *view = view_for_result(m, op, BUFFER_VALUE, DEFINED);
  Index index = {};
  for (bool more = view_count(view); more; more = index_increment(index, view_shape(view)))
    view_store(m, view, index, run_generator(m, op_get_body(op), index));
}

static void run_pad(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0);
  Values dynamic = DROP(op->operands, 1);
  Index low, sizes, index = {};
  get_mixed(m, op_get_ints(op, "static_low"), &dynamic, low);
  get_mixed(m, op_get_ints(op, "static_high"), &dynamic, sizes);
  int rank = source->d.rank;
  for (int d = 0; d < rank; d++)
    sizes[d] = size_add(sizes[d], size_add(low[d], source->d.sizes[d]));
  View *view = view_new(m, op_get_result(op)->type, (Ints){sizes, rank}, BUFFER_VALUE, DEFINED);
  view_copy(m, view_box(m, view, low, source->d.sizes), source);
  for (bool more = view_count(view); more; more = index_increment(index, view_shape(view))) {
    bool is_inside = true;
    for (int d = 0; d < rank; d++)
      is_inside &= index[d] >= low[d] && index[d] < low[d] + source->d.sizes[d];
    if (!is_inside) view_store(m, view, index, run_generator(m, op_get_body(op), index));
  }
  set_checked_result(m, op, view);
}

static void run_concat(Machine *m, Op *op, Instruction *decoded) {
  int64_t dim = op_get_int(op, "dim");
  Datum whole = get_operand_view(m, op, 0)->d;
  FOR_EACH (part, DROP(op->operands, 1))
    whole.sizes[dim] = size_add(whole.sizes[dim], get_view(m, part)->d.sizes[dim]);
  View *view = view_new(m, op_get_result(op)->type, datum_get_shape(&whole), BUFFER_VALUE, DEFINED);
  Index offsets = {};
  FOR_EACH (operand, op->operands) {
    View *part = get_view(m, operand);
    whole.sizes[dim] = part->d.sizes[dim];
    view_copy(m, view_box(m, view, offsets, whole.sizes), part);
    offsets[dim] += whole.sizes[dim];
  }
  set_checked_result(m, op, view);
}

static void insert_slice(Machine *m, Op *op, const View *whole) {
  view_copy(m, view_slice(m, op, 1, whole, op_get_operand(op, 0)->type),
            get_operand_view(m, op, 0));
}

static void run_insert_slice(Machine *m, Op *op, Instruction *decoded) {
  View *view = view_make_writable(m, op, op_get_operand(op, 1));
  insert_slice(m, op, view);
  set_result(m, op, wrap_view(view));
}

// The target stands for a result of the scf.forall, which is that op's own copy.
static void run_parallel_insert_slice(Machine *m, Op *op, Instruction *decoded) {
  Op *forall = op_find_enclosing(op, &scf_forall);
  Value *target = op_get_operand(op, 1);
  if (!forall || target->block != op_get_body(forall))
    stop_machine(m, RUN_UNSUPPORTED,
                 "cannot interpret an insertion into a tensor that is not shared");
  int result = target->index - (target->block->args.count - forall->results.count);
  insert_slice(m, op, get_view(m, forall->results.items[result]));
}

static void run_copy_to_result(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0);
  BufferKind kind = op_is(op, &bufferization_clone) ? BUFFER_HEAP : BUFFER_VALUE;
  View *view = view_new(m, op_get_result(op)->type, view_shape(source), kind, DEFINED);
  view_copy(m, view, source);
  set_result(m, op, wrap_view(view));
}

static void run_materialize(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0), *target = get_operand_view(m, op, 1);
  require_same_shape(m, source, target);
  if (op->results.count)
    set_result(m, op, wrap_view(source));
  else
    view_copy(m, target, source);
}

const OpSemantics tensor_semantics[] = {
    {&tensor_empty, run_empty},
    {&bufferization_alloc_tensor, run_alloc_tensor},
    {&tensor_from_elements, run_from_elements},
    {&vector_from_elements, run_from_elements},
    {&tensor_splat, run_splat},
    {&tensor_generate, run_generate},
    {&tensor_pad, run_pad},
    {&tensor_concat, run_concat},
    {&tensor_insert_slice, run_insert_slice},
    {&tensor_parallel_insert_slice, run_parallel_insert_slice},
    {&bufferization_to_tensor, run_copy_to_result},
    {&bufferization_to_buffer, run_copy_to_result},
    {&bufferization_clone, run_copy_to_result},
    {&bufferization_materialize_in_destination, run_materialize},
    {},
};
