// Store-to-load forwarding, redundant load elimination and dead store elimination.
//
//   store x, a[i]
//   y = load a[i]    =>    store x + x, a[i]
//   store y + y, a[i]
//
// A load is redundant if a dominating access has the same address and no write since may overlap
// it. A store is dead if its block overwrites it before any read may overlap it.
#include "passes/codegen/address.h"
#include "passes/codegen/scalar_replacement.h"

// Bounds the search in very long blocks.
enum { MAX_AVAILABLE_VALUES = 256 };

typedef struct {
  Value *memref;    // null for any memory
  Address *address; // null for any element
  bool is_injective;
  Interval *ranges; // of the elements in each dimension; null if not computed
} MemoryLocation;

typedef struct {
  MemoryLocation location;
  Value *value;
  Op *unread_store; // in the current block
} AvailableValue;
typedef VEC(AvailableValue) AvailableVec;

// Without `aliases`, it works within blocks and assumes that different memrefs do not alias.
typedef struct {
  Pass *pass;
  Aliases *aliases;
  Arena arena;
} Forwarder;

static Interval *compute_ranges(Forwarder *f, Op *op, Address *address) {
  AppliedMap index = applied_map_compose(op->module, affine_get_address(op, 0).index);
  Interval *ranges = ARENA_NEW(&f->arena, Interval, address->rank);
  for (int dim = 0; dim < address->rank; dim++) {
    Interval lanes = {0, address->subscripts[dim].lane_count - 1, 1};
    ranges[dim] = interval_combine(EXPR_ADD, applied_map_get_interval(index, dim), lanes);
  }
  return ranges;
}

static MemoryLocation get_location(Forwarder *f, Op *op, Value *memref) {
  Address *address = get_access_address_of_any_rank(op);
  if (!address) return (MemoryLocation){memref};
  return (MemoryLocation){address->memref, address, address_is_injective(address),
                          f->aliases ? compute_ranges(f, op, address) : nullptr};
}

static bool may_overlap(Forwarder *f, MemoryLocation a, MemoryLocation b) {
  if (a.memref != b.memref)
    return f->aliases ? may_alias(f->aliases, a.memref, b.memref)
                      : !a.memref || !b.memref || share_elements(a.memref, b.memref);
  if (!a.is_injective || !b.is_injective) return true;
  for (int dim = 0; a.ranges && dim < a.address->rank; dim++)
    if (a.ranges[dim].high < b.ranges[dim].low || b.ranges[dim].high < a.ranges[dim].low)
      return false;
  return addresses_may_overlap(a.address, b.address);
}

static void apply_effect(Forwarder *f, AvailableVec *available, MemoryLocation location,
                         unsigned kinds) {
  int kept_count = 0;
  bool is_write = kinds & (EFFECT_WRITE | EFFECT_FREE);
  FOR_EACH (entry, *available) {
    bool overlaps = (is_write || entry.unread_store) && kinds != EFFECT_OUTSIDE &&
                    may_overlap(f, entry.location, location);
    if (overlaps || (kinds & EFFECT_OUTSIDE)) entry.unread_store = nullptr;
    if (!overlaps || !is_write) available->items[kept_count++] = entry;
  }
  available->count = kept_count;
}

// Applies the effects of `root` and its nested ops that are among `kinds`.
static void apply_effects(Forwarder *f, AvailableVec *available, Op *root, unsigned kinds) {
  SCOPED EffectVec effects = {};
  for (Op *op = root; op && available->count; op = walk_next(op, root)) {
    effects.count = 0;
    op_collect_own_effects(op, &effects);
    FOR_EACH (effect, effects)
      if (effect.kinds & kinds)
        apply_effect(f, available,
                     f->aliases ? get_location(f, op, effect.memref)
                                : (MemoryLocation){effect.memref},
                     effect.kinds);
  }
}

// `replacement` is null for a store.
static void erase_access(Forwarder *f, Op *op, Value *replacement) {
  if (f->pass) {
    pass_remark(f->pass, op, "%s eliminated", replacement ? "redundant load" : "dead store");
    pass_count(f->pass, replacement ? "loads replaced" : "dead stores removed");
  }
  op_replace(op, (Values){&replacement, op->results.count});
}

static void visit_access(Forwarder *f, AvailableVec *available, Op *op, AffineAccess access) {
  MemoryLocation location = get_location(f, op, access.memref);
  AvailableValue match = {};
  FOR_EACH (entry, *available)
    if (entry.location.address == location.address) match = entry;
  if (match.value && !access.is_store) return erase_access(f, op, match.value);
  if (match.unread_store) erase_access(f, match.unread_store, nullptr);
  apply_effect(f, available, location, access.is_store ? EFFECT_WRITE : EFFECT_READ);
  if (available->count == MAX_AVAILABLE_VALUES) {
    available->count /= 2;
    for (int i = 0; i < available->count; i++)
      available->items[i] = available->items[i + available->count];
  }
  if (location.address)
    vec_push(available, (AvailableValue){location, access.value, access.is_store ? op : nullptr});
}

static void visit_op(Forwarder *f, AvailableVec *available, Op *op);

static void visit_block(Forwarder *f, const AvailableVec *outer, Block *block) {
  SCOPED AvailableVec available = {};
  if (f->aliases && !op_has(block_get_parent(block), TRAIT_ISOLATED)) {
    FOR_EACH (entry, *outer) vec_push(&available, (AvailableValue){entry.location, entry.value});
  }
  FOR_OPS (op, block) visit_op(f, &available, op);
}

// Only a conditional is known to run its regions at most once, and from their start.
static void visit_op(Forwarder *f, AvailableVec *available, Op *op) {
  AffineAccess access;
  if (affine_get_access(op, &access)) return visit_access(f, available, op, access);
  if (op->regions.count && !op_is(op, &affine_if) && !op_is(op, &scf_if))
    apply_effects(f, available, op, EFFECT_WRITE | EFFECT_FREE);
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region) visit_block(f, available, block);
  apply_effects(f, available, op, EFFECT_ANY & ~EFFECT_ALLOCATE);
}

void forward_accesses_across_regions(Pass *pass, Aliases *aliases, Op *function) {
  Forwarder f = {pass, aliases};
  SCOPED AvailableVec available = {};
  visit_op(&f, &available, function);
  arena_free(&f.arena);
}

void forward_accesses(Op *root) { forward_accesses_across_regions(nullptr, nullptr, root); }
