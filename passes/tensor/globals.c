// ml_program globals as constants or buffers.
//
//   ml_program.global private mutable @g(dense<0> : tensor<4xi32>)   =>   memref.global @g
//   %t = ml_program.global_load @g                                   =>   a copy of the buffer
//
// A load becomes a constant if nothing in the module stores to its global.
#include "ir/dialects/dialects.h"
#include "ir/dialects/ml_program/ml_program.h"
#include "passes/tensor/composite.h"

// Null if no buffer holds every value of the global's type.
static Type *get_buffer_type(Op *global) {
  Type *type = op_get_attr(global, "type")->type;
  if (type_is_scalar(type)) return type_get_memref(NO_INTS, type, nullptr, nullptr);
  if (type->kind != TYPE_TENSOR || !type_has_static_shape(type)) return nullptr;
  return type_get_memref(type->shape, type->element, nullptr, nullptr);
}

static void build_buffer_global(Op *global, Type *type) {
  Builder b = builder_before(global);
  Attr *initial = ml_program_get_initial_value(global);
  if (initial && type_is_scalar(initial->type))
    initial = attr_get_splat(type_get_tensor(NO_INTS, type->element), initial->scalar);
  Op *buffer = BUILD(&b, &memref_global,
                     .attrs = NAMED_ATTRS({"sym_name", op_get_attr(global, "sym_name")},
                                          {"type", attr_get_type(type)}));
  op_set_attr(buffer, "initial_value",
              op_get_attr(global, "value") ? initial : attr_get_unit(b.ctx));
  if (!symbol_is_public(global))
    op_set_attr(buffer, "sym_visibility", op_get_attr(global, "sym_visibility"));
}

static void replace_by_buffer_access(Op *access, Type *type) {
  Builder b = builder_before(access);
  Value *buffer =
      op_get_result(BUILD(&b, &memref_get_global, .results = TYPES(type),
                          .attrs = NAMED_ATTRS({"name", op_get_attr(access, "global")})));
  if (access->results.count) {
    Type *loaded = op_get_result(access)->type;
    Value *value = type_is_scalar(loaded)
                       ? build_load(&b, buffer, NO_VALUES)
                       : build_tensor_copy(
                             &b, build_value(&b, &bufferization_to_tensor, VALUES(buffer), loaded));
    return op_replace(access, VALUES(value));
  }
  if (is_tensor(op_get_operand(access, 0)))
    BUILD(&b, &bufferization_materialize_in_destination,
          .operands = VALUES(op_get_operand(access, 0), buffer),
          .attrs = NAMED_ATTRS({"writable", attr_get_unit(b.ctx)}));
  else
    build_store(&b, op_get_operand(access, 0), buffer, NO_VALUES);
  op_erase(access);
}

static void replace_by_constant(Op *load, Attr *value) {
  Builder b = builder_before(load);
  Value *constant = build_constant(&b, value);
  op_replace(load, VALUES(build_tensor_cast(&b, constant, op_get_result(load)->type)));
}

bool lower_ml_program_globals(Op *root) {
  SCOPED_MAP symbols = {}, stored = {}, buffers = {};
  SCOPED OpVec accesses = {}, globals = {};
  WALK (op, root) {
    if (op->def == &ml_program_global) vec_push(&globals, op);
    if (op->def->verify_symbols == ml_program_global_load.verify_symbols) vec_push(&accesses, op);
    if (op->def == &ml_program_global_store)
      map_add(&stored, symbol_resolve(op, op_get_attr(op, "global"), &symbols));
  }
  FOR_EACH (access, accesses) {
    Op *global = symbol_resolve(access, op_get_attr(access, "global"), &symbols);
    Attr *initial = ml_program_get_initial_value(global);
    if (initial && !map_get(&stored, global)) {
      replace_by_constant(access, initial);
      continue;
    }
    Type *type = get_buffer_type(global);
    if (!type)
      return op_report_error(global, "needs a scalar or a tensor of static shape to be compiled");
    replace_by_buffer_access(access, type);
    map_set(&buffers, global, type);
  }
  FOR_EACH (global, globals) {
    if (map_get(&buffers, global)) build_buffer_global(global, map_get(&buffers, global));
    op_erase(global);
  }
  return true;
}
