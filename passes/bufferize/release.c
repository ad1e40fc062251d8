// The ops that free a buffer unless a retained memref aliases it.
#include "passes/analysis/alias.h"
#include "passes/bufferize/ownership.h"

Value *build_bool(Builder *b, bool value) {
  return build_constant(b, attr_get_bool(b->ctx, value));
}

bool is_known(Value *condition, bool value) {
  int64_t constant;
  return value_get_int(condition, &constant) && !constant == !value;
}

static Value *build_and(Builder *b, Value *left, Value *right) {
  if (is_known(left, true) || is_known(right, false)) return right;
  return is_known(right, true) || is_known(left, false) ? left
                                                        : build_binary(b, &arith_andi, left, right);
}

static Value *build_or(Builder *b, Value *left, Value *right) {
  if (is_known(left, false) || is_known(right, true)) return right;
  return is_known(right, false) || is_known(left, true) ? left
                                                        : build_binary(b, &arith_ori, left, right);
}

static Value *build_not(Builder *b, Value *condition) {
  int64_t constant;
  return value_get_int(condition, &constant)
             ? build_bool(b, !constant)
             : build_binary(b, &arith_xori, condition, build_bool(b, true));
}

static Value *build_shares_storage(Builder *b, Value *one, Value *other) {
  one = memref_get_base(one);
  other = memref_get_base(other);
  if (one == other) return build_bool(b, true);
  if (op_is(one->op, &memref_alloc) && op_is(other->op, &memref_alloc)) return build_bool(b, false);
  const OpDef *address = &memref_extract_aligned_pointer_as_index;
  Value *first = build_value(b, address, VALUES(one), type_get_index(b->ctx));
  return build_cmpi(b, CMPI_EQ, first, build_value(b, address, VALUES(other), first->type));
}

// The whole buffer that a memref may be a view of.
static Value *build_allocation_of(Builder *b, Value *memref) {
  memref = memref_get_base(memref);
  Type *type = memref->type;
  if (type->unranked || op_is(memref->op, &memref_alloc) || !type->layout ||
      !memref_is_strided(type))
    return memref;
  SCOPED TypeVec results = {};
  vec_push(&results, type_with_shape(type, NO_INTS));
  while (results.count < 2 + 2 * type_get_rank(type)) vec_push(&results, type_get_index(b->ctx));
  return op_get_result(BUILD(b, &memref_extract_strided_metadata, .operands = VALUES(memref),
                             .results = results.span));
}

void build_free(Builder *b, Owned owned) {
  if (is_known(owned.condition, false)) return;
  Builder inner = *b;
  if (!is_known(owned.condition, true))
    inner = builder_at_end(op_get_body(build_scf_if(b, owned.condition, NO_TYPES, false)));
  BUILD(&inner, &memref_dealloc, .operands = VALUES(build_allocation_of(&inner, owned.memref)));
}

Value *build_ownership_transfer(Builder *b, Owned *owned, Value *retained, Value *owns) {
  if (is_known(owned->condition, false)) return owns;
  Value *shares = build_shares_storage(b, owned->memref, retained);
  owns = build_or(b, owns, build_and(b, owned->condition, shares));
  owned->condition = build_and(b, owned->condition, build_not(b, shares));
  return owns;
}

Value *build_memref_clone(Builder *b, Value *memref, Type *type) {
  SCOPED MixedVec sizes = {};
  SCOPED ValueVec dynamic = {};
  memref = strip_memref_cast(memref);
  Type *plain = type_with_shape(memref->type, memref->type->shape);
  if (memref->type->unranked || (plain != type && !memref_cast_is_valid(plain, type)))
    return nullptr;
  build_sizes(b, memref, &sizes);
  mixeds_collect_values(sizes.span, &dynamic);
  Value *clone = build_alloc(b, &memref_alloc, plain, dynamic.span);
  BUILD(b, &memref_copy, .operands = VALUES(memref, clone));
  return build_memref_cast(b, clone, type);
}

static void lower_dealloc(Builder *b, Op *op) {
  Values memrefs = op_get_group(op, "memrefs"), conditions = op_get_group(op, "conditions");
  Values retained = op_get_group(op, "retained");
  SCOPED ValueVec results = {};
  while (results.count < retained.count) vec_push(&results, build_bool(b, false));
  SCOPED ValueVec frees = {};
  FOR_EACH (memref, memrefs) {
    Value *owns = conditions.items[memref_index], *is_freed = owns;
    FOR_EACH (kept, retained) {
      Value *shares = build_shares_storage(b, memref, kept);
      results.items[kept_index] =
          build_or(b, results.items[kept_index], build_and(b, owns, shares));
      is_freed = build_and(b, is_freed, build_not(b, shares));
    }
    FOR_EACH (earlier, frees) {
      Value *shares = build_shares_storage(b, memref, memrefs.items[earlier_index]);
      is_freed = build_and(b, is_freed, build_not(b, build_and(b, earlier, shares)));
    }
    vec_push(&frees, is_freed);
  }
  FOR_EACH (memref, memrefs) build_free(b, (Owned){memref, frees.items[memref_index]});
  op_replace(op, results.span);
}

bool lower_deallocations(Op *root) {
  SCOPED OpVec deallocs = {}, clones = {};
  collect_preorder(root, &bufferization_dealloc, &deallocs);
  collect_preorder(root, &bufferization_clone, &clones);
  FOR_EACH (op, deallocs) {
    Builder b = builder_before(op);
    lower_dealloc(&b, op);
  }
  FOR_EACH (op, clones) {
    Builder b = builder_before(op);
    Value *clone = build_memref_clone(&b, op_get_operand(op, 0), op_get_result(op)->type);
    if (!clone) return op_report_error(op, "gives a type that cannot be allocated");
    op_replace(op, VALUES(clone));
  }
  return true;
}
