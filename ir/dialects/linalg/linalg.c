// The rows of the linalg dialect. See Family for the notation of loops and bodies.
#include "ir/dialects/constraints.h"
#include "ir/dialects/linalg/family.h"
#include "ir/dialects/memref/memref.h"

const EnumDef iterator_type_enum = {"linalg.iterator_type",
                                    (const EnumCase[]){{"parallel", 0}, {"reduction", 1}, {}}};
const EnumDef type_fn_enum = {"linalg.type_fn",
                              (const EnumCase[]){{"cast_signed", 0}, {"cast_unsigned", 1}, {}}};

static bool is_tensor_or_memref(Type *type) { return get_body_type(type) != type; }

static const AttrConstraint iterators_attr = {
    "an array of \"parallel\" and \"reduction\"", .kind = ATTR_ARRAY,
    .element = &(const AttrConstraint){.enumeration = &iterator_type_enum}};
static const AttrConstraint cast_attr = {"a #linalg.type_fn", nullptr, ATTR_ENUM, nullptr,
                                         &type_fn_enum};
static const AttrConstraint kind_attr = {"a #linalg.elementwise_kind", nullptr, ATTR_ENUM, nullptr,
                                         &elementwise_kind_enum};
static const AttrConstraint window_attr = {"dense elements", nullptr, ATTR_DENSE};
static const TypeConstraint tensor_or_memref = {"a tensor or memref", is_tensor_or_memref};

static const char *name_value(Op *op, Value *value) {
  if (value->block) {
    if (value->index < op_get_operand_group(op, 0).count) return "in";
    return op->def == &linalg_generic ? "out" : "init";
  }
  if (value->index) return nullptr;
  if (op->def == &linalg_map) return "mapped";
  if (op->def == &linalg_reduce) return "reduced";
  if (op->def == &linalg_transpose) return "transposed";
  return op->def == &linalg_broadcast ? "broadcasted" : nullptr;
}

static const Part segments[] = {
    {"inputs", &any_type, VARIADIC}, {"outputs", &any_shaped, VARIADIC}, {}};
static const Part tensor_results[] = {{"result_tensors", &ranked_tensor, VARIADIC}, {}};
static const Part body[] = {{"body"}, {}};

#define STRUCTURED(op, text, syntax, more_traits, ...) \
  const OpDef linalg_##op = {"linalg." #op, \
                             text, \
                             .results = tensor_results, \
                             .regions = body, \
                             .traits = TRAIT_NESTED_EFFECTS | TRAIT_LOOP | TRAIT_SINGLE_BLOCK | \
                                       (more_traits), \
                             .format = "@syntax", \
                             .directives = DIRECTIVES(&(syntax)), \
                             .verify = verify_structured, \
                             .value_name = name_value, \
                             .effects = structured_collect_effects, \
                             __VA_ARGS__}
#define FAMILY(...) \
  .data = &(const Family) { __VA_ARGS__ }
#define NAMED(op, text, attributes, ...) \
  STRUCTURED(op, text, named_syntax, TRAIT_SEGMENTED, .operands = segments, .attrs = attributes, \
             FAMILY(__VA_ARGS__))

STRUCTURED(generic, "A loop nest with the given indexing maps and body.", generic_syntax,
           TRAIT_SEGMENTED, .operands = segments,
           .attrs = ATTR_PARTS({"indexing_maps", &map_array_attr},
                               {"iterator_types", &iterators_attr}, {"doc", &string_attr, OPTIONAL},
                               {"library_call", &string_attr, OPTIONAL}),
           FAMILY(describe_generic, .num_inputs = -1));
STRUCTURED(map, "Applies its body to corresponding elements.", payload_syntax, 0,
           .operands = PARTS({"inputs", &tensor_or_memref, VARIADIC}, {"init", &tensor_or_memref}),
           FAMILY(describe_map, .num_inputs = -1));
STRUCTURED(reduce, "Combines the elements along some dimensions.", payload_syntax, 0,
           .operands = PARTS({"inputs", &tensor_or_memref, VARIADIC},
                             {"inits", &tensor_or_memref, VARIADIC}),
           .attrs = ATTR_PARTS({"dimensions", &i64_list_attr}),
           FAMILY(describe_reduce, .num_inputs = -1));

#define RELAYOUT(op, text, list) \
  STRUCTURED(op, text, relayout_syntax, 0, \
             .operands = PARTS({"input", &tensor_or_memref}, {"init", &tensor_or_memref}), \
             .attrs = ATTR_PARTS({list, &i64_list_attr}), FAMILY(describe_##op, nullptr, "a", 1))
RELAYOUT(transpose, "Permutes the dimensions.", "permutation");
RELAYOUT(broadcast, "Repeats the input along new dimensions.", "dimensions");

static const AttrPart casts[] = {{"cast", &cast_attr, OPTIONAL}, {}};
static const AttrPart maps_and_cast[] = {
    {"indexing_maps", &map_array_attr, OPTIONAL}, {"cast", &cast_attr, OPTIONAL}, {}};
static const AttrPart windows[] = {
    {"strides", &window_attr, OPTIONAL}, {"dilations", &window_attr, OPTIONAL}, {}};

#define MULTIPLY_ADD "c a' b' mul add"
#define POINTWISE(op, count, program) \
  NAMED(op, "Applies `" #op "` to corresponding elements.", nullptr, describe_pointwise, nullptr, \
        program, count)
#define UNARY(op) POINTWISE(op, 1, "a " #op)
#define BINARY(op, function) POINTWISE(op, 2, "a b " #function)
#define PRODUCT(op, attrs, loops) \
  NAMED(op, "A sum of products, indexed `" loops "`.", attrs, describe_named, loops, MULTIPLY_ADD, \
        2)
#define QUANTIZED(op, attrs, loops) \
  NAMED(op, "A sum of products less the operands' zero points, indexed `" loops "`.", attrs, \
        describe_named, loops, "e a' c' sub b' d' sub mul add", 4)
#define UNSIGNED_POOLING(op, function, loops) \
  NAMED(op, "Pools windows of unsigned integers, indexed `" loops "`.", windows, describe_named, \
        loops, "c a' " #function, 2, true)
#define POOLING(op, function, loops) \
  NAMED(op, "Pools windows, indexed `" loops "`.", windows, describe_named, loops, \
        "c a' " #function, 2)

NAMED(fill, "Sets every element to one value.", nullptr, describe_pointwise, nullptr, "a", 1);
NAMED(copy, "Copies and converts the elements.", casts, describe_pointwise, nullptr, "a'", 1);
NAMED(contract, "A sum of products with the given indexing maps.",
      ATTR_PARTS({"indexing_maps", &map_array_attr}, {"cast", &cast_attr, OPTIONAL}),
      describe_contract, nullptr, MULTIPLY_ADD, 2);
NAMED(elementwise, "Applies a function, with the given indexing maps.",
      ATTR_PARTS({"kind", &kind_attr}, {"indexing_maps", &map_array_attr, OPTIONAL}),
      describe_elementwise, nullptr, nullptr, -1);

UNARY(exp);
UNARY(log);
UNARY(abs);
UNARY(ceil);
UNARY(floor);
UNARY(negf);
UNARY(reciprocal);
UNARY(round);
UNARY(sqrt);
UNARY(rsqrt);
UNARY(square);
UNARY(tanh);
UNARY(erf);
BINARY(add, add);
BINARY(sub, sub);
BINARY(mul, mul);
BINARY(div, div);
BINARY(div_unsigned, div_unsigned);
BINARY(max, max_signed);
BINARY(min, min_signed);
BINARY(powf, powf);
POINTWISE(select, 3, "a b c select");

PRODUCT(matmul, maps_and_cast, "mnK mK Kn mn");
PRODUCT(batch_matmul, maps_and_cast, "bmnK bmK bKn bmn");
PRODUCT(batch_reduce_matmul, maps_and_cast, "BmnK BmK BKn mn");
PRODUCT(matvec, nullptr, "mK mK K m");
PRODUCT(vecmat, nullptr, "nK K Kn n");
PRODUCT(batch_matvec, nullptr, "bmK bmK bK bm");
PRODUCT(batch_vecmat, nullptr, "bnK bK bKn bn");
PRODUCT(dot, nullptr, "K K K -");
PRODUCT(mmt4d, nullptr, "mnKijL mKiL nKjL mnij");
PRODUCT(conv_1d, nullptr, "wS (wS) S w");
PRODUCT(conv_2d, nullptr, "hwRS (hR)(wS) RS hw");
PRODUCT(conv_3d, nullptr, "dhwQRS (dQ)(hR)(wS) QRS dhw");
PRODUCT(conv_1d_nwc_wcf, windows, "nwfSC n(wS)C SCf nwf");
PRODUCT(conv_1d_ncw_fcw, windows, "nfwCS nC(wS) fCS nfw");
PRODUCT(conv_2d_nhwc_hwcf, windows, "nhwfRSC n(hR)(wS)C RSCf nhwf");
PRODUCT(conv_2d_nhwc_fhwc, windows, "nhwfRSC n(hR)(wS)C fRSC nhwf");
PRODUCT(conv_2d_nchw_fchw, windows, "nfhwCRS nC(hR)(wS) fCRS nfhw");
PRODUCT(conv_2d_ngchw_gfchw, windows, "ngfhwCRS ngC(hR)(wS) gfCRS ngfhw");
PRODUCT(conv_3d_ndhwc_dhwcf, windows, "ndhwfQRSC n(dQ)(hR)(wS)C QRSCf ndhwf");
PRODUCT(conv_3d_ncdhw_fcdhw, windows, "nfdhwCQRS nC(dQ)(hR)(wS) fCQRS nfdhw");
PRODUCT(depthwise_conv_1d_nwc_wc, windows, "nwcS n(wS)c Sc nwc");
PRODUCT(depthwise_conv_2d_nhwc_hwc, windows, "nhwcRS n(hR)(wS)c RSc nhwc");
PRODUCT(depthwise_conv_2d_nhwc_hwcm, windows, "nhwcmRS n(hR)(wS)c RScm nhwcm");
PRODUCT(depthwise_conv_2d_nchw_chw, windows, "nhwcRS nc(hR)(wS) cRS nchw");
PRODUCT(batch_mmt4d, nullptr, "bmnKijL bmKiL bnKjL bmnij");
PRODUCT(conv_2d_ngchw_fgchw, windows, "ngfhwCRS ngC(hR)(wS) fgCRS ngfhw");
PRODUCT(conv_2d_nhwgc_gfhwc, windows, "nhwgfRSC n(hR)(wS)gC gfRSC nhwgf");
PRODUCT(depthwise_conv_1d_ncw_cw, windows, "nwcS nc(wS) cS ncw");
PRODUCT(depthwise_conv_1d_nwc_wcm, windows, "nwcmS n(wS)c Scm nwcm");
PRODUCT(depthwise_conv_3d_ncdhw_cdhw, windows, "ndhwQRSc nc(dQ)(hR)(wS) cQRS ncdhw");
PRODUCT(depthwise_conv_3d_ndhwc_dhwc, windows, "ndhwQRSc n(dQ)(hR)(wS)c QRSc ndhwc");
PRODUCT(depthwise_conv_3d_ndhwc_dhwcm, windows, "ndhwmQRSc n(dQ)(hR)(wS)c QRScm ndhwcm");
QUANTIZED(quantized_matmul, nullptr, "mnK mK Kn - - mn");
QUANTIZED(quantized_batch_matmul, nullptr, "bmnK bmK bKn - - bmn");
QUANTIZED(conv_2d_nhwc_hwcf_q, windows, "nhwfRSC n(hR)(wS)C RSCf - - nhwf");
QUANTIZED(conv_2d_nhwc_fhwc_q, windows, "nhwfRSC n(hR)(wS)C fRSC - - nhwf");
QUANTIZED(conv_2d_nchw_fchw_q, windows, "nfhwCRS nC(hR)(wS) fCRS - - nfhw");
QUANTIZED(conv_2d_ngchw_gfchw_q, windows, "ngfhwCRS ngC(hR)(wS) gfCRS - - ngfhw");
QUANTIZED(conv_2d_nhwgc_gfhwc_q, windows, "nhwgfRSC n(hR)(wS)gC gfRSC - - nhwgf");
QUANTIZED(conv_3d_ndhwc_dhwcf_q, windows, "ndhwfQRSC n(dQ)(hR)(wS)C QRSCf - - ndhwf");
QUANTIZED(depthwise_conv_2d_nhwc_hwc_q, windows, "nhwcRS n(hR)(wS)c RSc - - nhwc");
QUANTIZED(depthwise_conv_2d_nhwc_hwcm_q, windows, "nhwcmRS n(hR)(wS)c RScm - - nhwcm");
POOLING(pooling_nhwc_sum, add, "nhwcRS n(hR)(wS)c RS nhwc");
POOLING(pooling_nhwc_max, max_signed, "nhwcRS n(hR)(wS)c RS nhwc");
POOLING(pooling_nhwc_min, min_signed, "nhwcRS n(hR)(wS)c RS nhwc");
POOLING(pooling_nchw_sum, add, "nchwRS nc(hR)(wS) RS nchw");
POOLING(pooling_nchw_max, max_signed, "nchwRS nc(hR)(wS) RS nchw");
POOLING(pooling_nwc_sum, add, "nwcS n(wS)c S nwc");
POOLING(pooling_nwc_max, max_signed, "nwcS n(wS)c S nwc");
POOLING(pooling_ncw_sum, add, "ncwS nc(wS) S ncw");
POOLING(pooling_ncw_max, max_signed, "ncwS nc(wS) S ncw");
POOLING(pooling_ndhwc_sum, add, "ndhwcQRS n(dQ)(hR)(wS)c QRS ndhwc");
POOLING(pooling_ndhwc_max, max_signed, "ndhwcQRS n(dQ)(hR)(wS)c QRS ndhwc");
POOLING(pooling_ndhwc_min, min_signed, "ndhwcQRS n(dQ)(hR)(wS)c QRS ndhwc");
POOLING(pooling_nwc_min, min_signed, "nwcS n(wS)c S nwc");
UNSIGNED_POOLING(pooling_nhwc_max_unsigned, max_unsigned, "nhwcRS n(hR)(wS)c RS nhwc");
UNSIGNED_POOLING(pooling_nhwc_min_unsigned, min_unsigned, "nhwcRS n(hR)(wS)c RS nhwc");
UNSIGNED_POOLING(pooling_nwc_max_unsigned, max_unsigned, "nwcS n(wS)c S nwc");
UNSIGNED_POOLING(pooling_nwc_min_unsigned, min_unsigned, "nwcS n(wS)c S nwc");

static bool verify_in_body(Op *op) {
  return op_is_structured(op_get_parent(op)) ||
         op_report_error(op, "must be nested directly in a linalg op");
}

const OpDef linalg_index = {
    "linalg.index",
    "The value of one of the enclosing op's loops.",
    .results = PARTS({"result", &index_type}),
    .attrs = ATTR_PARTS({"dim", &i64_attr}),
    // It has no effects, but means nothing outside the body.
    .traits = TRAIT_MAY_TRAP,
    .format = " $dim@attrs : @type(result)",
    .verify = verify_in_body,
};

const OpDef linalg_yield = {
    "linalg.yield",
    "Gives the new elements of a structured op's outputs.",
    PARTS({"values", &any_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .format = "@attrs{ $values : @type(values)}",
    .verify = verify_in_body,
};

static bool verify_softmax(Op *op) {
  Type *input = op_get_operand(op, 0)->type, *output = op_get_operand(op, 1)->type;
  int64_t dimension = op_get_int(op, "dimension");
  if (input->element != output->element || input->unranked || output->unranked ||
      !shapes_may_be_equal(input, output))
    return op_report_error(op, "needs an input and an output of one shape and element type");
  if (dimension < 0 || dimension >= type_get_rank(input))
    return op_report_error(op, "needs a dimension below %d", type_get_rank(input));
  return verify_destinations(op, DROP(op->operands, 1));
}

const OpDef linalg_softmax = {
    "linalg.softmax",
    "Exponentials, scaled to add up to one along a dimension.",
    PARTS({"input", &any_shaped, ONE, EFFECT_READ},
          {"output", &any_shaped, ONE, EFFECT_READ | EFFECT_WRITE}),
    tensor_results,
    .attrs = ATTR_PARTS({"dimension", &i64_attr}),
    .format = "@attrs dimension($dimension) ins($input : @type(input)) "
              "outs($output : @type(output)){ -> @type(result_tensors)}",
    .verify = verify_softmax,
};

const Dialect linalg_dialect = {
    "linalg", OP_TABLE(LINALG_OPS),
    (const EnumDef *const[]){&iterator_type_enum, &type_fn_enum, &elementwise_kind_enum, nullptr}};
