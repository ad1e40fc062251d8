// Classifies the iter_args of an affine.for by whether parts of the loop can compute them
// separately, in any order, with exactly the same result.
//
//   reduction:  %sum' = %sum + x, also under conditions and in inner loops
//   selection:  %c = x < %best;  %best' = %c ? x : %best;  %index' = %c ? i : %index
#pragma once
#include "ir/dialects/dialects.h"

typedef enum { RECURRENCE_SERIAL, RECURRENCE_REDUCTION, RECURRENCE_SELECTION } RecurrenceKind;

typedef struct {
  RecurrenceKind kind;
  const OpDef *combiner; // of a reduction
  // Selections with the same condition form a group: argmin, argmax, or the last value to qualify.
  Value *condition;
  // Set for the key of a group, whose candidate is taken if `candidate PREDICATE key` holds.
  const OpDef *comparison; // arith.cmpi or arith.cmpf
  int64_t predicate;
} Recurrence;
typedef VEC(Recurrence) RecurrenceVec;

// Appends one entry for each iter_arg. Returns whether none is serial.
bool classify_recurrences(Op *loop, bool fast_math, RecurrenceVec *recurrences);
// The commutative and associative op that combines partial results of `update`, whose operand at
// `position` is the accumulator; null if the order matters.
const OpDef *get_reduction_combiner(Op *update, int position, bool fast_math);
