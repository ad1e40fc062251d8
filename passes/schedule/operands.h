// The operands of a reduction that a microkernel reuses:
//
//   c[i][j] = f(c[i][j], a(i, k), b(k, j))
//
// Each is a largest subexpression that is invariant along the rows or along the columns.
#pragma once
#include "passes/schedule/domain.h"

enum { MAX_OPERANDS = 4 };

typedef struct {
  Value *value;
  Dims dims; // the free ones that it depends on
} Operand;

typedef struct {
  Operand items[MAX_OPERANDS];
  int count;
  Dims dims; // of all
} Operands;

// Appends to `left` those that do not depend on `column`, and to `right` those that do. Returns
// false if there are too many, if anything but the accumulator depends on both dimensions, or if
// the statement cannot run on the padding of a partial block.
bool find_operands(const StatementDomain *domain, int row, int column, Operands *left,
                   Operands *right);
