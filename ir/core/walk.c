#include "ir/core/walk.h"
#include "ir/core/op_def.h"

// The first op in `block` or the blocks after it in its region.
static Op *find_first_op_from_block(Block *block) {
  while (block && !block->first) block = block->next;
  return block ? block->first : nullptr;
}

static Op *find_first_op_from_region(Op *op, int region) {
  Op *first = nullptr;
  while (!first && region < op->regions.count)
    first = find_first_op_from_block(op_get_block(op, region++));
  return first;
}

Op *walk_skip(Op *op, Op *root) {
  for (; op != root; op = op_get_parent(op)) {
    if (op->next) return op->next;
    Op *parent = op_get_parent(op), *next = find_first_op_from_block(op->block->next);
    if (!next)
      next = find_first_op_from_region(parent, INDEX_OF(parent->regions, op->block->region) + 1);
    if (next) return next;
  }
  return nullptr;
}

Op *walk_next(Op *op, Op *root) {
  Op *inner = find_first_op_from_region(op, 0);
  return inner ? inner : walk_skip(op, root);
}

void collect_preorder(Op *root, const OpDef *def, OpVec *ops) {
  WALK (op, root)
    if (!def || op->def == def) vec_push(ops, op);
}

void collect_postorder(Op *root, const OpDef *def, OpVec *ops) {
  FOR_EACH (region, root->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (op, block) collect_postorder(op, def, ops);
  if (!def || root->def == def) vec_push(ops, root);
}

int op_count_tree(Op *root) {
  int count = 0;
  WALK (op, root) count++;
  return count;
}

Value *remap_value(const Map *mapping, Value *value) {
  Value *replacement = mapping ? map_get(mapping, value) : nullptr;
  return replacement ? replacement : value;
}

void map_values(Map *mapping, Values from, Values to) {
  FOR_EACH (value, from) map_set(mapping, value, to.items[value_index]);
}

// A use may come before its definition, so all values are copied first, with the ops' operands
// still missing, and then the operands are filled in.
typedef struct {
  Op *original, *copy;
} Cloned;

typedef struct {
  Module *module;
  Map *mapping;
  VEC(Cloned) ops;
} Cloner;

static Op *clone_definitions(Cloner *cloner, Op *op);

static void copy_names(Cloner *cloner, Values from, Values to) {
  FOR_EACH (value, from) {
    Value *copy = to.items[value_index];
    copy->name = value->name;
    if (value->loc) copy->loc = arena_copy(&cloner->module->arena, value->loc, sizeof *value->loc);
    map_set(cloner->mapping, value, copy);
  }
}

static void clone_blocks(Cloner *cloner, Region *from, Region *to) {
  Block *last = from->last;
  for (Block *block = from->first; block; block = block == last ? nullptr : block->next) {
    Block *copy = region_add_block(to, values_get_types(block->args));
    map_set(cloner->mapping, block, copy);
    copy_names(cloner, block->args, copy->args);
    FOR_OPS (op, block) op_insert(clone_definitions(cloner, op), copy, nullptr);
  }
}

static Op *clone_definitions(Cloner *cloner, Op *op) {
  SCOPED RegionVec regions = {};
  FOR_EACH (region, op->regions) {
    vec_push(&regions, region_new(cloner->module));
    clone_blocks(cloner, region, LAST(regions));
  }
  Op *copy = op_create(cloner->module,
                       &(OpState){op->def, op->loc, NO_VALUES, values_get_types(op->results),
                                  op->attrs, regions.span, op->successors});
  copy->properties = op->properties;
  copy_names(cloner, op->results, copy->results);
  vec_push(&cloner->ops, (Cloned){op, copy});
  return copy;
}

static void clone_uses(Cloner *cloner) {
  SCOPED ValueVec operands = {};
  FOR_EACH (cloned, cloner->ops) {
    operands.count = 0;
    FOR_EACH (operand, cloned.original->operands)
      vec_push(&operands, remap_value(cloner->mapping, operand));
    op_set_operands(cloned.copy, operands.span);
    FOR_EACH (successor, cloned.original->successors) {
      Block *copy = map_get(cloner->mapping, successor);
      if (copy) op_set_successor(cloned.copy, successor_index, copy);
    }
  }
}

Op *op_clone(Op *op, Module *into, Map *mapping) {
  SCOPED_MAP own = {};
  Cloner cloner = {into, mapping ? mapping : &own};
  Listener *listener = into->listener;
  into->listener = nullptr;
  Op *copy = clone_definitions(&cloner, op);
  clone_uses(&cloner);
  into->listener = listener;
  vec_free(&cloner.ops);
  return copy;
}

void region_clone(Region *from, Region *to, Map *mapping) {
  SCOPED_MAP own = {};
  Cloner cloner = {to->module, mapping ? mapping : &own};
  clone_blocks(&cloner, from, to);
  clone_uses(&cloner);
  vec_free(&cloner.ops);
}
