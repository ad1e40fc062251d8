#include "frontend/cli/unchanged.h"
#include "frontend/parse/parse.h"

InputQuery query_input_file(Session *session, const WeftOptions *options, const char *purpose) {
  const char *path = session->arguments.items[0];
  [[gnu::cleanup(bytes_unmap)]] Bytes text = {};
  InputQuery input = {};
  if (session->passes->steps.count || cli_has_ending(path, ".c") ||
      stat(path, &input.status) != 0 || !cli_map_file(path, &text))
    return input;
  // Messages are stored as they were printed.
  purpose = intern_printf(session->ctx, "%d %s", cli_should_use_color(stderr), purpose);
  input.query = create_text_query(session->api, path, text, options, purpose);
  return input;
}

bool is_input_unchanged(const Session *session, const InputQuery *input) {
  struct stat now;
  const struct stat *before = &input->status;
  return stat(session->arguments.items[0], &now) == 0 && now.st_ino == before->st_ino &&
         now.st_size == before->st_size && now.st_ctim.tv_sec == before->st_ctim.tv_sec &&
         now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

void replay_messages(const TextEntry *entry) {
  fwrite(entry->messages.bytes, 1, entry->messages.size, stderr);
}

void register_input_source(Session *session) {
  const char *path = session->arguments.items[0];
  [[gnu::cleanup(bytes_unmap)]] Bytes text = {};
  int diagnostic_count = session->ctx->diagnostics.count;
  if (cli_map_file(path, &text))
    weft_module_free(WRAP(parse_module(session->ctx, path, text.bytes, text.size)));
  context_truncate_diagnostics(session->ctx, diagnostic_count);
}
