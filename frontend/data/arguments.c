#include "frontend/data/arguments.h"
#include "backend/runtime/random.h"
#include "frontend/data/indices.h"
#include "frontend/data/literal.h"
#include "frontend/data/npy.h"
#include "frontend/data/sizes.h"
#include "frontend/data/summary.h"
#include "ir/dialects/func/func.h"
#include "ir/support/file.h"
#include "ir/syntax/printer.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

enum { DEFAULT_SIZE = 16, SMALL_INTEGERS = 8, EDGE_VALUE_PERIOD = 4 };

Op *find_entry(Module *module, const char *name) {
  SCOPED_TEXT names = {};
  Op *only = nullptr;
  int num_public = 0, num_listed = 0;
  WALK (op, module->root) {
    if (!op_is(op, &func_func) || !op_get_body(op)) continue;
    if (!strcmp(symbol_get_name(op), name ? name + (*name == '@') : "main")) return op;
    if (symbol_is_public(op) && !num_public++) only = op;
    if (!name && !symbol_is_public(op)) continue;
    if (++num_listed <= 10)
      text_printf(&names, "%s@%s", names.size ? ", " : "", symbol_get_name(op));
    if (num_listed == 11) text_add(&names, ", ...");
  }
  if (!name && num_public == 1) return only;
  if (name)
    report_error_at(module->ctx, module->root->loc, "no function with a body is called '%s'%s%s",
                    name, num_listed ? "; there are " : "", text_get_string(&names));
  else if (num_public)
    report_error_at(module->ctx, module->root->loc, "there is no @main, so name one of %s with -e",
                    text_get_string(&names));
  else
    report_error_at(module->ctx, module->root->loc, "there is no public function to call");
  return nullptr;
}

const char *get_argument_name(Op *function, int position) {
  const char *name =
      op_get_body(function) ? op_get_body(function)->args.items[position]->name : nullptr;
  return name ? intern_printf(op_get_context(function), "argument %d (%%%s)", position, name)
              : intern_printf(op_get_context(function), "argument %d", position);
}

PRINTF_LIKE(3)
static bool report_argument_error(Op *function, int position, const char *format, ...) {
  SCOPED_TEXT problem = {};
  TEXT_ADD_ARGUMENTS(&problem, format);
  return report_error_at(op_get_context(function), function->loc, "%s of @%s %s",
                         get_argument_name(function, position), symbol_get_name(function),
                         text_get_string(&problem));
}

static Type *get_parameter_type(Op *function, int position) {
  return func_get_type(function)->inputs.items[position];
}

static bool check_shape(Op *function, int position, const Datum *value, bool fits) {
  Type *type = get_parameter_type(function, position);
  fits &= type->unranked || value->rank == type_get_rank(type);
  FOR_EACH (size, type->shape) fits = fits && (size == DYNAMIC || size == value->sizes[size_index]);
  if (fits) return true;
  SCOPED_TEXT given = {};
  text_add_datum_type(&given, value);
  return report_argument_error(function, position, "has type %s, but was given %s",
                               type_to_text(type), text_get_string(&given));
}

static Scalar pick_edge_value(Type *type, bool has_non_finite, uint64_t *random) {
  Scalar sign = scalar_get_sign_bit(type);
  if (!type_is_float(type)) {
    const uint64_t edges[] = {0, 1, -1, sign, ~sign, (uint64_t)sign + 1, random_draw(random)};
    return scalar_wrap(type, edges[random_draw_below(random, COUNT_OF(edges))]);
  }
  Scalar infinity = scalar_from_double(type, INFINITY);
  const Scalar edges[] = {
      0, 0, 1, scalar_from_double(type, 1), infinity - 1, infinity, scalar_from_double(type, NAN)};
  return edges[random_draw_below(random, COUNT_OF(edges) - (has_non_finite ? 0 : 2))] |
         (random_draw_below(random, 2) ? sign : 0);
}

static Scalar make_random_scalar(Type *type, const ArgumentOptions *options, uint64_t *random) {
  if (options->has_edge_values && !random_draw_below(random, EDGE_VALUE_PERIOD))
    return pick_edge_value(type, options->has_non_finite, random);
  uint64_t bits = random_draw(random);
  if (type_is_float(type)) {
    double unit = (double)(bits >> 11) * 0x1p-53;
    return scalar_from_double(type, options->has_negatives ? 4 * unit - 2 : unit + 0.5);
  }
  return scalar_wrap(type, options->has_negatives ? bits % (2 * SMALL_INTEGERS + 1) - SMALL_INTEGERS
                                                  : 1 + bits % SMALL_INTEGERS);
}

// What is known of one argument before the sizes are.
typedef struct {
  Op *function;
  int position;
  const ArgumentOptions *options;
  Arena *arena;
  uint64_t random;
  enum { RANDOM, FILLED, LOADED } source;
  Scalar fill_value;
  bool is_default_size; // `fill_value` is a size that was not given for this argument
  Datum loaded;
  int64_t index_limit; // see find_index_limit
} PendingArgument;

static bool read_npy(PendingArgument *argument_state, const char *path) {
  SCOPED_TEXT bytes = {};
  SCOPED_DESCRIPTOR file = open(path, O_RDONLY | O_CLOEXEC);
  const char *problem =
      file < 0 || !descriptor_read(file, &bytes)
          ? strerror(errno)
          : npy_decode(op_get_context(argument_state->function), bytes.bytes, bytes.size,
                       argument_state->arena, &argument_state->loaded);
  return !problem || report_argument_error(argument_state->function, argument_state->position,
                                           "cannot be read from '%s': %s", path, problem);
}

// Files hold an integer in its storage's width, and bf16 as f32.
static bool can_hold(Type *stored, Type *expected) {
  if (type_is_int_or_index(stored) && type_is_int_or_index(expected) &&
      type_is_bool(stored) == type_is_bool(expected))
    return type_get_storage_size(stored) == type_get_storage_size(expected);
  return stored == expected || (stored->kind == TYPE_F32 && expected->kind == TYPE_BF16);
}

// The last dims of an array of scalars are the lanes of an element that is a vector.
static bool take_loaded_shape(PendingArgument *argument_state, Datum *argument) {
  const Datum *loaded = &argument_state->loaded;
  int rank = loaded->rank - type_get_rank(argument->element);
  if (rank < 0 || !can_hold(loaded->element, datum_get_scalar_type(argument)) ||
      !ints_equal(DROP(datum_get_shape(loaded), rank), argument->element->shape))
    return check_shape(argument_state->function, argument_state->position, loaded, false);
  datum_set_shape(argument, SLICE(datum_get_shape(loaded), 0, rank));
  argument_state->source = LOADED;
  return check_shape(argument_state->function, argument_state->position, argument, true);
}

bool argument_is_random(const char *text) {
  SCOPED IntVec shape = {};
  return !strcmp(text, "_") || parse_shape_literal(text, &shape);
}

static bool read_given(PendingArgument *argument_state, const char *text, Datum *argument) {
  Type *scalar = datum_get_scalar_type(argument);
  SCOPED IntVec shape = {};
  if (type_is_shaped(argument->type) && parse_shape_literal(text, &shape) &&
      shape.count <= DATUM_MAX_RANK) {
    datum_set_shape(argument, shape.span);
    return check_shape(argument_state->function, argument_state->position, argument, true);
  }
  if (parse_scalar_literal(text, scalar, &argument_state->fill_value)) {
    argument_state->source = FILLED;
    return true;
  }
  if (text[strspn(text, " ")] == '[') {
    const char *problem =
        parse_array_literal(text, scalar, argument_state->arena, &argument_state->loaded);
    if (problem)
      return report_argument_error(argument_state->function, argument_state->position,
                                   "cannot be read: %s", problem);
  } else if (!strchr(text, '/') && !strcasestr(text, ".npy")) {
    return report_argument_error(
        argument_state->function, argument_state->position, "has type %s, but was given '%s'%s",
        type_to_text(argument->type), text,
        type_is_shaped(argument->type)
            ? "; write a number, a list such as [1,2], a shape such as 4x5, or a .npy file"
            : "");
  } else if (!read_npy(argument_state, text)) {
    return false;
  }
  return take_loaded_shape(argument_state, argument);
}

static int64_t get_default_size(const ArgumentOptions *options) {
  return options->size ? options->size : DEFAULT_SIZE;
}

// An integer that may be a size is `size` or, with uneven sizes, at most that.
static void draw_size(PendingArgument *argument_state, Type *type) {
  const ArgumentOptions *options = argument_state->options;
  int64_t size = get_default_size(options), min = options->has_edge_values ? -1 : 1;
  if (options->has_uneven_sizes)
    size = min + (int64_t)random_draw_below(&argument_state->random, size - min + 1);
  argument_state->source = FILLED;
  argument_state->fill_value = scalar_wrap(type, size);
  argument_state->is_default_size = true;
}

static bool begin_argument(PendingArgument *argument_state, Datum *argument) {
  Type *type = get_parameter_type(argument_state->function, argument_state->position);
  if (!datum_supports(type))
    return report_argument_error(argument_state->function, argument_state->position,
                                 "has type %s, which cannot be passed", type_to_text(type));
  *argument = (Datum){type, type_get_element_or_self(type)};
  datum_set_shape(argument, type->unranked ? INTS(DYNAMIC) : type->shape);
  Strings given = argument_state->options->given;
  if (argument_state->position < given.count &&
      strcmp(given.items[argument_state->position], "_") != 0)
    return read_given(argument_state, given.items[argument_state->position], argument);
  if (type_is_int_or_index(type) && !type_is_bool(type) &&
      may_be_size(op_get_body(argument_state->function)->args.items[argument_state->position]))
    draw_size(argument_state, type);
  return true;
}

static Scalar get_loaded_scalar(const Datum *loaded, int64_t position, Type *type) {
  Scalar value = datum_get(loaded, position);
  if (loaded->element == type) return value;
  return type_is_float(type) ? scalar_from_double(type, scalar_to_double(loaded->element, value))
                             : scalar_wrap(type, value);
}

static Scalar make_random_element(PendingArgument *argument_state, Type *type) {
  if (!argument_state->index_limit)
    return make_random_scalar(type, argument_state->options, &argument_state->random);
  uint64_t positive_count = UINT64_C(1) << (type->width - 1);
  return (Scalar)random_draw_below(&argument_state->random,
                                   MIN((uint64_t)argument_state->index_limit, positive_count));
}

static bool finish_argument(PendingArgument *argument_state, Datum *argument) {
  Datum shape = *argument;
  if (!datum_new(argument_state->arena, shape.type, datum_get_shape(&shape), argument)) {
    SCOPED_TEXT expected = {};
    text_add_datum_type(&expected, &shape);
    return report_argument_error(argument_state->function, argument_state->position,
                                 "does not fit in memory as %s", text_get_string(&expected));
  }
  Type *type = datum_get_scalar_type(argument);
  Datum flat = *argument;
  if (datum_is_dense(&flat) && !flat.offset)
    datum_set_shape(&flat, INTS(datum_count_elements(argument)));
  for (int64_t i = 0, count = datum_count_scalars(&flat); i < count; i++)
    datum_set(&flat, i,
              argument_state->source == LOADED ? get_loaded_scalar(&argument_state->loaded, i, type)
              : argument_state->source == FILLED ? argument_state->fill_value
                                                 : make_random_element(argument_state, type));
  return true;
}

bool make_arguments(Op *function, const ArgumentOptions *options, Arena *arena, Data *arguments) {
  int count = func_get_type(function)->inputs.count;
  if (options->given.count > count)
    return report_error_at(op_get_context(function), function->loc,
                           "@%s takes %d argument%s, but was given %d", symbol_get_name(function),
                           count, count == 1 ? "" : "s", options->given.count);
  if (options->size < 0)
    return report_error_at(op_get_context(function), (Location){}, "a size cannot be negative");
  *arguments = (Data){ARENA_NEW(arena, Datum, count + 1), count};
  PendingArgument *pending = ARENA_NEW(arena, PendingArgument, count + 1);
  for (int i = 0; i < count; i++) {
    pending[i] =
        (PendingArgument){function, i, options, arena, random_seed_stream(options->seed, i)};
    Datum *argument = &arguments->items[i];
    if (!begin_argument(&pending[i], argument)) return false;
    if (!type_is_shaped(argument->type) && !finish_argument(&pending[i], argument)) return false;
  }
  uint64_t variation = random_seed_stream(options->seed, count);
  infer_sizes(function, *arguments,
              (SizeChoice){get_default_size(options), options->size && !options->has_uneven_sizes,
                           options->has_uneven_sizes ? &variation : nullptr,
                           options->has_edge_values});
  for (int i = 0; i < count; i++) {
    Datum *argument = &arguments->items[i];
    int64_t limit = pending[i].index_limit =
        options->index_limits ? options->index_limits[i]
                              : find_index_limit(op_get_body(function)->args.items[i], *arguments);
    if (type_is_shaped(argument->type) && !finish_argument(&pending[i], argument)) return false;
    if (pending[i].is_default_size && limit)
      datum_set(argument, 0, MIN(datum_get(argument, 0), limit - 1));
  }
  return true;
}
