// The steps that the vector lowerings are made of. Each replaces one op by simpler ones.
#pragma once
#include "ir/dialects/dialects.h"
#include "passes/manager/pass.h"

typedef struct {
  int target_rank;  // transfers of higher rank are decomposed
  bool unrolls;     // into a transfer for each row, not a loop over the rows
  bool on_tensors;  // those of tensors too
  int vector_bytes; // if not 0, longer rows are split
} Lowering;

// Returns whether it replaced `op`. The builder is before `op`.
typedef bool LoweringStep(const Lowering *lowering, Builder *b, Op *op);

// transfers.c
LoweringStep unmask_memory_op, access_to_transfer, peel_transfer, split_transfer;
// lane_access.c
LoweringStep lower_strided_transfer, lower_row_transfer, lower_indexed_access;
// reductions.c
LoweringStep lower_accumulation;
// instructions.c. These need the instructions that come with FMA.
LoweringStep lower_table_lookup, lower_overwriting_compress, lower_grouped_sum;
// masks.c
LoweringStep lower_mask_maker;

// Replaces an op, or the vector.mask around it, by `result`, which may be null. Returns true.
bool replace_with_mask(Op *op, Value *result);
// `vector`, whose dimensions run along `loops`, with a dimension for each of `order` instead: of
// size 1 where it had none.
Value *build_arranged(Builder *b, Value *vector, Ints loops, Ints order);
// A scalar: whether all lanes are set.
Value *build_all_set(Builder *b, Value *mask);
// `a` and `b`, of which null is true.
Value *build_both(Builder *b, Value *first, Value *second);
// `index + offset`.
Value *build_offset_index(Builder *b, Value *index, Value *offset);
// Whether the `count` elements from `first` on lie within a dimension of `base`.
Value *build_in_bounds(Builder *b, Value *base, int dim, Value *first, int64_t count);
// An scf.if on `condition` that gives `otherwise`, which may be null, when that is false. Moves the
// builder into it, until end_guard. Does nothing for a null condition.
Op *begin_guard(Builder *b, Value *condition, Value *otherwise);
// Returns `result` as it is seen after the guard.
Value *end_guard(Builder *b, Op *guard, Value *result);

// in_memory.c. A vector is large if it has more than `register_bytes`.
bool has_large_vector(Op *op, int64_t register_bytes);
void move_vectors_to_memory(Op *function, int64_t register_bytes);

// How many lanes of a vector's rows fit in a register.
int get_register_lanes(Type *vector, int vector_bytes);
// Whether it is a vector but not a row that fits in a register.
bool is_virtual_vector(Type *type, int vector_bytes);
// Splits each virtual vector that `function` computes into the rows that fit in registers.
void materialize_vectors(Op *function, int vector_bytes);
