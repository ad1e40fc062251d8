// The affine dialect.
#pragma once
#include "ir/affine/interval.h"
#include "ir/dialects/mixed.h"
#include "ir/ir.h"

// clang-format off
#define AFFINE_OPS(X) \
  X(affine_for) X(affine_if) X(affine_parallel) X(affine_yield) X(affine_apply) X(affine_min) \
  X(affine_max) X(affine_load) X(affine_store) X(affine_vector_load) X(affine_vector_store) \
  X(affine_prefetch) X(affine_dma_start) X(affine_dma_wait) X(affine_delinearize_index) \
  X(affine_linearize_index)
// clang-format on
AFFINE_OPS(DECLARE_OP)
extern const Dialect affine_dialect;

// A map with its operands: the dims, then the symbols. The list belongs to an op or a module.
typedef struct {
  AffineMap *map;
  Values operands;
} AppliedMap;

// Folds constants and the affine.apply ops that define operands into the map, merges repeated
// operands, drops unused ones and simplifies.
AppliedMap applied_map_compose(Module *module, AppliedMap applied);
// Also uses what value_get_interval knows of the operands.
AppliedMap applied_map_simplify(Module *module, AppliedMap applied);
// Also drops the results that cannot be the greatest (or the least) one, and takes in those of
// the affine.max (or min) ops that are results.
AppliedMap applied_extremum_simplify(Module *module, AppliedMap applied, bool is_max);
// Copies the operands into the module.
AppliedMap applied_map_new(Module *module, AffineMap *map, Values operands);
AppliedMap applied_map_from_constant(Context *ctx, int64_t value);
// One result for each value.
AppliedMap applied_map_from_values(Module *module, Values values);
// The results of both, over the operands of both.
AppliedMap applied_map_join(Module *module, AppliedMap first, AppliedMap second);
// `outer`, which has no symbols, applied to the results of `inner`, and composed.
AppliedMap applied_map_chain(Module *module, AppliedMap inner, AffineExprs outer);
// Puts the one result of `replacement` in the place of an operand, and composes.
AppliedMap applied_map_substitute(Module *module, AppliedMap applied, Value *operand,
                                  AppliedMap replacement);
AppliedMap applied_map_slice(AppliedMap applied, int first, int count);
// The operand that a dim or symbol stands for.
Value *applied_map_get_operand(AppliedMap applied, AffineExpr *input);
bool applied_map_equal(AppliedMap a, AppliedMap b);
// Whether a bound, condition or address may have these operands.
bool applied_map_is_valid(AppliedMap applied);
// Whether an affine.apply may: it takes any index, but no dim for a symbol.
bool affine_apply_is_valid(AppliedMap applied);
// What constants, loop bounds and affine ops say of an index, or of one of a map's results.
Interval value_get_interval(Value *value);
Interval applied_map_get_interval(AppliedMap applied, int result);
bool value_is_affine_dim(Value *value);
bool value_is_affine_symbol(Value *value);

// Of an affine.apply, min or max, or the constraints of an affine.if.
AppliedMap affine_op_get_map(Op *op);
// Composes each map of an op of this dialect, which also makes dims of symbols that no longer are
// any. Returns whether that changed it.
bool affine_op_compose(Op *op);
// The same with applied_map_simplify.
bool affine_op_simplify(Op *op);

// Mends an affine.apply that a rewrite has left with a dim in a symbol's place, maybe by replacing
// it. Returns whether it had to.
bool affine_apply_legalize(Op *op);
// Replaces an affine.if by the ops of one of its regions.
void affine_if_decide(Op *op, bool holds);

// Of one dim of an affine.parallel.
AppliedMap affine_parallel_get_lower(Op *loop, int dim);
AppliedMap affine_parallel_get_upper(Op *loop, int dim);

// Takes a bound for each dim.
void affine_parallel_set_bounds(Op *loop, const AppliedMap *lower, const AppliedMap *upper);
// What a reduction of an affine.parallel starts from. `kind` is an RmwKind.
Scalar affine_get_reduction_start(int64_t kind, Type *type);

// Of an affine.for.
AppliedMap affine_for_get_lower(Op *loop);
AppliedMap affine_for_get_upper(Op *loop);
int64_t affine_for_get_step(Op *loop);
void affine_for_set_bounds(Op *loop, AppliedMap lower, AppliedMap upper, int64_t step);
// DYNAMIC unless it is the same whenever the loop runs.
int64_t affine_for_get_trip_count(Op *loop);
// Replaces a loop that runs once by its body. affine_bound_is_dim must hold for its lower bound.
void affine_for_promote(Op *loop);
// Whether an op that computes the bound is a valid dim: it has one result, or only symbols.
bool affine_bound_is_dim(AppliedMap bound);

// Of an affine.for, whose rank is 1, or an affine.parallel.
typedef struct {
  AppliedMap lower, upper;
  int64_t step;
} AffineRange;
int affine_loop_get_rank(Op *loop);
AffineRange affine_loop_get_range(Op *loop, int dim);

// Of an affine.for or scf.for.
static inline Value *loop_get_induction(Op *loop) { return op_get_body(loop)->args.items[0]; }
static inline Values loop_get_iter_args(Op *loop) { return DROP(op_get_body(loop)->args, 1); }
static inline Values loop_get_inits(Op *loop) {
  return DROP(loop->operands, loop->operands.count - loop->results.count);
}
// Replaces the loop by one iteration of its body.
void loop_inline(Op *loop, Value *induction);

// An affine.load, store, vector_load or vector_store.
typedef struct {
  Value *memref;
  AppliedMap index;
  Value *value; // loaded or stored
  bool is_store;
} AffineAccess;
// Returns false for any other op.
bool affine_get_access(Op *op, AffineAccess *access);
void affine_access_set(Op *op, Value *memref, AppliedMap index);

// A memref with indices in an access, prefetch or DMA. A dma_start has three: source, destination
// and tag. After them come the number of elements and, if strided, the stride and run length.
typedef struct {
  Value *memref;
  AppliedMap index;
  int position; // of the memref among the operands
} AffineAddress;
// 0 for any other op.
int affine_count_addresses(Op *op);
AffineAddress affine_get_address(Op *op, int which);
void affine_address_set(Op *op, int which, Value *memref, AppliedMap index);
// The operands after the last address.
Values affine_get_trailing_operands(Op *op);

// The bodies of these end in a yield without operands; op_set_operands gives it some.
Op *build_affine_for(Builder *b, AppliedMap lower, AppliedMap upper, int64_t step, Values inits);
Op *build_affine_if(Builder *b, IntegerSet *set, Values operands, Types results, bool has_else);
// `def` is affine.apply, min or max.
Value *build_affine(Builder *b, const OpDef *def, AppliedMap applied);
// A vector_load or vector_store if the type is not the memref's element.
Value *build_affine_load(Builder *b, Type *type, Value *memref, AppliedMap index);
Op *build_affine_store(Builder *b, Value *value, Value *memref, AppliedMap index);
// `def` is affine.dma_start or dma_wait; `counts` are the trailing operands.
Op *build_affine_dma(Builder *b, const OpDef *def, const AffineAddress *addresses, Values counts);
// Takes a bound and a step for each dim, and an RmwKind for each result.
Op *build_affine_parallel(Builder *b, const AppliedMap *lower, const AppliedMap *upper, Ints steps,
                          Ints reductions, Types results);
// Like build_affine, but composes first, and makes no op for just an operand.
Value *build_affine_folded(Builder *b, const OpDef *def, AppliedMap applied);
// A basis has a size for each digit. The first may be NO_BOUND.
#define NO_BOUND mixed_from_constant(DYNAMIC)
// Of an affine.delinearize_index or linearize_index.
Mixeds affine_get_basis(Op *op);
// What one result of either op is, in terms of its operands as dims. Null unless the sizes that
// matter are all constants.
AffineExpr *affine_get_linearization_expr(Value *result);
Values build_delinearize(Builder *b, Value *index, Mixeds basis);
Value *build_linearize(Builder *b, Values multi_index, Mixeds basis, bool disjoint);
// Gives `to` the attributes of `from` that its row does not know.
void copy_discardable_attrs(Op *from, Op *to);
// Turns an affine.for without iter_args into an affine.parallel.
Op *affine_for_to_parallel(Op *loop);
