// Folds and patterns of the memref ops that make, access or describe buffers.
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/builtin/builtin.h"
#include "ir/dialects/memref/hooks.h"
#include "ir/dialects/reshape.h"

static bool can_absorb(Op *op, int position, Type *source) {
  if (source->unranked) return false;
  if (op_is(op, &memref_cast)) return memref_cast_is_valid(source, op_get_result(op)->type);
  if (op_is(op, &memref_dim)) return type_get_rank(source) > 0;
  return position > 0 || parts_find(op->def->operands, "value") != 0;
}

bool absorb_memref_casts(Builder *b, Op *op) {
  bool changed = false;
  for (int i = 0; i < op->operands.count; i++) {
    Op *cast = op_get_operand(op, i)->op;
    if (!op_is(cast, &memref_cast) || !can_absorb(op, i, op_get_operand(cast, 0)->type)) continue;
    op_set_operand(op, i, op_get_operand(cast, 0));
    changed = true;
  }
  return changed;
}

Folded fold_memref_cast(Op *op) {
  Value *source = op_get_operand(op, 0);
  if (source->type != op_get_result(op)->type && op_is(source->op, op->def))
    source = op_get_operand(source->op, 0);
  return (Folded){source->type == op_get_result(op)->type ? source : nullptr};
}

bool canonicalize_space_cast(Builder *b, Op *op) {
  Op *inner = op_get_operand(op, 0)->op;
  if (op_is(inner, op->def)) op_set_operand(op, 0, op_get_operand(inner, 0));
  return op_is(inner, op->def);
}

Folded fold_assume_alignment(Op *op) {
  Op *inner = op_get_operand(op, 0)->op;
  bool is_known =
      op_is(inner, op->def) && op_get_int(inner, "alignment") >= op_get_int(op, "alignment");
  return (Folded){is_known ? op_get_result(inner) : nullptr};
}

// A fold has no table of symbols, so it looks only at a module's first ops.
enum { MAX_SEARCHED_SYMBOLS = 512 };

static Op *find_nearby_global(Op *get) {
  Op *table = op_find_enclosing(get, &builtin_module);
  Attr *name = attr_get_string(op_get_context(get), op_get_attr(get, "name")->bytes);
  Op *op = table ? op_get_body(table)->first : nullptr;
  for (int i = 0; op && i < MAX_SEARCHED_SYMBOLS; i++, op = op->next)
    if (op_is(op, &memref_global) && op_get_attr(op, "sym_name") == name) return op;
  return nullptr;
}

Attr *get_constant_element(Value *memref, Mixeds indices) {
  if (!op_is(memref->op, &memref_get_global)) return nullptr;
  Op *global = find_nearby_global(memref->op);
  Attr *elements =
      global && op_get_attr(global, "constant") ? op_get_attr(global, "initial_value") : nullptr;
  Type *type = memref->type;
  if (!elements || elements->kind != ATTR_DENSE || type->layout || type_count_elements(type) < 1)
    return nullptr;
  int64_t position = 0;
  FOR_EACH (index, attr_is_splat(elements) ? (Mixeds){} : indices) {
    int64_t size = type->shape.items[index_index];
    if (index.constant < 0 || index.constant >= size) return nullptr;
    position = position * size + index.constant;
  }
  return attr_get_scalar(type->element, attr_read_element(elements, position));
}

Folded fold_memref_load(Op *op) {
  if (!op_is(op_get_operand(op, 0)->op, &memref_get_global)) return (Folded){};
  SCOPED MixedVec indices = {};
  FOR_EACH (index, DROP(op->operands, 1)) vec_push(&indices, mixed_fold(mixed_from_value(index)));
  return (Folded){.constant = get_constant_element(op_get_operand(op, 0), indices.span)};
}

// The operands that give the dynamic sizes of an allocation or a memref.view; else null.
static const char *get_dynamic_sizes_group(Op *op) {
  if (op_is(op, &memref_alloc) || op_is(op, &memref_alloca)) return "dynamicSizes";
  return op_is(op, &memref_realloc) ? "dynamicResultSize"
         : op_is(op, &memref_view)  ? "sizes"
                                    : nullptr;
}

static Mixeds get_explicit_sizes(Op *op) {
  return mixeds_join(op->module, op_get_result(op)->type->shape,
                     op_get_group(op, get_dynamic_sizes_group(op)));
}

bool memref_find_size(Value *memref, int64_t dim, Mixed *size) {
  Op *op = memref->op;
  if (dim < 0 || dim >= type_get_rank(memref->type)) return false;
  if (memref->type->shape.items[dim] != DYNAMIC)
    *size = mixed_from_constant(memref->type->shape.items[dim]);
  else if (get_dynamic_sizes_group(op))
    *size = get_explicit_sizes(op).items[dim];
  else if (op_is(op, &memref_subview))
    *size = op_get_slice(op).sizes.items[subview_get_kept_dims(op).items[dim]];
  else if (op_is(op, &memref_reinterpret_cast))
    *size = op_get_slice(op).sizes.items[dim];
  else if (op_is(op, &memref_transpose))
    return memref_find_size(op_get_operand(op, 0),
                            op_get_attr(op, "permutation")->map->results.items[dim]->value, size);
  else if (op_is(op, &memref_expand_shape))
    *size = reshape_output_shape(op).items[dim];
  else
    return false;
  return true;
}

Folded fold_memref_dim(Op *op) {
  int64_t dim;
  Mixed size;
  if (!value_get_int(op_get_operand(op, 1), &dim) ||
      !memref_find_size(op_get_operand(op, 0), dim, &size))
    return (Folded){};
  return (Folded){size.value,
                  size.value ? nullptr : attr_get_index(op_get_context(op), size.constant)};
}

// Reads the size from the shape buffer right after the reshape, before anything can change it.
static bool read_reshaped_size(Op *op) {
  Op *reshape = op_get_operand(op, 0)->op;
  Value *index = op_get_operand(op, 1);
  if (!op_is(reshape, &memref_reshape)) return false;
  // The dim op may stand where a load would be no valid symbol, or run under a guard.
  Op *before = op_find_ancestor_in(reshape, value_get_block(index));
  if (op->block != reshape->block || !before || (index->op && !op_is_before(index->op, before)))
    return false;
  Builder b = builder_after(reshape);
  Value *size = build_load(&b, op_get_operand(reshape, 1), VALUES(index));
  if (size->type != index->type)
    size = build_value(&b, &arith_index_cast, VALUES(size), index->type);
  op_replace(op, VALUES(size));
  return true;
}

bool canonicalize_memref_dim(Builder *b, Op *op) {
  Op *producer = op_get_operand(op, 0)->op;
  if (!op_is(producer, &memref_assume_alignment))
    return absorb_memref_casts(b, op) || read_reshaped_size(op);
  op_set_operand(op, 0, op_get_operand(producer, 0));
  return true;
}

Folded fold_memref_rank(Op *op) {
  Type *type = op_get_operand(op, 0)->type;
  return (Folded){.constant =
                      type->unranked ? nullptr : attr_get_index(type->ctx, type_get_rank(type))};
}

// Moves the sizes that are constants into the type.
static bool fold_dynamic_sizes(Builder *b, Op *op) {
  Type *old = op_get_result(op)->type;
  if (!type_count_dynamic_dims(old)) return false;
  Mixeds stated = get_explicit_sizes(op), sizes = mixeds_fold(op->module, stated, 0);
  if (sizes.items == stated.items) return false;
  Type *type =
      type_get_memref(mixeds_get_constants(b->ctx, sizes), old->element, old->layout, old->space);
  SCOPED ValueVec dynamic = {};
  mixeds_collect_values(sizes, &dynamic);
  Op *folded = build_like(b, op, op->operands, TYPES(type));
  op_set_group(folded, get_dynamic_sizes_group(op), dynamic.span);
  op_replace(op, VALUES(build_memref_cast(b, op_get_result(folded), old)));
  return true;
}

// Erases a buffer that is only stored to and freed.
static bool erase_unread(Builder *b, Op *op) {
  Value *buffer = op_get_result(op);
  FOR_USES (use, buffer)
    if (!op_is(use->user, &memref_dealloc) &&
        !(op_is(use->user, &memref_store) && use->index && !op_get_attr(use->user, "weft.checked")))
      return false;
  while (buffer->first_use) op_erase(buffer->first_use->user);
  if (op_is(op, &memref_realloc))
    BUILD(b, &memref_dealloc, .operands = VALUES(op_get_operand(op, 0)));
  op_erase(op);
  return true;
}

bool canonicalize_memref_alloc(Builder *b, Op *op) {
  return erase_unread(b, op) || fold_dynamic_sizes(b, op);
}

bool canonicalize_memref_view(Builder *b, Op *op) {
  Value *source = strip_widening_casts(op_get_operand(op, 0));
  int64_t shift;
  if (source != op_get_operand(op, 0) && !source->type->layout) {
    op_set_operand(op, 0, source);
    return true;
  }
  if (source->type != op_get_result(op)->type || op->operands.count > 2 ||
      !value_get_int(op_get_operand(op, 1), &shift) || shift)
    return fold_dynamic_sizes(b, op);
  op_replace(op, VALUES(source));
  return true;
}

static bool may_allocate_on_stack(Op *scope) {
  for (Op *op = walk_next(scope, scope); op;
       op = (op_is(op, &memref_alloca_scope) ? walk_skip : walk_next)(op, scope))
    if (op_is(op, &memref_alloca) || op_has(op, TRAIT_UNREGISTERED)) return true;
  return false;
}

// A scope is of no use if nothing in it needs releasing, or another ends right after it.
bool canonicalize_alloca_scope(Builder *b, Op *op) {
  Op *parent = op_get_parent(op), *end = op->block->last;
  bool ends_another = op->next == end && !end->successors.count &&
                      op_has(parent, TRAIT_ALLOCA_SCOPE) && !op_has(parent, TRAIT_LOOP);
  if (!ends_another && may_allocate_on_stack(op)) return false;
  block_inline(op_get_body(op), op, NO_VALUES);
  op_replace(op, op_get_body(op)->last->operands);
  return true;
}

bool canonicalize_memref_copy(Builder *b, Op *op) {
  Value *source = op_get_operand(op, 0), *target = op_get_operand(op, 1);
  if (source == target || CONTAINS(source->type->shape, 0) || CONTAINS(target->type->shape, 0)) {
    op_erase(op);
    return true;
  }
  Value *from = strip_memref_cast(source), *to = strip_memref_cast(target);
  if ((from == source && to == target) || !shapes_may_be_equal(from->type, to->type)) return false;
  op_set_operands(op, VALUES(from, to));
  return true;
}

static bool replace_if_known(Builder *b, Value *value, int64_t constant) {
  if (constant == DYNAMIC || !value->first_use) return false;
  value_replace_uses(value, build_index(b, constant));
  return true;
}

bool canonicalize_memref_metadata(Builder *b, Op *op) {
  Type *type = op_get_operand(op, 0)->type;
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(type, &strides, &offset);
  bool changed = replace_if_known(b, op_get_part(op, "offset"), offset);
  FOR_EACH (size, type->shape) {
    changed |= replace_if_known(b, op_get_group(op, "sizes").items[size_index], size);
    changed |= replace_if_known(b, op_get_group(op, "strides").items[size_index],
                                strides.items[size_index]);
  }
  return changed || (memref_is_strided(strip_memref_cast(op_get_operand(op, 0))->type) &&
                     absorb_memref_casts(b, op));
}
