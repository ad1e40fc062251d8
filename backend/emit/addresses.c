#include "backend/emit/addresses.h"

enum { MAX_INDEX_DEPTH = 6 };

// `index` times a constant, or times the dynamic stride of `dim`.
typedef struct {
  Value *index;
  uint64_t factor;
  int64_t dim; // negative for a constant factor
} Term;

// In elements.
typedef struct {
  VEC(Term) terms;
  uint64_t constant;
} Position;

static void position_free(Position *position) { vec_free(&position->terms); }
#define SCOPED_POSITION [[gnu::cleanup(position_free)]] Position

// With the constants taken out, the accesses of an unrolled body have the same terms.
static void add_index(Emitter *e, Position *position, Value *index, uint64_t factor, int64_t dim,
                      int depth) {
  int64_t constant;
  Op *op = index->op, *outlined = e->frame->outlined;
  bool is_visible =
      op && dim < 0 && depth < MAX_INDEX_DEPTH && (!outlined || op_contains(outlined, op));
  if (dim < 0 && value_get_int(index, &constant)) {
    position->constant += (uint64_t)constant * factor;
  } else if (is_visible && op->def == &arith_addi) {
    FOR_EACH (operand, op->operands) add_index(e, position, operand, factor, dim, depth + 1);
  } else if (is_visible && op->def == &arith_muli &&
             value_get_int(op_get_operand(op, 1), &constant)) {
    add_index(e, position, op_get_operand(op, 0), factor * (uint64_t)constant, dim, depth + 1);
  } else {
    vec_push(&position->terms, (Term){index, factor, dim});
  }
}

static Position split_position(Emitter *e, Value *memref, Values indices) {
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(memref->type, &strides, &offset);
  Position position = {.constant = offset == DYNAMIC ? 0 : (uint64_t)offset};
  FOR_EACH (index, indices) {
    int64_t stride = strides.items[index_index];
    add_index(e, &position, index, stride == DYNAMIC ? 1 : (uint64_t)stride,
              stride == DYNAMIC ? index_index : -1, 0);
  }
  return position;
}

static Rvalue *emit_address(Emitter *e, Value *memref, const Position *position) {
  LoweredValue lowered = get_lowered(e, memref);
  int64_t offset, element_size = type_get_storage_size(memref->type->element);
  SCOPED IntVec strides = {};
  type_get_strides(memref->type, &strides, &offset);
  Rvalue *sum = offset == DYNAMIC ? lowered.parts.items[FIELD_OFFSET] : nullptr;
  FOR_EACH (term, position->terms) {
    Rvalue *product = get_scalar(e, term.index);
    if (term.dim >= 0) product = BINARY(MULT, product, *get_memref_stride(lowered, (int)term.dim));
    if (term.factor != 1) product = BINARY(MULT, product, new_word(e, (int64_t)term.factor));
    sum = sum ? BINARY(PLUS, sum, product) : product;
  }
  // In one step, since GCC takes no pointer to lie before its buffer, not even on the way.
  Rvalue *bytes = new_word(e, (int64_t)(position->constant * (uint64_t)element_size));
  if (sum)
    bytes = BINARY(PLUS, assign_temporary(e, BINARY(MULT, sum, new_word(e, element_size))), bytes);
  return assign_temporary(e, advance_pointer(e, lowered.parts.items[FIELD_ALIGNED], bytes));
}

Rvalue *emit_element_address(Emitter *e, Value *memref, Values indices) {
  SCOPED_POSITION position = split_position(e, memref, indices);
  return emit_address(e, memref, &position);
}

typedef struct {
  Rvalue *address;
  uint64_t constant;
} SharedAddress;

Rvalue *get_shared_address(Emitter *e, Value *memref, Values indices) {
  SCOPED_POSITION position = split_position(e, memref, indices);
  SCOPED_TEXT identity = {};
  text_add_bytes(&identity, (const void *[]){e->frame->block, memref}, 2 * sizeof(void *));
  text_add_bytes(&identity, position.terms.items, sizeof(Term) * position.terms.count);
  const void *key = intern_bytes(e->ctx, identity.bytes, identity.size);
  SharedAddress *shared = map_get(&e->made, key);
  if (!shared) {
    shared = ARENA_NEW(&e->arena, SharedAddress, 1);
    *shared = (SharedAddress){emit_address(e, memref, &position), position.constant};
    map_set(&e->made, key, shared);
  }
  uint64_t distance = (position.constant - shared->constant) *
                      (uint64_t)type_get_storage_size(memref->type->element);
  return distance ? advance_pointer(e, shared->address, new_word(e, (int64_t)distance))
                  : shared->address;
}

// Within a loop, all of its accesses are in one of GCC's functions, unless they are in a parallel
// loop.
static bool is_promotable(Value *memref) {
  Op *alloca = memref->op, *parallel = op_find_enclosing(alloca, &scf_parallel);
  if (!parallel && !op_find_enclosing(alloca, &scf_for)) return false;
  FOR_USES (use, memref)
    if (!(use->user->def == &memref_load || (use->user->def == &memref_store && use->index == 1)) ||
        op_find_enclosing(use->user, &scf_parallel) != parallel)
      return false;
  return true;
}

const Variable *get_promoted_variable(Emitter *e, Value *memref) {
  Type *type = memref->type;
  if (!op_is(memref->op, &memref_alloca) || type_get_rank(type) ||
      type->element->kind == TYPE_MEMREF)
    return nullptr;
  Variable *variable = map_get(&e->made, memref);
  if (!variable) {
    variable = ARENA_NEW(&e->arena, Variable, 1);
    if (is_promotable(memref)) *variable = new_variable(e, type->element);
    map_set(&e->made, memref, variable);
  }
  return variable->locals ? variable : nullptr;
}
