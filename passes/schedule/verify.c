// Each node is checked against the dependences that the nodes around it have not satisfied. The
// start of a tile is a free parameter, so a proof holds wherever the tiles begin.
#include "passes/schedule/verify.h"
#include "passes/schedule/encoding.h"
#include "passes/schedule/operands.h"

// Limits the code that unrolling makes of one statement.
enum { MAX_REPLICATION = 256 };

static bool reject_edge(const ScheduleNode *node, const Edge *edge, const char *violation) {
  const StatementDomain *domains = node->outer.domains.items;
  node->outer.scop->error_source = edge->source;
  node->outer.scop->error_sink = edge->sink;
  return reject_schedule(
      node->outer.scop, node->op, "%s the dependence%s%s from %s (line %d) to %s (line %d)",
      violation, edge->memref ? " on " : "",
      edge->memref ? describe_array(node->scope, edge->memref) : "", domains[edge->from].name,
      edge->source->loc.line, domains[edge->to].name, edge->sink->loc.line);
}

// With `is_concurrent`, iterations may run at the same time; else in ascending order.
static bool verify_order(const ScheduleNode *node, PartialSchedule schedule, bool is_concurrent,
                         bool may_commute) {
  FOR_EACH (edge, node->outer.edges) {
    if (!schedule[edge.from] || !schedule[edge.to] || (may_commute && edge.kind == EDGE_COMMUTING))
      continue;
    Distance distance = compute_pairs_distance(edge.pairs, schedule[edge.from], schedule[edge.to]);
    if (is_concurrent && (distance.min < 0 || distance.max > 0))
      return reject_edge(node, &edge, "needs independent iterations, but its loop carries");
    if (distance.min < 0) return reject_edge(node, &edge, "reverses");
  }
  return true;
}

// A statement without an axis may run in several tiles. All that it writes must be private to a
// tile, nothing may overwrite what it reads, and each tile must include all that the tile depends
// on.
static bool verify_recomputation(const ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  PartialSchedule schedule = node->tiles.items[0].schedule;
  FOR_EACH (domain, node->outer.domains)
    FOR_EACH (access, domain.statement->accesses)
      if (access.is_write && is_unallocated(node->scope, access.memref) != !schedule[domain_index])
        return reject_schedule(scop, node->op,
                               "must recompute exactly the statements that write temporaries "
                               "without storage, which %s contradicts",
                               domain.name);
  FOR_EACH (edge, node->outer.edges) {
    if (schedule[edge.from] && schedule[edge.to]) continue;
    if (schedule[edge.from] || !is_unallocated(node->scope, edge.memref))
      return reject_edge(node, &edge, "cannot recompute across");
    int from = find_domain(node->inner, node->outer.domains.items[edge.from].name),
        to = find_domain(node->inner, node->outer.domains.items[edge.to].name);
    if (to < 0) continue;
    isl_set *sources =
        KEEP(scop, isl_map_domain(isl_map_intersect_range(
                       COPY(edge.pairs), COPY(node->inner.domains.items[to].instances))));
    if ((from < 0 ? isl_set_is_empty(sources)
                  : isl_set_is_subset(sources, node->inner.domains.items[from].instances)) !=
        isl_bool_true)
      return reject_edge(node, &edge, "recomputes too few instances for");
  }
  return true;
}

static bool verify_vector_reduction(const ScheduleNode *node) {
  const Statement *statement = node->outer.domains.items[0].statement;
  const Access *accumulator = get_accumulator(statement);
  if (!problem_is_reduction(node->outer) || !is_temporary(accumulator->memref) ||
      isl_multi_aff_size(accumulator->index) || is_unallocated(node->scope, accumulator->memref))
    return reject_schedule(node->outer.scop, node->op,
                           "needs one statement with a promoted accumulator for a reduction");
  return statement->combiner ||
         reject_schedule(node->outer.scop, node->op,
                         "would reorder the updates at line %d, which do not commute; --fast-math "
                         "allows that for floats",
                         statement_get_op(statement)->loc.line);
}

static bool verify_loop(const ScheduleNode *node) {
  Op *op = node->op;
  bool is_reduction = op_get_attr(op, "reduction"),
       is_concurrent = op_is(op, &schedule_parallel) || op_is(op, &schedule_vectorize) ||
                       op_get_attr(op, "jam"),
       may_commute = is_reduction || !(is_concurrent || op_is(op, &schedule_wavefront));
  if (is_reduction && !verify_vector_reduction(node)) return false;
  FOR_EACH (tile, node->tiles)
    if (!verify_order(node, tile.schedule, is_concurrent, may_commute)) return false;
  if (op_get_attr(op, "overlap") && !is_idempotent(node->outer))
    return reject_schedule(node->outer.scop, op,
                           "cannot overlap vectors, since its statements read what they write");
  return !op_get_attr(op, "recompute") || verify_recomputation(node);
}

static bool verify_split(const ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  const char *name = intern(op_get_context(node->op), op_get_attr(node->op, "statement")->bytes);
  int position = find_domain(node->outer, name),
      count = node->inner.domains.count - node->outer.domains.count + 1;
  isl_set *rest = node->outer.domains.items[position].instances;
  FOR_EACH (part, SLICE(node->inner.domains, position, count)) {
    if (isl_set_is_subset(part.instances, rest) != isl_bool_true)
      return reject_schedule(scop, node->op, "has sets that overlap");
    rest = KEEP(scop, isl_set_subtract(COPY(rest), COPY(part.instances)));
  }
  return isl_set_is_empty(rest) == isl_bool_true ||
         reject_schedule(scop, node->op, "has sets that do not cover %s", name);
}

static bool verify_distribute(const ScheduleNode *node) {
  const StatementDomain *domains = node->outer.domains.items;
  FOR_EACH (edge, node->outer.edges)
    if (edge.kind != EDGE_COMMUTING && find_domain(node->before, domains[edge.from].name) < 0 &&
        find_domain(node->before, domains[edge.to].name) >= 0)
      return reject_edge(node, &edge, "reverses");
  return true;
}

// Operands may be loaded early, and the accumulator stored late, if nothing else orders instances.
static bool verify_only_accumulates(const ScheduleNode *node) {
  FOR_EACH (edge, node->outer.edges)
    if (edge.kind == EDGE_ORDER) return reject_edge(node, &edge, "would break");
  return true;
}

// Whether one store falls between two loads that share a saved value.
static bool is_overwritten(Scop *scop, const StatementDomain *reader, const Access *load,
                           const StatementDomain *writer, const Access *store) {
  isl_map *conflicts =
      compute_access_conflicts(scop, reader->statement, load, writer->statement, store);
  if (!conflicts) return false;
  conflicts = isl_map_intersect_range(
      isl_map_intersect_domain(COPY(conflicts), COPY(reader->instances)), COPY(writer->instances));
  isl_map *earlier = isl_map_intersect(
      COPY(conflicts),
      isl_map_reverse(COPY(compute_program_order(scop, writer->statement, reader->statement))));
  isl_map *later = isl_map_subtract(conflicts, COPY(earlier)),
          *index = isl_map_from_multi_aff(COPY(get_snapshot_index(scop, reader, load)));
  earlier = KEEP(scop, isl_map_apply_domain(earlier, COPY(index)));
  return isl_map_is_disjoint(earlier, KEEP(scop, isl_map_apply_domain(later, index))) !=
         isl_bool_true;
}

static bool verify_snapshot(const ScheduleNode *node) {
  const bool *is_member = decode_statements(node, op_get_attr(node->op, "statements")->elements);
  FOR_EACH (reader, node->outer.domains) {
    if (!is_member[reader_index]) continue;
    const Access *load = &reader.statement->accesses.items[op_get_int(node->op, "operand")];
    FOR_EACH (writer, node->outer.domains)
      FOR_EACH (store, writer.statement->accesses)
        if (store.memref == load->memref &&
            is_overwritten(node->outer.scop, &reader, load, &writer, &store))
          return reject_edge(node,
                             &(Edge){writer_index, reader_index, EDGE_ORDER, store.memref,
                                     .source = store.op, .sink = load->op},
                             "would save one value across");
  }
  return true;
}

// Whether the access stays in its buffer when `range` is extended to a whole block.
static bool is_padded(const ScheduleNode *node, const Access *access, TileRange range) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = &node->outer.domains.items[0];
  if (!(get_dims_in(access->index) & DIM(range.dim))) return true;
  if (!is_packed(access->memref) || as_temporary(access->memref)->padded_size < range.size)
    return false;
  isl_aff *offset =
      KEEP(scop, aff_combine(COPY(range.first), -1,
                             COPY(statement_get_iterator(scop, domain->statement, range.dim))));
  for (int i = 0; i < isl_multi_aff_size(access->index); i++) {
    isl_aff *subscript = KEEP(scop, isl_multi_aff_get_at(access->index, i));
    bool is_offset = i == as_temporary(access->memref)->padded_subscript;
    if (is_offset) subscript = KEEP(scop, aff_combine(COPY(offset), -1, COPY(subscript)));
    if (isl_aff_involves_dims(subscript, isl_dim_in, range.dim, 1) != isl_bool_false ||
        (is_offset &&
         isl_set_is_subset(domain->instances, KEEP(scop, aff_get_range_set(COPY(subscript), 1))) !=
             isl_bool_true))
      return false;
  }
  return true;
}

static bool verify_microkernel(const ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = &node->outer.domains.items[0];
  int row = node->block[0].dim, column = node->block[1].dim;
  Dims reduction_dims = get_reduction_dims(domain), block_dims = DIM(row) | DIM(column);
  if (row == column || !get_accumulator(domain->statement) ||
      reduction_dims != (get_free_dims(domain) & ~block_dims) ||
      !find_operands(domain, row, column, &(Operands){}, &(Operands){}))
    return reject_schedule(
        scop, node->op, "does not fit: %s must be a reduction over all other loops that are left",
        domain->name);
  if (is_non_rectangular(domain, reduction_dims))
    return reject_schedule(
        scop, node->op,
        "does not fit: the reduction loops of %s differ within a block; split them first",
        domain->name);
  for (const TileRange *range = node->block; range < node->block + 2; range++) {
    if (!verify_order(node, schedule_from_axis(node->outer, &range->dim), true, false))
      return false;
    FOR_EACH (access, domain->statement->accesses)
      if (!access.is_accumulator && !is_padded(node, &access, *range) &&
          !fills_range(scop, domain, *range))
        return reject_schedule(scop, node->op,
                               "does not fit: the operand at line %d must be packed by %lld, in "
                               "blocks that start where the tiles do",
                               access.op->loc.line, (long long)range->size);
  }
  return verify_only_accumulates(node);
}

static bool verify_nesting(const ScheduleNode *node, Scope outer) {
  Op *op = node->op;
  bool is_parallel = op_is(op, &schedule_parallel) || op_is(op, &schedule_wavefront);
  if (is_parallel && outer.is_parallel)
    return reject_schedule(node->outer.scop, op, "cannot be nested in another parallel loop");
  if (outer.is_vectorized &&
      (is_parallel || op_is(op, &schedule_vectorize) || op_is(op, &schedule_microkernel)))
    return reject_schedule(node->outer.scop, op, "cannot be nested in a vectorized loop");
  return node->scope.replication <= MAX_REPLICATION ||
         reject_schedule(node->outer.scop, op, "unrolls by %lld in all, but the limit is %d",
                         (long long)node->scope.replication, MAX_REPLICATION);
}

static bool verify_dependences(const ScheduleNode *node) {
  Op *op = node->op;
  if (node->tiles.count) return verify_loop(node);
  if (op_is(op, &schedule_split)) return verify_split(node);
  if (op_is(op, &schedule_distribute)) return verify_distribute(node);
  if (op_is(op, &schedule_snapshot)) return verify_snapshot(node);
  if (op_is(op, &schedule_microkernel)) return verify_microkernel(node);
  if (op_is(op, &schedule_promote) || op_is(op, &schedule_pack))
    return verify_only_accumulates(node);
  return true;
}

bool verify_node(const ScheduleNode *node, Scope outer_scope) {
  Scop *scop = node->outer.scop;
  if (scop_has_failed(scop) || !verify_nesting(node, outer_scope) || !verify_dependences(node))
    return false;
  SCOPED ValueVec shared = {};
  collect_shared_temporaries(node, &shared);
  if (shared.count)
    reject_schedule(scop, node->op, "shares the temporary %s, which is not allocated yet",
                    describe_array(node->scope, shared.items[0]));
  return !scop_has_failed(scop);
}

static bool verify_region(Op *parent, int region, Scope scope, SchedulingProblem problem) {
  for (Op *op = get_first_node(parent, region); op; op = op->next) {
    ScheduleNode node = expand_node(op, scope, problem);
    if (!verify_node(&node, scope) ||
        (op->regions.count > 0 && !verify_region(op, 0, node.scope, node.before)) ||
        (op->regions.count > 1 && !verify_region(op, 1, node.scope, node.after)))
      return false;
    scope = node.scope;
    problem = node.inner;
  }
  if (problem.domains.count > 1 ||
      (problem.domains.count && get_free_dims(&problem.domains.items[0])))
    reject_schedule(problem.scop, parent, "leaves the order of %s open",
                    problem.domains.items[0].name);
  return !scop_has_failed(problem.scop);
}

bool verify_schedule(Op *root, SchedulingProblem problem) {
  return verify_region(root, 0, create_root_scope(problem), problem);
}
