// The statement groups of a loop's body: the connected components of its def-use graph. Each can be
// scheduled separately.
#pragma once
#include "passes/loop/band.h"

enum { SHARED = -1 };

// Each op in a group is one statement of `scop`.
typedef struct {
  OpVec ops;       // of the body, without its terminator
  IntVec group_of; // for each op; SHARED for a pure one that only needs the induction variable
  int count;       // they are numbered in the order of their first ops
  Scop *scop;
  DependenceVec dependences;
  IntVec group_of_statement;
} StatementGroups;

// Returns why the body cannot be partitioned, or null.
const char *statement_groups_find(Aliases *aliases, Op *loop, StatementGroups *groups);
void statement_groups_free(StatementGroups *groups);
#define SCOPED_STATEMENT_GROUPS [[gnu::cleanup(statement_groups_free)]] StatementGroups

// Replaces `loop` by the code of a tree whose statement n consists of the groups with
// `part_of[group] == n` and the shared ops. Returns false if the new bounds would not be affine.
bool regenerate_parts(Aliases *aliases, Op *loop, const StatementGroups *groups, const int *part_of,
                      int part_count, TreeBuilder builder);
