// Common subexpression elimination.
//
//   %a = arith.addi %x, %y            %a = arith.addi %x, %y
//   %b = arith.addi %y, %x      =>    use(%a, %a)
//   use(%a, %b)
//
// An op is replaced by an equal one that dominates it, if it has no effects, or only reads and
// nothing may write between the two.
#include "ir/core/dominance.h"
#include "ir/dialects/dialects.h"
#include "passes/rewrite/greedy.h"
#include "passes/scalar/scalar.h"

// The ops seen in one isolated region.
typedef struct {
  Pass *pass;
  Map seen; // structural key -> the latest op that has it
  Arena arena;
  Dominance dominance;
  IntVec description;
  // Two reads see the same memory if they have the same epoch.
  int64_t epoch, num_epochs;
} Scope;

static void new_epoch(Scope *scope) { scope->epoch = ++scope->num_epochs; }

static void number_values(Map *locals, Values values) {
  FOR_EACH (value, values) map_set(locals, value, INT_TO_POINTER(locals->count + 1));
}

// Appends words that are equal for two ops if and only if they compute the same value. `locals`
// numbers the values that are defined within the outermost op.
static void append_structural_key(Op *op, Map *locals, IntVec *words) {
  vec_append(words, INTS((intptr_t)op->def, op->operands.count, op->results.count, op->attrs.count,
                         op->regions.count));
  FOR_EACH (operand, op->operands) {
    intptr_t local = POINTER_TO_INT(map_get(locals, operand));
    vec_push(words, local ? -local : operand->id);
  }
  if (op_has(op, TRAIT_COMMUTATIVE) && op->operands.count == 2) {
    int64_t *pair = &LAST(*words) - 1, low = MIN(pair[0], pair[1]);
    pair[1] = MAX(pair[0], pair[1]);
    pair[0] = low;
  }
  // This one stands for the iteration of the op around it.
  if (op_is(op, &linalg_index)) vec_push(words, (intptr_t)op->block);
  FOR_EACH (result, op->results) vec_push(words, (intptr_t)result->type);
  FOR_EACH (attr, op->attrs) vec_append(words, INTS((intptr_t)attr.name, (intptr_t)attr.value));
  FOR_EACH (region, op->regions) {
    // A region of several blocks equals no other.
    if (region->first != region->last) vec_push(words, (intptr_t)region);
    if (region->first && region->first == region->last) {
      number_values(locals, region->first->args);
      FOR_EACH (arg, region->first->args) vec_push(words, (intptr_t)arg->type);
      FOR_OPS (inner, region->first) {
        append_structural_key(inner, locals, words);
        number_values(locals, inner->results);
      }
    }
    vec_push(words, 0);
  }
}

static void replace_if_seen(Scope *scope, Op *op, bool reads) {
  SCOPED_MAP locals = {};
  IntVec *words = &scope->description;
  words->count = 0;
  vec_push(words, reads ? scope->epoch : -1);
  append_structural_key(op, &locals, words);
  size_t size = sizeof *words->items * words->count;
  MapEntry *entry = map_entry_bytes(&scope->seen, words->items, size);
  Op *earlier = entry->value;
  if (!earlier) entry->key = arena_copy(&scope->arena, words->items, size);
  if (!earlier || earlier->erased || !op_dominates(&scope->dominance, earlier, op)) {
    entry->value = op;
    return;
  }
  op_replace(op, earlier->results);
  pass_count(scope->pass, "ops merged");
}

static unsigned visit_regions(Scope *scope, Op *op);

static void visit_isolated(Pass *pass, Op *op) {
  Scope scope = {pass};
  visit_regions(&scope, op);
  map_free(&scope.seen);
  arena_free(&scope.arena);
  dominance_free(&scope.dominance);
  vec_free(&scope.description);
}

static unsigned get_own_effect_kinds(Op *op) {
  SCOPED EffectVec effects = {};
  op_collect_own_effects(op, &effects);
  unsigned kinds = 0;
  FOR_EACH (effect, effects) kinds |= effect.kinds;
  return kinds;
}

// These return the effect kinds of the visited ops.
static unsigned visit_op(Scope *scope, Op *op) {
  int64_t epoch = scope->epoch;
  unsigned kinds = get_own_effect_kinds(op);
  if (op->regions.count && op_has(op, TRAIT_ISOLATED | TRAIT_UNREGISTERED)) {
    visit_isolated(scope->pass, op);
    kinds = EFFECT_ANY;
  } else if (op->regions.count) {
    // A later iteration sees the writes of an earlier one.
    if (kinds || op_has(op, TRAIT_LOOP) || !op_has(op, TRAIT_NESTED_EFFECTS)) new_epoch(scope);
    kinds |= visit_regions(scope, op);
  }
  scope->epoch = epoch;
  if (kinds & (EFFECT_WRITE | EFFECT_FREE)) new_epoch(scope);
  if (!(kinds & ~EFFECT_READ) && op->results.count && !op_is_masked(op) &&
      !op_has(op, TRAIT_TERMINATOR))
    replace_if_seen(scope, op, kinds);
  return kinds;
}

static unsigned visit_block(Scope *scope, Block *block) {
  unsigned kinds = 0;
  FOR_OPS (op, block) kinds |= visit_op(scope, op);
  return kinds;
}

static unsigned visit_regions(Scope *scope, Op *op) {
  unsigned kinds = 0;
  FOR_EACH (region, op->regions) {
    if (region->first == region->last) {
      kinds |= region->first ? visit_block(scope, region->first) : 0;
      continue;
    }
    SCOPED BlockVec blocks = {};
    region_collect_reverse_postorder(region, &blocks);
    FOR_EACH (block, blocks) {
      new_epoch(scope);
      kinds |= visit_block(scope, block);
    }
  }
  return kinds;
}

static bool run_cse(Pass *pass, Op *root) {
  visit_isolated(pass, root);
  erase_dead_ops(root);
  return true;
}

const PassDef cse_pass = {"cse", "Merges ops that compute the same value, and erases dead ones.",
                          .run = run_cse};
