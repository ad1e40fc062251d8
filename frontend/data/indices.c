// Follows an integer forward through copies, casts and constant offsets, to the accesses that it
// indexes.
#include "frontend/data/indices.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/index/index.h"
#include "ir/dialects/tensor/gather.h"

// A value that holds the parameter, or its elements, plus `offset`.
typedef struct {
  Value *value;
  int64_t offset;
} Carrier;

typedef struct {
  Block *entry;
  Data arguments;
  VEC(Carrier) pending;
  Map visited, symbols;
  int64_t limit;
} IndexSearch;

static void add_carriers(IndexSearch *search, Values values, int64_t offset) {
  FOR_EACH (value, values)
    if (type_is_int_or_index(type_get_element_or_self(value->type)) && offset != DYNAMIC &&
        !type_is_bool(type_get_element_or_self(value->type)) && map_add(&search->visited, value))
      vec_push(&search->pending, (Carrier){value, offset});
}

// An offset of the whole size wraps a negative index around, and sets no limit.
static void limit_to_dim(IndexSearch *search, Value *array, int64_t dim, int64_t offset) {
  int64_t size = array->block == search->entry ? search->arguments.items[array->index].sizes[dim]
                                               : array->type->shape.items[dim];
  int64_t limit = size_add(size, -offset);
  if (limit > 0) search->limit = search->limit ? MIN(search->limit, limit) : limit;
}

static void visit_access(IndexSearch *search, Use *use, int64_t offset) {
  Op *op = use->user;
  AffineAccess access;
  bool is_store =
      op->def == &memref_store || op->def == &tensor_insert || op->def == &memref_atomic_rmw;
  if ((op->def == &tensor_gather || op->def == &tensor_scatter) &&
      use->index == op->operands.count - 1) {
    Gather gather = gather_get_operands(op);
    FOR_EACH (dim, gather.dims) limit_to_dim(search, gather.whole, dim, offset);
  } else if (is_store || op->def == &memref_load || op->def == &tensor_extract) {
    if (use->index > is_store)
      limit_to_dim(search, op_get_operand(op, is_store), use->index - is_store - 1, offset);
    else if (op->def == &memref_store)
      add_carriers(search, SLICE(op->operands, 1, 1), offset);
    else
      add_carriers(search, op->results, offset);
  } else if (affine_get_access(op, &access) && use_value(use) == access.memref) {
    add_carriers(search, op->results, offset);
  }
}

static bool preserves_elements(Op *op) {
  static const OpDef *const defs[] = {&arith_index_cast,
                                      &arith_index_castui,
                                      &arith_extsi,
                                      &arith_extui,
                                      &arith_trunci,
                                      &arith_select,
                                      &tensor_cast,
                                      &tensor_expand_shape,
                                      &tensor_collapse_shape,
                                      &tensor_reshape,
                                      &tensor_concat,
                                      &tensor_from_elements,
                                      &tensor_extract_slice,
                                      &tensor_insert_slice,
                                      &tensor_pad,
                                      &tensor_gather,
                                      &bufferization_to_tensor,
                                      &bufferization_to_buffer};
  return op_has(op, TRAIT_VIEW) || CONTAINS(((OpDefs){defs, COUNT_OF(defs)}), op->def) ||
         (op_is_of_index_dialect(op) && op->operands.count == 1);
}

static void visit_use(IndexSearch *search, Use *use, int64_t offset) {
  Op *op = use->user;
  Structured structured;
  int64_t constant;
  if (get_structured(op, &structured)) {
    add_carriers(search, VALUES(structured_get_argument(&structured, use->index)), offset);
  } else if (op->def == &linalg_yield) {
    Op *parent = op_get_parent(op);
    add_carriers(search,
                 SLICE(parent->results.count ? parent->results : op_get_operand_group(parent, 1),
                       use->index, 1),
                 offset);
  } else if (op->def == &func_call) {
    Block *body = op_get_body(symbol_resolve(op, op_get_attr(op, "callee"), &search->symbols));
    if (body) add_carriers(search, SLICE(body->args, use->index, 1), offset);
  } else if ((op->def == &arith_addi || (op->def == &arith_subi && !use->index)) &&
             value_get_int(op_get_operand(op, !use->index), &constant)) {
    add_carriers(search, op->results,
                 size_add(offset, size_mul(constant, op->def == &arith_addi ? 1 : -1)));
  } else if (preserves_elements(op)) {
    if (type_is_shaped(use_value(use)->type) || !type_is_shaped(op_get_result(op)->type) ||
        op->def == &tensor_from_elements)
      add_carriers(search, op->results, offset);
  } else {
    visit_access(search, use, offset);
  }
}

int64_t find_index_limit(Value *parameter, Data arguments) {
  IndexSearch search = {parameter->block, arguments};
  add_carriers(&search, VALUES(parameter), 0);
  // Breadth first, so that a value is reached by its shortest path.
  for (int i = 0; i < search.pending.count; i++)
    FOR_USES (use, search.pending.items[i].value)
      visit_use(&search, use, search.pending.items[i].offset);
  vec_free(&search.pending);
  map_free(&search.visited);
  map_free(&search.symbols);
  return search.limit;
}
