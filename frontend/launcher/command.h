// A command line of GCC or Clang, and running variants of it.
#pragma once
#include "ir/core/context.h"
#include <string.h>

typedef SPAN(const char *const) Words;
typedef VEC_OF(const char *, Words) WordVec;
#define WORDS(...) SPAN_LITERAL(Words, const char *, __VA_ARGS__)

static inline bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

// In the order of precedence.
typedef enum { STAGE_LINK, STAGE_ASSEMBLE, STAGE_COMPILE, STAGE_NO_CODE } Stage;

typedef enum {
  ARGUMENT_OPTION = 1, // any other
  ARGUMENT_INPUT = 2,
  ARGUMENT_OUTPUT = 4,
  ARGUMENT_STAGE = 8,
  ARGUMENT_DEPENDENCIES = 16,
  ARGUMENT_LINKER = 32,
  ARGUMENT_REPORT = 64, // it asks for diagnostics or other files, and does not change the code
} ArgumentKind;

// An input, or an option with its value.
typedef struct {
  ArgumentKind kind;
  const char *text;
  const char *value;    // of an option that is followed by it; else null
  const char *language; // of an input, if `-x` gave one; else null
} Argument;

typedef struct {
  Context *ctx;
  Words compiler;          // with any wrapper, such as ccache
  VEC(Argument) arguments; // without `-x`, and with response files expanded
  Stage stage;
  const char *output; // or null
} CompilerCommand;

// Splits `text` as GCC does a response file: at white space, with quotes and backslashes.
void split_words(Context *ctx, const char *text, WordVec *words);
// `words` start with the compiler, and are borrowed.
CompilerCommand command_parse(Context *ctx, Words words);
void command_free(CompilerCommand *command);
// The last option that matches one of `names`, or null. They are separated by spaces, and a final
// `*` matches any suffix.
const char *command_find_option(const CompilerCommand *command, const char *names);
// The language, for `-x`, of an input that is C source or preprocessed C; else null.
const char *get_c_language(Argument input);
// Appends the compiler, and the arguments whose kinds are in the mask `kinds`.
void command_append_words(const CompilerCommand *command, unsigned kinds, WordVec *words);

// Returns the program's exit status, as a shell would. With `output`, appends to that what it
// writes to standard output; with `errors`, the same for standard error.
int run_program(Context *ctx, Words words, Text *output, Text *errors);
// Replaces this process. Returns an exit status only if that fails.
int execute_program(Context *ctx, Words words);
// Returns false, with the cause in errno, if it cannot append the file.
bool read_whole_file(const char *path, Text *contents);

// Whether the source, or a header that it finds through the command's directories, has a pragma of
// Weft's. It reads the text only, so it may err either way for a conditional or computed include.
bool may_have_marks(const CompilerCommand *command, const char *source);
