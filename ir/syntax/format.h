// An op's format string drives both its parser and its printer.
//
//   " $memref[$indices]@attrs : @type(memref)"
//
//   $name          an operand group (comma-separated), attribute, region or successor of the row
//   @type(name)    the types of an operand or result group; `operands` and `results` mean all
//   @signature(a, b)  `(types of a) -> types of b`
//   @attrs         ` {...}` with the attributes that nothing else shows and that are not `initial`
//   @attributes    the same after the keyword `attributes`
//   @other(a, b)   one of the row's directives; attributes among its arguments count as shown
//   { ... }        an optional group, printed if the first part it names is present (not empty, not
//                  `initial`), and parsed if its first token is there; `$unit_attr` prints nothing
//   anything else  keywords and punctuation, with spaces printed as written
#pragma once
#include "ir/core/op_def.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"

// An op being read. When its format ends, the types that the row implies are inferred, operands
// are resolved, and segment sizes and left-out terminators are added.
typedef struct ParsedOp ParsedOp;

// Irregular syntax. `args` are the names in the format's parentheses, ending with null. A directive
// that is the whole format is the last resort.
struct Directive {
  const char *name;
  bool (*parse)(Parser *p, ParsedOp *op, const char *const *args);
  void (*print)(Printer *p, Op *op, const char *const *args);
};

const OpDef *parsed_get_def(ParsedOp *op);
Location parsed_get_location(ParsedOp *op);
// The lists of the row's group called `name`, for a directive to fill. One type serves for all the
// operands of a group.
OperandRefVec *parsed_get_operands(ParsedOp *op, const char *name);
TypeVec *parsed_get_types(ParsedOp *op, const char *name);
NamedAttrVec *parsed_get_attrs(ParsedOp *op);
void parsed_set_attr(ParsedOp *op, const char *name, Attr *value);
// The row's region called `name`; each call adds one if that is variadic.
Region *parsed_get_region(ParsedOp *op, const char *name);
BlockVec *parsed_get_successors(ParsedOp *op);

// Reads what follows the name of an op. Returns it in no block, or null after an error.
Op *format_parse(Parser *p, const OpDef *def, Location loc);
// Prints what follows the op's name.
void format_print(Printer *p, Op *op);
