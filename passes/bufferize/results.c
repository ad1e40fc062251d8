// Taking memrefs out of functions' results.
//
//   func.func private @f(%a) -> (memref<4xf32>, memref<4xf32>)      @f(%a, %out) {
//     %t = memref.alloc()                                     =>      %t = memref.alloc()
//     return %a, %t                                                   memref.copy %t, %out
//                                                                     memref.dealloc %t
//
// A result that is always the same parameter is dropped. One that is always a new buffer, which
// nothing else can reach, is written to a parameter instead. Every use of the function must be a
// call in the module.
#include "ir/dialects/dialects.h"
#include "passes/bufferize/placement.h"
#include "passes/scalar/scalar.h"

typedef struct {
  Op *op;
  OpVec calls, returns;
  bool has_other_uses;
} Function;

// Makes a result unused by all calls, if it can, and returns whether it did.
typedef bool ResultRemover(Pass *pass, Function *function, int index);

static bool can_cast(Type *from, Type *to) { return from == to || memref_cast_is_valid(from, to); }

static bool forward_parameter(Pass *pass, Function *function, int index) {
  Value *parameter = strip_memref_casts(op_get_operand(function->returns.items[0], index));
  Type *type = func_get_type(function->op)->results.items[index];
  if (parameter->block != op_get_body(function->op) || !can_cast(parameter->type, type))
    return false;
  FOR_EACH (exit, function->returns)
    if (strip_memref_casts(op_get_operand(exit, index)) != parameter) return false;
  FOR_EACH (call, function->calls) {
    Builder b = builder_before(call);
    value_replace_uses(call->results.items[index],
                       build_memref_cast(&b, op_get_operand(call, parameter->index), type));
  }
  return true;
}

static bool is_new_buffer(Value *buffer, Op *exit) {
  if (!op_is(buffer->op, &memref_alloc)) return false;
  SCOPED_LIFETIME lifetime = lifetime_compute(buffer);
  int times_returned = 0;
  FOR_EACH (escape, lifetime.escapes) {
    if (!op_is(escape, &func_return)) return false;
    times_returned += escape == exit;
  }
  return times_returned == 1 && !lifetime.frees.count;
}

// Appends a dictionary to `arg_attrs`, for the last parameter.
static void add_parameter_attrs(Op *op, int num_parameters, Attr *dict) {
  Attr *old = op_get_attr(op, "arg_attrs");
  SCOPED AttrVec dicts = {};
  if (!old && !dict->entries.count) return;
  if (old) vec_append(&dicts, old->elements);
  while (dicts.count < num_parameters - 1)
    vec_push(&dicts, attr_get_dict(dict->ctx, (NamedAttrs){}));
  vec_push(&dicts, dict);
  op_set_attr(op, "arg_attrs", attr_get_array(dict->ctx, dicts.span));
}

static Value *add_out_parameter(Pass *pass, Op *function, Type *type) {
  Value *out = block_add_arg(op_get_body(function), type);
  NamedAttr mark = {intern(pass->ctx, "bufferize.result"), attr_get_unit(pass->ctx)};
  add_parameter_attrs(
      function, out->index + 1,
      attr_get_dict(pass->ctx, (NamedAttrs){&mark, pass_flag(pass, "add-result-attr")}));
  return out;
}

static bool write_to_parameter(Pass *pass, Function *function, int index) {
  Value *first = strip_memref_casts(op_get_operand(function->returns.items[0], index));
  Type *type = func_get_type(function->op)->results.items[index];
  FOR_EACH (exit, function->returns) {
    Value *buffer = strip_memref_casts(op_get_operand(exit, index));
    if (buffer->type != first->type || !is_new_buffer(buffer, exit) || buffer->op->operands.count)
      return false;
  }
  if (!can_cast(first->type, type)) return false;
  Value *out = add_out_parameter(pass, function->op, first->type);
  FOR_EACH (call, function->calls) {
    SCOPED ValueVec arguments = {};
    Builder b = builder_before(call);
    vec_append(&arguments, call->operands);
    vec_push(&arguments, op_get_result(build_clone(&b, first->op, nullptr)));
    op_set_operands(call, arguments.span);
    value_replace_uses(call->results.items[index], build_memref_cast(&b, LAST(arguments), type));
  }
  if (pass_flag(pass, "hoist-static-allocs") && function->returns.count == 1 &&
      first->op->block == op_get_body(function->op)) {
    op_replace(first->op, VALUES(out));
    return true;
  }
  FOR_EACH (exit, function->returns) {
    Builder b = builder_before(exit);
    Value *buffer = strip_memref_casts(op_get_operand(exit, index));
    BUILD(&b, &memref_copy, .operands = VALUES(buffer, out));
    BUILD(&b, &memref_dealloc, .operands = VALUES(buffer));
  }
  return true;
}

#define KEEP(vec, span, kept) \
  FOR_EACH (position, kept) vec_push(vec, (span).items[position])

// Keeps the results at these positions.
static void keep_results(Function *function, Ints kept) {
  Op *op = function->op;
  Attr *old_dicts = op_get_attr(op, "res_attrs");
  SCOPED TypeVec types = {};
  SCOPED AttrVec dicts = {};
  KEEP(&types, func_get_type(op)->results, kept);
  if (old_dicts) KEEP(&dicts, old_dicts->elements, kept);
  op_set_attr(op, "res_attrs",
              dicts.count ? attr_get_array(op_get_context(op), dicts.span) : nullptr);
  op_set_attr(op, "function_type",
              attr_get_type(type_get_function(
                  op_get_context(op), values_get_types(op_get_body(op)->args), types.span)));
  FOR_EACH (exit, function->returns) {
    SCOPED ValueVec values = {};
    KEEP(&values, exit->operands, kept);
    op_set_operands(exit, values.span);
  }
  FOR_EACH (call, function->calls) {
    Builder b = builder_before(call);
    Op *shorter = build_like(&b, call, call->operands, types.span);
    op_set_attr(shorter, "arg_attrs", nullptr);
    op_set_attr(shorter, "res_attrs", nullptr);
    FOR_EACH (position, kept)
      value_replace_uses(call->results.items[position], shorter->results.items[position_index]);
    op_erase(call);
  }
}

static void remove_results(Pass *pass, Function *function, ResultRemover *remover) {
  SCOPED IntVec kept = {};
  Types results = func_get_type(function->op)->results;
  if (!function->returns.count || function->has_other_uses) return;
  FOR_EACH (type, results) {
    bool is_memref = type->kind == TYPE_MEMREF,
         is_removed = is_memref && remover(pass, function, type_index);
    if (is_memref)
      pass_remark(pass, function->op, "%s result #%d", is_removed ? "removed" : "had to keep",
                  type_index);
    if (is_removed)
      pass_count(pass, "results removed");
    else
      vec_push(&kept, type_index);
  }
  if (kept.count < results.count) keep_results(function, kept.span);
}

static void record_uses(Pass *pass, Op *op, const Map *functions) {
  Function *around = op_is(op, &func_return) ? map_get(functions, op_get_parent(op)) : nullptr;
  if (around) vec_push(&around->returns, op);
  SCOPED AttrVec references = {};
  op_collect_symbol_references(op, &references);
  FOR_EACH (reference, references) {
    Function *function = map_get(functions, symbol_resolve(op, reference, &pass->symbols));
    if (function && op_is(op, &func_call) && references.count == 1)
      vec_push(&function->calls, op);
    else if (function)
      function->has_other_uses = true;
  }
}

static bool remove_all_results(Pass *pass, Op *root, ResultRemover *remover) {
  SCOPED_ARENA arena = {};
  SCOPED_MAP functions = {};
  bool changes_public = pass_flag(pass, "modify-public-functions");
  WALK (op, root)
    if (op != root && op_is(op, &func_func) && (changes_public || !symbol_is_public(op)))
      map_set(&functions, op, arena_copy(&arena, &(Function){op}, sizeof(Function)));
  WALK (op, root) record_uses(pass, op, &functions);
  FOR_EACH (entry, functions) {
    Function *function = entry.value;
    remove_results(pass, function, remover);
    vec_free(&function->calls);
    vec_free(&function->returns);
  }
  return true;
}

static bool run_out_params(Pass *pass, Op *root) {
  return remove_all_results(pass, root, write_to_parameter);
}
static bool run_drop_equivalent(Pass *pass, Op *root) {
  return remove_all_results(pass, root, forward_parameter);
}

// clang-format off
#define PUBLIC_OPTION {"modify-public-functions", OPTION_FLAG, nullptr, "Change public functions too"}
// clang-format on

const PassDef results_to_out_params_pass = {
    "buffer-results-to-out-params", "Has callers allocate the new buffers that functions return.",
    OPTIONS(
        PUBLIC_OPTION,
        {"add-result-attr", OPTION_FLAG, nullptr, "Mark the new parameters bufferize.result"},
        {"hoist-static-allocs", OPTION_FLAG, nullptr, "Compute in the parameter, without a copy"}),
    .run = run_out_params};
const PassDef drop_equivalent_results_pass = {
    "drop-equivalent-buffer-results",
    "Drops the memref results that are always one of the parameters.", OPTIONS(PUBLIC_OPTION),
    .run = run_drop_equivalent};
