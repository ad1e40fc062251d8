#include "ir/affine/interval.h"

typedef __int128 Wide;

static Wide widen_endpoint(int64_t end) { return end; }
static bool is_open(int64_t end) { return end == INT64_MIN || end == INT64_MAX; }
static int64_t saturate_endpoint(Wide n) { return (int64_t)MAX(MIN(n, INT64_MAX), INT64_MIN); }

// A closed end that does not fit would wrap around, so nothing is known then.
static Interval make_closed_or_any(Wide low, Wide high, int64_t divisor) {
  if (low >= INT64_MAX || high <= INT64_MIN) return ANY_INTEGER;
  return (Interval){saturate_endpoint(low), saturate_endpoint(high), MAX(divisor, 1)};
}

static int64_t get_exact_divisor(Interval a) { return a.low == a.high ? gcd(a.low, 0) : a.divisor; }

static Interval interval_add(Interval a, Interval b) {
  return make_closed_or_any(
      is_open(a.low) || is_open(b.low) ? INT64_MIN : widen_endpoint(a.low) + b.low,
      is_open(a.high) || is_open(b.high) ? INT64_MAX : widen_endpoint(a.high) + b.high,
      gcd(get_exact_divisor(a), get_exact_divisor(b)));
}

// An open end stays open unless it is multiplied by zero.
static Wide multiply_endpoints(int64_t a, int64_t b) {
  if (!a || !b || !(is_open(a) || is_open(b))) return widen_endpoint(a) * b;
  return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
}

static Interval interval_mul(Interval a, Interval b) {
  Wide p = multiply_endpoints(a.low, b.low), q = multiply_endpoints(a.low, b.high);
  Wide r = multiply_endpoints(a.high, b.low), s = multiply_endpoints(a.high, b.high);
  Wide divisor = widen_endpoint(get_exact_divisor(a)) * get_exact_divisor(b);
  return make_closed_or_any(MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s)),
                            divisor > INT64_MAX ? 1 : (int64_t)divisor);
}

static Interval interval_mod(Interval a, Interval b) {
  if (b.low == b.high && !is_open(a.low) && !is_open(a.high) &&
      floor_div(a.low, b.low) == floor_div(a.high, b.low))
    return (Interval){floor_mod(a.low, b.low), floor_mod(a.high, b.low), gcd(a.divisor, b.low)};
  int64_t divisor = gcd(a.divisor, get_exact_divisor(b));
  int64_t high = is_open(b.high) ? b.high : b.high - (b.low == b.high ? divisor : 1);
  return (Interval){0, a.low >= 0 ? MIN(high, a.high) : high, divisor};
}

static Interval interval_div(int64_t (*divide)(int64_t, int64_t), Interval a, Interval b) {
  return (Interval){is_open(a.low) ? a.low : MIN(divide(a.low, b.low), divide(a.low, b.high)),
                    is_open(a.high) ? a.high : MAX(divide(a.high, b.low), divide(a.high, b.high)),
                    b.low == b.high && a.divisor % b.low == 0 ? a.divisor / b.low : 1};
}

Interval interval_combine(ExprKind kind, Interval a, Interval b) {
  if (kind == EXPR_ADD) return interval_add(a, b);
  if (kind == EXPR_MUL) return interval_mul(a, b);
  if (b.high < 1) return ANY_INTEGER;
  b.low = MAX(b.low, 1); // any other divisor is undefined
  if (kind == EXPR_MOD) return interval_mod(a, b);
  return interval_div(kind == EXPR_FLOORDIV ? floor_div : ceil_div, a, b);
}

Interval expr_get_interval(AffineExpr *expr, int num_dims, const Interval *inputs) {
  if (expr->kind == EXPR_CONSTANT)
    return is_open(expr->value) ? ANY_INTEGER
                                : (Interval){expr->value, expr->value, MAX(expr->divisor, 1)};
  if (!expr->left)
    return inputs ? inputs[expr->value + (expr->has_dims ? 0 : num_dims)] : ANY_INTEGER;
  return interval_combine(expr->kind, expr_get_interval(expr->left, num_dims, inputs),
                          expr_get_interval(expr->right, num_dims, inputs));
}
