// A write conflicts with a read of the same storage if it may run between the definition of the
// tensor that is read and the read. The operand of a view counts as read where the view is made, if
// the view is, so the ranges of views together reach back to the op that defines the contents.
#include "passes/bufferize/storage.h"

void storage_add(Analysis *analysis, Value *value) {
  Plan *plan = analysis->plan;
  int number = program_order_get_interval(&analysis->program_order,
                                          value->op ? value->op : block_get_parent(value->block))
                   .first;
  Storage *storage = ARENA_NEW(&plan->arena, Storage, 1);
  *storage = (Storage){.reads.extent = NO_EXTENT,
                       .writes.extent = NO_EXTENT,
                       .definitions = {number, number},
                       .read_only = is_read_only(plan, value) ? value : nullptr,
                       .is_borrowed = op_is(value->op, &bufferization_to_tensor)};
  get_tensor_info(plan, value)->storage = storage;
  // A branch back is seen before the readers of its target's arguments.
  get_tensor_info(plan, value)->is_read = value->block && value->block->prev;
}

Storage *get_storage(Plan *plan, Value *value) {
  Tensor *tensor = get_tensor_info(plan, value);
  while (tensor->storage->merged_into) tensor->storage = tensor->storage->merged_into;
  return tensor->storage;
}

static Tensor *find_equivalence_root(Tensor *tensor) {
  for (; tensor->same; tensor = tensor->same)
    if (tensor->same->same) tensor->same = tensor->same->same;
  return tensor;
}

bool is_same_buffer(Plan *plan, Value *a, Value *b) {
  return find_equivalence_root(get_tensor_info(plan, a)) ==
         find_equivalence_root(get_tensor_info(plan, b));
}

static void add_event(Events *events, Event event) {
  vec_push(&events->events, event);
  events->extent = extents_join(events->extent, event.extent);
}

static void move_events(Events *from, Events *to) {
  FOR_EACH (event, from->events) add_event(to, event);
  vec_free(&from->events);
}

void storage_join(Plan *plan, Value *a, Value *b, bool is_same) {
  if (is_same && !is_same_buffer(plan, a, b))
    find_equivalence_root(get_tensor_info(plan, a))->same =
        find_equivalence_root(get_tensor_info(plan, b));
  Storage *from = get_storage(plan, a), *to = get_storage(plan, b);
  if (from == to) return;
  if (from->reads.events.count > to->reads.events.count) {
    from = to;
    to = get_storage(plan, a);
  }
  from->merged_into = to;
  move_events(&from->reads, &to->reads);
  move_events(&from->writes, &to->writes);
  to->definitions = extents_join(to->definitions, from->definitions);
  if (!to->read_only) to->read_only = from->read_only;
  to->is_borrowed |= from->is_borrowed;
  to->parallel_loop = MAX(to->parallel_loop, from->parallel_loop);
}

void storage_add_read(Analysis *analysis, Use *use) {
  add_event(&get_storage(analysis->plan, use_value(use))->reads,
            (Event){use, program_order_get_live_range(&analysis->program_order, use)});
}

// What a use adds to its storage by working in place. An op that writes needs the buffer to itself
// while it runs, and one that hands it out as a memref needs it from then on.
static Storage compute_in_place_events(Analysis *analysis, Use *use, Event *hold, Event *write) {
  const ProgramOrder *program_order = &analysis->program_order;
  bool writes = get_operand_access(analysis->plan, use)->writes;
  bool lasts = use->user->def == &bufferization_to_buffer;
  *write = (Event){use, program_order_get_interval(program_order, use->user)};
  *hold = (Event){use, write->extent, !get_operand_access(analysis->plan, use)->must_be_in_place};
  int parallel_loop = 0;
  for (Op *outer = op_get_parent(use->user); outer && outer != program_order->ops.items[0];
       outer = op_get_parent(outer)) {
    int number = program_order_get_interval(program_order, outer).first;
    if (lasts && op_has(outer, TRAIT_LOOP)) hold->extent.first = number;
    if (outer->def == &scf_forall || outer->def == &scf_parallel || outer->def == &affine_parallel)
      parallel_loop = MAX(parallel_loop, number);
  }
  if (lasts)
    hold->extent = (Extent){program_order->has_branches ? 0 : hold->extent.first, INT32_MAX};
  return (Storage){.reads = {{hold, hold->excludes_writes && (writes || lasts)}, hold->extent},
                   .writes = {{write, writes}, write->extent},
                   .definitions = NO_EXTENT,
                   .parallel_loop = writes ? parallel_loop : 0};
}

void decide_in_place(Analysis *analysis, Use *use) {
  const Access *access = get_operand_access(analysis->plan, use);
  FOR_EACH (alias, access->aliases)
    storage_join(analysis->plan, use_value(use), alias, access->is_same);
  Event hold, write;
  Storage claim = compute_in_place_events(analysis, use, &hold, &write);
  Storage *storage = get_storage(analysis->plan, use_value(use));
  if (claim.reads.events.count) add_event(&storage->reads, hold);
  if (claim.writes.events.count) add_event(&storage->writes, write);
  storage->parallel_loop = MAX(storage->parallel_loop, claim.parallel_loop);
}

// A query whether `use` can be bufferized in place.
typedef struct {
  Plan *plan;
  const ProgramOrder *program_order;
  Use *use;
} InPlaceQuery;

static Value *get_existing_events(InPlaceQuery query, Value *value) {
  const Access *access = get_operand_access(query.plan, query.use);
  FOR_EACH (alias, access->aliases)
    if (access->is_same && is_same_buffer(query.plan, value, alias)) return use_value(query.use);
  return value;
}

static bool would_be_equivalent(InPlaceQuery query, Value *a, Value *b) {
  return is_same_buffer(query.plan, get_existing_events(query, a), get_existing_events(query, b));
}

static bool inserts_slice(Op *op) {
  return op->def == &tensor_insert_slice || op->def == &tensor_parallel_insert_slice;
}

static bool extracts_inserted_slice(InPlaceQuery query, Op *op, Op *insertion) {
  return op_is(op, &tensor_extract_slice) &&
         slice_equal(op_get_slice(op), op_get_slice(insertion)) &&
         would_be_equivalent(query, op_get_operand(op, 0), op_get_operand(insertion, 1)) &&
         op_get_operand(op, 0)->type == op_get_operand(insertion, 1)->type;
}

// Whether `value`, if it shares the destination's storage at all, lies within the slice that
// `insertion` replaces or, if `exactly`, is that slice.
static bool is_inserted_slice(InPlaceQuery query, Value *value, Op *insertion, bool exactly) {
  for (Use *source; (source = get_only_source(query.plan, value)); value = use_value(source)) {
    if (extracts_inserted_slice(query, value->op, insertion)) return true;
    if (exactly && !get_operand_access(query.plan, source)->is_same) break;
  }
  FOR_USES (use, op_get_operand(insertion, 1))
    if (extracts_inserted_slice(query, use->user, insertion) &&
        would_be_equivalent(query, value, op_get_result(use->user)))
      return true;
  return false;
}

// Whether the op reads each element just before it writes that same element.
static bool updates_elementwise(InPlaceQuery query, Use *read, Use *write) {
  if (!would_be_equivalent(query, use_value(read), use_value(write)) ||
      !shapes_may_be_equal(use_value(read)->type, use_value(write)->type))
    return false;
  Structured s;
  if (!get_structured(read->user, &s))
    return read->user->def == &bufferization_materialize_in_destination;
  return s.maps.items[read->index] == s.maps.items[write->index] &&
         affine_map_is_permutation(s.maps.items[write->index]);
}

// For a write that comes before the read or with it, in one iteration.
static bool leaves_intact(InPlaceQuery query, Use *read, Use *write) {
  Op *reader = read->user, *writer = write->user;
  if (read == write) return true;
  // An insertion keeps only what is outside of its slice.
  if (inserts_slice(reader) && read->index)
    return (reader->def == &tensor_parallel_insert_slice && writer->def == reader->def) ||
           is_inserted_slice(query, use_value(write), reader, false);
  // A slice that is put back where it already is changes nothing.
  if (inserts_slice(writer) && use_value(read) == op_get_operand(writer, 0))
    return is_inserted_slice(query, use_value(read), writer, true);
  return reader == writer && updates_elementwise(query, read, write);
}

static bool clobbers_read(InPlaceQuery query, Event write, Event read) {
  if (!extents_overlap(write.extent, read.extent)) return false;
  if (read.excludes_writes) return read.use != write.use;
  Precedence precedence =
      program_order_get_precedence(query.program_order, write.use->user, read.use);
  return precedence == EARLIER_ITERATION ||
         (precedence == EARLIER && !leaves_intact(query, read.use, write.use));
}

static Conflict find_clobbered(InPlaceQuery query, const Events *writes, const Events *reads) {
  if (!extents_overlap(writes->extent, reads->extent)) return (Conflict){NO_CONFLICT};
  FOR_EACH (read, reads->events) {
    if (!extents_overlap(writes->extent, read.extent)) continue;
    FOR_EACH (write, writes->events)
      if (clobbers_read(query, write, read)) return (Conflict){CONFLICT_READ, write.use, read.use};
  }
  return (Conflict){NO_CONFLICT};
}

static Conflict find_between(InPlaceQuery query, const Storage *written, const Storage *other) {
  if (!written->writes.events.count) return (Conflict){NO_CONFLICT};
  Use *write = written->writes.events.items[0].use;
  if (other->read_only) return (Conflict){CONFLICT_READ_ONLY, write, .read_only = other->read_only};
  Conflict conflict = find_clobbered(query, &written->writes, &other->reads);
  if (!conflict.kind && other->definitions.first < written->parallel_loop)
    return (Conflict){CONFLICT_PARALLEL, write};
  return conflict;
}

Conflict find_conflict(Analysis *analysis, Use *use) {
  Plan *plan = analysis->plan;
  Event hold, write;
  Storage claim = compute_in_place_events(analysis, use, &hold, &write);
  SCOPED VEC(const Storage *) joined = {};
  vec_push(&joined, &claim);
  vec_push(&joined, get_storage(plan, use_value(use)));
  FOR_EACH (alias, get_operand_access(plan, use)->aliases)
    if (!CONTAINS(joined, get_storage(plan, alias))) vec_push(&joined, get_storage(plan, alias));
  // Each of them is free of conflicts already.
  FOR_EACH (written, joined)
    FOR_EACH (other, joined) {
      if (written == other) continue;
      Conflict conflict =
          find_between((InPlaceQuery){plan, &analysis->program_order, use}, written, other);
      if (conflict.kind) return conflict;
    }
  return (Conflict){NO_CONFLICT};
}
