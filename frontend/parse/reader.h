// What the files of this directory share while they read one text. Each `read_` function consumes
// tokens, and returns false after recording an error.
#pragma once
#include "frontend/parse/payloads.h"
#include "frontend/parse/unknown.h"
#include "ir/core/limits.h"
#include "ir/ir.h"

typedef struct Name Name;
typedef struct Forward Forward;

// The blocks and values that one region names.
typedef struct Scope {
  struct Scope *outer;
  Region *region;
  Map labels;
  int first_name, first_forward;
} Scope;

// How big a type or attribute is with its aliases written out.
typedef struct {
  int64_t tokens;
  int depth;
} ExpandedSize;

typedef struct {
  Parser parser;
  TokenVec tokens;
  PayloadVec payloads;
  Arena arena;
  int num_errors_before;
  bool has_failed, has_aborted;
  int depth;
  Map known; // the text of a type or map -> what it was read as

  Map aliases;
  bool has_read_ahead;
  ExpandedSize expanded_size; // of the aliases used since the start of the alias being defined

  Map names;
  VEC(Name *) defined;
  VEC(Forward *) forwards;
  Scope *scope;
  const OpDef *op;             // being read
  const char *default_dialect; // of the nearest op that has one
  NamedAttrVec resources;
} Reader;

static inline Reader *get_reader(Parser *p) { return (Reader *)p; }

// parse.c

// Where `end` is, if `start` is at `loc`.
Location advance_location(Location loc, const char *start, const char *end);
// Goes a level deeper unless that is past MAX_NESTING. Each success needs a `leave_nesting`, which
// returns `ok`.
bool enter_nesting(Parser *p);
bool leave_nesting(Parser *p, bool ok);

// Runs its body for each item of a comma-separated list, and consumes `close`. `ok` tells whether
// that went well.
#define FOR_LIST(p, close, ok) \
  for (bool more_ = !accept_token(p, close); more_ && (ok); \
       more_ = (ok) && (accept_token(p, ",") || ((ok) = parse_token(p, close), false)))

// types.c, attributes.c, affine.c, locations.c

bool read_type(Parser *p, Type **type);
// Whether the type or map that starts here has been read before; if so, consumes it.
const void *accept_known(Parser *p);
// Remembers what the tokens from `first` up to here were read as.
void memoize_meaning(Parser *p, const Token *first, const void *meaning);
// The interned text of `!dialect.name<...>` or `#dialect.name<...>`.
bool read_opaque(Parser *p, const char **text);
bool read_attr(Parser *p, Type *type, Attr **attr);
bool read_dictionary(Parser *p, NamedAttrVec *attrs);
// A word or a string, interned.
bool read_key(Parser *p, const char **key);
bool read_affine_map(Parser *p, Attr **attr);
bool read_bare_map(Parser *p, AffineMap **map);
bool read_affine_set(Parser *p, Attr **attr);
bool read_subscript(Parser *p, AffineExpr **expr, OperandRefVec *dims, OperandRefVec *symbols);
bool read_location(Parser *p, Attr **location);

// literals.c

// `: type`, unless `*type` is set already.
bool read_literal_type(Parser *p, Type **type);
bool read_number(Parser *p, Type *type, Attr **attr);
bool read_dense(Parser *p, Type *type, Attr **attr);
bool read_dense_array(Parser *p, Attr **attr);

// aliases.c

// Whether the name that is next has neither a dot nor a body, and so is an alias.
bool is_at_alias(Parser *p);
bool is_at_alias_definition(Parser *p);
bool read_alias_definition(Parser *p);
// Gives a type as an ATTR_TYPE. Only a location may come before its definition.
bool read_alias(Parser *p, bool is_location, Attr **value);

// names.c

void scope_enter(Parser *p, Scope *scope, Region *region);
// Forgets the scope's names. If `complete`, first reports blocks that were used but not defined;
// if also `isolated`, values too.
bool scope_leave(Parser *p, bool complete, bool isolated);
bool define_values(Parser *p, OperandRef ref, Values values);
// Makes the uses of a name fail without more errors, since its op has failed.
void define_failed(Parser *p, OperandRef ref);
Value *resolve_value(Parser *p, OperandRef ref, Type *type);
bool read_successor(Parser *p, Block **block);
// Consumes `^name` and appends its block to the region.
bool define_block(Parser *p, Block **block);

// ops.c

// Reads an op and appends it. After an error, skips it.
void read_op(Parser *p, Block *block);
// Notes a failure in what starts at `first`, and skips to where the next op seems to start.
void skip_after_error(Parser *p, const Token *first);
bool read_region(Parser *p, Region *region, const ArgumentRefVec *arguments);
