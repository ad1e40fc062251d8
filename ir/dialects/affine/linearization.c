// affine.delinearize_index and affine.linearize_index, which convert between a linear index and a
// multi-index.
#include "ir/dialects/affine/hooks.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"

static Values get_multi_index(Op *op) { return op_get_group(op, "multi_index"); }
static bool is_number(Mixed mixed, int64_t n) { return mixed_equal(mixed, mixed_from_constant(n)); }

static bool is_disjoint(Op *op) {
  return op_get_attr(op, "disjoint") != get_false_attr(op_get_context(op));
}

Mixeds affine_get_basis(Op *op) {
  Mixeds written = op_get_mixed(op, "dynamic_basis", "static_basis");
  if (written.count == get_multi_index(op).count) return written;
  Mixed *basis = ARENA_NEW(&op->module->arena, Mixed, written.count + 1);
  basis[0] = NO_BOUND;
  FOR_EACH (size, written) basis[size_index + 1] = size;
  return (Mixeds){basis, written.count + 1};
}

static void set_basis(Op *op, Mixeds basis) {
  op_set_mixed(op, "dynamic_basis", "static_basis",
               DROP(basis, is_number(basis.items[0], DYNAMIC)));
}

Values build_delinearize(Builder *b, Value *index, Mixeds basis) {
  SCOPED TypeVec types = {};
  for (int i = 0; i < basis.count; i++) vec_push(&types, index->type);
  Op *op = BUILD(b, &affine_delinearize_index, .operands = VALUES(index), .results = types.span);
  set_basis(op, basis);
  return op->results;
}

Value *build_linearize(Builder *b, Values multi_index, Mixeds basis, bool disjoint) {
  if (multi_index.count <= 1) return multi_index.count ? multi_index.items[0] : build_index(b, 0);
  Op *op =
      build_grouped(b, (OpState){&affine_linearize_index, .results = TYPES(type_get_index(b->ctx))},
                    GROUPS(multi_index, NO_VALUES));
  set_basis(op, basis);
  if (disjoint) op_set_attr(op, "disjoint", attr_get_unit(b->ctx));
  return op_get_result(op);
}

static bool replace_results(Op *op, Values results) {
  op_replace(op, results);
  return true;
}

static bool fold_basis(Op *op) {
  Mixeds basis = affine_get_basis(op), folded = mixeds_fold(op->module, basis, 1);
  if (folded.items != basis.items) set_basis(op, folded);
  return folded.items != basis.items;
}

static Mixed build_product(Builder *b, Mixeds sizes) {
  Mixed product = sizes.items[0];
  if (is_number(product, DYNAMIC)) return NO_BOUND;
  FOR_EACH (size, DROP(sizes, 1)) product = build_mixed_binary(b, EXPR_MUL, product, size);
  return product;
}

// Appends `basis` with `count` sizes from `first` on merged into one.
static void build_merged_basis(Builder *b, Mixeds basis, int first, int count, MixedVec *merged) {
  vec_append(merged, SLICE(basis, 0, first));
  vec_push(merged, build_product(b, SLICE(basis, first, count)));
  vec_append(merged, DROP(basis, first + count));
}

static bool has_constant_sizes(Mixeds basis) {
  FOR_EACH (size, DROP(basis, 1))
    if (size.value) return false;
  return true;
}

AffineExpr *affine_get_linearization_expr(Value *result) {
  Op *op = result->op;
  Mixeds basis = affine_get_basis(op);
  if (!has_constant_sizes(basis)) return nullptr;
  AffineExpr *expr = expr_get_dim(op_get_context(op), 0);
  if (op_is(op, &affine_linearize_index)) {
    FOR_EACH (size, DROP(basis, 1))
      expr = expr_add(expr_apply_constant(EXPR_MUL, expr, size.constant),
                      expr_get_dim(expr->ctx, size_index + 1));
    return expr;
  }
  for (int i = basis.count - 1; i > result->index; i--)
    expr = expr_apply_constant(EXPR_FLOORDIV, expr, basis.items[i].constant);
  return result->index ? expr_apply_constant(EXPR_MOD, expr, basis.items[result->index].constant)
                       : expr;
}

static bool delinearize_constant(Builder *b, Op *op, Mixeds basis) {
  int64_t rest;
  if (!value_get_int(op_get_operand(op, 0), &rest) || !has_constant_sizes(basis)) return false;
  for (int i = basis.count - 1; i >= 0; i--) {
    int64_t size = basis.items[i].constant;
    value_replace_uses(op->results.items[i], build_index(b, i ? floor_mod(rest, size) : rest));
    if (i) rest = floor_div(rest, size);
  }
  op_erase(op);
  return true;
}

// The first size bounds nothing when the op runs, so it counts only if the index is known to fit.
static bool is_always_zero(Op *op, Mixeds basis, int component) {
  if (component) return is_number(basis.items[component], 1);
  int64_t limit = 1;
  FOR_EACH (size, DROP(basis, 1)) limit = size_mul(limit, size.constant);
  Interval range = value_get_interval(op_get_operand(op, 0));
  return range.low >= 0 && range.high < limit;
}

static bool drop_zero_results(Builder *b, Op *op, Mixeds basis) {
  SCOPED MixedVec kept = {};
  FOR_EACH (size, basis)
    if (!is_always_zero(op, basis, size_index)) vec_push(&kept, size);
  if (kept.count == basis.count) return false;
  Values multi_index =
      kept.count ? build_delinearize(b, op_get_operand(op, 0), kept.span) : NO_VALUES;
  SCOPED ValueVec results = {};
  for (int i = 0, next = 0; i < basis.count; i++)
    vec_push(&results,
             is_always_zero(op, basis, i) ? build_index(b, 0) : multi_index.items[next++]);
  return replace_results(op, results.span);
}

// Delinearizing a disjoint linearization: its last index becomes the last result, or the last
// several.
static bool peel_linearized(Builder *b, Op *op, Mixeds basis) {
  Op *source = op_get_operand(op, 0)->op;
  if (!op_is(source, &affine_linearize_index) || !is_disjoint(source)) return false;
  Mixeds inner = affine_get_basis(source);
  Values multi_index = get_multi_index(source);
  int count = 1;
  for (Mixed product = LAST(basis); !mixed_equal(product, LAST(inner));) {
    if (++count > basis.count) return false;
    product =
        mixed_from_constant(size_mul(product.constant, basis.items[basis.count - count].constant));
  }
  if (count == basis.count || is_number(LAST(inner), DYNAMIC)) return false;
  int rest = basis.count - count;
  Value *front = build_linearize(b, SLICE(multi_index, 0, multi_index.count - 1),
                                 SLICE(inner, 0, inner.count - 1), true);
  SCOPED ValueVec results = {};
  vec_append(&results, build_delinearize(b, front, SLICE(basis, 0, rest)));
  vec_append(&results, build_delinearize(b, LAST(multi_index), DROP(basis, rest)));
  return replace_results(op, results.span);
}

bool canonicalize_delinearize(Builder *b, Op *op) {
  Mixeds basis = affine_get_basis(op);
  if (basis.count == 1) return replace_results(op, VALUES(op_get_operand(op, 0)));
  return fold_basis(op) || delinearize_constant(b, op, basis) || drop_zero_results(b, op, basis) ||
         peel_linearized(b, op, basis);
}

static bool linearize_constants(Builder *b, Op *op, Mixeds basis) {
  uint64_t index = 0;
  int64_t constant;
  FOR_EACH (component, get_multi_index(op)) {
    if (!value_get_int(component, &constant)) return false;
    index = index * (uint64_t)basis.items[component_index].constant + (uint64_t)constant;
  }
  return has_constant_sizes(basis) && replace_results(op, VALUES(build_index(b, (int64_t)index)));
}

static bool drop_zero_indices(Builder *b, Op *op, Mixeds basis) {
  bool disjoint = is_disjoint(op);
  SCOPED ValueVec multi_index = {};
  SCOPED MixedVec sizes = {};
  FOR_EACH (component, get_multi_index(op)) {
    bool is_unit = is_number(basis.items[component_index], 1);
    if (is_number(mixed_from_value(component), 0) ? is_unit || !multi_index.count
                                                  : is_unit && disjoint)
      continue;
    vec_push(&multi_index, component);
    vec_push(&sizes, basis.items[component_index]);
  }
  return multi_index.count < basis.count &&
         replace_results(op, VALUES(build_linearize(b, multi_index.span, sizes.span, disjoint)));
}

// How many indices from `first` on are adjacent results of one delinearization, with the same
// sizes.
static int count_delinearized_run(Op *op, Mixeds basis, int first) {
  Values multi_index = get_multi_index(op);
  Op *split = multi_index.items[first]->op;
  if (!op_is(split, &affine_delinearize_index)) return 1;
  Mixeds sizes = affine_get_basis(split);
  int start = multi_index.items[first]->index, count = 1;
  while (first + count < multi_index.count && start + count < sizes.count &&
         multi_index.items[first + count] == split->results.items[start + count] &&
         mixed_equal(basis.items[first + count], sizes.items[start + count]))
    count++;
  return count;
}

// The single index that `count` results of a delinearization from `start` on combine to. The op is
// replaced by a coarser delinearization, and by one of that index.
static Value *merge_results(Op *split, int start, int count) {
  if (count == split->results.count) return op_get_operand(split, 0);
  Builder b = builder_before(split);
  Mixeds basis = affine_get_basis(split);
  SCOPED MixedVec merged = {};
  build_merged_basis(&b, basis, start, count, &merged);
  Values coarse = build_delinearize(&b, op_get_operand(split, 0), merged.span);
  SCOPED ValueVec results = {};
  vec_append(&results, SLICE(coarse, 0, start));
  vec_append(&results, build_delinearize(&b, coarse.items[start], SLICE(basis, start, count)));
  vec_append(&results, DROP(coarse, start + 1));
  op_replace(split, results.span);
  return coarse.items[start];
}

static bool cancel_delinearization(Builder *b, Op *op, Mixeds basis) {
  for (int first = 0; first < basis.count; first++) {
    int count = count_delinearized_run(op, basis, first);
    if (count == 1) continue;
    Value *start = get_multi_index(op).items[first];
    Value *merged = merge_results(start->op, start->index, count);
    SCOPED ValueVec multi_index = {};
    SCOPED MixedVec sizes = {};
    vec_append(&multi_index, SLICE(get_multi_index(op), 0, first));
    vec_push(&multi_index, merged);
    vec_append(&multi_index, DROP(get_multi_index(op), first + count));
    build_merged_basis(b, affine_get_basis(op), first, count, &sizes);
    return replace_results(
        op, VALUES(build_linearize(b, multi_index.span, sizes.span, is_disjoint(op))));
  }
  return false;
}

bool canonicalize_linearize(Builder *b, Op *op) {
  Mixeds basis = affine_get_basis(op);
  if (basis.count == 1) return replace_results(op, get_multi_index(op));
  return fold_basis(op) || linearize_constants(b, op, basis) || drop_zero_indices(b, op, basis) ||
         cancel_delinearization(b, op, basis);
}
