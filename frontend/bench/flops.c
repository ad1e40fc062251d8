#include "frontend/bench/flops.h"
#include "frontend/api/datum_call.h"
#include "frontend/compile/pipeline.h"
#include "ir/dialects/dialects.h"

static int64_t count_op_flops(Op *op) {
  const OpDef *def = op->def;
  if (!op_has(op, TRAIT_ELEMENTWISE) || def == &arith_select || def == &arith_negf ||
      def == &math_absf)
    return 0;
  Type *type = op_get_result(op)->type;
  if (!type_is_float(type_get_element_or_self(type)) || op_get_operand(op, 0)->type != type)
    return 0;
  return type_count_elements(type) * (def == &math_fma || def == &vector_fma ? 2 : 1);
}

static void count_in_block(Block *block, const char *counter, Type *type) {
  int64_t flops = 0;
  FOR_OPS (op, block) flops += count_op_flops(op);
  if (!flops) return;
  Builder b = builder_at_start(block);
  Value *slot =
      op_get_result(BUILD(&b, &memref_get_global, .results = TYPES(type),
                          .attrs = NAMED_ATTRS({"name", attr_get_symbol(b.ctx, counter)})));
  Value *count = build_load(&b, slot, NO_VALUES);
  build_store(&b, build_binary(&b, &arith_addi, count, build_index(&b, flops)), slot, NO_VALUES);
}

// Returns the name of the global that holds the count.
static const char *add_counter(Op *table) {
  Context *ctx = op_get_context(table);
  const char *name = symbol_make_unique_name(table, "flops");
  Type *type = type_get_memref(NO_INTS, type_get_index(ctx), nullptr, nullptr);
  WALK (op, table)
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region) count_in_block(block, name, type);
  Builder b = builder_at_start(op_get_body(table));
  Attr *zero = attr_get_splat(type_get_tensor(NO_INTS, type->element), 0);
  BUILD(&b, &memref_global,
        .attrs = NAMED_ATTRS({"sym_name", attr_get_string(ctx, name)},
                             {"type", attr_get_type(type)}, {"initial_value", zero}));
  return name;
}

bool count_flops(Op *function, Data arguments, FILE *output, int64_t *count) {
  SCOPED_MODULE *module = extract_function(function)->module;
  SCOPED_ARENA arena = {};
  if (!run_passes(module, &(EmitOptions){get_host_target()},
                  "lower-custom-ops,lower-tensors,lower-affine,lower-vector-ops"))
    return false;
  const char *counter = add_counter(module->root);
  WeftExecutable *executable =
      create_executable(module, &(CompileOptions){.optimizes_machine_code = true});
  if (!executable) return false;
  bool is_done =
      call_with_data(weft_function_at(executable, 0), arguments, nullptr, &arena, output);
  const int64_t *slot = executable_get_global(executable->code, counter);
  *count = slot ? *slot : 0;
  weft_executable_free(executable);
  return is_done;
}
