// `weft ops`: the op table as a manual page.
#include "frontend/cli/cli.h"
#include "ir/support/spelling.h"
#include "ir/syntax/printer.h"
#include <stdio.h>
#include <string.h>

static const char introduction[] =
    "# Ops\n\n"
    "This page is the output of `weft ops`. The ops mean what they do in MLIR 22.\n\n"
    "A name followed by `?` is optional, and one followed by `...` stands for any number. In an\n"
    "op's syntax, `$name` is one of its parts, `{...}` is optional, and `@name` is a directive "
    "with\n"
    "rules of its own, such as `@attrs` for the remaining attributes.\n\n"
    "A named linalg op's indexing, such as `mnK mK Kn mn`, gives its loops, in capitals if they\n"
    "reduce, and then each operand's indices. `-` is a scalar, and `(hR)` is\n"
    "h * stride + R * dilation.\n";

static const struct {
  Trait trait;
  const char *text;
} trait_texts[] = {
    {TRAIT_PURE, "pure"},
    {TRAIT_MAY_TRAP, "undefined for some operands"},
    {TRAIT_NESTED_EFFECTS, "has the effects of its regions"},
    {TRAIT_TERMINATOR, "terminator"},
    {TRAIT_ISOLATED, "uses no outer value"},
    {TRAIT_SYMBOL, "symbol"},
    {TRAIT_SYMBOL_TABLE, "symbol table"},
    {TRAIT_COMMUTATIVE, "commutative"},
    {TRAIT_ELEMENTWISE, "elementwise"},
    {TRAIT_SAME_TYPES, "one type for all"},
    {TRAIT_CONSTANT, "constant"},
    {TRAIT_VIEW, "shares its operand's storage"},
    {TRAIT_LOOP, "loop"},
};

// Starts the list's line before its first item.
static void print_separator(const char *title, int position) {
  if (position)
    printf("; ");
  else
    printf("\n- %s: ", title);
}

static void print_part_name(const char *name, Arity arity, const char *description) {
  printf("`%s%s`", name, arity == OPTIONAL ? "?" : arity == VARIADIC ? "..." : "");
  if (description) printf(" %s", description);
}

static void print_parts(const char *title, const Part *parts) {
  static const char *const effects[] = {"read", "written", "allocated", "freed"};
  for (int i = 0; i < count_parts(parts); i++) {
    print_separator(title, i);
    print_part_name(parts[i].name, parts[i].arity,
                    parts[i].constraint ? parts[i].constraint->description : nullptr);
    for (int bit = 0; bit < COUNT_OF(effects); bit++)
      if (parts[i].effects & 1U << bit) printf(", %s", effects[bit]);
  }
}

static void print_attr_parts(Context *ctx, const AttrPart *parts) {
  for (int i = 0; parts && parts[i].name; i++) {
    print_separator("Attributes", i);
    print_part_name(parts[i].name, parts[i].arity, parts[i].constraint->description);
    if (parts[i].initial) printf(", at first `%s`", attr_to_text(parts[i].initial(ctx)));
  }
}

static void print_op_entry(Context *ctx, const OpDef *def) {
  printf("\n### %s\n\n%s\n", def->name, def->summary ? def->summary : "");
  if (def->format) printf("\n- Syntax: `%s%s`", def->name, def->format);
  print_parts("Operands", def->operands);
  print_parts("Results", def->results);
  print_attr_parts(ctx, def->attrs);
  print_parts("Regions", def->regions);
  print_parts("Successors", def->successors);
  for (int i = 0, shown = 0; i < COUNT_OF(trait_texts); i++) {
    if (!(def->traits & trait_texts[i].trait)) continue;
    print_separator("Traits", shown++);
    printf("%s", trait_texts[i].text);
  }
  printf("\n");
}

static void print_dialect(Context *ctx, const Dialect *dialect) {
  printf("\n## %s\n", dialect->name);
  for (const OpDef *const *def = dialect->ops; *def; def++) print_op_entry(ctx, *def);
}

static bool print_named(Context *ctx, const char *name) {
  Spelling spelling = {name};
  FOR_EACH (entry, ctx->dialects) {
    const Dialect *dialect = entry.value;
    spelling_consider(&spelling, dialect->name);
    for (const OpDef *const *def = dialect->ops; *def; def++)
      spelling_consider(&spelling, (*def)->name);
  }
  const Dialect *dialect = map_get_bytes(&ctx->dialects, name, strlen(name));
  const OpDef *def = context_find_op(ctx, name, strlen(name));
  if (dialect) print_dialect(ctx, dialect);
  if (def) print_op_entry(ctx, def);
  if (dialect || def) return true;
  return spelling.best
             ? cli_report_error("unknown op '%s'; did you mean '%s'?", name, spelling.best)
             : cli_report_error("unknown op or dialect '%s'", name);
}

int run_ops_command(int argc, char **argv) {
  SCOPED_SESSION session = session_new();
  CommandLine line = {
      "weft ops [OP | DIALECT]...\n\nDescribes these ops, or all of them, in Markdown."};
  if (!session_read_flags(&session, line, argc, argv)) return !session.showed_help;
  FOR_EACH (name, session.arguments)
    if (!print_named(session.ctx, name)) return 1;
  if (session.arguments.count) return 0;
  printf("%s", introduction);
  FOR_EACH (entry, session.ctx->dialects) print_dialect(session.ctx, entry.value);
  return 0;
}
