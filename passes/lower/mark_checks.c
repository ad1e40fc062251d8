// --insert-checks and --mark-checks, which run before anything is folded.
//
//   %v = memref.subview %m[%o] [4] [1]    ->    "weft.assert"(0 <= %o <= 4)
//   %x = memref.load %v[%i]                     %v = memref.subview %m[%o] [4] [1]
//                                               %x = memref.load %v[%i] {weft.checked}
//
// They change only runs that are undefined. A marked access is neither folded nor erased.
#include "passes/lower/checks.h"

typedef struct {
  RangeAnalysis *ranges;
  BoundVec *bounds;
} BoundCollector;

static void add_bound(BoundCollector collector, Bound bound) {
  ValueRange range =
      get_expr_range(collector.ranges, bound.index, bound.index.map->results.items[0]);
  int64_t size = bound.shaped->type->shape.items[bound.dim];
  if (size == DYNAMIC || range.min < 0 || range.max > size - bound.extent)
    vec_push(collector.bounds, bound);
}

// A vector covers the last dimensions.
static void add_access(BoundCollector collector, Value *shaped, AppliedMap index, Type *accessed) {
  Ints shape = accessed == shaped->type->element ? NO_INTS : accessed->shape;
  int rank = type_get_rank(shaped->type);
  for (int dim = 0; dim < rank; dim++) {
    int lane_dim = dim - (rank - shape.count);
    add_bound(collector, (Bound){applied_map_slice(index, dim, 1),
                                 lane_dim < 0 ? 1 : shape.items[lane_dim], shaped, dim});
  }
}

static void add_transfer(BoundCollector collector, Module *module, Transfer transfer) {
  FOR_EACH (index, transfer.indices) {
    int lane_dim = INDEX_OF(transfer.map->results, expr_get_dim(module->ctx, index_index));
    bool is_trusted =
        lane_dim >= 0 && lane_dim < transfer.in_bounds.count && transfer.in_bounds.items[lane_dim];
    add_bound(collector, (Bound){applied_map_from_values(module, VALUES(index)),
                                 is_trusted ? transfer.vector->type->shape.items[lane_dim] : 1,
                                 transfer.base, index_index});
  }
}

// Whether a mask or offsets say which elements it touches.
static bool accesses_by_lane(const OpDef *def) {
  return def == &vector_maskedload || def == &vector_maskedstore || def == &vector_gather ||
         def == &vector_scatter || def == &vector_expandload || def == &vector_compressstore;
}

bool collect_unproven_bounds(RangeAnalysis *ranges, Op *op, BoundVec *bounds) {
  BoundCollector collector = {ranges, bounds};
  const OpDef *def = op->def;
  AffineAccess access;
  Transfer transfer;
  bool loads = def == &memref_load || def == &vector_load || def == &tensor_extract;
  if (loads || def == &memref_store || def == &vector_store || def == &memref_atomic_rmw)
    add_access(collector, op_get_operand(op, !loads),
               applied_map_from_values(op->module, DROP(op->operands, 1 + !loads)),
               (loads ? op_get_result(op) : op_get_operand(op, 0))->type);
  else if (affine_get_access(op, &access))
    add_access(collector, access.memref, access.index, access.value->type);
  else if (transfer_of(op, &transfer))
    add_transfer(collector, op->module, transfer);
  return !needs_buffer_check(op) && def != &memref_dma_start && def != &affine_dma_start &&
         !accesses_by_lane(def);
}

static bool may_pass_end_of_row(Op *op) {
  bool loads = op->def == &vector_load || op->def == &affine_vector_load;
  if (!loads && op->def != &vector_store && op->def != &affine_vector_store)
    return accesses_by_lane(op->def);
  return type_is_scalar(op_get_operand(op, !loads)->type->element);
}

// An op that is marked already keeps its kind of mark.
void mark_access(Op *op) {
  Context *ctx = op_get_context(op);
  if (!op_get_attr(op, CHECKED))
    op_set_attr(op, CHECKED,
                may_pass_end_of_row(op) ? attr_get_string(ctx, "lanes") : attr_get_unit(ctx));
}

bool needs_checks(Op *function) { return function && !op_get_attr(function, "weft.scheduled"); }

static bool has_tensor(Values values) {
  FOR_EACH (value, values)
    if (value->type->kind == TYPE_TENSOR) return true;
  return false;
}

// Lowering tensors erases unused ops and makes new ones, so ops are checked before and after it.
// In between, those that would get the same assertion twice carry this attribute.
#define ASSERTED "weft.asserted"

static void check_ops(Op *root, bool is_before_lowering) {
  SCOPED_RANGES ranges = {};
  SCOPED OpVec ops = {};
  collect_preorder(root, nullptr, &ops);
  FOR_EACH (op, DROP(ops.span, 1)) {
    Attr *unit = attr_get_unit(op_get_context(op));
    bool is_on_tensors = has_tensor(op->operands) || has_tensor(op->results);
    Op *previous = op->prev;
    if (op_get_attr(op, ASSERTED)) {
      op_set_attr(op, ASSERTED, nullptr);
    } else {
      insert_view_checks(&ranges, op);
      insert_control_checks(&ranges, op);
    }
    if (is_before_lowering && op->prev != previous && !is_on_tensors)
      op_set_attr(op, ASSERTED, unit);
    SCOPED BoundVec bounds = {};
    if (is_on_tensors && accesses_by_lane(op->def))
      op_set_attr(op, CHECKED, unit); // no lane may leave a tensor
    else if (!collect_unproven_bounds(&ranges, op, &bounds) || bounds.count)
      mark_access(op);
  }
}

static bool run_insert_checks(Pass *pass, Op *module) {
  insert_buffer_checks(pass, module);
  SCOPED OpVec functions = {};
  collect_preorder(module, &func_func, &functions);
  FOR_EACH (function, functions)
    if (needs_checks(function)) check_ops(function, true);
  return true;
}

static bool run_mark_checks(Pass *pass, Op *function) {
  if (!needs_checks(function)) return true;
  check_ops(function, false);
  if (pass_flag(pass, "hoist")) hoist_checks(pass, function);
  return true;
}

const PassDef insert_checks_pass = {
    "insert-checks",
    "Does mark-checks before tensors are lowered, and asserts the validity of buffers.",
    .run = run_insert_checks};

const PassDef mark_checks_pass = {
    "mark-checks",
    "Asserts the preconditions of ops, and marks accesses that may be out of bounds.",
    OPTIONS({"hoist", OPTION_FLAG, nullptr, "Run hoist-checks afterwards"}), .per_function = true,
    .run = run_mark_checks};
