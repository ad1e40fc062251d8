// Which ops of one function may run after which.
#pragma once
#include "ir/ir.h"

// The numbers of an op and of the last op in it, in a walk that puts dominators first.
typedef struct {
  int first, last;
} Extent;

// A zeroed Timeline is empty.
typedef struct {
  OpVec ops; // by number
  Map numbers, live_range_ends;
  IntVec lasts;
  bool has_branches;
} ProgramOrder;

// Numbers `root` and the ops in it, but not those in other functions.
void program_order_compute(ProgramOrder *program_order, Op *root);
void program_order_free(ProgramOrder *program_order);
Extent program_order_get_interval(const ProgramOrder *program_order, Op *op);
// Covers each op that may run between the definition of a value and this use of it.
Extent program_order_get_live_range(const ProgramOrder *program_order, const Use *use);

typedef enum {
  NEVER_BETWEEN,
  EARLIER,           // the op comes before the user, or they are one, or one is in the other
  EARLIER_ITERATION, // it may have run in an earlier iteration of a loop around both
} Precedence;

// Whether `op` may run after the value of `use` has been defined, and before the use is over.
Precedence program_order_get_precedence(const ProgramOrder *program_order, Op *op, const Use *use);

static inline bool extents_overlap(Extent a, Extent b) {
  return a.first <= b.last && b.first <= a.last;
}
static inline Extent extents_join(Extent a, Extent b) {
  return (Extent){MIN(a.first, b.first), MAX(a.last, b.last)};
}
#define NO_EXTENT ((Extent){INT32_MAX, -1})
