// A convex set of the instances of one statement, and its geometry. The loops that are open around
// it appear as parameters. All of it lives as long as the scop.
#pragma once
#include "passes/analysis/scop.h"

// A set of a statement's dimensions.
typedef uint32_t Dims;
#define DIM(position) ((Dims)1 << (position))
// Binds `dim` to each member of `dims`, from the outermost.
#define FOR_DIMS(dim, dims) \
  for (int dim##_rest = (int)(dims), dim; dim##_rest && (dim = __builtin_ctz(dim##_rest), 1); \
       dim##_rest &= dim##_rest - 1)
enum { MAX_DEPTH = 16, ASSUMED_EXTENT = 1024 };

typedef struct {
  const char *name; // interned, and unique within a problem: "S1", or "S1.0" for a part of that
  Statement *statement;
  isl_set *instances;
  int64_t *extents; // the cache of get_extent
} StatementDomain;

StatementDomain domain_new(Scop *scop, const char *name, Statement *statement, isl_set *instances);

// The maximum number of values that a dimension takes at once; ASSUMED_EXTENT if it is unbounded.
int64_t get_extent(const StatementDomain *domain, int dim);
// The free dimensions whose extent is unbounded.
Dims get_dynamic_dims(const StatementDomain *domain);
// The product of the extents of `dims`.
double multiply_extents(const StatementDomain *domain, Dims dims);
// The product of all extents.
double get_volume(const StatementDomain *domain);
// The dimensions that still need loops.
Dims get_free_dims(const StatementDomain *domain);
// The free dimensions along which the domain updates the same element.
Dims get_reduction_dims(const StatementDomain *domain);
// The dimensions that a function depends on.
Dims get_dims_in(isl_multi_aff *function);
// The free ones among them.
Dims get_free_dims_in(const StatementDomain *domain, isl_aff *function);
// Whether the range of `dims` depends on the other dimensions, as in a triangle.
bool is_non_rectangular(const StatementDomain *domain, Dims dims);
// The projection of `set` along `dims`, which are then 0.
isl_set *collapse_dims(Scop *scop, isl_set *set, Dims dims);
// The values that each dimension of `set` takes.
Sets project_dims(Scop *scop, isl_set *set);
// The set of one dimension from 0 to `count - 1`.
isl_set *make_range(Scop *scop, int64_t count);
