#include "backend/runtime/runtime.h"
#include "backend/runtime/isolation.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

typedef struct RuntimeFunction RuntimeFunction;

typedef struct {
  const RuntimeFunction *function;
  FILE *output;
  const int64_t *words;
} Call;

struct RuntimeFunction {
  const char *name;
  Scalar (*run)(Call call);
  // One letter for each: `s` is a scalar of type `element`, `m` a memref of them, `p` an address.
  const char *parameters;
  Type *element, *result;
  const char *text;
};

static Type i8 = {.kind = TYPE_INT, .width = 8}, i16 = {.kind = TYPE_INT, .width = 16},
            i32 = {.kind = TYPE_INT, .width = 32}, i64 = {.kind = TYPE_INT, .width = 64},
            u64 = {.kind = TYPE_INDEX, .width = 64}, f16 = {.kind = TYPE_F16, .width = 16},
            bf16 = {.kind = TYPE_BF16, .width = 16}, f32 = {.kind = TYPE_F32, .width = 32},
            f64 = {.kind = TYPE_F64, .width = 64};

static bool prints_unsigned(Type *type) {
  return type->kind == TYPE_INDEX || type_is_bool(type) || type->signedness == UNSIGNED;
}

const char *runtime_get_printer(Type *scalar) {
  switch (scalar->kind) {
  case TYPE_F16: return "printF16";
  case TYPE_BF16: return "printBF16";
  case TYPE_F32: return "printF32";
  case TYPE_F64: return "printF64";
  default: return prints_unsigned(scalar) ? "printU64" : "printI64";
  }
}

void runtime_print_scalar(FILE *output, Type *type, Scalar value) {
  if (type_is_float(type))
    fprintf(output, "%g", scalar_to_double(type, value));
  else if (prints_unsigned(type))
    fprintf(output, "%" PRIu64, scalar_to_unsigned(type, value));
  else
    fprintf(output, "%" PRId64, value);
}

static Scalar print_scalar(Call call) {
  runtime_print_scalar(call.output, call.function->element, call.words[0]);
  return 0;
}

static Scalar print_text(Call call) {
  fputs(call.function->text ? call.function->text : INT_TO_POINTER(call.words[0]), call.output);
  return 0;
}

// Like upstream's, it keeps timings out of the program's output.
static Scalar print_flops(Call call) {
  fprintf(stderr, "%f GFLOPS\n", scalar_to_double(&f64, call.words[0]) / 1e9);
  return 0;
}

static Datum get_memref_argument(Call call, int position) {
  const int64_t *words = call.words + 2 * (ptrdiff_t)position;
  return datum_from_descriptor(call.function->element, (int)MIN(words[0], DATUM_MAX_RANK),
                               INT_TO_POINTER(words[1]));
}

static void print_layout(Call call, const Datum *memref) {
  SCOPED_TEXT lists = {};
  text_add_index(&lists, datum_get_shape(memref));
  text_add(&lists, " strides = ");
  text_add_index(&lists, (Ints){memref->strides, memref->rank});
  fprintf(call.output, "%s base@ = %#" PRIxPTR " rank = %d offset = %" PRId64 " sizes = %s",
          call.function->text, (uintptr_t)memref->data, memref->rank, memref->offset,
          text_get_string(&lists));
}

static Scalar print_shape(Call call) {
  Datum memref = get_memref_argument(call, 0);
  print_layout(call, &memref);
  fputc('\n', call.output);
  return 0;
}

static void print_elements(FILE *output, const Datum *memref, int dim, int64_t *position) {
  if (dim == memref->rank) {
    Scalar value = datum_get(memref, (*position)++);
    if (memref->element == &i8)
      fputc((unsigned char)value, output);
    else
      runtime_print_scalar(output, memref->element, value);
    return;
  }
  fputc('[', output);
  for (int64_t i = 0; i < memref->sizes[dim]; i++) {
    if (i) fprintf(output, ", %s%*s", dim + 1 < memref->rank ? "\n" : "", dim + 1, "");
    print_elements(output, memref, dim + 1, position);
  }
  fputc(']', output);
}

static Scalar print_memref(Call call) {
  Datum memref = get_memref_argument(call, 0);
  int64_t position = 0;
  print_layout(call, &memref);
  fputs(memref.rank ? " data = \n" : " data = \n[", call.output);
  print_elements(call.output, &memref, 0, &position);
  fputs(memref.rank ? "\n" : "]\n", call.output);
  fflush(call.output);
  return 0;
}

static bool are_close(Type *type, Scalar actual, Scalar expected) {
  if (type->kind != TYPE_F32 && type->kind != TYPE_F64) return actual == expected;
  double a = scalar_to_double(type, actual), b = scalar_to_double(type, expected);
  return isfinite(a) && isfinite(b) &&
         fabs(a - b) <= (type->kind == TYPE_F32 ? 1e-6 : 1e-12) * fabs(b);
}

// Returns how many elements differ, or -1 if the layouts do.
static Scalar verify_memref(Call call) {
  Datum a = get_memref_argument(call, 0), b = get_memref_argument(call, 1);
  if (!ints_equal(datum_get_shape(&a), datum_get_shape(&b)) || a.offset != b.offset ||
      !ints_equal((Ints){a.strides, a.rank}, (Ints){b.strides, b.rank}))
    return -1;
  int64_t errors = 0;
  for (int64_t i = 0; i < datum_count_scalars(&a); i++)
    errors += !are_close(a.element, datum_get(&a, i), datum_get(&b, i));
  return errors;
}

static Scalar read_clock(Call call) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  int64_t nanoseconds = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
  return call.function->result == &f64 ? scalar_from_double(&f64, (double)nanoseconds / 1e9)
                                       : nanoseconds;
}

// clang-format off
#define RANKED(rank, suffix, type) \
  {"printMemref" #rank "d" suffix, print_memref, "m", &(type), .text = "Memref"}
#define MEMREF_FUNCTIONS(suffix, type) \
  {"printMemref" suffix, print_memref, "m", &(type), .text = "Unranked Memref"}, \
  {"printMemrefShape" suffix, print_shape, "m", &(type), .text = "Unranked Memref"}, \
  {"verifyMemRef" suffix, verify_memref, "mm", &(type), &i64}, \
  RANKED(1, suffix, type)

static const RuntimeFunction functions[] = {
    {"printI64", print_scalar, "s", &i64}, {"printU64", print_scalar, "s", &u64},
    {"printF32", print_scalar, "s", &f32}, {"printF64", print_scalar, "s", &f64},
    {"printF16", print_scalar, "s", &f16}, {"printBF16", print_scalar, "s", &bf16},
    {"printOpen", print_text, "", .text = "( "}, {"printClose", print_text, "", .text = " )"},
    {"printComma", print_text, "", .text = ", "}, {"printNewline", print_text, "", .text = "\n"},
    {"printString", print_text, "p"}, {"printFlops", print_flops, "s", &f64},
    {"rtclock", read_clock, "", .result = &f64}, {"nanoTime", read_clock, "", .result = &i64},
    MEMREF_FUNCTIONS("I8", i8), MEMREF_FUNCTIONS("I16", i16), MEMREF_FUNCTIONS("I32", i32),
    MEMREF_FUNCTIONS("I64", i64), MEMREF_FUNCTIONS("Ind", u64), MEMREF_FUNCTIONS("F16", f16),
    MEMREF_FUNCTIONS("BF16", bf16), MEMREF_FUNCTIONS("F32", f32), MEMREF_FUNCTIONS("F64", f64),
    RANKED(0, "F32", f32), RANKED(2, "F32", f32), RANKED(3, "F32", f32), RANKED(4, "F32", f32),
};
// clang-format on

// The C functions cannot tell an index from an i64.
static bool is_abi_compatible(Type *type, Type *expected) {
  return type->width == expected->width &&
         (type->kind == expected->kind ||
          (type_is_int_or_index(type) && type_is_int_or_index(expected)));
}

static bool has_type(const RuntimeFunction *function, Type *type) {
  if (type->inputs.count != (int)strlen(function->parameters)) return false;
  FOR_EACH (input, type->inputs) {
    char letter = function->parameters[input_index];
    bool is_array = input->kind == TYPE_MEMREF || input->kind == TYPE_TENSOR;
    if (letter == 'p' || is_array != (letter == 'm')) return false;
    if (!is_abi_compatible(is_array ? input->element : input, function->element)) return false;
  }
  if (!type->results.count) return true;
  return type->results.count == 1 && function->result &&
         is_abi_compatible(type->results.items[0], function->result);
}

int runtime_find(const char *name, Type *type) {
  static const char c_prefix[] = "_mlir_ciface_";
  if (!strncmp(name, c_prefix, strlen(c_prefix))) name += strlen(c_prefix);
  for (int i = 0; i < COUNT_OF(functions); i++)
    if (!strcmp(name, functions[i].name)) return !type || has_type(&functions[i], type) ? i : -1;
  return -1;
}

Scalar runtime_call(FILE *output, int function, const int64_t *words) {
  SCOPED_DEFAULT_STATE;
  return functions[function].run((Call){&functions[function], output, words});
}

bool runtime_is_clock(int function) { return functions[function].run == read_clock; }

bool runtime_reads_elements(int function) { return functions[function].run != print_shape; }
