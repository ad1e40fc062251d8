// Classifies the arguments of a compiler's command line.
#include "frontend/launcher/command.h"
#include <ctype.h>
#include <string.h>

enum { MAX_RESPONSE_FILES = 2000 };

typedef struct {
  ArgumentKind kind;
  bool takes_value;  // in the next word, if the option is written alone
  const char *names; // separated by spaces; a final `*` matches any suffix
} OptionRow;

static const OptionRow option_rows[] = {
    {ARGUMENT_OPTION, false, "-undef -objc* -opt*"},
    {ARGUMENT_OUTPUT, true, "-o* --output --output=*"},
    {ARGUMENT_STAGE, false, "-c -S -E -M -MM -fsyntax-only -### --analyze -emit-llvm"},
    {ARGUMENT_DEPENDENCIES, true, "-MF* -MT* -MQ* -MJ*"},
    {ARGUMENT_DEPENDENCIES, false,
     "-MD -MMD -MP -MG -Wp,-M* --write-dependencies --write-user-dependencies"},
    {ARGUMENT_LINKER, true, "-l* -L* -T* -Xlinker -u -z -e"},
    {ARGUMENT_LINKER, false,
     "-Wl,* -shared -static -static-* -rdynamic -pie -no-pie -fuse-ld=* -nostdlib -nodefaultlibs "
     "-nostartfiles -s -r"},
    {ARGUMENT_REPORT, true, "-aux-info --serialize-diagnostics"},
    {ARGUMENT_REPORT, false,
     "-Werror* -pedantic* -save-temps* -v -H -P -C -CC -dD -fopt-info* -Rpass* -ftime-report "
     "-fanalyzer -fdirectives-only -fpch-preprocess"},
    {ARGUMENT_OPTION, true,
     "-x -I -D -U -A -B -F -include -include-pch -imacros -isystem -iquote -idirafter -isysroot "
     "-iprefix "
     "-iwithprefix -iwithprefixbefore -imultilib -ivfsoverlay --sysroot --param -Xassembler "
     "-Xpreprocessor "
     "-Xclang -mllvm -target -arch -dumpbase -dumpbase-ext -dumpdir -wrapper -specs --include "
     "--define-macro --include-directory --config -resource-dir"}};

// Returns the rest of `text` after the name that it matches, or null.
static const char *match_name(const char *names, const char *text) {
  while (*names) {
    size_t length = strcspn(names, " *");
    if (!strncmp(names, text, length) && (names[length] == '*' || !text[length]))
      return text + length;
    names += length + strspn(names + length, " *");
  }
  return nullptr;
}

static OptionRow classify_option(const char *text) {
  for (int i = 0; i < COUNT_OF(option_rows); i++) {
    const char *match = match_name(option_rows[i].names, text);
    if (match) {
      OptionRow row = option_rows[i];
      row.takes_value &= *match == '\0'; // else the value is joined to the name
      return row;
    }
  }
  return (OptionRow){ARGUMENT_OPTION};
}

void split_words(Context *ctx, const char *text, WordVec *words) {
  for (;;) {
    while (isspace((unsigned char)*text)) text++;
    if (!*text) return;
    SCOPED_TEXT word = {};
    for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++)
      if (*text == '\\' && text[1])
        text_add_char(&word, *++text);
      else if (quote ? *text == quote : *text == '"' || *text == '\'')
        quote = quote ? 0 : *text;
      else
        text_add_char(&word, *text);
    vec_push(words, intern(ctx, text_get_string(&word)));
  }
}

static void expand_response_files(Context *ctx, Words words, WordVec *expanded, int *file_count) {
  FOR_EACH (word, words) {
    SCOPED_TEXT contents = {};
    SCOPED WordVec inner = {};
    if (*word == '@' && ++*file_count < MAX_RESPONSE_FILES &&
        read_whole_file(word + 1, &contents)) {
      split_words(ctx, text_get_string(&contents), &inner);
      expand_response_files(ctx, inner.span, expanded, file_count);
    } else {
      vec_push(expanded, word);
    }
  }
}

static void add_option(CompilerCommand *command, Argument option) {
  if (option.kind == ARGUMENT_OUTPUT)
    command->output =
        option.value
            ? option.value
            : option.text + (option.text[1] == 'o' ? strlen("-o") : strcspn(option.text, "=") + 1);
  Stage stage = !strcmp(option.text, "-c")   ? STAGE_ASSEMBLE
                : !strcmp(option.text, "-S") ? STAGE_COMPILE
                                             : STAGE_NO_CODE;
  if (option.kind == ARGUMENT_STAGE) command->stage = MAX(command->stage, stage);
  vec_push(&command->arguments, option);
}

CompilerCommand command_parse(Context *ctx, Words words) {
  int compiler_count =
      words.count > 1 && match_name("ccache sccache distcc", basename(words.items[0])) ? 2 : 1;
  CompilerCommand command = {ctx, SLICE(words, 0, compiler_count)};
  SCOPED WordVec expanded = {};
  expand_response_files(ctx, DROP(words, compiler_count), &expanded, &(int){});
  const char *language = nullptr;
  for (int i = 0; i < expanded.count; i++) {
    const char *text = expanded.items[i];
    if (*text != '-' || !text[1]) {
      vec_push(&command.arguments, (Argument){ARGUMENT_INPUT, text, .language = language});
      continue;
    }
    OptionRow row = classify_option(text);
    if (row.takes_value && i + 1 == expanded.count) { // the compiler will report it
      command.stage = STAGE_NO_CODE;
      break;
    }
    const char *value = row.takes_value ? expanded.items[++i] : nullptr;
    if (text[1] == 'x') {
      language = value ? value : text + 2;
      if (!strcmp(language, "none")) language = nullptr;
    } else {
      add_option(&command, (Argument){row.kind, text, value});
    }
  }
  return command;
}

void command_free(CompilerCommand *command) { vec_free(&command->arguments); }

const char *command_find_option(const CompilerCommand *command, const char *names) {
  const char *found = nullptr;
  FOR_EACH (argument, command->arguments)
    if (argument.kind != ARGUMENT_INPUT && match_name(names, argument.text)) found = argument.text;
  return found;
}

const char *get_c_language(Argument input) {
  const char *suffix = strrchr(input.text, '.'), *language = input.language;
  if (input.kind != ARGUMENT_INPUT) return nullptr;
  if (!language && suffix)
    language = !strcmp(suffix, ".c") ? "c" : !strcmp(suffix, ".i") ? "cpp-output" : nullptr;
  return language && match_name("c cpp-output", language) ? language : nullptr;
}

void command_append_words(const CompilerCommand *command, unsigned kinds, WordVec *words) {
  const char *language = nullptr;
  vec_append(words, command->compiler);
  FOR_EACH (argument, command->arguments) {
    if (!(argument.kind & kinds)) continue;
    if (argument.kind == ARGUMENT_INPUT && argument.language != language) {
      language = argument.language;
      vec_append(words, WORDS("-x", language ? language : "none"));
    }
    vec_push(words, argument.text);
    if (argument.value) vec_push(words, argument.value);
  }
}
