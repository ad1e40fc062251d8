#include "passes/codegen/instances.h"
#include "ir/core/target.h"

enum { MAX_STACK_BYTES = 32 << 10 };

const Buffer *find_buffer(const Generator *g, Value *memref) {
  const Buffer *buffer = g->buffers;
  while (buffer && buffer->temporary != memref) buffer = buffer->outer;
  return buffer;
}

static Value *build_size(Builder *b, Range range) {
  AffineExprs sizes = EXPRS(expr_sub(expr_get_dim(b->ctx, 1), expr_get_dim(b->ctx, 0)),
                            expr_get_constant(b->ctx, 0));
  return build_affine_folded(
      b, &affine_max,
      (AppliedMap){affine_map_get(b->ctx, 2, 0, sizes), VALUES(range.lower, range.upper)});
}

void allocate_box(Generator *g, Value *temporary, Sets ranges) {
  Scop *scop = g->scan.scop;
  Builder *b = &g->scan.b;
  Buffer *buffer = ARENA_NEW(&scop->arena, Buffer, 1);
  *buffer = (Buffer){temporary,
                     nullptr,
                     {ARENA_NEW(&scop->arena, isl_id *, ranges.count), ranges.count},
                     g->buffers};
  SCOPED IntVec shape = {};
  SCOPED ValueVec sizes = {};
  FOR_EACH (values, ranges) {
    Range range = scan_range(&g->scan, values);
    if (range.extent == 0 || range.extent == 1) continue;
    buffer->origins.items[values_index] = scop_get_parameter(scop, range.lower);
    vec_push(&shape, range.extent);
    if (range.extent != DYNAMIC) continue;
    // The hull may be huge for parameters under which its loops do not run.
    range.upper = scan_bound(&g->scan, values, true);
    vec_push(&sizes, build_size(b, range));
  }
  Type *type = type_get_memref(shape.span, temporary->type->element, nullptr, nullptr);
  int64_t bytes = size_mul(type_count_elements(type), type_get_storage_size(type->element));
  bool is_small = bytes != DYNAMIC && bytes <= MAX_STACK_BYTES;
  buffer->memref = build_alloc(b, is_small ? &memref_alloca : &memref_alloc, type, sizes.span);
  if (shape.count) op_set_attr(buffer->memref->op, "alignment", attr_get_i64(b->ctx, CACHE_LINE));
  if (!is_small) b->before = BUILD(b, &memref_dealloc, .operands = VALUES(buffer->memref));
  g->buffers = buffer;
}

void allocate_buffer(Generator *g, Value *temporary, SchedulingProblem users) {
  Sets ranges = project_dims(users.scop, compute_elements(users, temporary, false));
  const Temporary *packed = as_temporary(temporary);
  if (is_packed(temporary) && packed->padded_subscript < ranges.count)
    ranges.items[packed->padded_subscript] = make_range(users.scop, packed->padded_size);
  allocate_box(g, temporary, ranges);
}

// Consumes `index`.
static AppliedMap build_index_in_buffer(Scan *scan, const Buffer *buffer, isl_multi_aff *index) {
  for (int i = buffer ? buffer->origins.count - 1 : -1; i >= 0; i--) {
    isl_aff *subscript = KEEP(scan->scop, isl_multi_aff_get_at(index, i));
    isl_id *origin = buffer->origins.items[i];
    index = origin ? isl_multi_aff_set_at(
                         index, i,
                         aff_combine(aff_from_parameter(subscript, origin), -1, COPY(subscript)))
                   : isl_multi_aff_drop_dims(index, isl_dim_out, i, 1);
  }
  return scan_map(scan, KEEP(scan->scop, index));
}

typedef struct {
  const Generator *generator;
  const Statement *statement;
} Instance;

static void emit_instance(Scan *scan, isl_multi_aff *point, void *data) {
  const Instance *instance = data;
  SCOPED_MAP mapping = {};
  scan_iterators(scan, instance->statement, point, &mapping);
  FOR_EACH (op, instance->statement->ops) {
    const Access *access = find_exact_access(instance->statement, op);
    if (!access) {
      build_clone(&scan->b, op, &mapping);
      continue;
    }
    const Buffer *buffer = find_buffer(instance->generator, access->memref);
    Value *memref = buffer ? buffer->memref : remap_value(&mapping, access->memref);
    AppliedMap index = build_index_in_buffer(
        scan, buffer, isl_multi_aff_pullback_multi_aff(COPY(access->index), COPY(point)));
    scan->b.loc = op->loc;
    if (access->is_write)
      build_affine_store(&scan->b, remap_value(&mapping, op_get_operand(op, 0)), memref, index);
    else
      map_set(&mapping, op_get_result(op),
              build_affine_load(&scan->b, memref->type->element, memref, index));
  }
}

void open_tile_loop(Generator *g, SchedulingProblem problem, TileSpec tile, Op **loop) {
  isl_set *values = compute_schedule_range(problem, tile.schedule);
  g->scan = scan_loop(&g->scan, tile.start, constrain_parameter(problem.scop, tile.start, values),
                      tile.size, loop);
}

static void emit_domain(Generator g, StatementDomain domain) {
  SchedulingProblem problem = {g.scan.scop, {&domain, 1}};
  Dims free = get_free_dims(&domain);
  if (free) {
    TileSpec tile = {schedule_from_axis(problem, &(int){__builtin_ctz(free)}), 1};
    SchedulingProblem inner = restrict_to_tile(problem, &tile);
    open_tile_loop(&g, problem, tile, nullptr);
    emit_domains(g, inner);
    return;
  }
  FOR_EACH (access, domain.statement->accesses)
    if (access.memref && is_temporary(access.memref) && !find_buffer(&g, access.memref))
      allocate_buffer(&g, access.memref, problem);
  scan_point(&g.scan, domain.instances, emit_instance, &(Instance){&g, domain.statement});
}

void emit_domains(Generator g, SchedulingProblem problem) {
  FOR_EACH (domain, problem.domains)
    if (!scop_has_failed(problem.scop)) emit_domain(g, domain);
}
