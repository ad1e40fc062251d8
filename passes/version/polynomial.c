#include "passes/version/polynomial.h"
#include <stdlib.h>

enum { MAX_DEGREE = 8, VARIABLE_BITS = 8 };

int monomial_get_degree(Monomial monomial) {
  int degree = 0;
  for (; monomial; monomial >>= VARIABLE_BITS) degree++;
  return degree;
}

static Monomial multiply_monomials(Monomial a, Monomial b) {
  Monomial product = 0;
  for (int shift = 0; a || b; shift += VARIABLE_BITS) {
    Monomial *lower = !b || (a && (uint8_t)a < (uint8_t)b) ? &a : &b;
    product |= (Monomial)(uint8_t)*lower << shift;
    *lower >>= VARIABLE_BITS;
  }
  return product;
}

bool monomial_divide(Monomial monomial, Monomial divisor, Monomial *quotient) {
  *quotient = 0;
  for (; monomial; monomial >>= VARIABLE_BITS)
    if ((uint8_t)monomial == (uint8_t)divisor)
      divisor >>= VARIABLE_BITS;
    else
      *quotient = multiply_monomials(*quotient, (uint8_t)monomial);
  return !divisor;
}

static void add_term(Polynomial *sum, Term term) {
  int index = 0;
  while (index < sum->count && sum->items[index].monomial > term.monomial) index++;
  if (index < sum->count && sum->items[index].monomial == term.monomial) {
    term.coefficient += sum->items[index].coefficient;
    for (int i = index + 1; i < sum->count; i++) sum->items[i - 1] = sum->items[i];
    sum->count--;
  }
  if (!term.coefficient) return;
  if (sum->count == MAX_TERMS || term.coefficient > INT32_MAX || term.coefficient < -INT32_MAX) {
    sum->is_invalid = true;
    return;
  }
  for (int i = sum->count++; i > index; i--) sum->items[i] = sum->items[i - 1];
  sum->items[index] = term;
}

Polynomial polynomial_from_term(Monomial monomial, int64_t coefficient) {
  Polynomial polynomial = {};
  add_term(&polynomial, (Term){monomial, coefficient});
  return polynomial;
}

Polynomial polynomial_add(Polynomial a, int64_t factor, Polynomial b) {
  b = polynomial_multiply(b, polynomial_from_term(0, factor));
  a.is_invalid |= b.is_invalid;
  FOR_EACH (term, TERMS(&b)) add_term(&a, term);
  return a;
}

Polynomial polynomial_multiply(Polynomial a, Polynomial b) {
  if (a.is_invalid || b.is_invalid ||
      polynomial_get_degree(a) + polynomial_get_degree(b) > MAX_DEGREE)
    return INVALID_POLYNOMIAL;
  Polynomial product = {};
  FOR_EACH (left, TERMS(&a))
    FOR_EACH (right, TERMS(&b))
      add_term(&product, (Term){multiply_monomials(left.monomial, right.monomial),
                                left.coefficient * right.coefficient});
  return product;
}

// Returns 0 if the term does not contribute to the quotient. With a constant divisor, a coefficient
// just below a multiple is rounded up: an antidiagonal has the stride `n - 1`.
static Polynomial divide_term(Term term, Term divisor) {
  Monomial monomial;
  if (!monomial_divide(term.monomial, divisor.monomial, &monomial) ||
      monomial_get_degree(monomial) > 1)
    return (Polynomial){};
  if (divisor.monomial && term.coefficient % divisor.coefficient) return (Polynomial){};
  int64_t magnitude = (llabs(term.coefficient) + divisor.coefficient / 16) / divisor.coefficient;
  return polynomial_from_term(monomial, term.coefficient < 0 ? -magnitude : magnitude);
}

Polynomial polynomial_divide(Polynomial *remainder, Polynomial divisor) {
  Polynomial quotient = {};
  // A step changes only the terms from `index` on.
  for (int index = 0; index < remainder->count && !remainder->is_invalid;) {
    Polynomial step = divide_term(remainder->items[index], divisor.items[0]);
    index += !step.count;
    quotient = polynomial_add(quotient, 1, step);
    *remainder = polynomial_add(*remainder, -1, polynomial_multiply(step, divisor));
  }
  return quotient;
}

bool polynomial_equal(Polynomial a, Polynomial b) {
  Polynomial difference = polynomial_add(a, -1, b);
  return !difference.is_invalid && !difference.count;
}

int polynomial_get_degree(Polynomial polynomial) {
  return polynomial.count ? monomial_get_degree(polynomial.items[0].monomial) : 0;
}

int64_t polynomial_get_coefficient(Polynomial polynomial, Monomial monomial) {
  FOR_EACH (term, TERMS(&polynomial))
    if (term.monomial == monomial) return term.coefficient;
  return 0;
}
