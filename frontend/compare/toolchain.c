#include "frontend/compare/toolchain.h"
#include "backend/target/target.h"
#include "frontend/compare/llvm_entry.h"
#include "frontend/compare/tool.h"
#include "ir/core/verify.h"
#include "ir/dialects/dialects.h"
#include "ir/support/file.h"
#include "ir/syntax/printer.h"
#include <dlfcn.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Together these take any mixture of Weft's dialects, OpenMP and LLVM to the last two.
static const char bufferization_flag[] =
    "--one-shot-bufferize='bufferize-function-boundaries copy-before-write'";
static const char lowering_flags[] =
    "--convert-bufferization-to-memref --convert-linalg-to-loops --lower-affine "
    "--lower-vector-mask --lower-vector-multi-reduction --convert-vector-to-scf=full-unroll "
    "--expand-realloc --expand-strided-metadata --affine-expand-index-ops --lower-affine "
    "--convert-scf-to-cf --arith-expand --convert-complex-to-standard --convert-vector-to-llvm "
    "--convert-math-to-llvm --convert-math-to-libm --convert-to-llvm --convert-openmp-to-llvm "
    "--reconcile-unrealized-casts";

// The libraries are found under any version suffix, as the plain names need a development package.
// The program's own symbols come first, since it may define `main`. Its clocks read 0.
static const char link_command[] =
    "lib=$(dirname \"$(readlink -f \"$(command -v mlir-translate)\")\")/../lib; "
    "for name in mlir_runner_utils mlir_c_runner_utils mlir_float16_utils omp; do "
    "for path in \"$lib/lib$name\".so*; do [ ! -e \"$path\" ] || set -- \"$@\" \"$path\"; done; "
    "done; "
    "file=$(mktemp) || exit; trap 'rm -f \"$file\"' EXIT; "
    "clang -x ir - -x none -w -O1 -march=native -shared -fPIC -o \"$file\" -Wl,-rpath,\"$lib\" "
    "-Wl,-Bsymbolic,--as-needed,--wrap=rtclock,--wrap=nanoTime,--wrap=_mlir_ciface_nanoTime "
    "\"$@\" -lm && cat \"$file\"";
static const char stopped_clocks[] = "define double @__wrap_rtclock() { ret double 0.0 }\n"
                                     "define i64 @__wrap_nanoTime() { ret i64 0 }\n"
                                     "define i64 @__wrap__mlir_ciface_nanoTime() { ret i64 0 }\n";

static bool is_of_dialect(Op *op, const char *prefix) {
  return !strncmp(op->def->name, prefix, strlen(prefix));
}

static bool is_translatable(Op *op) {
  return is_of_dialect(op, "llvm.") || is_of_dialect(op, "omp.");
}

bool needs_toolchain(Module *module) {
  WALK (op, module->root)
    if (op_is(op, &builtin_unrealized_conversion_cast) ||
        (is_translatable(op) && op_has(op, TRAIT_UNREGISTERED)))
      return true;
  return false;
}

// Runs a command with the directory of the tool first on the PATH, and replaces `text`, its input,
// by its output.
static bool run_beside_tool(Context *ctx, const char *tool, const char *purpose,
                            const char *command, Text *text) {
  SCOPED_TEXT script = {};
  tool += strspn(tool, " ");
  text_add(&script, "PATH=$(dirname \"$(readlink -f \"$(command -v ");
  text_add_shell_word(&script, intern_bytes(ctx, tool, strcspn(tool, " ")));
  text_printf(&script, ")\")\"):$PATH; %s", command);
  return filter_through_shell(ctx, purpose, text_get_string(&script), text);
}

// The vector ops that remain are lowered here, so that a fault in the tool's lowering of them shows
// at the pass that has it, and at no earlier stage.
static void print_with_simple_vectors(Module *module, Text *text) {
  Context *ctx = module->ctx;
  int first_diagnostic = ctx->diagnostics.count;
  Module *copy = module_clone(module);
  PassManager *manager = pass_manager_new(ctx, (PassSettings){get_host_target()});
  bool is_lowered = pass_manager_add(manager, "lower-vector-ops", nullptr) &&
                    pass_manager_run(manager, copy) && op_verify(copy->root);
  WALK (op, copy->root) is_lowered &= !is_of_dialect(op, "weft.");
  op_print((is_lowered ? copy : module)->root, (PrintOptions){.generic = true}, text);
  context_truncate_diagnostics(ctx, first_diagnostic);
  pass_manager_free(manager);
  module_free(copy);
}

static bool translate_to_llvm_ir(const char *tool, Module *lowered, Text *text) {
  Context *ctx = lowered->ctx;
  Module *payload = module_clone(lowered);
  SCOPED OpVec ops = {};
  collect_preorder(payload->root, nullptr, &ops);
  bool is_complete = true;
  FOR_EACH (op, ops)
    if (!op->erased && is_of_dialect(op, "transform."))
      op_erase(op);
    else
      is_complete &= op->erased || is_translatable(op) || op_is(op, &builtin_module);
  if (is_complete)
    op_print(payload->root, (PrintOptions){.generic = true}, text);
  else
    print_with_simple_vectors(payload, text);
  module_free(payload);
  bool has_tensors = strstr(text_get_string(text), "tensor<");
  const char *completion =
      intern_printf(ctx, "mlir-opt %s %s", has_tensors ? bufferization_flag : "", lowering_flags);
  return (is_complete || run_beside_tool(ctx, tool, "completing the lowering", completion, text)) &&
         run_beside_tool(ctx, tool, "mlir-translate", "mlir-translate --mlir-to-llvmir", text);
}

// LLVM's code relies on these promises, which arguments that overlap at an offset would break.
static bool assumes_alignment(Module *module) {
  WALK (op, module->root)
    if (op_is(op, &memref_assume_alignment) ||
        (op_get_attr(op, "alignment") && op_get_effect_kinds(op) & (EFFECT_READ | EFFECT_WRITE)))
      return true;
  return false;
}

bool foreign_code_build(ForeignCode *code, const char *tool, Module *original, Module *lowered) {
  Context *ctx = lowered->ctx;
  *code = (ForeignCode){module_clone(original)};
  Text *text = &code->library;
  if (!translate_to_llvm_ir(tool, lowered, text)) return false;
  SCOPED_TEXT entries = {};
  text_add(&entries, stopped_clocks);
  SCOPED OpVec functions = {};
  collect_preorder(code->interface->root, &func_func, &functions);
  FOR_EACH (function, assumes_alignment(original) ? functions.span : (Ops){})
    op_set_attr(function, "weft.disjoint", attr_get_unit(ctx));
  FOR_EACH (function, functions)
    if (op_get_body(function) &&
        add_llvm_entry(function, text_get_string(text), &entries) == ENTRY_UNDEFINED)
      op_erase(function);
  text_add_bytes(text, entries.bytes, entries.size);
  return run_beside_tool(ctx, tool, "clang", link_command, text);
}

void foreign_code_free(ForeignCode *code) {
  if (code->interface) module_free(code->interface);
  text_free(&code->library);
}

bool foreign_code_call(const ForeignCode *code, Op *function, Data arguments, Datum *results,
                       Arena *arena, FILE *output) {
  Context *ctx = op_get_context(function);
  if (!get_llvm_entry_name(function))
    return op_report_error(function, "is lowered to a signature that Weft cannot call");
  SCOPED_DESCRIPTOR library_file = memfd_create("library", MFD_CLOEXEC);
  SCOPED_DESCRIPTOR output_file = memfd_create("output", MFD_CLOEXEC);
  void *library = descriptor_write(library_file, code->library.bytes, code->library.size)
                      ? dlopen(intern_printf(ctx, "/proc/self/fd/%d", library_file), RTLD_LAZY)
                      : nullptr;
  LlvmEntry *entry = library ? (LlvmEntry *)dlsym(library, get_llvm_entry_name(function)) : nullptr;
  __fpurge(stdout); // the parent prints what it had buffered
  if (!entry || dup2(output_file, STDOUT_FILENO) < 0)
    return report_error_at(ctx, (Location){}, "cannot load the code that clang built: %s",
                           dlerror());
  call_llvm_entry(entry, function, arguments, results, arena);
  fflush(stdout);
  SCOPED_TEXT printed = {};
  if (lseek(output_file, 0, SEEK_SET) || !descriptor_read(output_file, &printed))
    return report_error_at(ctx, (Location){}, "cannot read what the code printed");
  return fwrite(text_get_string(&printed), 1, printed.size, output) == printed.size;
}
