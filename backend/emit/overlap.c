// weft.overlap: whether a memref that is written may share a byte with another. A few memrefs are
// compared pair by pair. More are sorted by address and scanned, which takes n log n steps.
#include "backend/emit/overlap.h"

enum { MAX_PAIRS = 24 };
// The words of one range in the array that is sorted.
enum { BEGIN = 0, END = WORD_BYTES, WRITTEN_END = 2 * WORD_BYTES, RANGE_BYTES = 3 * WORD_BYTES };

// From the lowest byte to past the highest.
typedef struct {
  Rvalue *begin, *end;
} Range;

static Rvalue *get_stride_bytes(Emitter *e, Value *memref, int dim) {
  return BINARY(MULT, *get_memref_stride(get_lowered(e, memref), dim),
                new_word(e, type_get_storage_size(memref->type->element)));
}

// Of the elements whose indices before `first_dim` are 0. It ends at 0 if there are none.
static Range compute_range(Emitter *e, Value *memref, int first_dim) {
  LoweredValue lowered = get_lowered(e, memref);
  Rvalue *begin = new_bitcast(e, get_first_element(e, memref), e->word);
  Rvalue *end = BINARY(PLUS, begin, new_word(e, type_get_storage_size(memref->type->element)));
  for (int dim = first_dim; dim < type_get_rank(memref->type); dim++) {
    Rvalue *last = BINARY(MINUS, get_memref_size(lowered, dim), new_word(e, 1));
    Rvalue *span = assign_temporary(e, BINARY(MULT, last, get_stride_bytes(e, memref, dim)));
    Rvalue *is_negative = BINARY(MINUS, new_word(e, 0), BINARY(RSHIFT, span, new_word(e, 63)));
    Rvalue *backward = BINARY(BITWISE_AND, span, is_negative);
    begin = BINARY(PLUS, begin, backward);
    end = BINARY(PLUS, end, BINARY(MINUS, span, backward));
  }
  FOR_EACH (size, memref->type->shape)
    if (size <= 0)
      end = BINARY(MULT, end,
                   new_cast(e, is_nonzero(e, get_memref_size(lowered, size_index)), e->word));
  return (Range){assign_temporary(e, begin), assign_temporary(e, end)};
}

static Rvalue *emit_both(Emitter *e, Rvalue *a, Rvalue *b) {
  return is_nonzero(e, BINARY(BITWISE_AND, new_cast(e, a, e->word), new_cast(e, b, e->word)));
}

// Two blocks of columns of one matrix have ranges that intersect, but each row of one lies between
// two rows of the other. This clears `may_overlap` in that case.
static void test_interleaved_rows(Emitter *e, Value *a, Value *b, Lvalue *may_overlap) {
  Rvalue *period = assign_temporary(e, get_stride_bytes(e, a, 0));
  Rvalue *is_positive = COMPARE(LT, BINARY(MINUS, period, new_word(e, 1)), new_word(e, INT64_MAX));
  Rvalue *is_shared = emit_both(e, is_positive, COMPARE(EQ, period, get_stride_bytes(e, b, 0)));
  GccBlock *after = begin_unlikely(e, emit_both(e, read_lvalue(e, may_overlap), is_shared));
  Range first = compute_range(e, a, 1), second = compute_range(e, b, 1);
  Rvalue *ahead = BINARY(MINUS, period, BINARY(MODULO, first.begin, period));
  Rvalue *gap = assign_temporary(
      e, BINARY(MODULO, BINARY(PLUS, BINARY(MODULO, second.begin, period), ahead), period));
  Rvalue *is_between =
      emit_both(e, COMPARE(GE, gap, BINARY(MINUS, first.end, first.begin)),
                COMPARE(GE, BINARY(MINUS, period, gap), BINARY(MINUS, second.end, second.begin)));
  add_assignment(e, may_overlap, COMPARE(EQ, new_cast(e, is_between, e->word), new_word(e, 0)));
  continue_at(e, after);
}

static bool is_strided_view(Value *memref) {
  return memref->type->layout && type_get_rank(memref->type) > 0;
}

static Rvalue *compare_pairs(Emitter *e, Values memrefs, const Range *ranges, int written_count) {
  Rvalue *any = new_word(e, 0);
  for (int i = 0; i < written_count; i++)
    for (int j = i + 1; j < memrefs.count; j++) {
      Rvalue *intersects = emit_both(e, COMPARE(LT, ranges[i].begin, ranges[j].end),
                                     COMPARE(LT, ranges[j].begin, ranges[i].end));
      Lvalue *may_overlap = new_local(e, get_rvalue_type(e, intersects));
      add_assignment(e, may_overlap, intersects);
      if (is_strided_view(memrefs.items[i]) && is_strided_view(memrefs.items[j]))
        test_interleaved_rows(e, memrefs.items[i], memrefs.items[j], may_overlap);
      any = assign_temporary(
          e, BINARY(BITWISE_OR, any, new_cast(e, read_lvalue(e, may_overlap), e->word)));
    }
  return any;
}

// For qsort.
static Rvalue *emit_comparator(Emitter *e) {
  GccType *result = get_signed_type(e, sizeof(int));
  GccFunction *function =
      new_function(e, GCC_JIT_FUNCTION_INTERNAL, make_unique_name(e, "compare_ranges"), result,
                   GCC_TYPES(e->pointer, e->pointer));
  Frame frame, *outer = begin_frame(e, &frame, function);
  Rvalue *a = load_at(e, e->word, get_parameter(e, 0), BEGIN);
  Rvalue *b = load_at(e, e->word, get_parameter(e, 1), BEGIN);
  end_frame(e, outer,
            BINARY(MINUS, new_cast(e, COMPARE(GT, a, b), result),
                   new_cast(e, COMPARE(LT, a, b), result)));
  return new_function_pointer(e, function);
}

static Lvalue *new_zeroed_word(Emitter *e) {
  Lvalue *local = new_local(e, e->word);
  add_assignment(e, local, new_word(e, 0));
  return local;
}

static void update_max(Emitter *e, Lvalue *max, Rvalue *value) {
  add_assignment(
      e, max,
      emit_conditional(e, COMPARE(GT, value, read_lvalue(e, max)), value, read_lvalue(e, max)));
}

static Rvalue *scan_sorted(Emitter *e, const Range *ranges, int count, int written_count) {
  Rvalue *array = new_buffer(e, (int64_t)count * RANGE_BYTES, WORD_BYTES);
  for (int64_t i = 0; i < count; i++) {
    store_at(e, ranges[i].begin, array, i * RANGE_BYTES + BEGIN);
    store_at(e, ranges[i].end, array, i * RANGE_BYTES + END);
    store_at(e, i < written_count ? ranges[i].end : new_word(e, 0), array,
             i * RANGE_BYTES + WRITTEN_END);
  }
  add_evaluation(e, call_library(e, "qsort", e->void_type,
                                 RVALUES(array, new_word(e, count), new_word(e, RANGE_BYTES),
                                         emit_comparator(e))));
  Lvalue *any = new_zeroed_word(e), *max_end = new_zeroed_word(e);
  Lvalue *max_written_end = new_zeroed_word(e);
  Loop loop = begin_loop(e, new_word(e, 0), new_word(e, count));
  Rvalue *range = assign_temporary(
      e, advance_pointer(e, array, BINARY(MULT, loop.index, new_word(e, RANGE_BYTES))));
  Rvalue *end = load_at(e, e->word, range, END),
         *written_end = load_at(e, e->word, range, WRITTEN_END);
  Rvalue *limit = emit_conditional(e, is_nonzero(e, written_end), read_lvalue(e, max_end),
                                   read_lvalue(e, max_written_end));
  Rvalue *intersects =
      emit_both(e, is_nonzero(e, end), COMPARE(LT, load_at(e, e->word, range, BEGIN), limit));
  add_assignment(e, any, BINARY(BITWISE_OR, read_lvalue(e, any), new_cast(e, intersects, e->word)));
  update_max(e, max_end, end);
  update_max(e, max_written_end, written_end);
  end_loop(e, loop, new_word(e, 1));
  return read_lvalue(e, any);
}

void emit_overlap(Emitter *e, Op *op) {
  SCOPED VEC(Range) ranges = {};
  FOR_EACH (memref, op->operands) vec_push(&ranges, compute_range(e, memref, 0));
  int written_count = (int)op_get_int(op, "written");
  int64_t pair_count = (int64_t)written_count * (2 * ranges.count - written_count - 1) / 2;
  Rvalue *any = pair_count <= MAX_PAIRS
                    ? compare_pairs(e, op->operands, ranges.items, written_count)
                    : scan_sorted(e, ranges.items, ranges.count, written_count);
  define_scalar(e, op_get_result(op),
                assign_temporary(e, new_cast(e, any, get_scalar_type(e, op_get_result(op)->type))));
}
