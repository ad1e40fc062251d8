#include "passes/codegen/unaligned_loads.h"
#include "ir/core/target.h"
#include "passes/codegen/address.h"

// Null unless the op's lanes, if it has any, are contiguous in a row.
static Address *get_row_address(Op *op) {
  Address *address = op_get_attr(op, LANE_STEP) ? nullptr : get_access_address(op);
  return address && address->rank ? address : nullptr;
}

// Adds the addresses of the block's ops of one kind.
static void collect_addresses(Block *block, const OpDef *def, Map *addresses) {
  FOR_OPS (op, block) {
    Address *address = op_is(op, def) ? get_row_address(op) : nullptr;
    if (address) map_add(addresses, address);
  }
}

static int64_t get_column(Address *address) {
  return address->subscripts[address->rank - 1].offset;
}

bool has_adjacent_loads(Block *block) {
  SCOPED_MAP loads = {};
  collect_addresses(block, &affine_load, &loads);
  FOR_EACH (load, loads)
    if (map_get(&loads, shift_address(load.key, 1)) || map_get(&loads, shift_address(load.key, 2)))
      return true;
  return false;
}

static void shuffle_load(Op *load, const Map *loads, int64_t stored_column) {
  Type *type = op_get_result(load)->type;
  int64_t lanes = type_count_elements(type);
  Address *address = get_row_address(load);
  AffineAccess access;
  if (!address || lanes * type_get_storage_size(type->element) != CACHE_LINE ||
      !affine_get_access(load, &access))
    return;
  int64_t shift = floor_mod(get_column(address) - stored_column, lanes);
  if (!shift || !map_get(loads, shift_address(address, -shift)) ||
      !map_get(loads, shift_address(address, lanes - shift)))
    return;
  Builder b = builder_before(load);
  SCOPED IntVec mask = {};
  while (mask.count < lanes) vec_push(&mask, shift + mask.count);
  Value *low =
            build_affine_load(&b, type, access.memref, shift_last_subscript(access.index, -shift)),
        *high = build_affine_load(&b, type, access.memref,
                                  shift_last_subscript(access.index, lanes - shift));
  op_replace(load, VALUES(build_shuffle(&b, low, high, mask.span)));
}

static void shuffle_in_block(Block *block) {
  SCOPED_MAP stores = {};
  SCOPED_MAP loads = {};
  collect_addresses(block, &affine_vector_store, &stores);
  if (!stores.count) return;
  collect_addresses(block, &affine_vector_load, &loads);
  FOR_OPS (op, block)
    if (op_is(op, &affine_vector_load)) shuffle_load(op, &loads, get_column(LAST(stores).key));
}

void eliminate_unaligned_loads(Op *root) {
  SCOPED OpVec loops = {};
  collect_postorder(root, &affine_for, &loops);
  FOR_EACH (loop, loops) shuffle_in_block(op_get_body(loop));
}
