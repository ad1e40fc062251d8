#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/control.h"
#include "ir/dialects/memref/memref.h"

static bool verify_arity(Op *op, AppliedMap applied) {
  return applied.operands.count == affine_map_count_inputs(applied.map) ||
         op_report_error(op, "has %d operands for a map with %d dims and %d symbols",
                         applied.operands.count, applied.map->num_dims, applied.map->num_symbols);
}

static bool report_invalid_operand(Op *op, Value *operand, const char *role) {
  op_report_error(op, "has an operand that cannot be used as a %s", role);
  note_at(op_get_context(op), value_get_location(operand), "the operand is defined here");
  return false;
}

static bool verify_applied(Op *op, AppliedMap applied) {
  if (!verify_arity(op, applied)) return false;
  FOR_EACH (operand, applied.operands) {
    bool is_dim = operand_index < applied.map->num_dims;
    if (value_is_invalid_affine_operand(operand, !is_dim))
      return report_invalid_operand(op, operand, is_dim ? "dim" : "symbol");
  }
  return true;
}

static bool verify_yield(Op *yield) {
  Op *parent = op_get_parent(yield);
  return verify_types(yield, yield->operands, "operand", values_get_types(parent->results),
                      "its parent");
}

static bool verify_bound(Op *op, AppliedMap bound) {
  return verify_applied(op, bound) &&
         (bound.map->results.count ||
          op_report_error(op, "needs at least one result in each bound"));
}

static bool verify_inductions(Op *op, int count, Values carried) {
  Block *body = op_get_body(op);
  if (!body || body->args.count != count + carried.count)
    return op_report_error(op, "needs a body with %d arguments", count + carried.count);
  FOR_EACH (arg, body->args) {
    Type *expected = arg_index < count ? type_get_index(op_get_context(op))
                                       : carried.items[arg_index - count]->type;
    if (arg->type != expected)
      return op_report_error(op, "needs '%s' as argument #%d of its body, but has '%s'",
                             type_to_text(expected), arg_index, type_to_text(arg->type));
  }
  return true;
}

bool verify_affine_for(Op *op) {
  Values inits = op_get_group(op, "inits");
  if (affine_for_get_step(op) <= 0) return op_report_error(op, "needs a positive step");
  return verify_types(op, inits, "initial value", values_get_types(op->results),
                      "its result list") &&
         verify_inductions(op, 1, inits) && verify_bound(op, affine_for_get_lower(op)) &&
         verify_bound(op, affine_for_get_upper(op)) && verify_yield(op_get_body(op)->last);
}

bool verify_affine_if(Op *op) {
  if (!op_get_body(op)) return op_report_error(op, "needs a block in its first region");
  if (op->results.count && !op_get_block(op, 1))
    return op_report_error(op, "needs an else to give results");
  FOR_EACH (region, op->regions) {
    if (!region->first) continue;
    if (region->first->args.count) return op_report_error(op, "needs regions without arguments");
    if (!verify_yield(region->first->last)) return false;
  }
  return verify_applied(op, affine_op_get_map(op));
}

static bool verify_groups(Op *op, const char *groups_name, AffineMap *map, int num_dims) {
  Attr *groups = op_get_attr(op, groups_name);
  if (type_count_elements(groups->type) != num_dims)
    return op_report_error(op, "needs %d lower bounds, upper bounds and steps", num_dims);
  int64_t total = 0;
  FOR_EACH (length, attr_read_ints(groups)) {
    if (length < 1) return op_report_error(op, "needs at least one result in each bound");
    total += length;
  }
  return total == map->results.count ||
         op_report_error(op, "needs '%s' to add up to %d", groups_name, map->results.count);
}

bool verify_affine_parallel(Op *op) {
  Ints steps = op_get_ints(op, "steps"), reductions = op_get_ints(op, "reductions");
  AffineMap *lower = op_get_attr(op, "lowerBoundsMap")->map,
            *upper = op_get_attr(op, "upperBoundsMap")->map;
  int split = MIN(affine_map_count_inputs(lower), op->operands.count);
  FOR_EACH (step, steps)
    if (step <= 0) return op_report_error(op, "needs positive steps");
  if (reductions.count != op->results.count)
    return op_report_error(op, "needs one reduction for each result");
  FOR_EACH (result, op->results)
    if (!rmw_accepts(reductions.items[result_index], result->type))
      return op_report_error(op, "cannot reduce values of type '%s' in this way",
                             type_to_text(result->type));
  return verify_inductions(op, steps.count, NO_VALUES) &&
         verify_groups(op, "lowerBoundsGroups", lower, steps.count) &&
         verify_groups(op, "upperBoundsGroups", upper, steps.count) &&
         verify_applied(op, (AppliedMap){lower, SLICE(op->operands, 0, split)}) &&
         verify_applied(op, (AppliedMap){upper, DROP(op->operands, split)}) &&
         verify_yield(op_get_body(op)->last);
}

bool verify_affine_apply(Op *op) {
  AppliedMap applied = affine_op_get_map(op);
  int count = applied.map->results.count;
  if (!verify_arity(op, applied)) return false;
  if (!op_is(op, &affine_apply)) return count || op_report_error(op, "needs a map with results");
  if (count != 1) return op_report_error(op, "needs a map with one result, but has %d", count);
  return affine_apply_is_valid(applied) || op_report_error(op, "cannot take a dim for a symbol");
}

static bool verify_address(Op *op, Value *memref, AppliedMap index) {
  if (index.map->results.count != type_get_rank(memref->type))
    return op_report_error(op, "needs %d indices for '%s', but has %d", type_get_rank(memref->type),
                           type_to_text(memref->type), index.map->results.count);
  return verify_applied(op, index);
}

bool verify_affine_access(Op *op) {
  Value *memref = op_get_part(op, "memref");
  if (op_is(op, &affine_vector_load) || op_is(op, &affine_vector_store)) {
    Type *vector = (op->results.count ? op_get_result(op) : op_get_operand(op, 0))->type;
    if (!type_get_rank(vector) || vector->element != memref->type->element)
      return op_report_error(op, "cannot access '%s' as '%s'", type_to_text(memref->type),
                             type_to_text(vector));
  }
  return verify_address(op, memref,
                        (AppliedMap){op_get_attr(op, "map")->map, op_get_group(op, "indices")});
}

bool verify_affine_dma(Op *op) {
  Values rest = op->operands;
  for (int i = 0; i < affine_count_addresses(op); i++) {
    Attr *map = op_get_attr(op, affine_get_address_attr(op->def, i));
    if (!map || map->kind != ATTR_MAP)
      return op_report_error(op, "requires the affine map '%s'",
                             affine_get_address_attr(op->def, i));
    int count = affine_map_count_inputs(map->map);
    if (rest.count <= count || !ranked_memref.accepts(rest.items[0]->type))
      return op_report_error(op, "needs a memref and %d indices for '%s'", count,
                             affine_get_address_attr(op->def, i));
    if (!verify_address(op, rest.items[0], (AppliedMap){map->map, SLICE(rest, 1, count)}))
      return false;
    rest = DROP(rest, 1 + count);
  }
  FOR_EACH (operand, rest)
    if (operand->type->kind != TYPE_INDEX)
      return op_report_error(op, "needs indices as its counts");
  return rest.count == 1 || (rest.count == 3 && op_is(op, &affine_dma_start)) ||
         op_report_error(
             op, "needs a number of elements, and both a stride and a run length or neither");
}

// The outermost size of the basis may be omitted.
static bool verify_basis(Op *op, int index_count) {
  int count = op_get_ints(op, "static_basis").count;
  if (!index_count || (count != index_count && count != index_count - 1))
    return op_report_error(op, "has a basis of %d sizes for %d indices", count, index_count);
  return verify_mixed(op, "dynamic_basis", "static_basis");
}

bool verify_delinearize(Op *op) {
  FOR_EACH (size, op_get_ints(op, "static_basis"))
    if (size != DYNAMIC && size <= 0) return op_report_error(op, "needs a basis of positive sizes");
  return verify_basis(op, op->results.count);
}

bool verify_linearize(Op *op) { return verify_basis(op, op_get_group(op, "multi_index").count); }
