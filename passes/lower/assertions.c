// Building a weft.assert from conditions and a message.
#include "passes/lower/checks.h"

Check check_begin(RangeAnalysis *ranges, Op *op) {
  bool is_closed = op_is_masked(op) || op_is(op_get_parent(op), &scf_forall_in_parallel);
  Op *anchor = is_closed ? op_get_parent(op) : op;
  Check check = {builder_before(anchor), ranges, anchor->prev};
  check.builder.loc = op->loc;
  return check;
}

void check_require(Check *check, Value *condition) {
  Builder *b = &check->builder;
  if (get_value_range(check->ranges, condition).max == -1) return;
  check->holds = check->holds ? OP(andi, check->holds, condition) : condition;
}

void check_unless(Check *check, Value *condition) {
  if (check->holds) check->holds = build_either(&check->builder, condition, check->holds);
}

void check_require_up_to(Check *check, Value *value, Value *max) {
  Builder *b = &check->builder;
  check_require(check, CMPI(SGE, value, build_index(b, 0)));
  check_require(check, CMPI(SLE, value, max));
}

// A product of several unknown sizes is taken in f64, which is exact up to the limit.
void check_require_shape(Check *check, Values sizes) {
  Builder *b = &check->builder;
  SCOPED ValueVec unknown = {};
  int64_t limit = MAX_ELEMENT_COUNT, constant;
  FOR_EACH (size, sizes)
    if (value_get_int(size, &constant) && constant >= 0 && constant <= limit)
      limit /= MAX(constant, 1);
    else
      vec_push(&unknown, size);
  FOR_EACH (size, unknown) check_require_up_to(check, size, build_index(b, limit));
  if (unknown.count < 2) return;
  Value *count = nullptr;
  FOR_EACH (size, unknown) {
    Value *factor =
        resize_integer(b, OP(maxsi, size, build_index(b, 1)), type_get_int(b->ctx, 64), true);
    factor = build_cast(b, &arith_sitofp, factor, type_get_float(b->ctx, TYPE_F64));
    count = count ? OP(mulf, count, factor) : factor;
  }
  check_require(check, CMPF(OLE, count, build_float_like(b, count, (double)limit)));
}

void check_add_text(Check *check, const char *text, Values values) {
  text_add(&check->message, text);
  vec_append(&check->values, values);
}

void check_add_list(Check *check, const char *text, Values values) {
  text_printf(&check->message, "%s[", text);
  for (int i = 0; i < values.count; i++) text_add(&check->message, i ? ", {}" : "{}");
  check_add_text(check, "]", values);
}

void check_finish(Check *check) {
  Builder *b = &check->builder;
  if (check->holds && get_value_range(check->ranges, check->holds).max != -1)
    build_weft_assert(b, check->holds, text_get_string(&check->message), check->values.span);
  for (Op *op = b->before->prev, *previous; op != check->previous; op = previous) {
    previous = op->prev;
    if (op_is_dead(op)) op_erase(op);
  }
  text_free(&check->message);
  vec_free(&check->values);
  *check = (Check){*b, check->ranges, b->before->prev};
}

Value *build_either(Builder *b, Value *first, Value *second) {
  return first ? OP(ori, first, second) : second;
}

// `<=` keeps the opposite case convex for isl.
Value *build_is_empty(Builder *b, Values sizes) {
  Value *is_empty = nullptr;
  int64_t constant;
  FOR_EACH (size, sizes)
    if (!value_get_int(size, &constant) || constant <= 0)
      is_empty = build_either(b, is_empty, CMPI(SLE, size, build_index(b, 0)));
  return is_empty;
}

Value *build_product(Builder *b, Values factors) {
  Value *product = nullptr;
  FOR_EACH (factor, factors) product = product ? OP(muli, product, factor) : factor;
  return product ?: build_index(b, 1);
}

Values build_shape(Builder *b, Value *shaped) {
  int rank = type_get_rank(shaped->type);
  Value **sizes = ARENA_NEW(&b->block->module->arena, Value *, rank);
  for (int dim = 0; dim < rank; dim++) sizes[dim] = build_dim(b, shaped, dim);
  return (Values){sizes, rank};
}
