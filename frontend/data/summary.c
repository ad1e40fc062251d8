#include "frontend/data/summary.h"
#include "ir/syntax/printer.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_FULLY_SHOWN = 12, PREFIX_LENGTH = 4, DOUBLE_DIGITS = 17, PLAIN_DIGITS = 6 };

void text_add_scalar(Text *text, Type *type, Scalar value) {
  if (type_is_bool(type)) {
    text_add(text, value ? "true" : "false");
  } else if (type_is_float(type)) {
    char digits[32];
    double real = scalar_to_double(type, value);
    for (int precision = PLAIN_DIGITS; precision <= DOUBLE_DIGITS; precision++) {
      snprintf(digits, sizeof digits, "%.*g", precision, isnan(real) ? NAN : real);
      if (scalar_from_double(type, strtod(digits, nullptr)) == value) break;
    }
    text_add(text, digits);
  } else if (type->signedness == UNSIGNED) {
    text_printf(text, "%" PRIu64, scalar_to_unsigned(type, value));
  } else {
    text_add_int(text, value);
  }
}

void datum_get_scalar_shape(const Datum *datum, IntVec *shape) {
  vec_append(shape, datum_get_shape(datum));
  vec_append(shape, datum->element->shape);
}

void text_add_datum_type(Text *text, const Datum *datum) {
  SCOPED IntVec shape = {};
  datum_get_scalar_shape(datum, &shape);
  FOR_EACH (size, shape) text_printf(text, "%" PRId64 "x", size);
  text_add(text, type_to_text(datum_get_scalar_type(datum)));
}

static double to_double(Type *type, Scalar value) {
  if (type_is_float(type)) return scalar_to_double(type, value);
  bool is_unsigned = type_is_bool(type) || type->signedness == UNSIGNED;
  return is_unsigned ? (double)scalar_to_unsigned(type, value) : (double)value;
}

static void add_statistics(Text *text, const Datum *datum) {
  double min = INFINITY, max = -INFINITY, sum = 0;
  int64_t count = datum_count_scalars(datum), nans = 0;
  for (int64_t i = 0; i < count; i++) {
    double value = to_double(datum_get_scalar_type(datum), datum_get(datum, i));
    min = fmin(min, value);
    max = fmax(max, value);
    nans += isnan(value) != 0;
    sum += isnan(value) ? 0 : value;
  }
  if (nans < count)
    text_printf(text, ", min %g, max %g, mean %g", min, max, sum / (double)(count - nans));
  if (nans) text_printf(text, ", %" PRId64 " NaN", nans);
}

void text_add_summary(Text *text, const Datum *datum) {
  int64_t count = datum_count_scalars(datum);
  bool is_array = datum->rank || datum->element->kind == TYPE_VECTOR;
  text_add_datum_type(text, datum);
  text_add(text, is_array ? " [" : " ");
  for (int64_t i = 0; i < (count <= MAX_FULLY_SHOWN ? count : PREFIX_LENGTH); i++) {
    if (i) text_add(text, ", ");
    text_add_scalar(text, datum_get_scalar_type(datum), datum_get(datum, i));
  }
  if (is_array) text_add(text, count <= MAX_FULLY_SHOWN ? "]" : ", ...]");
  if (count > MAX_FULLY_SHOWN) add_statistics(text, datum);
}
