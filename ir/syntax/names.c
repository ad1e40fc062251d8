// The names of values and blocks. A region continues the numbering of the one around it, so that
// siblings reuse numbers; only the generic form keeps all of them apart.
#include "ir/syntax/printer_state.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int value, argument, conflict;
} Counters;

typedef struct {
  Printer *p;
  Counters next;
  Map taken;               // the names in scope
  VEC(const char *) stack; // the same, in the order they were taken
} Namer;

static void sanitize_name(const char *name, Text *out) {
  if (isdigit((unsigned char)*name)) text_add_char(out, '_');
  for (; *name; name++)
    text_add_char(out, isalnum((unsigned char)*name) || strchr("$._-", *name) ? *name : '_');
}

static const char *reserve_name(Namer *n, const char *expected) {
  SCOPED_TEXT name = {};
  sanitize_name(expected, &name);
  for (size_t stem = name.size; map_get_bytes(&n->taken, name.bytes, name.size);) {
    name.size = stem;
    text_add_char(&name, '_');
    text_add_int(&name, n->next.conflict++);
  }
  char *copy = arena_copy(&n->p->arena, name.bytes, name.size);
  map_entry_bytes(&n->taken, copy, name.size)->value = copy;
  vec_push(&n->stack, copy);
  return copy;
}

static const char *get_suggested_name(Namer *n, Op *op, Value *value) {
  const char *name =
      op->def->value_name && !n->p->options.generic ? op->def->value_name(op, value) : nullptr;
  return name && *name ? name : nullptr;
}

static ValueName new_name(Namer *n, const char *expected) {
  return expected ? (ValueName){reserve_name(n, expected), -1} : (ValueName){"", n->next.value++};
}

// Each result with a name of its own starts a group.
static void name_results(Namer *n, Op *op) {
  ValueName *names = n->p->values;
  ValueName group = {};
  FOR_EACH (result, op->results) {
    const char *expected = get_suggested_name(n, op, result);
    if (expected || !result_index) group = new_name(n, expected);
    names[result->id] = group;
    group.position++;
  }
  for (int i = op->results.count - 1, size = 0; i >= 0; i--) {
    ValueName *name = &names[op->results.items[i]->id];
    size = size ? size : name->position + 1;
    name->group_size = size;
    if (!name->position) size = 0;
  }
}

static void name_arguments(Namer *n, Block *block) {
  FOR_EACH (argument, block->args) {
    const char *expected =
        block->prev ? nullptr : get_suggested_name(n, block_get_parent(block), argument);
    n->p->values[argument->id] =
        expected || block->prev ? new_name(n, expected) : (ValueName){"arg", n->next.argument++};
  }
}

static void add_predecessor(Printer *p, Block *block, int number) {
  BlockName *name = map_get(&p->blocks, block);
  if (!name) return;
  Predecessor *added = ARENA_NEW(&p->arena, Predecessor, 1);
  *added = (Predecessor){number, name->predecessors};
  name->predecessors = added;
  name->num_predecessors++;
}

static void name_blocks(Printer *p, Region *region) {
  int count = 0;
  FOR_BLOCKS (block, region) {
    BlockName *name = ARENA_NEW(&p->arena, BlockName, 1);
    name->number = count++;
    map_set(&p->blocks, block, name);
  }
  for (Block *block = region->last; block; block = block->prev) {
    count--;
    if (!block->last) continue;
    FOR_EACH (successor, block->last->successors) add_predecessor(p, successor, count);
  }
}

static void name_regions(Namer *n, Op *op);

static void name_region(Namer *n, Region *region) {
  Counters outer = n->next;
  int num_taken = n->stack.count;
  name_blocks(n->p, region);
  FOR_BLOCKS (block, region) {
    name_arguments(n, block);
    FOR_OPS (op, block) name_results(n, op);
  }
  for (Block *block = region->last; block; block = block->prev)
    FOR_OPS_REVERSED (op, block) name_regions(n, op);
  while (n->stack.count > num_taken) {
    const char *name = vec_pop(&n->stack);
    map_entry_bytes(&n->taken, name, strlen(name))->value = nullptr;
  }
  if (!n->p->options.generic) n->next = outer;
}

// From last to first, as MLIR does; the generic form shows the order.
static void name_regions(Namer *n, Op *op) {
  for (int i = op->regions.count - 1; i >= 0; i--) name_region(n, op->regions.items[i]);
}

void name_values(Printer *p, Op *root) {
  p->values = must_calloc(root->module->num_values + 1, sizeof *p->values);
  Namer n = {p};
  name_results(&n, root);
  name_regions(&n, root);
  map_free(&n.taken);
  vec_free(&n.stack);
}
