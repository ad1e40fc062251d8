// --time-kernels.
//
//   call @kernel(%a) {weft.kernel}    =>    %start = call @nanoTime()
//                                           call @kernel(%a) {weft.kernel}
//                                           (keeps the least time since %start in @weft.profile)
//
// Changes no result.
#include "passes/tensor/profile.h"
#include "ir/dialects/dialects.h"

enum { FIELD_COUNT = sizeof(KernelProfile) / sizeof(int64_t) };
#define FIELD_INDEX(name) (int64_t)(offsetof(KernelProfile, name) / sizeof(int64_t))

// Of one run of `op`; DYNAMIC unless its loops have constant trip counts.
static int64_t count_static_flops(Op *op) {
  int64_t count =
      op->def->evaluate && op->def != &arith_select && type_is_float(op_get_result(op)->type);
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block) count = size_add(count, count_static_flops(inner));
  if (!count || !op_has(op, TRAIT_LOOP)) return count;
  return size_mul(count, op->def == &affine_for ? affine_for_get_trip_count(op)
                         : op->def == &scf_for  ? scf_get_trip_count(op, 0)
                                                : DYNAMIC);
}

static Value *build_clock_reading(Builder *b) {
  return op_get_result(
      BUILD(b, &func_call, .results = TYPES(type_get_int(b->ctx, 64)),
            .attrs = NAMED_ATTRS({"callee", attr_get_symbol(b->ctx, "nanoTime")})));
}

static void build_update(Builder *b, Type *type, int64_t position, const OpDef *def,
                         Value *operand) {
  Value *table =
      op_get_result(BUILD(b, &memref_get_global, .results = TYPES(type),
                          .attrs = NAMED_ATTRS({"name", attr_get_symbol(b->ctx, PROFILE_NAME)})));
  Values indices = VALUES(build_index(b, position));
  build_store(b, build_binary(b, def, build_load(b, table, indices), operand), table, indices);
}

static bool time_kernels(Pass *pass, Op *root) {
  SCOPED OpVec calls = {};
  SCOPED IntVec fields = {};
  WALK (op, root)
    if (op->def == &func_call && op_get_attr(op, "weft.kernel")) vec_push(&calls, op);
  if (!calls.count || root->def == &func_func || symbol_find(root, PROFILE_NAME)) return true;
  Context *ctx = pass->ctx;
  Type *i64 = type_get_int(ctx, 64);
  Type *type =
      type_get_memref(INTS((calls.count + INT64_C(1)) * FIELD_COUNT), i64, nullptr, nullptr);
  FOR_EACH (call, calls) {
    int64_t flop_count =
        op_get_attr(call, "weft.flops")
            ? op_get_int(call, "weft.flops")
            : count_static_flops(symbol_resolve(call, op_get_attr(call, "callee"), &pass->symbols));
    Builder b = builder_before(call);
    Value *start = build_clock_reading(&b);
    b = builder_after(call);
    build_update(&b, type, fields.count + FIELD_INDEX(min_nanoseconds), &arith_minsi,
                 build_binary(&b, &arith_subi, build_clock_reading(&b), start));
    build_update(&b, type, fields.count + FIELD_INDEX(call_count), &arith_addi,
                 build_constant(&b, attr_get_scalar(i64, 1)));
    vec_append(&fields, INTS(call->loc.line, call->loc.column, MAX(flop_count, 0), 0, INT64_MAX));
  }
  vec_append(&fields, INTS(-1, 0, 0, 0, 0));
  Builder b = builder_at_start(op_get_body(root));
  if (!symbol_find(root, "nanoTime"))
    build_func(&b, "nanoTime", type_get_function(ctx, NO_TYPES, TYPES(i64)), false, false);
  BUILD(&b, &memref_global,
        .attrs = NAMED_ATTRS(
            {"sym_name", attr_get_string(ctx, PROFILE_NAME)}, {"type", attr_get_type(type)},
            {"initial_value", attr_get_dense(type_get_tensor(type->shape, i64), fields.span)}));
  return true;
}

const PassDef time_kernels_pass = {"time-kernels",
                                   "Records the best time of each call of a kernel, in a global.",
                                   .run = time_kernels};
