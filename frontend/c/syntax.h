// The syntax tree of a preprocessed C file: what the translator needs of libclang's, with
// parentheses removed, conversions explicit and constant expressions folded.
#pragma once
#include "ir/ir.h"

typedef const struct CType CType;
typedef struct CNode CNode;
typedef struct CFunction CFunction;
typedef SPAN(CNode *const) CNodes;
typedef VEC_OF(CNode *, CNodes) CNodeVec;

typedef enum {
  C_TYPE_UNSUPPORTED,
  C_TYPE_VOID,
  C_TYPE_INTEGER,
  C_TYPE_FLOAT,
  C_TYPE_POINTER,
  C_TYPE_ARRAY,
  C_TYPE_STRUCT
} CTypeKind;

typedef struct CField {
  CType *type;
  int64_t offset; // in bytes; DYNAMIC for a bit-field
  struct CField *next;
} CField;

struct CType {
  CTypeKind kind;
  const char *spelling;
  int64_t size; // in bytes; DYNAMIC if it is variable or incomplete
  bool is_signed, is_bool, is_volatile, is_variable_length;
  CType *element;       // of a pointer or an array
  int64_t length;       // of an array; may be DYNAMIC
  const void *identity; // of a struct: equal for all its qualified versions
  CField *fields;
};

typedef struct CVariable {
  const char *name;
  CType *type;
  CFunction *function; // null at file scope
  CNode *declaration;  // null for a parameter, and for a variable that this file does not define
  int parameter_index; // -1 unless it is a parameter
  int64_t declared_length; // of a parameter that is written as an array; else DYNAMIC
  bool has_static_storage, has_external_linkage, is_const, is_restrict;
  bool is_assigned, is_address_taken; // anywhere in the file
  CNodeVec references;
} CVariable;

struct CFunction {
  const char *name;
  CType *result_type;
  CNode *body; // null unless this file defines it, outside system headers
  VEC(CVariable *) parameters;
  CNodeVec calls;
  Location loc;
  bool has_external_linkage, is_address_taken, is_weak;
  const char *error; // libclang's first in the body, or null
};

// The comment of each kind lists its children. A null child is an absent one.
typedef enum {
  C_UNSUPPORTED, // any
  C_CONSTANT,
  C_VARIABLE,
  C_CAST,        // operand, then the size expressions of the type
  C_UNARY,       // operand
  C_BINARY,      // left, right
  C_ASSIGNMENT,  // target, source; `operation` is C_NO_OPERATION for plain `=`
  C_INCREMENT,   // target; `operation` is C_ADD or C_SUBTRACT
  C_CONDITIONAL, // condition, then, else
  C_ADDRESS,     // operand
  C_DEREFERENCE, // pointer; `a[i]` is `*(a + i)`
  C_MEMBER,      // struct; `p->x` is `(*p).x`
  C_CALL,        // arguments
  C_INITIALIZERS,
  C_COMPOUND_LITERAL, // initializers
  C_BLOCK,            // statements
  C_DECLARATIONS,     // C_DECLARATION nodes
  C_DECLARATION,      // initializer, then the size expressions of the type
  C_IF,               // condition, then, else
  C_LOOP,             // see CLoopChild
  C_BREAK,
  C_CONTINUE,
  C_RETURN // value
} CNodeKind;

typedef enum { C_LOOP_INIT, C_LOOP_CONDITION, C_LOOP_INCREMENT, C_LOOP_BODY } CLoopChild;

typedef enum {
  C_NO_OPERATION, // also unary `+`
  C_ADD,
  C_SUBTRACT, // also unary `-`
  C_MULTIPLY,
  C_DIVIDE,
  C_REMAINDER,
  C_SHIFT_LEFT,
  C_SHIFT_RIGHT,
  C_BIT_AND,
  C_BIT_OR,
  C_BIT_XOR,
  C_EQUAL,
  C_NOT_EQUAL,
  C_LESS,
  C_LESS_EQUAL,
  C_GREATER,
  C_GREATER_EQUAL,
  C_LOGICAL_AND,
  C_LOGICAL_OR,
  C_COMMA,
  C_LOGICAL_NOT,
  C_BIT_NOT
} COperation;

// What a node or its descendants do. A jump counts only if its target is outside the node.
typedef enum {
  C_BREAKS = 1,
  C_CONTINUES = 2,
  C_RETURNS = 4,
  C_JUMPS = C_BREAKS | C_CONTINUES | C_RETURNS,
  C_HAS_LABEL = 8,
  C_HAS_LOOP = 16,
  C_HAS_SIDE_EFFECT = 32, // an assignment, an increment or a call
  C_DEREFERENCES = 64
} CNodeFlag;

struct CNode {
  CNodeKind kind;
  COperation operation;
  unsigned flags;
  CType *type;
  CNode *parent;
  CNodes children;
  Location loc;
  size_t begin, end; // byte offsets in the preprocessed text
  CVariable *variable;
  CFunction *callee;
  const char *description; // of an unsupported node
  int64_t integer;         // an integer constant, or the byte offset of a member
  double real;
  bool is_postfix, is_do_while, is_explicit_cast;
};

typedef enum { C_PRAGMA_SCOP, C_PRAGMA_ENDSCOP, C_PRAGMA_WEFT, C_PRAGMA_OPENMP } CPragmaKind;

typedef struct {
  CPragmaKind kind;
  size_t offset;
  Location loc;
} CPragma;

typedef struct {
  Context *ctx;
  Arena arena;
  const char *text; // borrowed
  size_t size;
  VEC(CFunction *) functions;
  VEC(CVariable *) variables;
  VEC(CPragma) pragmas;
  const char *error; // libclang's first outside functions and system headers, or null
  bool is_complete;  // there is no error, so every reference to a variable or function is known
} CFile;

typedef SPAN(const char *const) CFlags;

// Parses `text`, which is null-terminated, with libclang and Clang's `flags`. Returns null with an
// error in `ctx` if libclang cannot be loaded or gives no tree.
CFile *c_parse_file(Context *ctx, const char *text, size_t size, CFlags flags);
void c_free_file(CFile *file);

static inline CNode *c_get_child(const CNode *node, int index) {
  return index < node->children.count ? node->children.items[index] : nullptr;
}
static inline bool c_is_arithmetic(CType *type) {
  return type->kind == C_TYPE_INTEGER || type->kind == C_TYPE_FLOAT;
}
static inline bool c_is_aggregate(CType *type) {
  return type->kind == C_TYPE_ARRAY || type->kind == C_TYPE_STRUCT;
}
// libclang gives an expression of a parameter's adjusted pointer type the array type as written.
static inline bool c_is_pointer_or_array(CType *type) { return type->element != nullptr; }
