// What all structured ops have in common: their description, verifier and effects.
#include "ir/dialects/linalg/family.h"

bool op_is_structured(Op *op) { return op && op->def->verify == verify_structured; }

Type *get_body_type(Type *operand) {
  return type_is_memref_or_tensor(operand) ? operand->element : operand;
}

bool get_structured(Op *op, Structured *structured) {
  if (!op_is_structured(op)) return false;
  Indexing indexing = {};
  bool described = get_family(op->def)->describe(op, &indexing);
  *structured = (Structured){op_get_operand_group(op, 0), op_get_operand_group(op, 1),
                             .body = op_get_body(op)};
  INTERN_INTO(op_get_context(op), structured->maps, indexing.maps);
  INTERN_INTO(op_get_context(op), structured->is_reduction, indexing.is_reduction);
  vec_free(&indexing.maps);
  vec_free(&indexing.is_reduction);
  return described;
}

Value *structured_get_argument(const Structured *structured, int operand) {
  return structured->body->args.items[operand];
}

bool structured_find_loop_source(const Structured *structured, int loop, int *operand, int *dim) {
  FOR_EACH (map, structured->maps) {
    *operand = map_index;
    *dim = INDEX_OF(map->results, expr_get_dim(map->ctx, loop));
    if (*dim >= 0) return true;
  }
  return false;
}

void structured_collect_effects(Op *op, EffectVec *effects) {
  int num_inputs = op_get_operand_group(op, 0).count;
  FOR_EACH (operand, op->operands) {
    unsigned kinds = (op_get_body(op)->args.items[operand_index]->first_use ? EFFECT_READ : 0) |
                     (operand_index >= num_inputs ? EFFECT_WRITE : 0);
    if (kinds && operand->type->kind == TYPE_MEMREF) vec_push(effects, (Effect){kinds, operand});
  }
}

bool verify_destinations(Op *op, Values inits) {
  SCOPED ValueVec tensors = {};
  FOR_EACH (init, inits) {
    if (get_body_type(init->type) == init->type)
      return op_report_error(op, "needs tensors or memrefs as its outputs");
    if (init->type->kind == TYPE_TENSOR) vec_push(&tensors, init);
  }
  if (tensors.count != op->results.count)
    return op_report_error(op, "needs %d results, one for each output tensor, but has %d",
                           tensors.count, op->results.count);
  FOR_EACH (tensor, tensors)
    if (tensor->type != op->results.items[tensor_index]->type)
      return op_report_error(op, "needs result #%d to have its output's type '%s'", tensor_index,
                             type_to_text(tensor->type));
  return true;
}

static bool verify_operands(Op *op) {
  int expected = get_family(op->def)->num_inputs;
  Values inputs = op_get_operand_group(op, 0), inits = op_get_operand_group(op, 1);
  if (expected >= 0 && (inputs.count != expected || inits.count != 1))
    return op_report_error(op, "needs %d inputs and one output", expected);
  if (!inits.count && op->def != &linalg_generic) return op_report_error(op, "needs an output");
  bool has_tensor = false, has_memref = false;
  FOR_EACH (operand, op->operands) {
    if (operand->type->unranked) return op_report_error(op, "needs ranked operands");
    has_tensor |= operand->type->kind == TYPE_TENSOR;
    has_memref |= operand->type->kind == TYPE_MEMREF;
  }
  if (op->operands.count && has_tensor == has_memref)
    return op_report_error(op, "must work either on tensors or on memrefs");
  return verify_destinations(op, inits);
}

static bool verify_maps(Op *op, const Structured *s) {
  if (s->maps.count != op->operands.count)
    return op_report_error(op, "needs %d indexing maps, one for each operand, but has %d",
                           op->operands.count, s->maps.count);
  FOR_EACH (map, s->maps) {
    Type *type = op_get_operand(op, map_index)->type;
    int rank = get_body_type(type) == type ? 0 : type_get_rank(type);
    if (map->num_symbols || map->num_dims != s->is_reduction.count)
      return op_report_error(op, "needs indexing map #%d to have %d dims and no symbols", map_index,
                             s->is_reduction.count);
    if (map->results.count != rank)
      return op_report_error(op, "has an operand #%d of rank %d, but %d indices for it", map_index,
                             rank, map->results.count);
  }
  return true;
}

static bool verify_extent(Op *op, int operand, int dim, AffineExpr *index, Ints first, Ints last) {
  int64_t size = op_get_operand(op, operand)->type->shape.items[dim], from, to;
  if (size == DYNAMIC || !size || !expr_evaluate(index, first.count, first.items, &from) ||
      !expr_evaluate(index, last.count, last.items, &to))
    return true;
  if (MIN(from, to) < 0) return op_report_error(op, "indexes operand #%d below zero", operand);
  int64_t highest = MAX(from, to);
  return (index->kind == EXPR_DIM ? highest == size - 1 : highest < size) ||
         op_report_error(op, "indexes dimension %d of operand #%d up to %lld, but its size is %lld",
                         dim, operand, (long long)highest, (long long)size);
}

static bool verify_extents(Op *op, const Structured *s) {
  SCOPED IntVec first = {}, last = {};
  for (int loop = 0, operand, dim; loop < s->is_reduction.count; loop++) {
    if (!structured_find_loop_source(s, loop, &operand, &dim))
      return op_report_error(op, "has no operand that gives the size of loop %d", loop);
    vec_push(&first, 0);
    vec_push(&last, size_add(op_get_operand(op, operand)->type->shape.items[dim], -1));
  }
  if (CONTAINS(last, DYNAMIC)) return true;
  FOR_EACH (map, s->maps)
    FOR_EACH (index, map->results)
      if (!verify_extent(op, map_index, index_index, index, first.span, last.span)) return false;
  return true;
}

static bool verify_element_types(Op *op, Values elements, Values operands, const char *noun) {
  if (elements.count != operands.count)
    return op_report_error(op, "needs %d %ss, but has %d", operands.count, noun, elements.count);
  FOR_EACH (operand, operands)
    if (elements.items[operand_index]->type != get_body_type(operand->type))
      return op_report_error(op, "needs '%s' as the type of %s #%d",
                             type_to_text(get_body_type(operand->type)), noun, operand_index);
  return true;
}

static bool verify_body(Op *op, const Structured *s) {
  if (!s->body || !op_is(s->body->last, &linalg_yield))
    return op_report_error(op, "needs a body that ends with 'linalg.yield'");
  FOR_OPS (inner, s->body)
    if (inner->def == &linalg_index &&
        (uint64_t)op_get_int(inner, "dim") >= (uint64_t)s->is_reduction.count)
      return op_report_error(inner, "needs the number of one of the %d loops",
                             s->is_reduction.count);
  return verify_element_types(op, s->body->args, op->operands, "body argument") &&
         verify_element_types(s->body->last, s->body->last->operands, s->inits, "operand");
}

bool verify_structured(Op *op) {
  Structured s;
  return verify_operands(op) && get_structured(op, &s) && verify_maps(op, &s) &&
         verify_extents(op, &s) && verify_body(op, &s);
}

static Op *build_structured(Builder *b, const OpDef *def, Values inputs, Values inits,
                            NamedAttrs attrs) {
  Types results =
      inits.count && inits.items[0]->type->kind == TYPE_TENSOR ? values_get_types(inits) : NO_TYPES;
  return build_grouped(b, (OpState){def, .results = results, .attrs = attrs},
                       GROUPS(inputs, inits));
}

Op *build_generic(Builder *b, const Structured *structured) {
  SCOPED AttrVec maps = {}, kinds = {};
  FOR_EACH (map, structured->maps) vec_push(&maps, attr_get_map(map));
  FOR_EACH (kind, structured->is_reduction)
    vec_push(&kinds, attr_get_enum(b->ctx, &iterator_type_enum, kind));
  Op *op = build_structured(b, &linalg_generic, structured->inputs, structured->inits,
                            NAMED_ATTRS({"indexing_maps", attr_get_array(b->ctx, maps.span)},
                                        {"iterator_types", attr_get_array(b->ctx, kinds.span)}));
  Block *body = region_add_block(op->regions.items[0], NO_TYPES);
  FOR_EACH (operand, op->operands) block_add_arg(body, get_body_type(operand->type));
  return op;
}

static Op *build_named(Builder *b, const OpDef *def, Value *input, Value *init) {
  Op *op = build_structured(b, def, VALUES(input), VALUES(init), (NamedAttrs){});
  build_named_body(op->regions.items[0], b->loc, get_family(def)->body,
                   values_get_types(op->operands), false);
  return op;
}

Op *build_fill(Builder *b, Value *value, Value *init) {
  return build_named(b, &linalg_fill, value, init);
}

Op *build_linalg_copy(Builder *b, Value *source, Value *init) {
  return build_named(b, &linalg_copy, source, init);
}
