// The elements that an affine access touches, in a form that is easy to compare.
#pragma once
#include "ir/dialects/dialects.h"

// Marks an affine.vector_load or vector_store whose lanes are not contiguous with the stride of
// each subscript between lanes. It exists only until expand_strided_accesses.
#define LANE_STEP "weft.lane_step"

// Lanes up to this many elements apart are moved by shuffles.
enum { MAX_INTERLEAVED = 4 };
// Whether the lanes of such an access are in different rows.
bool lanes_change_rows(Op *op);

// `base + offset + step * lane` for each lane below `lane_count`. Equal bases are the same pointer.
typedef struct {
  const void *base;
  int64_t offset, step, lane_count;
} Subscript;

// Interned: accesses to just the same elements, in the same order, have the same address.
typedef const struct Address {
  Value *memref;
  Type *type; // of what is loaded or stored
  int64_t rank;
  Subscript subscripts[];
} Address;

// Null unless `op` is an affine load or store with offsets that fit in 32 bits.
Address *get_access_address_of_any_rank(Op *op);
// Also null unless `op` accesses a scalar or a 1-D vector, in an injective layout.
Address *get_access_address(Op *op);
// Assumes that memrefs alias only as share_elements says, and that subscripts are injective.
bool addresses_may_overlap(Address *a, Address *b);
// Whether different subscripts name different elements: the layout is injective, and no vector is
// longer than its dimension.
bool address_is_injective(Address *address);
// The address that is `distance` further along the last subscript.
Address *shift_address(Address *address, int64_t distance);
// `index` with `times * steps[i]` added to each result.
AppliedMap shift_index(AppliedMap index, Ints steps, int64_t times);
// The same for the last result alone.
AppliedMap shift_last_subscript(AppliedMap index, int64_t distance);
// Appends how much each result grows when `value` grows by one. Returns false if that varies.
bool compute_index_steps(AppliedMap index, Value *value, IntVec *steps);
// Longer rows fill vectors by themselves.
enum { MAX_SHORT_ROW = 7 };
// Whether the length of a memref's rows is known, and there is no gap within or between them.
bool can_join_rows(Type *memref);
// For such a memref: its last two dimensions as one.
Type *collapse_row_type(Type *memref);
Value *build_joined_rows(Builder *b, Value *memref);
// Whether two memrefs that otherwise do not alias are one, or such views of one.
bool share_elements(Value *a, Value *b);
AppliedMap collapse_row_index(Module *module, AppliedMap index, Type *memref);
// Whether consecutive elements of a memref's last dimension are laid out as the lanes of a vector.
bool rows_hold_vectors(Type *memref);
