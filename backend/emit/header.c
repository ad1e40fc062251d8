// A C header for the entries of a module, with one struct for each kind of memref.
#include "backend/emit/emit.h"
#include "ir/dialects/func/func.h"
#include "ir/syntax/printer.h"

static const char preamble[] =
    "/* Written by Weft. Each function has MLIR's C ABI: sizes and strides count elements, and "
    "the\n"
    "   caller frees the `allocated` field of a returned buffer that is not an argument's. */\n"
    "#pragma once\n#include <stdbool.h>\n#include <stdint.h>\n\n"
    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
    "/* Told of a fault, after which the function returns without a result. While it is null, "
    "faults\n"
    "   are printed to stderr. */\n"
    "extern void (*" HANDLER_VARIABLE
    ")(const char *file, int line, int column, const char *message);\n";

// In memory, an f16 or bf16 is given as its bits.
static const char *get_scalar_name(Type *type, bool is_value) {
  if (type_is_bool(type)) return "bool";
  if (type->kind == TYPE_INDEX) return "intptr_t";
  if (type->kind == TYPE_INT)
    return intern_printf(type->ctx, "%sint%d_t", type->signedness == UNSIGNED ? "u" : "",
                         8 * (int)type_get_storage_size(type));
  if (type->kind == TYPE_F64) return "double";
  if (type->kind == TYPE_F32) return "float";
  if (!type_is_float(type)) return is_value ? "void *" : "void";
  return !is_value ? "uint16_t" : type->kind == TYPE_F16 ? "_Float16" : "__bf16";
}

static Type *get_innermost_type(Type *type) {
  return type->kind == TYPE_VECTOR ? type->element : type;
}

static const char *get_memref_name(Type *type) {
  if (type->unranked) return "weft_memref_unranked";
  Type *element = get_innermost_type(type->element);
  return intern_printf(type->ctx, "weft_memref_%dd_%s", type_get_rank(type),
                       type_is_scalar(element) ? type_to_text(element) : "any");
}

// Guarded, since several headers may need it.
static void define_memref(Text *header, Map *defined, Type *type) {
  if (type->kind != TYPE_MEMREF || !map_add(defined, intern(type->ctx, get_memref_name(type))))
    return;
  const char *name = get_memref_name(type);
  text_printf(header, "\n#ifndef %s_defined\n#define %s_defined\ntypedef struct {\n", name, name);
  if (type->unranked)
    text_add(header, "  int64_t rank;\n  void *descriptor;\n");
  else
    text_printf(header, "  %s *allocated, *aligned;\n  intptr_t offset;\n",
                get_scalar_name(get_innermost_type(type->element), false));
  if (type_get_rank(type))
    text_printf(header, "  intptr_t sizes[%d], strides[%d];\n", type_get_rank(type),
                type_get_rank(type));
  text_printf(header, "} %s;\n#endif\n", name);
}

static void add_member(Text *header, Type *type, int position) {
  if (type->kind == TYPE_VECTOR)
    text_printf(header, "  %s result%d[%ld];\n", get_scalar_name(type->element, false), position,
                (long)(type_get_storage_size(type) / type_get_storage_size(type->element)));
  else
    text_printf(header, "  %s result%d;\n",
                type->kind == TYPE_MEMREF ? get_memref_name(type)
                                          : get_scalar_name(type, type->kind == TYPE_FUNCTION),
                position);
}

static const char *get_parameter_type(Type *type) {
  if (passes_by_value(type)) return intern_printf(type->ctx, "%s ", get_scalar_name(type, true));
  return intern_printf(type->ctx, "%s *",
                       type->kind == TYPE_MEMREF ? get_memref_name(type)
                                                 : get_scalar_name(type->element, false));
}

static void declare_function(Text *header, Op *function) {
  Type *type = func_get_type(function);
  SCOPED_TEXT name = {}, parameters = {};
  text_add_symbol(&name, "", symbol_get_name(function));
  const char *returned = "void ";
  if (type->results.count > 1) {
    text_add(header, "\ntypedef struct {\n");
    FOR_EACH (result, type->results) add_member(header, result, result_index);
    text_printf(header, "} weft_results_%s;\n", text_get_string(&name));
    text_printf(&parameters, "weft_results_%s *results", text_get_string(&name));
  } else if (returns_through_pointer(type)) {
    text_printf(&parameters, "%sresult", get_parameter_type(type->results.items[0]));
  } else if (type->results.count) {
    returned = get_parameter_type(type->results.items[0]);
  }
  FOR_EACH (input, type->inputs)
    text_printf(&parameters, "%s%s%sarg%d", parameters.size ? ", " : "",
                passes_by_value(input) ? "" : "const ", get_parameter_type(input), input_index);
  text_printf(header, "\n%s" C_INTERFACE_PREFIX "%s(%s);\n", returned, text_get_string(&name),
              parameters.size ? text_get_string(&parameters) : "void");
}

void emit_header(Module *module, Text *header) {
  SCOPED_MAP defined = {};
  text_add(header, preamble);
  FOR_OPS (op, op_get_body(module->root)) {
    if (!is_entry(op)) continue;
    FOR_EACH (input, func_get_type(op)->inputs) define_memref(header, &defined, input);
    FOR_EACH (result, func_get_type(op)->results) define_memref(header, &defined, result);
    declare_function(header, op);
  }
  text_add(header, "\n#ifdef __cplusplus\n}\n#endif\n");
}
