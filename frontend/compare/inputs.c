#include "frontend/compare/inputs.h"
#include "backend/runtime/random.h"
#include "ir/dialects/func/func.h"
#include <math.h>

typedef enum { PLAIN, NEGATIVES, EDGES, NON_FINITE } ValueRange;

typedef struct {
  int64_t size;
  bool is_uneven;
  ValueRange values;
  int overlap; // 1 more than the shift, if any
} InputProfile;

// Sizes are below, between and above the usual vector widths and tile sizes, and divide by none.
static const InputProfile profiles[DEFAULT_INPUT_COUNT] = {
    {5, false, PLAIN},      {19, true, NEGATIVES}, {2, true, EDGES},     {6, false, NEGATIVES, 1},
    {37, false, NEGATIVES}, {9, true, NON_FINITE}, {9, false, PLAIN, 2}, {1, false, NEGATIVES},
    {13, true, EDGES},      {67, true, PLAIN},
};

// Keeps an array with many `?` sizes to about 2^16 elements.
static int64_t get_max_size(Op *function) {
  int max = 1;
  FOR_EACH (type, func_get_type(function)->inputs) max = MAX(max, type_count_dynamic_dims(type));
  return MAX((int64_t)exp2(16.0 / max), 2);
}

static bool assumes_disjoint(Op *function, int position) {
  Attr *all = op_get_attr(function, "arg_attrs");
  return all && attrs_find(all->elements.items[position]->entries, "llvm.noalias");
}

bool permits_overlap(Op *function) {
  return symbol_is_public(function) && !op_get_attr(function, "weft.disjoint");
}

static bool can_overlap(Op *function, Data values, int first, int second) {
  if (first == second || MIN(first, second) < 0 || MAX(first, second) >= values.count) return false;
  Type *a = values.items[first].type, *b = values.items[second].type;
  return a->kind == TYPE_MEMREF && b->kind == TYPE_MEMREF && a->element == b->element &&
         a->space == b->space && !a->layout && !b->layout && !assumes_disjoint(function, first) &&
         !assumes_disjoint(function, second);
}

static Overlap choose_overlap(Op *function, Data values, int64_t shift, uint64_t random) {
  Overlap chosen = {};
  uint64_t seen = 0;
  for (int first = 0; first < values.count; first++)
    for (int second = 0; second < values.count; second++)
      if (can_overlap(function, values, first, second) && !random_draw_below(&random, ++seen))
        chosen = (Overlap){first, second, shift};
  return chosen;
}

bool make_input(Op *function, const CompareOptions *options, int number, Arena *arena,
                Input *input) {
  InputProfile profile = profiles[number % DEFAULT_INPUT_COUNT];
  // Fast math promises that there are no infinities, and overflows may come at other points.
  if (options->fast_math) profile.values = MIN(profile.values, NEGATIVES);
  ArgumentOptions argument_options = {
      .given = options->given,
      .seed = random_seed_stream(options->seed, number),
      .size = options->size ? options->size : MIN(profile.size, get_max_size(function)),
      .has_negatives = profile.values >= NEGATIVES,
      .has_edge_values = profile.values >= EDGES,
      .has_non_finite = profile.values >= NON_FINITE,
      .has_uneven_sizes = profile.is_uneven && !options->size};
  if (!make_arguments(function, &argument_options, arena, &input->values)) return false;
  Overlap asked = input->overlap = options->overlap;
  if (asked.first != asked.second)
    return (can_overlap(function, input->values, asked.first, asked.second) && asked.shift >= 0 &&
            asked.shift <= datum_count_elements(&input->values.items[asked.first]) + 1) ||
           report_error_at(op_get_context(function), function->loc,
                           "arguments %d and %d cannot overlap with this shift", asked.first,
                           asked.second);
  if (profile.overlap && !options->no_overlap && !options->given.count && permits_overlap(function))
    input->overlap =
        choose_overlap(function, input->values, profile.overlap - 1, argument_options.seed);
  return true;
}

static bool fits_type(const Datum *value, Type *type) {
  if (!datum_supports(type) || value->element != type_get_element_or_self(type)) return false;
  if (type->unranked) return true;
  if (value->rank != type_get_rank(type)) return false;
  FOR_EACH (size, type->shape)
    if (size != DYNAMIC && size != value->sizes[size_index]) return false;
  return true;
}

static bool share_memory(Data arguments, Overlap overlap, Arena *arena) {
  Datum *first = &arguments.items[overlap.first], *second = &arguments.items[overlap.second], both;
  Extent a = datum_get_extent(first), b = datum_get_extent(second);
  int64_t shift = overlap.shift * type_get_storage_size(first->element);
  int64_t size = MAX(a.end - first->data, shift + (b.end - second->data));
  if (!datum_new(arena, type_get_tensor(INTS(DYNAMIC), type_get_int(first->type->ctx, 8)),
                 INTS(size), &both))
    return false;
  first->data = both.data;
  second->data = both.data + shift;
  return true;
}

bool copy_input_to_arguments(Op *function, const Input *input, Data extra, Arena *arena,
                             Data *arguments) {
  Types types = func_get_type(function)->inputs;
  Data values = input->values;
  if (types.count != values.count + extra.count) return false;
  *arguments = (Data){ARENA_NEW(arena, Datum, types.count + 1), types.count};
  FOR_EACH (type, types) {
    const Datum *value = type_index < values.count ? &values.items[type_index]
                                                   : &extra.items[type_index - values.count];
    if (!fits_type(value, type) ||
        !datum_new(arena, type, datum_get_shape(value), &arguments->items[type_index]))
      return false;
  }
  if (input->overlap.first != input->overlap.second &&
      !share_memory(*arguments, input->overlap, arena))
    return false;
  for (int i = 0; i < values.count; i++) datum_assign(&arguments->items[i], &values.items[i]);
  return true;
}
