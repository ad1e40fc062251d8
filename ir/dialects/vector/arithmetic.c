// Products and reductions.
#include "ir/dialects/vector/rows.h"

#include <string.h>

const EnumDef combining_kind_enum = {"vector.kind",
                                     (const EnumCase[]){{"add", COMBINE_ADD},
                                                        {"mul", COMBINE_MUL},
                                                        {"minui", COMBINE_MINUI},
                                                        {"minsi", COMBINE_MINSI},
                                                        {"minnumf", COMBINE_MINNUMF},
                                                        {"maxui", COMBINE_MAXUI},
                                                        {"maxsi", COMBINE_MAXSI},
                                                        {"maxnumf", COMBINE_MAXNUMF},
                                                        {"and", COMBINE_AND},
                                                        {"or", COMBINE_OR},
                                                        {"xor", COMBINE_XOR},
                                                        {"minimumf", COMBINE_MINIMUMF},
                                                        {"maximumf", COMBINE_MAXIMUMF},
                                                        {}}};
static const AttrConstraint kind_attr = {"a combining kind", .kind = ATTR_ENUM,
                                         .enumeration = &combining_kind_enum};
static Attr *default_add(Context *ctx) {
  return attr_get_enum(ctx, &combining_kind_enum, COMBINE_ADD);
}

static const struct {
  const OpDef *on_integers, *on_floats;
} combiners[] = {
    [COMBINE_ADD] = {&arith_addi, &arith_addf},
    [COMBINE_MUL] = {&arith_muli, &arith_mulf},
    [COMBINE_MINUI] = {&arith_minui},
    [COMBINE_MINSI] = {&arith_minsi},
    [COMBINE_MAXUI] = {&arith_maxui},
    [COMBINE_MAXSI] = {&arith_maxsi},
    [COMBINE_AND] = {&arith_andi},
    [COMBINE_OR] = {&arith_ori},
    [COMBINE_XOR] = {&arith_xori},
    [COMBINE_MINNUMF] = {nullptr, &arith_minnumf},
    [COMBINE_MAXNUMF] = {nullptr, &arith_maxnumf},
    [COMBINE_MINIMUMF] = {nullptr, &arith_minimumf},
    [COMBINE_MAXIMUMF] = {nullptr, &arith_maximumf},
};

const OpDef *get_combining_op(CombiningKind kind, Type *element) {
  if (type_is_float(element)) return combiners[kind].on_floats;
  return type_is_int_or_index(element) ? combiners[kind].on_integers : nullptr;
}

bool get_combining_kind(const OpDef *combiner, CombiningKind *kind) {
  for (int i = 0; i < COUNT_OF(combiners); i++) {
    *kind = i;
    if (combiners[i].on_integers == combiner || combiners[i].on_floats == combiner) return true;
  }
  return false;
}

static bool verify_kind(Op *op) {
  Type *element = type_get_element_or_self(op_get_result(op)->type);
  return get_combining_op(op_get_int(op, "kind"), element) ||
         op_report_error(op, "cannot combine '%s' by %s", type_to_text(element),
                         attr_to_text(op_get_attr(op, "kind")));
}

static bool is_float_vector(Type *type) {
  return type->kind == TYPE_VECTOR && type_is_float(type->element);
}
static const TypeConstraint float_vector = {"a vector of floats", is_float_vector};

const OpDef vector_fma = {
    "vector.fma",
    "Multiplies and adds with one rounding.",
    .operands = PARTS({"lhs", &float_vector}, {"rhs", &float_vector}, {"acc", &float_vector}),
    .results = PARTS({"result", &float_vector}),
    .traits = TRAIT_PURE | TRAIT_ELEMENTWISE | TRAIT_SAME_TYPES,
    .format = " $lhs, $rhs, $acc@attrs : @type(lhs)",
    .evaluate = evaluate_fma};

// Null unless `left` is a 1-D vector and `right` one too, or a scalar.
static Type *get_outer_product_type(Type *left, Type *right) {
  if (left->kind != TYPE_VECTOR || type_get_rank(left) != 1) return nullptr;
  if (right->kind != TYPE_VECTOR) return left;
  if (type_get_rank(right) != 1) return nullptr;
  return type_with_shape(left, INTS(left->shape.items[0], right->shape.items[0]));
}

static bool infer_outer_product(Parser *p, ParsedOp *op, const char *const *args) {
  Type *type = get_outer_product_type(parsed_get_types(op, "lhs")->items[0],
                                      parsed_get_types(op, "rhs")->items[0]);
  if (!type)
    return report_error_at(parser_get_context(p), parsed_get_location(op), "expected 1-D vectors");
  vec_push(parsed_get_types(op, "result"), type);
  if (parsed_get_operands(op, "acc")->count) vec_push(parsed_get_types(op, "acc"), type);
  return true;
}

// The kind matters only to an accumulator.
static void print_outer_product_attrs(Printer *p, Op *op, const char *const *args) {
  print_attr_dict(p, op->attrs, false, HIDDEN(op_get_part(op, "acc") ? "" : "kind"));
}

static bool verify_outer_product(Op *op) {
  Value *left = op_get_operand(op, 0), *right = op_get_operand(op, 1),
        *acc = op_get_part(op, "acc");
  Type *type = get_outer_product_type(left->type, right->type);
  if (!type) return op_report_error(op, "expected 1-D vectors");
  return verify_same_element(op, left, right) &&
         verify_vector_type(op, "result", op_get_result(op), type) &&
         (!acc || verify_vector_type(op, "accumulator", acc, type)) && verify_kind(op);
}

const OpDef vector_outerproduct = {
    "vector.outerproduct",
    "Multiplies each lane of a vector by a vector or a scalar, and accumulates.",
    .operands =
        PARTS({"lhs", &proper_vector}, {"rhs", &any_type}, {"acc", &proper_vector, OPTIONAL}),
    .results = PARTS({"result", &proper_vector}),
    .attrs = ATTR_PARTS({"kind", &kind_attr, OPTIONAL, default_add}),
    .traits = TRAIT_PURE,
    .format = " $lhs, $rhs{, $acc}@kind_attrs(kind) : @type(lhs), @type(rhs)@infer(result)",
    .directives =
        DIRECTIVES(&(const Directive){"infer", infer_outer_product, print_no_text},
                   &(const Directive){"kind_attrs", parse_all_attrs, print_outer_product_attrs}),
    .verify = verify_outer_product};

const EnumDef vector_iterator_enum = {
    "vector.iterator_type", (const EnumCase[]){{"parallel", false}, {"reduction", true}, {}}};

static const AttrConstraint iterator_array = {
    "an array of iterator types", .kind = ATTR_ARRAY,
    .element = &(const AttrConstraint){.enumeration = &vector_iterator_enum}};

AffineMap *contract_get_map(Op *op, int operand) {
  return op_get_attr(op, "indexing_maps")->elements.items[operand]->map;
}

static bool contract_reduces(Op *op, int loop) {
  return op_get_attr(op, "iterator_types")->elements.items[loop]->scalar;
}

// Where a loop indexes an operand, or -1.
static int find_indexed_dim(Op *op, int operand, int loop) {
  return INDEX_OF(contract_get_map(op, operand)->results, expr_get_dim(op_get_context(op), loop));
}

Ints contract_get_loop_sizes(Op *op) {
  SCOPED IntVec sizes = {};
  for (int loop = 0; loop < contract_get_map(op, 0)->num_dims; loop++) {
    int operand = find_indexed_dim(op, 0, loop) < 0, dim = find_indexed_dim(op, operand, loop);
    vec_push(&sizes, dim < 0 ? DYNAMIC : op_get_operand(op, operand)->type->shape.items[dim]);
  }
  return INTERN_SPAN(op_get_context(op), sizes.span);
}

// The text names iterators by strings. Other attributes are left for the verifier to refuse.
static Attr *convert_iterator_names(Attr *written) {
  SCOPED AttrVec iterators = {};
  FOR_EACH (iterator, written->elements) {
    for (const EnumCase *c = vector_iterator_enum.cases; c->name; c++)
      if (iterator->kind == ATTR_STRING && strcmp(iterator->bytes, c->name) == 0)
        iterator = attr_get_enum(written->ctx, &vector_iterator_enum, c->value);
    vec_push(&iterators, iterator);
  }
  return written->kind == ATTR_ARRAY ? attr_get_array(written->ctx, iterators.span) : written;
}

static bool parse_contract_traits(Parser *p, ParsedOp *op, const char *const *args) {
  Attr *traits;
  if (!parse_attr(p, nullptr, &traits)) return false;
  if (traits->kind != ATTR_DICT)
    return report_error_at(traits->ctx, parsed_get_location(op), "expected a dictionary");
  FOR_EACH (trait, traits->entries) {
    bool is_iterators = strcmp(trait.name, "iterator_types") == 0;
    parsed_set_attr(op, trait.name,
                    is_iterators ? convert_iterator_names(trait.value) : trait.value);
  }
  return true;
}

static void print_contract_traits(Printer *p, Op *op, const char *const *args) {
  Context *ctx = op_get_context(op);
  SCOPED AttrVec names = {};
  FOR_EACH (iterator, op_get_attr(op, "iterator_types")->elements)
    vec_push(&names, attr_get_string(ctx, vector_iterator_enum.cases[iterator->scalar].name));
  print_attr_dict(p,
                  NAMED_ATTRS({"indexing_maps", op_get_attr(op, "indexing_maps")},
                              {"iterator_types", attr_get_array(ctx, names.span)},
                              {"kind", op_get_attr(op, "kind")}),
                  false, HIDDEN(""));
}

// Older files list the accumulator's type too, which MLIR reads and ignores.
static bool skip_extra_types(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED TypeVec ignored = {};
  return !accept_token(p, ",") || parse_types(p, &ignored);
}

static bool verify_contract_maps(Op *op) {
  if (op_get_attr(op, "indexing_maps")->elements.count != 3)
    return op_report_error(op, "expected three indexing maps");
  int loops = op_get_attr(op, "iterator_types")->elements.count;
  FOR_EACH (operand, op->operands) {
    AffineMap *map = contract_get_map(op, operand_index);
    if (map->num_symbols || map->num_dims != loops ||
        map->results.count != type_get_rank(operand->type) ||
        !affine_map_is_projected_permutation(map, false))
      return op_report_error(op, "expected indexing map %d to pick %d of %d dims, without symbols",
                             operand_index, type_get_rank(operand->type), loops);
  }
  return true;
}

static bool verify_contract_loops(Op *op) {
  bool contracts = false;
  FOR_EACH (size, contract_get_loop_sizes(op)) {
    int loop = size_index;
    if (size == DYNAMIC)
      return op_report_error(op, "expected loop %d to index the lhs or the rhs", loop);
    FOR_EACH (operand, op->operands) {
      int dim = find_indexed_dim(op, operand_index, loop);
      if (dim >= 0 && operand->type->shape.items[dim] != size)
        return op_report_error(op, "has operands that disagree on the size of loop %d", loop);
    }
    bool is_contracted = contract_reduces(op, loop) && find_indexed_dim(op, 0, loop) >= 0 &&
                         find_indexed_dim(op, 1, loop) >= 0;
    if (is_contracted && find_indexed_dim(op, 2, loop) >= 0)
      return op_report_error(op, "cannot index the accumulator by the contracted loop %d", loop);
    if (!contract_reduces(op, loop) && find_indexed_dim(op, 2, loop) < 0 && size != 1)
      return op_report_error(op, "expected the parallel loop %d to index the accumulator", loop);
    contracts |= is_contracted;
  }
  return contracts || op_report_error(op, "expected at least one contracting dimension pair");
}

static bool verify_contract(Op *op) {
  Type *result = op_get_result(op)->type;
  if (!type_is_scalar(result) && !proper_vector.accepts(result))
    return op_report_error(op, "must give a scalar or a vector of rank 1 or more");
  if (op_get_operand(op, 0)->type->element->signedness != SIGNLESS)
    return op_report_error(op, "only supports signless integer types");
  return verify_same_element(op, op_get_operand(op, 0), op_get_operand(op, 1)) &&
         verify_contract_maps(op) && verify_contract_loops(op) && verify_kind(op);
}

const OpDef vector_contract = {
    "vector.contract",
    "Accumulates products along reduction loops, as in a matrix product.",
    .operands = PARTS({"lhs", &proper_vector}, {"rhs", &proper_vector}, {"acc", &any_type}),
    .results = PARTS({"result", &any_type}),
    .attrs = ATTR_PARTS({"indexing_maps", &map_array_attr}, {"iterator_types", &iterator_array},
                        {"kind", &kind_attr, OPTIONAL, default_add}),
    .rules = RULES({"acc", "result"}),
    .traits = TRAIT_PURE,
    .format = "@traits(indexing_maps, iterator_types, kind) $lhs, $rhs, $acc@attrs : @type(lhs), "
              "@type(rhs)@extra_types() into @type(result)",
    .directives =
        DIRECTIVES(&(const Directive){"traits", parse_contract_traits, print_contract_traits},
                   &(const Directive){"extra_types", skip_extra_types, print_no_text}),
    .verify = verify_contract};

static bool verify_reduction(Op *op) {
  if (type_get_rank(op_get_operand(op, 0)->type) > 1)
    return op_report_error(op, "needs a vector of rank 0 or 1");
  return verify_vector_type(op, "result", op_get_result(op),
                            op_get_operand(op, 0)->type->element) &&
         verify_kind(op);
}

const OpDef vector_reduction = {
    "vector.reduction",
    "Combines the accumulator, if any, with each lane in turn.",
    .operands = PARTS({"vector", &any_vector}, {"acc", &any_type, OPTIONAL}),
    .results = PARTS({"dest", &any_type}),
    .attrs =
        ATTR_PARTS({"kind", &kind_attr}, {"fastmath", &fastmath_attr, OPTIONAL, get_strict_flags}),
    .rules = RULES({"acc", "dest"}),
    .traits = TRAIT_PURE,
    .format = " $kind, $vector{, $acc}{ fastmath$fastmath}@attrs : @type(vector) into @type(dest)",
    .verify = verify_reduction};

Value *build_reduction(Builder *b, CombiningKind kind, Value *vector, Value *accumulator) {
  return op_get_result(
      BUILD(b, &vector_reduction, .results = TYPES(vector->type->element),
            .operands = accumulator ? VALUES(vector, accumulator) : VALUES(vector),
            .attrs = NAMED_ATTRS({"kind", attr_get_enum(b->ctx, &combining_kind_enum, kind)})));
}

static bool verify_multi_reduction(Op *op) {
  Type *source = op_get_operand(op, 0)->type;
  Ints reduced = op_get_ints(op, "reduction_dims");
  SCOPED IntVec kept = {};
  FOR_EACH (size, source->shape)
    if (!CONTAINS(reduced, size_index)) vec_push(&kept, size);
  Type *expected = kept.count ? type_with_shape(source, kept.span) : source->element;
  return verify_vector_type(op, "result", op_get_result(op), expected) && verify_kind(op);
}

const OpDef vector_multi_reduction = {
    "vector.multi_reduction",
    "Reduces some dimensions into an accumulator.",
    .operands = PARTS({"source", &proper_vector}, {"acc", &any_type}),
    .results = PARTS({"dest", &any_type}),
    .attrs = ATTR_PARTS({"kind", &kind_attr}, {"reduction_dims", &i64_list_attr}),
    .rules = RULES({"acc", "dest"}),
    .traits = TRAIT_PURE,
    .format = " $kind, $source, $acc@attrs $reduction_dims : @type(source) to @type(dest)",
    .verify = verify_multi_reduction};
