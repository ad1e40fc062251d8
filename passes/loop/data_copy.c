// Copies what a loop nest touches into a fast memory space, and back if the nest writes it.
//
//   affine.for %i = 64 to 96 {          %fast = memref.alloc() : memref<32xf32, 1>
//     affine.load %A[%i]          =>    affine.dma_start %A[64], %fast[0], %tag[0], %c32
//   }                                   affine.dma_wait %tag[0], %c32
//                                       affine.for %i = 64 to 96 {
//                                         affine.load %fast[%i - 64]
//
// Legal if nothing else in the nest may write that storage, or read it while the nest writes it.
// A region is copied in unless all of it is sure to be overwritten and none is read.
#include "passes/codegen/footprint.h"
#include "passes/codegen/remap.h"
#include "passes/loop/passes.h"
#include "passes/manager/loop_selection.h"

// Deeper nests are copied around their inner loops, as isl's time grows steeply with the depth.
enum { MAX_DEPTH = 12 };

typedef struct {
  Value *slow, *fast;
  Footprint box;
  bool is_inside; // the box is known to be within the memref's bounds
  bool by_dma;
} Copy;
typedef VEC(Copy) CopyVec;

static Attr *get_space_option(Pass *pass, const char *option) {
  return pass_int(pass, option) ? attr_get_i64(pass->ctx, pass_int(pass, option)) : nullptr;
}

static bool is_slow(Pass *pass, Type *type) {
  bool is_numbered = type->space && type->space->kind == ATTR_INT;
  return (is_numbered ? type->space->scalar : 0) == pass_int(pass, "slow-mem-space");
}

static int64_t get_copy_bytes(const Copy *copy) {
  Type *type = type_with_shape(copy->slow->type, copy->box.shape);
  return size_mul(type_count_elements(type), type_get_storage_size(type->element));
}

// An op that would not see the copy, or whose writes the copy would miss.
static Op *find_aliasing_access(Scop *scop, const Copy *copy) {
  FOR_EACH (statement, scop->statements)
    FOR_EACH (access, statement->accesses)
      if (access.memref != copy->slow && (access.is_write || copy->box.is_written) &&
          may_alias(scop->aliases, access.memref, copy->slow))
        return access.op;
  return nullptr;
}

// With `widen`, extends the box to all of each dim in which it may exceed the bounds.
static void fit_into_memref(Module *module, Copy *copy, bool widen) {
  Footprint *box = &copy->box;
  SCOPED AffineExprVec origin = {};
  SCOPED IntVec shape = {};
  copy->is_inside = true;
  FOR_EACH (extent, copy->slow->type->shape) {
    int64_t size = box->shape.items[extent_index];
    Interval start = applied_map_get_interval(box->origin, extent_index);
    bool fits = extent != DYNAMIC && start.low >= 0 && start.high <= extent - size;
    bool widens = !fits && extent != DYNAMIC && (widen || size >= extent);
    vec_push(&origin, widens ? expr_get_constant(module->ctx, 0)
                             : box->origin.map->results.items[extent_index]);
    vec_push(&shape, widens ? extent : size);
    copy->is_inside &= fits || widens;
    box->is_overwritten &= !widens;
  }
  box->origin.map = affine_map_with_results(box->origin.map, origin.span);
  box->shape = INTERN_SPAN(module->ctx, shape.span);
}

// Returns false, with a remark, if the memref is not to be copied around this nest.
static bool plan_copy(Pass *pass, Scop *scop, Copy *copy) {
  Op *loop = scop->first;
  Type *type = copy->slow->type;
  int line = value_get_location(copy->slow).line;
  if (!compute_footprint(scop, copy->slow, &copy->box) || !applied_map_is_valid(copy->box.origin)) {
    pass_remark(pass, loop, "not copied: the memref from line %d has no region of constant size",
                line);
    return false;
  }
  Op *aliasing_op = find_aliasing_access(scop, copy);
  if (aliasing_op) {
    pass_remark(pass, loop, "not copied: %s at line %d may reach the memref from line %d",
                aliasing_op->def->name, aliasing_op->loc.line, line);
    return false;
  }
  copy->by_dma = pass_flag(pass, "generate-dma") && !type->layout && type_has_static_shape(type) &&
                 get_copy_bytes(copy) >= pass_int(pass, "min-dma-transfer");
  fit_into_memref(loop->module, copy, copy->by_dma);
  if (copy->box.is_written && !copy->box.is_overwritten &&
      may_run_in_parallel(scop->aliases, loop)) {
    pass_remark(pass, loop, "not copied: writing back to the memref from line %d would race", line);
    return false;
  }
  // The loops of a copy stop at the memref's sizes, which must be symbols.
  return type_has_static_shape(type) ||
         op_has(block_get_parent(value_get_block(copy->slow)), TRAIT_AFFINE_SCOPE);
}

// Opens a loop over one dim of the box, as far as that lies within the memref.
static Value *open_loop(Builder *b, const Copy *copy, int dim) {
  Module *module = b->block->module;
  AppliedMap lower = applied_map_from_constant(b->ctx, 0);
  AppliedMap upper = applied_map_from_constant(b->ctx, copy->box.shape.items[dim]);
  if (!copy->is_inside) {
    Builder top =
        copy->slow->op ? builder_after(copy->slow->op) : builder_at_start(copy->slow->block);
    AppliedMap known =
        applied_map_join(module, applied_map_slice(copy->box.origin, dim, 1),
                         applied_map_from_values(module, VALUES(build_dim(&top, copy->slow, dim))));
    AffineExpr *start = expr_get_dim(b->ctx, 0), *zero = lower.map->results.items[0];
    lower = applied_map_chain(module, known, EXPRS(zero, expr_sub(zero, start)));
    upper = applied_map_chain(
        module, known,
        EXPRS(upper.map->results.items[0], expr_sub(expr_get_dim(b->ctx, 1), start)));
  }
  Op *loop = build_affine_for(b, applied_extremum_simplify(module, lower, true),
                              applied_extremum_simplify(module, upper, false), 1, NO_VALUES);
  *b = builder_at_end(op_get_body(loop));
  return loop_get_induction(loop);
}

// Opens loops over the first `depth` dims. Gives the indices there of the fast and the slow memref.
static void open_loops(Builder *b, const Copy *copy, int depth, AppliedMap *fast,
                       AppliedMap *slow) {
  Module *module = b->block->module;
  AffineExpr *sum = expr_add(expr_get_dim(b->ctx, 0), expr_get_dim(b->ctx, 1));
  *fast = *slow = applied_map_from_values(module, NO_VALUES);
  FOR_EACH (size, copy->box.shape) {
    bool varies = size_index < depth && (size > 1 || !copy->is_inside);
    AppliedMap offset =
        varies ? applied_map_from_values(module, VALUES(open_loop(b, copy, size_index)))
               : applied_map_from_constant(b->ctx, 0);
    AppliedMap terms =
        applied_map_join(module, offset, applied_map_slice(copy->box.origin, size_index, 1));
    *fast = applied_map_join(module, *fast, offset);
    // Dim by dim, so that the operands come in the order in which the text names them.
    *slow = applied_map_join(module, *slow, applied_map_chain(module, terms, EXPRS(sum)));
  }
}

static void build_loops(Builder b, const Copy *copy, bool inward) {
  AppliedMap fast, slow;
  open_loops(&b, copy, copy->box.shape.count, &fast, &slow);
  Value *value = build_affine_load(&b, copy->slow->type->element, inward ? copy->slow : copy->fast,
                                   inward ? slow : fast);
  build_affine_store(&b, value, inward ? copy->fast : copy->slow, inward ? fast : slow);
}

// Takes in dims from `*dim` outward, up to one of which the box has only a part. Returns the
// product of their sizes.
static int64_t take_contiguous(const Copy *copy, int *dim) {
  int64_t count = 1;
  for (bool is_whole = true; *dim >= 0 && is_whole; --*dim) {
    count *= copy->box.shape.items[*dim];
    is_whole = copy->box.shape.items[*dim] == copy->slow->type->shape.items[*dim];
  }
  return count;
}

// One transfer moves contiguous runs at one stride; loops cover any further dims.
static void build_dma(Pass *pass, Builder b, const Copy *copy, bool inward) {
  Type *type = copy->slow->type;
  int dim = type_get_rank(type) - 1;
  int64_t run = take_contiguous(copy, &dim), runs = 1;
  int64_t stride = type_count_elements(type_with_shape(type, DROP(type->shape, dim + 1)));
  // The stride applies to the lower memory space.
  if (pass_int(pass, "fast-mem-space") > pass_int(pass, "slow-mem-space"))
    runs = take_contiguous(copy, &dim);
  SCOPED ValueVec counts = {};
  vec_push(&counts, build_index(&b, run * runs));
  if (runs > 1) vec_append(&counts, VALUES(build_index(&b, stride), build_index(&b, run)));
  Type *tag_type = type_get_memref(INTS(1), type_get_int(b.ctx, 32), nullptr,
                                   get_space_option(pass, "tag-mem-space"));
  AffineAddress tag = {build_alloc(&b, &memref_alloc, tag_type, NO_VALUES),
                       applied_map_from_constant(b.ctx, 0)};
  AffineAddress fast = {copy->fast}, slow = {copy->slow};
  Builder inside = b;
  open_loops(&inside, copy, dim + 1, &fast.index, &slow.index);
  build_affine_dma(&inside, &affine_dma_start,
                   (AffineAddress[]){inward ? slow : fast, inward ? fast : slow, tag}, counts.span);
  build_affine_dma(&inside, &affine_dma_wait, &tag, SLICE(counts.span, 0, 1));
  BUILD(&b, &memref_dealloc, .operands = VALUES(tag.memref));
}

static void build_transfer(Pass *pass, Builder b, const Copy *copy, bool inward) {
  if (copy->by_dma)
    build_dma(pass, b, copy, inward);
  else
    build_loops(b, copy, inward);
}

static void generate_copy(Pass *pass, Op *loop, Copy *copy) {
  Builder before = builder_before(loop), after = builder_after(loop);
  Type *type = type_get_memref(copy->box.shape, copy->slow->type->element, nullptr,
                               get_space_option(pass, "fast-mem-space"));
  copy->fast = build_alloc(&before, &memref_alloc, type, NO_VALUES);
  if (copy->box.is_read || !copy->box.is_overwritten) build_transfer(pass, before, copy, true);
  redirect_to_window(loop, loop, copy->slow, copy->fast, copy->box.origin);
  if (copy->box.is_written) build_transfer(pass, after, copy, false);
  BUILD(&after, &memref_dealloc, .operands = VALUES(copy->fast));
  pass_remark(pass, loop, "copied %lld bytes of the memref from line %d",
              (long long)get_copy_bytes(copy), value_get_location(copy->slow).line);
  pass_count(pass, "regions copied");
}

// Returns how many bytes the copies take together, or DYNAMIC.
static int64_t plan_copies(Pass *pass, Aliases *aliases, Op *loop, CopyVec *copies) {
  SCOPED_SCOP *scop = scop_new(aliases, loop, loop);
  SCOPED_MAP seen = {};
  scop_add_effects(scop);
  int64_t total = 0;
  WALK (op, loop) {
    AffineAccess access;
    if (!affine_get_access(op, &access) || !is_slow(pass, access.memref->type) ||
        value_is_inside(access.memref, loop) || !map_add(&seen, access.memref))
      continue;
    Copy copy = {access.memref};
    if (!plan_copy(pass, scop, &copy)) continue;
    vec_push(copies, copy);
    total = size_add(total, get_copy_bytes(&copy));
  }
  return total;
}

// Appends the outermost affine.for ops within `root`.
static void collect_nests(Op *root, OpVec *nests) {
  for (Op *op = walk_next(root, root); op;
       op = (op_is(op, &affine_for) ? walk_skip : walk_next)(op, root))
    if (op_is(op, &affine_for)) vec_push(nests, op);
}

static bool is_deeper_than(Op *loop, int depth) {
  if (!depth) return true;
  SCOPED OpVec inner = {};
  collect_nests(loop, &inner);
  FOR_EACH (nest, inner)
    if (is_deeper_than(nest, depth - 1)) return true;
  return false;
}

static void copy_around_nest(Pass *pass, Aliases *aliases, Op *loop) {
  SCOPED CopyVec copies = {};
  SCOPED OpVec inner = {};
  collect_nests(loop, &inner);
  int64_t capacity = size_mul(pass_int(pass, "fast-mem-capacity"), 1024);
  if (!pass_has(pass, "fast-mem-capacity") || capacity == DYNAMIC) capacity = INT64_MAX;
  bool skips = pass_flag(pass, "skip-non-unit-stride-loops") && affine_for_get_step(loop) != 1 &&
               inner.count;
  if (is_deeper_than(loop, MAX_DEPTH)) {
    pass_remark(pass, loop, "not copied: the nest is deeper than %d loops", MAX_DEPTH);
    skips = true;
  }
  int64_t total =
      skips || !pass_selects_loop(pass, loop) ? 0 : plan_copies(pass, aliases, loop, &copies);
  bool is_target = pass_has_loop_selection(pass) && pass_selects_loop(pass, loop);
  if (inner.count && !is_target && (!copies.count || total == DYNAMIC || total > capacity)) {
    FOR_EACH (nest, inner) copy_around_nest(pass, aliases, nest);
    return;
  }
  if (is_target && !copies.count) pass_decline(pass, loop, "no region of it can be copied");
  FOR_EACH (copy, copies) {
    if (get_copy_bytes(&copy) == DYNAMIC || get_copy_bytes(&copy) > capacity) {
      pass_decline(pass, loop, "the region of the memref from line %d exceeds the capacity",
                   value_get_location(copy.slow).line);
      continue;
    }
    capacity -= get_copy_bytes(&copy);
    generate_copy(pass, loop, &copy);
  }
}

static bool run_pass(Pass *pass, Op *function) {
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  SCOPED OpVec nests = {};
  collect_nests(function, &nests);
  FOR_EACH (nest, nests) copy_around_nest(pass, aliases, nest);
  return true;
}

const PassDef data_copy_pass = {
    "affine-data-copy-generate",
    "Copies the regions that loop nests touch into a fast memory space.",
    OPTIONS({"fast-mem-capacity", OPTION_INT, nullptr,
             "The size of the fast memory in KiB, if limited"},
            {"fast-mem-space", OPTION_INT, "1", "The memory space to copy into"},
            {"generate-dma", OPTION_FLAG, nullptr, "Copy by DMA, not by loops"},
            {"min-dma-transfer", OPTION_INT, nullptr, "Copy regions of fewer bytes by loops"},
            {"skip-non-unit-stride-loops", OPTION_FLAG, nullptr,
             "Copy inside loops whose step is not 1"},
            {"slow-mem-space", OPTION_INT, nullptr, "The memory space to copy from"},
            {"tag-mem-space", OPTION_INT, nullptr, "The memory space of the DMA tags"},
            LOOP_SELECTION_OPTION),
    .per_function = true, .run = run_pass};
