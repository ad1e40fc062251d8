#include "frontend/api/datum_call.h"

static WeftData wrap_datum(const Slot *slot, const Datum *datum, DataShape shape) {
  if (type_is_scalar(slot->type)) {
    Scalar value = datum_get(datum, 0);
    return type_is_float(slot->type) ? weft_real(scalar_to_double(slot->type, value))
                                     : weft_integer(value);
  }
  int64_t element_bytes = type_get_storage_size(datum->element);
  int rank = 0;
  for (; rank < datum->rank; rank++) {
    shape.sizes[rank] = datum->sizes[rank];
    shape.byte_strides[rank] = datum->strides[rank] * element_bytes;
  }
  for (int dim = slot->sizes.count - type_get_rank(datum->element); dim < slot->sizes.count;
       dim++) {
    shape.sizes[rank] = slot->sizes.items[dim];
    shape.byte_strides[rank++] = slot->strides.items[dim];
  }
  return (WeftData){slot->kind, rank, .data = datum->data + datum->offset * element_bytes,
                    .has_strides = true};
}

static Datum copy_result(Arena *arena, Type *type, const WeftData *result, DataShape shape) {
  Datum datum = {type, type_get_element_or_self(type), result->data};
  if (type_is_scalar(type)) {
    datum_new(arena, type, NO_INTS, &datum);
    datum_set(&datum, 0,
              type_is_float(type) ? scalar_from_double(type, result->real) : result->integer);
    return datum;
  }
  datum.rank = result->rank - type_get_rank(datum.element);
  for (int dim = 0; dim < datum.rank; dim++) {
    datum.sizes[dim] = shape.sizes[dim];
    datum.strides[dim] = shape.byte_strides[dim] / type_get_storage_size(datum.element);
  }
  return datum_copy(arena, &datum);
}

PreparedCall prepare_call(const WeftFunction *function, Data arguments, Arena *arena) {
  int count = arguments.count + function->num_results;
  PreparedCall call = {function, ARENA_NEW(arena, WeftData, arguments.count),
                       ARENA_NEW(arena, WeftData, function->num_results),
                       ARENA_NEW(arena, DataShape, count)};
  for (int i = 0; i < count; i++)
    call.shapes[i] = (DataShape){ARENA_NEW(arena, int64_t, MAX_CALL_RANK),
                                 ARENA_NEW(arena, int64_t, MAX_CALL_RANK)};
  for (int i = 0; i < arguments.count; i++)
    if (function->parameters[i].is_supported)
      call.arguments[i] = wrap_datum(&function->parameters[i], &arguments.items[i], call.shapes[i]);
  return call;
}

bool make_call(PreparedCall call, Datum *results, Arena *arena, FILE *output) {
  const WeftFunction *function = call.function;
  WeftCallError error;
  if (!call_with_shapes(function, &(WeftCallOptions){.output = output}, function->num_parameters,
                        call.arguments, function->num_results, call.results, call.shapes, &error)) {
    Context *ctx = compiled_get_type(function->compiled)->ctx;
    WeftLocation at = error.location;
    return report_error_at(ctx,
                           (Location){at.file ? intern(ctx, at.file) : nullptr, at.line, at.column},
                           "%s", error.message);
  }
  for (int i = 0; i < function->num_results; i++) {
    if (results)
      results[i] = copy_result(arena, function->results[i].type, &call.results[i],
                               call.shapes[function->num_parameters + i]);
    weft_release(&call.results[i]);
  }
  return true;
}

bool call_with_data(const WeftFunction *function, Data arguments, Datum *results, Arena *arena,
                    FILE *output) {
  return make_call(prepare_call(function, arguments, arena), results, arena, output);
}
