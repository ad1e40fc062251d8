// Lowering the IR's values to GCC's: see LoweredValue.
#include "backend/emit/emitter.h"
#include "backend/runtime/datum.h"

// Beyond this, a vector's straight-line code would take GCC minutes.
enum { MAX_LANES = 1 << 16 };

GccType *get_scalar_type(Emitter *e, Type *scalar) {
  if (scalar->kind == TYPE_F32) return GCC(context_get_type, e->gcc.jit, GCC_JIT_TYPE_FLOAT);
  if (scalar->kind == TYPE_F64) return GCC(context_get_type, e->gcc.jit, GCC_JIT_TYPE_DOUBLE);
  return get_unsigned_type(e, (int)type_get_storage_size(scalar));
}

bool type_is_compilable(Type *type) {
  if (type_is_scalar(type)) return type->width >= 1 && type->width <= 64;
  if (type->kind == TYPE_VECTOR) {
    int64_t lanes = type_count_elements(type);
    return lanes > 0 && lanes <= MAX_LANES && type_is_compilable(type->element);
  }
  if (type->kind != TYPE_MEMREF) return type->kind == TYPE_FUNCTION;
  SCOPED IntVec strides = {};
  int64_t offset;
  return type_is_compilable(type->element) && type_get_rank(type) <= DATUM_MAX_RANK &&
         (!type->layout || type_get_strides(type, &strides, &offset));
}

void append_part_types(Emitter *e, Type *type, GccTypeVec *types) {
  if (type->kind == TYPE_VECTOR) {
    LoweredValue lowered = new_vector(e, type, get_default_lane_bytes(type));
    for (int i = 0; i < lowered.parts.count; i++) vec_push(types, get_part_type(e, lowered));
  } else if (type->unranked) {
    vec_push(types, get_unranked_type(e));
  } else if (type->kind == TYPE_MEMREF) {
    for (int i = 0; i < FIELD_SIZES + 2 * type_get_rank(type); i++)
      vec_push(types, i < FIELD_OFFSET ? e->pointer : e->word);
  } else {
    vec_push(types, type_is_scalar(type) ? get_scalar_type(e, type) : e->pointer);
  }
}

LoweredValue new_lowered(Emitter *e, Type *type, int num_parts) {
  return (LoweredValue){type, {ARENA_NEW(&e->arena, Rvalue *, num_parts), num_parts}};
}

LoweredValue lower_static_parts(Emitter *e, Type *type, GccTypeVec *part_types) {
  append_part_types(e, type, part_types);
  LoweredValue known = new_lowered(e, type, part_types->count);
  return type->kind == TYPE_MEMREF && !type->unranked ? lower_memref(e, type, known.parts) : known;
}

LoweredValue new_single_lowered(Emitter *e, Type *type, Rvalue *part) {
  LoweredValue lowered = new_lowered(e, type, 1);
  lowered.parts.items[0] = part;
  return lowered;
}

LoweredValue take_lowered(Emitter *e, Type *type, Rvalues *parts) {
  LoweredValue lowered;
  if (type->kind == TYPE_VECTOR) {
    lowered = new_vector(e, type, get_default_lane_bytes(type));
    for (int i = 0; i < lowered.parts.count; i++) lowered.parts.items[i] = parts->items[i];
  } else if (type->kind == TYPE_MEMREF && !type->unranked) {
    lowered = lower_memref(e, type, *parts);
  } else {
    lowered = new_single_lowered(e, type, parts->items[0]);
  }
  *parts = DROP(*parts, lowered.parts.count);
  return lowered;
}

void append_parts(Emitter *e, LoweredValue lowered, RvalueVec *parts) {
  vec_append(parts, resize_mask(e, lowered, MASK_LANE_BYTES).parts);
}

Rvalue *new_scalar_constant(Emitter *e, Type *type, Scalar value) {
  GccType *bits = get_unsigned_type(e, (int)type_get_storage_size(type));
  return new_bitcast(e, new_integer(e, bits, (int64_t)scalar_to_unsigned(type, value)),
                     get_scalar_type(e, type));
}

// `value` is null for zeros.
static LoweredValue lower_constant(Emitter *e, Type *type, Attr *value) {
  SCOPED RvalueVec lanes = {};
  if (type->kind == TYPE_MEMREF || type->kind == TYPE_FUNCTION)
    return new_variable(e, type).lowered;
  int count = !value || attr_is_splat(value) ? 1 : get_lane_count(type);
  for (int i = 0; i < count; i++)
    vec_push(&lanes, new_scalar_constant(e, type_get_element_or_self(type),
                                         value ? attr_read_element(value, i) : 0));
  if (type_is_scalar(type)) return new_single_lowered(e, type, lanes.items[0]);
  return vector_from_lanes(e, type, get_default_lane_bytes(type), lanes.span);
}

// Constants are written out where they are used, so that outlined code sees them too.
LoweredValue get_lowered(Emitter *e, Value *value) {
  if (!is_inline_constant(value)) return e->lowered_values[value->id];
  return lower_constant(e, value->type, value_get_constant(value));
}

bool is_inline_constant(Value *value) {
  return op_is(value->op, &arith_constant) || op_is(value->op, &ub_poison) ||
         op_is(value->op, &llvm_mlir_undef);
}

Rvalue *get_scalar(Emitter *e, Value *value) { return get_lowered(e, value).parts.items[0]; }

void define_value(Emitter *e, Value *value, LoweredValue lowered) {
  lowered.type = value->type;
  e->lowered_values[value->id] = lowered;
}

void define_scalar(Emitter *e, Value *value, Rvalue *scalar) {
  define_value(e, value, new_single_lowered(e, value->type, scalar));
}

Variable new_variable(Emitter *e, Type *type) {
  SCOPED GccTypeVec types = {};
  SCOPED RvalueVec parts = {};
  append_part_types(e, type, &types);
  Lvalue **locals = ARENA_NEW(&e->arena, Lvalue *, types.count);
  FOR_EACH (part, types) {
    locals[part_index] = new_local(e, part);
    vec_push(&parts, read_lvalue(e, locals[part_index]));
  }
  Rvalues rest = parts.span;
  return (Variable){take_lowered(e, type, &rest), locals};
}

void set_variable(Emitter *e, Variable variable, LoweredValue lowered) {
  FOR_EACH (part, resize_mask(e, lowered, MASK_LANE_BYTES).parts)
    add_assignment(e, variable.locals[part_index], part);
}

Variables define_variables(Emitter *e, Values values) {
  Variables variables = {ARENA_NEW(&e->arena, Variable, values.count), values.count};
  FOR_EACH (value, values) {
    variables.items[value_index] = new_variable(e, value->type);
    define_value(e, value, variables.items[value_index].lowered);
  }
  return variables;
}

void set_variables(Emitter *e, Variables variables, Values values) {
  SCOPED RvalueVec parts = {};
  FOR_EACH (value, values) append_parts(e, get_lowered(e, value), &parts);
  if (parts.count > 1)
    FOR_EACH (part, parts) parts.items[part_index] = assign_temporary(e, part);
  int next = 0;
  FOR_EACH (variable, variables)
    for (int i = 0; i < variable.lowered.parts.count; i++)
      add_assignment(e, variable.locals[i], parts.items[next++]);
}

static int64_t get_part_size(Emitter *e, Type *type) {
  if (type->kind == TYPE_VECTOR) return e->options->target.vector_bytes;
  return type->unranked ? UNRANKED_BYTES : WORD_BYTES;
}

int64_t get_packed_size(Emitter *e, Types types) {
  int64_t size = 0;
  FOR_EACH (type, types) {
    SCOPED GccTypeVec parts = {};
    append_part_types(e, type, &parts);
    size += parts.count * get_part_size(e, type);
  }
  return size;
}

void pack_value(Emitter *e, LoweredValue lowered, Rvalue *buffer, int64_t *offset) {
  FOR_EACH (part, resize_mask(e, lowered, MASK_LANE_BYTES).parts) {
    if (part) store_at(e, part, buffer, *offset);
    *offset += get_part_size(e, lowered.type);
  }
}

LoweredValue unpack_value(Emitter *e, Type *type, Rvalue *buffer, int64_t *offset) {
  SCOPED GccTypeVec types = {};
  SCOPED RvalueVec parts = {};
  FOR_EACH (known, lower_static_parts(e, type, &types).parts) {
    vec_push(&parts, known ?: load_at(e, types.items[known_index], buffer, *offset));
    *offset += get_part_size(e, type);
  }
  Rvalues rest = parts.span;
  return take_lowered(e, type, &rest);
}
