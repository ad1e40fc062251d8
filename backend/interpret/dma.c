// A DMA completes at its wait. Until then its target is undefined, and so is each element whose
// source changes meanwhile.
#include "backend/interpret/machine.h"
#include <string.h>

typedef struct {
  View *view;
  int64_t position; // row-major
} DmaAddress;

// Reads a memref and its indices, and drops them from `rest`. An affine op has a map for them.
static DmaAddress take_address(Machine *m, Op *op, const char *map_name, Values *rest) {
  View *view = get_view(m, rest->items[0]);
  Attr *map = op_get_attr(op, map_name);
  Values operands =
      SLICE(*rest, 1, map ? map->map->num_dims + map->map->num_symbols : view->d.rank);
  *rest = DROP(*rest, 1 + operands.count);
  Index index;
  if (map)
    evaluate_map(m, (AppliedMap){map->map, operands}, index);
  else
    get_ints(m, operands, index);
  int64_t position = 0;
  for (int d = 0; d < view->d.rank && position >= 0; d++)
    position = (uint64_t)index[d] < (uint64_t)view->d.sizes[d]
                   ? position * view->d.sizes[d] + index[d]
                   : -1;
  return (DmaAddress){view, position};
}

static int64_t get_offset(Machine *m, const View *view, int64_t position) {
  if (position < 0 || position >= view_count(view))
    fault(m, "a DMA is out of bounds for shape %s", format_shape(m, view));
  return datum_get_element_offset(&view->d, position);
}

static char *get_tag_address(Machine *m, DmaAddress tag) {
  return view_address(m, tag.view, get_offset(m, tag.view, tag.position));
}

static int64_t get_nth_offset(Machine *m, const View *view, int64_t start, int64_t stride,
                              int64_t run, int64_t n) {
  return get_offset(m, view, start < 0 ? -1 : size_add(start + n % run, size_mul(n / run, stride)));
}

static int64_t get_source_offset(Machine *m, const PendingDma *t, int64_t n) {
  return get_nth_offset(m, t->source, t->source_start, t->source_stride, t->run, n);
}

static int64_t get_target_offset(Machine *m, const PendingDma *t, int64_t n) {
  return get_nth_offset(m, t->target, t->target_start, t->target_stride, t->run, n);
}

static void mark_in_flight(Machine *m, const View *view, int64_t offset) {
  const Buffer *buffer = view->buffer;
  memset(buffer->shadow + (view_address(m, view, offset) - buffer->bytes), IN_FLIGHT,
         (size_t)view->element_size);
}

static void run_dma_start(Machine *m, Op *op, Instruction *decoded) {
  Values rest = op->operands;
  DmaAddress source = take_address(m, op, "src_map", &rest);
  bool is_outward = type_get_space_number(op_get_operand(op, 0)->type) >
                    type_get_space_number(rest.items[0]->type);
  DmaAddress target = take_address(m, op, "dst_map", &rest);
  Values count = SLICE(rest, 0, op_is(op, &memref_dma_start));
  rest = DROP(rest, count.count);
  char *tag = get_tag_address(m, take_address(m, op, "tag_map", &rest));
  // The count, then the stride in the slower memory and the elements between strides.
  int64_t numbers[3] = {0, 1, 1};
  get_ints(m, count, numbers);
  get_ints(m, rest, numbers + count.count);
  require_accessible(m, source.view, false);
  require_accessible(m, target.view, true);
  if (numbers[0] <= 0) return;
  if (numbers[2] <= 0) fault(m, "a DMA's elements per stride must be positive");
  View *snapshot = view_new(m, type_get_tensor(NO_INTS, source.view->d.element), INTS(numbers[0]),
                            BUFFER_VALUE, DEFINED);
  PendingDma t = {source.view,
                  snapshot,
                  target.view,
                  tag,
                  source.position,
                  target.position,
                  numbers[is_outward ? 2 : 1],
                  numbers[is_outward ? 1 : 2],
                  numbers[2]};
  for (int64_t n = 0; n < numbers[0]; n++)
    view_move(m, snapshot, n, t.source, get_source_offset(m, &t, n), 1);
  for (int64_t n = 0; n < numbers[0]; n++) mark_in_flight(m, t.target, get_target_offset(m, &t, n));
  t.source->references++;
  t.snapshot->references++;
  t.target->references++;
  vec_push(&m->dmas, t);
}

static void complete_dma(Machine *m, const PendingDma *t) {
  for (int64_t n = 0; n < view_count(t->snapshot); n++) {
    const char *now = view_address(m, t->source, get_source_offset(m, t, n));
    if (!memcmp(now, view_address(m, t->snapshot, n), (size_t)t->source->element_size))
      view_move(m, t->target, get_target_offset(m, t, n), t->snapshot, n, 1);
  }
  view_release(m, t->source);
  view_release(m, t->snapshot);
  view_release(m, t->target);
}

static void run_dma_wait(Machine *m, Op *op, Instruction *decoded) {
  Values rest = op->operands;
  char *tag = get_tag_address(m, take_address(m, op, "tag_map", &rest));
  int kept = 0;
  FOR_EACH (dma, m->dmas) {
    if (dma.tag == tag)
      complete_dma(m, &dma);
    else
      m->dmas.items[kept++] = dma;
  }
  m->dmas.count = kept;
}

const OpSemantics dma_semantics[] = {
    {&memref_dma_start, run_dma_start},
    {&affine_dma_start, run_dma_start},
    {&memref_dma_wait, run_dma_wait},
    {&affine_dma_wait, run_dma_wait},
    {},
};
