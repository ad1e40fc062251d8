#include "ir/ir.h"
#include <stdlib.h>
#include <string.h>

// The gap between the order numbers of adjacent ops, so that most insertions need no renumbering.
constexpr int64_t ORDER_GAP = (int64_t)1 << 32;

#define NOTIFY(module, event, subject) \
  do { \
    (module)->version++; \
    Listener *listener_ = (module)->listener; \
    if (listener_ && listener_->event) listener_->event(listener_, subject); \
  } while (0)

#define MODULE_SPAN(module, S, span) \
  ((S){(span).count \
           ? arena_copy(&(module)->arena, (span).items, sizeof *(span).items * (span).count) \
           : nullptr, \
       (span).count})

Module *module_new(Context *ctx) {
  Module *module = must_calloc(1, sizeof *module);
  module->ctx = ctx;
  return module;
}

Module *module_clone(Module *module) {
  Module *copy = module_new(module->ctx);
  copy->resources = module->resources;
  copy->root = op_clone(module->root, copy, nullptr);
  return copy;
}

void module_free(Module *module) {
  if (module) arena_free(&module->arena);
  free(module);
}

static void link_use(Use *use) {
  Value *value = use_value(use);
  use->next = value->first_use;
  if (use->next) use->next->link = &use->next;
  use->link = &value->first_use;
  value->first_use = use;
}

static void unlink_use(Use *use) {
  if (!use->link) return;
  *use->link = use->next;
  if (use->next) use->next->link = use->link;
  use->link = nullptr;
  NOTIFY(use->user->module, use_dropped, use_value(use));
}

static void link_operands(Op *op, Values operands) {
  op->operands = MODULE_SPAN(op->module, Values, operands);
  op->uses = ARENA_NEW(&op->module->arena, Use, operands.count);
  for (int i = 0; i < operands.count; i++) {
    op->uses[i] = (Use){op, i};
    link_use(&op->uses[i]);
  }
}

static void unlink_operands(Op *op) {
  for (int i = 0; i < op->operands.count; i++) unlink_use(&op->uses[i]);
}

Value *value_new_placeholder(Module *module, Type *type) {
  Value *value = ARENA_NEW(&module->arena, Value, 1);
  value->type = type;
  value->id = module->num_values++;
  return value;
}

static Values new_values(Module *module, Types types, Op *op, Block *block) {
  Value **values = ARENA_NEW(&module->arena, Value *, types.count);
  FOR_EACH (type, types) {
    Value *value = values[type_index] = value_new_placeholder(module, type);
    value->op = op;
    value->block = block;
    value->index = type_index;
  }
  return (Values){values, types.count};
}

// Sets an entry of a sorted list that has capacity for one more.
static void put_attr(Op *op, NamedAttr *attrs, const char *name, Attr *value) {
  int at = op->attrs.count, order = 1;
  while (at > 0 && (order = strcmp(attrs[at - 1].name, name)) > 0) at--;
  if (at > 0 && order == 0) {
    attrs[at - 1].value = value;
    if (!value) memmove(attrs + at - 1, attrs + at, sizeof *attrs * (op->attrs.count-- - at));
  } else if (value) {
    memmove(attrs + at + 1, attrs + at, sizeof *attrs * (op->attrs.count++ - at));
    attrs[at] = (NamedAttr){intern(op_get_context(op), name), value};
  }
}

static void init_attrs(Op *op, NamedAttrs given) {
  int capacity = given.count;
  for (const AttrPart *part = op->def->attrs; part && part->name; part++)
    capacity += part->initial != nullptr;
  NamedAttr *attrs = ARENA_NEW(&op->module->arena, NamedAttr, capacity);
  op->attrs.items = attrs;
  FOR_EACH (attr, given) put_attr(op, attrs, attr.name, attr.value);
  for (const AttrPart *part = op->def->attrs; part && part->name; part++)
    if (part->initial && !op_get_attr(op, part->name))
      put_attr(op, attrs, part->name, part->initial(op_get_context(op)));
}

static void init_regions(Op *op, Regions given) {
  SCOPED RegionVec regions = {};
  vec_append(&regions, given);
  for (const Part *part = op->def->regions; !given.count && part && part->name; part++)
    if (part->arity != VARIADIC) vec_push(&regions, region_new(op->module));
  op->regions = MODULE_SPAN(op->module, Regions, regions);
  FOR_EACH (region, regions) region->op = op;
}

Op *op_create(Module *module, const OpState *state) {
  Op *op = ARENA_NEW(&module->arena, Op, 1);
  *op = (Op){.def = state->def, .module = module, .loc = state->loc};
  link_operands(op, state->operands);
  op->results = new_values(module, state->results, op, nullptr);
  op->successors = MODULE_SPAN(module, Blocks, state->successors);
  init_attrs(op, state->attrs);
  init_regions(op, state->regions);
  return op;
}

void op_detach(Op *op) {
  Block *block = op->block;
  if (!block) return;
  *(op->prev ? &op->prev->next : &block->first) = op->next;
  *(op->next ? &op->next->prev : &block->last) = op->prev;
  op->block = nullptr;
  op->prev = op->next = nullptr;
  op->module->version++;
}

// Numbers an inserted op between the adjacent ops. Ops are mostly appended in sequence, so the
// number is close to that of the previous op.
static void assign_order(Op *op) {
  int64_t low = op->prev ? op->prev->order : op->next ? op->next->order - 2 * ORDER_GAP : 0;
  int64_t capacity = op->next ? op->next->order - low : 2 * ORDER_GAP;
  op->order = low + (op->prev && op->next ? MIN(capacity / 2, 1 << 16) : capacity / 2);
  if (capacity < 2) op->block->is_ordered = false;
}

void op_insert(Op *op, Block *block, Op *before) {
  if (op == before) return;
  op_detach(op);
  op->block = block;
  op->next = before;
  op->prev = before ? before->prev : block->last;
  *(op->prev ? &op->prev->next : &block->first) = op;
  *(before ? &before->prev : &block->last) = op;
  if (block->is_ordered) assign_order(op);
  NOTIFY(op->module, inserted, op);
}

void op_move_before(Op *op, Op *anchor) { op_insert(op, anchor->block, anchor); }

void op_move_after(Op *op, Op *anchor) { op_insert(op, anchor->block, anchor->next); }

static void mark_erased(Op *op) {
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS_REVERSED (inner, block) mark_erased(inner);
  NOTIFY(op->module, erasing, op);
  op->erased = true;
  unlink_operands(op);
}

void op_erase(Op *op) {
  mark_erased(op);
  op_detach(op);
}

void op_replace(Op *op, Values replacements) {
  FOR_EACH (result, op->results) value_replace_uses(result, replacements.items[result_index]);
  op_erase(op);
}

void op_set_operand(Op *op, int index, Value *value) {
  if (op_get_operand(op, index) == value) return;
  unlink_use(&op->uses[index]);
  ((Value **)op->operands.items)[index] = value;
  link_use(&op->uses[index]);
  NOTIFY(op->module, modified, op);
}

void op_set_operands(Op *op, Values operands) {
  unlink_operands(op);
  link_operands(op, operands);
  NOTIFY(op->module, modified, op);
}

void op_set_successor(Op *op, int index, Block *block) {
  ((Block **)op->successors.items)[index] = block;
  NOTIFY(op->module, modified, op);
}

void op_set_attr(Op *op, const char *name, Attr *value) {
  if (op_get_attr(op, name) == value) return;
  NamedAttr *attrs = ARENA_NEW(&op->module->arena, NamedAttr, op->attrs.count + 1);
  FOR_EACH (attr, op->attrs) attrs[attr_index] = attr;
  op->attrs.items = attrs;
  put_attr(op, attrs, name, value);
  NOTIFY(op->module, modified, op);
}

Attr *op_get_attr(Op *op, const char *name) { return attrs_find(op->attrs, name); }

int64_t op_get_int(Op *op, const char *name) {
  Attr *attr = op_get_attr(op, name);
  return attr ? attr->scalar : 0;
}

Ints op_get_ints(Op *op, const char *name) { return attr_read_ints(op_get_attr(op, name)); }

Op *op_find_enclosing(Op *op, const OpDef *def) {
  do op = op_get_parent(op);
  while (op && op->def != def);
  return op;
}

bool op_contains(Op *op, Op *inner) {
  while (inner && inner != op) inner = op_get_parent(inner);
  return inner != nullptr;
}

Op *op_find_ancestor_in(Op *op, Block *block) {
  while (op && op->block != block) op = op_get_parent(op);
  return op;
}

Op *op_find_ancestor_in_region(Op *op, Region *region) {
  while (op && (!op->block || op->block->region != region)) op = op_get_parent(op);
  return op;
}

bool op_is_before(Op *a, Op *b) {
  if (!a->block->is_ordered) {
    int64_t order = 0;
    FOR_OPS (op, a->block) op->order = order += ORDER_GAP;
    a->block->is_ordered = true;
  }
  return a->order < b->order;
}

bool op_is_unused(Op *op) {
  FOR_EACH (result, op->results)
    if (result->first_use) return false;
  return true;
}

bool op_report_error(Op *op, const char *format, ...) {
  SCOPED_TEXT text = {};
  TEXT_ADD_ARGUMENTS(&text, format);
  return report_error_at(op_get_context(op), op->loc, "'%s' op %s", op->def->name,
                         text_get_string(&text));
}

// The name is passed on, so that debug info still has it after lowering.
void value_replace_uses(Value *from, Value *to) {
  if (!to->name) to->name = from->name;
  value_replace_uses_except(from, to, nullptr);
}

void value_replace_uses_except(Value *from, Value *to, Op *except) {
  FOR_USES (use, from)
    if (use->user != except) op_set_operand(use->user, use->index, to);
}

void value_set_type(Value *value, Type *type) {
  value->type = type;
  if (value->op) NOTIFY(value->op->module, modified, value->op);
  FOR_USES (use, value) NOTIFY(use->user->module, modified, use->user);
}

bool value_is_inside(Value *value, Op *op) {
  Block *block = value_get_block(value);
  return block && op_contains(op, block_get_parent(block));
}

Location value_get_location(Value *value) {
  if (value->loc) return *value->loc;
  Op *op = value->op ? value->op : value->block ? block_get_parent(value->block) : nullptr;
  return op ? op->loc : (Location){};
}

Types values_get_types(Values values) {
  if (!values.count) return NO_TYPES;
  SCOPED TypeVec types = {};
  FOR_EACH (value, values) vec_push(&types, value->type);
  return INTERN_SPAN(types.items[0]->ctx, types.span);
}

bool values_equal(Values a, Values b) {
  return a.count == b.count && (!a.count || !memcmp(a.items, b.items, sizeof(Value *) * a.count));
}

Region *region_new(Module *module) {
  Region *region = ARENA_NEW(&module->arena, Region, 1);
  region->module = module;
  return region;
}

Block *block_new(Module *module, Types args) {
  Block *block = ARENA_NEW(&module->arena, Block, 1);
  block->module = module;
  block->args = new_values(module, args, nullptr, block);
  return block;
}

static void block_detach(Block *block) {
  Region *region = block->region;
  if (!region) return;
  *(block->prev ? &block->prev->next : &region->first) = block->next;
  *(block->next ? &block->next->prev : &region->last) = block->prev;
  block->region = nullptr;
  block->prev = block->next = nullptr;
}

void block_insert(Block *block, Region *region, Block *before) {
  if (block == before) return;
  block_detach(block);
  block->region = region;
  block->next = before;
  block->prev = before ? before->prev : region->last;
  *(block->prev ? &block->prev->next : &region->first) = block;
  *(before ? &before->prev : &region->last) = block;
  block->module->version++;
}

Block *region_add_block(Region *region, Types args) {
  Block *block = block_new(region->module, args);
  block_insert(block, region, nullptr);
  return block;
}

void region_move_blocks(Region *from, Region *to, Block *before) {
  FOR_BLOCKS (block, from) block_insert(block, to, before);
}

void block_erase(Block *block) {
  FOR_OPS_REVERSED (op, block) op_erase(op);
  block_detach(block);
  block->module->version++;
}

Value *block_add_arg(Block *block, Type *type) {
  int count = block->args.count;
  Value **args = (Value **)block->args.items;
  if (count >= block->arg_capacity) {
    block->arg_capacity = 2 * count + 1;
    args = ARENA_NEW(&block->module->arena, Value *, block->arg_capacity);
    FOR_EACH (arg, block->args) args[arg_index] = arg;
  }
  Value *added = args[count] = value_new_placeholder(block->module, type);
  added->block = block;
  added->index = count;
  block->args = (Values){args, count + 1};
  block->module->version++;
  return added;
}

void block_erase_arg(Block *block, int index) {
  Value **args = (Value **)block->args.items;
  block->args.count--;
  for (int i = index; i < block->args.count; i++) (args[i] = args[i + 1])->index = i;
  block->module->version++;
}

Block *block_split(Op *op) {
  Block *rest = block_new(op->module, NO_TYPES);
  block_insert(rest, op->block->region, op->block->next);
  FOR_LINKED (Op, moved, op, next) op_insert(moved, rest, nullptr);
  return rest;
}

void block_inline(Block *block, Op *anchor, Values args) {
  FOR_EACH (arg, block->args) value_replace_uses(arg, args.items[arg_index]);
  FOR_OPS (op, block)
    if (op->next || !op_has(op, TRAIT_TERMINATOR)) op_move_before(op, anchor);
}
