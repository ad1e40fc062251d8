// Modules, ops, values, blocks and regions. An op holds exactly what MLIR 22's generic form shows:
// the same operand order, attribute names and `operandSegmentSizes`. Read the fields freely, and
// change them only through these functions.
#pragma once
#include "ir/core/context.h"

// Told of each change to a module. Any callback may be null.
typedef struct Listener {
  void (*inserted)(struct Listener *self, Op *op); // or moved; not called for its nested ops
  void (*modified)(struct Listener *self, Op *op); // its operands, attributes or successors
  void (*erasing)(struct Listener *self, Op *op);  // called for nested ops too, inner ones first
  void (*use_dropped)(struct Listener *self, Value *value);
} Listener;

// Owns its ops. An erased op stays readable until the module is freed.
struct Module {
  Context *ctx;
  Arena arena;
  Op *root;        // a builtin.module
  Attr *resources; // null, or a dictionary of blobs as strings: 4 bytes of alignment, then data
  Listener *listener;
  int num_values;   // ever made: the bound of Value.id
  uint64_t version; // grows with each change
};

struct Use {
  Op *user;
  int index; // among the user's operands
  Use *next, **link;
};

struct Value {
  Type *type;
  Use *first_use;
  Op *op;              // that defines it; null for a block argument
  Block *block;        // whose argument it is; null for a result
  int index;           // among the results or arguments
  int id;              // unique in the module, for side tables
  const char *name;    // interned, as in the source text, without `%`; may be null
  const Location *loc; // of a block argument; may be null
};

struct Op {
  const OpDef *def;
  Module *module;
  Block *block;
  Op *prev, *next;
  Values operands, results;
  Use *uses;        // one for each operand
  NamedAttrs attrs; // inherent and discardable ones together, sorted by name
  Attr *properties; // of an unregistered op
  Regions regions;
  Blocks successors;
  Location loc;
  int64_t order; // see op_is_before
  bool erased;
};

struct Block {
  Module *module;
  Region *region;
  Block *prev, *next;
  Op *first, *last;
  Values args;
  int arg_capacity;
  bool is_ordered;
};

struct Region {
  Module *module;
  Op *op;
  Block *first, *last;
};

// All that an op is made from. The lists are copied; the regions are adopted.
typedef struct {
  const OpDef *def;
  Location loc;
  Values operands;
  Types results;
  NamedAttrs attrs;
  Regions regions;
  Blocks successors;
} OpState;

// Returns a module whose root is still null.
Module *module_new(Context *ctx);
Module *module_clone(Module *module);
void module_free(Module *module);

// Returns an op in no block. Adds the row's default attributes, and its regions if none are given.
Op *op_create(Module *module, const OpState *state);
// Puts or moves `op` into `block`, before `before` or, if that is null, at the end.
void op_insert(Op *op, Block *block, Op *before);
void op_move_before(Op *op, Op *anchor);
void op_move_after(Op *op, Op *anchor);
// Takes it out of its block, keeping its operands.
void op_detach(Op *op);
// Removes it with all it contains. Any users of its results must go too.
void op_erase(Op *op);
// Redirects the uses of its results and erases it.
void op_replace(Op *op, Values replacements);
void op_set_operand(Op *op, int index, Value *value);
void op_set_operands(Op *op, Values operands);
void op_set_successor(Op *op, int index, Block *block);
// Null removes the attribute.
void op_set_attr(Op *op, const char *name, Attr *value);

Attr *op_get_attr(Op *op, const char *name);
// An integer, boolean or enum attribute's value; 0 if it is absent.
int64_t op_get_int(Op *op, const char *name);
// attr_read_ints of an attribute.
Ints op_get_ints(Op *op, const char *name);
static inline Context *op_get_context(Op *op) { return op->module->ctx; }
static inline Value *op_get_operand(Op *op, int index) { return op->operands.items[index]; }
static inline Value *op_get_result(Op *op) { return op->results.items[0]; }
// The entry block of a region, or null if the region is empty.
static inline Block *op_get_block(Op *op, int region) { return op->regions.items[region]->first; }
static inline Block *op_get_body(Op *op) { return op_get_block(op, 0); }
// Accepts null, so that `op_is(value->op, &arith_addi)` is safe.
static inline bool op_is(Op *op, const OpDef *def) { return op && op->def == def; }
static inline Op *block_get_parent(Block *block) {
  return block->region ? block->region->op : nullptr;
}
static inline Op *op_get_parent(Op *op) {
  return op->block ? block_get_parent(op->block) : nullptr;
}
// The nearest proper ancestor of this kind, or null.
Op *op_find_enclosing(Op *op, const OpDef *def);
// Whether `inner` is `op` or lies in it.
bool op_contains(Op *op, Op *inner);
// The ancestor of `op`, or itself, that is directly in `block`; null if there is none.
Op *op_find_ancestor_in(Op *op, Block *block);
// The same for any block of `region`.
Op *op_find_ancestor_in_region(Op *op, Region *region);
// For two ops of one block, in amortized constant time.
bool op_is_before(Op *a, Op *b);
bool op_is_unused(Op *op);
// Records "'name' op ..." at the op and returns false.
PRINTF_LIKE(2) bool op_report_error(Op *op, const char *format, ...);

// A value that nothing defines yet, to stand for a forward reference.
Value *value_new_placeholder(Module *module, Type *type);
void value_replace_uses(Value *from, Value *to);
void value_replace_uses_except(Value *from, Value *to, Op *except);
void value_set_type(Value *value, Type *type);
static inline Block *value_get_block(Value *v) { return v->op ? v->op->block : v->block; }
static inline bool value_has_one_use(Value *v) { return v->first_use && !v->first_use->next; }
static inline Value *use_value(const Use *use) { return use->user->operands.items[use->index]; }
// Whether it is defined within one of the regions of `op`.
bool value_is_inside(Value *value, Op *op);
Location value_get_location(Value *value);
// The list is interned.
Types values_get_types(Values values);
bool values_equal(Values a, Values b);

Region *region_new(Module *module);
// Returns a block in no region.
Block *block_new(Module *module, Types args);
// Puts or moves `block` into `region`, before `before` or, if that is null, at the end.
void block_insert(Block *block, Region *region, Block *before);
// Appends a new block.
Block *region_add_block(Region *region, Types args);
// Moves all blocks of `from` into `to`, before `before` or at the end.
void region_move_blocks(Region *from, Region *to, Block *before);
void block_erase(Block *block);
Value *block_add_arg(Block *block, Type *type);
void block_erase_arg(Block *block, int index);
// Moves `op` and all after it into a new block that follows theirs.
Block *block_split(Op *op);
// Moves the ops of `block`, but not its terminator, before `anchor`, with `args` for its arguments.
void block_inline(Block *block, Op *anchor, Values args);

// These read ahead, so the body may erase, move or redirect the current item, but not the next.
#define FOR_LINKED(T, item, first, link) \
  for (T *item = (first), *item##_next; item && (item##_next = item->link, 1); item = item##_next)
#define FOR_OPS(op, block) FOR_LINKED (Op, op, (block)->first, next)
#define FOR_OPS_REVERSED(op, block) FOR_LINKED (Op, op, (block)->last, prev)
#define FOR_BLOCKS(block, region) FOR_LINKED (Block, block, (region)->first, next)
#define FOR_USES(use, value) FOR_LINKED (Use, use, (value)->first_use, next)
