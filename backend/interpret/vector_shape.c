// Vector ops that only make, pick or rearrange lanes.
#include "backend/interpret/machine.h"
#include "backend/runtime/runtime.h"

static void run_broadcast(Machine *m, Op *op, Instruction *decoded) {
  View *result = view_for_type(m, op_get_result(op)->type);
  RuntimeValue source = get_value(m, op_get_operand(op, 0));
  set_result(m, op, wrap_view(result));
  if (!source.is_view) {
    view_fill(m, result, source);
    return;
  }
  View *stretched = view_alias(m, source.view);
  stretched->d.rank = result->d.rank;
  for (int d = 0, from = source.view->d.rank - result->d.rank; d < result->d.rank; d++, from++) {
    stretched->d.sizes[d] = result->d.sizes[d];
    stretched->d.strides[d] =
        from < 0 || source.view->d.sizes[from] == 1 ? 0 : source.view->d.strides[from];
  }
  view_copy(m, result, stretched);
}

// Returns false, with poison for the result, if the position is outside the vector.
static bool get_position(Machine *m, Op *op, int vector, int64_t *position) {
  Values dynamic = DROP(op->operands, vector + 1);
  Ints statics = op_get_ints(op, "static_position"),
       sizes = op_get_operand(op, vector)->type->shape;
  get_mixed(m, statics, &dynamic, position);
  for (int d = 0; d < statics.count; d++) {
    if (position[d] == POISON_POSITION) {
      Type *type = op_get_result(op)->type;
      RuntimeValue poison = {.taint = make_poison_taint(m)};
      set_result(m, op,
                 type_is_scalar(type)
                     ? poison
                     : wrap_view(view_new(m, type, type->shape, BUFFER_VALUE, poison.taint)));
      return false;
    }
    if (position[d] < 0 || position[d] >= sizes.items[d])
      fault(m, "index %s is out of bounds for shape %s",
            format_index(m, (Ints){position, statics.count}), format_index(m, sizes));
  }
  return true;
}

static void run_extract(Machine *m, Op *op, Instruction *decoded) {
  Index position = {};
  if (!get_position(m, op, 0, position)) return;
  Ints leading = {position, op_get_ints(op, "static_position").count};
  set_result(m, op, view_get_part(m, get_operand_view(m, op, 0), leading, op_get_result(op)->type));
}

static void run_insert(Machine *m, Op *op, Instruction *decoded) {
  Index position = {};
  if (!get_position(m, op, 1, position)) return;
  View *result = view_make_writable(m, op, op_get_operand(op, 1));
  view_set_part(m, result, (Ints){position, op_get_ints(op, "static_position").count},
                get_value(m, op_get_operand(op, 0)));
  set_result(m, op, wrap_view(result));
}

static void get_offsets(Op *op, int64_t *offsets) {
  FOR_EACH (offset, op_get_attr(op, "offsets")->elements) offsets[offset_index] = offset->scalar;
}

static void run_extract_strided_slice(Machine *m, Op *op, Instruction *decoded) {
  Index offsets = {};
  get_offsets(op, offsets);
  set_result(m, op,
             wrap_view(view_box(m, get_operand_view(m, op, 0), offsets,
                                op_get_result(op)->type->shape.items)));
}

static void run_insert_strided_slice(Machine *m, Op *op, Instruction *decoded) {
  View *part = get_operand_view(m, op, 0),
       *result = view_make_writable(m, op, op_get_operand(op, 1));
  Index offsets = {}, sizes;
  get_offsets(op, offsets);
  int rank = result->d.rank, leading = rank - part->d.rank;
  for (int d = 0; d < rank; d++) sizes[d] = d < leading ? 1 : part->d.sizes[d - leading];
  view_copy(m, view_box(m, result, offsets, sizes), view_reshaped(m, part, (Ints){sizes, rank}));
  set_result(m, op, wrap_view(result));
}

static void run_to_elements(Machine *m, Op *op, Instruction *decoded) {
  FOR_EACH (result, op->results)
    set_value(m, result, view_get(m, get_operand_view(m, op, 0), result_index));
}

static void run_shuffle(Machine *m, Op *op, Instruction *decoded) {
  View *first = get_operand_view(m, op, 0), *second = get_operand_view(m, op, 1);
  View *result = view_for_type(m, op_get_result(op)->type);
  int64_t row = view_count(result) / result->d.sizes[0], in_first = view_count(first);
  FOR_EACH (chosen, op_get_ints(op, "mask"))
    for (int64_t i = 0, from = chosen * row; i < row; i++, from++)
      view_set(m, result, chosen_index * row + i,
               chosen < 0        ? (RuntimeValue){.taint = make_poison_taint(m)}
               : from < in_first ? view_get(m, first, from)
                                 : view_get(m, second, from - in_first));
  set_result(m, op, wrap_view(result));
}

static void run_transpose(Machine *m, Op *op, Instruction *decoded) {
  set_result(
      m, op,
      wrap_view(view_permuted(m, get_operand_view(m, op, 0), op_get_ints(op, "permutation"))));
}

static void run_shape_cast(Machine *m, Op *op, Instruction *decoded) {
  set_result(
      m, op,
      wrap_view(view_reshaped(m, get_operand_view(m, op, 0), op_get_result(op)->type->shape)));
}

// The lanes are one string of bits, lowest first.
static void run_bitcast(Machine *m, Op *op, Instruction *decoded) {
  View *source = get_operand_view(m, op, 0), *result = view_for_type(m, op_get_result(op)->type);
  Type *from = source->d.element, *to = result->d.element;
  for (int64_t lane = 0, count = view_count(result); lane < count; lane++) {
    uint64_t bits = 0;
    Taint taint = DEFINED;
    for (int filled = 0; filled < to->width;) {
      int64_t at = lane * to->width + filled;
      int skipped = (int)(at % from->width);
      RuntimeValue runtime_value = view_get(m, source, at / from->width);
      bits |= scalar_to_unsigned(from, runtime_value.bits) >> skipped << filled;
      taint = MAX(taint, runtime_value.taint);
      filled += from->width - skipped;
    }
    view_set(m, result, lane, (RuntimeValue){.bits = scalar_wrap(to, bits), .taint = taint});
  }
  set_result(m, op, wrap_view(result));
}

static void run_step(Machine *m, Op *op, Instruction *decoded) {
  View *result = view_for_type(m, op_get_result(op)->type);
  for (int64_t i = 0; i < view_count(result); i++) view_set(m, result, i, wrap_scalar(i));
  set_result(m, op, wrap_view(result));
}

static void run_make_mask(Machine *m, Op *op, Instruction *decoded) {
  View *result = view_for_type(m, op_get_result(op)->type);
  Index limits = {}, zeros = {};
  get_ints(m, op->operands, limits);
  FOR_EACH (limit, op_get_ints(op, "mask_dim_sizes")) limits[limit_index] = limit;
  for (int d = 0; d < result->d.rank; d++) limits[d] = MIN(MAX(limits[d], 0), result->d.sizes[d]);
  if (result->d.rank || limits[0] > 0)
    view_fill(m, view_box(m, result, zeros, limits), wrap_scalar(-1));
  set_result(m, op, wrap_view(result));
}

static void print_by_name(Machine *m, const char *function) {
  runtime_call(m->options->output, runtime_find(function, nullptr), nullptr);
}

static void print_lanes(Machine *m, const View *vector, int dim, int64_t *position) {
  print_by_name(m, "printOpen");
  for (int64_t i = 0; i < (vector->d.rank ? vector->d.sizes[dim] : 1); i++) {
    if (i) print_by_name(m, "printComma");
    if (dim + 1 < vector->d.rank)
      print_lanes(m, vector, dim + 1, position);
    else
      runtime_print_scalar(m->options->output, vector->d.element,
                           view_get(m, vector, (*position)++).bits);
  }
  print_by_name(m, "printClose");
}

static void run_print(Machine *m, Op *op, Instruction *decoded) {
  static const char *const punctuation[] = {nullptr, "printNewline", "printComma", "printOpen",
                                            "printClose"};
  Attr *string = op_get_attr(op, "stringLiteral"), *mark = op_get_attr(op, "punctuation");
  FOR_EACH (value, op->operands) {
    RuntimeValue runtime_value = get_value(m, value);
    int64_t position = 0;
    if (runtime_value.is_view) runtime_value.taint = view_taint(m, runtime_value.view);
    get_defined_bits(m, runtime_value, "output");
    if (runtime_value.is_view)
      print_lanes(m, runtime_value.view, 0, &position);
    else
      runtime_print_scalar(m->options->output, value->type, runtime_value.bits);
  }
  if (string)
    fputs(string->bytes, m->options->output);
  else if (!mark || mark->scalar)
    print_by_name(m, punctuation[mark ? mark->scalar : PUNCTUATION_NEWLINE]);
}

const OpSemantics vector_shape_semantics[] = {
    {&vector_broadcast, run_broadcast},
    {&vector_extract, run_extract},
    {&vector_insert, run_insert},
    {&vector_extract_strided_slice, run_extract_strided_slice},
    {&vector_insert_strided_slice, run_insert_strided_slice},
    {&vector_to_elements, run_to_elements},
    {&vector_shuffle, run_shuffle},
    {&vector_transpose, run_transpose},
    {&vector_shape_cast, run_shape_cast},
    {&vector_bitcast, run_bitcast},
    {&vector_step, run_step},
    {&vector_constant_mask, run_make_mask},
    {&vector_create_mask, run_make_mask},
    {&vector_print, run_print},
    {},
};
