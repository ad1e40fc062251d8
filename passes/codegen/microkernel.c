// A block of accumulators that stays in registers while the reduction loops run:
//
//   for r in rows, c in columns {           acc[0..rows][0..columns] = C[...]
//     acc = C[i + r][j + c]                 for k {
//     for k { acc = f(acc, A, B) }    =>      acc[r] = f(acc[r], broadcast A[r][k],
//     B[k][0..columns]) C[i + r][j + c] = acc                 }
//   }                                       C[...] = acc
//
// A partial block is computed as a full one, in a padded copy, from packed operands that are padded
// too.
#include "passes/codegen/instances.h"
#include "passes/codegen/prefetch.h"
#include "passes/codegen/vectorize.h"

typedef struct {
  const ScheduleNode *node;
  const Statement *statement;
  TileRanges ranges;
  Access result, padded;
  isl_set *elements; // of the result, as instances
  isl_set *is_full;  // null if every block is
} Microkernel;

static isl_aff *get_iterator(const Microkernel *m, int dim) {
  return statement_get_iterator(m->node->outer.scop, m->statement, dim);
}

// The points of `set` where the dimension is `value`, which this consumes.
static isl_set *fix_dim(const Microkernel *m, isl_set *set, int dim, isl_aff *value) {
  return KEEP(
      m->node->outer.scop,
      isl_set_intersect(COPY(set),
                        aff_get_range_set(aff_combine(value, -1, COPY(get_iterator(m, dim))), 1)));
}

// The condition that all four corners of the block exist; null if they always do.
static isl_set *compute_full_condition(const Microkernel *m, const Scan *scan) {
  isl_set *is_full = isl_set_universe(isl_set_get_space(scan->known));
  for (int corner = 0; corner < 4; corner++) {
    isl_set *point = m->elements;
    FOR_EACH (range, m->ranges)
      point = fix_dim(
          m, point, range.dim,
          aff_add_constant(COPY(range.first), corner >> range_index & 1 ? range.size - 1 : 0));
    is_full = isl_set_intersect_params(is_full, isl_set_params(COPY(point)));
  }
  if (scan_knows_with_strides(scan, KEEP(scan->scop, is_full))) return nullptr;
  return KEEP(scan->scop, isl_set_intersect_params(COPY(scan->known), COPY(is_full)));
}

static void emit_statement(Generator g, Statement *statement, isl_set *instances) {
  emit_domains(g, problem_from_instances(g.scan.scop, "", statement, instances));
}

static void emit_copy(Generator g, const Microkernel *m, Scan scan, isl_set *elements, Access outer,
                      Access inner, bool is_load) {
  if (!scan.b.block) return;
  g.scan = scan;
  emit_statement(
      g,
      statement_new_copy(scan.scop, m->statement, is_load ? outer : inner, is_load ? inner : outer),
      elements);
}

static void copy_partial_block(Generator *g, const Microkernel *m, bool is_load) {
  if (!m->is_full) return;
  Scan partial;
  scan_if(&g->scan, m->is_full, &partial);
  emit_copy(*g, m, partial, m->elements, m->result, m->padded, is_load);
}

static void copy_accumulator(Generator *g, const Microkernel *m, isl_set *element, Access slot,
                             bool is_load) {
  Scan partial = {}, full = m->is_full ? scan_if(&g->scan, m->is_full, &partial) : g->scan;
  emit_copy(*g, m, full, element, m->result, slot, is_load);
  emit_copy(*g, m, partial, element, m->padded, slot, is_load);
}

// The packed operand that moves along the rows, or null.
static const Temporary *find_row_operand(const Microkernel *m) {
  FOR_EACH (access, m->statement->accesses)
    if (is_packed(access.memref) && (get_dims_in(access.index) & DIM(m->ranges.items[0].dim)))
      return as_temporary(access.memref);
  return nullptr;
}

typedef struct {
  const Statement *source;
  int row_dim;
  isl_multi_aff *lookahead;
} Prefetch;

static void emit_prefetches(Scan *scan, isl_multi_aff *point, void *data) {
  const Prefetch *prefetch = data;
  point =
      KEEP(scan->scop, isl_multi_aff_pullback_multi_aff(COPY(prefetch->lookahead), COPY(point)));
  FOR_EACH (access, prefetch->source->accesses) {
    if (access.is_accumulator || is_temporary(access.memref) ||
        !(get_dims_in(access.index) & DIM(prefetch->row_dim)))
      continue;
    AppliedMap index = scan_map(
        scan, KEEP(scan->scop, isl_multi_aff_pullback_multi_aff(COPY(access.index), COPY(point))));
    build_affine_prefetch(&scan->b, access.memref, index);
  }
}

// Each block of columns fetches a part of the operands of the next rows, which packing would
// otherwise wait for. `instance` is the first element of the block, in all reduction loops.
static void prefetch_next_rows(Scan scan, const Microkernel *m, Ops loops, isl_set *instance) {
  enum { COLUMN_MAJOR_PERIOD = 4 };
  Scop *scop = scan.scop;
  TileRange rows = m->ranges.items[0], columns = m->ranges.items[1];
  Dims reduction_dims = get_reduction_dims(&m->node->outer.domains.items[0]);
  const Temporary *operand = find_row_operand(m);
  if (!operand || loops.count != __builtin_popcount(reduction_dims)) return;
  bool is_row_major = operand->padded_subscript == 0;
  int position = 0;
  FOR_DIMS (dim, reduction_dims) {
    isl_id *counter = scop_get_parameter(scop, loop_get_induction(loops.items[position++]));
    instance = fix_dim(m, instance, dim, aff_from_parameter(rows.first, counter));
  }
  isl_aff *phase = isl_aff_mod_val(
      isl_aff_floor(isl_aff_scale_down_ui(COPY(columns.first), columns.size)),
      isl_val_int_from_si(scop->isl, is_row_major ? rows.size : COLUMN_MAJOR_PERIOD));
  isl_multi_aff *lookahead = isl_multi_aff_identity_on_domain_space(isl_set_get_space(instance));
  lookahead = isl_multi_aff_set_at(lookahead, rows.dim,
                                   aff_add_constant(COPY(get_iterator(m, rows.dim)),
                                                    is_row_major ? rows.size : 2 * rows.size - 1));
  int moving = is_row_major ? rows.dim : 31 - __builtin_clz(reduction_dims);
  lookahead = isl_multi_aff_set_at(lookahead, moving,
                                   aff_combine(phase, 1, isl_multi_aff_get_at(lookahead, moving)));
  scan.b = builder_at_start(op_get_body(LAST(loops)));
  isl_set *unguarded = KEEP(scop, isl_set_from_basic_set(isl_set_affine_hull(COPY(instance))));
  scan_point(&scan, unguarded, emit_prefetches,
             &(Prefetch){operand->source, rows.dim, KEEP(scop, lookahead)});
}

// Puts the columns in vectors and jams the rows.
static void widen_block(Scan scan, const Microkernel *m, Op *const loops[2],
                        isl_set *reduction_domain) {
  Op *op = m->node->op;
  int lanes = (int)op_get_int(op, "lanes");
  Widening columns = {lanes, (int)m->ranges.items[1].size / lanes};
  if (scop_has_failed(scan.scop) || !loop_fits_lanes(loops[1], columns)) return;
  loop_widen(loops[1], columns);
  SCOPED OpVec nest = {};
  collect_preorder(loop_widen(loops[0], (Widening){1, (int)m->ranges.items[0].size}), &affine_for,
                   &nest);
  if (nest.count < 3) return;
  if (op_get_attr(op, "unroll"))
    LAST(nest) = unroll_loop(LAST(nest), (int)op_get_int(op, "unroll"));
  if (!op_get_attr(op, "prefetch")) return;
  FOR_EACH (range, m->ranges)
    reduction_domain = fix_dim(m, reduction_domain, range.dim, COPY(range.first));
  prefetch_next_rows(scan, m, DROP(nest.span, 2), reduction_domain);
}

static Access allocate_padded_block(Generator *g, const Microkernel *m) {
  Scop *scop = g->scan.scop;
  isl_multi_aff *index =
      isl_multi_aff_zero(isl_space_alloc(scop->isl, 0, statement_get_depth(m->statement), 0));
  isl_set *ranges[2];
  FOR_EACH (range, m->ranges) {
    isl_aff *offset = aff_combine(COPY(range.first), -1, COPY(get_iterator(m, range.dim)));
    index = isl_multi_aff_flat_range_product(index, isl_multi_aff_from_aff(offset));
    ranges[range_index] = make_range(scop, range.size);
  }
  Value *block = temporary_new(scop, m->result.memref->type->element, TEMPORARY_ARRAY);
  allocate_box(g, block, (Sets){ranges, 2});
  return access_new(scop, block, index);
}

void emit_microkernel(Generator g, const ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = &node->outer.domains.items[0];
  Microkernel m = {node, domain->statement, {node->block, 2}, *get_accumulator(domain->statement)};
  Dims reduction_dims = (DIM(statement_get_depth(m.statement)) - 1) & ~get_dims_in(m.result.index);
  g.scan = scan_if(&g.scan, KEEP(scop, isl_set_params(COPY(domain->instances))), nullptr);
  m.elements = collapse_dims(scop, domain->instances, reduction_dims);
  m.is_full = compute_full_condition(&m, &g.scan);
  if (m.is_full) m.padded = allocate_padded_block(&g, &m);
  copy_partial_block(&g, &m, true);

  isl_set *reduction_domain = COPY(domain->instances);
  FOR_EACH (range, m.ranges)
    reduction_domain = isl_set_eliminate(reduction_domain, isl_dim_set, range.dim, 1);
  isl_set *instances = KEEP(scop, reduction_domain);
  Generator inner = g;
  Op *loops[2];
  FOR_EACH (range, m.ranges) {
    isl_id *offset = scop_get_parameter(scop, nullptr);
    inner.scan = scan_loop(&inner.scan, offset,
                           constrain_parameter(scop, offset, make_range(scop, range.size)), 1,
                           &loops[range_index]);
    instances = fix_dim(&m, instances, range.dim,
                        aff_combine(COPY(range.first), 1, aff_from_parameter(range.first, offset)));
  }
  Access slot = access_new(
      scop, temporary_new(scop, m.result.memref->type->element, TEMPORARY_SCALAR),
      isl_multi_aff_zero(isl_space_alloc(scop->isl, 0, statement_get_depth(m.statement), 0)));
  allocate_box(&inner, slot.memref, (Sets){});
  isl_set *element = collapse_dims(scop, instances, reduction_dims);
  copy_accumulator(&inner, &m, element, slot, true);
  emit_statement(inner, statement_with_accumulator(scop, m.statement, slot), instances);
  copy_accumulator(&inner, &m, element, slot, false);
  copy_partial_block(&g, &m, false);
  widen_block(g.scan, &m, loops, reduction_domain);
}
