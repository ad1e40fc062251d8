// What formats and directives read an op's text with. The frontend supplies the syntax tree behind
// it. `parse_` calls record a located error and return false on a mismatch; `accept` and `is_next`
// calls record nothing.
#pragma once
#include "ir/core/op.h"

typedef struct Parser Parser;

// A use of `%name#number` that has no type yet.
typedef struct {
  const char *name;
  int size, number;
  Location loc;
} OperandRef;
typedef VEC(OperandRef) OperandRefVec;

// A block argument that an op's own syntax declares.
typedef struct {
  OperandRef ref;
  Type *type;
  Attr *attrs;    // a dictionary, or null
  Attr *location; // or null
} ArgumentRef;
typedef VEC(ArgumentRef) ArgumentRefVec;

typedef enum {
  NEXT_OPERAND,
  NEXT_TYPE,
  NEXT_ATTR,
  NEXT_INTEGER,
  NEXT_STRING,
  NEXT_SYMBOL,
  NEXT_KEYWORD,
  NEXT_SUCCESSOR,
  NEXT_REGION,
} NextKind;

Context *parser_get_context(Parser *p);
Module *parser_get_module(Parser *p);
// Where the next token is.
Location parser_get_location(Parser *p);
// Records an error at the next token and returns false.
PRINTF_LIKE(2) bool parser_report_error(Parser *p, const char *format, ...);
// Records "expected WHAT, found ..." and returns false.
bool parser_report_expected(Parser *p, const char *what);

// Whether such a thing starts here. NEXT_OPERAND is false at the `%a, %b =` of the next op.
bool is_next(Parser *p, NextKind kind);
// A token is a keyword or punctuation: "to", "(", "->".
bool peek_token(Parser *p, const char *token);
bool accept_token(Parser *p, const char *token);
bool parse_token(Parser *p, const char *token);
// The results are interned.
bool parse_keyword(Parser *p, const char **keyword);
bool parse_symbol_name(Parser *p, const char **name);
bool parse_integer(Parser *p, int64_t *value);

bool parse_type(Parser *p, Type **type);
// One or more, comma-separated.
bool parse_types(Parser *p, TypeVec *types);
// `-> type` or `-> (types)`, if an arrow is next.
bool parse_optional_arrow_types(Parser *p, TypeVec *types);
// With a `type`, a number or dense literal has that type and no `: type` is read after it.
bool parse_attr(Parser *p, Type *type, Attr **attr);
// `{name = value, ...}`, if a brace is next.
bool parse_optional_attr_dict(Parser *p, NamedAttrVec *attrs);
// The cases of an enum, without brackets: `slt` or `nnan,ninf`.
bool parse_enum(Parser *p, const EnumDef *enumeration, int64_t *value);

bool parse_operand(Parser *p, OperandRef *ref);
// None or more, comma-separated. Leaves a comma that no operand follows.
bool parse_operands(Parser *p, OperandRefVec *refs);
// `%name`, then, if `typed`, `: type`, an optional dictionary and an optional location.
bool parse_argument(Parser *p, bool typed, ArgumentRef *argument);
// Comma-separated affine expressions over values, `%i + symbol(%n), 3`, without the brackets.
// Reuses the operands already in `dims` and `symbols` and appends new ones. Reads none
// before a closing bracket, and leaves a comma that `min` or `max` follows.
bool parse_affine_exprs(Parser *p, AffineExprVec *exprs, OperandRefVec *dims,
                        OperandRefVec *symbols);
// `(i, j) -> (j, i)`, without `affine_map<>` around it.
bool parse_bare_affine_map(Parser *p, AffineMap **map);
// The value that `ref` names, maybe defined later; null after an error.
Value *resolve_operand(Parser *p, OperandRef ref, Type *type);
bool parse_successor(Parser *p, Block **block);
// `arguments` (or null) are those of the entry block. `{}` without any gives no block.
bool parse_region(Parser *p, Region *region, const ArgumentRefVec *arguments);
