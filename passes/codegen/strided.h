// Vector accesses with a non-unit stride.
#pragma once
#include "ir/ir.h"

// Shuffles are cheapest when they keep to, or move whole, subvectors of this size.
enum { SUBVECTOR_BYTES = 16 };

// Appends the columns of a matrix whose rows are subvectors. Their number is a multiple of their
// length.
void build_columns(Builder *b, Values rows, ValueVec *columns);

// Replaces each access within `root` that is marked with LANE_STEP. A group of as many adjacent
// accesses as there are lanes becomes contiguous accesses and a transposition; negative and short
// strides are shuffled; the rest are scalarized. Assumes that different memrefs do not alias.
void expand_strided_accesses(Op *root);
// Of 1-D vectors. Joins halves, since the back end does that with one instruction.
Value *build_concatenation(Builder *b, Values parts);
