// Loads, stores and initializers of objects in memory.
#include "frontend/c/translator.h"

enum { MAX_UNROLLED_ELEMENTS = 8 };

static Type *get_memref_type(Translator *t, const View *view, CType *element) {
  int64_t shape[C_MAX_RANK], strides[C_MAX_RANK], dense_stride = element->size;
  bool is_dense = !view->storage->row_table, is_aligned = view->offset % element->size == 0;
  for (int i = view->rank - 1; i >= 0; i--) {
    Dimension dimension = view->dimensions[i];
    shape[i] = dimension.size;
    strides[i] = dimension.stride == DYNAMIC ? DYNAMIC : dimension.stride / element->size;
    is_dense &= dimension.stride == dense_stride;
    is_aligned &= dimension.stride == DYNAMIC || dimension.stride % element->size == 0;
    dense_stride = size_mul(dense_stride, dimension.size);
  }
  const Storage *storage = view->storage;
  if (storage->address && !is_aligned)
    reject_region(t, "a member of '%s' is not aligned", storage->name);
  if (t->options->is_whole_function && view->rank && !storage->is_object)
    shape[0] = storage->variable->declared_length;
  Attr *layout = is_dense || !storage->address
                     ? nullptr
                     : attr_get_strided(t->ctx, (Ints){strides, view->rank}, 0);
  return type_get_memref((Ints){shape, view->rank}, get_ir_type(t, element), layout, nullptr);
}

Value *get_memref(Translator *t, View *view, CType *element) {
  const Storage *storage = view->storage;
  get_ir_type(t, element);
  if (view->memref) return view->memref;
  Type *type = get_memref_type(t, view, element);
  Builder b = storage->anchor ? builder_before(storage->anchor) : get_prologue_builder(t);
  if (storage->address) {
    view->memref = block_add_arg(op_get_body(t->function), type);
  } else {
    view->memref =
        build_alloc(&b, storage->anchor ? &memref_alloca : &memref_alloc, type, NO_VALUES);
    if (!storage->anchor) vec_push(&t->heap_buffers, view->memref);
  }
  if (storage->variable) view->memref->name = storage->variable->name;
  view->element = element;
  if (storage->address && has_fact(t, "shifted", view->key)) {
    const char *definition = FORMAT(t, "-weft_min(weft_r%d.min, 0)", view->index);
    view->shift = define_kernel_argument(t, &c_long_type, definition, intern(t->ctx, "shift"));
    view->shift->name = definition; // it is computed after all other entry values
  }
  return view->memref;
}

// Builds a store of `value`, or a load if that is null.
static Op *build_access(Translator *t, Operand address, CType *type, Value *value) {
  View *view = address.view;
  Value *memref = get_memref(t, view, type), *indices[C_MAX_RANK];
  MemoryAccess access = {view, .domain = t->domain, .is_write = value};
  AffineExpr *exprs[C_MAX_RANK];
  bool has_forms = true;
  for (int i = 0; i < view->rank; i++) {
    Operand subscript = address.subscripts[i];
    AffineExpr *expr = get_single_expr(subscript.form);
    if (expr && !require_assumptions(t, subscript.form.assumptions)) expr = nullptr;
    if (expr) require_in_bounds(t, expr, view->dimensions[i]);
    exprs[i] = access.subscripts[i] = expr;
    if (!i && view->shift) {
      subscript.value = build_binary(&t->b, &arith_addi, subscript.value, view->shift->value);
      if (expr) exprs[i] = expr_add(expr, get_symbol(t, view->shift->value, true));
    }
    indices[i] = expr ? build_expr(t, exprs[i])
                      : build_value(&t->b, &arith_index_cast, VALUES(subscript.value),
                                    type_get_index(t->ctx));
    has_forms &= expr != nullptr;
  }
  AppliedMap map;
  if (has_forms && apply_exprs(t, (AffineExprs){exprs, view->rank}, &map))
    access.op = value ? build_affine_store(&t->b, value, memref, map)
                      : build_affine_load(&t->b, memref->type->element, memref, map)->op;
  else
    access.op = value ? build_store(&t->b, value, memref, (Values){indices, view->rank})
                      : build_load(&t->b, memref, (Values){indices, view->rank})->op;
  view->is_written |= access.is_write;
  vec_push(&t->accesses, access);
  return access.op;
}

// Makes the entry function load an integer or a pointer whose address is invariant, so that it can
// be a bound or a base address. The program may never load it, so its address may be invalid.
static EntryValue *hoist_load(Translator *t, Operand address, CType *type) {
  View *view = address.view;
  const char *text = print_invariant_address(t, address);
  if (!text || has_fact(t, "uncached", view->key)) return nullptr;
  FOR_EACH (location, t->cached_locations)
    if (location.content && location.address == text && location.view == view)
      return location.content;
  CType *loaded = type->kind == C_TYPE_POINTER ? &c_long_type : type;
  bool is_valid =
      (is_unconditional(t) && !t->accesses.count) || (view->storage->is_object && !view->rank);
  const char *definition = FORMAT(t, "weft_is_readable(%s, %d, &weft_page) ? *(%s *)(long)(%s) : 0",
                                  text, is_valid, get_c_type_name(get_ir_type(t, loaded)), text);
  EntryValue *content = define_kernel_argument(t, loaded, definition, nullptr);
  vec_push(&t->cached_locations, (CachedLocation){view, type, text, content});
  return content;
}

static void check_access(Translator *t, Operand address, CType *type) {
  if (!address.view) reject_region(t, "a null pointer is dereferenced");
  if (type->is_volatile) reject_region(t, "'%s' is volatile", address.view->storage->name);
}

Operand load_object(Translator *t, Operand address, CType *type) {
  check_access(t, address, type);
  const char *name = address.view->storage->name;
  if (type->kind == C_TYPE_ARRAY) return decay_array(t, address, type);
  address.type = type;
  if (type->kind == C_TYPE_STRUCT) return address;
  bool is_pointer = type->kind == C_TYPE_POINTER;
  bool may_hoist =
      is_pointer ? !has_fact(t, "table", address.view->key) : type->kind == C_TYPE_INTEGER;
  EntryValue *content = may_hoist ? hoist_load(t, address, type) : nullptr;
  if (is_pointer && !content) return load_row_pointer(t, address, type);
  if (is_pointer)
    return make_array_pointer(
        t, get_derived_storage(t, content->name, FORMAT(t, "*%s", name), nullptr), type);
  Value *value = content ? content->value : op_get_result(build_access(t, address, type, nullptr));
  return make_scalar(t, type, value, (AffineForm){});
}

static Operand select_element(Translator *t, Operand array, Operand index) {
  return apply_pointer_operation(t, C_ADD, array, index);
}

static Operand select_field(Translator *t, Operand address, const CField *field) {
  if (field->offset == DYNAMIC)
    reject_region(t, "a struct with a bit-field is copied or initialized");
  return select_member(t, address, field->offset, field->type);
}

// Copies the elements of an array from `first` on; a `source` without a view stands for zeros.
static void copy_elements(Translator *t, Operand target, Operand source, CType *array,
                          int64_t first);

static void copy_object(Translator *t, Operand target, Operand source, CType *type) {
  if (type->kind == C_TYPE_ARRAY) return copy_elements(t, target, source, type, 0);
  if (type->kind != C_TYPE_STRUCT)
    return store_object(t, target, type,
                        source.view ? load_object(t, source, type) : make_integer(t, type, 0));
  for (const CField *field = type->fields; field; field = field->next)
    copy_object(t, select_field(t, target, field),
                source.view ? select_field(t, source, field) : source, field->type);
}

static void copy_elements(Translator *t, Operand target, Operand source, CType *array,
                          int64_t first) {
  Builder outer_builder = t->b;
  Domain outer_domain = t->domain;
  bool is_unrolled = array->length <= first + MAX_UNROLLED_ELEMENTS;
  target = decay_array(t, target, array);
  if (source.view) source = decay_array(t, source, array);
  for (int64_t i = first; i < (is_unrolled ? array->length : first + 1); i++) {
    Operand index = make_integer(t, &c_long_type, i);
    if (!is_unrolled) {
      Op *loop = build_affine_for(&t->b, applied_map_from_constant(t->ctx, first),
                                  applied_map_from_constant(t->ctx, array->length), 1, NO_VALUES);
      Counter *counter = push_counter(t, loop);
      counter->value = loop_get_induction(loop);
      counter->is_affine = true;
      t->b = builder_at_end(op_get_body(loop));
      restrict_domain(
          t, FORMAT(t, "%ld <= d%d < %ld", (long)first, counter->position, (long)array->length));
      index.value =
          build_value(&t->b, &arith_index_cast, VALUES(counter->value), index.value->type);
      index.form = make_affine_form(t, expr_get_dim(t->ctx, counter->position));
    }
    copy_object(t, select_element(t, target, index),
                source.view ? select_element(t, source, index) : source, array->element);
  }
  t->b = outer_builder;
  t->domain = outer_domain;
}

void store_object(Translator *t, Operand address, CType *type, Operand value) {
  check_access(t, address, type);
  if (type->kind == C_TYPE_POINTER)
    reject_region(t, "a pointer is stored in '%s'", address.view->storage->name);
  value = convert_operand(t, value, type);
  if (type->kind == C_TYPE_STRUCT) return copy_object(t, address, value, type);
  build_access(t, address, type, get_scalar_value(t, value));
}

void initialize_object(Translator *t, Operand address, CType *type, const CNode *initializer) {
  if (!initializer) return copy_object(t, address, (Operand){}, type);
  CNodes items = initializer->children;
  if (initializer->kind != C_INITIALIZERS) {
    Operand value = translate_expression(t, initializer);
    int64_t constant;
    if (c_is_aggregate(type) && value.value && value_get_int(value.value, &constant) && !constant &&
        initializer->parent->children.count == 1)
      return initialize_object(t, address, type, nullptr); // as in `int a[4][4] = {0}`
    if (type->kind == C_TYPE_ARRAY) reject_region(t, "an array's initializer has no braces");
    return store_object(t, address, type, value);
  }
  if (type->kind == C_TYPE_ARRAY) {
    FOR_EACH (item, SLICE(items, 0, MIN(items.count, type->length)))
      initialize_object(t,
                        select_element(t, decay_array(t, address, type),
                                       make_integer(t, &c_long_type, item_index)),
                        type->element, item);
    return copy_elements(t, address, (Operand){}, type, items.count);
  }
  if (type->kind != C_TYPE_STRUCT)
    return initialize_object(t, address, type, c_get_child(initializer, 0));
  int index = 0;
  for (const CField *field = type->fields; field; field = field->next)
    initialize_object(t, select_field(t, address, field), field->type,
                      c_get_child(initializer, index++));
}
