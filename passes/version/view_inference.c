// The coefficients of the loop counters are taken for strides, and dividing a subscript by them
// gives one subscript for each dimension. These are heuristics: a wrong guess only fails the entry
// test.
#include "passes/version/view_inference.h"
#include <math.h>
#include <stdlib.h>

// A smaller constant is the step of a strided access. A loop whose extent is unknown is taken to
// stay within rows of MIN_GUESSED_STRIDE elements or more.
enum { MIN_CONSTANT_STRIDE = 8, MIN_GUESSED_STRIDE = 32 };
// Stand-ins for unknown sizes, beside a constant row length and beside an unknown one.
enum { SMALL_SIZE = 8, LARGE_SIZE = 1 << 16 };

void free_ranges(isl_set **ranges) {
  for (int dim = 0; dim < MAX_VIEW_RANK; dim++) ranges[dim] = isl_set_free(ranges[dim]);
}

// The number of elements of dimension `dim`, if the next stride is a multiple of its own.
static Polynomial get_row_length(const Strides *strides, int dim) {
  Polynomial remainder = strides->items[dim + 1];
  Polynomial length = polynomial_divide(&remainder, strides->items[dim]);
  return remainder.count || remainder.is_invalid ? INVALID_POLYNOMIAL : length;
}

// Division puts `n - 1 - j` into the next row, at the index `-1 - j`. This moves whole rows until
// the middle iteration lies in its row. Returns false if the subscript runs over many rows.
static bool normalize_subscript(const Delinearizer *d, Polynomial length, Polynomial *subscripts) {
  if (length.is_invalid) return true;
  int64_t size = polynomial_get_degree(length) ? LARGE_SIZE : SMALL_SIZE;
  double rows = floor(estimate_polynomial(d->reader, subscripts[0], size) /
                      estimate_polynomial(d->reader, length, size));
  if (!(fabs(rows) < (size == LARGE_SIZE ? 4 : INT32_MAX))) return false;
  int64_t carry = size == LARGE_SIZE ? -(rows < 0) : (int64_t)rows;
  subscripts[0] = polynomial_add(subscripts[0], -carry, length);
  subscripts[1] = polynomial_add(subscripts[1], carry, polynomial_from_term(0, 1));
  return true;
}

static bool may_fit_row(isl_set *range, Polynomial length) {
  if (length.is_invalid || polynomial_get_degree(length)) return true;
  int64_t constant = polynomial_get_coefficient(length, 0);
  int64_t min = take_int(isl_set_dim_min_val(COPY(range), 0));
  int64_t max = take_int(isl_set_dim_max_val(COPY(range), 0));
  return (min == DYNAMIC || min >= 0) &&
         (max == DYNAMIC ? constant >= MIN_GUESSED_STRIDE : max < constant);
}

bool decompose_access(const Delinearizer *d, const Strides *strides, LinearAccess *access) {
  free_ranges(access->ranges);
  Polynomial remainder = access->subscript;
  for (int dim = strides->count - 1; dim >= 0; dim--)
    access->subscripts[dim] = polynomial_divide(&remainder, strides->items[dim]);
  if (remainder.count || remainder.is_invalid) return false;
  for (int dim = 0; dim < strides->count; dim++) {
    Polynomial length =
        dim + 1 < strides->count ? get_row_length(strides, dim) : INVALID_POLYNOMIAL;
    if (!normalize_subscript(d, length, &access->subscripts[dim]) ||
        access->subscripts[dim].is_invalid)
      return false;
    AppliedMap index = get_affine_map(d->reader, access->subscripts[dim]);
    access->ranges[dim] = compute_subscript_range(d->scop, d->reader->function, access->op, index);
    if (!access->ranges[dim] || !may_fit_row(access->ranges[dim], length)) return false;
  }
  return true;
}

static int compare_strides(const void *a, const void *b) {
  const Polynomial *left = a, *right = b;
  int64_t difference = polynomial_get_degree(*left) - polynomial_get_degree(*right);
  if (!difference) difference = left->items[0].coefficient - right->items[0].coefficient;
  if (!difference) difference = left->count - right->count;
  return (difference > 0) - (difference < 0);
}

// The coefficient of a variable, with a positive leading term.
static Polynomial get_stride_of(Polynomial subscript, Monomial variable) {
  Polynomial stride = {};
  Monomial rest;
  FOR_EACH (term, TERMS(&subscript))
    if (monomial_divide(term.monomial, variable, &rest))
      stride = polynomial_add(stride, 1, polynomial_from_term(rest, term.coefficient));
  return polynomial_add((Polynomial){}, stride.items[0].coefficient < 0 ? -1 : 1, stride);
}

typedef VEC(Polynomial) PolynomialVec;

// Appends the coefficients of the loop counters. Returns false if one of them is not invariant.
static bool collect_coefficients(const Delinearizer *d, Polynomial subscript,
                                 PolynomialVec *coefficients) {
  FOR_EACH (variable, d->reader->variables) {
    if (variable.is_invariant) continue;
    Polynomial stride = get_stride_of(subscript, variable_index + 1);
    FOR_EACH (term, TERMS(&stride))
      for (Monomial rest = term.monomial; rest; rest >>= 8)
        if (!get_variable(d->reader, rest)->is_invariant) return false;
    if (stride.count) vec_push(coefficients, stride);
  }
  return true;
}

static bool is_combination_of(const Strides *strides, Polynomial polynomial) {
  for (int dim = strides->count - 1; dim >= 0; dim--)
    if (polynomial_get_degree(polynomial_divide(&polynomial, strides->items[dim]))) return false;
  return !polynomial.count;
}

// A constant coefficient is a stride if the counters with smaller ones stay within a row.
static Strides infer_strides(const Delinearizer *d, LinearAccess *access) {
  Strides strides = {{polynomial_from_term(0, 1)}, 1};
  SCOPED PolynomialVec coefficients = {};
  collect_coefficients(d, access->subscript, &coefficients);
  if (coefficients.count)
    qsort(coefficients.items, coefficients.count, sizeof(Polynomial), compare_strides);
  FOR_EACH (stride, coefficients)
    if (polynomial_get_degree(stride) && strides.count < MAX_VIEW_RANK &&
        !is_combination_of(&strides, stride))
      strides.items[strides.count++] = stride;
  int dim = 1;
  FOR_EACH (stride, coefficients) {
    if (polynomial_get_degree(stride) || strides.count == MAX_VIEW_RANK) break;
    if (!stride_index || stride.items[0].coefficient < MIN_CONSTANT_STRIDE ||
        stride.items[0].coefficient < 2 * strides.items[dim - 1].items[0].coefficient)
      continue;
    Strides extended = strides;
    for (int i = extended.count++; i > dim; i--) extended.items[i] = extended.items[i - 1];
    extended.items[dim] = stride;
    if (!decompose_access(d, &extended, access)) continue;
    strides = extended;
    dim++;
  }
  return strides;
}

bool is_whole_subscript(const Delinearizer *d, const LinearAccess *access, NarrowValue narrow) {
  return polynomial_equal(narrow.value, polynomial_add(access->subscript, 1, d->offset));
}

static bool can_join_view(const Delinearizer *d, const Strides *strides, LinearAccess *access) {
  bool fits = decompose_access(d, strides, access);
  FOR_EACH (narrow, access->narrow_values) {
    if (!fits || is_whole_subscript(d, access, narrow)) continue;
    LinearAccess part = {access->op, narrow.value};
    fits = decompose_access(d, strides, &part);
    free_ranges(part.ranges);
  }
  return fits;
}

static void assign_view(Delinearizer *d, LinearAccess *access) {
  for (int i = 0; i < d->view_count && !access->view; i++)
    if (can_join_view(d, &d->views[i].strides, access)) access->view = &d->views[i];
  if (access->view || d->view_count == MAX_VIEWS) return;
  Strides strides = infer_strides(d, access);
  if (strides.count == 1 || !can_join_view(d, &strides, access)) return;
  access->view = &d->views[d->view_count++];
  *access->view = (View){strides, .min_width = 64};
}

static Op *get_outermost_op(const Delinearizer *d, Op *op) {
  return op_find_ancestor_in_region(op, d->reader->function->regions.items[0]);
}

// A nest that only moves along the first row may really run over all rows, as an initialization
// does. Returns false if a nest writes the memref and accesses it in several shapes.
static bool assign_nests(Delinearizer *d) {
  SCOPED_MAP multidimensional = {}, shapes = {}, written = {}, mixed = {};
  FOR_EACH (access, d->accesses)
    for (int dim = 1; access.view && dim < access.view->strides.count; dim++)
      if (access.subscripts[dim].count || !access.counter_count)
        map_add(&multidimensional, get_outermost_op(d, access.op));
  for (int i = 0; i < d->accesses.count; i++) {
    LinearAccess *access = &d->accesses.items[i];
    Op *nest = get_outermost_op(d, access->op);
    if (!map_get(&multidimensional, nest)) access->view = nullptr;
    void *shape = access->view ? (void *)access->view : d;
    if (!map_get(&shapes, nest)) map_set(&shapes, nest, shape);
    if (map_get(&shapes, nest) != shape) map_add(&mixed, nest);
    if (!access->op->results.count) map_add(&written, nest);
  }
  FOR_EACH (nest, mixed)
    if (map_get(&written, nest.key)) return false;
  return true;
}

// The positive terms that all subscripts share and that are no products of sizes, as `%first` in
// `%first + %i * %n + %j`.
static Polynomial find_common_offset(const Delinearizer *d) {
  Polynomial offset = {};
  FOR_EACH (term, TERMS(&d->accesses.items[0].subscript)) {
    bool is_offset = term.coefficient > 0 && !is_product_of_sizes(d->reader, term.monomial);
    for (Monomial rest = term.monomial; rest; rest >>= 8)
      is_offset &= get_variable(d->reader, rest)->is_invariant;
    FOR_EACH (access, d->accesses)
      is_offset &= access.subscript.is_invalid ||
                   polynomial_get_coefficient(access.subscript, term.monomial) == term.coefficient;
    if (is_offset)
      offset = polynomial_add(offset, 1, polynomial_from_term(term.monomial, term.coefficient));
  }
  return offset;
}

// The access with the most counters shows the most dimensions.
static int compare_accesses(const void *a, const void *b) {
  return ((const LinearAccess *)b)->counter_count - ((const LinearAccess *)a)->counter_count;
}

static void read_accesses(Delinearizer *d, Ops ops) {
  FOR_EACH (op, ops) {
    LinearAccess access = {op};
    access.subscript = read_linear_subscript(d->reader, op, &access.narrow_values);
    SCOPED PolynomialVec coefficients = {};
    access.subscript.is_invalid |= !collect_coefficients(d, access.subscript, &coefficients);
    access.counter_count = access.subscript.is_invalid ? -1 : coefficients.count;
    vec_push(&d->accesses, access);
  }
  qsort(d->accesses.items, d->accesses.count, sizeof(LinearAccess), compare_accesses);
  d->offset = find_common_offset(d);
  for (int i = 0; i < d->accesses.count; i++)
    d->accesses.items[i].subscript = polynomial_add(d->accesses.items[i].subscript, -1, d->offset);
}

bool infer_views(Delinearizer *d, Ops ops) {
  read_accesses(d, ops);
  for (int i = 0; i < d->accesses.count; i++)
    if (!d->accesses.items[i].subscript.is_invalid) assign_view(d, &d->accesses.items[i]);
  return assign_nests(d);
}
