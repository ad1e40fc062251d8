// The nodes of a register-blocked reduction: packing of its operands, and the microkernel.
#include "passes/schedule/expand.h"
#include "passes/schedule/operands.h"

// Whether the node's domain lies within `size` values of `dim` from `origin` on.
static bool is_tile_origin(const ScheduleNode *node, int dim, int64_t size, isl_aff *origin) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = &node->outer.domains.items[0];
  isl_aff *offset =
      aff_combine(COPY(origin), -1, COPY(statement_get_iterator(scop, domain->statement, dim)));
  return isl_set_is_subset(domain->instances, KEEP(scop, aff_get_range_set(offset, size))) ==
         isl_bool_true;
}

bool fills_range(Scop *scop, const StatementDomain *domain, TileRange range) {
  isl_aff *offset = aff_combine(COPY(range.first), -1,
                                COPY(statement_get_iterator(scop, domain->statement, range.dim)));
  isl_set *filled =
      isl_set_intersect(isl_set_eliminate(COPY(domain->instances), isl_dim_set, range.dim, 1),
                        aff_get_range_set(offset, range.size));
  return isl_set_is_subset(KEEP(scop, filled), domain->instances) == isl_bool_true;
}

// The first value of a tile that confines `dim` to `size` values; null if there is none. It is
// where a packed block starts, or else follows from a symbol: a tile's start, or its number if it
// is aligned.
static isl_aff *find_tile_origin(const ScheduleNode *node, int dim, int64_t size) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = &node->outer.domains.items[0];
  if (get_extent(domain, dim) > size) return nullptr;
  isl_aff *iterator = statement_get_iterator(scop, domain->statement, dim);
  FOR_EACH (access, domain->statement->accesses) {
    if (!is_packed(access.memref)) continue;
    isl_aff *offset =
                isl_multi_aff_get_at(access.index, as_temporary(access.memref)->padded_subscript),
            *origin = KEEP(scop, aff_combine(offset, -1, COPY(iterator)));
    if (isl_aff_involves_dims(origin, isl_dim_in, 0, statement_get_depth(domain->statement)) ==
            isl_bool_false &&
        is_tile_origin(node, dim, size, origin))
      return origin;
  }
  for (int i = node->scope.symbols.count - 1; i >= 0; i--)
    FOR_EACH (factor, INTS(1, size)) {
      isl_aff *origin =
          KEEP(scop, isl_aff_scale_val(aff_from_parameter(iterator, node->scope.symbols.items[i]),
                                       isl_val_int_from_si(scop->isl, factor)));
      if (is_tile_origin(node, dim, size, origin)) return origin;
    }
  return nullptr;
}

typedef struct {
  int dim;
  int64_t size;
  isl_aff *block, *offset; // of an instance along `dim`; `block` is null if there is only one
} Blocking;

static Blocking compute_blocking(const ScheduleNode *node, int dim, int64_t size) {
  Scop *scop = node->outer.scop;
  isl_aff *iterator = statement_get_iterator(scop, node->outer.domains.items[0].statement, dim),
          *origin = find_tile_origin(node, dim, size);
  if (origin)
    return (Blocking){dim, size, nullptr,
                      KEEP(scop, aff_combine(COPY(origin), -1, COPY(iterator)))};
  isl_aff *block = divide_schedule(node->outer, &iterator, size)[0];
  return (Blocking){dim, size, block, KEEP(scop, aff_combine(COPY(block), -size, COPY(iterator)))};
}

static isl_multi_aff *append_subscript(isl_multi_aff *index, isl_aff *subscript) {
  return isl_multi_aff_flat_range_product(index, isl_multi_aff_from_aff(COPY(subscript)));
}

// The subscripts are the block, the other dimensions and the offset in the block, which comes
// before the others in a row-major buffer.
static Access create_packed_access(ScheduleNode *node, Blocking blocking, Operand operand) {
  Scop *scop = node->outer.scop;
  const Statement *statement = node->outer.domains.items[0].statement;
  bool is_row_major = op_get_attr(node->op, "row_major"),
       is_blocked = operand.dims & DIM(blocking.dim);
  isl_aff *offset = is_blocked ? blocking.offset : statement_get_constant(scop, statement, 0);
  isl_multi_aff *index =
      isl_multi_aff_zero(isl_space_alloc(scop->isl, 0, statement_get_depth(statement), 0));
  if (blocking.block && is_blocked) index = append_subscript(index, blocking.block);
  int first = isl_multi_aff_size(index);
  if (is_row_major) index = append_subscript(index, offset);
  FOR_DIMS (dim, operand.dims & ~DIM(blocking.dim))
    index = append_subscript(index, statement_get_iterator(scop, statement, dim));
  if (!is_row_major) index = append_subscript(index, offset);
  Value *buffer = declare_temporary(node, operand.value->type, TEMPORARY_PACKED);
  as_temporary(buffer)->padded_subscript = is_row_major ? first : isl_multi_aff_size(index) - 1;
  as_temporary(buffer)->padded_size = is_blocked ? blocking.size : 1;
  as_temporary(buffer)->source = statement;
  Access access = access_new(scop, buffer, index);
  access.op = operand.value->op;
  return access;
}

static bool is_packed_already(const Statement *statement, Operand operand) {
  const Access *access = find_exact_access(statement, operand.value->op);
  return access && is_packed(access->memref);
}

void expand_pack(ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  const StatementDomain *domain = get_only_domain(node);
  int dim = domain ? decode_dim(node, op_get_attr(node->op, "axis")) : -1,
      invariant = domain ? decode_dim(node, op_get_attr(node->op, "invariant")) : -1;
  if (dim < 0 || invariant < 0) return;
  Operands operands = {}, others = {};
  if (dim == invariant || !get_accumulator(domain->statement) ||
      !find_operands(domain, dim, invariant, &operands, &others)) {
    reject_schedule(scop, node->op,
                    "does not fit: %s is not a reduction whose operands are each invariant in one "
                    "of these two axes",
                    domain->name);
    return;
  }
  node->block[0].dim = dim;
  Blocking blocking = compute_blocking(node, dim, op_get_int(node->op, "size"));
  SCOPED VEC(Access) accesses = {};
  SCOPED_MAP packed_ops = {};
  FOR_EACH (operand, operands) {
    // What is invariant in both axes goes with the innermost buffers.
    if (is_packed_already(domain->statement, operand) ||
        (blocking.block && !(operand.dims & DIM(dim))))
      continue;
    Access access = create_packed_access(node, blocking, operand);
    SchedulingProblem producers = problem_from_instances(
        scop, derive_name(node, domain, "pack"),
        statement_new_store(scop, domain->statement, operand.value, access),
        collapse_dims(scop, domain->instances, get_free_dims(domain) & ~operand.dims));
    FOR_EACH (producer, producers.domains) APPEND_TO_SPAN(scop, node->before.domains, producer);
    allocate_in_node(node, access.memref);
    vec_push(&accesses, access);
    map_add(&packed_ops, access.op);
  }
  FOR_EACH (access, domain->statement->accesses)
    if (!map_get(&packed_ops, access.op)) vec_push(&accesses, access);
  node->inner = problem_clone(node->outer);
  node->inner.domains.items[0].statement =
      statement_with_accesses(scop, domain->statement, accesses.items, accesses.count);
}

void expand_microkernel(ScheduleNode *node) {
  Scop *scop = node->outer.scop;
  if (!get_only_domain(node)) return;
  FOR_EACH (axis, op_get_attr(node->op, "axes")->elements) {
    int dim = decode_dim(node, axis);
    int64_t size = op_get_ints(node->op, "sizes").items[axis_index];
    isl_aff *origin = dim < 0 ? nullptr : find_tile_origin(node, dim, size);
    if (!origin)
      reject_schedule(scop, node->op, "does not fit: its %s must first be tiled by %lld",
                      axis_index ? "columns" : "rows", (long long)size);
    node->block[axis_index] = (TileRange){dim, origin, size};
  }
  node->inner = (SchedulingProblem){scop};
}
