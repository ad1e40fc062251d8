// What induction.c finds out about a loop, from which loops.c builds it.
#pragma once
#include "frontend/c/translator.h"

// A component of a variable that each iteration changes by the same amount.
typedef struct {
  Slot *slot;
  int component;
  CType *type;
  AffineExpr *step;
  AffineExpr *offset; // its change before the condition of a `do` loop; 0 in other loops
  AffineExpr *head;   // its form at the start of an iteration; null if it has none
  bool may_wrap;
} Induction;

typedef struct {
  const CNode *node, *condition;
  Slots assigned;
  SPAN(Induction) inductions;
  SPAN(View *) written_views;
  Counter *counter;
  AffineExprs lower, upper; // of the counter, which goes up by 1; `upper` is exclusive
  bool is_counted;          // the condition holds just while the counter is below `upper`
  const char *head_constraints, *body_constraints; // where the condition and the body may run
  Assumption *assumptions;                         // of the heads; only while probing
} Loop;

// Finds the inductions by translating one iteration with a placeholder for each assigned variable.
// Afterwards, the variables have the views that hold for all iterations.
void probe_loop(Translator *t, Loop *loop);
// Creates the counter, expresses the inductions by it, and derives its bounds from the condition.
void analyze_bounds(Translator *t, Loop *loop);
// The form of `induction` when the counter of a counted loop has reached its upper bound.
AffineForm get_final_form(Translator *t, const Loop *loop, const Induction *induction);
// Forgets the assigned variables, and gives each induction the form of its head.
void bind_induction_forms(Translator *t, const Loop *loop);
// Translates the body, and the increment or the condition of a `do` loop. Stores the value of that
// condition in `continues`, unless it is null. `exits` is the alloca that `break` sets.
void translate_iteration(Translator *t, Loop *loop, Value *exits, Value *continues);
