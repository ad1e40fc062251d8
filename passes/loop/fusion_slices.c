// Which iterations of a producer run in which iteration of its consumer: the slices.
#include "passes/codegen/scan.h"
#include "passes/loop/fusion.h"
#include <isl/fixed_box.h>

// The trip count that is assumed for a loop with symbolic bounds.
enum { DEFAULT_TRIP_COUNT = 1024 };

typedef struct {
  Statement *source;  // the body of one of the producer's loops
  Statement *site;    // stands for the body of the consumer's loop that takes the slices
  isl_map *placement; // instance of the source -> iterations of the site that run it
  double work;        // of one slice; less work means a shorter reuse distance
} Slicing;

typedef struct {
  Scop *scop;
  Op *producer, *consumer;
  double tolerance;
  bool may_drop; // iterations whose results the consumer does not need
  VEC(Statement *) sinks;
  Slicing best;
  const char *obstacle;
  // For the source that is being tried:
  DependenceVec outgoing; // the dependences from it to the sinks
  DependenceVec inner;    // between its own instances, which few slicings have to look at
  bool has_inner;
} SliceSearch;

static double estimate_op_work(Op *op);

static double estimate_block_work(Block *block) {
  double work = 0;
  FOR_OPS (op, block) work += estimate_op_work(op);
  return work;
}

static double estimate_op_work(Op *op) {
  int64_t trips = op_is(op, &affine_for) ? affine_for_get_trip_count(op) : 1;
  double inside = 0;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region) inside += estimate_block_work(block);
  return !op_has(op, TRAIT_TERMINATOR) +
         inside * (double)(trips == DYNAMIC ? DEFAULT_TRIP_COUNT : trips);
}

static double estimate_extent(isl_set *set, int dim) {
  int64_t min = take_int(isl_set_dim_min_val(COPY(set), dim));
  int64_t max = take_int(isl_set_dim_max_val(COPY(set), dim));
  return min == DYNAMIC || max == DYNAMIC ? DEFAULT_TRIP_COUNT : (double)max - (double)min + 1;
}

// How many values the source's loop at `dim` takes within one slice.
static double estimate_slice_extent(Scop *scop, const Slicing *slicing, int dim) {
  isl_map *values = isl_map_reverse(COPY(slicing->placement));
  values = isl_map_project_out(values, isl_dim_out, dim + 1,
                               statement_get_depth(slicing->source) - dim - 1);
  values = KEEP(scop, isl_map_project_out(values, isl_dim_out, 0, dim));
  if (isl_map_is_single_valued(values) == isl_bool_true) return 1;
  isl_fixed_box *box = isl_map_get_range_simple_fixed_box_hull(values);
  isl_multi_val *sizes = isl_fixed_box_get_size(box);
  int64_t size = isl_fixed_box_is_valid(box) == isl_bool_true
                     ? take_int(isl_multi_val_get_at(sizes, 0))
                     : DYNAMIC;
  isl_multi_val_free(sizes);
  isl_fixed_box_free(box);
  return size == DYNAMIC ? estimate_extent(slicing->source->domain, dim) : (double)size;
}

static double estimate_slice_work(Scop *scop, const Slicing *slicing) {
  double work = estimate_block_work(op_get_body(LAST(slicing->source->loops)));
  for (int dim = statement_get_depth(slicing->source) - 1; dim >= 0; dim--) {
    double extent = estimate_slice_extent(scop, slicing, dim);
    work = extent > 1 ? 1 + extent * work : work;
  }
  return work;
}

// Slices that all run in one iteration of some loop would only put a test into the others.
static bool is_spread(Scop *scop, const Slicing *slicing) {
  isl_set *active_iterations = KEEP(scop, isl_map_range(COPY(slicing->placement)));
  for (int dim = 0; dim < statement_get_depth(slicing->site); dim++)
    if (estimate_extent(active_iterations, dim) == 1 &&
        estimate_extent(slicing->site->domain, dim) > 1)
      return false;
  return true;
}

static bool is_within_tolerance(SliceSearch *p, const Slicing *slicing) {
  double work = slicing->work;
  for (int dim = 0; dim < statement_get_depth(slicing->site); dim++)
    work *= estimate_extent(slicing->site->domain, dim);
  return work - estimate_op_work(p->producer) <=
         p->tolerance * (estimate_op_work(p->producer) + estimate_op_work(p->consumer));
}

// Instance of the source -> the iterations of the site that depend on it.
static isl_map *get_sink_iterations(Scop *scop, Dependence dependence_on_source, int depth) {
  return KEEP(scop, isl_map_project_out(COPY(dependence_on_source.pairs), isl_dim_out, depth,
                                        statement_get_depth(dependence_on_source.to) - depth));
}

// Whether an earlier access of the statement has the same dependences.
static bool is_repeated(const Statement *statement, const Access *access) {
  for (const Access *x = statement->accesses.items; x < access; x++)
    if (x->elements && x->elements == access->elements && x->is_write == access->is_write)
      return true;
  return false;
}

// `to` is `from` itself or runs after all of it.
static void find_dependences(Scop *scop, Statement *from, Statement *to, DependenceVec *found) {
  for (const Access *x = from->accesses.items; x < from->accesses.items + from->accesses.count; x++)
    for (const Access *y = to->accesses.items; y < to->accesses.items + to->accesses.count; y++) {
      if (is_repeated(from, x) || is_repeated(to, y)) continue;
      isl_map *pairs = compute_access_conflicts(scop, from, x, to, y);
      if (pairs && from == to)
        pairs =
            KEEP(scop, isl_map_intersect(COPY(pairs), COPY(compute_program_order(scop, from, to))));
      if (pairs && isl_map_is_empty(pairs) == isl_bool_false)
        vec_push(found, (Dependence){from, to, x, y, pairs});
    }
}

static DependenceVec get_inner_dependences(SliceSearch *p, Statement *source) {
  if (!p->has_inner) find_dependences(p->scop, source, source, &p->inner);
  p->has_inner = true;
  return p->inner;
}

// Instance of the source -> the iterations of the site that are over before it has run.
static isl_map *get_earlier_iterations(Scop *scop, const Slicing *slicing, isl_set *dropped) {
  isl_map *earlier = isl_map_lex_gt(isl_set_get_space(slicing->site->domain));
  isl_map *all = isl_map_from_domain_and_range(COPY(dropped), COPY(slicing->site->domain));
  return KEEP(scop, isl_map_union(isl_map_apply_range(COPY(slicing->placement), earlier), all));
}

static bool keeps_order(Scop *scop, const Slicing *slicing, isl_map *missed, isl_map *pairs) {
  isl_map *deadlines = KEEP(scop, isl_map_apply_range(COPY(pairs), COPY(slicing->placement)));
  return isl_map_is_disjoint(deadlines, missed) == isl_bool_true;
}

// For a slicing that runs each instance at most once.
static const char *check_slice_order(SliceSearch *p, const Slicing *slicing) {
  Scop *scop = p->scop;
  isl_set *dropped = KEEP(scop, isl_set_subtract(COPY(slicing->source->domain),
                                                 isl_map_domain(COPY(slicing->placement))));
  isl_map *missed = get_earlier_iterations(scop, slicing, dropped);
  FOR_EACH (dependence_on_source, p->outgoing)
    if (isl_map_is_disjoint(
            get_sink_iterations(scop, dependence_on_source, statement_get_depth(slicing->site)),
            missed) != isl_bool_true)
      return dependence_to_text(&dependence_on_source);
  if (!p->may_drop && isl_set_is_empty(dropped) != isl_bool_true)
    return "some of its iterations would be in no slice, and their results are used elsewhere";
  if (keeps_order(scop, slicing, missed,
                  compute_program_order(scop, slicing->source, slicing->source)))
    return nullptr;
  FOR_EACH (dependence, get_inner_dependences(p, slicing->source))
    if (!keeps_order(scop, slicing, missed, dependence.pairs))
      return dependence_to_text(&dependence);
  return nullptr;
}

// Running an instance again then stores the same values again.
static bool can_recompute(SliceSearch *p, Statement *source) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(p->producer);
  FOR_EACH (dependence_on_source, p->outgoing)
    if (dependence_on_source.sink->is_write) return false;
  return p->may_drop && !mod_ref_may_read_own_write(p->scop->aliases, &mod_ref) &&
         !get_inner_dependences(p, source).count;
}

static void consider_slicing(SliceSearch *p, Slicing slicing, bool repeats) {
  if (p->best.placement &&
      p->best.work <= estimate_block_work(op_get_body(LAST(slicing.source->loops))))
    return;
  const char *obstacle = repeats ? nullptr : check_slice_order(p, &slicing);
  if (!obstacle && !is_spread(p->scop, &slicing))
    obstacle =
        p->outgoing.count ? dependence_to_text(p->outgoing.items) : "it has a single iteration";
  if (!obstacle) slicing.work = estimate_slice_work(p->scop, &slicing);
  if (!obstacle && repeats && !is_within_tolerance(p, &slicing))
    obstacle = "its recomputation would exceed compute-tolerance";
  if (!p->obstacle) p->obstacle = obstacle;
  if (!obstacle && (!p->best.placement || slicing.work < p->best.work)) p->best = slicing;
}

// An instance can run in the iteration with its own indices, in all that need it, or in the first.
static void consider_site(SliceSearch *p, Statement *source, Op *loop) {
  Scop *scop = p->scop;
  Statement *site = scop_add(scop, OPS(op_get_body(loop)->last));
  isl_map *all =
      KEEP(scop, isl_map_from_domain_and_range(COPY(source->domain), COPY(site->domain)));
  if (statement_get_depth(source) == statement_get_depth(site))
    consider_slicing(
        p,
        (Slicing){
            source, site,
            KEEP(scop, isl_map_intersect(COPY(all), isl_map_identity(isl_map_get_space(all))))},
        false);
  if (!p->outgoing.count) return;
  isl_map *needed = isl_map_empty(isl_map_get_space(all));
  FOR_EACH (dependence_on_source, p->outgoing)
    needed = isl_map_union(
        needed, COPY(get_sink_iterations(scop, dependence_on_source, statement_get_depth(site))));
  needed = KEEP(scop, isl_map_coalesce(needed));
  bool is_shared = isl_map_is_single_valued(needed) != isl_bool_true;
  if (is_shared && can_recompute(p, source))
    consider_slicing(p, (Slicing){source, site, needed}, true);
  consider_slicing(
      p, (Slicing){source, site, is_shared ? KEEP(scop, isl_map_lexmin(COPY(needed))) : needed},
      false);
}

// The sites are the loops around all that depends on the producer, or else the consumer's band.
static void consider_source(SliceSearch *p, Op *loop) {
  Statement *source = scop_add_body(p->scop, loop);
  SCOPED OpVec sites = {};
  p->inner.count = p->outgoing.count = 0;
  p->has_inner = false;
  FOR_EACH (sink, p->sinks) find_dependences(p->scop, source, sink, &p->outgoing);
  if (p->outgoing.count)
    vec_append(&sites, p->outgoing.items[0].to->loops);
  else
    band_collect(p->consumer, &sites);
  FOR_EACH (dependence_on_source, p->outgoing)
    sites.count =
        MIN(sites.count, get_common_depth(p->outgoing.items[0].to, dependence_on_source.to));
  if (!sites.count) vec_push(&sites, p->consumer);
  FOR_EACH (site, sites)
    if (!scop_has_failed(p->scop)) consider_site(p, source, site);
}

// Whether only the producer itself and the consumer can see what it stores in the buffer.
static bool is_private_to_pair(Value *buffer, Op *producer, Op *consumer) {
  if (!buffer || !is_load_store_only_buffer(buffer)) return false;
  if (value_is_inside(buffer, producer)) return true;
  if (buffer->op->block != producer->block) return false;
  FOR_USES (use, buffer) {
    Op *user = op_find_ancestor_in(use->user, producer->block);
    if (op_is(use->user, &memref_dealloc) && user == producer) return false;
    if (use->user->results.count && (!user || op_is_before(consumer, user))) return false;
  }
  return true;
}

static bool writes_only_temporaries(Op *producer, Op *consumer) {
  SCOPED_MOD_REF mod_ref = mod_ref_compute(producer);
  FOR_EACH (entry, mod_ref.list)
    if (entry.writes && !is_private_to_pair(entry.memref, producer, consumer)) return false;
  return true;
}

// The range of a relation whose domain, the statement's induction variables, become parameters.
static isl_set *bind_iteration(Scop *scop, const Statement *statement, isl_map *relation) {
  int depth = MAX(isl_map_dim(relation, isl_dim_in), 0);
  relation = COPY(relation);
  for (int dim = 0; dim < depth; dim++)
    relation = isl_map_set_dim_id(
        relation, isl_dim_in, dim,
        COPY(scop_get_parameter(scop, loop_get_induction(statement->loops.items[dim]))));
  return KEEP(scop,
              isl_map_range(isl_map_move_dims(relation, isl_dim_param, 0, isl_dim_in, 0, depth)));
}

static void clone_source(Scan *scan, isl_multi_aff *point, void *data) {
  const Statement *source = data;
  SCOPED_MAP mapping = {};
  scan_iterators(scan, source, point, &mapping);
  FOR_EACH (original, source->ops)
    WALK (op, build_clone(&scan->b, original, &mapping))
      if (affine_count_addresses(op)) affine_op_compose(op);
}

// The accesses have taken in the indices that were computed for them.
static void erase_unused_indices(Op *end) {
  SCOPED OpVec ops = {};
  for (Op *op = end->block->first; op != end; op = op->next) collect_preorder(op, nullptr, &ops);
  while (ops.count) {
    Op *op = vec_pop(&ops);
    if ((op_is(op, &affine_apply) || op_is(op, &arith_constant)) && op_is_unused(op)) op_erase(op);
  }
}

static bool insert_slices(Scop *scop, const Slicing *slicing) {
  Statement *site = slicing->site;
  Block *body = op_get_body(LAST(site->loops));
  Op *old_first = body->first;
  isl_set *known = bind_iteration(scop, site, KEEP(scop, isl_map_from_domain(COPY(site->domain))));
  isl_set *instances =
      bind_iteration(scop, site, KEEP(scop, isl_map_reverse(COPY(slicing->placement))));
  Scan scan = {scop, builder_at_start(body), KEEP(scop, isl_set_params(COPY(known)))};
  bool runs = isl_set_is_empty(instances) == isl_bool_false;
  for (int dim = 0; runs && dim < statement_get_depth(slicing->source) && !scop_has_failed(scop);
       dim++) {
    if (estimate_slice_extent(scop, slicing, dim) == 1) continue;
    isl_id *counter = scop_get_parameter(scop, nullptr);
    isl_aff *iterator = statement_get_iterator(scop, slicing->source, dim);
    isl_set *at_counter = aff_get_range_set(
        aff_combine(aff_from_parameter(iterator, counter), -1, COPY(iterator)), 1);
    instances = KEEP(scop, isl_set_intersect(COPY(instances), at_counter));
    scan = scan_loop(&scan, counter, instances, 1, nullptr);
  }
  if (runs && !scop_has_failed(scop)) scan_point(&scan, instances, clone_source, slicing->source);
  erase_unused_indices(old_first);
  if (!scop_has_failed(scop) && !scop->has_loose_bounds) return true;
  while (old_first->prev) op_erase(old_first->prev);
  return false;
}

const char *fuse_slices(Aliases *aliases, Op *producer, Op *consumer, double tolerance) {
  SCOPED_SCOP *scop = scop_new(aliases, consumer, consumer);
  SCOPED OpVec band = {};
  SliceSearch p = {scop, producer, consumer, tolerance,
                   writes_only_temporaries(producer, consumer)};
  scop_add_effects(scop);
  vec_append(&p.sinks, scop->statements);
  scop->first = producer; // whose statements are whole bodies, added as they are tried
  band_collect(producer, &band);
  FOR_EACH (loop, band) consider_source(&p, loop);
  vec_free(&p.sinks);
  vec_free(&p.outgoing);
  vec_free(&p.inner);
  if (scop_has_failed(scop)) return too_complex;
  if (scop->is_approximate) return "a bound or condition is not affine";
  if (!p.best.placement) return p.obstacle ? p.obstacle : "the nests have different shapes";
  if (!insert_slices(scop, &p.best)) return "the bounds of its slices would not be affine";
  op_erase(producer);
  return nullptr;
}
