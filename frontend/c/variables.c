// Variables: their allocas, and what is known of them at the current statement.
#include "frontend/c/translator.h"

Value *create_alloca(Translator *t, Type *type) {
  Builder b = get_prologue_builder(t);
  vec_push(&t->allocas, build_alloc(&b, &memref_alloca,
                                    type_get_memref(NO_INTS, type, nullptr, nullptr), NO_VALUES));
  return LAST(t->allocas);
}

Value *load_alloca(Translator *t, Value *alloca) {
  return build_affine_load(&t->b, alloca->type->element, alloca,
                           applied_map_from_values(t->function->module, NO_VALUES));
}

void store_alloca(Translator *t, Value *alloca, Value *value) {
  build_affine_store(&t->b, value, alloca, applied_map_from_values(t->function->module, NO_VALUES));
}

static bool is_pointer(const Slot *slot) { return slot->variable->type->kind == C_TYPE_POINTER; }

static CType *get_component_type(const Slot *slot) {
  return is_pointer(slot) ? &c_long_type : slot->variable->type;
}

int count_components(const Slot *slot) {
  return !is_pointer(slot) ? 1 : slot->binding.view ? slot->binding.view->rank : 0;
}

static Value *get_alloca(Translator *t, Slot *slot, int index) {
  if (!slot->allocas[index])
    slot->allocas[index] = create_alloca(t, get_ir_type(t, get_component_type(slot)));
  return slot->allocas[index];
}

void write_component(Translator *t, Slot *slot, int index, Operand value) {
  Value *scalar = get_scalar_value(t, value);
  store_alloca(t, get_alloca(t, slot, index), scalar);
  slot->binding.components[index] =
      (Operand){.value = map_get(&t->entry_values, scalar) ? scalar : nullptr, .form = value.form};
}

void write_slot(Translator *t, Slot *slot, Operand value) {
  CType *type = slot->variable->type;
  if (slot->storage)
    return store_object(t, make_object_address(t, slot->storage, type), type, value);
  value = convert_operand(t, value, type);
  slot->binding.is_initialized = true;
  if (!is_pointer(slot)) return write_component(t, slot, 0, value);
  if (!value.view) reject_region(t, "a null pointer is assigned to '%s'", slot->variable->name);
  // Its own row length could differ from that of the array.
  if (type->element->kind == C_TYPE_ARRAY && type->element->size == DYNAMIC &&
      value.view->storage->variable != slot->variable)
    reject_region(t, "a pointer to variable-length rows is assigned to '%s'", slot->variable->name);
  slot->binding.view = value.view;
  for (int i = 0; i < value.view->rank; i++) write_component(t, slot, i, value.subscripts[i]);
}

static Operand read_component(Translator *t, Slot *slot, int index) {
  Operand known = slot->binding.components[index];
  Value *value = known.value ? known.value : load_alloca(t, get_alloca(t, slot, index));
  return make_scalar(t, get_component_type(slot), value, known.form);
}

Operand read_slot(Translator *t, Slot *slot) {
  CType *type = slot->variable->type;
  if (slot->storage) return load_object(t, make_object_address(t, slot->storage, type), type);
  if (!is_pointer(slot)) return read_component(t, slot, 0);
  if (!slot->binding.view)
    reject_region(t, "'%s' does not always point into the same array here", slot->variable->name);
  Operand *subscripts = ARENA_NEW(&t->arena, Operand, count_components(slot));
  for (int i = 0; i < count_components(slot); i++) subscripts[i] = read_component(t, slot, i);
  return (Operand){type, .view = slot->binding.view, .subscripts = subscripts};
}

static Slot *add_slot(Translator *t, const CVariable *variable) {
  if (variable->type->is_volatile) reject_region(t, "'%s' is volatile", variable->name);
  if (variable->type->kind == C_TYPE_UNSUPPORTED)
    reject_region(t, "'%s' has the unsupported type '%s'", variable->name,
                  variable->type->spelling);
  Slot *slot = ARENA_NEW(&t->arena, Slot, 1);
  slot->variable = variable;
  map_set(&t->slots, variable, slot);
  return slot;
}

Slot *declare_slot(Translator *t, const CVariable *variable) {
  Slot *slot = add_slot(t, variable);
  if (c_is_aggregate(variable->type) || variable->is_address_taken)
    slot->storage = allocate_local_storage(t, variable->name, variable->type);
  return slot;
}

Slot *declare_unnamed_slot(Translator *t, CType *type) {
  struct CType *adjusted = arena_copy(&t->arena, type, sizeof *type);
  if (type->kind == C_TYPE_ARRAY) adjusted->kind = C_TYPE_POINTER;
  adjusted->is_volatile = false;
  CVariable variable = {"a temporary", adjusted};
  return declare_slot(t, arena_copy(&t->arena, &variable, sizeof variable));
}

// Returns null unless the variable is a constant. The caller chooses a whole function's arguments.
static const CNode *find_constant(Translator *t, const CVariable *variable) {
  if (!t->options->is_whole_function) return c_find_constant_value(t->file, variable);
  if (variable->function) return nullptr;
  const CNode *initializer =
      variable->declaration ? c_get_child(variable->declaration, 0) : nullptr;
  return initializer && initializer->kind == C_CONSTANT ? initializer : nullptr;
}

static Operand read_initial_value(Translator *t, const CVariable *variable) {
  CType *type = variable->type;
  const CNode *constant = find_constant(t, variable);
  if (constant) return translate_expression(t, constant);
  if (c_may_escape(variable) && !t->options->is_whole_function) {
    Operand address = make_object_address(t, get_variable_storage(t, variable, true), type);
    vec_push(&t->cached_locations,
             (CachedLocation){address.view, type, address.view->storage->address});
  }
  if (type->kind == C_TYPE_POINTER)
    return make_array_pointer(t, get_variable_storage(t, variable, false), type);
  const char *definition = capture_expression(t, variable, variable->name, get_slot_member(type));
  return make_scalar(t, type, define_kernel_argument(t, type, definition, variable->name)->value,
                     (AffineForm){});
}

Slot *get_slot(Translator *t, const CVariable *variable) {
  Slot *slot = map_get(&t->slots, variable);
  if (slot) return slot;
  slot = add_slot(t, variable);
  if (c_is_aggregate(variable->type) ||
      has_fact(t, "uncached", FORMAT(t, "%p", (const void *)variable))) {
    slot->storage = get_variable_storage(t, variable, true);
    return slot;
  }
  Builder outer = t->b;
  t->b = get_prologue_builder(t);
  write_slot(t, slot, read_initial_value(t, variable));
  t->b = outer;
  return slot;
}

void invalidate_slots(Slots slots) {
  FOR_EACH (slot, slots)
    for (int i = 0; i < C_MAX_RANK; i++) slot->binding.components[i] = (Operand){};
}

typedef struct {
  Map visited, declared; // of functions and of variables
  VEC(const CVariable *) assigned;
} AssignmentSearch;

static void search_assignments(AssignmentSearch *search, const CNode *node) {
  if (!node) return;
  if (node->kind == C_DECLARATION && !node->variable->has_static_storage)
    map_add(&search->declared, node->variable);
  if (node->kind == C_CALL && map_add(&search->visited, node->callee)) {
    FOR_EACH (parameter, node->callee->parameters) map_add(&search->declared, parameter);
    search_assignments(search, node->callee->body);
  }
  if (node->kind == C_ASSIGNMENT || node->kind == C_INCREMENT) {
    const CVariable *target = c_get_child(node, 0)->variable;
    if (target && !map_get(&search->declared, target) && !CONTAINS(search->assigned, target))
      vec_push(&search->assigned, target);
  }
  FOR_EACH (child, node->children) search_assignments(search, child);
}

Slots collect_assigned_slots(Translator *t, CNodes nodes, Slot *extra) {
  AssignmentSearch search = {};
  FOR_EACH (node, nodes) search_assignments(&search, node);
  int count = search.assigned.count;
  const CVariable **variables = ARENA_NEW(&t->arena, const CVariable *, count + 1);
  FOR_EACH (variable, search.assigned) variables[variable_index] = variable;
  map_free(&search.visited);
  map_free(&search.declared);
  vec_free(&search.assigned);
  Slots slots = {ARENA_NEW(&t->arena, Slot *, count + 1)};
  for (int i = 0; i < count; i++)
    if (!get_slot(t, variables[i])->storage) slots.items[slots.count++] = get_slot(t, variables[i]);
  if (extra && !extra->storage) slots.items[slots.count++] = extra;
  return slots;
}

Binding *save_bindings(Translator *t, Slots slots) {
  Binding *bindings = ARENA_NEW(&t->arena, Binding, slots.count + 1);
  FOR_EACH (slot, slots) bindings[slot_index] = slot->binding;
  return bindings;
}

void restore_bindings(Slots slots, const Binding *bindings) {
  FOR_EACH (slot, slots) slot->binding = bindings[slot_index];
}

void merge_views(Binding *binding, const Binding *other) {
  if (!binding->is_initialized) binding->view = other->view;
  if (other->is_initialized && binding->view != other->view) binding->view = nullptr;
  binding->is_initialized |= other->is_initialized;
}
