// `weft build`: code ahead of time.
#include "frontend/cli/compiling.h"
#include "frontend/cli/progress.h"
#include "frontend/cli/unchanged.h"
#include <string.h>

static bool choose_kind(const char *path, bool emits_assembly, WeftFileKind *kind) {
  if (emits_assembly || cli_has_ending(path, ".s"))
    *kind = WEFT_ASSEMBLY;
  else if (cli_has_ending(path, ".o"))
    *kind = WEFT_OBJECT;
  else if (cli_has_ending(path, ".so") || strstr(path, ".so."))
    *kind = WEFT_SHARED_LIBRARY;
  else
    return cli_report_error("cannot tell what '%s' should be; name it .so, .o or .s", path);
  return true;
}

// `entry`, `output` and `header_path` may be null.
typedef struct {
  const WeftOptions *options;
  const char *entry, *output, *header_path;
  WeftFileKind kind;
} BuildRequest;

static bool write_files(const BuildRequest *request, Bytes code, Bytes header) {
  return (!request->output || cli_write_file(request->output, code.bytes, code.size)) &&
         (!request->header_path || cli_write_file(request->header_path, header.bytes, header.size));
}

// Returns false after reporting errors.
static bool compile_files(Session *session, const BuildRequest *request, Text *code, Text *header) {
  WeftModule *source = WRAP(session_load(session, session->arguments.items[0]));
  WeftModule *extracted = request->entry ? weft_extract_function(source, request->entry) : nullptr;
  WeftModule *module = request->entry ? extracted : source;
  ProgressDisplay display = {};
  progress_display_start(&display, session->api);
  if (request->output)
    code->bytes = weft_compile_file(module, request->options, request->kind, &code->size);
  if (request->header_path && (code->bytes || !request->output))
    header->bytes = weft_compile_file(module, request->options, WEFT_HEADER, &header->size);
  progress_display_stop(&display);
  weft_module_free(extracted);
  weft_module_free(source);
  return session_report(session) && (request->header_path ? header->bytes : code->bytes);
}

// Writes nothing unless both files compile.
static bool build_files(Session *session, const BuildRequest *request) {
  const char *purpose = intern_printf(session->ctx, "build %d %d %d %s", request->kind,
                                      request->header_path != nullptr, request->entry != nullptr,
                                      request->entry ?: "");
  InputQuery input =
      request->output ? query_input_file(session, request->options, purpose) : (InputQuery){};
  SCOPED_TEXT_ENTRY entry = {};
  if (load_text_entry(&input.query, &entry)) {
    replay_messages(&entry);
    return write_files(request, entry.code.parts.items[0], entry.summary);
  }
  SCOPED_TEXT code = {}, header = {};
  if (!compile_files(session, request, &code, &header)) return false;
  if (is_input_unchanged(session, &input))
    store_text_entry(&input.query, (Bytes){header.bytes, header.size},
                     (Bytes){session->messages.bytes, session->messages.size});
  return write_files(request, (Bytes){code.bytes, code.size}, (Bytes){header.bytes, header.size});
}

int run_build_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  WeftOptions options = {};
  const char *output = nullptr, *header = nullptr, *entry = nullptr;
  bool emits_assembly = false;
  CommandLine line = {
      "weft build FILE -o OUT.so|OUT.o [options]\n\n"
      "Compiles each public function as _mlir_ciface_NAME, with MLIR's C ABI.",
      FLAGS({"o", "OUT", "A shared library, an object or assembly, by its extension", &output},
            {"header", "OUT.h", "Also write a C header", &header},
            {"emit-asm", nullptr, "Write assembly, by default to standard output",
             .is_on = &emits_assembly},
            {"e", "FUNC", "Compile only this function", &entry}, COMPILE_FLAGS(options))};
  if (!session_read_flags(&session, line, argc, argv)) return !session.showed_help;
  if (emits_assembly && !output) output = "-";
  if (session.arguments.count != 1)
    return !cli_report_error("expected one input file; see `weft build --help`");
  if (!output && !header)
    return !cli_report_error("expected -o with a file to write, or --emit-asm");
  WeftFileKind kind = WEFT_HEADER;
  add_session_options(&session, &options);
  return !((!output || choose_kind(output, emits_assembly, &kind)) &&
           build_files(&session, &(BuildRequest){&options, entry, output, header, kind}));
}
