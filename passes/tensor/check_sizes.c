// --check-sizes.
//
//   %r = arith.addf %a, %b : tensor<?xf32>   =>   weft.assert (dim %b == dim %a)
//                                                 %r = arith.addf %a, %b : tensor<?xf32>
//
// Changes only runs that are undefined. The loops that such an op becomes take each size from one
// operand, so no later check can see that the others differ. Sizes are traced to where they come
// from and compared as early as can be, which leaves the ops together for fusion.
#include "ir/dialects/dialects.h"
#include "ir/dialects/weft/weft.h"
#include "passes/tensor/linalg.h"

typedef struct {
  Arena arena;
  Map sizes;    // (value, dim) -> Mixed
  Map compared; // the set of (block, size, size)
  OpVec dims;   // that were made to read a size
} Checker;

typedef struct {
  Value *shaped;
  int64_t dim;
} Dimension;

// The op being checked.
typedef struct {
  Checker *checker;
  Op *op;
  Block *block;
  Op *barrier; // the last op in `block` that a check must follow, or null
} Site;

static MapEntry *get_cache_entry(Checker *checker, Map *map, const void *key, size_t size) {
  return map_entry_bytes(map, arena_copy(&checker->arena, key, size), size);
}

// A select with a scalar condition chooses between whole operands, whose sizes may differ.
static bool is_elementwise(Op *op) {
  return op_has(op, TRAIT_ELEMENTWISE) &&
         !(op->def == &arith_select && type_is_scalar(op_get_operand(op, 0)->type));
}

static Value *find_shape_origin(Value *shaped) {
  if (is_elementwise(shaped->op)) return LAST(shaped->op->operands);
  return is_tensor(shaped) ? tensor_get_shape_source(shaped) : strip_memref_cast(shaped);
}

// Whether a dim op gives the size, and if so of what.
static bool reads_dimension(Mixed size, Dimension *at) {
  Op *op = size.value ? size.value->op : nullptr;
  int64_t dim;
  if ((!op_is(op, &tensor_dim) && !op_is(op, &memref_dim)) ||
      !value_get_int(op_get_operand(op, 1), &dim) || dim < 0 ||
      dim >= type_get_rank(op_get_operand(op, 0)->type))
    return false;
  *at = (Dimension){op_get_operand(op, 0), dim};
  return true;
}

// Gives the size, or returns false after moving on to another dimension that is as long.
static bool trace_step(Checker *checker, Dimension *at, Mixed *size) {
  Value *shaped = at->shaped;
  if ((is_tensor(shaped) ? tensor_find_size : memref_find_size)(shaped, at->dim, size))
    return !reads_dimension(*size, at);
  at->shaped = find_shape_origin(shaped);
  if (at->shaped && at->shaped != shaped && !at->shaped->type->unranked) return false;
  Builder b = shaped->op ? builder_after(shaped->op) : builder_at_start(shaped->block);
  *size = mixed_from_value(build_dim(&b, shaped, (int)at->dim));
  vec_push(&checker->dims, size->value->op);
  return true;
}

static Mixed get_size(Checker *checker, Value *shaped, int64_t dim) {
  if (shaped->type->shape.items[dim] != DYNAMIC)
    return mixed_from_constant(shaped->type->shape.items[dim]);
  Mixed *size = ARENA_NEW(&checker->arena, Mixed, 1);
  Dimension at = {shaped, dim};
  do {
    MapEntry *entry = get_cache_entry(checker, &checker->sizes, &at, sizeof at);
    if (entry->value) return *size = *(Mixed *)entry->value;
    entry->value = size;
  } while (!trace_step(checker, &at, size));
  return *size = mixed_fold(*size);
}

static void raise_barrier(Site *site, Mixed size) {
  Op *producer = size.value ? size.value->op : nullptr;
  if (producer && producer->block == site->block &&
      (!site->barrier || op_is_before(site->barrier, producer)))
    site->barrier = producer;
}

static void assert_sum(Site *site, Mixeds terms, Mixed expected, const char *message) {
  FOR_EACH (term, terms) raise_barrier(site, term);
  raise_barrier(site, expected);
  Builder b = site->barrier ? builder_after(site->barrier) : builder_at_start(site->block);
  b.loc = site->op->loc;
  Value *has = build_mixed(&b, terms.items[0]), *needs = build_mixed(&b, expected);
  FOR_EACH (term, DROP(terms, 1)) has = build_binary(&b, &arith_addi, has, build_mixed(&b, term));
  site->barrier =
      build_weft_assert(&b, build_cmpi(&b, CMPI_EQ, has, needs), message, VALUES(has, needs));
}

static void require_size(Site *site, int operand, int dim, Mixed expected) {
  Checker *checker = site->checker;
  Mixed size = get_size(checker, op_get_operand(site->op, operand), dim);
  struct {
    Block *block;
    Mixed size, expected;
  } pair = {site->block, size, expected};
  if (mixed_equal(size, expected)) return;
  MapEntry *entry = get_cache_entry(checker, &checker->compared, &pair, sizeof pair);
  if (entry->value) return;
  entry->value = site->op;
  assert_sum(site, (Mixeds){&size, 1}, expected,
             intern_printf(op_get_context(site->op),
                           "operand %d has size {} in dimension %d, which must be {}", operand,
                           dim));
}

static void check_loops(Site *site, const Structured *structured) {
  FOR_EACH (map, structured->maps)
    FOR_EACH (expr, map->results) {
      int operand, dim;
      if (expr->kind == EXPR_DIM &&
          structured_find_loop_source(structured, (int)expr->value, &operand, &dim))
        require_size(site, map_index, expr_index,
                     get_size(site->checker, op_get_operand(site->op, operand), dim));
    }
}

// The ranked operands must have one shape, but for the dimension `except`.
static void check_same_shapes(Site *site, int64_t except) {
  Value *first = nullptr;
  FOR_EACH (operand, site->op->operands) {
    if (!type_is_memref_or_tensor(operand->type) || operand->type->unranked) continue;
    if (!first) first = operand;
    for (int dim = 0; dim < MIN(type_get_rank(first->type), type_get_rank(operand->type)); dim++)
      if (dim != except)
        require_size(site, operand_index, dim, get_size(site->checker, first, dim));
  }
}

static void check_insertion(Site *site) {
  Op *op = site->op;
  SCOPED IntVec kept = {};
  slice_kept_dims(op_get_ints(op, "static_sizes"), op_get_operand(op, 0)->type->shape, &kept);
  FOR_EACH (dim, kept) {
    Mixed expected = op_get_slice(op).sizes.items[dim];
    Dimension at;
    if (reads_dimension(expected, &at)) expected = get_size(site->checker, at.shaped, at.dim);
    require_size(site, 0, dim_index, expected);
  }
}

// A cast, padding or concatenation may state a size of its result that its operands do not.
static void check_stated_size(Site *site, int dim, int64_t stated) {
  Op *op = site->op;
  bool is_joined = op_is(op, &tensor_concat) && dim == op_get_int(op, "dim");
  SCOPED MixedVec terms = {};
  FOR_EACH (operand, SLICE(op->operands, 0, is_joined ? op->operands.count : 1))
    vec_push(&terms, get_size(site->checker, operand, dim));
  if (op_is(op, &tensor_pad)) {
    vec_push(&terms, mixed_fold(op_get_mixed(op, "low", "static_low").items[dim]));
    vec_push(&terms, mixed_fold(op_get_mixed(op, "high", "static_high").items[dim]));
  }
  int64_t sum = 0;
  FOR_EACH (term, terms) sum = size_add(sum, term.constant);
  if (sum != stated)
    assert_sum(site, terms.span, mixed_from_constant(stated),
               intern_printf(op_get_context(op),
                             "the result has size {} in dimension %d, which must be {}", dim));
}

static void check_op(Site *site) {
  Op *op = site->op;
  Structured structured;
  if (get_structured(op, &structured))
    check_loops(site, &structured);
  else if (is_elementwise(op) || op_is(op, &linalg_softmax) ||
           op_is(op, &bufferization_materialize_in_destination))
    check_same_shapes(site, -1);
  else if (op_is(op, &tensor_concat))
    check_same_shapes(site, op_get_int(op, "dim"));
  else if (op_is(op, &tensor_insert_slice) || op_is(op, &tensor_parallel_insert_slice))
    check_insertion(site);
  if ((op_is(op, &tensor_cast) && !op_get_operand(op, 0)->type->unranked) ||
      op_is(op, &tensor_pad) || op_is(op, &tensor_concat))
    FOR_EACH (size, op_get_result(op)->type->shape)
      if (size != DYNAMIC) check_stated_size(site, size_index, size);
}

// Output and other checks keep their order.
static void check_block(Site *site, Block *block) {
  FOR_OPS (op, block) {
    site->op = op;
    check_op(site);
    // These regions have no room for a check.
    bool is_closed = op_is(op, &scf_forall_in_parallel) || op_is(op, &vector_mask);
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (inner, region)
        check_block(is_closed ? site : &(Site){site->checker, .block = inner}, inner);
    if (block == site->block && op_get_effect_kinds(op) & EFFECT_OUTSIDE) site->barrier = op;
  }
}

static bool run_pass(Pass *pass, Op *function) {
  Checker checker = {};
  FOR_BLOCKS (block, function->regions.items[0])
    check_block(&(Site){&checker, .block = block}, block);
  FOR_EACH (dim, checker.dims) {
    if (!op_is_unused(dim)) continue;
    Op *position = op_get_operand(dim, 1)->op;
    op_erase(dim);
    op_erase(position);
  }
  vec_free(&checker.dims);
  map_free(&checker.compared);
  map_free(&checker.sizes);
  arena_free(&checker.arena);
  return true;
}

const PassDef check_sizes_pass = {
    "check-sizes", "Asserts that the dynamic sizes of linalg and tensor ops' operands agree.",
    .per_function = true, .run = run_pass};
