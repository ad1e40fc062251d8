// Asserts that a buffer is live, writable and as large as a view claims, where provenance.h leaves
// that in doubt.
//
//   memref.dealloc %a                ->    memref.dealloc %a {weft.tracked}
//   %x = memref.load %b[%i]                %is_live, ... = weft.buffer_info %b
//                                          "weft.assert"(%is_live) {msg = "use after free"}
//                                          %x = memref.load %b[%i]
//
// The buffers that may reach a weft.buffer_info are marked `weft.tracked`, and get a record when
// the program runs. A query stands outside the loops that free nothing, so that --hoist-checks can
// take the assertion out of them.
#include "passes/analysis/alias.h"
#include "passes/lower/checks.h"
#include "passes/lower/provenance.h"

typedef struct {
  Provenance provenance;
  RangeAnalysis ranges;
  Map freeing; // the set of ops that contain a call, or the end of a buffer's life
  Map queries; // base memref -> the op in front of which it was last queried
  Map infos;   // base memref -> that weft.buffer_info
  Op *module;
} Checker;

// In elements from the aligned pointer; `end` is past the last.
typedef struct {
  Value *begin, *end;
} Extent;

static bool is_parameter_of_uncalled_function(Checker *checker, Value *value) {
  Op *function = value->op || value->block->prev ? nullptr : block_get_parent(value->block);
  return op_is(function, &func_func) && !map_get(&checker->provenance.referenced, function);
}

// Whether the memref spans its whole buffer, so that it needs no query for that.
static bool is_whole_buffer(Checker *checker, Value *base) {
  return is_allocating_op(base->op) || op_is(base->op, &memref_get_global) ||
         op_is(base->op, &bufferization_to_buffer) ||
         is_parameter_of_uncalled_function(checker, base);
}

// The outermost op around `op` that neither frees anything nor defines `base`.
static Op *find_query_anchor(Checker *checker, Op *op, Value *base) {
  for (Op *parent; (parent = op_get_parent(op))->def != &func_func; op = parent)
    if (map_get(&checker->freeing, parent) || value_is_inside(base, parent)) break;
  return op;
}

static Op *query_buffer(Checker *checker, Op *op, Value *base) {
  Op *anchor = find_query_anchor(checker, op, base);
  if (map_get(&checker->queries, base) == anchor) return map_get(&checker->infos, base);
  Builder b = builder_before(anchor);
  Op *info = build_weft_buffer_info(&b, base);
  map_set(&checker->queries, base, anchor);
  map_set(&checker->infos, base, info);
  op_set_attr(checker->module, TRACKED, attr_get_unit(b.ctx));
  return info;
}

// What depends only on a memref is computed where that is defined, and so outside of loops.
static Builder get_builder_after(Value *memref) {
  return memref->op ? builder_after(memref->op) : builder_at_start(memref->block);
}

static Extent build_view_extent(Value *view) {
  Builder *b = (Builder[]){get_builder_after(view)};
  Metadata fields = build_metadata(b, view);
  Value *zero = build_index(b, 0), *one = build_index(b, 1);
  Extent extent = {fields.offset, OP(addi, fields.offset, one)};
  FOR_EACH (size, build_shape(b, view)) {
    Value *reach = OP(muli, OP(subi, size, one), fields.strides.items[size_index]);
    extent.begin = OP(addi, extent.begin, OP(minsi, reach, zero));
    extent.end = OP(addi, extent.end, OP(maxsi, reach, zero));
  }
  return extent;
}

static Extent build_buffer_extent(Checker *checker, Builder *b, Op *op, Value *base) {
  if (base->type->unranked || !is_whole_buffer(checker, base)) {
    Values info = query_buffer(checker, op, base)->results;
    Value *element_bytes = build_index(b, type_get_storage_size(base->type->element));
    return (Extent){OP(divsi, info.items[2], element_bytes),
                    OP(divsi, info.items[3], element_bytes)};
  }
  b = (Builder[]){get_builder_after(base)};
  Value *zero = build_index(b, 0);
  Values sizes = build_shape(b, base);
  if (!base->type->layout) return (Extent){zero, build_product(b, sizes)};
  Extent extent = build_view_extent(base);
  Value *is_empty = build_is_empty(b, sizes);
  extent.begin = OP(minsi, extent.begin, zero);
  if (is_empty) extent.end = SELECT(is_empty, extent.begin, extent.end);
  return extent;
}

static Value *build_contains(Builder *b, Extent outer, Extent inner) {
  return OP(andi, CMPI(SGE, inner.begin, outer.begin), CMPI(SLE, inner.end, outer.end));
}

static Value *build_view_fits(Builder *b, Extent buffer, Value *view) {
  Value *fits = build_contains(b, buffer, build_view_extent(view));
  return build_either(b, build_is_empty(b, build_shape(b, view)), fits);
}

static Extent build_element_extent(Builder *b, Value *view, Values indices) {
  Value *position = build_position(b, build_metadata(b, view), indices);
  return (Extent){position, OP(addi, position, build_index(b, 1))};
}

// Returns false unless `op` accesses one element of `view`.
static bool collect_indices(Builder *b, Op *op, Value *view, ValueVec *indices) {
  AffineAccess access;
  if (affine_get_access(op, &access) && access.value->type == view->type->element) {
    for (int i = 0; i < access.index.map->results.count; i++)
      vec_push(indices, build_affine(b, &affine_apply, applied_map_slice(access.index, i, 1)));
    return true;
  }
  if (op->def != &memref_load && op->def != &memref_store && op->def != &memref_atomic_rmw)
    return false;
  vec_append(indices, DROP(op->operands, op->def == &memref_load ? 1 : 2));
  return true;
}

// Which elements a vector op or a DMA accesses is known only once it is lowered. So where the view
// does not fit, a copy of the op runs whose loads and stores each query the buffer.
static void version_partial_access(Checker *checker, Builder *b, Op *op, Value *fits) {
  Op *whole = b->before;
  Op *choice = build_scf_if(b, fits, values_get_types(whole->results), true);
  Op *copy = build_clone((Builder[]){builder_at_end(op_get_block(choice, 1))}, whole, nullptr);
  op_set_operands(copy->next, copy->results);
  op_set_attr(whole == op ? copy : op_get_body(copy)->first, CHECKED,
              attr_get_string(b->ctx, IN_BUFFER));
  FOR_EACH (result, whole->results) value_replace_uses(result, choice->results.items[result_index]);
  op_move_before(whole, op_get_body(choice)->last);
  op_set_operands(whole->next, whole->results);
  op_set_attr(checker->module, TRACKED, attr_get_unit(b->ctx));
  b->before = choice;
}

static bool accesses_vector(Op *op) {
  FOR_EACH (operand, op->operands)
    if (operand->type->kind == TYPE_VECTOR) return op->def != &func_call && op->def != &func_return;
  return op->results.count && op_get_result(op)->type->kind == TYPE_VECTOR && op->def != &func_call;
}

// memref.view and vector.type_cast count in other elements. They, and a cast to an unranked type,
// need all of their source to fit.
static bool is_bounded_view(Op *op) {
  return op_is(op, &memref_view) || op_is(op, &vector_type_cast) ||
         (op_is(op, &memref_cast) && op_get_result(op)->type->unranked);
}

// The nearest memref that `view` lies within but that may itself exceed the buffer; or null.
static Value *find_unbounded_source(Checker *checker, Value *view) {
  for (; op_has(view->op, TRAIT_VIEW); view = op_get_operand(view->op, 0)) {
    if (is_unbounded_view(view)) return view;
    if (is_bounded_view(view->op)) return nullptr;
  }
  bool may_exceed = get_hazards(&checker->provenance, view) & PASSES_UNBOUNDED_VIEW;
  return may_exceed && !view->type->unranked && !is_whole_buffer(checker, view) ? view : nullptr;
}

// A view that changes the element type has a base of its own.
static Value *find_base_of_same_element(Value *view) {
  while (op_has(view->op, TRAIT_VIEW) &&
         op_get_operand(view->op, 0)->type->element == view->type->element &&
         view->op->def != &memref_view)
    view = op_get_operand(view->op, 0);
  return view;
}

static void check_extent(Checker *checker, Op *op, Value *view) {
  Value *source = find_unbounded_source(checker, view);
  if (!source || !memref_is_strided(view->type) || !memref_is_strided(source->type)) return;
  Value *base = find_base_of_same_element(source);
  if (base->type->unranked || !is_whole_buffer(checker, base)) query_buffer(checker, op, base);
  Check check = check_begin(&checker->ranges, op);
  Builder *b = &check.builder;
  Extent buffer = build_buffer_extent(checker, b, op, base);
  Value *fits = build_view_fits(b, buffer, source);
  SCOPED ValueVec indices = {};
  if (collect_indices(b, op, view, &indices)) {
    check_require(&check, build_contains(b, buffer, build_element_extent(b, view, indices.span)));
    check_add_list(&check, "out-of-bounds access at index ", indices.span);
    check_add_text(&check, " of", NO_VALUES);
  } else if (accesses_vector(op) || op->def == &memref_dma_start || op->def == &affine_dma_start) {
    version_partial_access(checker, b, op, fits);
  } else {
    check_require(&check, build_view_fits(b, buffer, view));
    check_add_text(&check, "out-of-bounds access to", NO_VALUES);
  }
  check_unless(&check, fits);
  check_add_list(&check, " a view of shape ", build_shape(b, view));
  check_add_text(&check, ", whose buffer has {} elements",
                 VALUES(OP(subi, buffer.end, buffer.begin)));
  check_finish(&check);
}

// Nothing is freed before the first op of a function that only the host calls.
static bool is_before_any_free(Checker *checker, Op *op, Value *base) {
  Op *function = op_find_enclosing(op, &func_func),
     *top = op_find_ancestor_in(op, op_get_body(function));
  Op *first_freeing = map_get(&checker->freeing, op_get_body(function));
  return top && !map_get(&checker->provenance.referenced, function) &&
         (!first_freeing || op_is_before(top, first_freeing)) && !op_is(base->op, &memref_load);
}

// An op on a whole view accesses nothing if that is empty.
static void assert_flag(Checker *checker, Op *op, Value *view, Value *flag, const char *message) {
  Check check = check_begin(&checker->ranges, op);
  Builder *b = &check.builder;
  check_require(&check, flag ?: build_constant(b, attr_get_bool(b->ctx, false)));
  if (view && !view->type->unranked && (op->def == &memref_copy || op_is_structured(op)))
    check_unless(&check, build_is_empty(b, build_shape(b, view)));
  check_add_text(&check, message, NO_VALUES);
  check_finish(&check);
}

static void check_use(Checker *checker, Op *op, Value *view, unsigned effects) {
  Provenance *provenance = &checker->provenance;
  unsigned hazards = get_hazards(provenance, view);
  if (!hazards) return;
  Value *base = memref_get_base(view);
  bool may_be_freed = hazards & MAY_BE_FREED && !has_proven_lifetime(provenance, base);
  if (effects & EFFECT_FREE && hazards & MAY_BE_FREED)
    op_set_attr(op, TRACKED, attr_get_unit(op_get_context(op)));
  if (op->def == &bufferization_dealloc) return;
  if (may_be_freed && effects && !is_before_any_free(checker, op, base))
    assert_flag(checker, op, view, op_get_result(query_buffer(checker, op, base)),
                effects == EFFECT_FREE ? "double free" : "use after free");
  if (effects & EFFECT_WRITE && hazards & MAY_BE_CONSTANT) {
    Op *global = op_is(base->op, &memref_get_global)
                     ? symbol_resolve(op, op_get_attr(base->op, "name"), provenance->symbols)
                     : nullptr;
    if (global ? op_get_attr(global, "constant") != nullptr : !is_whole_buffer(checker, base))
      assert_flag(checker, op, view,
                  global ? nullptr : query_buffer(checker, op, base)->results.items[1],
                  "write to a constant");
  }
  if (hazards & HAS_UNBOUNDED_VIEW && effects != EFFECT_FREE) check_extent(checker, op, view);
}

static void check_op(Checker *checker, Op *op) {
  if (is_bounded_view(op)) return check_use(checker, op, op_get_operand(op, 0), 0);
  bool calls_foreign_code =
      op->def == &func_call &&
      !op_get_body(symbol_resolve(op, op_get_attr(op, "callee"), checker->provenance.symbols));
  bool returns_to_host = op->def == &func_return && symbol_is_public(op_get_parent(op));
  SCOPED EffectVec effects = {};
  if (op->def != &memref_prefetch && op->def != &affine_prefetch)
    op_collect_own_effects(op, &effects);
  FOR_EACH (operand, op->operands) {
    if (operand->type->kind != TYPE_MEMREF || INDEX_OF(op->operands, operand) < operand_index)
      continue;
    unsigned kinds = calls_foreign_code ? EFFECT_READ : 0;
    FOR_EACH (effect, effects) kinds |= effect.memref == operand ? effect.kinds : 0;
    if (kinds || returns_to_host) check_use(checker, op, operand, kinds);
  }
}

// Also maps the entry block of each function to the first op in it that is in the set.
static void collect_freeing_ops(Checker *checker, Ops ops) {
  FOR_EACH (op, ops) {
    bool may_free = op->def == &func_call || op->def == &func_call_indirect ||
                    op->def == &memref_alloca_scope_return;
    FOR_EACH (operand, op->operands)
      may_free |= operand->type->kind == TYPE_MEMREF &&
                  op_has_effect_on(op, operand, EFFECT_FREE) &&
                  get_hazards(&checker->provenance, operand) & MAY_BE_FREED;
    for (Op *outer = op; may_free && outer->def != &func_func; outer = op_get_parent(outer))
      if (map_add(&checker->freeing, outer) && !map_get(&checker->freeing, outer->block))
        map_set(&checker->freeing, outer->block, outer);
  }
}

static void track_allocation(Checker *checker, Op *op) {
  Attr *unit = attr_get_unit(op_get_context(op));
  unsigned hazards = get_hazards(&checker->provenance, op_get_result(op));
  bool is_proven =
      !(hazards & MAY_BE_FREED) || has_proven_lifetime(&checker->provenance, op_get_result(op));
  if (!is_proven) op_set_attr(checker->module, TRACKED, unit);
  if (!is_proven || (hazards & HAS_UNBOUNDED_VIEW && op_get_attr(checker->module, TRACKED)))
    op_set_attr(op, TRACKED, unit);
  // Inlining would extend its life.
  if (!is_proven && op->def == &memref_alloca)
    op_set_attr(op_find_enclosing(op, &func_func), "no_inline", unit);
}

void insert_buffer_checks(Pass *pass, Op *module) {
  Checker checker = {.module = module};
  provenance_compute(&checker.provenance, pass, module);
  SCOPED OpVec ops = {};
  WALK (op, module)
    if (checker.provenance.hazards.count && needs_checks(op_find_enclosing(op, &func_func)))
      vec_push(&ops, op);
  collect_freeing_ops(&checker, ops.span);
  // Verdicts are settled before the checks add uses.
  FOR_EACH (op, ops)
    if (is_allocating_op(op)) has_proven_lifetime(&checker.provenance, op_get_result(op));
  FOR_EACH (op, ops) {
    check_op(&checker, op);
    if (op_get_attr(op, TRACKED)) op_set_attr(module, TRACKED, attr_get_unit(pass->ctx));
  }
  FOR_EACH (op, ops)
    if (is_allocating_op(op)) track_allocation(&checker, op);
  provenance_free(&checker.provenance);
  range_analysis_free(&checker.ranges);
  map_free(&checker.freeing);
  map_free(&checker.queries);
  map_free(&checker.infos);
}
