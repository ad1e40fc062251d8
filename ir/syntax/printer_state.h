// What the files of the printer share.
#pragma once
#include "ir/ir.h"
#include "ir/syntax/printer.h"

typedef struct {
  const char *stem; // "", "arg" or a whole name; null for a value out of reach
  int number;       // follows the stem unless it is negative
  int position;     // in its group of results
  int group_size;
} ValueName;

typedef struct Predecessor {
  int number;
  struct Predecessor *next;
} Predecessor;

typedef struct {
  int number, num_predecessors;
  Predecessor *predecessors; // in rising order
} BlockName;

// An op is printed twice: first with no `out`, only to find its aliases and their order.
struct Printer {
  Text *out;
  PrintOptions options;
  Arena arena;
  int indent;
  const char *default_dialect;
  ValueName *values; // by Value.id
  Map blocks;        // Block -> BlockName
  Map aliases;       // type or attribute -> Alias
  int alias_depth;   // the greatest among the aliases that were just visited
  bool is_deferred;  // within the location after an op, whose aliases may be defined last
  Map resources;     // the names that were printed
};

static inline void print_char(Printer *p, char c) {
  if (p->out) text_add_char(p->out, c);
}

static inline void print_bytes(Printer *p, const char *bytes, size_t size) {
  if (p->out) text_add_bytes(p->out, bytes, size);
}

// Binds `item` to each item of a span, printing commas between them.
#define FOR_EACH_LISTED(p, item, span) \
  FOR_EACH (item, span) \
    if (print_text(p, item##_index ? ", " : ""), true)

// Names the values and blocks in `root`.
void name_values(Printer *p, Op *root);

// Prints the alias of a type or attribute (the other is null). Returns false if it has none.
bool print_alias(Printer *p, Type *type, Attr *attr);
// Orders and numbers the aliases that were found.
void number_aliases(Printer *p);
void print_alias_definitions(Printer *p, bool deferred);

// These never use an alias for the outermost level.
void print_type_in_full(Printer *p, Type *type);
void print_attr_in_full(Printer *p, Attr *attr);

// As in an array, where `i64` and `f64` go without saying.
void print_attr_briefly(Printer *p, Attr *attr);
void print_quoted(Printer *p, const char *bytes, size_t size);
// Quoted only if it is no identifier.
void print_name(Printer *p, const char *name, size_t size);
void print_hex(Printer *p, const char *bytes, size_t size);
// An integer, or `?`.
void print_size(Printer *p, int64_t size);
// Returns whether a float had to be written in hexadecimal.
bool print_scalar(Printer *p, Type *type, Scalar value);
void print_affine_map(Printer *p, AffineMap *map);
void print_integer_set(Printer *p, IntegerSet *set);
