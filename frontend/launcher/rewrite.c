// Writes the source that the user's compiler makes the object from. The original text keeps its
// lines. The kernels follow it as top-level assembly, so that any kind of output includes them.
#include "frontend/launcher/source.h"
#include <string.h>

#define LABEL_SUFFIX ".weft"

static const char symbol_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

static const char *skip_line(const char *text) {
  text += strcspn(text, "\n");
  return text + (*text != '\0');
}

// Collects the labels that could collide with those of the user's compiler.
static void collect_labels(Context *ctx, const char *assembly, Map *labels) {
  for (const char *line = assembly; *line; line = skip_line(line)) {
    const char *directive = line + strspn(line, " \t");
    bool is_alias = starts_with(directive, ".set\t"); // GCC merges equal constants with these
    if (is_alias) line = directive + strlen(".set\t");
    size_t length = strspn(line, symbol_characters);
    if (length && (is_alias || line[length] == ':') && !strchr("0123456789", *line) &&
        !starts_with(line, C_INTERFACE_PREFIX))
      map_add(labels, intern_bytes(ctx, line, length));
  }
}

// Dropping `.globl` and `.weak` makes all that the kernels define local to the object.
static bool is_dropped(Context *ctx, const char *line, const Map *labels) {
  line += strspn(line, " \t");
  const char *operand = line + strcspn(line, " \t\n");
  operand += strspn(operand, " \t");
  if (starts_with(line, ".weak"))
    return map_get(labels, intern_bytes(ctx, operand, strspn(operand, symbol_characters)));
  return *line == '#' || starts_with(line, ".file") || starts_with(line, ".ident") ||
         starts_with(line, ".globl");
}

static void add_assembly_line(Context *ctx, const char *line, const Map *labels, Text *output) {
  bool is_in_string = false;
  text_add_char(output, '"');
  for (size_t length; *line && *line != '\n'; line += length) {
    length = is_in_string ? 1 + (*line == '\\') : MAX(strspn(line, symbol_characters), 1);
    is_in_string ^= *line == '"';
    for (size_t i = 0; i < length; i++) {
      if (strchr("\"\\?", line[i])) text_add_char(output, '\\');
      text_add_char(output, line[i]);
    }
    if (!is_in_string && map_get(labels, intern_bytes(ctx, line, length)))
      text_add(output, LABEL_SUFFIX);
  }
  text_add(output, "\\n\"\n");
}

static void add_assembly(Context *ctx, const char *assembly, Text *output) {
  SCOPED_MAP labels = {};
  collect_labels(ctx, assembly, &labels);
  text_add(output, "__asm__(\".pushsection .text\\n\"\n");
  for (const char *line = assembly; *line; line = skip_line(line))
    if (!is_dropped(ctx, line, &labels)) add_assembly_line(ctx, line, &labels, output);
  text_add(output, "\".popsection\");\n");
}

// The kernels' entry guards read the same variable, which counts from the baseline.
static void add_processor_test(const Target *target, Text *output) {
  text_add(output, "__attribute__((visibility(\"hidden\"))) extern int weft_instruction_set_count\n"
                   "    __asm__(\"weft_instruction_set_count" LABEL_SUFFIX "\");\n");
  text_printf(output, "static int weft_is_supported(void) { return %s; }\n",
              target_is_baseline(target)   ? "1"
              : target->vector_bytes == 32 ? "weft_instruction_set_count > 1"
                                           : "weft_instruction_set_count > 2");
}

void write_rewritten_source(const CFile *file, const KernelVec *kernels, const char *assembly,
                            const Target *target, bool reports_fallbacks, Text *output) {
  // The first line markers name the source and the working directory.
  const char *first = file->text;
  while (*first == '#' || *first == '\n') first = skip_line(first);
  size_t position = (size_t)(first - file->text);
  text_add_bytes(output, file->text, position);
  text_add(output, c_call_prelude);
  FOR_EACH (kernel, *kernels)
    text_printf(output, " static int %s(union weft_slot *); ", kernel.name);
  FOR_EACH (kernel, *kernels) {
    size_t begin = c_find_insertion_offset(file, kernel.region.begin);
    text_add_bytes(output, file->text + position, begin - position);
    text_add(output, kernel.call_prefix);
    text_add_bytes(output, file->text + begin, kernel.region.end - begin);
    text_add(output, "}}");
    position = kernel.region.end;
  }
  text_add_bytes(output, file->text + position, file->size - position);
  text_printf(output, "\n# 1 \"<weft>\" 3\n#pragma pack()\n%s", c_entry_prelude);
  add_processor_test(target, output);
  text_printf(output,
              "int weft_print(int, const char *, ...) __asm__(\"dprintf\");\n"
              "static int weft_fall_back(const char *kernel, const char *reason) {\n"
              "  if (%d) weft_print(2, \"%%s: the original loop runs: %%s\\n\", kernel, reason);\n "
              " return 0; }\n",
              reports_fallbacks);
  FOR_EACH (kernel, *kernels) text_add(output, kernel.entry_function);
  add_assembly(file->ctx, assembly, output);
}
