// The nodes that open loops. Each binds a parameter to the start of its tile, so that what is
// inside is again a problem, with only the dependences that the loop does not carry.
#include "passes/schedule/expand.h"

static isl_aff *subtract_parameter(isl_aff *aff, isl_id *parameter) {
  return aff_combine(aff_from_parameter(aff, parameter), -1, COPY(aff));
}

// The instances of one domain that lie within the tile.
static isl_set *select_tile(const TileSpec *tile, int domain) {
  isl_aff *offset = subtract_parameter(tile->schedule[domain], tile->start);
  if (!tile->chunk) return aff_get_range_set(offset, tile->size);
  isl_set *before_end = aff_get_nonnegative_set(
      aff_add_constant(isl_aff_neg(subtract_parameter(offset, tile->chunk)), -1));
  return isl_set_intersect(tile->max_chunk == DYNAMIC ? aff_get_nonnegative_set(offset)
                                                      : aff_get_range_set(offset, tile->max_chunk),
                           before_end);
}

// False if a division in `subscript` has a dividend that spans more than its divisor.
static bool may_be_one_block(Scop *scop, const StatementDomain *domain, isl_aff *subscript) {
  for (int i = 0; i < isl_aff_dim(subscript, isl_dim_div); i++) {
    isl_aff *quotient = KEEP(scop, isl_aff_get_div(subscript, i));
    Dims dims = 0;
    for (int dim = 0; dim < statement_get_depth(domain->statement); dim++)
      if (isl_aff_involves_dims(quotient, isl_dim_in, dim, 1) == isl_bool_true) dims |= DIM(dim);
    if (__builtin_popcount(dims) == 1 &&
        get_extent(domain, __builtin_ctz(dims)) > take_int(isl_aff_get_denominator_val(quotient)))
      return false;
  }
  return true;
}

// Once a loop fixes the block of a packed operand, its subscripts need no division.
static Statement *simplify_packed_accesses(Scop *scop, const StatementDomain *domain) {
  Statement *statement = domain->statement;
  FOR_EACH (access, domain->statement->accesses) {
    if (!access.index || !is_packed(access.memref) ||
        isl_multi_aff_involves_locals(access.index) != isl_bool_true)
      continue;
    isl_multi_aff *index = COPY(access.index);
    for (int i = 0; i < isl_multi_aff_size(index); i++) {
      isl_aff *subscript = KEEP(scop, isl_multi_aff_get_at(index, i));
      if (isl_aff_involves_locals(subscript) != isl_bool_true ||
          !may_be_one_block(scop, domain, subscript))
        continue;
      // Unlike isl_aff_gist, this aligns the parameters.
      isl_multi_aff *gist = KEEP(scop, isl_multi_aff_gist(isl_multi_aff_from_aff(COPY(subscript)),
                                                          COPY(domain->instances)));
      index = isl_multi_aff_set_at(index, i, isl_multi_aff_get_at(gist, 0));
    }
    if (isl_multi_aff_involves_locals(KEEP(scop, index)) != isl_bool_false) continue;
    if (statement == domain->statement) statement = statement_clone(scop, statement);
    access_redirect(scop, &statement->accesses.items[access_index], access.memref, COPY(index));
  }
  return statement;
}

static SchedulingProblem select_instances(SchedulingProblem problem, isl_set *const *sets) {
  problem = problem_select(problem, sets);
  for (StatementDomain *d = problem.domains.items;
       d < problem.domains.items + problem.domains.count; d++)
    d->statement = simplify_packed_accesses(problem.scop, d);
  return problem;
}

SchedulingProblem restrict_to_tile(SchedulingProblem problem, TileSpec *tile) {
  if (!tile->start) tile->start = scop_get_parameter(problem.scop, nullptr);
  isl_set **sets = PER_DOMAIN(problem, isl_set *);
  for (int i = 0; i < problem.domains.count; i++)
    sets[i] = KEEP(problem.scop, select_tile(tile, i));
  return select_instances(problem, sets);
}

static isl_id *bind_symbol(ScheduleNode *node) {
  isl_id *symbol = scop_get_parameter(node->outer.scop, nullptr);
  APPEND_TO_SPAN(node->outer.scop, node->scope.symbols, symbol);
  return symbol;
}

// Decodes all axes before any binds a symbol, so that none can refer to another.
static void decode_tiles(ScheduleNode *node) {
  Op *op = node->op;
  Attr *axis = op_get_attr(op, "axis");
  Attrs axes = axis ? (Attrs){&axis, 1} : op_get_attr(op, "axes")->elements;
  node->tiles = (TileSpecs){ARENA_NEW(&node->outer.scop->arena, TileSpec, axes.count), axes.count};
  FOR_EACH (one, axes) {
    TileSpec *tile = &node->tiles.items[one_index];
    tile->schedule = decode_axis(node, one, op_get_attr(op, "recompute"));
    tile->size = axis ? MAX(op_get_int(op, "size"), 1) : op_get_ints(op, "sizes").items[one_index];
    if (op_get_attr(op, "units")) tile->unit = op_get_ints(op, "units").items[one_index];
    if (op_get_attr(op, "aligned"))
      *tile = (TileSpec){divide_schedule(node->outer, tile->schedule, tile->size), 1};
  }
}

static void bind_tile(ScheduleNode *node, TileSpec *tile) {
  tile->start = bind_symbol(node);
  if (tile->size && !tile->unit) return;
  tile->chunk = bind_symbol(node);
  tile->unit = tile->unit ?: CHUNK_UNIT;
  tile->max_chunk = tile->size;
  if (tile->size) return;
  int64_t extent = set_extent(compute_schedule_range(node->outer, tile->schedule), 0);
  tile->max_chunk =
      extent == DYNAMIC
          ? DYNAMIC
          : ceil_div(MAX(extent, 1), op_get_int(node->op, "chunks") * tile->unit) * tile->unit;
}

void expand_loop(ScheduleNode *node) {
  Op *op = node->op;
  Scop *scop = node->outer.scop;
  decode_tiles(node);
  if (scop_has_failed(scop)) return;
  for (int i = 0; i < node->tiles.count; i++) bind_tile(node, &node->tiles.items[i]);
  Attr *recompute = op_get_attr(op, "recompute");
  isl_set **sets = PER_DOMAIN(node->outer, isl_set *);
  FOR_EACH (domain, node->outer.domains) {
    Attr *subset = recompute ? attrs_find(recompute->entries, domain.name) : nullptr;
    isl_set **set = &sets[domain_index];
    FOR_EACH (tile, node->tiles) {
      if (!tile.schedule[domain_index] != !node->tiles.items[0].schedule[domain_index] ||
          (subset && tile.schedule[domain_index]))
        reject_schedule(scop, op, "needs %s either on all its axes or recomputed", domain.name);
      if (!tile.schedule[domain_index]) continue;
      isl_set *within = select_tile(&tile, domain_index);
      *set = KEEP(scop, *set ? isl_set_intersect(within, COPY(*set)) : within);
    }
    if (subset) *set = decode_subset(node, &domain, subset);
  }
  node->inner = select_instances(node->outer, sets);
  node->scope.is_parallel |= op_is(op, &schedule_parallel);
  node->scope.is_vectorized |= op_is(op, &schedule_vectorize);
  node->scope.replication *=
      MAX(MAX(op_get_int(op, "unroll"), op_get_int(op, "jam")), MAX(op_get_int(op, "overlap"), 1));
}

// The first symbol is the number of the diagonal, and the second that of the row of tiles.
void expand_wavefront(ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  decode_tiles(node);
  if (scop_has_failed(scop)) return;
  TileSpec *rows = &node->tiles.items[0], *columns = &node->tiles.items[1];
  isl_id *diagonal = columns->start = bind_symbol(node), *row = rows->start = bind_symbol(node);
  isl_set **sets = PER_DOMAIN(node->outer, isl_set *);
  for (int i = 0; i < node->outer.domains.count; i++) {
    isl_aff *down = aff_from_parameter(rows->schedule[i], row),
            *across = aff_combine(COPY(down), -1, aff_from_parameter(down, diagonal));
    sets[i] = KEEP(
        scop,
        isl_set_intersect(
            aff_get_range_set(aff_combine(down, -rows->size, COPY(rows->schedule[i])), rows->size),
            aff_get_range_set(aff_combine(across, -columns->size, COPY(columns->schedule[i])),
                              columns->size)));
  }
  node->inner = select_instances(node->outer, sets);
  node->scope.is_parallel = true;
}
