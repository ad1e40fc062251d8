#include "passes/codegen/prefetch.h"
#include "ir/core/target.h"
#include "passes/codegen/address.h"

enum { MIN_TRIP_COUNT = 64, LOOKAHEAD_ITERATIONS = 16, MIN_ROW_BYTES = 1024 };

void build_affine_prefetch(Builder *b, Value *memref, AppliedMap index) {
  Context *ctx = b->ctx;
  NamedAttrs attrs =
      NAMED_ATTRS({"map", attr_get_map(index.map)}, {"isWrite", attr_get_bool(ctx, false)},
                  {"isDataCache", attr_get_bool(ctx, true)},
                  {"localityHint", attr_get_scalar(type_get_int(ctx, 32), 2)});
  build_grouped(b, (OpState){&affine_prefetch, .attrs = attrs},
                GROUPS(VALUES(memref), index.operands));
}

static bool has_long_rows(Type *memref) {
  int64_t row_bytes = size_mul(LAST(memref->shape), type_get_storage_size(memref->element));
  return row_bytes == DYNAMIC || row_bytes >= MIN_ROW_BYTES;
}

// The elements of one row that an iteration accesses, as offsets from the index of `first`.
typedef struct {
  Op *first;
  Address *row;
  int64_t origin, low, high;
} Segment;
typedef VEC(Segment) SegmentVec;

static void add_access(SegmentVec *segments, Op *op, const Map *memrefs) {
  Address *address = op_get_attr(op, LANE_STEP) ? nullptr : get_access_address(op);
  if (!address || address->rank < 2 || !type_get_rank(address->type) ||
      !map_get(memrefs, address->memref) || !has_long_rows(address->memref->type))
    return;
  Subscript column = address->subscripts[address->rank - 1];
  Address *row = shift_address(address, -column.offset);
  for (int i = 0; i < segments->count; i++) {
    Segment *segment = &segments->items[i];
    int64_t offset = column.offset - segment->origin;
    if (segment->row != row || offset < segment->low - 2 * column.lane_count ||
        offset > segment->high + column.lane_count)
      continue;
    segment->low = MIN(segment->low, offset);
    segment->high = MAX(segment->high, offset + column.lane_count - 1);
    return;
  }
  vec_push(segments, (Segment){op, row, column.offset, 0, column.lane_count - 1});
}

static void prefetch_segment(Op *loop, Segment segment) {
  AffineAccess access;
  if (!affine_get_access(segment.first, &access)) return;
  AppliedMap index = applied_map_compose(loop->module, access.index);
  SCOPED IntVec steps = {};
  if (!compute_index_steps(index, loop_get_induction(loop), &steps) || LAST(steps)) return;
  bool changes_rows = false;
  FOR_EACH (step, steps) changes_rows |= step != 0;
  if (!changes_rows) return;
  index = shift_index(index, steps.span, LOOKAHEAD_ITERATIONS * affine_for_get_step(loop));
  int64_t line_elements = MAX(CACHE_LINE / type_get_storage_size(access.memref->type->element), 1);
  Builder b = builder_before(segment.first);
  // The alignment of the segment is unknown, so its last element may be in one more line.
  for (int64_t offset = segment.low; offset < segment.high + line_elements; offset += line_elements)
    build_affine_prefetch(&b, access.memref,
                          shift_last_subscript(index, MIN(offset, segment.high)));
}

static bool is_long_innermost_loop(Op *loop) {
  WALK (op, loop)
    if (op != loop && op_has(op, TRAIT_LOOP)) return false;
  return affine_for_get_trip_count(loop) >= MIN_TRIP_COUNT;
}

void prefetch_columns(Op *root, const Map *memrefs) {
  SCOPED OpVec loops = {};
  if (memrefs->count) collect_postorder(root, &affine_for, &loops);
  FOR_EACH (loop, loops) {
    if (!is_long_innermost_loop(loop)) continue;
    SCOPED SegmentVec segments = {};
    FOR_OPS (op, op_get_body(loop)) add_access(&segments, op, memrefs);
    FOR_EACH (segment, segments) prefetch_segment(loop, segment);
  }
}
