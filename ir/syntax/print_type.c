// Types.
#include "ir/syntax/printer_state.h"

static void print_shaped(Printer *p, const char *opening, Type *type) {
  print_text(p, opening);
  if (type->unranked) print_text(p, "*x");
  FOR_EACH (size, type->shape) {
    print_size(p, size);
    print_char(p, 'x');
  }
  print_type(p, type->element);
  if (type->layout) {
    print_text(p, ", ");
    print_attr(p, type->layout);
  }
  if (type->space) {
    print_text(p, ", ");
    (type->kind == TYPE_MEMREF ? print_attr_briefly : print_attr)(p, type->space);
  }
  print_char(p, '>');
}

void print_type_in_full(Printer *p, Type *type) {
  static const char *const integer_prefixes[] = {"i", [SIGNED] = "si", [UNSIGNED] = "ui"};
  switch (type->kind) {
  case TYPE_INDEX: print_text(p, "index"); break;
  case TYPE_INT:
    print_text(p, integer_prefixes[type->signedness]);
    print_integer(p, type->width);
    break;
  case TYPE_F16: print_text(p, "f16"); break;
  case TYPE_BF16: print_text(p, "bf16"); break;
  case TYPE_F32: print_text(p, "f32"); break;
  case TYPE_F64: print_text(p, "f64"); break;
  case TYPE_VECTOR: print_shaped(p, "vector<", type); break;
  case TYPE_TENSOR: print_shaped(p, "tensor<", type); break;
  case TYPE_MEMREF: print_shaped(p, "memref<", type); break;
  case TYPE_FUNCTION: print_function_type(p, type->inputs, type->results); break;
  case TYPE_TUPLE:
    print_text(p, "tuple<");
    print_types(p, type->inputs);
    print_char(p, '>');
    break;
  case TYPE_NONE: print_text(p, "none"); break;
  case TYPE_COMPLEX:
  case TYPE_OPAQUE: print_text(p, type->text); break;
  }
}

void print_type(Printer *p, Type *type) {
  if (!print_alias(p, type, nullptr)) print_type_in_full(p, type);
}

void print_types(Printer *p, Types types) {
  FOR_EACH_LISTED (p, type, types) print_type(p, type);
}

static void print_arrow_types(Printer *p, Types types) {
  bool is_bare = types.count == 1 && types.items[0]->kind != TYPE_FUNCTION;
  print_text(p, is_bare ? " -> " : " -> (");
  print_types(p, types);
  if (!is_bare) print_char(p, ')');
}

void print_optional_arrow_types(Printer *p, Types types) {
  if (types.count) print_arrow_types(p, types);
}

void print_function_type(Printer *p, Types inputs, Types results) {
  print_char(p, '(');
  print_types(p, inputs);
  print_char(p, ')');
  print_arrow_types(p, results);
}

const char *type_to_text(Type *type) {
  SCOPED_TEXT text = {};
  Printer p = {&text};
  print_type(&p, type);
  map_free(&p.resources);
  return intern(type->ctx, text_get_string(&text));
}
