// Converting integer arithmetic to affine expressions of induction variables and symbols.
#pragma once
#include "ir/dialects/affine/affine.h"

// A zeroed Raiser with a module is ready. It may move ops that are the same throughout a function
// to its top level, and cast integers there, to make symbols of them.
typedef struct {
  Module *module;
  Map raised; // value -> its AppliedMap, whose map is null if it has none
} Raiser;

// Also erases the arithmetic that was read and has no use left.
void raiser_free(Raiser *raiser);
#define SCOPED_RAISER [[gnu::cleanup(raiser_free)]] Raiser

// Each appends results to `all`, or returns false. The value, read as signed:
bool raise_index(Raiser *raiser, Value *value, AppliedMap *all);
// Results of which the value is the maximum, or the minimum:
bool raise_bound(Raiser *raiser, Value *value, bool is_max, AppliedMap *all);
// Constraints that all hold if and only if the i1 equals `expected`:
bool raise_condition(Raiser *raiser, Value *value, bool expected, AppliedMap *all,
                     IntVec *is_equality);
