// Range check combining, for marked accesses whose indices differ by constants.
//
//   memref.load %m[%i] {weft.checked}             memref.load %m[%i] {weft.checked}
//   memref.load %m[%i + 1] {weft.checked}   =>    memref.load %m[%i + 2] {weft.checked}
//   memref.load %m[%i + 2] {weft.checked}         memref.load %m[%i], %m[%i + 1], %m[%i + 2]
//
// An access needs no check if it lies in a box whose lowest and highest corners have been checked.
// Checking the corners early may report a later faulty access in place of the first, so that is
// done only in a function with so many checks that they would dominate GCC's time.
#include "passes/lower/checks.h"
#include <string.h>

enum { MAX_BOX_RANK = 6, MANY_CHECKS = 64, MAX_OFFSET = 1 << 20, SEARCH_WINDOW = 64 };

// The indices `bases + min` to `bases + max`. A null base is 0.
typedef struct {
  Op *op;
  Value *memref, *bases[MAX_BOX_RANK];
  Type *accessed;
  int rank;
  int64_t min[MAX_BOX_RANK], max[MAX_BOX_RANK];
} IndexBox;
typedef VEC(IndexBox) IndexBoxVec;

static bool is_small_constant(Value *value, int64_t *constant) {
  return value_get_int(value, constant) && *constant > -MAX_OFFSET && *constant < MAX_OFFSET;
}

static Value *split_offset(Value *index, int64_t *offset) {
  int64_t constant;
  for (*offset = 0; !is_small_constant(index, &constant); index = op_get_operand(index->op, 0)) {
    if (!op_is(index->op, &arith_addi) ||
        !is_small_constant(op_get_operand(index->op, 1), &constant))
      return index;
    *offset += constant;
  }
  *offset += constant;
  return nullptr;
}

static bool is_load(Op *op) { return op->def == &memref_load || op->def == &vector_load; }
static bool is_store(Op *op) { return op->def == &memref_store || op->def == &vector_store; }

// Returns false unless `op` is a marked access whose valid indices form a convex set.
static bool get_index_box(Op *op, IndexBox *box) {
  if ((!is_load(op) && !is_store(op)) || !op_get_attr(op, CHECKED) || needs_buffer_check(op))
    return false;
  Values indices = DROP(op->operands, 1 + is_store(op));
  *box = (IndexBox){op, op_get_operand(op, is_store(op)), .rank = indices.count,
                    .accessed = (is_store(op) ? op_get_operand(op, 0) : op_get_result(op))->type};
  bool may_run_on = op_get_attr(op, CHECKED)->kind == ATTR_STRING;
  if (indices.count > MAX_BOX_RANK || (may_run_on && box->memref->type->layout)) return false;
  FOR_EACH (index, indices) {
    box->bases[index_index] = split_offset(index, &box->min[index_index]);
    box->max[index_index] = box->min[index_index];
  }
  return true;
}

static bool are_comparable(const IndexBox *a, const IndexBox *b) {
  bool is_same = a->memref == b->memref && a->accessed == b->accessed &&
                 op_get_attr(a->op, CHECKED) == op_get_attr(b->op, CHECKED);
  for (int dim = 0; is_same && dim < a->rank; dim++) is_same = a->bases[dim] == b->bases[dim];
  return is_same;
}

static bool is_at_most(const int64_t *a, const int64_t *b, int rank) {
  for (int dim = 0; dim < rank; dim++)
    if (a[dim] > b[dim]) return false;
  return true;
}

static bool is_covered(const IndexBoxVec *checked, const IndexBox *access) {
  for (int i = MAX(checked->count - SEARCH_WINDOW, 0); i < checked->count; i++) {
    const IndexBox *box = &checked->items[i];
    if (are_comparable(box, access) && is_at_most(box->min, access->min, box->rank) &&
        is_at_most(access->max, box->max, box->rank))
      return true;
  }
  return false;
}

// The highest of the accesses that certainly follow `first`, and are nowhere below it.
static IndexBox find_highest_access(const IndexBox *first) {
  IndexBox highest = *first, other;
  int access_count = 0;
  for (Op *op = first->op->next; op && access_count < SEARCH_WINDOW; op = op->next) {
    if (!is_load(op) && !is_store(op) && (op->regions.count || !op_is_speculatable(op))) break;
    if (!get_index_box(op, &other)) continue;
    access_count++;
    if (are_comparable(first, &other) && is_at_most(highest.max, other.max, other.rank))
      highest = other;
  }
  return highest;
}

// Builds an unused load in front of `anchor`, which has the check and the location of `access`.
static void build_probe(Op *anchor, const IndexBox *access) {
  Builder *b = (Builder[]){builder_before(anchor)};
  b->loc = access->op->loc;
  SCOPED ValueVec operands = {};
  vec_push(&operands, access->memref);
  for (int dim = 0; dim < access->rank; dim++) {
    Value *offset = build_index(b, access->max[dim]);
    vec_push(&operands, access->bases[dim] ? OP(addi, access->bases[dim], offset) : offset);
  }
  bool is_element = access->accessed == access->memref->type->element;
  BUILD(b, is_element ? &memref_load : &vector_load, .operands = operands.span,
        .results = TYPES(access->accessed),
        .attrs = NAMED_ATTRS({CHECKED, op_get_attr(access->op, CHECKED)}));
}

static void combine_in_regions(Op *parent, IndexBoxVec *checked, bool may_reorder) {
  int outer_count = checked->count;
  FOR_EACH (region, parent->regions)
    FOR_BLOCKS (block, region) {
      FOR_OPS (op, block) {
        IndexBox box;
        combine_in_regions(op, checked, may_reorder);
        if (!get_index_box(op, &box)) continue;
        if (is_covered(checked, &box)) {
          op_set_attr(op, CHECKED, nullptr);
          continue;
        }
        IndexBox highest = may_reorder ? find_highest_access(&box) : box;
        if (!is_at_most(highest.max, box.max, box.rank)) build_probe(op->next, &highest);
        memcpy(box.max, highest.max, sizeof box.max);
        vec_push(checked, box);
      }
      checked->count = outer_count;
    }
}

void combine_marked_checks(Op *function) {
  int check_count = 0;
  WALK (op, function) check_count += op_get_attr(op, CHECKED) != nullptr;
  SCOPED IndexBoxVec checked = {};
  if (check_count > 1) combine_in_regions(function, &checked, check_count > MANY_CHECKS);
}
