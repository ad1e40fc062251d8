// Elementwise ops: on whole registers where GCC or the target supports them, else lane by lane.
// Each attempt returns an empty LoweredValue if it does not apply.
#include "backend/emit/emitter.h"

enum { MAX_OPERANDS = 3 };
typedef SPAN(const LoweredValue) LoweredValues;
#define LOWERED_VALUES(...) SPAN_LITERAL(LoweredValues, LoweredValue, __VA_ARGS__)

static Type *get_int_vector_type(LoweredValue vector, int lane_bytes) {
  return type_with_element(vector.type, type_get_int(vector.type->ctx, 8 * lane_bytes));
}

static LoweredValue as_ints(Emitter *e, LoweredValue vector) {
  return reinterpret_vector(e, vector, get_int_vector_type(vector, vector.lane_bytes));
}

static LoweredValue emit_constant_splat(Emitter *e, LoweredValue ints, int64_t value) {
  Rvalue *lane = new_integer(e, get_unsigned_type(e, ints.lane_bytes), value);
  return vector_from_lanes(e, get_int_vector_type(ints, ints.lane_bytes), ints.lane_bytes,
                           RVALUES(lane));
}

// Short of registers, GCC would rebuild the constant before each use, by three instructions. A
// value that it cannot see through is spilled instead, and becomes a memory operand.
static LoweredValue emit_splat_like(Emitter *e, LoweredValue ints, int64_t value) {
  if (!value || value == -1) return emit_constant_splat(e, ints, value);
  LoweredValue splat = new_vector(e, get_int_vector_type(ints, ints.lane_bytes), ints.lane_bytes);
  intptr_t identity[] = {(intptr_t)e->frame->function, (intptr_t)get_part_type(e, splat), value};
  const void *key = intern_bytes(e->ctx, identity, sizeof identity);
  if (!map_get(&e->made, key)) {
    GccBlock *current = e->frame->block;
    e->frame->block = e->frame->prologue;
    map_set(&e->made, key, emit_opaque_copy(e, emit_constant_splat(e, ints, value).parts.items[0]));
    e->frame->block = current;
  }
  for (int part = 0; part < splat.parts.count; part++)
    splat.parts.items[part] = map_get(&e->made, key);
  return splat;
}

static int64_t get_sign_bit(LoweredValue vector) {
  return (int64_t)(1ULL << (8 * vector.lane_bytes - 1));
}

static LoweredValue apply_operator(Emitter *e, enum gcc_jit_binary_op op, bool is_signed,
                                   LoweredValue a, LoweredValue b) {
  LoweredValue result = new_vector(e, a.type, a.lane_bytes);
  GccType *type = get_part_type(e, a), *operand = type;
  if (is_signed)
    operand =
        register_type(e, get_signed_type(e, a.lane_bytes), a.lane_bytes, register_bytes(e, a));
  FOR_EACH (part, a.parts) {
    Rvalue *other = new_bitcast(e, b.parts.items[part_index], operand);
    result.parts.items[part_index] = assign_temporary(
        e, new_bitcast(e, new_binary(e, op, new_bitcast(e, part, operand), other), type));
  }
  return result;
}
#define BITWISE(op, a, b) apply_operator(e, GCC_JIT_BINARY_OP_BITWISE_##op, false, a, b)

static LoweredValue flip_bits(Emitter *e, LoweredValue vector, int64_t bits) {
  return reinterpret_vector(e, BITWISE(XOR, as_ints(e, vector), emit_splat_like(e, vector, bits)),
                            vector.type);
}

// The operands and the result have equally many registers.
static LoweredValue apply_instruction(Emitter *e, InstructionQuery query, Type *type,
                                      LoweredValues operands) {
  query.from_bytes = operands.items[0].lane_bytes;
  if (!query.to_bytes) query.to_bytes = query.from_bytes;
  LoweredValue result = new_vector(e, type, query.to_bytes);
  query.register_bytes = MAX(register_bytes(e, result), register_bytes(e, operands.items[0]));
  Instruction instruction;
  if (!target_select_instruction(&e->options->target, query, &instruction)) return (LoweredValue){};
  for (int part = 0; part < result.parts.count; part++) {
    Rvalue *registers[MAX_OPERANDS];
    FOR_EACH (operand, operands) registers[operand_index] = operand.parts.items[part];
    Lvalue *local = new_local(e, get_part_type(e, result));
    add_instruction(e, &instruction, local, (Rvalues){registers, operands.count});
    result.parts.items[part] = read_lvalue(e, local);
  }
  return result;
}
#define APPLY(operation, type, ...) \
  apply_instruction(e, (InstructionQuery){operation}, type, LOWERED_VALUES(__VA_ARGS__))

// Converts as many lanes at a time as fit a register on both sides.
static LoweredValue convert_lanes(Emitter *e, VectorOperation operation, LoweredValue source,
                                  Type *type) {
  if (!source.type) return source;
  InstructionQuery query = {operation, .to_bytes = get_default_lane_bytes(type)};
  int lanes = get_lane_count(type);
  int lanes_per_register = e->options->target.vector_bytes / MAX(source.lane_bytes, query.to_bytes);
  SCOPED VEC(LoweredValue) subvectors = {};
  for (int first = 0; first < lanes; first += lanes_per_register) {
    Ints shape = INTS(MIN(lanes_per_register, lanes - first));
    LoweredValue subvector =
        shuffle_strided(e, type_get_vector(shape, source.type->element), &source, first, 1);
    vec_push(&subvectors, apply_instruction(e, query, type_get_vector(shape, type->element),
                                            LOWERED_VALUES(subvector)));
    if (!LAST(subvectors).type) return (LoweredValue){};
  }
  return shuffle_strided(e, type, subvectors.items, 0, 1);
}

static LoweredValue resize_ints(Emitter *e, LoweredValue ints, int lane_bytes, bool is_signed) {
  if (!ints.type) return ints;
  Type *type = get_int_vector_type(ints, lane_bytes);
  if (lane_bytes == ints.lane_bytes) return as_ints(e, ints);
  if (lane_bytes > ints.lane_bytes)
    return convert_lanes(e, is_signed ? VECTOR_SIGN_EXTEND : VECTOR_ZERO_EXTEND, as_ints(e, ints),
                         type);
  LoweredValue narrowed = convert_lanes(e, VECTOR_TRUNCATE, as_ints(e, ints), type);
  if (narrowed.type) return narrowed;
  int ratio = ints.lane_bytes / lane_bytes;
  LoweredValue split = regroup_lanes(
      e, ints, type_get_vector(INTS((int64_t)get_lane_count(type) * ratio), type->element));
  return shuffle_strided(e, type, &split, 0, ratio);
}

LoweredValue resize_mask(Emitter *e, LoweredValue mask, int lane_bytes) {
  if (mask.type->kind != TYPE_VECTOR || !type_is_bool(mask.type->element) ||
      mask.lane_bytes == lane_bytes)
    return mask;
  LoweredValue resized = resize_ints(e, mask, lane_bytes, true);
  if (resized.type) return reinterpret_vector(e, resized, mask.type);
  SCOPED RvalueVec lanes = {};
  for (int i = 0; i < get_lane_count(mask.type); i++) vec_push(&lanes, emit_lane(e, mask, i));
  return vector_from_lanes(e, mask.type, lane_bytes, lanes.span);
}

static LoweredValue compare_ints(Emitter *e, CmpiPredicate predicate, Type *type, LoweredValue a,
                                 LoweredValue b) {
  if (predicate >= CMPI_ULT)
    return compare_ints(e, predicate - CMPI_ULT + CMPI_SLT, type, flip_bits(e, a, get_sign_bit(a)),
                        flip_bits(e, b, get_sign_bit(b)));
  LoweredValue mask = predicate <= CMPI_NE ? APPLY(VECTOR_EQUAL, type, a, b)
                      : predicate == CMPI_SGT || predicate == CMPI_SLE
                          ? APPLY(VECTOR_GREATER, type, a, b)
                          : APPLY(VECTOR_GREATER, type, b, a);
  bool is_inverted = predicate == CMPI_NE || predicate == CMPI_SLE || predicate == CMPI_SGE;
  return mask.type && is_inverted ? flip_bits(e, mask, -1) : mask;
}

static LoweredValue blend_lanes(Emitter *e, LoweredValue mask, LoweredValue if_true,
                                LoweredValue no) {
  mask = resize_mask(e, mask, if_true.lane_bytes);
  no = resize_mask(e, no, if_true.lane_bytes);
  LoweredValue result = APPLY(VECTOR_BLEND, if_true.type, mask, if_true, no);
  if (result.type) return result;
  LoweredValue difference = BITWISE(AND, BITWISE(XOR, as_ints(e, if_true), no), mask);
  return reinterpret_vector(e, BITWISE(XOR, difference, no), if_true.type);
}

// The instruction that gives `a PREDICATE b ? a : b`, with its operands swapped if `*is_swapped`.
static int find_extremum_instruction(Op *comparison, bool *is_swapped) {
  int64_t predicate = op_get_int(comparison, "predicate");
  if (comparison->def == &arith_cmpi)
    return predicate <= CMPI_NE ? -1 : VECTOR_MIN_SIGNED + (int)(predicate - CMPI_SLT) / 2;
  *is_swapped = predicate == CMPF_ULE || predicate == CMPF_UGE;
  if (predicate == CMPF_OLT || predicate == CMPF_ULE) return VECTOR_MIN_FLOAT;
  return predicate == CMPF_OGT || predicate == CMPF_UGE ? VECTOR_MAX_FLOAT : -1;
}

// A select between the two values that its condition compares.
static LoweredValue select_extremum(Emitter *e, Op *op, LoweredValue if_true, LoweredValue no) {
  Op *comparison = op_get_operand(op, 0)->op;
  if (!op_is(comparison, &arith_cmpi) && !op_is(comparison, &arith_cmpf)) return (LoweredValue){};
  bool is_swapped = false;
  int operation = find_extremum_instruction(comparison, &is_swapped);
  if (operation < 0 || !fills_storage(if_true.type->element)) return (LoweredValue){};
  if (values_equal(comparison->operands, VALUES(op_get_operand(op, 2), op_get_operand(op, 1))))
    operation ^= 1; // minimum and maximum come in pairs
  else if (!values_equal(comparison->operands, DROP(op->operands, 1)))
    return (LoweredValue){};
  return is_swapped ? APPLY(operation, if_true.type, no, if_true)
                    : APPLY(operation, if_true.type, if_true, no);
}

static LoweredValue select_ints(Emitter *e, int which, LoweredValue a, LoweredValue b) {
  static const CmpiPredicate predicates[] = {CMPI_SLT, CMPI_SGT, CMPI_ULT, CMPI_UGT};
  LoweredValue result = APPLY(VECTOR_MIN_SIGNED + which, a.type, a, b);
  if (result.type) return result;
  LoweredValue mask =
      compare_ints(e, predicates[which], type_with_element(a.type, type_get_int(e->ctx, 1)), a, b);
  return mask.type ? blend_lanes(e, mask, a, b) : mask;
}

static LoweredValue call_vector_math(Emitter *e, Op *op, LoweredValues operands) {
  LoweredValue first = operands.items[0], result = new_vector(e, first.type, first.lane_bytes);
  int bytes = register_bytes(e, first);
  char abi = target_get_vector_abi(&e->options->target, bytes);
  if (!abi || op->def == &arith_remf || op->def == &math_round ||
      !(e->options->fast_math || op_get_int(op, "fastmath") & FASTMATH_AFN))
    return (LoweredValue){};
  e->gcc.libraries |= LIBRARY_VECTOR_MATH;
  const char *name =
      intern_printf(e->ctx, "_ZGV%cN%d%.*s_%s%s", abi, bytes / first.lane_bytes, operands.count,
                    "vv", get_math_function(op->def), first.lane_bytes == 4 ? "f" : "");
  for (int part = 0; part < result.parts.count; part++) {
    Rvalue *registers[MAX_OPERANDS];
    FOR_EACH (operand, operands) registers[operand_index] = operand.parts.items[part];
    result.parts.items[part] = assign_temporary(
        e, call_library(e, name, get_part_type(e, first), (Rvalues){registers, operands.count}));
  }
  return result;
}

static LoweredValue convert_vector(Emitter *e, const OpDef *def, LoweredValue source, Type *type) {
  int bytes = get_default_lane_bytes(type), int_bytes = MAX(4, bytes);
  bool is_signed = def == &arith_extsi || def == &arith_index_cast || def == &arith_sitofp;
  if (def == &arith_bitcast) return reinterpret_vector(e, source, type);
  if (def == &arith_extf || def == &arith_truncf || def == &weft_convert_f16)
    return convert_lanes(e, VECTOR_FLOAT_TO_FLOAT, source, type);
  if (def == &arith_sitofp || (def == &arith_uitofp && source.lane_bytes < 4))
    return convert_lanes(e, VECTOR_SIGNED_TO_FLOAT,
                         resize_ints(e, source, MAX(4, source.lane_bytes), is_signed), type);
  if (def == &arith_fptosi || (def == &arith_fptoui && bytes < 4))
    return resize_ints(
        e, convert_lanes(e, VECTOR_FLOAT_TO_SIGNED, source, get_int_vector_type(source, int_bytes)),
        bytes, true);
  if (is_signed || def == &arith_extui || def == &arith_trunci || def == &arith_index_castui)
    return resize_ints(e, source, bytes, is_signed);
  return (LoweredValue){};
}

// A value whose low 32 bits are all of `value`, a vector of 64-bit integers; null if there is none.
static Value *find_low_halves(Value *value) {
  Op *op = value->op;
  Scalar constant;
  if (value_get_splat(value, &constant)) return (uint64_t)constant <= UINT32_MAX ? value : nullptr;
  if (op_is(op, &arith_extui))
    return op_get_operand(op, 0)->type->element->width <= 32 ? value : nullptr;
  if (!op || op->operands.count != 2 || !value_get_splat(op_get_operand(op, 1), &constant))
    return nullptr;
  if (op_is(op, &arith_andi) && constant == UINT32_MAX) return op_get_operand(op, 0);
  bool fits = op_is(op, &arith_andi) ? (uint64_t)constant <= UINT32_MAX
                                     : op_is(op, &arith_shrui) && constant >= 32;
  return fits ? value : nullptr;
}

static LoweredValue multiply_ints(Emitter *e, Op *op, LoweredValue a, LoweredValue b) {
  if (a.lane_bytes == 2) return APPLY(VECTOR_MULTIPLY, a.type, a, b);
  Value *x = a.lane_bytes == 8 ? find_low_halves(op_get_operand(op, 0)) : nullptr;
  Value *y = x ? find_low_halves(op_get_operand(op, 1)) : nullptr;
  if (!y) return (LoweredValue){};
  // An outlined function has only the values that it uses itself.
  if (op_get_operand(op, 0)->op->block == op->block) a = get_lowered(e, x);
  if (op_get_operand(op, 1)->op->block == op->block) b = get_lowered(e, y);
  return APPLY(VECTOR_MULTIPLY_HALVES, a.type, a, b);
}

static LoweredValue shift_right(Emitter *e, LoweredValue ints, int bits) {
  return apply_operator(e, GCC_JIT_BINARY_OP_RSHIFT, false, ints,
                        emit_constant_splat(e, ints, bits));
}

// The count of each byte's ones, from a table for 4 bits.
static LoweredValue count_ones_in_bytes(Emitter *e, LoweredValue ints) {
  int byte_count = get_lane_count(ints.type) * ints.lane_bytes;
  if (byte_count % MIN_VECTOR_BYTES) return (LoweredValue){};
  Type *byte_type = type_get_vector(INTS(byte_count), type_get_int(e->ctx, 8));
  SCOPED RvalueVec counts = {};
  for (unsigned i = 0; counts.count < byte_count; i++)
    vec_push(&counts, new_integer(e, get_unsigned_type(e, 1), __builtin_popcount(i % 16)));
  LoweredValue table = vector_from_lanes(e, byte_type, 1, counts.span);
  LoweredValue bytes = reinterpret_vector(e, ints, byte_type),
               nibble = emit_splat_like(e, bytes, 15);
  LoweredValue words =
      reinterpret_vector(e, ints, type_get_vector(INTS(byte_count / 2), type_get_int(e->ctx, 16)));
  LoweredValue shifted = reinterpret_vector(e, shift_right(e, words, 4), byte_type);
  LoweredValue low = APPLY(VECTOR_PERMUTE, byte_type, table, BITWISE(AND, bytes, nibble));
  if (!low.type) return low;
  LoweredValue high = APPLY(VECTOR_PERMUTE, byte_type, table, BITWISE(AND, shifted, nibble));
  return apply_operator(e, GCC_JIT_BINARY_OP_PLUS, false, low, high);
}

static LoweredValue count_ones(Emitter *e, LoweredValue ints) {
  LoweredValue bytes = count_ones_in_bytes(e, ints);
  if (!bytes.type) return bytes;
  if (ints.lane_bytes == 8)
    bytes = APPLY(VECTOR_SUM_DIFFERENCES, bytes.type, bytes, emit_splat_like(e, bytes, 0));
  ints = reinterpret_vector(e, bytes, ints.type);
  if (ints.lane_bytes == 1 || ints.lane_bytes == 8) return ints;
  for (int bits = 8; bits < 8 * ints.lane_bytes; bits *= 2)
    ints = apply_operator(e, GCC_JIT_BINARY_OP_PLUS, false, ints, shift_right(e, ints, bits));
  return BITWISE(AND, ints, emit_splat_like(e, ints, UINT8_MAX));
}

static bool is_last_use(Value *value, Op *op) {
  return value_has_one_use(value) && value->op && value->op->block == op->block &&
         !is_inline_constant(value);
}

// The instruction overwrites one operand, which takes a copy unless that is dead afterwards.
static LoweredValue multiply_add(Emitter *e, Op *op, LoweredValues operands) {
  Type *type = op_get_result(op)->type;
  for (int factor = 0; factor < 2 && is_inline_constant(op_get_operand(op, 2)); factor++)
    if (is_last_use(op_get_operand(op, factor), op))
      return APPLY(VECTOR_FMA_INTO_FACTOR, type, operands.items[factor], operands.items[!factor],
                   operands.items[2]);
  return apply_instruction(e, (InstructionQuery){VECTOR_FMA}, type, operands);
}

// For elements that fill their storage.
static LoweredValue emit_arithmetic(Emitter *e, Op *op, LoweredValues operands) {
  static const struct {
    const OpDef *def;
    VectorOperation operation;
  } instructions[] = {{&math_sqrt, VECTOR_SQRT},
                      {&math_floor, VECTOR_FLOOR},
                      {&math_ceil, VECTOR_CEIL},
                      {&math_trunc, VECTOR_TRUNC},
                      {&math_roundeven, VECTOR_ROUND_EVEN},
                      {&weft_permute, VECTOR_PERMUTE},
                      {&weft_multiply_pairs, VECTOR_MULTIPLY_PAIRS},
                      {&weft_sum_differences, VECTOR_SUM_DIFFERENCES}};
  const OpDef *def = op->def;
  Type *type = op_get_result(op)->type;
  LoweredValue a = operands.items[0], b = LAST(operands);
  enum gcc_jit_binary_op gcc_op;
  bool is_signed;
  if (def == &math_fma || def == &vector_fma) return multiply_add(e, op, operands);
  if (def == &math_ctpop) return count_ones(e, a);
  LoweredValue product = def == &arith_muli ? multiply_ints(e, op, a, b) : (LoweredValue){};
  if (product.type) return product;
  if (find_operator(def, &gcc_op, &is_signed)) {
    // Unused lanes could hold a zero divisor.
    bool may_trap = op_has(op, TRAIT_MAY_TRAP) && !value_get_constant(op_get_operand(op, 1));
    return may_trap ? (LoweredValue){} : apply_operator(e, gcc_op, is_signed, a, b);
  }
  for (int i = 0; i < COUNT_OF(instructions); i++)
    if (instructions[i].def == def)
      return apply_instruction(
          e,
          (InstructionQuery){instructions[i].operation, .to_bytes = get_default_lane_bytes(type)},
          type, operands);
  int extremum = INDEX_OF(
      SPAN_LITERAL(OpDefs, const OpDef *, &arith_minsi, &arith_maxsi, &arith_minui, &arith_maxui),
      def);
  if (extremum >= 0) return select_ints(e, extremum, a, b);
  if (def == &arith_cmpi)
    return compare_ints(e, (CmpiPredicate)op_get_int(op, "predicate"), type, a, b);
  if (def == &arith_cmpf)
    return apply_instruction(
        e, (InstructionQuery){VECTOR_COMPARE_FLOAT, .predicate = (int)op_get_int(op, "predicate")},
        type, operands);
  if (def == &arith_negf) return flip_bits(e, a, get_sign_bit(a));
  if (def == &math_absf)
    return reinterpret_vector(
        e, BITWISE(AND, as_ints(e, a), emit_splat_like(e, a, ~get_sign_bit(a))), type);
  if (get_math_function(def)) return call_vector_math(e, op, operands);
  return fills_storage(type->element) ? convert_vector(e, def, a, type) : (LoweredValue){};
}

// Of the two widths of the masks that `op` combines, the one that a select of its result needs.
static int choose_mask_bytes(Op *op, LoweredValues masks) {
  FOR_USES (use, op_get_result(op))
    if (op_is(use->user, &arith_select) && !use->index &&
        get_default_lane_bytes(op_get_result(use->user)->type) == LAST(masks).lane_bytes)
      return LAST(masks).lane_bytes;
  return masks.items[0].lane_bytes;
}

static LoweredValue emit_mask_op(Emitter *e, Op *op, LoweredValues operands) {
  const OpDef *def = op->def;
  Type *type = op_get_result(op)->type;
  LoweredValue a = operands.items[0];
  enum gcc_jit_binary_op gcc_op;
  bool is_signed;
  if ((def == &arith_andi || def == &arith_ori || def == &arith_xori) &&
      find_operator(def, &gcc_op, &is_signed)) {
    a = resize_mask(e, a, choose_mask_bytes(op, operands));
    return apply_operator(e, gcc_op, false, a, resize_mask(e, LAST(operands), a.lane_bytes));
  }
  if ((def != &arith_extsi && def != &arith_extui) || !fills_storage(type->element))
    return (LoweredValue){};
  LoweredValue ints = as_ints(e, resize_mask(e, a, get_default_lane_bytes(type)));
  return def == &arith_extsi ? ints : BITWISE(AND, ints, emit_splat_like(e, ints, 1));
}

static LoweredValue select_lanes(Emitter *e, Op *op, LoweredValues operands) {
  LoweredValue mask = operands.items[0];
  LoweredValue extremum = select_extremum(e, op, operands.items[1], operands.items[2]);
  if (extremum.type) return extremum;
  // More execution units take a bitwise op than a blend.
  for (int zero = 1; zero <= 2; zero++) {
    Scalar bits;
    LoweredValue other = operands.items[3 - zero];
    if (!value_get_splat(op_get_operand(op, zero), &bits) || bits ||
        type_is_bool(other.type->element))
      continue;
    mask = resize_mask(e, mask, other.lane_bytes);
    if (zero == 1) mask = flip_bits(e, mask, -1);
    return reinterpret_vector(e, BITWISE(AND, as_ints(e, other), mask), other.type);
  }
  return blend_lanes(e, mask, operands.items[1], operands.items[2]);
}

static LoweredValue emit_on_registers(Emitter *e, Op *op, LoweredValues operands) {
  LoweredValue first = operands.items[0];
  if (op->def == &arith_select) return select_lanes(e, op, operands);
  if (type_is_bool(first.type->element)) return emit_mask_op(e, op, operands);
  return fills_storage(first.type->element) ? emit_arithmetic(e, op, operands) : (LoweredValue){};
}

static LoweredValue emit_on_lanes(Emitter *e, Op *op, LoweredValues operands) {
  Type *type = op_get_result(op)->type;
  bool is_vector = type->kind == TYPE_VECTOR;
  SCOPED RvalueVec lanes = {};
  for (int lane = 0; lane < get_lane_count(type); lane++) {
    Rvalue *scalars[MAX_OPERANDS] = {};
    FOR_EACH (operand, operands)
      scalars[operand_index] =
          is_vector ? assign_temporary(e, emit_lane(e, operand, lane)) : operand.parts.items[0];
    Rvalue *result = emit_scalar_op(e, op, scalars);
    if (!result) return (LoweredValue){};
    vec_push(&lanes, assign_temporary(e, result));
  }
  if (!is_vector) return new_single_lowered(e, type, lanes.items[0]);
  return vector_from_lanes(e, type, get_default_lane_bytes(type), lanes.span);
}

static LoweredValue select_whole(Emitter *e, LoweredValues operands) {
  Variable result = new_variable(e, operands.items[1].type);
  set_variable(e, result, operands.items[2]);
  GccBlock *after = begin_if(e, is_nonzero(e, operands.items[0].parts.items[0]));
  set_variable(e, result, operands.items[1]);
  continue_at(e, after);
  return result.lowered;
}

// GCC selects better instructions for a constant shift count, divisor or wide factor.
static LoweredValue get_operand(Emitter *e, Op *op, Value *operand) {
  Type *type = operand->type;
  Scalar constant;
  if (type->kind != TYPE_VECTOR || type_is_float(type->element) || !fills_storage(type->element) ||
      !value_get_splat(operand, &constant) || op_has(op, TRAIT_MAY_TRAP) ||
      op->def == &arith_shli || op->def == &arith_shrsi || op->def == &arith_shrui ||
      (op->def == &arith_muli && type->element->width != 16))
    return get_lowered(e, operand);
  LoweredValue like = {type, .lane_bytes = get_default_lane_bytes(type)};
  return reinterpret_vector(e, emit_splat_like(e, like, constant), type);
}

void emit_elementwise(Emitter *e, Op *op) {
  LoweredValue lowered_values[MAX_OPERANDS], result = {};
  LoweredValues operands = {lowered_values, op->operands.count};
  if (operands.count >= 1 && operands.count <= MAX_OPERANDS && op->results.count == 1) {
    FOR_EACH (operand, op->operands) lowered_values[operand_index] = get_operand(e, op, operand);
    if (lowered_values[0].type->kind == TYPE_VECTOR)
      result = emit_on_registers(e, op, operands);
    else if (op->def == &arith_select)
      result = select_whole(e, operands);
    if (!result.type) result = emit_on_lanes(e, op, operands);
  }
  if (!result.type) return report_unsupported(e, op, "cannot be compiled");
  define_value(e, op_get_result(op), result);
}
