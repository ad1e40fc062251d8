// The views that the linearized accesses of one memref stand for.
#pragma once
#include "passes/version/ranges.h"
#include "passes/version/subscripts.h"

enum { MAX_VIEW_RANK = 7, MAX_VIEWS = 8, MAX_ACCESSES = 512 };

// Ascending, from the stride 1.
typedef struct {
  Polynomial items[MAX_VIEW_RANK];
  int count;
} Strides;

typedef struct View View;

typedef struct {
  Op *op;
  Polynomial subscript; // without the offset that all accesses share
  NarrowValueVec narrow_values;
  int counter_count;
  View *view; // null if the access stays as it is
  // In the order of the strides.
  Polynomial subscripts[MAX_VIEW_RANK];
  isl_set *ranges[MAX_VIEW_RANK];
} LinearAccess;

struct View {
  Strides strides;
  int access_count;
  bool is_written;
  int min_width; // of the arithmetic in the subscripts
  isl_set *ranges[MAX_VIEW_RANK];
  Value *value;
};

typedef struct {
  Pass *pass;
  SubscriptReader *reader;
  Scop *scop;
  Builder builder; // before the assumption
  Value *holds;
  // Of the current memref.
  Value *memref;
  Polynomial offset;
  VEC(LinearAccess) accesses;
  View views[MAX_VIEWS];
  int view_count;
} Delinearizer;

// Reads the accesses `ops` of `d->memref`, and gives each a view if it fits one. Returns false if a
// nest writes the memref and accesses it in several shapes.
bool infer_views(Delinearizer *d, Ops ops);
// Fills in the subscripts and ranges of the access. Returns false if it does not fit the strides.
bool decompose_access(const Delinearizer *d, const Strides *strides, LinearAccess *access);
// Any other narrow value is tested like an access of its own.
bool is_whole_subscript(const Delinearizer *d, const LinearAccess *access, NarrowValue narrow);
void free_ranges(isl_set **ranges);
