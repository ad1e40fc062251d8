// The vector dialect.
#pragma once
#include "ir/ir.h"

// clang-format off
#define VECTOR_OPS(X) \
  X(vector_load) X(vector_store) X(vector_maskedload) X(vector_maskedstore) X(vector_gather) \
  X(vector_scatter) X(vector_expandload) X(vector_compressstore) X(vector_transfer_read) \
  X(vector_transfer_write) X(vector_broadcast) X(vector_extract) X(vector_insert) \
  X(vector_extract_strided_slice) X(vector_insert_strided_slice) X(vector_from_elements) \
  X(vector_to_elements) X(vector_shuffle) X(vector_transpose) X(vector_shape_cast) \
  X(vector_bitcast) X(vector_type_cast) X(vector_step) X(vector_constant_mask) \
  X(vector_create_mask) X(vector_mask) X(vector_yield) X(vector_fma) X(vector_outerproduct) \
  X(vector_contract) X(vector_reduction) X(vector_multi_reduction) X(vector_print)
// clang-format on
VECTOR_OPS(DECLARE_OP)
extern const Dialect vector_dialect;

// The `kind` of a reduction, contraction or outer product.
typedef enum {
  COMBINE_ADD,
  COMBINE_MUL,
  COMBINE_MINUI,
  COMBINE_MINSI,
  COMBINE_MINNUMF,
  COMBINE_MAXUI,
  COMBINE_MAXSI,
  COMBINE_MAXNUMF,
  COMBINE_AND,
  COMBINE_OR,
  COMBINE_XOR,
  COMBINE_MINIMUMF,
  COMBINE_MAXIMUMF
} CombiningKind;
typedef enum {
  PUNCTUATION_NONE,
  PUNCTUATION_NEWLINE,
  PUNCTUATION_COMMA,
  PUNCTUATION_OPEN,
  PUNCTUATION_CLOSE
} Punctuation;
extern const EnumDef combining_kind_enum, punctuation_enum, vector_iterator_enum;

// As a position in vector.extract, insert or shuffle, this gives poison.
constexpr int64_t POISON_POSITION = -1;

// The arith op that combines such elements, or null if the kind does not suit them.
const OpDef *get_combining_op(CombiningKind kind, Type *element);
// The kind for which get_combining_op gives `combiner`. Returns false if there is none.
bool get_combining_kind(const OpDef *combiner, CombiningKind *kind);

// A vector.transfer_read or transfer_write.
typedef struct {
  Value *base;
  Values indices;
  AffineMap *map; // gives each vector dimension's dimension of `base`, or 0 to broadcast
  Ints in_bounds; // for each result of `map`, nonzero if it need not be checked
  Value *mask;    // the op's own, or null
  Value *padding; // null for a write
  Value *vector;  // read or written
} Transfer;
// Returns false for any other op.
bool transfer_of(Op *op, Transfer *transfer);
// The map that a transfer has when its text gives none; null if the ranks allow none.
AffineMap *transfer_default_map(Type *base, Type *vector);
// A transfer's mask lists its dimensions in the order of `base`, without the broadcast ones. This
// gives the one that belongs to a vector dimension, or -1 for a broadcast.
int transfer_mask_dim(AffineMap *map, int dim);
Type *transfer_mask_type(Type *vector, AffineMap *map);

// An op in a vector.mask computes something else than it would outside, and must stay alone there.
static inline bool op_is_masked(Op *op) { return op_is(op_get_parent(op), &vector_mask); }
// The mask of the vector.mask around the op, or null.
static inline Value *op_get_mask(Op *op) {
  return op_is_masked(op) ? op_get_operand(op_get_parent(op), 0) : nullptr;
}

// Of a vector.contract: the map of lhs (0), rhs (1) or acc (2), and the loops around them.
AffineMap *contract_get_map(Op *op, int operand);
Ints contract_get_loop_sizes(Op *op);

// The type of what vector.extract takes with `depth` indices; a scalar if none remains.
Type *vector_get_part_type(Type *vector, int depth);

// 1 for a scalar.
static inline int vector_count_lanes(Value *value) { return (int)type_count_elements(value->type); }
// For an op that only moves lanes to fixed places, appends the source of each lane of its result:
// a position among the lanes of all its operands, or POISON_POSITION. Returns false for other ops.
bool vector_get_lane_sources(Op *op, IntVec *lanes);

Value *build_broadcast(Builder *b, Value *source, Type *type);
Value *build_extract(Builder *b, Value *vector, Ints position);
Value *build_insert(Builder *b, Value *part, Value *vector, Ints position);
// The same at one index, which becomes static if it is a constant.
Value *build_extract_at(Builder *b, Value *vector, Value *index);
Value *build_insert_at(Builder *b, Value *part, Value *vector, Value *index);
// Of a 1-D vector.
Value *build_extract_lanes(Builder *b, Value *vector, int64_t first, int64_t count);
Value *build_shuffle(Builder *b, Value *first, Value *second, Ints mask);
Value *build_from_elements(Builder *b, Values elements, Type *type);
Value *build_shape_cast(Builder *b, Value *vector, Ints shape);
Value *build_transpose(Builder *b, Value *vector, Ints permutation);
Value *build_create_mask(Builder *b, Values sizes, Ints shape);
Value *build_vector_load(Builder *b, Type *type, Value *memref, Values indices);
Op *build_vector_store(Builder *b, Value *vector, Value *memref, Values indices);
// `accumulator` may be null.
Value *build_reduction(Builder *b, CombiningKind kind, Value *vector, Value *accumulator);
// A read ignores `transfer.vector`. An empty `in_bounds` checks every dimension.
Value *build_transfer_read(Builder *b, Transfer transfer, Type *type);
Op *build_transfer_write(Builder *b, Transfer transfer);
