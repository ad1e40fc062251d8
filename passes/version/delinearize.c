// Delinearization: recovers the dimensions of an array from the subscripts of a 1-D memref.
//
//   memref.load %a[%i * %n + %k]   =>   %v = memref.reinterpret_cast %a ... strides: [%n, 1]
//                                       affine.load %v[%i, %k]
//
// The address stays the same, whichever strides are inferred. The entry test shows that the view
// lies within the memref and, if it is written, that its elements are distinct.
#include "passes/version/version.h"
#include "passes/version/view_inference.h"

// Null unless `op` loads or stores one element of a 1-D memref.
static Value *get_flat_memref(Op *op) {
  bool is_store = op_is(op, &memref_store) || op_is(op, &affine_store);
  if (!is_store && !op_is(op, &memref_load) && !op_is(op, &affine_load)) return nullptr;
  Value *memref = op_get_operand(op, is_store);
  return type_get_rank(memref->type) == 1 ? memref : nullptr;
}

static bool has_product(AffineExpr *expr) {
  return expr->left &&
         (expr->kind == EXPR_MUL || has_product(expr->left) || has_product(expr->right));
}

static bool is_computed_from_product(Value *value, int depth) {
  Op *op = value->op;
  if (!op || !depth || !op_has(op, TRAIT_PURE)) return false;
  if (op_is(op, &arith_muli) || op_is(op, &arith_shli) ||
      (op_is(op, &affine_apply) && has_product(affine_op_get_map(op).map->results.items[0])))
    return true;
  FOR_EACH (operand, op->operands)
    if (is_computed_from_product(operand, depth - 1)) return true;
  return false;
}

bool has_linearized_access(Op *function) {
  enum { MAX_SEARCH_DEPTH = 8 };
  WALK (op, function) {
    if (!get_flat_memref(op)) continue;
    AffineAccess access;
    if (affine_get_access(op, &access) && has_product(access.index.map->results.items[0]))
      return true;
    FOR_EACH (operand, DROP(op->operands, op->results.count ? 1 : 2))
      if (is_computed_from_product(operand, MAX_SEARCH_DEPTH)) return true;
  }
  return false;
}

static void add_assumption(Delinearizer *d, Value *holds) {
  Builder *b = &d->builder;
  d->holds = OP(andi, d->holds, holds);
}

// Assumes that the box around `ranges` lies within the first `limit` elements, and appends its
// sizes and strides, outermost first.
static void assume_within(Delinearizer *d, const Strides *strides, isl_set *const *ranges,
                          Value *limit, ValueVec *sizes, ValueVec *stride_values) {
  Builder *b = &d->builder;
  Value *last = build_index(b, 0);
  for (int dim = strides->count - 1; dim >= 0; dim--) {
    RangeTest range = build_range_test(b, ranges[dim]);
    Value *stride = build_polynomial(b, d->reader, strides->items[dim]);
    add_assumption(d, OP(andi, range.is_valid, CMPI(ULE, stride, build_index(b, INT32_MAX))));
    last = OP(addi, last, OP(muli, range.max, stride));
    vec_push(sizes, OP(addi, range.max, build_index(b, 1)));
    vec_push(stride_values, stride);
  }
  add_assumption(d, CMPI(SLT, last, limit));
}

static Value *build_signed_limit(Builder *b, int width) {
  return build_index(b, (int64_t)((UINT64_C(1) << (width - 1)) - 1));
}

static void add_to_view(Delinearizer *d, const LinearAccess *access) {
  View *view = access->view;
  view->is_written |= !access->op->results.count;
  for (int dim = 0; dim < view->strides.count; dim++) {
    isl_set *range = isl_set_copy(access->ranges[dim]);
    view->ranges[dim] =
        view->access_count ? isl_set_coalesce(isl_set_union(view->ranges[dim], range)) : range;
  }
  view->access_count++;
  FOR_EACH (narrow, access->narrow_values) {
    view->min_width = MIN(view->min_width, narrow.width);
    if (is_whole_subscript(d, access, narrow)) continue;
    LinearAccess part = {access->op, narrow.value};
    decompose_access(d, &view->strides, &part);
    SCOPED ValueVec sizes = {}, strides = {};
    assume_within(d, &view->strides, part.ranges, build_signed_limit(&d->builder, narrow.width),
                  &sizes, &strides);
    free_ranges(part.ranges);
  }
}

// Whether the memref is an allocation that is only accessed through `view`.
static bool can_reallocate(const Delinearizer *d, const View *view) {
  if (!op_is_allocation(d->memref->op) || d->memref->type->layout) return false;
  FOR_EACH (access, d->accesses)
    if (access.view != view) return false;
  FOR_USES (use, d->memref)
    if (get_flat_memref(use->user) != d->memref && !op_is(use->user, &memref_dealloc)) return false;
  return view->is_written;
}

// The optimizer can contract a temporary, but not a view of one.
static Value *reallocate_with_sizes(Delinearizer *d, Values sizes) {
  SCOPED IntVec shape = {};
  for (int dim = 0; dim < sizes.count; dim++) vec_push(&shape, DYNAMIC);
  Builder b = builder_after(d->memref->op);
  Type *type = type_with_shape(d->memref->type, shape.span);
  Value *buffer = build_alloc(&b, d->memref->op->def, type, sizes);
  FOR_USES (use, d->memref)
    if (op_is(use->user, &memref_dealloc)) op_set_operand(use->user, 0, buffer);
  return buffer;
}

static Value *build_view(Delinearizer *d, const View *view, Value *length) {
  Builder *b = &d->builder;
  SCOPED ValueVec sizes = {}, strides = {};
  Value *offset = build_polynomial(b, d->reader, d->offset);
  length = OP(minsi, length, build_signed_limit(b, view->min_width));
  add_assumption(d, OP(andi, CMPI(SGE, offset, build_index(b, 0)), CMPI(SLE, offset, length)));
  assume_within(d, &view->strides, view->ranges, OP(subi, length, offset), &sizes, &strides);
  if (view->is_written) add_assumption(d, build_distinctness_test(b, sizes.span, strides.span));
  if (can_reallocate(d, view)) return reallocate_with_sizes(d, sizes.span);
  Op *definition = d->memref->op;
  b = (Builder[]){
      builder_after(definition && op_is_before(b->before, definition) ? definition : b->before)};
  SCOPED MixedVec mixed_sizes = {}, mixed_strides = {};
  FOR_EACH (size, sizes) vec_push(&mixed_sizes, mixed_from_value(size));
  FOR_EACH (stride, strides) vec_push(&mixed_strides, mixed_from_value(stride));
  LAST(mixed_strides) = mixed_from_constant(1);
  Mixed start = mixed_from_value(OP(addi, build_metadata(b, d->memref).offset, offset));
  return build_distinct_view(b, d->memref,
                             (Slice){{&start, 1}, mixed_sizes.span, mixed_strides.span});
}

static void rewrite_access(const Delinearizer *d, const LinearAccess *access) {
  Op *op = access->op;
  AppliedMap index = applied_map_from_values(op->module, NO_VALUES);
  for (int dim = access->view->strides.count - 1; dim >= 0; dim--)
    index = applied_map_join(op->module, index, get_affine_map(d->reader, access->subscripts[dim]));
  index = applied_map_compose(op->module, index);
  Builder b = builder_before(op);
  Value *view = access->view->value;
  Op *replacement = op->results.count
                        ? build_affine_load(&b, op_get_result(op)->type, view, index)->op
                        : build_affine_store(&b, op_get_operand(op, 0), view, index);
  op_replace(op, replacement->results);
}

// The length of a memref with unit stride from the entry block, as an entry value; else null.
static Value *build_length(Delinearizer *d, Value *memref) {
  Op *function = d->reader->function;
  SCOPED IntVec strides = {};
  int64_t offset;
  if (value_get_block(memref) != op_get_body(function) ||
      !type_get_strides(memref->type, &strides, &offset) || strides.items[0] != 1)
    return nullptr;
  Mixed length;
  if (!memref_find_size(memref, 0, &length))
    return memref->op ? nullptr : build_dim(&d->builder, memref, 0);
  if (length.value && !is_entry_value(function, length.value)) return nullptr;
  if (length.value) hoist_entry_value(&d->builder, length.value);
  return build_mixed(&d->builder, length);
}

// Returns whether it rewrote an access.
static bool delinearize_memref(Delinearizer *d, Ops ops) {
  Value *length = ops.count <= MAX_ACCESSES ? build_length(d, d->memref) : nullptr;
  if (!length) return false;
  isl_ctx_reset_operations(d->scop->isl);
  bool is_consistent = infer_views(d, ops), has_changed = false;
  isl_ctx_reset_operations(d->scop->isl);
  FOR_EACH (access, d->accesses)
    if (is_consistent && access.view) add_to_view(d, &access);
  FOR_EACH (access, d->accesses) {
    if (is_consistent && access.view && !access.view->value) {
      access.view->value = build_view(d, access.view, length);
      pass_remark(d->pass, access.op, "delinearized into %d dimensions",
                  access.view->strides.count);
      has_changed = true;
    }
  }
  FOR_EACH (access, d->accesses) {
    if (is_consistent && access.view) rewrite_access(d, &access);
    free_ranges(access.ranges);
    vec_free(&access.narrow_values);
  }
  while (d->view_count) free_ranges(d->views[--d->view_count].ranges);
  vec_free(&d->accesses);
  return has_changed;
}

Op *delinearize_accesses(Pass *pass, Op *function) {
  SCOPED_MAP memrefs = {};
  WALK (op, function)
    if (get_flat_memref(op)) map_add(&memrefs, get_flat_memref(op));
  SCOPED_READER reader = subscript_reader_new(function);
  Builder b = builder_at_start(op_get_body(function));
  Op *assumption = build_weft_assert(&b, build_true(&b), "", NO_VALUES);
  SCOPED_SCOP *scop = scop_new(nullptr, function, function);
  Delinearizer d = {pass, &reader, scop, builder_before(assumption), op_get_operand(assumption, 0)};
  bool has_changed = false;
  FOR_EACH (entry, memrefs) {
    d.memref = (Value *)entry.key;
    SCOPED OpVec ops = {};
    FOR_USES (use, d.memref)
      if (get_flat_memref(use->user) == d.memref) vec_push(&ops, use->user);
    has_changed |= delinearize_memref(&d, ops.span);
  }
  op_set_operand(assumption, 0, d.holds);
  if (!has_changed) op_erase(assumption);
  return has_changed ? assumption : nullptr;
}
