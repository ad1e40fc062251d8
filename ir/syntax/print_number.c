// Numbers. A float is written with 6 digits if those read back to the same bits, else with all that
// its type needs, and in hexadecimal if it is not finite or would look like an integer.
#include "ir/syntax/printer_state.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { SHORT_DIGITS = 6, EXACT_DIGITS = 40, MAX_LEADING_ZEROS = 3 };

// d.ddd times ten to the exponent.
typedef struct {
  char digits[EXACT_DIGITS + 1];
  int count, exponent;
} Decimal;

static Decimal convert_to_decimal(double magnitude) {
  char text[2 * EXACT_DIGITS];
  snprintf(text, sizeof text, "%.*e", EXACT_DIGITS - 1, magnitude);
  Decimal decimal = {};
  const char *at = text;
  for (; *at != 'e'; at++)
    if (isdigit((unsigned char)*at)) decimal.digits[decimal.count++] = *at;
  decimal.exponent = (int)strtol(at + 1, nullptr, 10);
  return decimal;
}

// MLIR scales the value to a whole number and cuts that to about `precision` digits, going by its
// length in bits, before it rounds. So 0.7f comes out as 0.699999 and needs the long form.
static int count_digits_before_rounding(double magnitude, int decimal_exponent, int precision) {
  int exponent;
  uint64_t significand = (uint64_t)ldexp(frexp(magnitude, &exponent), 53);
  int zeros = __builtin_ctzll(significand), scale = MAX(53 - exponent - zeros, 0);
  int bits = scale ? 1 + (int)(log2l(significand >> zeros) + scale * log2l(5)) : exponent;
  int excess_bits = MAX(bits - (precision * 196 + 58) / 59, 0);
  return decimal_exponent + 1 + scale - excess_bits * 59 / 196;
}

static Decimal round_decimal(Decimal d, double magnitude, int precision) {
  int kept = magnitude ? count_digits_before_rounding(magnitude, d.exponent, precision) : 1;
  d.count = MIN(kept, precision);
  if (kept > precision && d.digits[precision] >= '5') {
    while (d.count && d.digits[d.count - 1] == '9') d.count--;
    if (!d.count) return (Decimal){"1", 1, d.exponent + 1};
    d.digits[d.count - 1]++;
  }
  while (d.count > 1 && d.digits[d.count - 1] == '0') d.count--;
  d.digits[d.count] = 0;
  return d;
}

static bool round_trips(const Decimal *d, Type *type, double magnitude) {
  char text[2 * EXACT_DIGITS]; // without a point, which strtod reads by the locale
  snprintf(text, sizeof text, "%se%d", d->digits, d->exponent - d->count + 1);
  return scalar_to_double(type, scalar_from_double(type, strtod(text, nullptr))) == magnitude;
}

static int get_full_precision(Type *type) {
  return type->kind == TYPE_F64 ? 17 : type->kind == TYPE_F32 ? 9 : type->kind == TYPE_F16 ? 5 : 4;
}

static bool add_long_form(Text *out, const char *sign, const Decimal *d, int precision) {
  int whole = d->exponent + 1, trailing_zeros = whole - d->count;
  if (trailing_zeros > MAX_LEADING_ZEROS || whole > precision || -d->exponent > MAX_LEADING_ZEROS)
    text_printf(out, "%s%c.%sE%+d", sign, d->digits[0], d->count > 1 ? d->digits + 1 : "0",
                d->exponent);
  else if (trailing_zeros >= 0)
    return false;
  else if (whole > 0)
    text_printf(out, "%s%.*s.%s", sign, whole, d->digits, d->digits + whole);
  else
    text_printf(out, "%s0.%.*s%s", sign, -whole, "000", d->digits);
  return true;
}

static bool add_decimal(Text *out, Type *type, double value) {
  const char *sign = signbit(value) ? "-" : "";
  double magnitude = fabs(value);
  Decimal exact = convert_to_decimal(magnitude), d = round_decimal(exact, magnitude, SHORT_DIGITS);
  if (round_trips(&d, type, magnitude)) {
    text_printf(out, "%s%c.%s%se%+03d", sign, d.digits[0], d.digits + 1, &"000000"[d.count - 1],
                d.exponent);
    return true;
  }
  d = round_decimal(exact, magnitude, get_full_precision(type));
  return round_trips(&d, type, magnitude) && add_long_form(out, sign, &d, get_full_precision(type));
}

bool print_scalar(Printer *p, Type *type, Scalar value) {
  if (!p->out) return false;
  if (type_is_float(type)) {
    double real = scalar_to_double(type, value);
    if (isfinite(real) && add_decimal(p->out, type, real)) return false;
    text_printf(p->out, "0x%" PRIX64, (uint64_t)value);
    return true;
  }
  if (type_is_bool(type) && type->signedness == SIGNLESS)
    print_text(p, value ? "true" : "false");
  else if (type->signedness == UNSIGNED)
    text_printf(p->out, "%" PRIu64, scalar_to_unsigned(type, value));
  else
    print_integer(p, value);
  return false;
}

void print_integer(Printer *p, int64_t value) {
  if (p->out) text_add_int(p->out, value);
}

void print_size(Printer *p, int64_t size) {
  if (size == DYNAMIC)
    print_char(p, '?');
  else
    print_integer(p, size);
}

void print_hex(Printer *p, const char *bytes, size_t size) {
  XXH128_hash_t hash;
  if (p->options.hashes_data) {
    hash = XXH3_128bits(bytes, size);
    bytes = (const char *)&hash;
    size = sizeof hash;
  }
  for (size_t i = 0; i < size; i++) {
    print_char(p, "0123456789ABCDEF"[(unsigned char)bytes[i] >> 4]);
    print_char(p, "0123456789ABCDEF"[bytes[i] & 15]);
  }
}
