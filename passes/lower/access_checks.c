// Turns the marks of accesses into assertions.
//
//   %x = memref.load %m[%i] {weft.checked}    ->    %ok = arith.cmpi ult, %i, %size
//                                                   "weft.assert"(%ok, %i, %size) {msg = ...}
//                                                   %x = memref.load %m[%i]
#include "passes/lower/checks.h"

// The largest buffer without gaps that the memref plainly is, or is a view of; null if there is
// none.
static Value *build_whole_buffer(Value *memref) {
  Value *source = op_has(memref->op, TRAIT_VIEW) && memref->op->def != &memref_view
                      ? op_get_operand(memref->op, 0)
                      : nullptr;
  bool is_alike =
      source && source->type->element == memref->type->element && !source->type->unranked;
  Value *whole = is_alike ? build_whole_buffer(source) : nullptr;
  return whole || memref->type->layout ? whole : memref;
}

static Value *build_fits_within(Builder *b, Value *start, int64_t count, Value *size) {
  if (count > 1) size = OP(maxsi, OP(subi, size, build_index(b, count - 1)), build_index(b, 0));
  return CMPI(ULT, start, size);
}

Value *build_position(Builder *b, Metadata view, Values indices) {
  Value *position = view.offset;
  FOR_EACH (index, indices)
    position = OP(addi, position, OP(muli, index, view.strides.items[index_index]));
  return position;
}

// Whether `count` elements from these indices on lie in the whole buffer.
static Value *fits_buffer(Builder *b, Value *whole, Metadata view, Values indices, int64_t count) {
  return build_fits_within(b, build_position(b, view, indices), count,
                           build_product(b, build_metadata(b, whole).sizes));
}

bool needs_buffer_check(Op *op) {
  Attr *mark = op_get_attr(op, CHECKED);
  return mark && mark == attr_get_string(op_get_context(op), IN_BUFFER);
}

static void require_in_buffer(Check *check, Value *memref, Metadata view, Values indices,
                              int64_t count) {
  Builder *b = &check->builder;
  Values info = build_weft_buffer_info(b, memref)->results;
  Value *element_bytes = build_index(b, type_get_storage_size(memref->type->element));
  Value *begin = OP(divsi, info.items[2], element_bytes),
        *end = OP(divsi, info.items[3], element_bytes);
  check_require(check, build_fits_within(b, OP(subi, build_position(b, view, indices), begin),
                                         count, OP(subi, end, begin)));
}

static bool is_proven(const Check *check, Value *condition) {
  return get_value_range(check->ranges, condition).max == -1;
}

// The operands from `position` on are a memref and its indices. As in MLIR's own code, the lanes of
// a vector.load and its kin may run on past the end of a row, as long as they stay in the buffer.
static void check_access(Check *check, Op *op, int position, Type *accessed) {
  Builder *b = &check->builder;
  Value *memref = op_get_operand(op, position), *whole = build_whole_buffer(memref);
  Values indices = DROP(op->operands, position + 1);
  if (!indices.count && !needs_buffer_check(op)) return;
  Metadata view = build_metadata(b, memref);
  int64_t count = accessed == memref->type->element ? 1 : type_count_elements(accessed);
  bool may_run_on = whole && op_get_attr(op, CHECKED)->kind == ATTR_STRING;
  FOR_EACH (index, indices) {
    bool is_last = index_index == indices.count - 1;
    Value *holds = build_fits_within(b, index, is_last ? count : 1, view.sizes.items[index_index]);
    if (is_last && may_run_on && !is_proven(check, holds)) {
      // Lanes that fit a row of the whole buffer fit that too.
      Value *in_buffer = fits_buffer(b, whole, view, indices, count);
      holds = whole == memref ? in_buffer : OP(ori, holds, in_buffer);
    }
    check_require(check, holds);
  }
  if (needs_buffer_check(op)) require_in_buffer(check, memref, view, indices, count);
  text_add(&check->message, "out-of-bounds access");
  if (count > 1) text_printf(&check->message, " of %ld elements", (long)count);
  check_add_list(check, " at index ", indices);
  check_add_list(check, " of shape ", view.sizes);
}

void insert_marked_checks(Op *function) {
  SCOPED_RANGES ranges = {};
  SCOPED OpVec marked = {};
  WALK (op, function)
    if (op_get_attr(op, CHECKED)) vec_push(&marked, op);
  FOR_EACH (op, marked) {
    bool loads = op->def == &memref_load || op->def == &vector_load;
    if (!loads && op->def != &memref_store && op->def != &vector_store &&
        op->def != &memref_atomic_rmw)
      continue;
    Check check = check_begin(&ranges, op);
    check_access(&check, op, !loads, (loads ? op_get_result(op) : op_get_operand(op, 0))->type);
    check_finish(&check);
    op_set_attr(op, CHECKED, nullptr);
  }
}
