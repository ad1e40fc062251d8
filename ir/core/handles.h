// The IR's objects by name, and lists of them.
#pragma once
#include "ir/support/vec.h"

typedef struct Context Context;
typedef struct Module Module;
typedef struct Op Op;
typedef struct OpDef OpDef;
typedef struct Value Value;
typedef struct Use Use;
typedef struct Block Block;
typedef struct Region Region;
typedef struct Builder Builder;
typedef struct EnumDef EnumDef;
typedef struct Dialect Dialect;

// These are interned: immutable, owned by the context, and equal only if they are one pointer.
typedef const struct Type Type;
typedef const struct Attr Attr;
typedef const struct AffineExpr AffineExpr;
typedef const struct AffineMap AffineMap;
typedef const struct IntegerSet IntegerSet;

typedef struct {
  const char *name; // interned
  Attr *value;
} NamedAttr;

typedef struct {
  const char *file; // interned; null if unknown
  int line, column; // from 1
  Attr *written;    // the `loc(...)` in the text, if there was one
} Location;

typedef SPAN(Value *const) Values;
typedef SPAN(Type *const) Types;
typedef SPAN(Attr *const) Attrs;
typedef SPAN(const NamedAttr) NamedAttrs;
typedef SPAN(AffineExpr *const) AffineExprs;
typedef SPAN(Op *const) Ops;
typedef SPAN(const OpDef *const) OpDefs;
typedef SPAN(Block *const) Blocks;
typedef SPAN(Region *const) Regions;

typedef VEC_OF(Value *, Values) ValueVec;
typedef VEC_OF(Type *, Types) TypeVec;
typedef VEC_OF(Attr *, Attrs) AttrVec;
typedef VEC_OF(NamedAttr, NamedAttrs) NamedAttrVec;
typedef VEC_OF(AffineExpr *, AffineExprs) AffineExprVec;
typedef VEC_OF(Op *, Ops) OpVec;
typedef VEC_OF(Block *, Blocks) BlockVec;
typedef VEC_OF(Region *, Regions) RegionVec;

#define VALUES(...) SPAN_LITERAL(Values, Value *, __VA_ARGS__)
#define TYPES(...) SPAN_LITERAL(Types, Type *, __VA_ARGS__)
#define ATTRS(...) SPAN_LITERAL(Attrs, Attr *, __VA_ARGS__)
#define NAMED_ATTRS(...) SPAN_LITERAL(NamedAttrs, NamedAttr, __VA_ARGS__)
#define EXPRS(...) SPAN_LITERAL(AffineExprs, AffineExpr *, __VA_ARGS__)
#define OPS(...) SPAN_LITERAL(Ops, Op *, __VA_ARGS__)
#define BLOCKS(...) SPAN_LITERAL(Blocks, Block *, __VA_ARGS__)
#define NO_VALUES ((Values){})
#define NO_TYPES ((Types){})

// A size, stride or offset that is known only at run time: `?`.
constexpr int64_t DYNAMIC = INT64_MIN;
