// Copy-in and copy-out for arguments whose last stride is not 1, such as transposed views: the
// optimistic version runs on contiguous copies.
//
// Legal if the function cannot observe the layout of the argument, no other argument that is
// written overlaps it, and its elements are distinct.
#include "passes/analysis/alias.h"
#include "passes/analysis/writes.h"
#include "passes/version/version.h"

// The copy of a transposed view goes by tiles, so that it uses whole cache lines on both sides. It
// has one task unless the view has MIN_PARALLEL_ELEMENTS.
enum { TILE_COLUMNS = 16, TASK_ROWS = 64, MIN_PARALLEL_ELEMENTS = 1 << 15 };
// From this stride on, each access of a traversal in source order takes a cache line of its own.
enum { MIN_LONG_STRIDE = 8 };

static int count_enclosing_dims(Op *op) {
  int count = 0;
  for (op = op_get_parent(op); op; op = op_get_parent(op))
    if (op_is(op, &affine_parallel) || op_is(op, &scf_parallel))
      count += op_get_body(op)->args.count;
    else
      count += op_has(op, TRAIT_LOOP);
  return count;
}

// The depth of the deepest access to the memref, or -1 if a use depends on its layout or address.
static int find_access_depth(Value *memref) {
  int max_depth = 0;
  FOR_USES (use, memref) {
    Op *user = use->user;
    AffineAccess access;
    int depth = -1;
    if (op_is(user, &memref_subview))
      depth = find_access_depth(op_get_result(user));
    else if (op_is(user, &memref_dim) || op_is(user, &memref_copy))
      depth = 0;
    else if (op_is(user, &memref_load) || (op_is(user, &memref_store) && use->index == 1) ||
             (affine_get_access(user, &access) && access.value->type == memref->type->element))
      depth = count_enclosing_dims(user);
    if (depth < 0) return -1;
    max_depth = MAX(max_depth, depth);
  }
  return max_depth;
}

static bool accepts_row_major(Type *type) {
  SCOPED IntVec strides = {};
  int64_t offset;
  type_get_strides(type, &strides, &offset);
  FOR_EACH (stride, strides)
    if (stride != DYNAMIC) return false;
  return type_is_scalar(type->element) && (offset == DYNAMIC || offset == 0);
}

bool streams_strided_matrices(Op *function) {
  bool has_matrix = false;
  FOR_EACH (parameter, op_get_body(function)->args) {
    Type *type = parameter->type;
    if (type->kind != TYPE_MEMREF || type_get_rank(type) < 2 || !type->layout ||
        !memref_is_strided(type) || !accepts_row_major(type))
      continue;
    if (find_access_depth(parameter) != type_get_rank(type)) return false;
    has_matrix = true;
  }
  return has_matrix;
}

static Value *get_parameter(const Dispatch *dispatch, int index) {
  return op_get_body(dispatch->general)->args.items[index];
}

// A function that accesses only a few rows of an argument does not repay the copy.
static bool is_staged(const Dispatch *dispatch, int index) {
  Value *parameter = get_parameter(dispatch, index);
  return dispatch->stride_tests.items[index] && accepts_row_major(parameter->type) &&
         find_access_depth(parameter) >= type_get_rank(parameter->type);
}

// Also marks the dispatcher `weft.disjoint` if the answer rests on that.
static bool are_staged_arguments_disjoint(const Dispatch *dispatch, Aliases *aliases) {
  SCOPED ValueVec globals = {};
  WALK (op, dispatch->general) {
    if (op_is(op, &func_call) || op_is(op, &func_call_indirect)) return false;
    if (op_is(op, &memref_get_global)) vec_push(&globals, op_get_result(op));
  }
  FOR_EACH (staged, dispatch->arguments) {
    if (!is_staged(dispatch, staged_index)) continue;
    bool is_written = parameter_may_be_written(get_parameter(dispatch, staged_index), false);
    FOR_EACH (global, globals)
      if (may_alias(aliases, staged, global)) return false;
    FOR_EACH (other, dispatch->arguments)
      if (other != staged && other->type->kind == TYPE_MEMREF &&
          (is_written || parameter_may_be_written(get_parameter(dispatch, other_index), false)) &&
          may_alias(aliases, staged, other))
        return false;
  }
  return true;
}

Value *build_staging_test(Builder *b, const Dispatch *dispatch) {
  bool has_staged_matrix = false, has_reuse = false;
  FOR_EACH (argument, dispatch->arguments) {
    if (!is_staged(dispatch, argument_index)) continue;
    int rank = type_get_rank(argument->type);
    has_staged_matrix |= rank > 1;
    has_reuse |= find_access_depth(get_parameter(dispatch, argument_index)) > rank;
  }
  SCOPED_ALIASES *aliases = aliases_new(dispatch->pass, dispatch->dispatcher);
  if (!(has_staged_matrix || has_reuse) || !are_staged_arguments_disjoint(dispatch, aliases))
    return nullptr;
  Value *is_legal = build_true(b),
        *is_profitable = build_constant(b, attr_get_bool(b->ctx, has_reuse));
  Value *has_long_stride = build_constant(b, attr_get_bool(b->ctx, false));
  FOR_EACH (stride_test, dispatch->stride_tests) {
    if (!stride_test) continue;
    if (is_staged(dispatch, stride_test_index)) {
      Metadata metadata = build_metadata(b, dispatch->arguments.items[stride_test_index]);
      stride_test =
          OP(ori, stride_test, build_distinctness_test(b, metadata.sizes, metadata.strides));
      // Without reuse, the general version is faster unless two arguments have long strides.
      Value *is_long = CMPI(SGE, LAST(metadata.strides), build_index(b, MIN_LONG_STRIDE));
      is_profitable = OP(ori, is_profitable, OP(andi, has_long_stride, is_long));
      has_long_stride = OP(ori, has_long_stride, is_long);
    }
    is_legal = OP(andi, is_legal, stride_test);
  }
  return OP(andi, is_legal, is_profitable);
}

// Opens a loop from `lower` to `min(lower + count, limit)`, and moves the builder into it.
static Value *enter_range(Builder *b, Value *lower, Value *count, Value *limit, Value *step) {
  Value *upper = OP(minsi, OP(addi, lower, count), limit);
  Op *loop = build_scf_for(b, lower, upper, step, NO_VALUES);
  *b = builder_at_end(op_get_body(loop));
  return loop_get_induction(loop);
}

static void build_tiled_copy(Builder *b, Value *source, Value *target) {
  SCOPED ValueVec sizes = {}, indices = {};
  Value *element_count = build_index(b, 1), *zero = build_index(b, 0);
  for (int dim = 0; dim < type_get_rank(source->type); dim++) {
    vec_push(&sizes, build_dim(b, source, dim));
    element_count = OP(muli, element_count, LAST(sizes));
  }
  Value *row_count = sizes.items[0], *min_count = build_index(b, MIN_PARALLEL_ELEMENTS);
  Value *task_rows =
      SELECT(CMPI(SLT, element_count, min_count), min_count, build_index(b, TASK_ROWS));
  Value *one = build_index(b, 1);
  Value *stride =
      OP(maxsi, LAST(build_metadata(b, source).strides), LAST(build_metadata(b, target).strides));
  Value *tile_width = SELECT(CMPI(SLT, stride, build_index(b, MIN_LONG_STRIDE)), min_count,
                             build_index(b, TILE_COLUMNS));
  Op *tasks = build_grouped(b, (OpState){&scf_parallel},
                            GROUPS(VALUES(zero), VALUES(row_count), VALUES(task_rows), NO_VALUES));
  *b = builder_at_end(region_add_block(tasks->regions.items[0], TYPES(zero->type)));
  *b = builder_before(BUILD(b, &scf_reduce));
  vec_push(&indices, nullptr);
  FOR_EACH (size, DROP(sizes.span, 1))
    vec_push(&indices,
             enter_range(b, zero, size, size, size_index == sizes.count - 2 ? tile_width : one));
  indices.items[0] = enter_range(b, loop_get_induction(tasks), task_rows, row_count, one);
  if (sizes.count > 1) LAST(indices) = enter_range(b, LAST(indices), tile_width, LAST(sizes), one);
  build_store(b, build_load(b, source, indices.span), target, indices.span);
}

static Ints get_dynamic_shape(Type *type) {
  SCOPED IntVec shape = {};
  for (int dim = 0; dim < type_get_rank(type); dim++) vec_push(&shape, DYNAMIC);
  return INTERN_SPAN(type->ctx, shape.span);
}

// All copies of one rank and element type share a function.
static void build_copy(Builder *b, Op *dispatcher, Value *source, Value *target) {
  Ints shape = get_dynamic_shape(source->type);
  Type *strided = type_get_memref(shape, source->type->element,
                                  attr_get_strided(b->ctx, shape, DYNAMIC), source->type->space);
  Type *type = type_get_function(b->ctx, TYPES(strided, strided), NO_TYPES);
  Op *function = dispatcher->prev;
  while (function && !(op_get_attr(function, VERSION_ATTR) == attr_get_string(b->ctx, "copy") &&
                       func_get_type(function) == type))
    function = function->prev;
  if (!function) {
    Builder outside = builder_before(dispatcher);
    function = build_func(&outside, "", type, false, true);
    mark_version(function, "strided", "copy");
    Builder inside = builder_at_end(op_get_body(function));
    inside = builder_before(BUILD(&inside, &func_return));
    build_tiled_copy(&inside, op_get_body(function)->args.items[0],
                     op_get_body(function)->args.items[1]);
  }
  build_call(b, function,
             VALUES(build_memref_cast(b, source, strided), build_memref_cast(b, target, strided)));
}

// The buffer is empty if the argument is used in place.
static Value *build_buffer(Builder *b, Value *argument, Value *is_in_place) {
  SCOPED ValueVec sizes = {};
  for (int dim = 0; dim < type_get_rank(argument->type); dim++)
    vec_push(&sizes, SELECT(is_in_place, build_index(b, 0), build_dim(b, argument, dim)));
  Type *type = type_with_shape(argument->type, get_dynamic_shape(argument->type));
  return build_alloc(b, &memref_alloc, type, sizes.span);
}

Values build_staged_call(Builder *b, const Dispatch *dispatch) {
  SCOPED ValueVec operands = {}, buffers = {};
  FOR_EACH (argument, dispatch->arguments) {
    Value *is_in_place = dispatch->stride_tests.items[argument_index];
    vec_push(&operands, argument);
    vec_push(&buffers, is_staged(dispatch, argument_index) ? build_buffer(b, argument, is_in_place)
                                                           : nullptr);
    if (!LAST(buffers)) continue;
    Op *choice = build_scf_if(b, is_in_place, TYPES(argument->type), true);
    op_set_operands(op_get_block(choice, 0)->last, VALUES(argument));
    Builder copying = builder_at_end(op_get_block(choice, 1));
    build_copy(&copying, dispatch->dispatcher, argument, LAST(buffers));
    op_set_operands(copying.before,
                    VALUES(build_memref_cast(&copying, LAST(buffers), argument->type)));
    LAST(operands) = op_get_result(choice);
  }
  Op *call = build_call(b, dispatch->optimistic, operands.span);
  FOR_EACH (buffer, buffers) {
    if (!buffer) continue;
    if (parameter_may_be_written(get_parameter(dispatch, buffer_index), false)) {
      Op *choice = build_scf_if(b, dispatch->stride_tests.items[buffer_index], NO_TYPES, true);
      Builder copying = builder_at_end(op_get_block(choice, 1));
      build_copy(&copying, dispatch->dispatcher, buffer, dispatch->arguments.items[buffer_index]);
    }
    BUILD(b, &memref_dealloc, .operands = VALUES(buffer));
  }
  return call->results;
}
