// Loop fusion.
//
//   t = alloc [100]                   t = alloc [1]
//   for i: t[i] = f(a[i])       =>    for i
//   for i: b[i] = g(t[i])               t[0] = f(a[i])
//                                       b[i] = g(t[0])
//
// An earlier nest moves, slice by slice, into a later one that reads what it writes (its consumer)
// or what it reads (a sibling). Legal if no chain of dependences leads from one to the other
// through the ops between them, and the slices keep all dependences within the first and on to the
// second.
#include "passes/loop/fusion.h"
#include "ir/core/captures.h"
#include <math.h>
#include <string.h>

// The search window for a candidate, and the maximum size of a fused nest.
enum { MAX_OPS_BETWEEN = 512, MAX_EFFECTS_BETWEEN = 32, MAX_FUSED_ACCESSES = 96 };

typedef enum { PRODUCER_CONSUMER, SIBLING } FusionKind;

typedef struct {
  Pass *pass;
  Aliases *aliases;
  Map failures; // consumer -> why its nearest candidate was not fused
  Map fused;    // the nests that another was fused into
  Map buffers;  // that fused producers write
} Fuser;

static bool has_reuse(const ModRefSet *earlier, const ModRefSet *later, FusionKind kind) {
  FOR_EACH (entry, earlier->list)
    if (entry.memref && (kind == PRODUCER_CONSUMER ? entry.writes : entry.reads) &&
        mod_ref_find(later, entry.memref).reads)
      return true;
  return false;
}

static bool must_follow(Fuser *f, Op *op, const ModRefSet *delayed, const Map *delayed_ops) {
  SCOPED_MOD_REF own = mod_ref_compute(op);
  SCOPED ValueVec captures = {};
  collect_captures(op, &captures);
  FOR_EACH (value, captures)
    if (value->op && map_get(delayed_ops, value->op)) return true;
  return delayed->num_outside || mod_ref_conflicts(f->aliases, delayed, &own);
}

// Appends the ops between the nests that must stay after the producer. Returns why they cannot also
// come after the consumer, or null.
static const char *find_dependent_ops(Fuser *f, Op *producer, Op *consumer, OpVec *dependents) {
  SCOPED_MOD_REF with_producer = mod_ref_compute(producer);
  SCOPED_MOD_REF alone = {};
  SCOPED_MAP delayed = {};
  for (Op *op = producer->next; op != consumer; op = op->next) {
    if (!must_follow(f, op, &with_producer, &delayed)) continue;
    mod_ref_add(&with_producer, op);
    mod_ref_add(&alone, op);
    map_add(&delayed, op);
    vec_push(dependents, op);
    if (must_follow(f, consumer, &alone, &delayed))
      return intern_printf(f->pass->ctx, "the '%s' at line %d must run between them", op->def->name,
                           op->loc.line);
  }
  return nullptr;
}

// An order of the band that has its parallel loops outermost; none if that is no change or illegal.
static void find_sinking_order(Aliases *aliases, Ops band, IntVec *order) {
  if (band.count < 2 || !band_is_rectangular(band)) return;
  SCOPED_ARENA arena = {};
  const char **carried = ARENA_NEW(&arena, const char *, band.count);
  find_carried_dependences(aliases, band, carried);
  SCOPED IntVec sequential = {};
  SCOPED BandLevelVec levels = {};
  for (int depth = 0; depth < band.count; depth++)
    vec_push(carried[depth] ? &sequential : order, depth);
  bool is_change = sequential.count && order->count && sequential.items[0] < LAST(*order);
  vec_append(order, sequential);
  FOR_EACH (depth, *order) vec_push(&levels, (BandLevel){(int)depth});
  if (!is_change || band_check_schedule(aliases, band, levels.span)) order->count = 0;
}

// If necessary, interchanges the consumer's sequential loops inward; `consumer` then becomes its
// new outermost loop.
static const char *fuse_adjacent(Fuser *f, Op *producer, Op **consumer) {
  double tolerance =
      pass_flag(f->pass, "maximal") ? INFINITY : pass_real(f->pass, "compute-tolerance");
  const char *obstacle = fuse_slices(f->aliases, producer, *consumer, tolerance);
  if (!obstacle || obstacle == too_complex) return obstacle;
  SCOPED OpVec band = {};
  SCOPED IntVec order = {};
  band_collect(*consumer, &band);
  find_sinking_order(f->aliases, band.span, &order);
  if (!order.count) return obstacle;
  band_permute(band.span, order.span);
  if (!fuse_slices(f->aliases, producer, band.items[order.items[0]], tolerance)) {
    *consumer = band.items[order.items[0]];
    return nullptr;
  }
  SCOPED OpVec sunk = {};
  SCOPED IntVec back = {};
  FOR_EACH (depth, order) {
    vec_push(&sunk, band.items[depth]);
    vec_push(&back, INDEX_OF(order, depth_index));
  }
  band_permute(sunk.span, back.span);
  return obstacle;
}

static const char *fuse_pair(Fuser *f, Op *producer, Op **consumer) {
  if (!nest_is_within_model_limits(producer) || !nest_is_within_model_limits(*consumer))
    return too_complex;
  SCOPED OpVec dependents = {};
  const char *obstacle = find_dependent_ops(f, producer, *consumer, &dependents);
  if (obstacle) return obstacle;
  if (producer->next == *consumer) return fuse_adjacent(f, producer, consumer);
  Block *block = producer->block;
  Op *end = (*consumer)->next;
  SCOPED OpVec as_written = {};
  for (Op *op = producer; op != end; op = op->next) vec_push(&as_written, op);
  FOR_EACH (op, dependents) op_insert(op, block, end);
  op_move_before(producer, *consumer);
  obstacle = fuse_adjacent(f, producer, consumer);
  if (!obstacle) return nullptr;
  FOR_EACH (op, as_written) op_insert(op, block, end);
  return obstacle;
}

static const char *check_fusion_limits(Op *producer, const ModRefSet *earlier,
                                       const ModRefSet *later) {
  if (producer->results.count) return "that has iter_args";
  if (earlier->num_outside) return "that may print or stop the program";
  return earlier->num_accesses + later->num_accesses > MAX_FUSED_ACCESSES
             ? "the fused nest would have too many accesses"
             : nullptr;
}

static void record_fusion(Fuser *f, Op *producer, const ModRefSet *earlier, Op *consumer) {
  pass_remark(f->pass, consumer, "fused with the loop at line %d", producer->loc.line);
  pass_count(f->pass, "nests fused");
  map_add(&f->fused, consumer);
  FOR_EACH (entry, earlier->list)
    if (entry.writes && entry.memref) map_add(&f->buffers, entry.memref);
}

// Fuses the nearest legal candidate into `consumer`. Returns the fused nest, or null.
static Op *fuse_nearest_candidate(Fuser *f, Op *consumer, FusionKind kind) {
  SCOPED_MOD_REF later = mod_ref_compute(consumer);
  int num_ops = 0, num_effects = 0;
  for (Op *op = consumer->prev;
       op && num_ops++ < MAX_OPS_BETWEEN && num_effects <= MAX_EFFECTS_BETWEEN; op = op->prev) {
    SCOPED_MOD_REF earlier = mod_ref_compute(op);
    num_effects += earlier.num_accesses > 0;
    if (!op_is(op, &affine_for) || !has_reuse(&earlier, &later, kind)) continue;
    Op *outermost = consumer;
    const char *obstacle = check_fusion_limits(op, &earlier, &later);
    if (!obstacle) obstacle = fuse_pair(f, op, &outermost);
    if (!obstacle) {
      record_fusion(f, op, &earlier, consumer);
      return outermost;
    }
    if (!map_get(&f->failures, consumer))
      map_set(&f->failures, consumer,
              intern_printf(f->pass->ctx, "not fused with the loop at line %d: %s", op->loc.line,
                            obstacle));
  }
  return nullptr;
}

static bool fuse_all_nests(Fuser *f, Block *block, FusionKind kind) {
  bool has_fused = false;
  for (Op *op = block->first; op; op = op->next) {
    if (!op_is(op, &affine_for) || !pass_selects_loop(f->pass, op)) continue;
    for (Op *fused_nest; (fused_nest = fuse_nearest_candidate(f, op, kind)); op = fused_nest)
      has_fused = true;
  }
  return has_fused;
}

static void fuse_in_block(Fuser *f, Block *block) {
  const char *mode = pass_text(f->pass, "mode");
  bool takes_producers = strcmp(mode, "sibling") != 0;
  if (takes_producers) fuse_all_nests(f, block, PRODUCER_CONSUMER);
  if (strcmp(mode, "producer") != 0 && fuse_all_nests(f, block, SIBLING) && takes_producers)
    fuse_all_nests(f, block, PRODUCER_CONSUMER);
}

static void report_unfused_loop(Fuser *f, Op *loop) {
  const char *failure = map_get(&f->failures, loop);
  if (!pass_selects_loop(f->pass, loop) || map_get(&f->fused, loop)) return;
  if (failure || pass_has_loop_selection(f->pass))
    pass_decline(f->pass, loop, "%s",
                 failure ? failure : "not fused: no loop before it uses the same memory");
}

static void move_to_fast_memory(Pass *pass, Value *buffer) {
  struct Type type = *buffer->type;
  int64_t bytes = size_mul(type_count_elements(&type), type_get_storage_size(type.element));
  int64_t space = pass_int(pass, "fast-mem-space");
  if (!pass_has(pass, "fast-mem-space") || bytes == DYNAMIC ||
      ceil_div(bytes, 1024) > pass_int(pass, "local-buf-threshold"))
    return;
  type.space = space ? attr_get_i64(pass->ctx, space) : nullptr;
  value_set_type(buffer, type_get(type));
}

static void contract_buffer(Fuser *f, Value *buffer) {
  if (!buffer->op || buffer->op->erased || erase_if_write_only(buffer)) return;
  Value *shrunk = shrink_buffer(f->aliases, buffer);
  if (!shrunk) return;
  pass_count(f->pass, "buffers shrunk");
  move_to_fast_memory(f->pass, shrunk);
}

static bool run_pass(Pass *pass, Op *function) {
  const char *mode = pass_text(pass, "mode");
  if (strcmp(mode, "greedy") != 0 && strcmp(mode, "producer") != 0 && strcmp(mode, "sibling") != 0)
    return report_error_at(pass->ctx, function->loc,
                           "%s: 'mode' must be greedy, producer or sibling", pass->def->name);
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  Fuser f = {pass, aliases};
  WALK (op, function) {
    if (op_is(op, &affine_for)) report_unfused_loop(&f, op);
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region) fuse_in_block(&f, block);
  }
  FOR_EACH (entry, f.buffers) contract_buffer(&f, (Value *)entry.key);
  map_free(&f.failures);
  map_free(&f.fused);
  map_free(&f.buffers);
  return true;
}

const PassDef fusion_pass = {
    "affine-loop-fusion",
    "Fuses nests that use the same memory, and shrinks the buffers between them.",
    OPTIONS(
        {"compute-tolerance", OPTION_REAL, "0.3", "The fraction of work that may be recomputed"},
        {"maximal", OPTION_FLAG, nullptr, "Recompute any amount of work"},
        {"mode", OPTION_TEXT, "greedy", "Fuse with a producer, with a sibling, or greedy for both"},
        {"fast-mem-space", OPTION_INT, nullptr, "The memory space for small shrunken buffers"},
        {"local-buf-threshold", OPTION_INT, "0", "The KiB up to which a buffer is small"},
        LOOP_SELECTION_OPTION),
    true, run_pass};
