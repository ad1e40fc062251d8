// Polynomials with integer coefficients, in variables that are numbered from 1.
#pragma once
#include "ir/support/vec.h"

enum { MAX_TERMS = 24, MAX_VARIABLE = 255 };

// One byte for each factor's variable, in ascending order from the lowest byte. Comparing two
// monomials as integers gives a graded lexicographic order.
typedef uint64_t Monomial;

typedef struct {
  Monomial monomial;
  int64_t coefficient;
} Term;

// The terms are in descending order of their monomials. A zeroed Polynomial is 0. An operation on
// an invalid polynomial, or whose result exceeds a limit, gives an invalid one.
typedef struct {
  Term items[MAX_TERMS];
  int count;
  bool is_invalid;
} Polynomial;
#define INVALID_POLYNOMIAL ((Polynomial){.is_invalid = true})
// FOR_EACH (term, TERMS(&p)) visits the terms without copying the polynomial.
#define TERMS(polynomial) ((Terms){(polynomial)->items, (polynomial)->count})
typedef SPAN(const Term) Terms;

int monomial_get_degree(Monomial monomial);
// Returns false unless `divisor` divides `monomial`.
bool monomial_divide(Monomial monomial, Monomial divisor, Monomial *quotient);

Polynomial polynomial_from_term(Monomial monomial, int64_t coefficient);
// `a + factor * b`.
Polynomial polynomial_add(Polynomial a, int64_t factor, Polynomial b);
Polynomial polynomial_multiply(Polynomial a, Polynomial b);
// Subtracts a multiple of `divisor` from `remainder`, and returns the quotient, which is linear.
// `divisor` has a positive leading coefficient.
Polynomial polynomial_divide(Polynomial *remainder, Polynomial divisor);
bool polynomial_equal(Polynomial a, Polynomial b);
// 0 for a constant.
int polynomial_get_degree(Polynomial polynomial);
// 0 if the polynomial has no such term.
int64_t polynomial_get_coefficient(Polynomial polynomial, Monomial monomial);
