// Pointers and addresses. Each is a view, which is known at compile time, and its subscripts.
#include "frontend/c/translator.h"
#include <string.h>

static Storage *add_storage(Translator *t, Storage storage) {
  Storage *copy = arena_copy(&t->arena, &storage, sizeof storage);
  map_set(&t->storages, storage.key, copy);
  return copy;
}

static const char *capture_integer(Translator *t, const CVariable *variable,
                                   const char *expression) {
  const char *captured = capture_expression(t, variable, FORMAT(t, "(long)%s", expression), 'i');
  return define_entry_value(t, "weft_int", captured)->name;
}

Storage *get_variable_storage(Translator *t, const CVariable *variable, bool is_object) {
  const char *key = FORMAT(t, "%s%p", is_object ? "" : "*", (const void *)variable);
  Storage *known = map_get(&t->storages, key);
  if (known) return known;
  const char *expression = FORMAT(t, "%s%s", is_object ? "&" : "", variable->name);
  const char *address =
      has_fact(t, "temporary", key) ? nullptr : capture_integer(t, variable, expression);
  return add_storage(t, (Storage){key, variable->name, address, variable, is_object});
}

Storage *allocate_local_storage(Translator *t, const char *name, CType *type) {
  enum { MAX_STACK_BYTES = 16 << 10 };
  if (type->size == DYNAMIC)
    reject_region(t, "the variable-length array '%s' must be declared before the region", name);
  Op *anchor = type->size <= MAX_STACK_BYTES ? build_index(&t->b, 0)->op : nullptr;
  return add_storage(t, (Storage){FORMAT(t, "local %d", t->local_count++), name, .is_object = true,
                                  .anchor = anchor});
}

Storage *get_derived_storage(Translator *t, const char *address, const char *name,
                             const CVariable *variable) {
  const char *key = FORMAT(t, "%s at %s", name, address);
  Storage *known = map_get(&t->storages, key);
  return known ? known
               : add_storage(t, (Storage){key, name, address, variable, .is_derived = true});
}

static View *intern_view(Translator *t, View view) {
  view.key = view.storage->key;
  if (view.offset) view.key = FORMAT(t, "%s + %ld", view.key, (long)view.offset);
  for (int i = 0; i < view.rank; i++)
    view.key = FORMAT(t, "%s [%ld %ld]", view.key, (long)view.dimensions[i].size,
                      (long)view.dimensions[i].stride);
  View *known = map_get(&t->views, view.key);
  if (known) return known;
  View *copy = ARENA_NEW(&t->arena, View, 1);
  *copy = (View){view.key, t->views.count, view.storage, view.offset, view.rank};
  memcpy(copy->dimensions, view.dimensions, sizeof view.dimensions);
  map_set(&t->views, view.key, copy);
  return copy;
}

Operand make_object_address(Translator *t, Storage *storage, CType *type) {
  return (Operand){type, .view = intern_view(t, (View){.storage = storage})};
}

// The size in bytes of what `depth` subscripts select from the storage's variable.
static const char *print_size(Translator *t, const Storage *storage, CType *type, int depth) {
  if (type->size != DYNAMIC) return FORMAT(t, "%ld", (long)type->size);
  if (storage->is_derived || !storage->variable)
    reject_region(t, "the size of '%s' is unknown", type->spelling);
  const char *expression = storage->variable->name;
  while (depth--) expression = FORMAT(t, "%s[0]", expression);
  return capture_integer(t, storage->variable, FORMAT(t, "sizeof(%s)", expression));
}

static bool has_variable_size(CType *type) {
  return type->kind == C_TYPE_ARRAY &&
         (type->is_variable_length || has_variable_size(type->element));
}

// Appends a dimension over the elements of `type`, an array or a pointer, with the subscript 0.
static Operand append_dimension(Translator *t, Operand address, CType *type) {
  View view = *address.view;
  if (view.rank == C_MAX_RANK) reject_region(t, "an array has more than %d dimensions", C_MAX_RANK);
  Dimension dimension = {type->kind == C_TYPE_ARRAY ? type->length : DYNAMIC, type->element->size};
  if (dimension.stride == DYNAMIC && !has_variable_size(type->element)) { // as of `void *`
    dimension.stride = 1;
    dimension.stride_text = "1";
  } else {
    dimension.stride_text = print_size(t, view.storage, type->element, view.rank + 1);
  }
  if (dimension.size != DYNAMIC)
    dimension.size_text = FORMAT(t, "%ld", (long)dimension.size);
  else if (type->is_variable_length)
    dimension.size_text =
        FORMAT(t, "(%s / weft_nonzero(%s))", print_size(t, view.storage, type, view.rank),
               dimension.stride_text);
  Operand *subscripts = ARENA_NEW(&t->arena, Operand, view.rank + 1);
  for (int i = 0; i < view.rank; i++) subscripts[i] = address.subscripts[i];
  subscripts[view.rank] = make_integer(t, &c_long_type, 0);
  view.dimensions[view.rank++] = dimension;
  return (Operand){type, .view = intern_view(t, view), .subscripts = subscripts};
}

Operand make_array_pointer(Translator *t, Storage *storage, CType *type) {
  struct CType pointer = {C_TYPE_POINTER, type->spelling, sizeof(void *), .element = type->element};
  return append_dimension(t, make_object_address(t, storage, type),
                          arena_copy(&t->arena, &pointer, sizeof pointer));
}

Operand make_row_pointer(Translator *t, Storage *storage, const Dimension *dimensions, Operand row,
                         CType *type) {
  View view = {.storage = storage, .rank = 2, .dimensions = {dimensions[0], dimensions[1]}};
  Operand subscripts[] = {row, make_integer(t, &c_long_type, 0)};
  return (Operand){type, .view = intern_view(t, view),
                   .subscripts = arena_copy(&t->arena, subscripts, sizeof subscripts)};
}

Operand select_member(Translator *t, Operand address, int64_t offset, CType *type) {
  View view = *address.view;
  view.offset += offset;
  return (Operand){type, .view = intern_view(t, view), .subscripts = address.subscripts};
}

const char *print_invariant_address(Translator *t, Operand address) {
  const View *view = address.view;
  const char *text = view->storage->address;
  if (!text || view->storage->row_table || t->options->is_whole_function) return nullptr;
  if (view->offset) text = FORMAT(t, "%s + %ld", text, (long)view->offset);
  for (int i = 0; i < view->rank; i++) {
    EntryValue *subscript = map_get(&t->entry_values, address.subscripts[i].value);
    if (!subscript) return nullptr;
    text = FORMAT(t, "%s + %s * %s", text, subscript->name, view->dimensions[i].stride_text);
  }
  return text;
}

// Starts a new storage at `address`, for accesses that its view cannot express.
static Operand rebase_pointer(Translator *t, Operand address, CType *type) {
  const Storage *storage = address.view->storage;
  const char *text = print_invariant_address(t, address);
  if (!text || has_variable_size(type->element))
    reject_region(t, "a pointer into '%s' is converted to '%s'", storage->name, type->spelling);
  const char *name = FORMAT(t, "(%s *)%s", type->element->spelling, storage->name);
  return make_array_pointer(t, get_derived_storage(t, text, name, storage->variable), type);
}

Operand decay_array(Translator *t, Operand address, CType *array) {
  // A struct's last member may extend past its declared length.
  bool may_be_flexible = address.view->offset && !array->is_variable_length && array->length <= 1 &&
                         address.view->storage->address;
  return may_be_flexible ? rebase_pointer(t, address, array) : append_dimension(t, address, array);
}

static bool have_same_layout(CType *a, CType *b) {
  if (a->kind != b->kind || a->size != b->size || a->identity != b->identity) return false;
  return a->kind != C_TYPE_ARRAY || have_same_layout(a->element, b->element);
}

Operand convert_pointer(Translator *t, Operand pointer, CType *type) {
  int64_t constant;
  if (!c_is_pointer_or_array(pointer.type)) {
    if (!pointer.value || !value_get_int(pointer.value, &constant) || constant)
      reject_region(t, "'%s' is converted to a pointer", pointer.type->spelling);
    return (Operand){type};
  }
  if (pointer.view && !have_same_layout(pointer.type->element, type->element))
    return rebase_pointer(t, pointer, type);
  pointer.type = type;
  return pointer;
}

Operand compute_byte_offset(Translator *t, Operand pointer) {
  Operand offset = make_integer(t, &c_long_type, pointer.view->offset);
  for (int i = 0; i < pointer.view->rank; i++) {
    int64_t stride = pointer.view->dimensions[i].stride;
    if (stride == DYNAMIC)
      reject_region(t, "an address in the variable-length array '%s' is needed",
                    pointer.view->storage->name);
    Operand term = apply_binary_operation(t, C_MULTIPLY, pointer.subscripts[i],
                                          make_integer(t, &c_long_type, stride));
    offset = apply_binary_operation(t, C_ADD, offset, term);
  }
  return offset;
}

// Whether it points to an element of its view's last dimension, and not to a member of one.
static bool is_array_element(Operand pointer) {
  const View *view = pointer.view;
  return view && view->rank &&
         (view->dimensions[view->rank - 1].stride == pointer.type->element->size ||
          pointer.type->element->kind == C_TYPE_VOID);
}

static Operand offset_pointer(Translator *t, COperation operation, Operand pointer,
                              Operand offset) {
  int64_t constant;
  offset = convert_operand(t, offset, &c_long_type);
  if (value_get_int(offset.value, &constant) && !constant) return pointer;
  if (!is_array_element(pointer)) reject_region(t, "a pointer is moved, but is not in an array");
  int rank = pointer.view->rank;
  Operand *subscripts = arena_copy(&t->arena, pointer.subscripts, rank * sizeof(Operand));
  Operand *last = &subscripts[rank - 1];
  if (operation == C_ADD && value_get_int(last->value, &constant) && !constant)
    *last = make_scalar(t, &c_long_type, get_scalar_value(t, offset), offset.form);
  else
    *last = apply_binary_operation(t, operation, *last, offset);
  pointer.subscripts = subscripts;
  return pointer;
}

// The bytes from the start of `from` to that of `to`, plus `offset`, divided by `unit`.
static Operand measure_distance(Translator *t, const Storage *to, const Storage *from,
                                int64_t offset, int64_t unit) {
  if (to == from && offset % unit == 0) return make_integer(t, &c_long_type, offset / unit);
  if (!to->address || !from->address || t->options->is_whole_function)
    reject_region(t, "pointers into '%s' and '%s' are compared", to->name, from->name);
  const char *definition = FORMAT(t, "weft_divide_exactly(%s - %s + %ld, %ld)", to->address,
                                  from->address, (long)offset, (long)unit);
  EntryValue *distance =
      define_kernel_argument(t, &c_long_type, definition, intern(t->ctx, "distance"));
  distance->is_affine_operand = true; // so that the entry rejects an inexact quotient
  return make_scalar(t, &c_long_type, distance->value, (AffineForm){});
}

// Replaces two pointers by integers with the same difference, and returns its unit in bytes.
static int64_t convert_to_positions(Translator *t, Operand *left, Operand *right) {
  const View *a = left->view, *b = right->view;
  bool is_flat = a->rank == 1 && b->rank == 1 && is_array_element(*left) &&
                 is_array_element(*right) && a->dimensions[0].stride > 0 &&
                 a->dimensions[0].stride == b->dimensions[0].stride;
  int64_t unit = is_flat ? a->dimensions[0].stride : 1;
  Operand distance =
      measure_distance(t, a->storage, b->storage, is_flat ? a->offset - b->offset : 0, unit);
  *left = apply_binary_operation(
      t, C_ADD, is_flat ? left->subscripts[0] : compute_byte_offset(t, *left), distance);
  *right = is_flat ? right->subscripts[0] : compute_byte_offset(t, *right);
  return unit;
}

static Operand test_for_null(Translator *t, COperation operation, const View *view) {
  Operand is_valid = make_integer(t, &c_int_type, view != nullptr);
  if (view && view->storage->row_table)
    reject_region(t, "a pointer of the array '%s' is compared with null",
                  view->storage->row_table->storage->name);
  if (view && !view->storage->is_object && !t->options->is_whole_function) {
    const char *definition = FORMAT(t, "%s != 0", view->storage->address);
    is_valid = make_scalar(
        t, &c_int_type,
        define_kernel_argument(t, &c_int_type, definition, intern(t->ctx, "is_not_null"))->value,
        (AffineForm){});
  }
  return apply_binary_operation(t, operation, is_valid, make_integer(t, &c_int_type, 0));
}

Operand apply_pointer_operation(Translator *t, COperation operation, Operand left, Operand right) {
  if (!c_is_pointer_or_array(right.type)) return offset_pointer(t, operation, left, right);
  if (!c_is_pointer_or_array(left.type)) return offset_pointer(t, operation, right, left);
  if (!left.view || !right.view) {
    if (operation != C_EQUAL && operation != C_NOT_EQUAL)
      reject_region(t, "a null pointer is an operand");
    return test_for_null(t, operation, left.view ? left.view : right.view);
  }
  int64_t size = MAX(left.type->element->size, 1), unit = convert_to_positions(t, &left, &right);
  Operand result = apply_binary_operation(t, operation, left, right);
  if (operation != C_SUBTRACT || unit == size) return result;
  return apply_binary_operation(t, C_DIVIDE, result, make_integer(t, &c_long_type, size));
}
