// Array contraction: shrinking a buffer to the elements of one iteration.
//
//   t = alloc [100]            t = alloc [1]
//   for i                =>    for i
//     t[i] = ...                 t[0] = ...
//     ... = t[i]                 ... = t[0]
//
// Legal if every load is sure to follow a store of its element in the same iteration.
#include "passes/codegen/footprint.h"
#include "passes/codegen/remap.h"
#include "passes/loop/fusion.h"

// The outermost loop around the op with only affine loops and conditions in between, or null.
static Op *find_enclosing_nest(Op *op, Block *limit) {
  Op *nest = nullptr;
  while (op->block != limit &&
         (op_is(op_get_parent(op), &affine_for) || op_is(op_get_parent(op), &affine_if))) {
    op = op_get_parent(op);
    if (op_is(op, &affine_for)) nest = op;
  }
  return nest;
}

// The one nest that has all accesses to the buffer, or null.
static Op *find_accessing_nest(Value *buffer) {
  Op *nest = nullptr;
  FOR_USES (use, buffer) {
    if (op_is(use->user, &memref_dealloc)) continue;
    Op *own = find_enclosing_nest(use->user, buffer->op->block);
    if (!own || (nest && nest != own)) return nullptr;
    nest = own;
  }
  return nest;
}

static bool is_covered_by_stores(Scop *scop, const Statement *load) {
  isl_set *upward_exposed = COPY(load->domain);
  FOR_EACH (store, scop->statements) {
    if (store == load) break;
    isl_map *pairs =
        compute_access_conflicts(scop, store, store->accesses.items, load, load->accesses.items);
    pairs =
        pairs ? restrict_to_same_iteration(scop, pairs, get_common_depth(store, load)) : nullptr;
    if (pairs) upward_exposed = isl_set_subtract(upward_exposed, isl_map_range(COPY(pairs)));
  }
  return isl_set_is_empty(KEEP(scop, upward_exposed)) == isl_bool_true;
}

// The innermost loop around all accesses, if it carries no value through the buffer.
static Op *find_privatizing_loop(Aliases *aliases, Op *nest, Value *buffer) {
  SCOPED_SCOP *scop = scop_new(aliases, nest, nest);
  WALK (op, nest) {
    AffineAccess access;
    if (!affine_get_access(op, &access) || access.memref != buffer) continue;
    Statement *statement = scop_add(scop, OPS(op));
    if (!statement->accesses.items->index ||
        (!access.is_store && !is_covered_by_stores(scop, statement)))
      return nullptr;
  }
  if (scop->is_approximate || scop_has_failed(scop)) return nullptr;
  Statement *first = scop->statements.items[0];
  return first->loops.items[get_common_depth(first, LAST(scop->statements)) - 1];
}

Value *shrink_buffer(Aliases *aliases, Value *buffer) {
  Op *nest = is_load_store_only_buffer(buffer) && !buffer->type->layout
                 ? find_accessing_nest(buffer)
                 : nullptr;
  Op *loop = nest ? find_privatizing_loop(aliases, nest, buffer) : nullptr;
  if (!loop) return nullptr;
  Block *body = op_get_body(loop);
  SCOPED_SCOP *scop = scop_new(aliases, body->first, body->last);
  Footprint window;
  FOR_USES (use, buffer)
    if (op_contains(loop, use->user) && !op_is(use->user, &memref_dealloc))
      scop_add(scop, OPS(use->user));
  if (!compute_footprint(scop, buffer, &window) || !applied_map_is_valid(window.origin))
    return nullptr;
  Type *type = type_with_shape(buffer->type, window.shape);
  int64_t size = type_count_elements(type), old_size = type_count_elements(buffer->type);
  if (size == DYNAMIC || (old_size != DYNAMIC && size >= old_size)) return nullptr;
  Builder b = builder_before(buffer->op);
  Value *shrunk = build_alloc(&b, buffer->op->def, type, NO_VALUES);
  redirect_to_window(body->first, body->last, buffer, shrunk, window.origin);
  op_replace(buffer->op, VALUES(shrunk));
  return shrunk;
}
