// Replacing types one for one, wherever they occur.
#pragma once
#include "ir/ir.h"

typedef struct TypeConverter {
  // Returns the replacement, or null to keep the type and convert only its element or members.
  Type *(*convert)(const struct TypeConverter *self, Type *type);
  const void *data;
} TypeConverter;

// Also converts the elements of shaped types and the members of function types.
Type *convert_type(const TypeConverter *converter, Type *type);
// Converts the types of all values and type attributes within `root`, and erases the
// builtin.unrealized_conversion_cast ops that thereby become identities. Returns false, with an
// error, if a converted element type is invalid in its container.
bool convert_all_types(Op *root, const TypeConverter *converter);
