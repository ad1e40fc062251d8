// The attributes by which nodes name axes, sets, statements and arrays. The decoders refuse the
// schedule if an attribute does not fit.
#pragma once
#include "passes/schedule/tree.h"

// An axis is a loop's label or depth, an affine map, or a dictionary with one for each statement.
Attr *encode_axis(Scope scope, SchedulingProblem problem, PartialSchedule schedule);
// Null stands for each domain that the axis lacks, which is an error unless it is `optional`.
PartialSchedule decode_axis(const ScheduleNode *node, Attr *axis, bool optional);
// For the only domain at the node; -1 unless the axis is one of its dimensions.
int decode_dim(const ScheduleNode *node, Attr *axis);
// The depth of the outermost loop around the statement that has this `weft.label`, or -1.
int find_labelled_dim(const Statement *statement, Attr *label);

// The constraints by which `subset`, which is convex, differs from the domain.
Attr *encode_subset(Scop *scop, Scope scope, const StatementDomain *domain, isl_set *subset);
isl_set *decode_subset(const ScheduleNode *node, const StatementDomain *domain, Attr *set);

Attr *encode_layout(Scop *scop, isl_multi_aff *layout);
isl_multi_aff *decode_layout(const ScheduleNode *node, AffineMap *layout);

Attr *encode_statements(SchedulingProblem part);
// Each name selects a domain, the parts of a split one, or the domains in loops with that label.
bool *decode_statements(const ScheduleNode *node, Attrs names);

Attr *encode_array(Scope scope, Value *memref);
// Also takes the SSA name of a memref, as in "%A". Returns null if the problem does not use it.
Value *decode_array(const ScheduleNode *node, Attr *name);
// "%A" or "a2", for messages.
const char *describe_array(Scope scope, Value *memref);
// "a0[d0, d1] = f32(a0[d0, d1], a1[d1]) over 64 x 64": what tells one run of nests from another.
const char *describe_domain(Scop *scop, Scope scope, const StatementDomain *domain);
