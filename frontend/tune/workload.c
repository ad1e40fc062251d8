#include "frontend/tune/workload.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

constexpr double MIN_SAMPLE_SECONDS = 1e-4;

// The bytes from the lowest element of an array to the end of its highest.
static SavedArray find_bytes(const WeftData *array, const Slot *slot) {
  int64_t element = type_get_storage_size(slot->scalar), dense_stride = element, low = 0,
          high = element;
  for (int dim = array->rank - 1; dim >= 0; dim--) {
    int64_t span =
        (array->sizes[dim] - 1) * (array->has_strides ? array->byte_strides[dim] : dense_stride);
    if (!array->sizes[dim]) return (SavedArray){array->data};
    *(span < 0 ? &low : &high) += span;
    dense_stride *= array->sizes[dim];
  }
  return (SavedArray){(char *)array->data + low, high - low};
}

Workload workload_new(const WeftFunction *function, int argument_count, const WeftData *arguments,
                      const WeftCancellation *cancellation) {
  Workload workload = {{arguments, argument_count}, .batch = 1};
  workload.options = (WeftCallOptions){
      .output = fopencookie(nullptr, "w", (cookie_io_functions_t){}), .cancellation = cancellation};
  FOR_EACH (argument, workload.arguments) {
    if (!weft_function_may_write(function, argument_index)) continue;
    SavedArray saved = find_bytes(&argument, &function->parameters[argument_index]);
    if (!saved.size) continue;
    saved.original = memcpy(must_realloc(nullptr, saved.size), saved.begin, saved.size);
    vec_push(&workload.saved, saved);
  }
  return workload;
}

static void restore_arguments(const Workload *workload) {
  FOR_EACH (saved, workload->saved) memcpy(saved.begin, saved.original, saved.size);
}

void workload_free(Workload *workload) {
  restore_arguments(workload);
  FOR_EACH (saved, workload->saved) free(saved.original);
  vec_free(&workload->saved);
  if (workload->options.output) fclose(workload->options.output);
}

// `hash` may be null.
static bool call_once(const Workload *workload, const WeftFunction *function, uint64_t *hash,
                      WeftCallError *error) {
  WeftData *results = must_calloc(function->num_results + 1, sizeof *results);
  bool has_returned =
      weft_call_with(function, &workload->options, workload->arguments.count,
                     workload->arguments.items, function->num_results, results, error);
  for (int i = 0; has_returned && i < function->num_results; i++) {
    WeftData *result = &results[i];
    SavedArray bytes = result->kind == WEFT_INTEGER
                           ? (SavedArray){(char *)&result->integer, sizeof result->integer}
                       : result->kind == WEFT_REAL
                           ? (SavedArray){(char *)&result->real, sizeof result->real}
                           : find_bytes(result, &function->results[i]);
    if (hash) *hash = XXH3_64bits_withSeed(bytes.begin, bytes.size, *hash);
    weft_release(result);
  }
  free(results);
  return has_returned;
}

bool hash_outcome(const Workload *workload, const WeftFunction *function, uint64_t *hash,
                  WeftCallError *error) {
  restore_arguments(workload);
  *hash = 0;
  if (!call_once(workload, function, hash, error)) return false;
  FOR_EACH (saved, workload->saved) *hash = XXH3_64bits_withSeed(saved.begin, saved.size, *hash);
  return true;
}

double time_call(Workload *workload, const WeftFunction *function) {
  for (;; workload->batch *= 2) {
    restore_arguments(workload);
    double start = read_clock_seconds();
    for (int64_t i = 0; i < workload->batch; i++)
      if (!call_once(workload, function, nullptr, nullptr)) return INFINITY;
    double seconds = read_clock_seconds() - start;
    if (seconds >= MIN_SAMPLE_SECONDS) return seconds / (double)workload->batch;
  }
}
