// A tiny language: "ik,kj->ij" multiplies two arrays and sums over the letters that the output
// lacks. It builds the plain loops through the API, and -O3 makes them fast.
//
//   einsum 'ik,kj->ij' 512           times it, with every letter running to 512
//   einsum 'ik,kj->ij' 512 --print   shows the loops that it builds
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft.h>

enum { MAX_ARRAYS = 5, MAX_RANK = 4, MAX_SIZE = 1 << 14, LETTERS = 26 };

typedef struct {
  const char *text;
  int64_t size;
  int num_arrays; // the output is the last
  char indices[MAX_ARRAYS][MAX_RANK + 1];
  int columns[MAX_ARRAYS]; // the source column of each
  char loops[LETTERS + 1]; // the output's letters, then the summed ones
} Einsum;

static void add_loops(Einsum *e, const char *letters) {
  for (; *letters; letters++)
    if (!strchr(e->loops, *letters)) e->loops[strlen(e->loops)] = *letters;
}

static bool read_einsum(Einsum *e) {
  const char *at = e->text;
  for (bool is_output = false; e->num_arrays < MAX_ARRAYS;) {
    size_t rank = strspn(at, "abcdefghijklmnopqrstuvwxyz");
    if (rank > MAX_RANK) return false;
    e->columns[e->num_arrays] = (int)(at - e->text) + 1;
    memcpy(e->indices[e->num_arrays++], at, rank);
    at += rank;
    if (is_output) {
      add_loops(e, e->indices[e->num_arrays - 1]);
      for (int i = 0; i < e->num_arrays; i++) add_loops(e, e->indices[i]);
      return *at == '\0';
    }
    is_output = strncmp(at, "->", 2) == 0;
    if (!is_output && *at != ',') return false;
    at += is_output ? 2 : 1;
  }
  return false;
}

static int rank_of(const Einsum *e, int array) { return (int)strlen(e->indices[array]); }

// output[...] += the product of the inputs
static void build_statement(WeftBuilder *b, const Einsum *e, WeftBlock *function,
                            WeftExpr *const *letters) {
  WeftValue *value = nullptr;
  for (int i = 0; i < e->num_arrays; i++) {
    WeftValue *array = weft_block_argument(function, i);
    WeftExpr *index[MAX_RANK];
    for (int dim = 0; dim < rank_of(e, i); dim++) index[dim] = letters[e->indices[i][dim] - 'a'];
    weft_builder_locate(b, (WeftLocation){e->text, 1, e->columns[i]});
    WeftValue *element = weft_build_load(b, array, rank_of(e, i), index);
    if (i < e->num_arrays - 1)
      value = i == 0 ? element : weft_build_binary(b, "arith.mulf", value, element);
    else
      weft_build_store(b, weft_build_binary(b, "arith.addf", element, value), array, rank_of(e, i),
                       index);
  }
}

static bool build_einsum(WeftContext *context, WeftModule *module, const Einsum *e) {
  const int64_t sizes[MAX_RANK] = {e->size, e->size, e->size, e->size};
  WeftType *types[MAX_ARRAYS];
  for (int i = 0; i < e->num_arrays; i++)
    types[i] = weft_memref_type(weft_type(context, "f64"), rank_of(e, i), sizes);
  WeftBuilder *b = weft_builder_new(module);
  weft_builder_locate(b, (WeftLocation){e->text, 1, 1});
  WeftBlock *function = weft_build_function(b, "einsum", e->num_arrays, types, 0, nullptr);
  WeftExpr *letters[LETTERS], *zero = weft_expr_constant(b, 0),
                              *end = weft_expr_constant(b, e->size);
  for (const char *letter = e->loops; *letter; letter++) {
    WeftBlock *body = weft_build_for(b, zero, end, 1, 0, nullptr);
    letters[*letter - 'a'] = weft_expr_value(b, weft_block_argument(body, 0));
  }
  build_statement(b, e, function, letters);
  for (size_t open = strlen(e->loops) + 1; open > 0; open--) weft_build_end(b, 0, nullptr);
  return weft_builder_finish(b);
}

static double seconds() {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Prints the best of a few runs and a sum of the output, which the level does not change.
static bool time_einsum(WeftModule *module, const Einsum *e, WeftLevel level, const char *label) {
  WeftExecutable *code = weft_compile(module, &(WeftOptions){level});
  if (!code) return false;
  WeftData arrays[MAX_ARRAYS];
  size_t count = 1;
  for (int i = 0; i < e->num_arrays; i++) {
    arrays[i] = (WeftData){WEFT_F64, rank_of(e, i), {e->size, e->size, e->size, e->size}};
    count = 1;
    for (int dim = 0; dim < arrays[i].rank; dim++) count *= (size_t)e->size;
    double *data = arrays[i].data = malloc(count * sizeof *data);
    for (size_t n = 0; data && n < count; n++) data[n] = (double)(n % 7) / 3;
  }
  WeftCallError error;
  bool ok = true;
  double best = 1e9, sum = 0;
  for (int round = 0; ok && round < 3; round++) {
    double start = seconds();
    ok = weft_call(weft_function(code, "einsum"), e->num_arrays, arrays, 0, nullptr, &error);
    double taken = seconds() - start;
    best = taken < best ? taken : best;
  }
  for (size_t n = 0; ok && n < count; n++) sum += ((double *)arrays[e->num_arrays - 1].data)[n];
  if (ok)
    printf("%s: sum %.17g in %.3f ms\n", label, sum, best * 1e3);
  else
    fprintf(stderr, "%s\n", error.message);
  for (int i = 0; i < e->num_arrays; i++) free(arrays[i].data);
  weft_executable_free(code);
  return ok;
}

static void print_and_free(char *text, FILE *file) {
  fputs(text, file);
  weft_free(text);
}

int main(int argc, char **argv) {
  Einsum e = {argc > 2 ? argv[1] : "", argc > 2 ? strtol(argv[2], nullptr, 10) : 0};
  if (!read_einsum(&e) || e.size < 1 || e.size > MAX_SIZE) {
    fprintf(stderr, "Usage: einsum 'ik,kj->ij' SIZE [--print]\n");
    return 1;
  }
  WeftContext *context = weft_context_new();
  WeftModule *module = weft_module_new(context);
  bool ok = build_einsum(context, module, &e);
  if (ok && argc > 3)
    print_and_free(weft_print(module, 0), stdout);
  else if (ok)
    ok = time_einsum(module, &e, WEFT_O0, "-O0") && time_einsum(module, &e, WEFT_O3, "-O3");
  print_and_free(weft_take_diagnostics(context, false), stderr);
  weft_module_free(module);
  weft_context_free(context);
  return !ok;
}
