#include "passes/schedule/primitives.h"
#include "passes/schedule/encoding.h"

static void *free_tree(void *tree) {
  map_free(&((ScheduleTree *)tree)->nodes);
  module_free(((ScheduleTree *)tree)->module);
  return nullptr;
}

Cursor create_schedule_tree(SchedulingProblem problem) {
  Module *module = module_new(op_get_context(problem.scop->first));
  ScheduleTree *tree = ARENA_NEW(&problem.scop->arena, ScheduleTree, 1);
  *tree = (ScheduleTree){module,
                         op_create(module, &(OpState){&schedule_nest, problem.scop->first->loc}),
                         problem, create_root_scope(problem)};
  scop_keep(problem.scop, (OwnedObject){tree, free_tree});
  return (Cursor){tree, region_add_block(tree->root->regions.items[0], NO_TYPES), nullptr,
                  tree->scope};
}

void rewind_cursor(const Cursor *cursor) {
  while (cursor->block->last != cursor->last) op_erase(cursor->block->last);
}

Cursor begin_subtree(const Cursor *cursor) {
  return (Cursor){cursor->tree, block_new(cursor->tree->module, NO_TYPES), nullptr, cursor->scope};
}

void attach_subtree(const Cursor *cursor, const Cursor *subtree) {
  FOR_OPS (op, subtree->block) op_insert(op, cursor->block, nullptr);
}

static Context *get_context(const Cursor *cursor) { return cursor->tree->module->ctx; }

// Leaves out the attributes that are null.
static Op *create_node(const Cursor *cursor, const OpDef *def, NamedAttrs attrs) {
  Op *op = op_create(cursor->tree->module, &(OpState){def, cursor->tree->root->loc});
  FOR_EACH (attr, attrs)
    if (attr.value) op_set_attr(op, attr.name, attr.value);
  return op;
}
#define APPEND(cursor, problem, def, ...) \
  append_node(cursor, problem, create_node(cursor, &(def), NAMED_ATTRS(__VA_ARGS__)))

static Attr *encode_flag(const Cursor *cursor, bool is_set) {
  return is_set ? attr_get_unit(get_context(cursor)) : nullptr;
}

// Null below `min`.
static Attr *encode_count(const Cursor *cursor, int64_t count, int64_t min) {
  return count < min ? nullptr : attr_get_i64(get_context(cursor), count);
}

static void allocate_temporary(Cursor *cursor, SchedulingProblem problem, Value *temporary) {
  APPEND(cursor, problem, schedule_allocate, {"array", encode_array(cursor->scope, temporary)});
}

const ScheduleNode *append_node(Cursor *cursor, SchedulingProblem problem, Op *op) {
  ScheduleNode *node = ARENA_NEW(&problem.scop->arena, ScheduleNode, 1);
  *node = expand_node(op, cursor->scope, problem);
  SCOPED ValueVec shared = {};
  collect_shared_temporaries(node, &shared);
  FOR_EACH (temporary, shared) allocate_temporary(cursor, problem, temporary);
  if (shared.count && node->temporaries.count)
    *node = expand_node(op, cursor->scope, problem);
  else if (shared.count)
    node->scope.allocations = cursor->scope.allocations;
  op_insert(op, cursor->block, nullptr);
  map_set(&cursor->tree->nodes, op, node);
  cursor->last = op;
  cursor->scope = node->scope;
  return node;
}

Cursor enter_region(const Cursor *cursor, const ScheduleNode *node, int region) {
  return (Cursor){cursor->tree, region_add_block(node->op->regions.items[region], NO_TYPES),
                  nullptr, node->scope};
}

isl_aff *get_tile_start(const Cursor *cursor, const Statement *statement) {
  Scop *scop = cursor->tree->problem.scop;
  return KEEP(scop, aff_from_parameter(statement_get_constant(scop, statement, 0),
                                       LAST(cursor->scope.symbols)));
}

SchedulingProblem tile_band(Cursor *cursor, SchedulingProblem problem, PartialSchedule schedule,
                            int64_t size) {
  if (!problem.domains.count) return problem;
  Attr *axis = encode_axis(cursor->scope, problem, schedule);
  return APPEND(cursor, problem, *(size > 1 ? &schedule_tile : &schedule_loop), {"axis", axis},
                {"size", encode_count(cursor, size, 2)})
      ->inner;
}

SchedulingProblem tile_dim(Cursor *cursor, SchedulingProblem problem, int dim, int64_t size) {
  return tile_band(cursor, problem, schedule_from_dim(problem, dim), size);
}

SchedulingProblem tile_axis(Cursor *cursor, SchedulingProblem problem, Axis axis, int64_t size) {
  return tile_band(cursor, problem, schedule_from_axis(problem, axis), size);
}

SchedulingProblem unroll_and_jam(Cursor *cursor, SchedulingProblem problem,
                                 PartialSchedule schedule, int64_t factor) {
  if (!problem.domains.count) return problem;
  return APPEND(cursor, problem, schedule_loop,
                {"axis", encode_axis(cursor->scope, problem, schedule)},
                {"jam", encode_count(cursor, factor, 2)})
      ->inner;
}

SchedulingProblem vectorize_band(Cursor *cursor, SchedulingProblem problem,
                                 PartialSchedule schedule, VectorSpec spec) {
  if (!problem.domains.count) return problem;
  return APPEND(cursor, problem, schedule_vectorize,
                {"axis", encode_axis(cursor->scope, problem, schedule)},
                {"lanes", encode_count(cursor, spec.lanes, 1)},
                {"unroll", encode_count(cursor, spec.unroll_factor, 2)},
                {"overlap", encode_count(cursor, spec.overlap_factor, 1)},
                {"reduction", encode_flag(cursor, spec.is_reduction)})
      ->inner;
}

static Op *create_tiled_node(const Cursor *cursor, SchedulingProblem problem, const OpDef *def,
                             TileSpecs tiles) {
  SCOPED AttrVec axes = {};
  SCOPED IntVec sizes = {};
  FOR_EACH (tile, tiles) {
    vec_push(&axes, encode_axis(cursor->scope, problem, tile.schedule));
    vec_push(&sizes, tile.size);
  }
  Context *ctx = get_context(cursor);
  return create_node(cursor, def,
                     NAMED_ATTRS({"axes", attr_get_array(ctx, axes.span)},
                                 {"sizes", attr_get_list(ctx, 64, sizes.span)}));
}

SchedulingProblem parallelize_band(Cursor *cursor, SchedulingProblem problem, TileSpecs tiles,
                                   ParallelSpec spec) {
  if (!problem.domains.count) return problem;
  Op *op = create_tiled_node(cursor, problem, &schedule_parallel, tiles);
  SCOPED IntVec units = {};
  bool has_units = false;
  FOR_EACH (tile, tiles) {
    vec_push(&units, tile.unit);
    has_units |= tile.unit > 0;
  }
  if (has_units) op_set_attr(op, "units", attr_get_list(get_context(cursor), 64, units.span));
  if (spec.min_volume)
    op_set_attr(op, "min_volume", attr_get_i64(get_context(cursor), spec.min_volume));
  if (has_units || CONTAINS(op_get_ints(op, "sizes"), 0))
    op_set_attr(op, "chunks", encode_count(cursor, spec.chunk_count, 1));
  op_set_attr(op, "dynamic", encode_flag(cursor, spec.is_dynamic));
  return append_node(cursor, problem, op)->inner;
}

SchedulingProblem parallelize_wavefront(Cursor *cursor, SchedulingProblem problem, TileSpec rows,
                                        TileSpec columns) {
  if (!problem.domains.count) return problem;
  return append_node(
             cursor, problem,
             create_tiled_node(cursor, problem, &schedule_wavefront, TILE_SPECS(rows, columns)))
      ->inner;
}

SchedulingProblem tile_overlapped(Cursor *cursor, SchedulingProblem problem, TileSpec tile,
                                  SchedulingProblem needed, bool is_parallel) {
  Scop *scop = problem.scop;
  Op *op =
      is_parallel
          ? create_tiled_node(cursor, problem, &schedule_parallel, TILE_SPECS(tile))
          : create_node(cursor, &schedule_tile,
                        NAMED_ATTRS({"axis", encode_axis(cursor->scope, problem, tile.schedule)},
                                    {"size", encode_count(cursor, tile.size, 1)}));
  Scope inside = cursor->scope;
  APPEND_TO_SPAN(scop, inside.symbols, tile.start);
  SCOPED NamedAttrVec subsets = {};
  FOR_EACH (domain, problem.domains) {
    int position = find_domain(needed, domain.name);
    if (!tile.schedule[domain_index] && position >= 0)
      vec_push(&subsets,
               (NamedAttr){domain.name, encode_subset(scop, inside, &domain,
                                                      needed.domains.items[position].instances)});
  }
  op_set_attr(op, "recompute", attr_get_dict(get_context(cursor), subsets.span));
  return append_node(cursor, problem, op)->inner;
}

SchedulingProblem split_index_sets(Cursor *cursor, SchedulingProblem problem,
                                   const Subsets *subsets, int count, SchedulingProblem *parts) {
  Scop *scop = problem.scop;
  Context *ctx = get_context(cursor);
  SchedulingProblem split = problem;
  SCOPED IntVec owners = {}; // for each resulting domain, its list
  FOR_EACH (domain, problem.domains) {
    SCOPED VEC(isl_set *) convex = {};
    for (int list = 0; list < count; list++) {
      isl_set *set = subsets[list][domain_index];
      if (set && set != domain.instances)
        set = KEEP(scop, isl_set_intersect(COPY(set), COPY(domain.instances)));
      FOR_EACH (part, set ? split_into_convex_parts(scop, set) : (Sets){}) {
        vec_push(&convex, part);
        vec_push(&owners, list);
      }
    }
    if (convex.count == 1) continue;
    SCOPED AttrVec sets = {};
    FOR_EACH (part, convex) vec_push(&sets, encode_subset(scop, cursor->scope, &domain, part));
    split = APPEND(cursor, split, schedule_split, {"statement", attr_get_string(ctx, domain.name)},
                   {"sets", attr_get_array(ctx, sets.span)})
                ->inner;
  }
  for (int list = 0; list < count; list++) {
    bool *is_member = PER_DOMAIN(split, bool);
    for (int i = 0; i < MIN(split.domains.count, owners.count); i++)
      is_member[i] = owners.items[i] == list;
    parts[list] = problem_get_subset(split, is_member);
  }
  return split;
}

Cursor distribute_statements(Cursor *cursor, SchedulingProblem *problem, SchedulingProblem first) {
  if (!first.domains.count) return begin_subtree(cursor);
  if (first.domains.count == problem->domains.count) {
    *problem = (SchedulingProblem){first.scop};
    return *cursor;
  }
  const ScheduleNode *node =
      APPEND(cursor, *problem, schedule_distribute, {"statements", encode_statements(first)});
  *problem = node->inner;
  return enter_region(cursor, node, 0);
}

void allocate_temporaries(Cursor *cursor, SchedulingProblem problem) {
  SCOPED ValueVec temporaries = {};
  collect_unallocated(cursor->scope, problem, &temporaries);
  FOR_EACH (temporary, temporaries) allocate_temporary(cursor, problem, temporary);
}

SchedulingProblem promote_accumulator(Cursor *cursor, SchedulingProblem problem) {
  return APPEND(cursor, problem, schedule_promote, {})->inner;
}

const ScheduleNode *cache_array(Cursor *cursor, SchedulingProblem problem, Value *memref,
                                isl_multi_aff *layout) {
  return APPEND(cursor, problem, schedule_cache, {"array", encode_array(cursor->scope, memref)},
                {"layout", layout ? encode_layout(problem.scop, layout) : nullptr});
}

SchedulingProblem snapshot_operand(Cursor *cursor, SchedulingProblem problem,
                                   SchedulingProblem readers, int operand) {
  if (!readers.domains.count) return problem;
  return APPEND(cursor, problem, schedule_snapshot, {"statements", encode_statements(readers)},
                {"operand", encode_count(cursor, operand, 0)})
      ->inner;
}

static Attr *encode_dim(const Cursor *cursor, SchedulingProblem problem, int dim) {
  return encode_axis(cursor->scope, problem, schedule_from_axis(problem, &dim));
}

const ScheduleNode *pack_operands(Cursor *cursor, SchedulingProblem problem, int dim, int64_t size,
                                  int invariant_dim, bool is_row_major) {
  return APPEND(cursor, problem, schedule_pack, {"axis", encode_dim(cursor, problem, dim)},
                {"size", encode_count(cursor, size, 1)},
                {"invariant", encode_dim(cursor, problem, invariant_dim)},
                {"row_major", encode_flag(cursor, is_row_major)});
}

void append_microkernel(Cursor *cursor, SchedulingProblem problem, MicrokernelSpec spec) {
  if (!problem.domains.count) return;
  Op *op =
      create_tiled_node(cursor, problem, &schedule_microkernel,
                        TILE_SPECS({schedule_from_axis(problem, &spec.row_dim), spec.rows},
                                   {schedule_from_axis(problem, &spec.column_dim), spec.columns}));
  op_set_attr(op, "lanes", encode_count(cursor, spec.lanes, 1));
  op_set_attr(op, "unroll", encode_count(cursor, spec.unroll_factor, 2));
  op_set_attr(op, "prefetch", encode_flag(cursor, spec.prefetches));
  append_node(cursor, problem, op);
}
