#include "passes/codegen/address.h"
#include "ir/dialects/reshape.h"
#include "passes/analysis/scop.h"
#include <stdlib.h>

bool lanes_change_rows(Op *op) {
  Ints steps = op_get_ints(op, LANE_STEP);
  FOR_EACH (step, steps)
    if (step && step_index < steps.count - 1) return true;
  return false;
}

// `factor * value`, or `factor * expr(operands)` for what is not linear.
typedef struct {
  const void *atom;
  int64_t factor;
} Term;
typedef VEC(Term) TermVec;

static Value *get_leaf_operand(AppliedMap index, AffineExpr *leaf) {
  return index.operands.items[leaf->value + (leaf->kind == EXPR_SYMBOL ? index.map->num_dims : 0)];
}

static const void *get_atom(AppliedMap index, AffineExpr *expr) {
  if (!expr->left)
    return expr->kind == EXPR_CONSTANT ? (const void *)expr : get_leaf_operand(index, expr);
  const void *parts[] = {INT_TO_POINTER(expr->kind), get_atom(index, expr->left),
                         get_atom(index, expr->right)};
  return intern_bytes(expr->ctx, parts, sizeof parts);
}

// Returns the constant term.
static int64_t collect_terms(AppliedMap index, AffineExpr *expr, int64_t factor, TermVec *terms) {
  if (expr->kind == EXPR_CONSTANT) return size_mul(expr->value, factor);
  if (expr->kind == EXPR_ADD) {
    int64_t left = collect_terms(index, expr->left, factor, terms);
    return size_add(left, collect_terms(index, expr->right, factor, terms));
  }
  if (expr->kind == EXPR_MUL && expr->right->kind == EXPR_CONSTANT)
    return collect_terms(index, expr->left, size_mul(factor, expr->right->value), terms);
  vec_push(terms, (Term){get_atom(index, expr), factor});
  return 0;
}

static int compare_atoms(const void *a, const void *b) {
  uintptr_t x = (uintptr_t)((const Term *)a)->atom, y = (uintptr_t)((const Term *)b)->atom;
  return (x > y) - (x < y);
}

static Address *intern_address(Value *memref, Type *type, int rank, const Subscript *subscripts) {
  SCOPED_TEXT bytes = {};
  text_add_bytes(&bytes, &(struct Address){memref, type, rank}, sizeof(Address));
  text_add_bytes(&bytes, subscripts, sizeof *subscripts * rank);
  return intern_bytes(type->ctx, bytes.bytes, bytes.size);
}

Address *get_access_address_of_any_rank(Op *op) {
  AffineAccess access;
  if (!affine_get_access(op, &access)) return nullptr;
  Type *type = access.value->type;
  Ints shape = type == access.memref->type->element ? NO_INTS : type->shape;
  AppliedMap index = applied_map_compose(op->module, access.index);
  Ints steps = op_get_ints(op, LANE_STEP);
  SCOPED VEC(Subscript) subscripts = {};
  SCOPED TermVec terms = {};
  FOR_EACH (expr, index.map->results) {
    terms.count = 0;
    int64_t offset = collect_terms(index, expr, 1, &terms);
    if (offset < -INT32_MAX || offset > INT32_MAX) return nullptr;
    if (terms.count > 1) qsort(terms.items, terms.count, sizeof(Term), compare_atoms);
    int from_end = index.map->results.count - expr_index;
    int64_t step = steps.count ? steps.items[expr_index] : from_end <= MAX(shape.count, 1);
    int64_t lane_count = step && shape.count ? shape.items[MAX(shape.count - from_end, 0)] : 1;
    vec_push(&subscripts,
             (Subscript){intern_bytes(op_get_context(op), terms.items, sizeof(Term) * terms.count),
                         offset, step, lane_count});
  }
  return intern_address(access.memref, type, subscripts.count, subscripts.items);
}

Address *get_access_address(Op *op) {
  Address *address = get_access_address_of_any_rank(op);
  return address && type_get_rank(address->type) <= 1 &&
                 memref_has_distinct_elements(address->memref)
             ? address
             : nullptr;
}

bool address_is_injective(Address *address) {
  FOR_EACH (size, address->memref->type->shape)
    if (size != DYNAMIC && address->subscripts[size_index].lane_count > size) return false;
  return memref_has_distinct_elements(address->memref);
}

static Interval get_span(Address *address, int position) {
  Subscript subscript = address->subscripts[position];
  int64_t last = subscript.offset + subscript.step * (subscript.lane_count - 1);
  return (Interval){MIN(subscript.offset, last), MAX(subscript.offset, last)};
}

bool addresses_may_overlap(Address *a, Address *b) {
  if (a->memref != b->memref) return share_elements(a->memref, b->memref);
  for (int i = 0; i < a->rank; i++) {
    Interval x = get_span(a, i), y = get_span(b, i);
    Subscript s = a->subscripts[i], t = b->subscripts[i];
    bool fills_gaps = s.step == t.step && s.step > 1 && (s.offset - t.offset) % s.step;
    if (s.base == t.base && (x.high < y.low || y.high < x.low || fills_gaps)) return false;
  }
  return true;
}

Address *shift_address(Address *address, int64_t distance) {
  SCOPED VEC(Subscript) subscripts = {};
  for (int i = 0; i < address->rank; i++) vec_push(&subscripts, address->subscripts[i]);
  if (subscripts.count) LAST(subscripts).offset += distance;
  return intern_address(address->memref, address->type, subscripts.count, subscripts.items);
}

AppliedMap shift_index(AppliedMap index, Ints steps, int64_t times) {
  SCOPED AffineExprVec results = {};
  FOR_EACH (expr, index.map->results)
    vec_push(&results, expr_apply_constant(EXPR_ADD, expr, steps.items[expr_index] * times));
  index.map =
      affine_map_get(index.map->ctx, index.map->num_dims, index.map->num_symbols, results.span);
  return index;
}

AppliedMap shift_last_subscript(AppliedMap index, int64_t distance) {
  SCOPED IntVec unit = {};
  for (int i = 1; i <= index.map->results.count; i++)
    vec_push(&unit, i == index.map->results.count);
  return shift_index(index, unit.span, distance);
}

// DYNAMIC if it varies.
static int64_t get_expr_step(AppliedMap index, AffineExpr *expr, Value *value) {
  if (!expr->left) return expr->kind != EXPR_CONSTANT && get_leaf_operand(index, expr) == value;
  int64_t left = get_expr_step(index, expr->left, value),
          right = get_expr_step(index, expr->right, value);
  if (expr->kind == EXPR_ADD) return size_add(left, right);
  if (expr->kind == EXPR_MUL && expr->right->kind == EXPR_CONSTANT)
    return size_mul(left, expr->right->value);
  return left || right ? DYNAMIC : 0;
}

bool compute_index_steps(AppliedMap index, Value *value, IntVec *steps) {
  FOR_EACH (expr, index.map->results) vec_push(steps, get_expr_step(index, expr, value));
  return !CONTAINS(*steps, DYNAMIC);
}

static void group_last_two(Type *memref, IntVec *groups) {
  for (int i = 2; i <= type_get_rank(memref); i++)
    vec_push(groups, i < type_get_rank(memref) ? 1 : 2);
}

bool can_join_rows(Type *memref) {
  SCOPED IntVec strides = {};
  int64_t offset;
  return type_get_rank(memref) > 1 && LAST(memref->shape) != DYNAMIC &&
         type_get_strides(memref, &strides, &offset) && LAST(strides) == 1 &&
         strides.items[strides.count - 2] == LAST(memref->shape);
}

Type *collapse_row_type(Type *memref) {
  SCOPED IntVec groups = {};
  group_last_two(memref, &groups);
  return infer_collapsed_type(memref, groups.span, true);
}

Value *build_joined_rows(Builder *b, Value *memref) {
  SCOPED IntVec groups = {};
  group_last_two(memref->type, &groups);
  return build_collapse(b, memref, groups.span, collapse_row_type(memref->type));
}

static Value *get_unjoined(Value *memref) {
  return op_is(memref->op, &memref_collapse_shape) ? get_unjoined(op_get_operand(memref->op, 0))
                                                   : memref;
}

bool share_elements(Value *a, Value *b) { return get_unjoined(a) == get_unjoined(b); }

AppliedMap collapse_row_index(Module *module, AppliedMap index, Type *memref) {
  SCOPED AffineExprVec subscripts = {};
  for (int i = 0; i < type_get_rank(memref) - 1; i++)
    vec_push(&subscripts, expr_get_dim(module->ctx, i));
  LAST(subscripts) = expr_add(expr_apply_constant(EXPR_MUL, LAST(subscripts), LAST(memref->shape)),
                              expr_get_dim(module->ctx, subscripts.count));
  return applied_map_chain(module, index, subscripts.span);
}

bool rows_hold_vectors(Type *memref) {
  SCOPED IntVec strides = {};
  int64_t offset;
  return memref->element->width == 8 * type_get_storage_size(memref->element) &&
         type_get_strides(memref, &strides, &offset) && strides.count && LAST(strides) == 1;
}
