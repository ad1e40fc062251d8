// Making masks, and applying one to another op.
#include "ir/dialects/vector/rows.h"

static bool verify_size_count(Op *op, int count) {
  int needed = MAX(type_get_rank(op_get_result(op)->type), 1);
  return count == needed || op_report_error(op, "needs %d sizes, not %d", needed, count);
}

static bool verify_create_mask(Op *op) { return verify_size_count(op, op->operands.count); }

const OpDef vector_create_mask = {"vector.create_mask",
                                  "A mask that is true below the given sizes.",
                                  .operands = PARTS({"sizes", &index_type, VARIADIC}),
                                  .results = PARTS({"result", &mask_of_any_rank}),
                                  .traits = TRAIT_PURE,
                                  .format = " $sizes@attrs : @type(result)",
                                  .verify = verify_create_mask,
                                  .canonicalize = make_mask_constant};

Value *build_create_mask(Builder *b, Values sizes, Ints shape) {
  return build_value(b, &vector_create_mask, sizes,
                     type_get_vector(shape, type_get_int(b->ctx, 1)));
}

static int64_t get_mask_size(Type *mask, int dim) {
  return type_get_rank(mask) ? mask->shape.items[dim] : 1;
}

static bool verify_constant_mask(Op *op) {
  Ints sizes = op_get_ints(op, "mask_dim_sizes");
  if (!verify_size_count(op, sizes.count)) return false;
  FOR_EACH (size, sizes) {
    if (size < 0 || size > get_mask_size(op_get_result(op)->type, size_index))
      return op_report_error(op, "has a size outside dimension %d", size_index);
    if (size && CONTAINS(sizes, 0))
      return op_report_error(op, "expected all sizes to be 0 if one is");
  }
  return true;
}

const OpDef vector_constant_mask = {"vector.constant_mask",
                                    "A mask that is true below constant sizes.",
                                    .results = PARTS({"result", &mask_of_any_rank}),
                                    .attrs = ATTR_PARTS({"mask_dim_sizes", &i64_list_attr}),
                                    .traits = TRAIT_PURE,
                                    .format = " $mask_dim_sizes@attrs : @type(result)",
                                    .verify = verify_constant_mask};

bool make_mask_constant(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  SCOPED IntVec sizes = {};
  FOR_EACH (operand, op->operands) {
    int64_t size;
    if (!value_get_int(operand, &size)) return false;
    vec_push(&sizes, MAX(MIN(size, get_mask_size(type, operand_index)), 0));
  }
  if (CONTAINS(sizes, 0))
    for (int i = 0; i < sizes.count; i++) sizes.items[i] = 0;
  NamedAttr attr = {"mask_dim_sizes", attr_get_list(b->ctx, 64, sizes.span)};
  op_replace(op,
             BUILD(b, &vector_constant_mask, .results = TYPES(type), .attrs = {&attr, 1})->results);
  return true;
}

// The text leaves out the yield after the masked op.
static bool parse_masked_op(Parser *p, ParsedOp *op, const char *const *args) {
  Region *region = parsed_get_region(op, args[0]);
  if (!parse_region(p, region, nullptr)) return false;
  if (!region->first) block_insert(block_new(parser_get_module(p), NO_TYPES), region, nullptr);
  Op *last = region->first->last;
  Builder b = {parser_get_context(p), region->first, nullptr, parsed_get_location(op)};
  if (!op_is(last, &vector_yield))
    BUILD(&b, &vector_yield, .operands = last ? last->results : NO_VALUES);
  return true;
}

static void print_masked_op(Printer *p, Op *op, const char *const *args) {
  print_text(p, "{ ");
  print_op_inline(p, op_get_body(op)->first);
  print_text(p, " }");
}

static bool infer_passthru(Parser *p, ParsedOp *op, const char *const *args) {
  TypeVec *results = parsed_get_types(op, "outputs");
  if (!parsed_get_operands(op, "passthru")->count) return true;
  if (!results->count)
    return report_error_at(parser_get_context(p), parsed_get_location(op),
                           "a passthru needs a result");
  vec_push(parsed_get_types(op, "passthru"), results->items[0]);
  return true;
}

// Null for an op that cannot be masked.
static Type *get_expected_mask_type(Op *op) {
  Type *bit = type_get_int(op_get_context(op), 1);
  Transfer transfer;
  if (transfer_of(op, &transfer)) return transfer_mask_type(transfer.vector->type, transfer.map);
  if (op_is(op, &vector_contract)) return type_get_vector(contract_get_loop_sizes(op), bit);
  if (op_is(op, &vector_reduction) || op_is(op, &vector_multi_reduction))
    return type_with_element(op_get_operand(op, 0)->type, bit);
  if (op_is(op, &vector_outerproduct) || op_is(op, &vector_gather))
    return type_with_element(op_get_result(op)->type, bit);
  return nullptr;
}

static bool verify_mask(Op *op) {
  Block *body = op_get_body(op);
  if (!body || body->args.count || !op_is(body->last, &vector_yield))
    return op_report_error(op, "expects a block without arguments that ends in a vector.yield");
  Op *masked = body->first, *yield = body->last;
  if (values_get_types(yield->operands).items != values_get_types(op->results).items)
    return op_report_error(op, "expects its results to have the types that it yields");
  if (masked == yield) return true;
  if (masked->next != yield) return op_report_error(op, "expects only one operation to mask");
  Type *expected = get_expected_mask_type(masked);
  if (!expected) return op_report_error(op, "cannot mask '%s'", masked->def->name);
  if (!values_equal(yield->operands, masked->results))
    return op_report_error(op, "must yield the results of the masked operation");
  Value *passthru = op_get_part(op, "passthru");
  if (passthru && !op_is(masked, &vector_transfer_read))
    return op_report_error(op, "takes a passthru only for a vector.transfer_read");
  return verify_vector_type(op, "mask", op_get_operand(op, 0), expected) &&
         (!passthru || verify_vector_type(op, "passthru", passthru, op_get_result(op)->type));
}

static void add_mask_flows(Op *op, FlowVec *flows) {
  Op *yield = op_get_body(op)->last;
  FOR_EACH (result, op->results)
    if (result->type->kind != TYPE_VECTOR && !type_is_scalar(result->type))
      vec_push(flows, (Flow){&yield->uses[result_index], result});
}

const OpDef vector_mask = {
    "vector.mask",
    "Runs one op on the lanes that a mask selects.",
    .operands = PARTS({"mask", &proper_mask}, {"passthru", &any_type, OPTIONAL}),
    .results = PARTS({"outputs", &any_type, VARIADIC}),
    .regions = PARTS({"maskRegion"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK,
    .format = " $mask{, $passthru} @masked(maskRegion)@attrs : @type(mask){ -> @type(outputs)}"
              "@infer(passthru)",
    .directives = DIRECTIVES(&(const Directive){"masked", parse_masked_op, print_masked_op},
                             &(const Directive){"infer", infer_passthru, print_no_text}),
    .verify = verify_mask,
    .flows = add_mask_flows};

const OpDef vector_yield = {"vector.yield", "Ends the region of a vector.mask.",
                            .operands = PARTS({"values", &any_type, VARIADIC}),
                            .traits = TRAIT_PURE | TRAIT_TERMINATOR,
                            .format = "@attrs{ $values : @type(values)}"};
