// The cost model, which chooses the loop to vectorize and how many vectors to interleave. A loop
// iteration costs the greater of its ops' reciprocal throughputs and its longest recurrence.
#include "passes/codegen/address.h"
#include "passes/irregular/nest.h"
#include <math.h>

typedef struct {
  Nest *nest;
  const Uniformity *uniformity; // null for scalar code
  int lanes;                    // of all interleaved vectors together
  PackedBlockVec packed;
  int mask_depth;
} CostModel;

static bool depends_on_load(Value *value, int depth) {
  if (!value->op) return value->index > 0 && op_has(block_get_parent(value->block), TRAIT_LOOP);
  if (!op_has(value->op, TRAIT_PURE | TRAIT_MAY_TRAP) && !op_is(value->op, &memref_dim))
    return op_find_enclosing(value->op, &affine_for) || op_find_enclosing(value->op, &scf_while);
  FOR_EACH (operand, value->op->operands)
    if (depth && depends_on_load(operand, depth - 1)) return true;
  return false;
}

double estimate_trip_count(Op *loop) {
  if (!op_is(loop, &affine_for)) return DATA_DEPENDENT_TRIPS;
  if (affine_for_get_trip_count(loop) != DYNAMIC) return (double)affine_for_get_trip_count(loop);
  SCOPED_RANGES ranges = {};
  ValueRange range = get_value_range(&ranges, loop_get_induction(loop));
  double extent = ((double)range.max - (double)range.min + 1) / (double)affine_for_get_step(loop);
  bool is_affine = true;
  if (op_get_attr(loop, CHUNK)) return (double)op_get_int(loop, CHUNK);
  FOR_EACH (operand, SLICE(loop->operands, 0, loop->operands.count - loop->results.count)) {
    if (depends_on_load(operand, 4)) return MIN(extent, DATA_DEPENDENT_TRIPS);
    is_affine &= !operand->op;
  }
  // Bounds that are not affine usually grow geometrically.
  return extent > INT32_MAX / 2 ? DYNAMIC_TRIPS : is_affine ? extent / 2 : sqrt(extent);
}

static bool is_division(Op *op) {
  return op_is(op, &arith_divf) || op_is(op, &math_sqrt) || op_is(op, &math_rsqrt);
}

bool is_cheap_op(Op *op) {
  return !is_division(op) && !is_math_function(op) && !op_has(op, TRAIT_MAY_TRAP);
}

static bool is_vector(const CostModel *m, Value *value) {
  return m->uniformity && get_lane_stride(m->uniformity, value) == VARYING;
}

static double count_registers(const CostModel *m, Type *element) {
  int64_t bytes = type_is_bool(element) ? 4 : type_get_storage_size(element);
  return ceil((double)(bytes * m->lanes) / m->nest->target->vector_bytes);
}

static bool is_packed(const CostModel *m, Value *memref) {
  FOR_EACH (block, m->packed)
    if (block.memref == memref) return true;
  return is_vector(m, memref);
}

static bool is_gather(const CostModel *m, Op *op) {
  SCOPED IntVec strides = {};
  return m->uniformity && affine_count_addresses(op) &&
         !get_map_strides(m->uniformity, affine_get_address(op, 0).index, &strides);
}

static double estimate_access(const CostModel *m, Op *op, AffineAccess access) {
  double scalar = access.is_store ? HUNDREDTHS(m->nest, store_throughput)
                                  : HUNDREDTHS(m->nest, load_throughput);
  if (!m->uniformity) return scalar;
  double registers = count_registers(m, access.value->type);
  if (is_packed(m, access.memref)) return scalar * registers;
  SCOPED IntVec strides = {}, layout = {};
  int64_t offset, distance = 0;
  SCOPED_RANGES ranges = {};
  TableLookup lookup = has_permutes(m->nest) && !m->mask_depth
                           ? match_table_lookup(m->uniformity, &ranges, op, m->lanes)
                           : (TableLookup){};
  if (lookup.column)
    return registers *
           (HUNDREDTHS(m->nest, load_throughput) + HUNDREDTHS(m->nest, shuffle_throughput)) *
           ceil((double)lookup.size / (access.value->type->width == 8 ? 16 : 8));
  if (!get_map_strides(m->uniformity, access.index, &strides))
    return m->lanes * HUNDREDTHS(m->nest, gathered_lane_throughput) + (m->mask_depth ? 2 : 0);
  type_get_strides(access.memref->type, &layout, &offset);
  FOR_EACH (stride, strides)
    if (stride)
      distance =
          size_add(distance, size_mul(stride, layout.count ? layout.items[stride_index] : DYNAMIC));
  if (!distance) return scalar;
  if (distance == 1) return (scalar + (m->mask_depth && access.is_store)) * registers;
  if (distance >= -1 && distance <= MAX_INTERLEAVED)
    return (scalar + HUNDREDTHS(m->nest, shuffle_throughput) * MAX((double)distance, 1)) *
           registers;
  return m->lanes * (scalar + HUNDREDTHS(m->nest, shuffle_throughput) / 2);
}

static double estimate_elementwise(const CostModel *m, Op *op) {
  Type *widest = op_get_result(op)->type;
  FOR_EACH (operand, op->operands)
    if (operand->type->width > widest->width) widest = operand->type;
  double cost = is_division(op)              ? HUNDREDTHS(m->nest, divide_throughput)
                : is_math_function(op)       ? HUNDREDTHS(m->nest, math_function_throughput)
                : is_variable_division(op)   ? HUNDREDTHS(m->nest, integer_divide_throughput)
                : op_has(op, TRAIT_MAY_TRAP) ? 4 * HUNDREDTHS(m->nest, simple_throughput)
                : type_is_float(widest)      ? HUNDREDTHS(m->nest, float_throughput)
                                             : HUNDREDTHS(m->nest, simple_throughput);
  bool is_index_cast = op_is(op, &arith_index_cast) || op_is(op, &arith_index_castui);
  bool is_resize = op_is(op, &arith_extsi) || op_is(op, &arith_extui) || op_is(op, &arith_trunci) ||
                   is_index_cast;
  if (!is_vector(m, op_get_result(op))) return is_resize ? 0 : cost;
  if (is_math_function(op))
    return cost * (count_registers(m, widest) + (count_registers(m, widest) < 2 ? 0.3 : 0));
  if (is_index_cast && op_get_result(op)->type->kind == TYPE_INDEX) return 0;
  if (is_variable_division(op) || (op_has(op, TRAIT_MAY_TRAP) && widest->width == 64))
    return (cost + 2 * HUNDREDTHS(m->nest, shuffle_throughput)) * m->lanes;
  bool is_emulated = op_is(op, &math_ctpop) || op_is(op, &arith_mului_extended) ||
                     (op_is(op, &arith_muli) && widest->width == 64);
  return (is_resize     ? HUNDREDTHS(m->nest, shuffle_throughput)
          : is_emulated ? 6 * cost
                        : cost) *
         count_registers(m, widest);
}

static double get_latency(const CostModel *m, Op *op) {
  if (affine_count_addresses(op))
    return is_gather(m, op) ? CYCLES(m->nest, gather_latency) : CYCLES(m->nest, load_latency);
  if (is_math_function(op)) return CYCLES(m->nest, math_function_latency);
  if (is_division(op) || is_variable_division(op)) return CYCLES(m->nest, divide_latency);
  if (op_is(op, &arith_mului_extended)) return 3 * CYCLES(m->nest, multiply_latency);
  bool is_slow = op_is(op, &arith_muli) || op_is(op, &arith_cmpf) ||
                 (op->results.count && type_is_float(op_get_result(op)->type));
  return is_slow && !op_is(op, &arith_select) ? CYCLES(m->nest, multiply_latency)
                                              : CYCLES(m->nest, integer_latency);
}

static void set_ready_time(Map *times, Values values, int64_t time) {
  FOR_EACH (value, values) map_set(times, value, INT_TO_POINTER(time));
}

static int64_t get_ready_time(const Map *times, Values values) {
  int64_t time = 0;
  FOR_EACH (value, values) time = MAX(time, POINTER_TO_INT(map_get(times, value)));
  return time;
}

// The longest path from the values that `loop` carries to those that it yields.
static double estimate_recurrence(const CostModel *m, Op *loop) {
  SCOPED_MAP times = {}; // value -> 1 + cycles after the iteration starts; 0 if off the recurrence
  SCOPED OpVec ops = {};
  set_ready_time(&times, DROP(op_get_body(loop)->args, op_is(loop, &affine_for)), 1);
  collect_postorder(loop, nullptr, &ops);
  FOR_EACH (op, ops) {
    int64_t time = get_ready_time(&times, op->operands);
    if (op == loop) break;
    if (op_is(op, &scf_condition) && op_get_parent(op) == loop)
      FOR_EACH (argument, op_get_block(loop, 1)->args)
        set_ready_time(&times, VALUES(argument),
                       get_ready_time(&times, VALUES(op_get_operand(op, argument_index + 1))));
    FOR_EACH (region, op->regions)
      if (region->first) time = MAX(time, get_ready_time(&times, region->first->last->operands));
    if (time) set_ready_time(&times, op->results, time + (int64_t)get_latency(m, op));
  }
  Op *yield = LAST(loop->regions)->first->last;
  return (double)MAX(get_ready_time(&times, yield->operands) - 1, 0);
}

// The longest chain of vector ops in the body of `loop`, with the short loops that are unrolled.
static double estimate_critical_path(const CostModel *m, Op *loop) {
  SCOPED_MAP times = {};
  double longest = 0;
  FOR_OPS (op, op_get_body(loop)) {
    bool is_unrolled = op_is(op, &affine_for) && is_short_loop(op);
    if (!op->results.count || !is_vector(m, op->results.items[0]) ||
        (!is_unrolled && !op_has(op, TRAIT_ELEMENTWISE)))
      continue;
    double time =
        (double)get_ready_time(&times, op->operands) +
        (is_unrolled ? estimate_trip_count(op) * estimate_recurrence(m, op) : get_latency(m, op));
    set_ready_time(&times, op->results, (int64_t)time);
    longest = MAX(longest, time);
  }
  return longest;
}

static double estimate_block(CostModel *m, Block *block);

static double estimate_regions(CostModel *m, Op *op) {
  double cost = 0;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region) cost += estimate_block(m, block);
  return cost;
}

// A load and a store for each register of carried values that does not fit.
static double estimate_spills(const CostModel *m, Op *loop) {
  double registers = 0;
  FOR_EACH (carried, op_get_body(loop)->args)
    registers += is_vector(m, carried) ? count_registers(m, carried->type) : 0;
  return MAX(registers + 4 - m->nest->target->vector_registers, 0) *
         (HUNDREDTHS(m->nest, load_throughput) + HUNDREDTHS(m->nest, store_throughput));
}

// Of a loop that is not itself vectorized.
static double estimate_sequential_loop(CostModel *m, Op *loop) {
  bool is_divergent = m->uniformity && get_control_kind(m->uniformity, loop) == CONTROL_DIVERGENT;
  bool is_counted = op_is(loop, &affine_for);
  double trips = estimate_trip_count(loop);
  m->mask_depth += is_divergent;
  double iteration = estimate_regions(m, loop) + estimate_spills(m, loop);
  m->mask_depth -= is_divergent;
  if (is_divergent) {
    SCOPED IntVec strides = {};
    bool is_segment =
        is_counted && !get_map_strides(m->uniformity, affine_for_get_lower(loop), &strides);
    trips *= 1 + (is_segment ? HUNDREDTHS(m->nest, segment_divergence_growth)
                             : HUNDREDTHS(m->nest, divergence_growth)) *
                     log2(m->lanes);
    iteration += (1 + loop->results.count / 2.0) * HUNDREDTHS(m->nest, simple_throughput) *
                 ceil(m->lanes / 8.0);
  }
  if (!is_counted || !is_short_loop(loop)) iteration += HUNDREDTHS(m->nest, iteration_throughput);
  double exit = is_counted && affine_for_get_trip_count(loop) != DYNAMIC
                    ? 0
                    : CYCLES(m->nest, misprediction_latency) * (is_divergent ? 3 : 0.5);
  return MAX(trips * iteration,
             trips * estimate_recurrence(m, loop) - CYCLES(m->nest, out_of_order_cycles)) +
         exit;
}

static double estimate_conditional(CostModel *m, Op *op) {
  bool is_divergent = m->uniformity && get_control_kind(m->uniformity, op) == CONTROL_DIVERGENT;
  m->mask_depth += is_divergent;
  double cost = estimate_regions(m, op);
  m->mask_depth -= is_divergent;
  if (is_divergent)
    return cost +
           (2 + op->results.count) * HUNDREDTHS(m->nest, simple_throughput) * ceil(m->lanes / 8.0);
  bool is_data_dependent = depends_on_load(op_get_operand(op, 0), 8);
  return cost / 2 + HUNDREDTHS(m->nest, simple_throughput) +
         (is_data_dependent
              ? HUNDREDTHS(m->nest, misprediction_rate) * CYCLES(m->nest, misprediction_latency)
              : 0);
}

static double estimate_op(CostModel *m, Op *op) {
  AffineAccess access;
  if (op_get_attr(op, UNLIKELY) || op_has(op, TRAIT_TERMINATOR | TRAIT_CONSTANT)) return 0;
  if (affine_get_access(op, &access)) return estimate_access(m, op, access);
  if (op_has(op, TRAIT_ELEMENTWISE)) return estimate_elementwise(m, op);
  if (op_is(op, &scf_if)) return estimate_conditional(m, op);
  if (op_is(op, &affine_for) && !m->uniformity) return plan_loop(m->nest, op).cycles;
  if (op_is(op, &affine_for) || op_is(op, &scf_while)) return estimate_sequential_loop(m, op);
  if (op_is(op, &weft_assert) || op_is_allocation(op))
    return HUNDREDTHS(m->nest, simple_throughput);
  CostModel scalar = {m->nest, .lanes = 1};
  double cost =
      HUNDREDTHS(m->nest, simple_throughput) +
      estimate_regions(&scalar, op) * (op_has(op, TRAIT_LOOP) ? estimate_trip_count(op) : 1);
  bool is_replicated = m->uniformity && (!op->results.count || is_vector(m, op_get_result(op)));
  return is_replicated ? (cost + HUNDREDTHS(m->nest, shuffle_throughput)) * m->lanes : cost;
}

static double estimate_block(CostModel *m, Block *block) {
  double cost = 0;
  FOR_OPS (op, block) cost += estimate_op(m, op);
  return cost;
}

// Of one iteration of the vector loop.
static double estimate_vector_iteration(Nest *nest, const Uniformity *uniformity, int lanes) {
  CostModel m = {nest, uniformity, lanes};
  find_packed_blocks(nest, uniformity, lanes, &m.packed);
  Op *loop = uniformity->loop;
  double cost = estimate_regions(&m, loop) + estimate_spills(&m, loop) +
                HUNDREDTHS(nest, iteration_throughput);
  double bytes = 0;
  FOR_EACH (block, m.packed)
    bytes +=
        (double)(block.element_count * lanes * type_get_storage_size(block.memref->type->element));
  FOR_EACH (block, m.packed)
    cost += (double)block.element_count * (block.copies_in + block.copies_out) *
            count_registers(&m, block.memref->type->element) *
            (HUNDREDTHS(nest, store_throughput) + 4 * HUNDREDTHS(nest, shuffle_throughput));
  // Buffers that exceed the first-level cache slow down every access.
  if (bytes > (double)nest->target->l1_bytes)
    cost *= 1 + HUNDREDTHS(nest, l1_overflow_growth) * log2(bytes / (double)nest->target->l1_bytes);
  // The longer an iteration is, the less of its critical path overlaps with the next.
  cost = MAX(cost, estimate_critical_path(&m, loop) * cost /
                       (cost + CYCLES(nest, scheduler_window_cycles)));
  vec_free(&m.packed);
  return MAX(cost, estimate_recurrence(&m, loop));
}

// As many as fill a register with the narrowest type, or four registers with the widest.
static int count_natural_lanes(Nest *nest, const Uniformity *uniformity) {
  int64_t narrowest = 8, widest = 1;
  WALK_LIKELY (op, uniformity->loop) {
    AffineAccess access;
    Value *value = affine_get_access(op, &access) ? access.value
                   : op->results.count            ? op_get_result(op)
                                                  : nullptr;
    if (!value || !type_is_scalar(value->type) || type_is_bool(value->type) ||
        value->type->kind == TYPE_INDEX || are_uniform(uniformity, op->operands))
      continue;
    narrowest = MIN(narrowest, type_get_storage_size(value->type));
    widest = MAX(widest, type_get_storage_size(value->type));
  }
  return (int)(nest->target->vector_bytes / MAX(narrowest, widest / 2));
}

// Interleaved vectors must be one long vector if they are to share a divergent loop, or to overlap
// within a long chain of ops.
static bool needs_one_vector(Nest *nest, const Uniformity *uniformity) {
  if (estimate_critical_path(&(CostModel){nest, uniformity}, uniformity->loop) >
      CYCLES(nest, out_of_order_cycles))
    return true;
  WALK_LIKELY (op, uniformity->loop)
    if (is_math_function(op) || (op != uniformity->loop && op_has(op, TRAIT_LOOP) &&
                                 get_control_kind(uniformity, op) == CONTROL_DIVERGENT))
      return true;
  return false;
}

static LoopPlan plan_vector_loop(Nest *nest, Op *loop, double scalar_iteration) {
  SCOPED_UNIFORMITY uniformity = uniformity_compute(loop, NO_VALUES);
  double trips = estimate_trip_count(loop);
  int lanes = count_natural_lanes(nest, &uniformity), op_count = op_count_tree(loop);
  while (lanes > trips) lanes /= 2;
  LoopPlan best = {1, 1, INFINITY};
  if (lanes < 2 || !loop_fits_lanes(loop, (Widening){lanes, 1})) return best;
  bool is_static = affine_for_get_trip_count(loop) != DYNAMIC;
  double single = estimate_vector_iteration(nest, &uniformity, lanes);
  bool is_one_vector = needs_one_vector(nest, &uniformity);
  for (int factor = 1; factor <= nest->parameters->max_vectors_in_flight; factor++) {
    double width = lanes * factor;
    if (factor > 1 && (width > trips || width > MAX_MASKED_LANES ||
                       op_count * factor > nest->parameters->max_interleaved_ops))
      break;
    if (factor == 3 && (!is_one_vector || loop->results.count)) continue;
    double scalar_rest = is_static ? fmod(trips, lanes) : (lanes - 1) / 2.0;
    double vector_rest = is_static ? floor(fmod(trips, width) / lanes) : (factor - 1) / 2.0;
    double groups = (trips - scalar_rest - vector_rest * lanes) / width;
    double cycles = groups * estimate_vector_iteration(nest, &uniformity, lanes * factor) +
                    vector_rest * single + MIN(scalar_rest * scalar_iteration, lanes * single) +
                    loop->results.count * 4 * log2(width) +
                    (is_static ? 0 : CYCLES(nest, misprediction_latency));
    // More code must pay for its compile time.
    if (cycles < best.cycles * 0.96)
      best =
          is_one_vector ? (LoopPlan){lanes * factor, 1, cycles} : (LoopPlan){lanes, factor, cycles};
  }
  return best;
}

LoopPlan plan_loop(Nest *nest, Op *loop) {
  CostModel scalar = {nest, .lanes = 1};
  LoopPlan plan = {1, 1, estimate_sequential_loop(&scalar, loop)};
  if (op_get_attr(loop, SCALAR) || !is_reorderable(nest, loop)) return plan;
  LoopPlan vector = plan_vector_loop(nest, loop, plan.cycles / MAX(estimate_trip_count(loop), 1));
  return vector.cycles < plan.cycles ? vector : plan;
}

double estimate_iteration(Nest *nest, Op *loop) {
  CostModel scalar = {nest, .lanes = 1};
  return MAX(estimate_regions(&scalar, loop) + HUNDREDTHS(nest, iteration_throughput),
             estimate_recurrence(&scalar, loop));
}
