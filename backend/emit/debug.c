// Debug info beyond lines: variables with the names of SSA values, and the name of the source file.
#include "backend/emit/emitter.h"
#include <ctype.h>
#include <string.h>

// Values of one name, as in two loops over %i, share a variable: libgccjit has no inner scopes.
static void set_named_variable(Emitter *e, const char *name, Rvalue *value) {
  GccType *type = get_rvalue_type(e, value);
  const char *key =
      intern_printf(e->ctx, "%s %p %p", name, (void *)e->frame->function, (void *)type);
  Lvalue *variable = map_get(&e->named, key);
  if (!variable) variable = GCC(function_new_local, e->frame->function, e->loc, type, name);
  map_set(&e->named, key, variable);
  add_assignment(e, variable, value);
}

// A memref is a pointer to its first element, and a variable for each size.
static void describe_memref(Emitter *e, const char *name, Value *value) {
  Type *scalar = type_get_element_or_self(value->type->element);
  if (value->type->unranked || !type_is_scalar(scalar)) return;
  LoweredValue memref = get_lowered(e, value);
  Rvalue *bytes = BINARY(MULT, memref.parts.items[FIELD_OFFSET],
                         new_word(e, type_get_storage_size(value->type->element)));
  GccType *element = type_is_float(scalar) ? get_scalar_type(e, scalar) : get_c_type(e, scalar);
  set_named_variable(e, name,
                     new_cast(e, advance_pointer(e, memref.parts.items[FIELD_ALIGNED], bytes),
                              GCC(type_get_pointer, element)));
  for (int dim = 0; dim < type_get_rank(value->type); dim++)
    set_named_variable(e, intern_printf(e->ctx, "%s_size%d", name, dim),
                       get_memref_size(memref, dim));
}

void describe_values(Emitter *e, Values values) {
  FOR_EACH (value, e->options->debug_info && !e->has_failed ? values : NO_VALUES) {
    if (!value->name) continue;
    SCOPED_TEXT identifier = {};
    text_add_symbol(&identifier, isdigit((unsigned char)*value->name) ? "_" : "", value->name);
    const char *name = text_get_string(&identifier);
    if (value->type->kind == TYPE_MEMREF) {
      describe_memref(e, name, value);
    } else if (type_is_int_or_index(value->type) && !type_is_bool(value->type)) {
      set_named_variable(e, name, as_signed(e, value->type, get_scalar(e, value)));
    } else {
      Rvalues parts = get_lowered(e, value).parts;
      FOR_EACH (part, parts)
        set_named_variable(
            e, parts.count > 1 ? intern_printf(e->ctx, "%s_part%d", name, part_index) : name, part);
    }
  }
}

// Replaces each string literal of the assembly that ends in libgccjit's `fake.c` by `file`.
static void rename_source_file(const char *assembly, const char *file, Text *renamed) {
  static const char placeholder[] = "fake.c\"";
  for (const char *found; (found = strstr(assembly, placeholder));) {
    const char *end = found + strlen(placeholder), *line = found;
    while (line > assembly && line[-1] != '\n') line--;
    const char *quote = memrchr(line, '"', (size_t)(found - line));
    bool is_name = quote && (quote + 1 == found || memmem(quote, (size_t)(found - quote),
                                                          "/libgccjit-", strlen("/libgccjit-")));
    text_add_bytes(renamed, assembly, (size_t)((is_name ? quote + 1 : end) - assembly));
    for (const char *c = file; is_name && *c; c++)
      text_printf(renamed, "\\%03o", (unsigned char)*c);
    if (is_name) text_add_char(renamed, '"');
    assembly = end;
  }
  text_add(renamed, assembly);
}

// libgccjit has no option for the name of the compilation unit, so the code goes through assembly.
bool compile_with_debug_info(Emitter *e, Text *file) {
  const char *source = nullptr;
  WALK (op, e->module->root)
    if (!source && op_is(op, &func_func) && op_get_body(op)) source = op->loc.file;
  EmitOptions options = *e->options;
  options.format = CODE_ASSEMBLY;
  SCOPED_TEXT assembly = {};
  SCOPED_TEXT renamed = {};
  if (!gcc_compile(&e->gcc, e->ctx, &options, &assembly)) return false;
  bool is_final = e->options->format == CODE_ASSEMBLY;
  rename_source_file(text_get_string(&assembly), source ? source : "<unknown>",
                     is_final ? file : &renamed);
  if (is_final) return true;
  [[gnu::cleanup(gcc_close)]] Gcc assembler = {.libraries = e->gcc.libraries};
  if (!gcc_open(&assembler, e->ctx)) return false;
  text_add(&assembler.assembly, text_get_string(&renamed));
  options.format = e->options->format;
  options.debug_info = false;
  return gcc_compile(&assembler, e->ctx, &options, file);
}
