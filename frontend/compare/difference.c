// Where two outcomes differ.
#include "frontend/compare/outcome.h"
#include "frontend/data/summary.h"
#include "ir/dialects/func/func.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAP_ROWS = 16, MAP_COLUMNS = 64 };

// Printed numbers have six digits.
static const double printed_precision = 1e-5;

typedef struct {
  Tolerance tolerance;
  Arena *arena;
  Difference *difference;
} Search;

static const char *copy_text(Search *s, Text *text) {
  return arena_copy(s->arena, text_get_string(text), text->size);
}

static Ints copy_ints(Search *s, Ints ints) {
  int64_t *kept = ARENA_NEW(s->arena, int64_t, ints.count + 1);
  FOR_EACH (n, ints) kept[n_index] = n;
  return (Ints){kept, ints.count};
}

static bool reals_agree(double a, double b, Tolerance tolerance, double largest) {
  if (!isfinite(a) || !isfinite(b)) return a == b || (isnan(a) && isnan(b));
  if (tolerance_is_exact(tolerance)) return false;
  return fabs(a - b) <= fmax(fmax(tolerance.absolute, tolerance.of_largest * largest),
                             tolerance.relative * fmax(fabs(a), fabs(b)));
}

static uint64_t count_ulps(Type *type, Scalar a, Scalar b) {
  uint64_t sign = scalar_get_sign_bit(type), x = a & ~sign, y = b & ~sign;
  return (a ^ b) & sign ? x + y : MAX(x, y) - MIN(x, y);
}

static bool scalars_agree(Type *type, Scalar a, Scalar b, Tolerance tolerance, double largest) {
  if (a == b || !type_is_float(type)) return a == b;
  double x = scalar_to_double(type, a), y = scalar_to_double(type, b);
  if (tolerance.ulps && isfinite(x) && isfinite(y) &&
      count_ulps(type, a, b) <= (uint64_t)tolerance.ulps)
    return true;
  return reals_agree(x, y, tolerance, largest);
}

static double get_max_magnitude(const Datum *datum) {
  Type *type = datum_get_scalar_type(datum);
  double largest = 0;
  for (int64_t i = 0, count = datum_count_scalars(datum); type_is_float(type) && i < count; i++) {
    double size = fabs(scalar_to_double(type, datum_get(datum, i)));
    if (isfinite(size)) largest = fmax(largest, size);
  }
  return largest;
}

static bool have_same_bytes(const Datum *a, const Datum *b) {
  if (!datum_is_dense(a) || !datum_is_dense(b)) return false;
  Extent x = datum_get_extent(a), y = datum_get_extent(b);
  return !memcmp(x.begin, y.begin, (size_t)(x.end - x.begin));
}

// The last dim runs across the map, and all others down it.
typedef struct {
  int64_t rows, columns, row_scale, column_scale;
  char cells[MAP_ROWS][MAP_COLUMNS];
} Grid;

static Grid make_grid(Ints shape, int64_t total) {
  Grid grid = {.columns = shape.count ? LAST(shape) : 1};
  grid.rows = total / grid.columns;
  grid.row_scale = ceil_div(grid.rows, MAP_ROWS);
  grid.column_scale = ceil_div(grid.columns, MAP_COLUMNS);
  memset(grid.cells, '.', sizeof grid.cells);
  return grid;
}

static const char *format_grid(Search *s, const Grid *grid) {
  SCOPED_TEXT text = {};
  for (int64_t row = 0; row < ceil_div(grid->rows, grid->row_scale); row++)
    text_printf(&text, "%.*s\n", (int)ceil_div(grid->columns, grid->column_scale),
                grid->cells[row]);
  if (grid->row_scale * grid->column_scale > 1)
    text_printf(&text, "(a mark stands for %lld x %lld elements)\n", (long long)grid->row_scale,
                (long long)grid->column_scale);
  return copy_text(s, &text);
}

static const char *format_element(Search *s, const Datum *datum, int64_t position) {
  SCOPED_TEXT text = {};
  if (position < 0)
    text_add_datum_type(&text, datum);
  else
    text_add_scalar(&text, datum_get_scalar_type(datum), datum_get(datum, position));
  return copy_text(s, &text);
}

static bool record_difference(Search *s, const char *subject, const Datum *a, const Datum *b,
                              int64_t position) {
  s->difference->kind = position < 0 ? DIFFERS_IN_SHAPE : DIFFERS_IN_VALUES;
  s->difference->subject = subject;
  s->difference->before = format_element(s, a, position);
  s->difference->after = format_element(s, b, position);
  return true;
}

static bool data_differ(Search *s, const char *subject, const Datum *a, const Datum *b) {
  if (a->element != b->element || !ints_equal(datum_get_shape(a), datum_get_shape(b)))
    return record_difference(s, subject, a, b, -1);
  int64_t total = datum_count_scalars(a), count = 0, first = 0;
  if (!total || have_same_bytes(a, b)) return false;
  SCOPED IntVec shape = {};
  datum_get_scalar_shape(a, &shape);
  Grid grid = make_grid(shape.span, total);
  double largest = s->tolerance.of_largest ? get_max_magnitude(a) : 0;
  for (int64_t i = 0; i < total; i++) {
    if (scalars_agree(datum_get_scalar_type(a), datum_get(a, i), datum_get(b, i), s->tolerance,
                      largest))
      continue;
    if (!count++) first = i;
    grid.cells[i / grid.columns / grid.row_scale][i % grid.columns / grid.column_scale] = '#';
  }
  if (!count) return false;
  int64_t *index = ARENA_NEW(s->arena, int64_t, shape.count + 1);
  delinearize_position(first, shape.span, index);
  *s->difference = (Difference){.index = {index, shape.count},
                                .shape = copy_ints(s, shape.span),
                                .count = count,
                                .total = total,
                                .map = total > 1 ? format_grid(s, &grid) : nullptr};
  return record_difference(s, subject, a, b, first);
}

// Takes the next line. Of a printed memref's header only the sizes are kept: where it lies and how
// is no part of the result.
static bool take_line(const char **next, const char *end, Text *line) {
  if (*next >= end) return false;
  const char *newline = memchr(*next, '\n', (size_t)(end - *next));
  line->size = 0;
  text_add_bytes(line, *next, (size_t)((newline ? newline + 1 : end) - *next));
  *next += line->size;
  char *address = strstr(text_get_string(line), "base@ = ");
  const char *sizes = address ? strstr(address, "sizes = [") : nullptr,
             *close = sizes ? strchr(sizes, ']') : nullptr;
  if (close)
    line->size = (size_t)((char *)memmove(address, sizes, (size_t)(close + 1 - sizes)) -
                          line->bytes + (close + 1 - sizes));
  return true;
}

static bool lines_agree(Text *first, Text *second, Tolerance tolerance) {
  const char *a = text_get_string(first), *b = text_get_string(second);
  const char *a_end = a + first->size, *b_end = b + second->size;
  if (!tolerance_is_exact(tolerance))
    tolerance.relative += tolerance.of_largest + printed_precision;
  while (a < a_end && b < b_end) {
    char *after_a = nullptr, *after_b = nullptr;
    double x = strtod(a, &after_a), y = strtod(b, &after_b);
    if (after_a == a || after_b == b) {
      if (*a++ != *b++) return false;
      continue;
    }
    bool is_same = after_a - a == after_b - b && !memcmp(a, b, (size_t)(after_a - a));
    if (!is_same && !reals_agree(x, y, tolerance, 1)) return false;
    a = after_a;
    b = after_b;
  }
  return a == a_end && b == b_end;
}

static const char *format_line(Search *s, bool exists, Text *line) {
  if (!exists) return "(nothing)";
  return arena_copy(s->arena, text_get_string(line),
                    line->size - (line->bytes[line->size - 1] == '\n'));
}

static bool outputs_differ(Search *s, const Outcome *before, const Outcome *after) {
  SCOPED_TEXT a = {};
  SCOPED_TEXT b = {};
  const char *next_a = before->output, *next_b = after->output;
  Difference found = {DIFFERS_IN_OUTPUT, .subject = "printed output"};
  for (;; found.total++) {
    bool has_a = take_line(&next_a, before->output + before->output_size, &a);
    bool has_b = take_line(&next_b, after->output + after->output_size, &b);
    if (!has_a && !has_b) break;
    if ((has_a && has_b && lines_agree(&a, &b, s->tolerance)) || found.count++) continue;
    found.index = copy_ints(s, INTS(found.total + 1));
    found.before = format_line(s, has_a, &a);
    found.after = format_line(s, has_b, &b);
  }
  if (found.count) *s->difference = found;
  return found.count;
}

bool find_difference(Op *function, const Outcome *before, const Outcome *after, Tolerance tolerance,
                     Arena *arena, Difference *difference) {
  Search s = {tolerance, arena, difference};
  Context *ctx = op_get_context(function);
  for (int i = 0; i < before->results.count; i++)
    if (data_differ(&s, intern_printf(ctx, "result %d", i), &before->results.items[i],
                    &after->results.items[i]))
      return true;
  FOR_EACH (type, func_get_type(function)->inputs)
    if (type->kind == TYPE_MEMREF &&
        data_differ(&s, get_argument_name(function, type_index),
                    &before->arguments.items[type_index], &after->arguments.items[type_index]))
      return true;
  SCOPED_MAP globals = {};
  for (int i = 0; i < after->globals.count; i++)
    map_set(&globals, after->globals.items[i].name, &after->globals.items[i].value);
  FOR_EACH (global, before->globals) {
    const Datum *other = map_get(&globals, global.name);
    if (other &&
        data_differ(&s, intern_printf(ctx, "global @%s", global.name), &global.value, other))
      return true;
  }
  return outputs_differ(&s, before, after);
}
