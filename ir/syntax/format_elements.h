// A format string in the form that its parser and printer work from.
#pragma once
#include "ir/ir.h"
#include "ir/syntax/format.h"

typedef enum {
  PART_NONE,
  PART_OPERANDS,
  PART_RESULTS,
  PART_ATTR,
  PART_REGION,
  PART_SUCCESSOR,
} PartKind;

// What a name in a format refers to.
typedef struct {
  PartKind kind;
  int position; // in the row's list; ALL_GROUPS for `operands` and `results`
  Arity arity;
} PartRef;
enum { ALL_GROUPS = -1 };

typedef enum {
  ELEMENT_SPACE,
  ELEMENT_TOKEN,
  ELEMENT_PART,
  ELEMENT_TYPES,
  ELEMENT_SIGNATURE,
  ELEMENT_ATTRS,
  ELEMENT_ATTRIBUTES,
  ELEMENT_DIRECTIVE,
  ELEMENT_GROUP,
} ElementKind;

typedef struct Element Element;
typedef SPAN(const Element) Elements;

struct Element {
  ElementKind kind;
  const char *text;
  PartRef part;    // for a directive or a group, the first that it names
  PartRef results; // of a signature
  const Directive *directive;
  const char *const *args;
  Elements inner; // of a group
};

typedef struct {
  const char *mistake; // why the op has only the generic form, or null
  Elements elements;
  const char *const *shown; // the attributes that `@attrs` leaves out; ends with null
  NamedAttrs initial;       // those that it leaves out while they have these values
} Format;

// Compiles the row's format the first time that the context needs it.
const Format *format_of(Context *ctx, const OpDef *def);
PartRef find_part(const OpDef *def, const char *name);
