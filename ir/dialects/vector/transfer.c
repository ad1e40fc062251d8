// vector.transfer_read and transfer_write: permuted, padded and masked slices.
#include "ir/dialects/vector/rows.h"

bool transfer_of(Op *op, Transfer *transfer) {
  bool is_read = op_is(op, &vector_transfer_read);
  if (!is_read && !op_is(op, &vector_transfer_write)) return false;
  *transfer = (Transfer){.base = op_get_part(op, "base"),
                         .indices = op_get_group(op, "indices"),
                         .map = op_get_attr(op, "permutation_map")->map,
                         .in_bounds = op_get_ints(op, "in_bounds"),
                         .mask = op_get_part(op, "mask"),
                         .padding = is_read ? op_get_part(op, "padding") : nullptr,
                         .vector = is_read ? op_get_result(op) : op_get_operand(op, 0)};
  return true;
}

// The vector's dimensions that index `base`; the others lie within its elements.
static int get_transfer_rank(Type *base, Type *vector) {
  return type_get_rank(vector) -
         (base->element->kind == TYPE_VECTOR ? type_get_rank(base->element) : 0);
}

AffineMap *transfer_default_map(Type *base, Type *vector) {
  int rank = get_transfer_rank(base, vector), dims = type_get_rank(base);
  if (dims == 0 && ints_equal(vector->shape, INTS(1))) return affine_map_get_constant(base->ctx, 0);
  if (rank < 0 || rank > dims) return nullptr;
  AffineMap *identity = affine_map_get_identity(base->ctx, dims);
  return affine_map_get(base->ctx, dims, 0, DROP(identity->results, dims - rank));
}

int transfer_mask_dim(AffineMap *map, int dim) {
  AffineExpr *own = map->results.items[dim];
  if (own->kind != EXPR_DIM) return -1;
  int earlier = 0;
  FOR_EACH (other, map->results) earlier += other->kind == EXPR_DIM && other->value < own->value;
  return earlier;
}

Type *transfer_mask_type(Type *vector, AffineMap *map) {
  SCOPED IntVec shape = {};
  FOR_EACH (result, map->results)
    if (result->kind == EXPR_DIM) vec_push(&shape, 0);
  FOR_EACH (result, map->results)
    if (result->kind == EXPR_DIM)
      shape.items[transfer_mask_dim(map, result_index)] = vector->shape.items[result_index];
  return type_get_vector(shape.count ? shape.span : INTS(1), type_get_int(vector->ctx, 1));
}

// The flags, and false for each of the `rank` dimensions that they leave out.
static Attr *make_in_bounds_attr(Context *ctx, Ints flags, int rank) {
  SCOPED AttrVec elements = {};
  for (int i = 0; i < rank; i++)
    vec_push(&elements, attr_get_bool(ctx, i < flags.count && flags.items[i]));
  return attr_get_array(ctx, elements.span);
}

// Gives the attributes that the text left out their defaults, and the mask its type.
static bool complete_transfer(Parser *p, ParsedOp *op, const char *const *args) {
  Context *ctx = parser_get_context(p);
  Location loc = parsed_get_location(op);
  Type *base = parsed_get_types(op, "base")->items[0],
       *vector = parsed_get_types(op, args[0])->items[0];
  if ((base->kind != TYPE_MEMREF && base->kind != TYPE_TENSOR) || base->unranked)
    return report_error_at(ctx, loc, "expected a ranked memref or tensor, not '%s'",
                           type_to_text(base));
  if (vector->kind != TYPE_VECTOR)
    return report_error_at(ctx, loc, "expected a vector, not '%s'", type_to_text(vector));
  Attr *written = attrs_find(parsed_get_attrs(op)->span, "permutation_map");
  AffineMap *map = written ? written->map : transfer_default_map(base, vector);
  if (!map) return report_error_at(ctx, loc, "expected a permutation_map for these ranks");
  parsed_set_attr(op, "permutation_map", attr_get_map(map));
  if (!attrs_find(parsed_get_attrs(op)->span, "in_bounds"))
    parsed_set_attr(op, "in_bounds", make_in_bounds_attr(ctx, NO_INTS, map->results.count));
  if (parsed_get_def(op) == &vector_transfer_write && base->kind == TYPE_TENSOR)
    vec_push(parsed_get_types(op, "result"), base);
  if (!parsed_get_operands(op, "mask")->count) return true;
  if (map->results.count != type_get_rank(vector))
    return report_error_at(ctx, loc, "a masked transfer needs a permutation of the vector's rank");
  vec_push(parsed_get_types(op, "mask"), transfer_mask_type(vector, map));
  return true;
}

static void print_transfer_attrs(Printer *p, Op *op, const char *const *args) {
  bool any_in_bounds = false;
  FOR_EACH (flag, op_get_ints(op, "in_bounds")) any_in_bounds |= flag != 0;
  bool is_plain = affine_map_is_minor_identity(op_get_attr(op, "permutation_map")->map);
  print_attr_dict(p, op->attrs, false,
                  HIDDEN("operandSegmentSizes", any_in_bounds ? "" : "in_bounds",
                         is_plain ? "permutation_map" : ""));
}

static const Directive *const transfer_directives[] = {
    &(const Directive){"transfer_attrs", parse_all_attrs, print_transfer_attrs},
    &(const Directive){"complete", complete_transfer, print_no_text}, nullptr};

// The width of a scalar, or of a vector's last dimension.
static int64_t get_row_bits(Type *type) {
  int64_t lanes = type->kind == TYPE_VECTOR && type_get_rank(type) ? LAST(type->shape) : 1;
  return size_mul(lanes, type_get_element_or_self(type)->width);
}

static bool verify_transfer_map(Op *op, Transfer t) {
  if (t.map->results.count != get_transfer_rank(t.base->type, t.vector->type))
    return op_report_error(op,
                           "requires a permutation_map with a result for each vector dimension");
  if (t.map->num_symbols || t.map->num_dims != type_get_rank(t.base->type))
    return op_report_error(op,
                           "requires a permutation_map with a dim for each index, and no symbols");
  if (t.in_bounds.count != t.map->results.count)
    return op_report_error(op,
                           "expects in_bounds to have an entry for each result of permutation_map");
  FOR_EACH (result, t.map->results) {
    bool is_broadcast = t.padding && result == expr_get_constant(t.map->ctx, 0);
    if (!is_broadcast &&
        (result->kind != EXPR_DIM || INDEX_OF(t.map->results, result) != result_index))
      return op_report_error(op, "requires the results of permutation_map to be distinct dims%s",
                             t.padding ? " or 0" : "");
  }
  return true;
}

static bool verify_transfer(Op *op) {
  Transfer t;
  transfer_of(op, &t);
  Type *base = t.base->type, *element = base->element;
  if (base->kind == TYPE_VECTOR || base->unranked)
    return op_report_error(op, "requires a ranked memref or tensor");
  if (!verify_index_count(op, "indices") || !verify_transfer_map(op, t)) return false;
  if (get_row_bits(element) <= 0 || get_row_bits(t.vector->type) % get_row_bits(element))
    return op_report_error(op, "requires the vector's rows to hold a whole number of '%s'",
                           type_to_text(element));
  if (t.mask && element->kind == TYPE_VECTOR)
    return op_report_error(op, "does not support masks on elements that are vectors");
  if (t.mask && !verify_vector_type(op, "mask", t.mask, transfer_mask_type(t.vector->type, t.map)))
    return false;
  if (t.padding) return verify_vector_type(op, "padding", t.padding, element);
  if (op->results.count != (base->kind == TYPE_TENSOR))
    return op_report_error(op, "gives a result exactly if it writes a tensor");
  return !op->results.count || verify_vector_type(op, "result", op_get_result(op), base);
}

static const AttrConstraint bool_array = {"an array of booleans", .kind = ATTR_ARRAY,
                                          .element = &bool_attr};
static const AttrPart transfer_attrs[] = {
    {"permutation_map", &map_attr}, {"in_bounds", &bool_array}, {}};

const OpDef vector_transfer_read = {
    "vector.transfer_read",
    "Reads a permuted slice, with padding where it is masked or out of bounds.",
    .operands = PARTS({"base", &any_shaped, ONE, EFFECT_READ}, {"indices", &index_type, VARIADIC},
                      {"padding", &any_type}, {"mask", &proper_mask, OPTIONAL}),
    .results = PARTS({"vector", &any_vector}),
    .attrs = transfer_attrs,
    .rules = RULES({"padding", "base", derive_element}),
    .traits = TRAIT_SEGMENTED,
    .format = " $base[$indices], $padding{, $mask}@transfer_attrs(in_bounds) : @type(base), "
              "@type(vector)@complete(vector)",
    .directives = transfer_directives,
    .verify = verify_transfer,
    .canonicalize = prove_in_bounds};

const OpDef vector_transfer_write = {
    "vector.transfer_write",
    "Writes a permuted slice, except where it is masked or out of bounds.",
    .operands = PARTS({"valueToStore", &any_vector}, {"base", &any_shaped, ONE, EFFECT_WRITE},
                      {"indices", &index_type, VARIADIC}, {"mask", &proper_mask, OPTIONAL}),
    .results = PARTS({"result", &ranked_tensor, OPTIONAL}),
    .attrs = transfer_attrs,
    .traits = TRAIT_SEGMENTED,
    .format = " $valueToStore, $base[$indices]{, $mask}@transfer_attrs(in_bounds) : "
              "@type(valueToStore), @type(base)@complete(valueToStore)",
    .directives = transfer_directives,
    .verify = verify_transfer,
    .canonicalize = prove_in_bounds};

static Op *build_transfer(Builder *b, const OpDef *def, Transfer t, Types results) {
  Values base = {&t.base, 1}, mask = {&t.mask, t.mask != nullptr};
  OpState state = {def, .results = results,
                   .attrs = NAMED_ATTRS({"in_bounds", make_in_bounds_attr(b->ctx, t.in_bounds,
                                                                          t.map->results.count)},
                                        {"permutation_map", attr_get_map(t.map)})};
  if (def == &vector_transfer_read)
    return build_grouped(b, state, GROUPS(base, t.indices, VALUES(t.padding), mask));
  return build_grouped(b, state, GROUPS(VALUES(t.vector), base, t.indices, mask));
}

Value *build_transfer_read(Builder *b, Transfer transfer, Type *type) {
  return op_get_result(build_transfer(b, &vector_transfer_read, transfer, TYPES(type)));
}

Op *build_transfer_write(Builder *b, Transfer transfer) {
  Type *base = transfer.base->type;
  return build_transfer(b, &vector_transfer_write, transfer,
                        (Types){&base, base->kind == TYPE_TENSOR});
}

static bool stays_in_bounds(Transfer t, int dim) {
  AffineExpr *along = t.map->results.items[dim];
  if (along->kind != EXPR_DIM) return true;
  int64_t start, size = t.base->type->shape.items[along->value];
  return size != DYNAMIC && value_get_int(t.indices.items[along->value], &start) && start >= 0 &&
         start <= size - t.vector->type->shape.items[dim];
}

bool prove_in_bounds(Builder *b, Op *op) {
  Transfer t;
  transfer_of(op, &t);
  SCOPED IntVec flags = {};
  FOR_EACH (flag, t.in_bounds) vec_push(&flags, flag || stays_in_bounds(t, flag_index));
  Attr *proven = make_in_bounds_attr(b->ctx, flags.span, flags.count);
  if (proven == op_get_attr(op, "in_bounds")) return false;
  op_set_attr(op, "in_bounds", proven);
  return true;
}
