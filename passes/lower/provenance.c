#include "passes/lower/provenance.h"
#include "ir/dialects/dialects.h"
#include "passes/analysis/alias.h"

enum { MAX_CALL_DEPTH = 32 };

void provenance_free(Provenance *p) {
  Map *maps[] = {&p->parents, &p->hazards, &p->referenced, &p->verdicts};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
}

static bool is_memref(Value *value) { return value->type->kind == TYPE_MEMREF; }

// A node is a memref or, for all that pass through memory or indirect calls, `p` itself.
static const void *find_class(Provenance *p, const void *node) {
  const void *root = node;
  while (map_get(&p->parents, root)) root = map_get(&p->parents, root);
  for (const void *next; node != root; node = next) {
    next = map_get(&p->parents, node);
    map_set(&p->parents, node, root);
  }
  return root;
}

// Null stands for the class of `p`.
static void join_classes(Provenance *p, Value *a, Value *b) {
  if (!is_memref(a)) return;
  const void *first = find_class(p, a), *second = find_class(p, b ?: (void *)p);
  if (first != second) map_set(&p->parents, first, second);
}

unsigned get_hazards(Provenance *p, Value *memref) {
  return (unsigned)POINTER_TO_INT(map_get(&p->hazards, find_class(p, memref)));
}

static void add_hazard(Provenance *p, Value *memref, Hazard hazard) {
  map_set(&p->hazards, find_class(p, memref), INT_TO_POINTER(get_hazards(p, memref) | hazard));
}

static Op *resolve_symbol(Provenance *p, Op *op, const char *attr) {
  return symbol_resolve(op, op_get_attr(op, attr), p->symbols);
}

// `call` is null for all indirect ones.
static void join_call(Provenance *p, Op *function, Op *call) {
  map_add(&p->referenced, function);
  if (!op_get_body(function)) return;
  FOR_EACH (parameter, op_get_body(function)->args)
    join_classes(p, parameter, call ? op_get_operand(call, parameter_index) : nullptr);
  FOR_BLOCKS (block, function->regions.items[0])
    FOR_EACH (returned, block->last->def == &func_return ? block->last->operands : NO_VALUES)
      join_classes(p, returned, call ? call->results.items[returned_index] : nullptr);
}

bool is_allocating_op(Op *op) {
  return op_is_allocation(op) || op_is(op, &memref_realloc) || op_is(op, &bufferization_clone);
}

static void join_op(Provenance *p, Op *op) {
  SCOPED FlowVec flows = {};
  if (op->def->flows) op->def->flows(op, &flows);
  FOR_EACH (flow, flows) join_classes(p, flow.to, use_value(flow.from));
  if (op_has(op, TRAIT_VIEW)) join_classes(p, op_get_result(op), op_get_operand(op, 0));
  if (op->def == &func_call) join_call(p, resolve_symbol(p, op, "callee"), op);
  if (op->def == &func_constant) join_call(p, resolve_symbol(p, op, "value"), nullptr);
  if (op->def == &memref_store || op->def == &affine_store)
    join_classes(p, op_get_operand(op, 0), nullptr);
  if (op->def == &memref_load || op->def == &affine_load)
    join_classes(p, op_get_result(op), nullptr);
  if (op->def != &func_call_indirect) return;
  FOR_EACH (operand, op->operands) join_classes(p, operand, nullptr);
  FOR_EACH (result, op->results) join_classes(p, result, nullptr);
}

static bool frees_memref(Op *op, Value *memref) {
  return op_has_effect_on(op, memref, EFFECT_FREE);
}

static bool is_parameter(Value *value) {
  return !value->op && !value->block->prev && op_is(block_get_parent(value->block), &func_func);
}

// Whether `op` lets `memref` outlive it, other than by the flows that memref_trace follows. Adds
// the parameter that receives it to `parameters`. Foreign code only borrows its arguments.
static bool may_retain(Provenance *p, Use *use, Map *parameters) {
  Op *op = use->user;
  if (op->def == &func_call) {
    Block *body = op_get_body(resolve_symbol(p, op, "callee"));
    if (body) map_add(parameters, body->args.items[use->index]);
    return false;
  }
  return op->def == &func_call_indirect || op_has(op, TRAIT_UNREGISTERED) ||
         ((op->def == &memref_store || op->def == &affine_store) && use->index == 0);
}

// The uses of a buffer within one function.
typedef struct {
  ValueVec holders;
  OpVec users, frees, returns;
} Uses;

static void uses_free(Uses *uses) {
  void *lists[] = {&uses->holders, &uses->users, &uses->frees, &uses->returns};
  for (int i = 0; i < COUNT_OF(lists); i++) vec_free(lists[i]);
}
#define SCOPED_USES [[gnu::cleanup(uses_free)]] Uses

// Returns false if the buffer may be retained, or freed through a memref that need not hold it.
static bool collect_uses(Provenance *p, Value *base, Uses *uses, Map *parameters) {
  SCOPED OpVec escapes = {};
  memref_trace(base, &uses->holders, &escapes);
  FOR_EACH (holder, uses->holders)
    FOR_USES (use, holder) {
      Op *user = use->user;
      if (may_retain(p, use, parameters)) return false;
      vec_push(&uses->users, user);
      if (user->def == &func_return) vec_push(&uses->returns, user);
      if (!frees_memref(user, holder)) continue;
      if (memref_get_base(holder) != base || user->def == &bufferization_dealloc) return false;
      vec_push(&uses->frees, user);
    }
  return true;
}

// Whether no callee frees, returns or retains what these parameters get. Their number may grow.
static bool are_only_borrowed(Provenance *p, Map *parameters) {
  for (int i = 0; i < parameters->count; i++) {
    Value *parameter = (Value *)parameters->items[i].key;
    SCOPED_USES uses = {};
    if (!map_get(&p->verdicts, parameter) &&
        (!collect_uses(p, parameter, &uses, parameters) || uses.frees.count || uses.returns.count))
      return false;
  }
  FOR_EACH (parameter, *parameters) map_add(&p->verdicts, parameter.key);
  return true;
}

// Whether `user` may run after `op` without `block` starting again in between.
static bool may_follow(Op *user, Op *op, Block *block) {
  for (;; op = op_get_parent(op)) {
    Op *sibling = op_find_ancestor_in(user, op->block);
    bool branches = op->block->last->successors.count;
    if (sibling && sibling != op && op_is_before(op, sibling)) return true;
    if (op->block == block) return branches && !sibling;
    if (branches || op_has(op_get_parent(op), TRAIT_LOOP)) return true;
    if (op_is(op_get_parent(op), &func_func)) return false;
  }
}

static Op *get_defining_op(Value *value) { return value->op ?: block_get_parent(value->block); }

static bool stays_in_scope(const Uses *uses, Op *alloca) {
  Op *scope = op_find_enclosing(alloca, &memref_alloca_scope);
  FOR_EACH (holder, uses->holders)
    if (scope && !value_is_inside(holder, scope)) return false;
  return !uses->frees.count && !uses->returns.count;
}

static bool is_freed_last(const Uses *uses, Block *block) {
  bool runs_once = !block->prev && op_is(block_get_parent(block), &func_func);
  FOR_EACH (holder, uses->holders)
    if (uses->frees.count && !runs_once && !op_find_ancestor_in(get_defining_op(holder), block))
      return false;
  FOR_EACH (dealloc, uses->frees)
    FOR_EACH (user, uses->users)
      if (may_follow(user, dealloc, block)) return false;
  return true;
}

static bool prove_lifetime(Provenance *p, Value *base, int depth);

// Whether the result is a buffer that no other memref of the caller holds.
static bool returns_new_buffer(Provenance *p, Value *result, int depth) {
  Op *callee = resolve_symbol(p, result->op, "callee");
  FOR_BLOCKS (block, callee->regions.items[0]) {
    if (block->last->def != &func_return) continue;
    Value *base = memref_get_base(op_get_operand(block->last, result->index));
    if (op_is(base->op, &memref_get_global) || !prove_lifetime(p, base, depth + 1)) return false;
    SCOPED_USES uses = {};
    SCOPED_MAP parameters = {};
    collect_uses(p, base, &uses, &parameters);
    int return_count = 0;
    FOR_EACH (op, uses.returns) return_count += op == block->last;
    if (return_count > 1) return false;
  }
  return true;
}

static bool prove_lifetime(Provenance *p, Value *base, int depth) {
  enum { IS_PROVEN = 1, IS_UNPROVEN = 2 };
  Op *op = base->op;
  if (op_is(op, &memref_get_global)) return true;
  if (is_parameter(base) || depth == MAX_CALL_DEPTH) return false;
  if (map_get(&p->verdicts, base)) return POINTER_TO_INT(map_get(&p->verdicts, base)) == IS_PROVEN;
  map_set(&p->verdicts, base, INT_TO_POINTER(IS_UNPROVEN));
  if (!is_allocating_op(op) && !(op_is(op, &func_call) && returns_new_buffer(p, base, depth)))
    return false;
  SCOPED_USES uses = {};
  SCOPED_MAP parameters = {};
  if (!collect_uses(p, base, &uses, &parameters) || !are_only_borrowed(p, &parameters) ||
      !(op->def == &memref_alloca ? stays_in_scope(&uses, op) : is_freed_last(&uses, op->block)))
    return false;
  map_set(&p->verdicts, base, INT_TO_POINTER(IS_PROVEN));
  return true;
}

bool has_proven_lifetime(Provenance *p, Value *base) { return prove_lifetime(p, base, 0); }

bool is_unbounded_view(Value *memref) {
  Op *op = memref->op;
  return op_is(op, &memref_reinterpret_cast) || op_is(op, &memref_extract_strided_metadata) ||
         (op_is(op, &memref_reshape) && op_get_operand(op, 0)->type->unranked);
}

static bool derives_from_unbounded_view(Value *memref) {
  while (op_has(memref->op, TRAIT_VIEW) && !is_unbounded_view(memref))
    memref = op_get_operand(memref->op, 0);
  return is_unbounded_view(memref);
}

static bool passes_operand_on(Op *op, int index) {
  return op->def->flows || op_has(op, TRAIT_TERMINATOR) || op->def == &func_call ||
         op->def == &func_call_indirect ||
         (!index && (op->def == &memref_store || op->def == &affine_store));
}

static void add_hazards(Provenance *p, Op *op) {
  Value *result = op->results.count && is_memref(op_get_result(op)) ? op_get_result(op) : nullptr;
  if (op->def == &memref_get_global && op_get_attr(resolve_symbol(p, op, "name"), "constant"))
    add_hazard(p, result, MAY_BE_CONSTANT);
  if (result && is_unbounded_view(result)) add_hazard(p, result, HAS_UNBOUNDED_VIEW);
  if (op->def == &memref_alloca && !has_proven_lifetime(p, result))
    add_hazard(p, result, MAY_BE_FREED);
  FOR_EACH (operand, op->operands) {
    if (!is_memref(operand)) continue;
    if (passes_operand_on(op, operand_index) && derives_from_unbounded_view(operand))
      add_hazard(p, operand, PASSES_UNBOUNDED_VIEW);
    if (!frees_memref(op, operand)) continue;
    Value *base = memref_get_base(operand);
    if (op_is(base->op, &memref_get_global) || !has_proven_lifetime(p, base))
      add_hazard(p, base, MAY_BE_FREED);
  }
}

void provenance_compute(Provenance *p, Pass *pass, Op *module) {
  *p = (Provenance){&pass->symbols};
  WALK (op, module) join_op(p, op);
  WALK (op, module) add_hazards(p, op);
}
