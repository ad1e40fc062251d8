// The rows and verifiers of the tensor dialect.
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/reshape.h"
#include "ir/dialects/scf/scf.h"
#include "ir/dialects/slice.h"
#include "ir/dialects/tensor/simplify.h"

Value *build_tensor_cast(Builder *b, Value *tensor, Type *type) {
  return tensor->type == type ? tensor : build_value(b, &tensor_cast, VALUES(tensor), type);
}

Value *build_empty(Builder *b, Mixeds sizes, Type *element) {
  SCOPED ValueVec dynamic = {};
  mixeds_collect_values(sizes, &dynamic);
  return build_value(b, &tensor_empty, dynamic.span,
                     type_get_tensor(mixeds_get_constants(b->ctx, sizes), element));
}

void build_sizes(Builder *b, Value *shaped, MixedVec *sizes) {
  FOR_EACH (size, shaped->type->shape)
    vec_push(sizes, size == DYNAMIC ? mixed_from_value(build_dim(b, shaped, size_index))
                                    : mixed_from_constant(size));
}

Value *pad_value(Op *pad) {
  Value *value = op_get_operand(op_get_body(pad)->last, 0);
  return op_get_body(pad)->first == op_get_body(pad)->last && !value_is_inside(value, pad)
             ? value
             : nullptr;
}

// The row's `data` is the name.
static const char *name_result(Op *op, Value *value) { return value->op ? op->def->data : nullptr; }
#define NAMES(text) .value_name = name_result, .data = text

static const Part ranked_result[] = {{"result", &ranked_tensor}, {}};
static const Part index_result[] = {{"result", &index_type}, {}};

static Type *get_result_type(Op *op) { return op_get_result(op)->type; }

bool verify_dynamic_sizes(Op *op, Values sizes) {
  int expected = type_count_dynamic_dims(get_result_type(op));
  return sizes.count == expected ||
         op_report_error(op, "needs %d dynamic sizes, but has %d", expected, sizes.count);
}

static bool verify_sizes(Op *op) { return verify_dynamic_sizes(op, op_get_group(op, "sizes")); }

const OpDef tensor_empty = {
    "tensor.empty",
    "A tensor whose contents are undefined.",
    PARTS({"sizes", &index_type, VARIADIC}),
    ranked_result,
    .traits = TRAIT_PURE,
    .format = "($sizes)@attrs : @type(result)",
    .verify = verify_sizes,
    .canonicalize = simplify_dynamic_sizes,
};

const OpDef tensor_splat = {
    "tensor.splat",
    "A tensor with one value in every element.",
    PARTS({"input", &any_type}, {"sizes", &index_type, VARIADIC}),
    ranked_result,
    .rules = RULES({"input", "result", derive_element}),
    .traits = TRAIT_PURE,
    .format = " $input{[$sizes]}@attrs : @type(result)",
    .verify = verify_sizes,
    .fold = fold_tensor_splat,
    NAMES("splat"),
};

static bool verify_indices(Op *op) {
  int rank = type_get_rank(op_get_part(op, "tensor")->type),
      count = op_get_group(op, "indices").count;
  return rank == count || op_report_error(op, "needs %d indices, but has %d", rank, count);
}

const OpDef tensor_extract = {
    "tensor.extract",
    "One element.",
    PARTS({"tensor", &ranked_tensor}, {"indices", &index_type, VARIADIC}),
    PARTS({"result", &any_type}),
    .rules = RULES({"result", "tensor", derive_element}),
    .traits = TRAIT_MAY_TRAP,
    .format = " $tensor[$indices]@attrs : @type(tensor)",
    .verify = verify_indices,
    .fold = fold_tensor_extract,
    .canonicalize = simplify_tensor_extract,
    NAMES("extracted"),
};

const OpDef tensor_insert = {
    "tensor.insert",
    "The tensor with one element replaced.",
    PARTS({"scalar", &any_type}, {"tensor", &ranked_tensor}, {"indices", &index_type, VARIADIC}),
    ranked_result,
    .rules = RULES({"result", "tensor"}, {"scalar", "tensor", derive_element}),
    .traits = TRAIT_MAY_TRAP,
    .format = " $scalar into $tensor[$indices]@attrs : @type(tensor)",
    .verify = verify_indices,
    .fold = fold_tensor_insert,
    NAMES("inserted"),
};

static bool verify_extract_slice(Op *op) {
  return verify_slice(op, op_get_operand(op, 0)->type, get_result_type(op));
}

static bool verify_insert_slice(Op *op) {
  return verify_slice(op, op_get_operand(op, 1)->type, op_get_operand(op, 0)->type);
}

const OpDef tensor_extract_slice = {
    "tensor.extract_slice",
    "The elements at some offsets, sizes and strides.",
    PARTS({"source", &ranked_tensor}, SLICE_OPERANDS),
    ranked_result,
    .attrs = ATTR_PARTS(SLICE_ATTRS),
    .traits = TRAIT_MAY_TRAP | TRAIT_SEGMENTED,
    .format = " $source" SLICE_FORMAT "@attrs : @type(source) to @type(result)",
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_extract_slice,
    .fold = fold_extract_slice,
    .canonicalize = simplify_extract_slice,
    NAMES("extracted_slice"),
};

#define INSERTS_SLICE \
  PARTS({"source", &ranked_tensor}, {"dest", &ranked_tensor}, SLICE_OPERANDS), \
      .attrs = ATTR_PARTS(SLICE_ATTRS), \
      .format = " $source into $dest" SLICE_FORMAT "@attrs : @type(source) into @type(dest)", \
      .directives = DIRECTIVES(&mixed_directive), .verify = verify_insert_slice, \
      .canonicalize = simplify_insert_slice

const OpDef tensor_insert_slice = {
    "tensor.insert_slice",
    "The tensor with a slice replaced.",
    INSERTS_SLICE,
    .results = ranked_result,
    .rules = RULES({"result", "dest"}),
    .traits = TRAIT_MAY_TRAP | TRAIT_SEGMENTED,
    .fold = fold_insert_slice,
    NAMES("inserted_slice"),
};

const OpDef tensor_parallel_insert_slice = {
    "tensor.parallel_insert_slice",
    "Replaces a slice of one of the results of an scf.forall.",
    INSERTS_SLICE,
    // It declares no effects, so that it is kept although it has no result.
    .traits = TRAIT_SEGMENTED,
    .parents = OP_DEFS(&scf_forall_in_parallel),
};

static bool verify_cast(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *to = get_result_type(op);
  return (from->element == to->element && shapes_may_be_equal(from, to)) ||
         op_report_error(op, "cannot cast '%s' to '%s'", type_to_text(from), type_to_text(to));
}

const OpDef tensor_cast = {
    "tensor.cast",
    "The same tensor, with more or less of its shape known.",
    PARTS({"source", &any_tensor}),
    PARTS({"result", &any_tensor}),
    .traits = TRAIT_PURE,
    .format = " $source@attrs : @type(source) to @type(result)",
    .verify = verify_cast,
    .fold = fold_tensor_cast,
    .canonicalize = simplify_tensor_cast,
    NAMES("cast"),
};

static bool verify_bitcast(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *to = get_result_type(op);
  bool has_numbers = true;
  FOR_EACH (type, TYPES(from->element, to->element))
    has_numbers &= type_is_scalar(type) && type->kind != TYPE_INDEX;
  return (has_numbers && from->element->width == to->element->width &&
          shapes_may_be_equal(from, to)) ||
         op_report_error(op, "cannot cast '%s' to '%s'", type_to_text(from), type_to_text(to));
}

// Undoes another bitcast, or changes nothing.
static Folded fold_bitcast(Op *op) {
  Value *source = op_get_operand(op, 0);
  bool is_chained = op_is(source->op, &tensor_bitcast) && source->type != get_result_type(op);
  return (Folded){is_chained ? op_get_operand(source->op, 0) : source};
}

const OpDef tensor_bitcast = {
    "tensor.bitcast",
    "The same bits as elements of another type.",
    PARTS({"source", &any_tensor}),
    PARTS({"result", &any_tensor}),
    .traits = TRAIT_PURE,
    .format = " $source@attrs : @type(source) to @type(result)",
    .verify = verify_bitcast,
    .fold = fold_bitcast,
};

static bool verify_dim(Op *op) {
  Type *type = op_get_operand(op, 0)->type;
  return type->unranked || type_get_rank(type) ||
         op_report_error(op, "needs a tensor that has dimensions");
}

const OpDef tensor_dim = {
    "tensor.dim",
    "The size of one dimension.",
    PARTS({"source", &any_tensor}, {"index", &index_type}),
    index_result,
    .traits = TRAIT_MAY_TRAP,
    .format = "@attrs $source, $index : @type(source)",
    .verify = verify_dim,
    .fold = fold_tensor_dim,
    .canonicalize = simplify_tensor_dim,
    NAMES("dim"),
};

const OpDef tensor_rank = {
    "tensor.rank",
    "The number of dimensions.",
    PARTS({"tensor", &any_tensor}),
    index_result,
    .traits = TRAIT_PURE,
    .format = " $tensor@attrs : @type(tensor)",
    .fold = fold_tensor_rank,
    NAMES("rank"),
};

static bool verify_from_elements(Op *op) {
  return type_count_elements(get_result_type(op)) == op->operands.count ||
         op_report_error(op, "needs a static shape of %d elements", op->operands.count);
}

const OpDef tensor_from_elements = {
    "tensor.from_elements",
    "A tensor of the given elements, in row-major order.",
    PARTS({"elements", &any_type, VARIADIC}),
    ranked_result,
    .rules = RULES({"elements", "result", derive_element}),
    .traits = TRAIT_PURE,
    .format = " $elements@attrs : @type(result)",
    .verify = verify_from_elements,
    .fold = fold_tensor_from_elements,
    NAMES("from_elements"),
};

static bool verify_element_body(Op *op) {
  Block *body = op_get_body(op);
  if (!body || body->args.count != type_get_rank(get_result_type(op)))
    return op_report_error(op, "needs a body with one argument for each dimension");
  FOR_EACH (argument, body->args)
    if (argument->type->kind != TYPE_INDEX)
      return op_report_error(op, "needs indices as its body's arguments");
  return op_get_operand(body->last, 0)->type == get_result_type(op)->element ||
         op_report_error(op, "needs its body to yield '%s'",
                         type_to_text(get_result_type(op)->element));
}

static bool verify_generate(Op *op) { return verify_sizes(op) && verify_element_body(op); }

const OpDef tensor_generate = {
    "tensor.generate",
    "A tensor whose body computes each element from its indices.",
    PARTS({"sizes", &index_type, VARIADIC}),
    ranked_result,
    PARTS({"body"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP,
    .terminator = &tensor_yield,
    .format = " $sizes $body@attrs : @type(result)",
    .verify = verify_generate,
    .canonicalize = simplify_dynamic_sizes,
    NAMES("generated"),
};

Ints infer_padded_shape(Op *pad) {
  Ints low = op_get_ints(pad, "static_low"), high = op_get_ints(pad, "static_high");
  SCOPED IntVec shape = {};
  FOR_EACH (size, op_get_operand(pad, 0)->type->shape)
    vec_push(&shape, size_add(size, size_add(low.items[size_index], high.items[size_index])));
  return INTERN_SPAN(op_get_context(pad), shape.span);
}

static bool verify_pad(Op *op) {
  Type *source = op_get_operand(op, 0)->type, *result = get_result_type(op);
  int rank = type_get_rank(source);
  if (op_get_ints(op, "static_low").count != rank || op_get_ints(op, "static_high").count != rank ||
      type_get_rank(result) != rank)
    return op_report_error(op, "needs low and high padding and a result of rank %d", rank);
  FOR_EACH (size, infer_padded_shape(op))
    if (size != DYNAMIC && size != result->shape.items[size_index])
      return op_report_error(op, "needs size %lld in dimension %d of its result", (long long)size,
                             size_index);
  if (source->element != result->element)
    return op_report_error(op, "cannot change the element type");
  return verify_mixed(op, "low", "static_low") && verify_mixed(op, "high", "static_high") &&
         verify_element_body(op);
}

const OpDef tensor_pad = {
    "tensor.pad",
    "The tensor within a border, whose elements its body computes.",
    PARTS({"source", &ranked_tensor}, {"low", &index_type, VARIADIC},
          {"high", &index_type, VARIADIC}),
    ranked_result,
    PARTS({"body"}),
    .attrs = ATTR_PARTS({"static_low", &i64_list_attr}, {"static_high", &i64_list_attr},
                        {"nofold", &unit_attr, OPTIONAL}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP | TRAIT_SEGMENTED,
    .terminator = &tensor_yield,
    .format =
        " $source{ nofold$nofold} low[@mixed(low, static_low)] high[@mixed(high, static_high)] "
        "$body@attrs : @type(source) to @type(result)",
    .directives = DIRECTIVES(&mixed_directive),
    .verify = verify_pad,
    .fold = fold_tensor_pad,
    .canonicalize = simplify_tensor_pad,
    NAMES("padded"),
};

const OpDef tensor_yield = {
    "tensor.yield",
    "Gives an element of a tensor.generate or tensor.pad.",
    PARTS({"value", &any_type}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&tensor_generate, &tensor_pad),
    .format = " $value@attrs : @type(value)",
};

const OpDef tensor_expand_shape = {
    "tensor.expand_shape",
    "The same elements, with dimensions split.",
    PARTS({"src", &ranked_tensor}, {"output_shape", &index_type, VARIADIC}),
    ranked_result,
    .attrs = EXPAND_ATTRS,
    .traits = TRAIT_PURE,
    .format = EXPAND_FORMAT,
    .directives = DIRECTIVES(&output_shape_directive),
    .verify = verify_reshape,
    .fold = fold_reshape,
    .canonicalize = simplify_reassociation,
    NAMES("expanded"),
};

const OpDef tensor_collapse_shape = {
    "tensor.collapse_shape",
    "The same elements, with adjacent dimensions merged.",
    PARTS({"src", &ranked_tensor}),
    ranked_result,
    .attrs = COLLAPSE_ATTRS,
    .traits = TRAIT_PURE,
    .format = COLLAPSE_FORMAT,
    .verify = verify_reshape,
    .fold = fold_reshape,
    .canonicalize = simplify_reassociation,
    NAMES("collapsed"),
};

static bool verify_tensor_reshape(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *shape = op_get_operand(op, 1)->type,
       *to = get_result_type(op);
  if (type_get_rank(shape) != 1 || !integer_or_index.accepts(shape->element))
    return op_report_error(op, "needs a one-dimensional tensor of integers as its shape");
  if (from->element != to->element) return op_report_error(op, "cannot change the element type");
  if (type_has_static_shape(from) && type_has_static_shape(to) &&
      type_count_elements(from) != type_count_elements(to))
    return op_report_error(op, "cannot change the number of elements");
  return to->unranked || shape->shape.items[0] == type_get_rank(to) ||
         op_report_error(op, "needs a shape of %d sizes", type_get_rank(to));
}

const OpDef tensor_reshape = {
    "tensor.reshape",
    "The same elements, in a shape that is given as a tensor.",
    PARTS({"source", &any_tensor}, {"shape", &ranked_tensor}),
    PARTS({"result", &any_tensor}),
    .traits = TRAIT_MAY_TRAP,
    .format = " $source($shape)@attrs : @signature(operands, results)",
    .verify = verify_tensor_reshape,
    .fold = fold_tensor_reshape,
    .canonicalize = simplify_tensor_reshape,
    NAMES("reshape"),
};

Ints infer_concatenated_shape(Op *concat) {
  SCOPED IntVec shape = {};
  vec_append(&shape, op_get_operand(concat, 0)->type->shape);
  FOR_EACH (input, DROP(concat->operands, 1))
    FOR_EACH (size, input->type->shape) {
      int64_t *total = &shape.items[size_index];
      *total = size_index == op_get_int(concat, "dim") ? size_add(*total, size) : MAX(*total, size);
    }
  return INTERN_SPAN(op_get_context(concat), shape.span);
}

static bool verify_concat(Op *op) {
  Type *result = get_result_type(op);
  int64_t dim = op_get_int(op, "dim");
  if (!op->operands.count) return op_report_error(op, "needs an input");
  if (dim < 0 || dim >= type_get_rank(result))
    return op_report_error(op, "needs a dimension below %d", type_get_rank(result));
  FOR_EACH (input, op->operands)
    if (input->type->element != result->element ||
        type_get_rank(input->type) != type_get_rank(result))
      return op_report_error(op, "needs inputs of its result's rank and element type");
  Ints shape = infer_concatenated_shape(op);
  FOR_EACH (input, op->operands)
    FOR_EACH (size, input->type->shape)
      if (size_index != dim && size != DYNAMIC && size != shape.items[size_index])
        return op_report_error(op, "needs inputs of one size in dimension %d", size_index);
  return shapes_may_be_equal(type_with_shape(result, shape), result) ||
         op_report_error(op, "needs a result of type '%s'",
                         type_to_text(type_with_shape(result, shape)));
}

const OpDef tensor_concat = {
    "tensor.concat",
    "Tensors joined along one dimension.",
    PARTS({"inputs", &ranked_tensor, VARIADIC}),
    ranked_result,
    .attrs = ATTR_PARTS({"dim", &i64_attr}),
    .traits = TRAIT_PURE,
    .format = " dim($dim) $inputs@attrs : @signature(operands, results)",
    .verify = verify_concat,
    .fold = fold_tensor_concat,
    .canonicalize = simplify_tensor_concat,
    NAMES("concat"),
};

const Dialect tensor_dialect = {"tensor", OP_TABLE(TENSOR_OPS)};
