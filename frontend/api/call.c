// The checked call. It may run on any thread, so it reads only its function's slots.
#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "backend/runtime/datum.h"
#include "frontend/api/function.h"

enum { DESCRIPTOR_WORDS = 3 + 2 * DATUM_MAX_RANK, SLOTS_ON_STACK = 16 };

// Where one argument or result lies during the call.
typedef struct {
  DataShape shape; // the caller's
  int64_t words[DESCRIPTOR_WORDS];
  struct {
    int64_t rank;
    int64_t *descriptor;
  } unranked;
  void *vector; // padded as compiled code expects it
} Storage;

typedef struct {
  const WeftFunction *function;
  WeftCallError *error;
  int argument; // being checked, or -1
  WeftCallOptions options;
  int max_rank;
} Call;

static const char *const kind_names[] = {"an integer", "a real number", "i1",   "i8",  "i16", "i32",
                                         "i64",        "f16",           "bf16", "f32", "f64"};

WeftData weft_integer(int64_t value) { return (WeftData){WEFT_INTEGER, .integer = value}; }

WeftData weft_real(double value) { return (WeftData){WEFT_REAL, .real = value}; }

void weft_release(WeftData *result) {
  free(result->allocation);
  result->allocation = result->data = nullptr;
}

PRINTF_LIKE(2) static bool report_call_error(const Call *call, const char *format, ...) {
  const WeftFunction *function = call->function;
  SCOPED_TEXT problem = {};
  if (call->argument >= 0) {
    const Slot *slot = &function->parameters[call->argument];
    text_printf(&problem, "%s of @%s is '%s', but ", slot->name, function->name, slot->type_text);
  }
  TEXT_ADD_ARGUMENTS(&problem, format);
  *call->error =
      (WeftCallError){function ? wrap_location(function->loc) : (WeftLocation){}, call->argument};
  snprintf(call->error->message, sizeof call->error->message, "%s", text_get_string(&problem));
  return false;
}

static bool pass_number(const Call *call, Type *type, const WeftData *given, Storage *storage) {
  if (given->kind > WEFT_REAL) return report_call_error(call, "got an array");
  Scalar value = given->integer;
  if (type_is_float(type)) {
    value =
        scalar_from_double(type, given->kind == WEFT_REAL ? given->real : (double)given->integer);
  } else if (given->kind == WEFT_REAL) {
    return report_call_error(call, "got a real number");
  } else {
    value = scalar_wrap(type, (uint64_t)value);
    if (value != given->integer && scalar_to_unsigned(type, value) != (uint64_t)given->integer)
      return report_call_error(call, "%" PRId64 " does not fit in that", given->integer);
  }
  scalar_store(type, storage->words, value);
  return true;
}

// The first of the slot's sizes and strides that are a vector's.
static int get_first_lane_dim(const Slot *slot) { return MAX(slot->outer_rank, 0); }

static bool check_shape(const Call *call, const Slot *slot, const WeftData *given,
                        DataShape shape) {
  if (given->kind <= WEFT_REAL) return report_call_error(call, "got %s", kind_names[given->kind]);
  if (given->kind != slot->kind)
    return report_call_error(call, "got elements of %s", kind_names[given->kind]);
  int extra = given->rank - slot->sizes.count;
  if (given->rank > call->max_rank || (slot->outer_rank < 0 ? extra < 0 : extra != 0))
    return report_call_error(call, "got an array of rank %d", given->rank);
  for (int dim = 0; dim < given->rank; dim++) {
    int64_t size = shape.sizes[dim],
            expected = dim < extra ? DYNAMIC : slot->sizes.items[dim - extra];
    if (size < 0 || (expected != DYNAMIC && size != expected))
      return report_call_error(call, "got the size %" PRId64 " in dimension %d", size, dim);
  }
  if (!is_shape_within_limit((Ints){shape.sizes, given->rank}))
    return report_call_error(call, "got sizes that overflow the limit of 2^44 elements");
  if (given->read_only && slot->may_be_written)
    return report_call_error(call, "got a read-only array, and the function may write to it");
  return true;
}

// Gives the strides in bytes. Returns the bytes of all elements, or DYNAMIC if that overflows.
static int64_t find_strides(const Slot *slot, const WeftData *given, DataShape shape,
                            int64_t *strides) {
  int64_t bytes = type_get_storage_size(slot->scalar);
  for (int dim = given->rank - 1; dim >= 0; dim--) {
    strides[dim] = given->has_strides ? shape.byte_strides[dim] : bytes;
    bytes = size_mul(bytes, shape.sizes[dim]);
  }
  return bytes;
}

// A stride that no access depends on is replaced by one that the type allows.
static bool fit_strides(const Call *call, const Slot *slot, const WeftData *given, DataShape shape,
                        bool is_empty, int64_t *strides) {
  int extra = given->rank - slot->sizes.count, rank = extra + get_first_lane_dim(slot);
  int64_t row_major = slot->element_bytes;
  for (int dim = given->rank - 1; dim >= 0; dim--) {
    int64_t expected = dim < extra ? DYNAMIC : slot->strides.items[dim - extra];
    if (dim < rank && slot->is_row_major) expected = row_major;
    if (is_empty || shape.sizes[dim] == 1)
      strides[dim] = expected == DYNAMIC ? row_major : expected;
    if (expected != DYNAMIC && strides[dim] != expected)
      return report_call_error(call,
                               "got a stride of %" PRId64 " bytes in dimension %d, not of %" PRId64,
                               strides[dim], dim, expected);
    if (dim >= rank) continue;
    if (strides[dim] % slot->element_bytes)
      return report_call_error(call, "the stride of dimension %d is no whole number of elements",
                               dim);
    row_major = size_mul(row_major, MAX(shape.sizes[dim], 1));
  }
  return true;
}

static void *new_vector(const Slot *slot) { return must_calloc(1, (size_t)slot->element_bytes); }

static void copy_lanes(const Slot *slot, const WeftData *given, const int64_t *strides, char *to) {
  int64_t index[MAX_CALL_RANK] = {};
  do {
    int64_t source = 0, target = 0;
    for (int dim = 0; dim < given->rank; dim++) {
      source += index[dim] * strides[dim];
      target += index[dim] * slot->strides.items[dim];
    }
    memcpy(to + target, (char *)given->data + source, (size_t)type_get_storage_size(slot->scalar));
  } while (index_increment(index, slot->sizes));
}

static bool pass_array(const Call *call, const Slot *slot, const WeftData *given,
                       Storage *storage) {
  int64_t strides[MAX_CALL_RANK];
  DataShape shape = storage->shape;
  if (!check_shape(call, slot, given, shape)) return false;
  int64_t bytes = find_strides(slot, given, shape, strides);
  if (bytes == DYNAMIC) return report_call_error(call, "got sizes that overflow");
  if (bytes && !given->data) return report_call_error(call, "got a null pointer");
  if ((uintptr_t)given->data & (uintptr_t)(type_get_storage_size(slot->scalar) - 1))
    return report_call_error(call, "got data that is not aligned");
  if (slot->type->kind == TYPE_VECTOR) {
    copy_lanes(slot, given, strides, storage->vector = new_vector(slot));
    return true;
  }
  if (!fit_strides(call, slot, given, shape, bytes == 0, strides)) return false;
  int rank = given->rank - slot->sizes.count + get_first_lane_dim(slot);
  int64_t *words = storage->words;
  words[2] = slot->offset == DYNAMIC ? 0 : slot->offset;
  words[0] = words[1] =
      (int64_t)((uintptr_t)given->data - (uint64_t)words[2] * slot->element_bytes);
  for (int dim = 0; dim < rank; dim++) {
    words[3 + dim] = shape.sizes[dim];
    words[3 + rank + dim] = strides[dim] / slot->element_bytes;
  }
  storage->unranked.rank = rank;
  storage->unranked.descriptor = words;
  return true;
}

static bool can_pass(const Call *call, const Slot *slot) {
  return slot->is_supported && slot->sizes.count <= call->max_rank;
}

static bool pass_arguments(Call *call, const WeftData *arguments, Storage *storage) {
  for (int i = 0; i < call->function->num_parameters; i++) {
    const Slot *slot = &call->function->parameters[i];
    call->argument = i;
    if (!can_pass(call, slot)) return report_call_error(call, "only a raw call can pass that");
    if ((unsigned)arguments[i].kind > WEFT_F64) return report_call_error(call, "got no WeftKind");
    if (!(type_is_scalar(slot->type) ? pass_number(call, slot->type, &arguments[i], &storage[i])
                                     : pass_array(call, slot, &arguments[i], &storage[i])))
      return false;
  }
  call->argument = -1;
  return true;
}

static bool prepare_results(const Call *call, Storage *storage) {
  for (int i = 0; i < call->function->num_results; i++) {
    const Slot *slot = &call->function->results[i];
    if (!can_pass(call, slot))
      return report_call_error(call, "only a raw call can return '%s'", slot->type_text);
    if (slot->type->kind == TYPE_VECTOR) storage[i].vector = new_vector(slot);
  }
  return true;
}

static void *get_address(const Slot *slot, Storage *storage) {
  if (storage->vector) return storage->vector;
  return slot->outer_rank < 0 ? (void *)&storage->unranked : storage->words;
}

static WeftData take_number(Type *type, const Storage *storage) {
  Scalar value = scalar_load(type, storage->words);
  if (type_is_float(type)) return weft_real(scalar_to_double(type, value));
  bool is_unsigned = type_is_bool(type) || type->signedness == UNSIGNED;
  return weft_integer(is_unsigned ? (int64_t)scalar_to_unsigned(type, value) : value);
}

// An unranked result may come back with too high a rank; the caller checks.
static void take_array(const Call *call, const Slot *slot, Storage *storage, WeftData *result) {
  *result = (WeftData){slot->kind, .data = storage->vector, .has_strides = true,
                       .allocation = storage->vector};
  if (!storage->vector) {
    bool is_unranked = slot->outer_rank < 0;
    int64_t *words = is_unranked ? storage->unranked.descriptor : storage->words;
    int rank = result->rank = is_unranked ? (int)storage->unranked.rank : slot->outer_rank;
    result->allocation = (void *)words[0];
    result->data = (void *)(words[1] + words[2] * slot->element_bytes);
    for (int dim = 0; dim < MIN(rank, call->max_rank); dim++) {
      storage->shape.sizes[dim] = words[3 + dim];
      storage->shape.byte_strides[dim] = words[3 + rank + dim] * slot->element_bytes;
    }
    if (is_unranked) free(words);
  }
  for (int dim = get_first_lane_dim(slot); dim < slot->sizes.count; dim++, result->rank++)
    if (result->rank < call->max_rank) {
      storage->shape.sizes[result->rank] = slot->sizes.items[dim];
      storage->shape.byte_strides[result->rank] = slot->strides.items[dim];
    }
  storage->vector = nullptr;
}

static bool take_results(const Call *call, Storage *storage, WeftData *results) {
  int count = call->function->num_results, rank = 0;
  for (int i = 0; i < count; i++) {
    const Slot *slot = &call->function->results[i];
    if (type_is_scalar(slot->type))
      results[i] = take_number(slot->type, &storage[i]);
    else
      take_array(call, slot, &storage[i], &results[i]);
    results[i].is_unsigned = slot->scalar->signedness == UNSIGNED;
    rank = MAX(rank, results[i].rank);
  }
  if (rank <= call->max_rank) return true;
  for (int i = 0; i < count; i++) weft_release(&results[i]);
  return report_call_error(call, "only a raw call can return an array of rank %d", rank);
}

static bool call_with_options(const Call *call, void **addresses, Fault *fault) {
  WeftCallOptions options = call->options;
  CallSettings settings = {options.output,
                           options.cancellation ? &options.cancellation->is_cancelled : nullptr};
  int outer_num_threads = options.num_threads > 0 ? omp_get_max_threads() : 0;
  if (outer_num_threads) omp_set_num_threads(options.num_threads);
  bool has_finished = compiled_call(call->function->compiled, addresses,
                                    addresses + call->function->num_parameters, settings, fault);
  if (outer_num_threads) omp_set_num_threads(outer_num_threads);
  if (options.output) fflush(options.output);
  return has_finished;
}

static bool run_call(const Call *call, Storage *storage, void **addresses) {
  const WeftFunction *function = call->function;
  int first_result = function->num_parameters;
  for (int i = 0; i < first_result; i++)
    addresses[i] = get_address(&function->parameters[i], &storage[i]);
  for (int i = 0; i < function->num_results; i++)
    addresses[first_result + i] = get_address(&function->results[i], &storage[first_result + i]);
  Fault fault;
  if (call_with_options(call, addresses, &fault)) return true;
  report_call_error(call, "%s", fault.message);
  if (*fault.file) call->error->location = (WeftLocation){fault.file, fault.line, fault.column};
  return false;
}

bool weft_call(const WeftFunction *function, int num_arguments, const WeftData *arguments,
               int num_results, WeftData *results, WeftCallError *error) {
  return weft_call_with(function, nullptr, num_arguments, arguments, num_results, results, error);
}

bool weft_call_with(const WeftFunction *function, const WeftCallOptions *options, int num_arguments,
                    const WeftData *arguments, int num_results, WeftData *results,
                    WeftCallError *error) {
  return call_with_shapes(function, options, num_arguments, arguments, num_results, results,
                          nullptr, error);
}

static DataShape get_own_shape(const WeftData *data) {
  return (DataShape){(int64_t *)data->sizes, (int64_t *)data->byte_strides};
}

static bool check_argument_count(const Call *call, int count) {
  int expected = call->function->num_parameters;
  return count == expected ||
         report_call_error(call, "@%s takes %d argument%s, but got %d", call->function->name,
                           expected, expected == 1 ? "" : "s", count);
}

bool check_call_arguments(const WeftFunction *function, int num_arguments,
                          const WeftData *arguments, WeftCallError *error) {
  Call call = {function, error, -1, .max_rank = WEFT_MAX_RANK};
  if (!check_argument_count(&call, num_arguments)) return false;
  SCOPED_ARENA arena = {};
  Storage *storage = ARENA_NEW(&arena, Storage, num_arguments);
  for (int i = 0; i < num_arguments; i++) storage[i].shape = get_own_shape(&arguments[i]);
  bool is_accepted = pass_arguments(&call, arguments, storage);
  for (int i = 0; i < num_arguments; i++) free(storage[i].vector);
  return is_accepted;
}

bool call_with_shapes(const WeftFunction *function, const WeftCallOptions *options,
                      int num_arguments, const WeftData *arguments, int num_results,
                      WeftData *results, const DataShape *shapes, WeftCallError *error) {
  WeftCallError ignored;
  Call call = {function, error ? error : &ignored, -1, options ? *options : (WeftCallOptions){},
               shapes ? MAX_CALL_RANK : WEFT_MAX_RANK};
  if (!function) return report_call_error(&call, "there is no such function");
  if (!check_argument_count(&call, num_arguments)) return false;
  if (num_results != function->num_results)
    return report_call_error(&call, "@%s has %d results, not %d", function->name,
                             function->num_results, num_results);
  int count = num_arguments + num_results;
  Storage few[SLOTS_ON_STACK];
  void *few_addresses[SLOTS_ON_STACK];
  SCOPED_ARENA arena = {};
  Storage *storage = count <= SLOTS_ON_STACK ? few : ARENA_NEW(&arena, Storage, count);
  void **addresses = count <= SLOTS_ON_STACK ? few_addresses : ARENA_NEW(&arena, void *, count);
  for (int i = 0; i < count; i++) {
    storage[i].vector = nullptr;
    storage[i].shape =
        shapes ? shapes[i]
               : get_own_shape(i < num_arguments ? &arguments[i] : &results[i - num_arguments]);
  }
  bool ok = pass_arguments(&call, arguments, storage) &&
            prepare_results(&call, storage + num_arguments) &&
            run_call(&call, storage, addresses) &&
            take_results(&call, storage + num_arguments, results);
  for (int i = 0; i < count; i++) free(storage[i].vector);
  return ok;
}
