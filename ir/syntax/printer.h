// Writing IR as text, as MLIR 22 does.
#pragma once
#include "ir/core/op.h"

typedef struct {
  bool generic, debug_info, local_scope;
  bool hashes_data; // prints the hash of long dense elements and of resources, for cache keys
} PrintOptions;

// Appends an op and all it contains; for a module's root also its aliases and resources.
void op_print(Op *op, PrintOptions options, Text *out);
// Interned text, for messages.
const char *type_to_text(Type *type);
const char *attr_to_text(Attr *attr);

// The rest is for formats and directives. Nothing prints a space unless it says so.
typedef struct Printer Printer;

void print_text(Printer *p, const char *text);
void print_integer(Printer *p, int64_t value);
// A line break and the current op's indentation.
void print_newline(Printer *p);
// Makes later line breaks indent by this many levels more, or fewer.
void print_indent(Printer *p, int levels);
void print_symbol_name(Printer *p, const char *name);
void print_type(Printer *p, Type *type);
void print_types(Printer *p, Types types);
// ` -> type` or ` -> (types)`; nothing for none.
void print_optional_arrow_types(Printer *p, Types types);
void print_function_type(Printer *p, Types inputs, Types results);
void print_attr(Printer *p, Attr *attr);
void print_attr_without_type(Printer *p, Attr *attr);
void print_enum(Printer *p, const EnumDef *enumeration, int64_t value);
// ` {...}`, or ` attributes {...}`, if any attribute is left besides `hidden` (ending with null).
void print_attr_dict(Printer *p, NamedAttrs attrs, bool keyword, const char *const *hidden);
#define HIDDEN(...) ((const char *const[]){__VA_ARGS__, nullptr})
void print_value(Printer *p, Value *value);
void print_values(Printer *p, Values values);
// `%name: type`, its dictionary (or null) and, with debug info, its location.
void print_argument(Printer *p, Value *argument, Attr *attrs);
// The map's results over its operands, `%i + symbol(%n), 3`, without brackets.
void print_affine_exprs(Printer *p, AffineMap *map, Values operands);
void print_successor(Printer *p, Block *block);
// An op without its result names and location.
void print_op_inline(Printer *p, Op *op);
// `{ ... }`. Without `terminators`, the one that ends the entry block is left out.
void print_region(Printer *p, Region *region, bool entry_args, bool terminators);
