#include "frontend/data/sizes.h"
#include "backend/runtime/random.h"
#include "ir/affine/interval.h"
#include "ir/dialects/dialects.h"

enum { ROUNDS = 4, MAX_CALL_DEPTH = 16, MAX_OPS_VISITED = 1 << 20 };

// One dimension, shared by all values that are known to have it.
typedef struct {
  int64_t value; // DYNAMIC while nothing has decided it
  bool is_fixed, is_read;
} Size;

typedef struct {
  Interval range; // of an integer
  Size *sizes;    // of a ranked memref or tensor
} Fact;

typedef struct {
  Arena arena;
  Map facts, symbols;
  SizeChoice choice;
  bool is_last_round;
  int depth, visited;
} Inference;

static Interval make_interval(int64_t low, int64_t high) { return (Interval){low, high, 1}; }

static Size *new_sizes(Inference *in, Ints shape, bool are_open) {
  Size *sizes = ARENA_NEW(&in->arena, Size, shape.count + 1);
  FOR_EACH (size, shape) sizes[size_index] = (Size){size, size != DYNAMIC || !are_open};
  return sizes;
}

static Fact *get_fact(Inference *in, Value *value) {
  Fact *known = map_get(&in->facts, value);
  if (known) return known;
  known = ARENA_NEW(&in->arena, Fact, 1);
  *known = (Fact){ANY_INTEGER, new_sizes(in, value->type->shape, false)};
  map_set(&in->facts, value, known);
  return known;
}

static Interval get_range(Inference *in, Value *value) { return get_fact(in, value)->range; }
static Size *get_sizes(Inference *in, Value *value) { return get_fact(in, value)->sizes; }

static int64_t get_default_size(Inference *in) {
  SizeChoice choice = in->choice;
  if (!choice.variation) return choice.default_size;
  return choice.default_size -
         (int64_t)random_draw_below(choice.variation, choice.default_size + choice.may_be_empty);
}

static int64_t read_size(Inference *in, Size *size) {
  if (size->value == DYNAMIC && !size->is_fixed) size->value = get_default_size(in);
  size->is_read = true;
  return size->value;
}

// Growing a size that bounds a loop raises that loop's requirements, so the last round does not
// grow it.
static void require_index(Inference *in, Size *size, int64_t highest) {
  if (size->is_fixed || highest == INT64_MAX || (size->is_read && in->is_last_round)) return;
  size->value = MAX(size->value, MAX(highest + 1, 0));
}

static void require_equal(Inference *in, Size *a, Size *b) {
  if (a->is_fixed && b->is_fixed) return;
  Size *fixed = a->is_fixed ? a : b->is_fixed ? b : nullptr;
  if (fixed && fixed->value == DYNAMIC) return;
  int64_t value = fixed ? fixed->value : MAX(a->value, b->value);
  a->value = b->value = value == DYNAMIC ? get_default_size(in) : value;
  if (fixed && !fixed->is_read) a->is_fixed = b->is_fixed = true;
}

static void require_same_shape(Inference *in, Value *a, Value *b) {
  for (int d = 0; type_get_rank(a->type) == type_get_rank(b->type) && d < type_get_rank(a->type);
       d++)
    require_equal(in, &get_sizes(in, a)[d], &get_sizes(in, b)[d]);
}

static void unify_sizes(Inference *in, Values from, Values to) {
  for (int i = 0; i < MIN(from.count, to.count); i++)
    if (type_get_rank(from.items[i]->type) == type_get_rank(to.items[i]->type))
      *get_fact(in, to.items[i]) = *get_fact(in, from.items[i]);
}

static Interval get_map_range(Inference *in, AppliedMap applied, int result) {
  Interval inputs[applied.operands.count + 1];
  FOR_EACH (operand, applied.operands) inputs[operand_index] = get_range(in, operand);
  return expr_get_interval(applied.map->results.items[result], applied.map->num_dims, inputs);
}

static Interval get_extremum(Interval a, Interval b, bool is_max) {
  return is_max ? make_interval(MAX(a.low, b.low), MAX(a.high, b.high))
                : make_interval(MIN(a.low, b.low), MIN(a.high, b.high));
}

static Interval get_bound_range(Inference *in, AppliedMap applied, bool is_max) {
  Interval bound = get_map_range(in, applied, 0);
  for (int i = 1; i < applied.map->results.count; i++)
    bound = get_extremum(bound, get_map_range(in, applied, i), is_max);
  return bound;
}

static Interval get_mixed_range(Inference *in, Mixed mixed) {
  return mixed.value ? get_range(in, mixed.value) : make_interval(mixed.constant, mixed.constant);
}

static Interval add_ranges(Interval a, int64_t b) {
  return interval_combine(EXPR_ADD, a, make_interval(b, b));
}

// Returns false if the loop never runs.
static bool bind_induction(Inference *in, Value *induction, Interval lower, Interval upper,
                           int64_t step) {
  if (lower.low >= upper.high) return false;
  int64_t last = add_ranges(upper, -1).high;
  if (step > 1 && lower.low == lower.high && last != INT64_MAX)
    last -= (int64_t)(((uint64_t)last - lower.low) % step);
  get_fact(in, induction)->range = make_interval(lower.low, last);
  return true;
}

static bool enter_affine_parallel(Inference *in, Op *op) {
  FOR_EACH (step, op_get_ints(op, "steps"))
    if (!bind_induction(in, op_get_body(op)->args.items[step_index],
                        get_bound_range(in, affine_parallel_get_lower(op, step_index), true),
                        get_bound_range(in, affine_parallel_get_upper(op, step_index), false),
                        step))
      return false;
  return true;
}

// Returns false if the op's regions never run.
static bool enter_loop(Inference *in, Op *op) {
  if (op_is(op, &affine_parallel)) return enter_affine_parallel(in, op);
  bool is_scf = op_is(op, &scf_for) || op_is(op, &scf_parallel) || op_is(op, &scf_forall);
  if (!is_scf && !op_is(op, &affine_for)) return true;
  Values arguments = op_get_body(op)->args;
  FOR_EACH (result, op->results) {
    if (!type_is_shaped(result->type) || op_is(op, &scf_parallel)) continue;
    Size *sizes = get_fact(in, result)->sizes =
        get_sizes(in, loop_get_inits(op).items[result_index]);
    get_fact(in, arguments.items[arguments.count - op->results.count + result_index])->sizes =
        sizes;
  }
  if (!is_scf)
    return bind_induction(
        in, loop_get_induction(op), get_bound_range(in, affine_for_get_lower(op), true),
        get_bound_range(in, affine_for_get_upper(op), false), affine_for_get_step(op));
  LoopRanges ranges = scf_get_loop_ranges(op);
  FOR_EACH (lower, ranges.lower) {
    Interval step = get_mixed_range(in, ranges.step.items[lower_index]);
    if (!bind_induction(in, arguments.items[lower_index], get_mixed_range(in, lower),
                        get_mixed_range(in, ranges.upper.items[lower_index]),
                        step.low == step.high ? step.low : 1))
      return false;
  }
  return true;
}

static Interval get_integer_range(Inference *in, Op *op) {
  int64_t constant = 0;
  if (value_get_int(op_get_result(op), &constant)) return make_interval(constant, constant);
  if (op_is(op, &affine_apply) || op_is(op, &affine_min) || op_is(op, &affine_max))
    return get_bound_range(in, (AppliedMap){op_get_attr(op, "map")->map, op->operands},
                           op_is(op, &affine_max));
  if (!op->operands.count) return ANY_INTEGER;
  Interval a = get_range(in, op_get_operand(op, 0)), b = get_range(in, LAST(op->operands));
  if (op_is(op, &memref_dim) || op_is(op, &tensor_dim)) {
    if (b.low != b.high || b.low < 0 || b.low >= type_get_rank(op_get_operand(op, 0)->type))
      return ANY_INTEGER;
    int64_t size = read_size(in, &get_sizes(in, op_get_operand(op, 0))[b.low]);
    return size == DYNAMIC ? ANY_INTEGER : make_interval(size, size);
  }
  if (op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui) || op_is(op, &arith_extsi) ||
      op_is(op, &arith_extui) || op_is(op, &arith_trunci))
    return a;
  if (op_is(op, &arith_subi))
    return interval_combine(EXPR_ADD, a, interval_combine(EXPR_MUL, b, make_interval(-1, -1)));
  if (op_is(op, &arith_addi)) return interval_combine(EXPR_ADD, a, b);
  if (op_is(op, &arith_muli)) return interval_combine(EXPR_MUL, a, b);
  if (op_is(op, &arith_minsi) || op_is(op, &arith_minui)) return get_extremum(a, b, false);
  if (op_is(op, &arith_maxsi) || op_is(op, &arith_maxui)) return get_extremum(a, b, true);
  if (op_is(op, &arith_select)) {
    a = get_range(in, op_get_operand(op, 1));
    return make_interval(MIN(a.low, b.low), MAX(a.high, b.high));
  }
  if (b.low <= 0) return ANY_INTEGER;
  if (op_is(op, &arith_remsi) || op_is(op, &arith_remui)) return interval_combine(EXPR_MOD, a, b);
  if (op_is(op, &arith_ceildivsi) || op_is(op, &arith_ceildivui))
    return interval_combine(EXPR_CEILDIV, a, b);
  bool divides = op_is(op, &arith_divsi) || op_is(op, &arith_divui) || op_is(op, &arith_floordivsi);
  return divides ? interval_combine(EXPR_FLOORDIV, a, b) : ANY_INTEGER;
}

// `accessed` is the element or the vector that an access reads or writes.
static void require_access(Inference *in, Value *array, int dim, Interval index, Type *accessed) {
  int vector_dim = dim - type_get_rank(array->type) + type_get_rank(accessed);
  bool has_lanes =
      accessed != array->type->element && vector_dim >= 0 && vector_dim < type_get_rank(accessed);
  require_index(in, &get_sizes(in, array)[dim],
                add_ranges(index, has_lanes ? accessed->shape.items[vector_dim] - 1 : 0).high);
}

static void visit_transfer(Inference *in, const Transfer *transfer) {
  FOR_EACH (index, transfer->indices) {
    int lanes = INDEX_OF(transfer->map->results, expr_get_dim(transfer->map->ctx, index_index));
    int64_t beyond = lanes < 0 || !transfer->in_bounds.items[lanes]
                         ? 0
                         : transfer->vector->type->shape.items[lanes] - 1;
    require_index(in, &get_sizes(in, transfer->base)[index_index],
                  add_ranges(get_range(in, index), beyond).high);
  }
}

static void visit_access(Inference *in, Op *op) {
  AffineAccess access;
  Transfer transfer;
  bool is_store = op_is(op, &memref_store) || op_is(op, &vector_store) ||
                  op_is(op, &tensor_insert) || op_is(op, &memref_atomic_rmw);
  if (affine_get_access(op, &access)) {
    for (int d = 0; d < access.index.map->results.count; d++)
      require_access(in, access.memref, d, get_map_range(in, access.index, d), access.value->type);
  } else if (transfer_of(op, &transfer)) {
    visit_transfer(in, &transfer);
  } else if (is_store || op_is(op, &memref_load) || op_is(op, &vector_load) ||
             op_is(op, &tensor_extract)) {
    FOR_EACH (index, DROP(op->operands, is_store + 1))
      require_access(in, op_get_operand(op, is_store), index_index, get_range(in, index),
                     (is_store ? op_get_operand(op, 0) : op_get_result(op))->type);
  }
}

// A size that the program computes follows others, and must not pin them: so it counts as read.
static void set_computed(Size *size, Interval range) {
  if (range.low == range.high) *size = (Size){range.low, true, true};
}

static void require_size(Inference *in, Size *size, Interval range) {
  if (range.low == range.high && range.low >= 0)
    require_equal(in, size, &(Size){range.low, true, true});
}

static void visit_slice(Inference *in, Op *op, Value *whole, Value *part) {
  Mixeds offsets = op_get_mixed(op, "offsets", "static_offsets"),
         strides = op_get_mixed(op, "strides", "static_strides");
  Mixeds sizes = op_get_mixed(op, "sizes", "static_sizes");
  FOR_EACH (mixed, sizes) {
    Interval size = get_mixed_range(in, mixed);
    Interval reach = interval_combine(EXPR_MUL, add_ranges(size, -1),
                                      get_mixed_range(in, strides.items[mixed_index]));
    require_index(
        in, &get_sizes(in, whole)[mixed_index],
        interval_combine(EXPR_ADD, get_mixed_range(in, offsets.items[mixed_index]), reach).high);
    if (type_get_rank(part->type) != sizes.count || size.low != size.high) continue;
    if (part->op == op) set_computed(&get_sizes(in, part)[mixed_index], size);
    require_size(in, &get_sizes(in, part)[mixed_index], size);
  }
}

static void visit_structured(Inference *in, Op *op, const Structured *structured) {
  int count = structured->is_reduction.count;
  Size **loops = ARENA_NEW(&in->arena, Size *, count + 1);
  Interval *ranges = ARENA_NEW(&in->arena, Interval, count + 1);
  // The first pass finds the size that determines each loop, and the second propagates it.
  for (int sweep = 0; sweep < 2; sweep++)
    FOR_EACH (map, structured->maps)
      FOR_EACH (expr, map->results) {
        if (expr->kind != EXPR_DIM) continue;
        Size *size = &get_sizes(in, op_get_operand(op, map_index))[expr_index],
             **loop = &loops[expr->value];
        if (sweep)
          require_equal(in, size, *loop);
        else if (!*loop || (*loop)->value == DYNAMIC ||
                 (size->value != DYNAMIC && !(*loop)->is_fixed &&
                  (size->is_fixed || size->value > (*loop)->value)))
          *loop = size;
      }
  for (int i = 0; i < count; i++)
    ranges[i] =
        loops[i] && loops[i]->value > 0 ? make_interval(0, loops[i]->value - 1) : ANY_INTEGER;
  FOR_EACH (map, structured->maps)
    FOR_EACH (expr, map->results)
      if (expr->kind != EXPR_DIM)
        require_index(in, &get_sizes(in, op_get_operand(op, map_index))[expr_index],
                      expr_get_interval(expr, count, ranges).high);
  unify_sizes(in, structured->inits, op->results);
}

static void visit_expansion(Inference *in, Op *op) {
  Mixeds sizes = op_get_mixed(op, "output_shape", "static_output_shape");
  FOR_EACH (group, op_get_attr(op, "reassociation")->elements) {
    Interval product = make_interval(1, 1);
    FOR_EACH (dim, attr_read_ints(group)) {
      Interval size = get_mixed_range(in, sizes.items[dim]);
      set_computed(&get_sizes(in, op_get_result(op))[dim], size);
      product = interval_combine(EXPR_MUL, product, size);
    }
    require_size(in, &get_sizes(in, op_get_operand(op, 0))[group_index], product);
  }
}

static void visit_pad(Inference *in, Op *op) {
  Mixeds low = op_get_mixed(op, "low", "static_low"),
         high = op_get_mixed(op, "high", "static_high");
  FOR_EACH (padded, op_get_result(op)->type->shape) {
    Interval added = interval_combine(EXPR_ADD, get_mixed_range(in, low.items[padded_index]),
                                      get_mixed_range(in, high.items[padded_index]));
    Size *source = &get_sizes(in, op_get_operand(op, 0))[padded_index];
    if (padded != DYNAMIC)
      require_size(in, source,
                   add_ranges(interval_combine(EXPR_MUL, added, make_interval(-1, -1)), padded));
    else if (read_size(in, source) != DYNAMIC)
      set_computed(&get_sizes(in, op_get_result(op))[padded_index],
                   add_ranges(added, source->value));
  }
}

static void visit_regions(Inference *in, Op *parent);

static void visit_call(Inference *in, Op *op) {
  Op *callee = symbol_resolve(op, op_get_attr(op, "callee"), &in->symbols);
  if (!op_get_body(callee) || in->depth == MAX_CALL_DEPTH) return;
  unify_sizes(in, op->operands, op_get_body(callee)->args);
  in->depth++;
  visit_regions(in, callee);
  in->depth--;
  if (op_is(op_get_body(callee)->last, &func_return))
    unify_sizes(in, op_get_body(callee)->last->operands, op->results);
}

static void visit_shapes(Inference *in, Op *op) {
  Structured structured;
  if (get_structured(op, &structured)) {
    visit_structured(in, op, &structured);
  } else if (op_is(op, &memref_expand_shape) || op_is(op, &tensor_expand_shape)) {
    visit_expansion(in, op);
  } else if (op_is(op, &tensor_pad)) {
    visit_pad(in, op);
  } else if (op_is(op, &memref_subview) || op_is(op, &tensor_extract_slice)) {
    visit_slice(in, op, op_get_operand(op, 0), op_get_result(op));
  } else if (op_is(op, &tensor_insert_slice) || op_is(op, &tensor_parallel_insert_slice)) {
    visit_slice(in, op, op_get_operand(op, 1), op_get_operand(op, 0));
    unify_sizes(in, DROP(op->operands, 1), op->results);
  } else if (op_is(op, &tensor_insert) || op_is(op, &vector_transfer_write)) {
    unify_sizes(in, DROP(op->operands, 1), op->results);
  } else if (op_is(op, &memref_copy) || op_is(op, &linalg_softmax) ||
             op_is(op, &bufferization_materialize_in_destination)) {
    require_same_shape(in, op_get_operand(op, 0), op_get_operand(op, 1));
    unify_sizes(in, op->operands, op->results);
  } else if (op_is(op, &memref_alloc) || op_is(op, &memref_alloca) || op_is(op, &tensor_empty)) {
    Value *const *next = op->operands.items;
    FOR_EACH (size, op_get_result(op)->type->shape)
      if (size == DYNAMIC)
        set_computed(&get_sizes(in, op_get_result(op))[size_index], get_range(in, *next++));
  } else if (op_is(op, &memref_cast) || op_is(op, &tensor_cast) ||
             op_is(op, &bufferization_to_tensor) || op_is(op, &bufferization_to_buffer) ||
             op_is(op, &memref_assume_alignment) || op_is(op, &memref_memory_space_cast)) {
    require_same_shape(in, op_get_operand(op, 0), op_get_result(op));
    unify_sizes(in, op->operands, op->results);
  } else if (op_has(op, TRAIT_ELEMENTWISE) && op->results.count &&
             op_get_result(op)->type->kind == TYPE_TENSOR) {
    FOR_EACH (operand, op->operands) require_same_shape(in, operand, LAST(op->operands));
    unify_sizes(in, DROP(op->operands, op->operands.count - 1), op->results);
  }
}

static void visit_regions(Inference *in, Op *parent) {
  FOR_EACH (region, parent->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (op, block) {
        if (++in->visited > MAX_OPS_VISITED) return;
        if (op->results.count == 1 && type_is_int_or_index(op_get_result(op)->type))
          get_fact(in, op_get_result(op))->range = get_integer_range(in, op);
        if (op_is(op, &func_call)) visit_call(in, op);
        visit_access(in, op);
        visit_shapes(in, op);
        if (enter_loop(in, op)) visit_regions(in, op);
      }
}

void infer_sizes(Op *function, Data arguments, SizeChoice choice) {
  Inference in = {.choice = choice};
  Values parameters = op_get_body(function)->args;
  bool has_open_size = false;
  FOR_EACH (parameter, parameters) {
    const Datum *argument = &arguments.items[parameter_index];
    Size *sizes = get_fact(&in, parameter)->sizes = new_sizes(&in, datum_get_shape(argument), true);
    has_open_size |= CONTAINS(datum_get_shape(argument), DYNAMIC);
    for (int d = 0; choice.is_minimum && d < argument->rank; d++)
      if (!sizes[d].is_fixed) sizes[d].value = get_default_size(&in);
    if (type_is_int_or_index(parameter->type))
      get_fact(&in, parameter)->range =
          make_interval(datum_get(argument, 0), datum_get(argument, 0));
  }
  for (int round = 1; has_open_size && round <= ROUNDS; round++) {
    in.is_last_round = round == ROUNDS;
    in.visited = 0;
    visit_regions(&in, function);
  }
  FOR_EACH (parameter, parameters)
    for (int d = 0; d < arguments.items[parameter_index].rank; d++)
      arguments.items[parameter_index].sizes[d] = read_size(&in, &get_sizes(&in, parameter)[d]);
  map_free(&in.facts);
  map_free(&in.symbols);
  arena_free(&in.arena);
}

bool may_be_size(Value *value) {
  SCOPED ValueVec pending = {};
  SCOPED_MAP seen = {};
  vec_push(&pending, value);
  while (pending.count) {
    Value *next = vec_pop(&pending);
    FOR_USES (use, next) {
      Op *user = use->user;
      bool is_stored = !use->index && (op_is(user, &memref_store) || op_is(user, &affine_store));
      if (is_stored || op_is(user, &func_return) || op_is(user, &vector_print) ||
          op_is(user, &scf_if))
        continue;
      if (!user->def->evaluate && !op_is(user, &affine_apply)) return true;
      FOR_EACH (result, user->results)
        if (!type_is_float(result->type) && map_add(&seen, result)) vec_push(&pending, result);
    }
  }
  return false;
}
