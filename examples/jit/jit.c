// Compiles a kernel and calls it on the program's own arrays.
//
//   cc jit.c $(pkg-config --cflags --libs weft)
#include <stdio.h>
#include <string.h>
#include <weft.h>

static const char source[] = "func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {\n"
                             "  %c0 = arith.constant 0 : index\n"
                             "  %n = memref.dim %x, %c0 : memref<?xf32>\n"
                             "  affine.for %i = 0 to %n {\n"
                             "    %xi = affine.load %x[%i] : memref<?xf32>\n"
                             "    %yi = affine.load %y[%i] : memref<?xf32>\n"
                             "    %scaled = arith.mulf %a, %xi : f32\n"
                             "    %sum = arith.addf %scaled, %yi : f32\n"
                             "    affine.store %sum, %y[%i] : memref<?xf32>\n"
                             "  }\n"
                             "  return\n"
                             "}\n";

int main() {
  WeftContext *context = weft_context_new();
  WeftModule *module = weft_parse(context, "saxpy.mlir", source, strlen(source));
  WeftExecutable *code = weft_compile(module, nullptr);

  float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
  WeftData arguments[] = {weft_real(2), {WEFT_F32, 1, {4}, x}, {WEFT_F32, 1, {4}, y}};
  WeftCallError error;
  bool ok = weft_call(weft_function(code, "saxpy"), 3, arguments, 0, nullptr, &error);

  char *diagnostics = weft_take_diagnostics(context, false);
  if (ok)
    printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  else
    fprintf(stderr, "%s%s\n", diagnostics, error.message);
  weft_free(diagnostics);
  weft_executable_free(code);
  weft_module_free(module);
  weft_context_free(context);
  return !ok;
}
