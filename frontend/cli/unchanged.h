// Lets a command skip parsing its input file if that has been compiled before.
#pragma once
#include "frontend/api/text_cache.h"
#include "frontend/cli/cli.h"
#include <sys/stat.h>

typedef struct {
  TextQuery query;
  struct stat status; // of the file, before it was hashed
} InputQuery;

// For the session's first argument. It finds nothing if that is not a regular MLIR file, or if
// passes are to run on it.
InputQuery query_input_file(Session *session, const WeftOptions *options, const char *purpose);
// Whether the file has not been written or replaced since `input` was made.
bool is_input_unchanged(const Session *session, const InputQuery *input);
// Prints the warnings that parsing would have given.
void replay_messages(const TextEntry *entry);
// Parses the input only so that the pending diagnostics can show its lines.
void register_input_source(Session *session);
