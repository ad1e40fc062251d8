// The context and passes of one run of the program.
#include "frontend/cli/cli.h"
#include "frontend/data/weights.h"
#include "frontend/launcher/launcher.h"
#include "frontend/parse/parse.h"
#include "ir/support/file.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

Session session_new() {
  WeftContext *api = weft_context_new();
  return (Session){api, api->ctx, api->passes, .level = -1};
}

void session_free(Session *session) {
  session_report(session);
  vec_free(&session->arguments);
  vec_free(&session->pass_flags);
  text_free(&session->messages);
  weft_context_free(session->api);
}

bool session_report(Session *session) {
  bool is_clean = !session->ctx->num_errors;
  char *text = weft_take_diagnostics(session->api, cli_should_use_color(stderr));
  fputs(text, stderr);
  text_add(&session->messages, text);
  free(text);
  return is_clean;
}

bool cli_map_file(const char *path, Bytes *mapping) {
  struct stat status;
  if (!strcmp(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  SCOPED_DESCRIPTOR file = open(path, O_RDONLY | O_CLOEXEC);
  return descriptor_map(file, mapping);
}

// A model's weights are decoded from the mapped file, without a copy of its text.
Module *session_load(Session *session, const char *path) {
  if (cli_has_ending(path, ".c")) {
    Module *functions = load_c_file(session->ctx, path, true);
    session_report(session);
    return functions;
  }
  SCOPED_TEXT copy = {};
  [[gnu::cleanup(bytes_unmap)]] Bytes mapping = {};
  if (!cli_map_file(path, &mapping) && !cli_read_file(path, &copy)) return nullptr;
  Bytes text = mapping.bytes ? mapping : (Bytes){copy.bytes, copy.size};
  Module *module = parse_module(session->ctx, cli_get_file_name(path), text.bytes, text.size);
  session_report(session);
  return module;
}

Module *session_load_runnable(Session *session, const char *path, uint64_t seed) {
  Module *module = session_load(session, path);
  bool is_runnable = module && fill_missing_weights(module, seed);
  session_report(session);
  if (is_runnable) return module;
  module_free(module);
  return nullptr;
}
