// The rows of the bufferization dialect.
#include "ir/dialects/bufferization/bufferization.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/tensor/tensor.h"

// Two such ops are never equivalent, but an unused one is dead.
static void add_allocation_effect(Op *op, EffectVec *effects) {
  vec_push(effects, (Effect){EFFECT_ALLOCATE, op_get_result(op)});
}

static bool verify_alloc_tensor(Op *op) {
  Value *copy = op_get_part(op, "copy");
  Values sizes = op_get_group(op, "sizes");
  if (!copy) return verify_dynamic_sizes(op, sizes);
  return !sizes.count || op_report_error(op, "takes no sizes when it copies a tensor");
}

const OpDef bufferization_alloc_tensor = {
    "bufferization.alloc_tensor",
    "A tensor that bufferizes to a new allocation.",
    PARTS({"sizes", &index_type, VARIADIC}, {"copy", &any_tensor, OPTIONAL},
          {"size_hint", &index_type, OPTIONAL}),
    PARTS({"result", &any_tensor}),
    .attrs = ATTR_PARTS({"memory_space", &any_attr, OPTIONAL}),
    .rules = RULES({"copy", "result"}),
    .traits = TRAIT_SEGMENTED,
    .format = "($sizes){ copy($copy)}{ size_hint=$size_hint}@attrs : @type(result)",
    .verify = verify_alloc_tensor,
    .effects = add_allocation_effect,
};

Value *build_tensor_copy(Builder *b, Value *tensor) {
  return op_get_result(
      build_grouped(b, (OpState){&bufferization_alloc_tensor, .results = TYPES(tensor->type)},
                    GROUPS(NO_VALUES, VALUES(tensor), NO_VALUES)));
}

static bool verify_same_shape(Op *op, Type *a, Type *b) {
  return (a->element == b->element && shapes_may_be_equal(a, b)) ||
         op_report_error(op, "needs one shape and element type, but has '%s' and '%s'",
                         type_to_text(a), type_to_text(b));
}

static bool verify_conversion(Op *op) {
  Type *from = op_get_operand(op, 0)->type, *to = op_get_result(op)->type;
  return verify_same_shape(op, from, to) &&
         (ints_equal(from->shape, to->shape) ||
          op_report_error(op, "needs the same sizes to be static in the tensor and the buffer"));
}

// `source to result` or, as MLIR wrote it before release 20, just the buffer's type.
static bool parse_conversion_types(Parser *p, ParsedOp *op, const char *const *args) {
  const OpDef *def = parsed_get_def(op);
  Type *source, *result;
  if (!parse_type(p, &source)) return false;
  if (source->kind == TYPE_MEMREF && !source->unranked && !peek_token(p, "to")) {
    warn_once_at(source->ctx, parsed_get_location(op), "'%s' with one type is an older spelling",
                 def->name);
    Type *buffer = source, *tensor = type_get_tensor(buffer->shape, buffer->element);
    source = def == &bufferization_to_tensor ? buffer : tensor;
    result = def == &bufferization_to_tensor ? tensor : buffer;
  } else if (!parse_token(p, "to") || !parse_type(p, &result)) {
    return false;
  }
  vec_push(parsed_get_types(op, def->operands[0].name), source);
  vec_push(parsed_get_types(op, def->results[0].name), result);
  return true;
}

static void print_conversion_types(Printer *p, Op *op, const char *const *args) {
  print_type(p, op_get_operand(op, 0)->type);
  print_text(p, " to ");
  print_type(p, op_get_result(op)->type);
}

static const Directive conversion_types = {"types", parse_conversion_types, print_conversion_types};

const OpDef bufferization_to_tensor = {
    "bufferization.to_tensor",
    "The contents of a buffer, as a tensor.",
    PARTS({"buffer", &any_memref, ONE, EFFECT_READ}),
    PARTS({"result", &any_tensor}),
    .attrs = ATTR_PARTS({"restrict", &unit_attr, OPTIONAL}, {"writable", &unit_attr, OPTIONAL}),
    .format = " $buffer{ restrict$restrict}{ writable$writable}@attrs : @types()",
    .directives = DIRECTIVES(&conversion_types),
    .verify = verify_conversion,
};

const OpDef bufferization_to_buffer = {
    "bufferization.to_buffer",
    "A buffer that holds the tensor.",
    PARTS({"tensor", &any_tensor}),
    PARTS({"buffer", &any_memref}),
    .attrs = ATTR_PARTS({"read_only", &unit_attr, OPTIONAL}),
    .format = " $tensor{ read_only$read_only}@attrs : @types()",
    .directives = DIRECTIVES(&conversion_types),
    .verify = verify_conversion,
    .effects = add_allocation_effect,
};

static bool verify_materialize(Op *op) {
  Type *dest = op_get_operand(op, 1)->type;
  bool in_buffer = dest->kind == TYPE_MEMREF;
  if (dest->kind == TYPE_VECTOR)
    return op_report_error(op, "needs a tensor or memref as its destination");
  if (in_buffer ? op->results.count : !op->results.count || op_get_result(op)->type != dest)
    return op_report_error(op,
                           "needs a result, of the destination's type, just if that is a tensor");
  if (in_buffer != !!op_get_attr(op, "writable") || (!in_buffer && op_get_attr(op, "restrict")))
    return op_report_error(op,
                           "must be 'writable', and may be 'restrict', just if it writes a memref");
  return verify_same_shape(op, op_get_operand(op, 0)->type, dest);
}

const OpDef bufferization_materialize_in_destination = {
    "bufferization.materialize_in_destination",
    "Puts a tensor's contents into the destination's own buffer.",
    PARTS({"source", &any_tensor}, {"dest", &any_shaped, ONE, EFFECT_WRITE}),
    PARTS({"result", &any_tensor, OPTIONAL}),
    .attrs = ATTR_PARTS({"restrict", &unit_attr, OPTIONAL}, {"writable", &unit_attr, OPTIONAL}),
    .format = " $source in{ restrict$restrict}{ writable$writable} $dest@attrs : "
              "@signature(operands, results)",
    .verify = verify_materialize,
};

const OpDef bufferization_clone = {
    "bufferization.clone",
    "A new buffer with the same contents.",
    PARTS({"input", &any_memref, ONE, EFFECT_READ}),
    PARTS({"output", &any_memref, ONE, EFFECT_ALLOCATE | EFFECT_WRITE}),
    .format = " $input@attrs : @type(input) to @type(output)",
};

static bool verify_dealloc(Op *op) {
  if (op_get_group(op, "memrefs").count != op_get_group(op, "conditions").count)
    return op_report_error(op, "needs one condition for each memref");
  return op->results.count == op_get_group(op, "retained").count ||
         op_report_error(op, "needs one result for each retained memref");
}

// The text shows no result types: there is an i1 for each retained memref.
static bool parse_ownerships(Parser *p, ParsedOp *op, const char *const *args) {
  for (int i = 0; i < parsed_get_operands(op, "retained")->count; i++)
    vec_push(parsed_get_types(op, "ownerships"), type_get_int(parser_get_context(p), 1));
  return true;
}

static void print_ownerships(Printer *p, Op *op, const char *const *args) {}

static const Directive ownerships = {"ownerships", parse_ownerships, print_ownerships};

const OpDef bufferization_dealloc = {
    "bufferization.dealloc",
    "Frees, once each, the buffers whose condition holds and that no retained memref shares.",
    PARTS({"memrefs", &any_memref, VARIADIC, EFFECT_FREE}, {"conditions", &bool_type, VARIADIC},
          {"retained", &any_memref, VARIADIC}),
    PARTS({"ownerships", &bool_type, VARIADIC}),
    .traits = TRAIT_SEGMENTED,
    .format = "{ ($memrefs : @type(memrefs)) if ($conditions)}"
              "{ retain ($retained : @type(retained))}@attrs@ownerships",
    .directives = DIRECTIVES(&ownerships),
    .verify = verify_dealloc,
};

const Dialect bufferization_dialect = {"bufferization", OP_TABLE(BUFFERIZATION_OPS)};
