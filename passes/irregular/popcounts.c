// Sums of population counts in vectors, where each count takes a table lookup for every 4 bits.
// Carry-save adders reduce three terms to two, and the bytes of a lane are summed once.
//
//   ctpop(a) + ctpop(b) + ctpop(c)   =>   sum_bytes(ctpop8(a ^ b ^ c) + 2 * ctpop8(majority(a, b,
//   c)))
#include "passes/irregular/nest.h"
#include "passes/lower/lower.h"

// The counts of one byte of all terms must fit a byte.
enum { MAX_TERMS = UINT8_MAX / 8 };

static bool collect_counted(Value *sum, ValueVec *counted, int depth) {
  if (depth && !value_has_one_use(sum)) return false;
  if (op_is(sum->op, &math_ctpop)) {
    vec_push(counted, op_get_operand(sum->op, 0));
    return counted->count <= MAX_TERMS;
  }
  return op_is(sum->op, &arith_addi) && depth < MAX_TERMS &&
         collect_counted(op_get_operand(sum->op, 0), counted, depth + 1) &&
         collect_counted(op_get_operand(sum->op, 1), counted, depth + 1);
}

// The total count of `terms`, for each byte.
static Value *build_byte_counts(Builder *b, ValueVec *terms, Type *bytes) {
  SCOPED ValueVec carries = {};
  while (terms->count > 2) {
    Value *x = vec_pop(terms), *y = vec_pop(terms), *z = vec_pop(terms);
    Value *differs = OP(xori, x, y), *both = OP(andi, x, y);
    vec_push(&carries, OP(ori, both, OP(andi, differs, z)));
    vec_push(terms, OP(xori, differs, z));
  }
  Value *total = carries.count ? build_byte_counts(b, &carries, bytes) : nullptr;
  if (total) total = OP(addi, total, total);
  FOR_EACH (term, *terms) {
    Value *count =
        build_unary(b, &math_ctpop, build_value(b, &vector_bitcast, VALUES(term), bytes));
    total = total ? OP(addi, total, count) : count;
  }
  return total;
}

void merge_popcounts(Op *root) {
  SCOPED OpVec sums = {};
  collect_preorder(root, &arith_addi, &sums);
  while (sums.count) {
    Op *sum = vec_pop(&sums);
    Type *type = op_get_result(sum)->type;
    SCOPED ValueVec counted = {};
    if (type->kind != TYPE_VECTOR || type_get_rank(type) != 1 ||
        type->element != type_get_int(type->ctx, 64) || !op_get_result(sum)->first_use ||
        !collect_counted(op_get_result(sum), &counted, 0))
      continue;
    Builder b = builder_before(sum);
    Type *bytes = type_get_vector(INTS(type_get_storage_size(type)), type_get_int(b.ctx, 8));
    Value *counts = build_integer_cast(&b, build_byte_counts(&b, &counted, bytes),
                                       type_with_element(bytes, type->element), false);
    op_replace(sum, VALUES(build_group_sums(&b, counts, 8)));
  }
}
