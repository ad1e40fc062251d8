// A memref is traced back to its origins: allocations, globals, parameters, calls that allocate
// what they return, and null for storage of unknown source. Two origins do not alias unless they
// are the same, one is unknown, or a call binds a parameter to a memref that may alias the other.
#include "passes/analysis/alias.h"
#include "ir/dialects/affine/affine.h"
#include "ir/dialects/func/func.h"
#include "ir/dialects/memref/memref.h"
#include "ir/dialects/scf/scf.h"
#include <stdlib.h>

// Past these limits, the result is "may alias".
enum { MAX_TRACED_CALLS = 16, MAX_COMPARED_PAIRS = 4096 };

typedef struct {
  Value *a, *b;
} Pair;
typedef VEC(Pair) PairVec;

// A list in an arena.
typedef struct Link {
  void *item;
  struct Link *next;
} Link;

struct Aliases {
  Pass *pass;
  Module *module;
  uint64_t version;
  Arena arena;
  Map sources; // value -> the Links of the values that flow into it
  Map indexed; // the ops and regions whose flows are in `sources`
  Map origins; // value -> the Links of its origins
  Map results; // Pair of origins, or one and null -> 1 for no alias, 2 for may alias
  Map assumed; // the public functions whose parameters were assumed not to alias
  int call_depth;
};

static void prepend_link(Arena *arena, Map *lists, const void *key, void *item) {
  Link *link = ARENA_NEW(arena, Link, 1);
  *link = (Link){item, map_get(lists, key)};
  map_set(lists, key, link);
}

Aliases *aliases_new(Pass *pass, Op *function) {
  Aliases *aliases = must_calloc(1, sizeof *aliases);
  *aliases = (Aliases){pass, function->module, function->module->version};
  return aliases;
}

void aliases_free(Aliases **pointer) {
  Aliases *aliases = *pointer;
  if (!aliases) return;
  if (aliases->module->version != aliases->version)
    FOR_EACH (entry, aliases->assumed)
      op_set_attr((Op *)entry.key, "weft.disjoint", attr_get_unit(aliases->module->ctx));
  Map *maps[] = {&aliases->sources, &aliases->indexed, &aliases->origins, &aliases->results,
                 &aliases->assumed};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  arena_free(&aliases->arena);
  free(aliases);
  *pointer = nullptr;
}

static bool is_view(Value *value) { return op_has(value->op, TRAIT_VIEW) && value->index == 0; }

Value *memref_get_base(Value *memref) {
  while (is_view(memref)) memref = op_get_operand(memref->op, 0);
  return memref;
}

static bool is_allocation(Value *value) {
  return value->op && op_has_effect_on(value->op, value, EFFECT_ALLOCATE);
}

static bool is_parameter(Value *value) {
  return !value->op && !value->block->prev && op_is(block_get_parent(value->block), &func_func);
}

static bool is_global(Value *value) { return op_is(value->op, &memref_get_global); }

// Appends the values that a use passes its memref on to, and returns whether there are any.
static bool follow_use(Use *use, ValueVec *reached) {
  Op *user = use->user;
  int before = reached->count;
  if (op_has(user, TRAIT_VIEW) && use->index == 0) vec_push(reached, op_get_result(user));
  Op *owner =
      op_has(user, TRAIT_TERMINATOR) && !user->successors.count ? op_get_parent(user) : user;
  SCOPED FlowVec flows = {};
  if (owner->def->flows) owner->def->flows(owner, &flows);
  FOR_EACH (flow, flows)
    if (flow.from == use) vec_push(reached, flow.to);
  return reached->count > before;
}

static bool use_escapes(Use *use) {
  Op *user = use->user;
  if (op_has(user, TRAIT_TERMINATOR) || op_get_part(user, "value") == use_value(use)) return true;
  // A DMA wait accesses the buffers of its transfer without having them as operands.
  if (op_is(user, &affine_dma_start) || op_is(user, &memref_dma_start)) return true;
  SCOPED EffectVec effects = {};
  op_collect_own_effects(user, &effects);
  FOR_EACH (effect, effects)
    if (!effect.memref && effect.kinds != EFFECT_OUTSIDE) return true;
  FOR_EACH (result, user->results)
    if (type_is_memref_or_tensor(result->type) && !is_allocation(result)) return true;
  return false;
}

void memref_trace(Value *allocation, ValueVec *holders, OpVec *escapes) {
  SCOPED ValueVec reached = {};
  SCOPED_MAP seen = {};
  vec_push(&reached, allocation);
  while (reached.count) {
    Value *value = vec_pop(&reached);
    if (!map_add(&seen, value)) continue;
    vec_push(holders, value);
    FOR_USES (use, value)
      if (!follow_use(use, &reached) && use_escapes(use)) vec_push(escapes, use->user);
  }
}

bool memref_escapes(Value *allocation) {
  SCOPED ValueVec holders = {};
  SCOPED OpVec escapes = {};
  memref_trace(allocation, &holders, &escapes);
  return escapes.count > 0;
}

static void index_flows(Aliases *aliases, Op *op) {
  SCOPED FlowVec flows = {};
  if (op->def->flows) op->def->flows(op, &flows);
  FOR_EACH (flow, flows)
    if (flow.to->type->kind == TYPE_MEMREF)
      prepend_link(&aliases->arena, &aliases->sources, flow.to, use_value(flow.from));
  FOR_EACH (successor, op->def->flows ? (Blocks){} : op->successors)
    FOR_EACH (arg, successor->args) prepend_link(&aliases->arena, &aliases->sources, arg, nullptr);
}

// Empty if neither the defining nor the enclosing op has flows to the value.
static Link *get_sources(Aliases *aliases, Value *value) {
  if (value->op || !value->block->prev) {
    Op *owner = value->op ? value->op : block_get_parent(value->block);
    if (owner && map_add(&aliases->indexed, owner)) index_flows(aliases, owner);
  } else if (map_add(&aliases->indexed, value->block->region)) {
    FOR_BLOCKS (block, value->block->region)
      if (block->last && block->last->successors.count) index_flows(aliases, block->last);
  }
  return map_get(&aliases->sources, value);
}

static Op *resolve_reference(Aliases *aliases, Op *op, const char *attr) {
  return symbol_resolve(op, op_get_attr(op, attr), &aliases->pass->symbols);
}

static Link *get_origins(Aliases *aliases, Value *memref);

// Appends what a call's result may be in the caller's terms; the result itself if it may be new.
static void trace_call(Aliases *aliases, Value *result, ValueVec *pending, ValueVec *origins) {
  Op *callee = resolve_reference(aliases, result->op, "callee");
  if (!op_is(callee, &func_func) || !op_get_body(callee) ||
      aliases->call_depth == MAX_TRACED_CALLS) {
    vec_push(origins, nullptr);
    return;
  }
  aliases->call_depth++;
  FOR_BLOCKS (block, callee->regions.items[0]) {
    if (!op_is(block->last, &func_return)) continue;
    for (Link *link = get_origins(aliases, op_get_operand(block->last, result->index)); link;
         link = link->next) {
      Value *origin = link->item;
      if (origin && is_parameter(origin))
        vec_push(pending, op_get_operand(result->op, origin->index));
      else
        vec_push(origins, !origin || is_global(origin) ? origin : result);
    }
  }
  aliases->call_depth--;
}

static Link *get_origins(Aliases *aliases, Value *memref) {
  static const Link unknown = {};
  if (!memref) return (Link *)&unknown;
  memref = memref_get_base(memref);
  if (map_get(&aliases->origins, memref)) return map_get(&aliases->origins, memref);
  map_set(&aliases->origins, memref, &unknown); // for a recursive call
  SCOPED ValueVec pending = {}, origins = {};
  SCOPED_MAP seen = {}, listed = {};
  vec_push(&pending, memref);
  while (pending.count) {
    Value *value = memref_get_base(vec_pop(&pending));
    if (!map_add(&seen, value)) continue;
    if (is_parameter(value) || is_global(value) || is_allocation(value))
      vec_push(&origins, value);
    else if (op_is(value->op, &func_call))
      trace_call(aliases, value, &pending, &origins);
    else if (!get_sources(aliases, value))
      vec_push(&origins, nullptr);
    for (Link *link = map_get(&aliases->sources, value); link; link = link->next)
      vec_push(link->item ? &pending : &origins, link->item);
  }
  if (origins.count) map_set(&aliases->origins, memref, nullptr);
  FOR_EACH (origin, origins)
    if (map_add(&listed, origin ? (void *)origin : aliases))
      prepend_link(&aliases->arena, &aliases->origins, memref, origin);
  return map_get(&aliases->origins, memref);
}

static void index_references(Aliases *aliases, Op *op, Attr *attr) {
  Op *symbol =
      attr->kind == ATTR_SYMBOL ? symbol_resolve(op, attr, &aliases->pass->symbols) : nullptr;
  if (symbol) prepend_link(&aliases->module->arena, &aliases->pass->aliases, symbol, op);
  FOR_EACH (element, attr->kind == ATTR_ARRAY ? attr->elements : (Attrs){})
    index_references(aliases, op, element);
  FOR_EACH (entry, attr->entries) index_references(aliases, op, entry.value);
}

// The ops that refer to a symbol. They are listed once for a pass, and again if one was erased.
static Link *get_references(Aliases *aliases, Op *symbol) {
  Map *references = &aliases->pass->aliases;
  bool is_current = map_get(references, aliases->module);
  for (Link *link = map_get(references, symbol); link; link = link->next)
    is_current &= !((Op *)link->item)->erased;
  if (!is_current) {
    map_free(references);
    map_add(references, aliases->module);
    WALK (op, aliases->module->root)
      FOR_EACH (attr, op->attrs) index_references(aliases, op, attr.value);
  }
  return map_get(references, symbol);
}

bool may_run_in_parallel(Aliases *aliases, Op *op) {
  SCOPED OpVec pending = {};
  SCOPED_MAP seen = {};
  vec_push(&pending, op);
  while (pending.count) {
    for (op = vec_pop(&pending); op && !op_is(op, &func_func); op = op_get_parent(op))
      if (op_is(op, &affine_parallel) || op_is(op, &scf_parallel) || op_is(op, &scf_forall) ||
          op_is(op, &func_constant))
        return true;
    if (!op || !map_add(&seen, op)) continue;
    for (Link *link = get_references(aliases, op); link; link = link->next)
      vec_push(&pending, link->item);
  }
  return false;
}

// Whether a caller from outside could pass a global's storage, and it would matter.
static bool is_exposed(Aliases *aliases, Value *address) {
  Op *global = resolve_reference(aliases, address->op, "name");
  if (!global || op_get_attr(global, "constant")) return !global;
  for (Link *link = get_references(aliases, global); link; link = link->next)
    if (!op_is(link->item, &memref_get_global) || memref_escapes(op_get_result(link->item)))
      return true;
  return symbol_is_public(global);
}

static void add_pairs(Aliases *aliases, Value *a, Value *b, PairVec *pairs) {
  Link *others = get_origins(aliases, b);
  for (Link *first = get_origins(aliases, a); first; first = first->next)
    for (Link *second = others; second; second = second->next)
      vec_push(pairs, (Pair){first->item, second->item});
}

// For a parameter, and a global or another parameter. Appends what the calls pass for them.
static bool callers_may_alias(Aliases *aliases, Pair pair, PairVec *pending, OpVec *assumed) {
  Op *function = block_get_parent(pair.a->block);
  bool is_global_pair = is_global(pair.b);
  if (!is_global_pair && pair.b->block != pair.a->block) return true;
  if (!is_global_pair && !symbol_is_public(function) && (is_noalias(pair.a) || is_noalias(pair.b)))
    return false;
  if (!is_global_pair && op_get_attr(function, "weft.overlapping")) return true;
  if (symbol_is_public(function)) {
    if (is_global_pair && is_exposed(aliases, pair.b)) return true;
    if (!is_global_pair) vec_push(assumed, function);
  }
  for (Link *link = get_references(aliases, function); link; link = link->next) {
    Op *call = link->item;
    if (!op_is(call, &func_call) || resolve_reference(aliases, call, "callee") != function)
      return true;
    add_pairs(aliases, op_get_operand(call, pair.a->index),
              is_global_pair ? pair.b : op_get_operand(call, pair.b->index), pending);
  }
  return false;
}

static bool pair_may_alias(Aliases *aliases, Pair pair, PairVec *pending, OpVec *assumed) {
  if (!pair.a || !pair.b) {
    Value *known = pair.a ? pair.a : pair.b;
    return !known || !is_allocation(known) || memref_escapes(known);
  }
  if (pair.a == pair.b || (op_is(pair.a->op, &func_call) && pair.a->op == pair.b->op)) return true;
  if (is_global(pair.a) && is_global(pair.b))
    return op_get_attr(pair.a->op, "name") == op_get_attr(pair.b->op, "name");
  if (!is_parameter(pair.a)) pair = (Pair){pair.b, pair.a};
  return is_parameter(pair.a) && (is_parameter(pair.b) || is_global(pair.b)) &&
         callers_may_alias(aliases, pair, pending, assumed);
}

static MapEntry *get_cache_entry(Aliases *aliases, Map *map, Pair pair) {
  return map_entry_bytes(map, arena_copy(&aliases->arena, &pair, sizeof pair), sizeof pair);
}

static bool origins_may_alias(Aliases *aliases, Pair origins) {
  SCOPED PairVec pending = {};
  SCOPED OpVec assumed = {};
  SCOPED_MAP seen = {};
  vec_push(&pending, origins);
  while (pending.count) {
    Pair pair = vec_pop(&pending);
    if (map_get_bytes(&seen, &pair, sizeof pair)) continue;
    get_cache_entry(aliases, &seen, pair)->value = aliases;
    if (seen.count > MAX_COMPARED_PAIRS || pair_may_alias(aliases, pair, &pending, &assumed))
      return true;
  }
  FOR_EACH (function, assumed) map_add(&aliases->assumed, function);
  return false;
}

bool may_alias(Aliases *aliases, Value *a, Value *b) {
  if (a == b) return true;
  SCOPED PairVec pairs = {};
  add_pairs(aliases, a, b, &pairs);
  FOR_EACH (pair, pairs) {
    intptr_t result = POINTER_TO_INT(map_get_bytes(&aliases->results, &pair, sizeof pair));
    if (!result) {
      result = 1 + origins_may_alias(aliases, pair);
      get_cache_entry(aliases, &aliases->results, pair)->value = INT_TO_POINTER(result);
    }
    if (result == 2) return true;
  }
  return false;
}

bool may_affect(Aliases *aliases, Op *op, unsigned kinds, Value *memref) {
  SCOPED EffectVec effects = {};
  op_collect_effects(op, &effects);
  FOR_EACH (effect, effects)
    if ((effect.kinds & kinds & ~EFFECT_OUTSIDE) && may_alias(aliases, effect.memref, memref))
      return true;
  return false;
}

bool is_noalias(Value *parameter) {
  Attr *attrs = op_get_attr(block_get_parent(parameter->block), "arg_attrs");
  return attrs && attrs_find(attrs->elements.items[parameter->index]->entries, "llvm.noalias");
}

void mark_noalias(Value *parameter) {
  Op *function = block_get_parent(parameter->block);
  Context *ctx = op_get_context(function);
  SCOPED AttrVec dictionaries = {};
  Attr *old = op_get_attr(function, "arg_attrs");
  for (int i = 0; i < parameter->block->args.count; i++)
    vec_push(&dictionaries, old ? old->elements.items[i] : attr_get_dict(ctx, (NamedAttrs){}));
  dictionaries.items[parameter->index] =
      attr_get_dict(ctx, NAMED_ATTRS({"llvm.noalias", attr_get_unit(ctx)}));
  op_set_attr(function, "arg_attrs", attr_get_array(ctx, dictionaries.span));
}
