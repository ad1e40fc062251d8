// An op is defined by one constant row; a dialect is a table of rows.
#pragma once
#include "ir/core/op.h"
#include "ir/scalar/scalar.h"

typedef struct Directive Directive;

typedef struct {
  const char *description; // "a signless integer", for errors and the manual
  bool (*accepts)(Type *type);
  Type *(*only)(Context *ctx); // set if just one type is accepted, so that formats can omit it
} TypeConstraint;

// The kind and type also tell a format how to abbreviate the attribute: `4` for `4 : i64`,
// `[1, 2]` for `array<i64: 1, 2>`, `slt` or `<nsw>` for an enum.
typedef struct AttrConstraint {
  const char *description;
  bool (*accepts)(Attr *attr); // if null, the other fields decide
  int kind;                    // an AttrKind, or -1 for any
  Type *(*type)(Context *ctx); // of an integer, or of a list's elements
  const EnumDef *enumeration;
  const struct AttrConstraint *element; // of an array
} AttrConstraint;

typedef enum { ONE, OPTIONAL, VARIADIC } Arity;

typedef enum {
  EFFECT_READ = 1 << 0,
  EFFECT_WRITE = 1 << 1,
  EFFECT_ALLOCATE = 1 << 2,
  EFFECT_FREE = 1 << 3,
  EFFECT_OUTSIDE = 1 << 4, // prints or stops the program
  EFFECT_ANY = (1 << 5) - 1,
} EffectKind;

// A named group of operands or results, or a region or successor (these have no constraint).
typedef struct {
  const char *name;
  const TypeConstraint *constraint;
  Arity arity;
  unsigned effects; // on the group's memrefs
} Part;

typedef struct {
  const char *name;
  const AttrConstraint *constraint;
  Arity arity;
  Attr *(*initial)(Context *ctx); // the value that MLIR stores when none is given
} AttrPart;

// The types of part `target` are derive(the type of part `source`), or that type itself if
// `derive` is null. The parser infers by it and the verifier checks it. `source` may name a typed
// attribute. `derive` may be given any type, and returns null for one that does not fit.
typedef struct {
  const char *target, *source;
  Type *(*derive)(Type *source);
} TypeRule;

// Lists in a row end with an empty item, which these add.
#define PARTS(...) ((const Part[]){__VA_ARGS__, {}})
#define ATTR_PARTS(...) ((const AttrPart[]){__VA_ARGS__, {}})
#define RULES(...) ((const TypeRule[]){__VA_ARGS__, {}})
#define DIRECTIVES(...) ((const Directive *const[]){__VA_ARGS__, nullptr})
#define OP_DEFS(...) ((const OpDef *const[]){__VA_ARGS__, nullptr})

// An op that declares no effects, by trait, part or hook, may do anything.
typedef enum {
  TRAIT_PURE = 1 << 0,           // no effects, and safe to run where it would not have run
  TRAIT_MAY_TRAP = 1 << 1,       // no effects, but undefined for some operands
  TRAIT_NESTED_EFFECTS = 1 << 2, // does what the ops in its regions do
  TRAIT_TERMINATOR = 1 << 3,
  TRAIT_NO_TERMINATOR = 1 << 4,
  TRAIT_SINGLE_BLOCK = 1 << 5, // each region has at most one block
  TRAIT_ISOLATED = 1 << 6,     // uses no value from above
  TRAIT_SYMBOL = 1 << 7,
  TRAIT_SYMBOL_TABLE = 1 << 8,
  TRAIT_COMMUTATIVE = 1 << 9,
  TRAIT_ELEMENTWISE = 1 << 10, // on scalars, or on vectors or tensors of one shape
  TRAIT_SAME_TYPES = 1 << 11,  // all operands and results have one type
  TRAIT_CONSTANT = 1 << 12,
  TRAIT_SEGMENTED = 1 << 13, // has operandSegmentSizes, which the row need not list
  TRAIT_VIEW = 1 << 14,      // its first result shares storage with its first operand
  TRAIT_LOOP = 1 << 15,      // its regions may run more than once
  TRAIT_AFFINE_SCOPE = 1 << 16,
  TRAIT_ALLOCA_SCOPE = 1 << 17,
  TRAIT_GRAPH_REGIONS = 1 << 18, // dominance does not apply within
  TRAIT_UNREGISTERED = 1 << 19,
} Trait;

typedef struct {
  unsigned kinds;
  Value *memref; // null for any memory, or for none with just EFFECT_OUTSIDE
} Effect;
typedef VEC(Effect) EffectVec;

// The value at `from` may become `to` unchanged: a branch's or loop's operand, a yield, a select.
typedef struct {
  Use *from;
  Value *to;
} Flow;
typedef VEC(Flow) FlowVec;

// What an op's only result equals: an existing value, a constant, or (both null) nothing simpler.
typedef struct {
  Value *value;
  Attr *constant;
} Folded;

// A rewrite of `op`, with the builder just before it. Returns whether it changed anything.
typedef bool Pattern(Builder *b, Op *op);

struct OpDef {
  const char *name;
  const char *summary;
  const Part *operands, *results, *regions, *successors;
  const AttrPart *attrs; // the inherent ones
  const TypeRule *rules;
  unsigned traits;
  const OpDef *const *parents; // if set, the ops that it may stand in
  const OpDef *terminator;     // ends each block; left out of the text when it has no operands
  const char *default_dialect; // whose prefix the ops in its regions may omit

  // What follows the op's name, printed with just this spacing (see ir/syntax/format.h).
  const char *format;
  const Directive *const *directives;

  // Runs once the row's own constraints hold for this op and the ops inside it are valid.
  bool (*verify)(Op *op);
  // Checks the symbols that the op refers to, once all ops are otherwise valid.
  bool (*verify_symbols)(Op *op, Map *symbol_cache);
  // The name to print for a result or an entry block's argument (`c0`, `alloc`), or null.
  const char *(*value_name)(Op *op, Value *value);
  // Changes nothing. Constant operands of an op with an evaluator need no hook.
  Folded (*fold)(Op *op);
  Pattern *canonicalize;
  // Rewrites the op into others before it is compiled or interpreted; see lower-custom-ops.
  Pattern *lower;
  ScalarEvaluator *evaluate;
  // For effects that the parts cannot state.
  void (*effects)(Op *op, EffectVec *effects);
  // Appends the flows of the op, those from the terminators of its regions included.
  void (*flows)(Op *op, FlowVec *flows);
  // For hooks that a family of ops shares.
  const void *data;
};

struct Dialect {
  const char *name;
  const OpDef *const *ops;     // ends with null
  const EnumDef *const *enums; // ends with null; may be null
  // Returns the canonical form of one of its types as written, or null after an error at `loc`.
  Type *(*resolve_type)(Type *written, Location loc);
  // Returns the type that replaces one of its types before a module is run, or null.
  Type *(*lower_type)(Type *type);
};

// A dialect's header lists its ops once, as X(name); these turn the list into declarations and
// into the table.
#define DECLARE_OP(name) extern const OpDef name;
#define LIST_OP(name) &name,
#define OP_TABLE(LIST) ((const OpDef *const[]){LIST(LIST_OP) nullptr})

static inline bool op_has(Op *op, unsigned traits) { return op && (op->def->traits & traits); }
int count_parts(const Part *parts);
// The position of the part called `name`, or -1.
int parts_find(const Part *parts, const char *name);
// The row's entry for an inherent attribute, or null.
const AttrPart *op_def_find_attr(const OpDef *def, const char *name);

// The operands or results in a group of the row, by position or by name. Without segment sizes, the
// groups that are not ONE share the remaining values equally.
Values op_get_operand_group(Op *op, int position);
Values op_get_result_group(Op *op, int position);
Values op_get_group(Op *op, const char *name);
// The group's first value, or null if it is empty.
Value *op_get_part(Op *op, const char *name);
// The index of an operand group's first operand.
int op_get_group_start(Op *op, const char *name);
// Replaces an operand group, keeping the segment sizes right.
void op_set_group(Op *op, const char *name, Values values);
