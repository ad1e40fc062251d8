#include "passes/schedule/domain.h"
#include "passes/schedule/statement.h"

StatementDomain domain_new(Scop *scop, const char *name, Statement *statement, isl_set *instances) {
  return (StatementDomain){name, statement, instances,
                           ARENA_NEW(&scop->arena, int64_t, statement_get_depth(statement))};
}

int64_t get_extent(const StatementDomain *domain, int dim) {
  if (!domain->extents[dim]) {
    int64_t extent = set_extent(domain->instances, dim);
    domain->extents[dim] = extent == DYNAMIC ? ASSUMED_EXTENT : MAX(extent, 1);
  }
  return domain->extents[dim];
}

Dims get_dynamic_dims(const StatementDomain *domain) {
  Dims dims = 0;
  FOR_DIMS (dim, get_free_dims(domain))
    if (get_extent(domain, dim) == ASSUMED_EXTENT && set_extent(domain->instances, dim) == DYNAMIC)
      dims |= DIM(dim);
  return dims;
}

double multiply_extents(const StatementDomain *domain, Dims dims) {
  double product = 1;
  FOR_DIMS (dim, dims) product *= (double)get_extent(domain, dim);
  return product;
}

double get_volume(const StatementDomain *domain) {
  return multiply_extents(domain, DIM(statement_get_depth(domain->statement)) - 1);
}

Dims get_free_dims(const StatementDomain *domain) {
  Dims dims = 0;
  for (int dim = 0; dim < statement_get_depth(domain->statement); dim++)
    if (get_extent(domain, dim) > 1) dims |= DIM(dim);
  return dims;
}

Dims get_reduction_dims(const StatementDomain *domain) {
  const Access *accumulator = get_accumulator(domain->statement);
  return accumulator ? get_free_dims(domain) & ~get_dims_in(accumulator->index) : 0;
}

Dims get_dims_in(isl_multi_aff *function) {
  Dims dims = 0;
  for (int dim = 0; dim < isl_multi_aff_dim(function, isl_dim_in); dim++)
    if (isl_multi_aff_involves_dims(function, isl_dim_in, dim, 1) != isl_bool_false)
      dims |= DIM(dim);
  return dims;
}

Dims get_free_dims_in(const StatementDomain *domain, isl_aff *function) {
  isl_multi_aff *functions = isl_multi_aff_from_aff(COPY(function));
  Dims dims = get_dims_in(functions) & get_free_dims(domain);
  isl_multi_aff_free(functions);
  return dims;
}

static isl_set *eliminate_dims(isl_set *set, Dims dims) {
  FOR_DIMS (dim, dims) set = isl_set_eliminate(set, isl_dim_set, dim, 1);
  return set;
}

bool is_non_rectangular(const StatementDomain *domain, Dims dims) {
  Dims others = get_free_dims(domain) & ~dims;
  if (!others) return false;
  isl_set *product = isl_set_intersect(eliminate_dims(COPY(domain->instances), dims),
                                       eliminate_dims(COPY(domain->instances), others));
  bool is_box = isl_set_is_subset(product, domain->instances) == isl_bool_true;
  isl_set_free(product);
  return !is_box;
}

isl_set *collapse_dims(Scop *scop, isl_set *set, Dims dims) {
  set = eliminate_dims(COPY(set), dims);
  FOR_DIMS (dim, dims) set = isl_set_fix_si(set, isl_dim_set, dim, 0);
  return KEEP(scop, set);
}

Sets project_dims(Scop *scop, isl_set *set) {
  int rank = MAX(isl_set_dim(set, isl_dim_set), 0);
  Sets ranges = {ARENA_NEW(&scop->arena, isl_set *, rank), rank};
  for (int i = 0; i < rank; i++)
    ranges.items[i] = KEEP(
        scop, isl_set_project_out(isl_set_project_out(COPY(set), isl_dim_set, i + 1, rank - i - 1),
                                  isl_dim_set, 0, i));
  return ranges;
}

isl_set *make_range(Scop *scop, int64_t count) {
  return KEEP(scop,
              isl_set_upper_bound_si(isl_set_nat_universe(isl_space_set_alloc(scop->isl, 0, 1)),
                                     isl_dim_set, 0, (int)count - 1));
}
