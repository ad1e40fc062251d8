// Dialect conversion: rewriting ops, and the types of values, until only legal ones are left.
#pragma once
#include "ir/ir.h"

typedef struct Conversion Conversion;

// Replaces `op`, with the builder just before it. `operands` have the converted types, and so may
// the replacements. Returns false, having changed nothing, if it does not apply.
typedef bool ConversionPattern(const Conversion *conversion, Builder *b, Op *op, Values operands);

typedef struct {
  const OpDef *root;
  ConversionPattern *rewrite;
} ConversionRow;
#define CONVERSIONS(...) ((const ConversionRow[]){__VA_ARGS__, {}})

struct Conversion {
  const ConversionRow *patterns;
  // If null, the ops that no pattern names are legal.
  bool (*is_legal)(const Conversion *conversion, Op *op);
  // Null keeps all types. Must give a converted type back unchanged. Signatures, references to
  // functions, calls, branches, terminators and the ops that only pass values on need no pattern.
  Type *(*convert_type)(const Conversion *conversion, Type *type);
  // Makes a value of `type` where a converted op and a legal one meet. May be null or return null.
  Value *(*materialize)(const Conversion *conversion, Builder *b, Value *value, Type *type);
  // Visits inner ops before outer ones and later ones before earlier ones; only if types are kept.
  bool backwards;
  void *data;
};

// Converts all that `root` contains, the ops that patterns make included. Returns false, with an
// error for each op that is left illegal; the IR may then be half converted.
bool convert_ops(Op *root, const Conversion *conversion);

// For patterns. A function type is converted member by member.
Type *get_converted_type(const Conversion *conversion, Type *type);
