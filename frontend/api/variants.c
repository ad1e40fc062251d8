// Variants of a function, each compiled for the shapes, strides and scalars of a call.
#include <pthread.h>
#include <stdlib.h>

#include "frontend/api/function.h"
#include "ir/dialects/dialects.h"

// Calls that would need more variants get the general code, which bounds memory and compile time.
enum { MAX_VARIANTS = 64 };

struct WeftVariants {
  pthread_mutex_t mutex;
  Op *function; // in a module of its own
  WeftOptions options;
  bool *is_constant; // for each parameter
  Arena arena;
  Map executables; // by the words of describe_argument
  WeftExecutable *general;
};

// Each executable has its own globals, so variants would not see each other's updates.
static bool check_no_mutable_global(Op *function) {
  SCOPED_MAP symbols = {};
  WALK (op, function->module->root) {
    Op *global = op_is(op, &memref_get_global)
                     ? symbol_resolve(op, op_get_attr(op, "name"), &symbols)
                     : nullptr;
    if (global && !op_get_attr(global, "constant"))
      return report_error_at(
          op_get_context(op), op->loc,
          "cannot specialize @%s: each variant would have its own copy of the mutable global @%s",
          symbol_get_name(function), symbol_get_name(global));
  }
  return true;
}

WeftVariants *weft_variants_new(WeftModule *module, const char *name, const WeftOptions *options) {
  WeftModule *copy = weft_extract_function(module, name);
  Op *function = nullptr;
  if (copy && weft_optimize(copy, "symbol-dce", options))
    FOR_OPS (op, op_get_body(UNWRAP(copy)->root))
      if (op_is(op, &func_func) && symbol_is_public(op)) function = op;
  if (!function || !check_no_mutable_global(function)) {
    weft_module_free(copy);
    return nullptr;
  }
  WeftVariants *variants = must_calloc(1, sizeof *variants);
  *variants =
      (WeftVariants){PTHREAD_MUTEX_INITIALIZER, function, options ? *options : (WeftOptions){}};
  if (variants->options.target)
    variants->options.target = intern(op_get_context(function), options->target);
  variants->is_constant = ARENA_NEW(&variants->arena, bool, op_get_body(function)->args.count);
  FOR_EACH (parameter, op_get_body(function)->args)
    variants->is_constant[parameter_index] = is_size_parameter(parameter);
  return variants;
}

bool weft_variants_set_constant(WeftVariants *variants, int parameter, bool is_constant) {
  if (!variants) return false;
  Op *function = variants->function;
  Types types = func_get_type(function)->inputs;
  if (parameter < 0 || parameter >= types.count ||
      (is_constant && !type_is_scalar(types.items[parameter])))
    return report_error_at(op_get_context(function), function->loc,
                           "parameter %d of @%s is not a scalar", parameter,
                           symbol_get_name(function));
  variants->is_constant[parameter] = is_constant;
  return true;
}

static bool is_specializable_array(Type *type) {
  return type_is_memref_or_tensor(type) && !type->unranked && type_is_scalar(type->element);
}

static Scalar get_scalar(Type *type, const WeftData *given) {
  if (!type_is_float(type)) return scalar_wrap(type, (uint64_t)given->integer);
  return scalar_from_double(type, given->kind == WEFT_REAL ? given->real : (double)given->integer);
}

// Returns false if the array does not fit `type`. A stride that no access depends on is the type's.
static bool read_layout(Type *type, const WeftData *given, Datum *datum) {
  if (given->kind <= WEFT_REAL || given->rank != type_get_rank(type) || given->rank > WEFT_MAX_RANK)
    return false;
  *datum = (Datum){type, type->element, given->data};
  if (datum_set_shape(datum, (Ints){given->sizes, given->rank}) == DYNAMIC) return false;
  FOR_EACH (size, type->shape)
    if (!sizes_may_be_equal(size, given->sizes[size_index])) return false;
  SCOPED IntVec strides = {};
  if (!type->layout) return true;
  if (!type_get_strides(type, &strides, &datum->offset)) return false;
  if (datum->offset == DYNAMIC) datum->offset = 0;
  FOR_EACH (stride, strides)
    if (stride != DYNAMIC)
      datum->strides[stride_index] = stride;
    else if (given->has_strides && given->sizes[stride_index] > 1)
      datum->strides[stride_index] =
          given->byte_strides[stride_index] / type_get_storage_size(type->element);
  return true;
}

// Sets `*datum` and appends the words that identify the variant. Returns false if the argument does
// not fit its parameter. A scalar's datum has no data yet.
static bool describe_argument(const WeftVariants *variants, int index, const WeftData *given,
                              Datum *datum, IntVec *key) {
  Type *type = op_get_body(variants->function)->args.items[index]->type;
  *datum = (Datum){type};
  if (variants->is_constant[index]) vec_append(key, INTS(index, get_scalar(type, given)));
  if (!is_specializable_array(type)) return true;
  if (!read_layout(type, given, datum)) return false;
  vec_append(key, datum_get_shape(datum));
  vec_append(key, ((Ints){datum->strides, datum->rank}));
  return true;
}

static WeftExecutable *compile_variant(WeftVariants *variants, Data data,
                                       const WeftData *arguments) {
  SCOPED_ARENA arena = {};
  FOR_EACH (datum, data) {
    if (!variants->is_constant[datum_index]) continue;
    datum_new(&arena, datum.type, NO_INTS, &data.items[datum_index]);
    datum_set(&data.items[datum_index], 0, get_scalar(datum.type, &arguments[datum_index]));
  }
  Op *copy = extract_function(variants->function);
  specialize_function(copy, data, variants->is_constant);
  WeftModule *module = WRAP(copy->module);
  WeftExecutable *executable = weft_compile(module, &variants->options);
  weft_module_free(module);
  return executable;
}

static WeftExecutable *get_general(WeftVariants *variants) {
  if (!variants->general)
    variants->general = weft_compile(WRAP(variants->function->module), &variants->options);
  return variants->general;
}

// The general code refuses arguments that do not fit, with the usual error.
static WeftExecutable *get_variant(WeftVariants *variants, int count, const WeftData *arguments) {
  if (count != op_get_body(variants->function)->args.count) return get_general(variants);
  SCOPED VEC_OF(Datum, Data) data = {};
  SCOPED IntVec key = {};
  vec_push(&key, count);
  for (int i = 0; i < count; i++) {
    vec_push(&data, (Datum){});
    if (!describe_argument(variants, i, &arguments[i], &LAST(data), &key))
      return get_general(variants);
    vec_push(&key, find_identical_argument(data.span, i));
  }
  size_t size = key.count * sizeof *key.items;
  WeftExecutable *executable = map_get_bytes(&variants->executables, key.items, size);
  if (executable) return executable;
  if (variants->executables.count == MAX_VARIANTS) return get_general(variants);
  executable = compile_variant(variants, data.span, arguments);
  if (!executable) return nullptr;
  map_entry_bytes(&variants->executables, arena_copy(&variants->arena, key.items, size), size)
      ->value = executable;
  return executable;
}

const WeftFunction *weft_variants_get(WeftVariants *variants, int num_arguments,
                                      const WeftData *arguments) {
  if (!variants) return nullptr;
  pthread_mutex_lock(&variants->mutex);
  WeftExecutable *executable = get_variant(variants, num_arguments, arguments);
  pthread_mutex_unlock(&variants->mutex);
  return weft_function_at(executable, 0);
}

void weft_variants_free(WeftVariants *variants) {
  if (!variants) return;
  FOR_EACH (entry, variants->executables) weft_executable_free(entry.value);
  weft_executable_free(variants->general);
  module_free(variants->function->module);
  map_free(&variants->executables);
  arena_free(&variants->arena);
  free(variants);
}
