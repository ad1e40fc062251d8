#include "passes/analysis/mod_ref.h"
#include "ir/dialects/dialects.h"

void mod_ref_free(ModRefSet *mod_ref) {
  vec_free(&mod_ref->list);
  map_free(&mod_ref->positions);
}

static int find_entry_index(const ModRefSet *mod_ref, Value *memref) {
  return (int)POINTER_TO_INT(map_get(&mod_ref->positions, memref)) - 1;
}

static void count_effects(ModRefSet *mod_ref, Op *op, int sign) {
  SCOPED EffectVec effects = {};
  op_collect_effects(op, &effects);
  FOR_EACH (effect, effects) {
    if (effect.kinds & EFFECT_OUTSIDE) mod_ref->num_outside += sign;
    if (!(effect.kinds & (EFFECT_READ | EFFECT_WRITE | EFFECT_FREE))) continue;
    if (find_entry_index(mod_ref, effect.memref) < 0) {
      vec_push(&mod_ref->list, (ModRef){effect.memref});
      map_set(&mod_ref->positions, effect.memref, INT_TO_POINTER(mod_ref->list.count));
    }
    ModRef *entry = &mod_ref->list.items[find_entry_index(mod_ref, effect.memref)];
    if (effect.kinds & EFFECT_READ) entry->reads += sign;
    if (effect.kinds & (EFFECT_WRITE | EFFECT_FREE)) entry->writes += sign;
    mod_ref->num_accesses += sign;
  }
}

void mod_ref_add(ModRefSet *mod_ref, Op *op) { count_effects(mod_ref, op, 1); }
void mod_ref_remove(ModRefSet *mod_ref, Op *op) { count_effects(mod_ref, op, -1); }

ModRefSet mod_ref_compute(Op *op) {
  ModRefSet mod_ref = {};
  mod_ref_add(&mod_ref, op);
  return mod_ref;
}

ModRef mod_ref_find(const ModRefSet *mod_ref, Value *memref) {
  int position = find_entry_index(mod_ref, memref);
  return position < 0 ? (ModRef){memref} : mod_ref->list.items[position];
}

static bool entries_may_alias(Aliases *aliases, ModRef a, ModRef b) {
  return a.memref == b.memref || may_alias(aliases, a.memref, b.memref);
}

bool mod_ref_conflicts(Aliases *aliases, const ModRefSet *a, const ModRefSet *b) {
  FOR_EACH (x, a->list)
    FOR_EACH (y, b->list)
      if (((x.writes && (y.reads || y.writes)) || (x.reads && y.writes)) &&
          entries_may_alias(aliases, x, y))
        return true;
  return false;
}

bool mod_ref_may_read_own_write(Aliases *aliases, const ModRefSet *mod_ref) {
  FOR_EACH (x, mod_ref->list)
    FOR_EACH (y, mod_ref->list)
      if (x.writes && y.reads && entries_may_alias(aliases, x, y)) return true;
  return false;
}

bool is_load_store_only_buffer(Value *memref) {
  if (!op_is(memref->op, &memref_alloc) && !op_is(memref->op, &memref_alloca)) return false;
  FOR_USES (use, memref) {
    AffineAccess access;
    if (affine_get_access(use->user, &access) ? access.value == memref
                                              : !op_is(use->user, &memref_dealloc))
      return false;
  }
  return true;
}

bool erase_if_write_only(Value *memref) {
  if (!is_load_store_only_buffer(memref)) return false;
  FOR_USES (use, memref)
    if (use->user->results.count) return false;
  while (memref->first_use) op_erase(memref->first_use->user);
  op_erase(memref->op);
  return true;
}
