// The conversion of libclang's cursors to the tree of syntax.h.
#pragma once
#include "frontend/c/libclang.h"
#include "frontend/c/syntax.h"

typedef struct {
  Libclang clang;
  CFile *file;
  Map types, declarations; // libclang's canonical object -> CType; CVariable or CFunction
  CFunction *function;     // whose body is being read, or null
  int depth;
} CReader;

// Disposes of `string`, and returns an interned copy.
const char *c_take_string(CReader *r, CXString string);
Location c_read_location(CReader *r, CXSourceLocation location);
size_t c_read_offset(CReader *r, CXSourceLocation location);
CType *c_read_type(CReader *r, CXType written);
// Each returns the one object for all declarations of the same entity.
CVariable *c_read_variable(CReader *r, CXCursor declaration);
CFunction *c_read_function(CReader *r, CXCursor declaration);
// Reads an expression, a statement or a variable's declaration.
CNode *c_read_node(CReader *r, CXCursor cursor);
