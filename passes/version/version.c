// --weft-version: entry versioning.
//
//   func.func @f(%n, %a) { ... }   =>   func.func @f(%n, %a) {
//                                         scf.if %assumptions_hold {
//                                           func.call @f_optimistic(%n, %a)
//                                         } else {
//                                           func.call @f_general(%n, %a)
//                                         }
//                                       }
//
// The optimistic version assumes unit strides, 32-bit sizes that do not wrap, and linearized
// subscripts that stay within their rows. The general version is the original body. It also serves
// calls whose arguments overlap: `weft.fallback` names it for passes/lower/entries.c.
#include "passes/version/version.h"
#include "passes/lower/entries.h"

// The sizes up to which a function gets these further versions, which cost compile time.
enum { MAX_FALLBACK_LOOPS = 24, MAX_LAYOUT_VERSION_LOOPS = 8 };
#define RAISING_PASSES "affine-raise-from-memref,canonicalize,cse"

// A copy of a function with the assumptions applied.
typedef struct {
  Op *function;
  bool has_views, has_small_sizes;
  Op *assumption; // of delinearize_accesses; erased if it always holds
} Optimistic;

Op *build_call(Builder *b, Op *callee, Values arguments) {
  return BUILD(b, &func_call, .operands = arguments, .results = func_get_type(callee)->results,
               .attrs = NAMED_ATTRS({"callee", attr_get_symbol(b->ctx, symbol_get_name(callee))}));
}

void mark_version(Op *function, const char *stem, const char *role) {
  Context *ctx = op_get_context(function);
  const char *name =
      symbol_make_unique_name(op_get_parent(function), intern_printf(ctx, "%s_%s", stem, role));
  op_set_attr(function, "sym_name", attr_get_string(ctx, name));
  op_set_attr(function, "sym_visibility", attr_get_string(ctx, "private"));
  op_set_attr(function, "no_inline", attr_get_unit(ctx));
  op_set_attr(function, VERSION_ATTR, attr_get_string(ctx, role));
  op_set_attr(function, "weft.disjoint", nullptr);
  op_set_attr(function, "weft.fallback", nullptr);
  op_set_attr(function, "weft.overlapping", nullptr);
  op_set_attr(function, "llvm.emit_c_interface", nullptr);
}

Op *clone_version(Op *function, const char *role) {
  Builder b = builder_before(function);
  Op *copy = build_clone(&b, function, nullptr);
  mark_version(copy, symbol_get_name(function), role);
  return copy;
}

int count_loops(Op *function) {
  int count = 0;
  WALK (op, function) count += op_has(op, TRAIT_LOOP);
  return count;
}

static int count_non_affine_ops(Op *function) {
  int count = 0;
  WALK (op, function)
    count += op_is(op, &memref_load) || op_is(op, &memref_store) || op_is(op, &scf_for) ||
             op_is(op, &scf_if);
  return count;
}

// How many ops are not affine without any assumption.
static int count_non_affine_ops_after_raising(Pass *pass, Op *function) {
  Op *copy = clone_version(function, "raised");
  pass_run_nested(pass, copy, "affine-raise-from-memref");
  int count = count_non_affine_ops(copy);
  op_erase(copy);
  return count;
}

// Returns no function if no assumption would help the optimizer.
static Optimistic build_optimistic(Pass *pass, Op *function, Values narrow_sizes) {
  int non_affine_count =
      narrow_sizes.count ? count_non_affine_ops_after_raising(pass, function) : 0;
  Op *copy = clone_version(function, "optimistic");
  Optimistic version = {copy, assume_unit_strides(copy, ROW_MAJOR), non_affine_count > 0};
  if (version.has_small_sizes)
    FOR_EACH (size, narrow_sizes) assume_small_size(op_get_body(copy)->args.items[size->index]);
  bool is_linearized = has_linearized_access(function);
  if (version.has_small_sizes || is_linearized)
    pass_run_nested(pass, copy, "canonicalize," RAISING_PASSES);
  bool is_more_affine = count_non_affine_ops(copy) < non_affine_count;
  version.assumption = is_linearized ? delinearize_accesses(pass, copy) : nullptr;
  if (version.assumption) pass_run_nested(pass, copy, "canonicalize,cse");
  bool never_holds = version.assumption && !version.assumption->erased &&
                     value_get_constant(op_get_operand(version.assumption, 0));
  if (!never_holds && (version.has_views || is_more_affine || version.assumption)) return version;
  op_erase(copy);
  return (Optimistic){};
}

// Copies the ops that `value` is computed from.
static Value *build_slice(Builder *b, Value *value, Map *mapping) {
  if (!map_get(mapping, value)) {
    FOR_EACH (operand, value->op->operands) build_slice(b, operand, mapping);
    build_clone(b, value->op, mapping);
  }
  return remap_value(mapping, value);
}

// The test of all assumptions but those on strides; null if there is none.
static Value *build_size_test(Builder *b, Optimistic version, Values narrow_sizes) {
  Value *holds = nullptr;
  if (version.assumption && !version.assumption->erased) {
    SCOPED_MAP mapping = {};
    map_values(&mapping, op_get_body(version.function)->args, b->block->args);
    holds = build_slice(b, op_get_operand(version.assumption, 0), &mapping);
    op_erase(version.assumption);
  }
  if (version.has_small_sizes)
    FOR_EACH (size, narrow_sizes)
      holds = OP(andi, holds ?: build_true(b),
                 build_small_size_test(b, b->block->args.items[size->index]));
  return holds;
}

// Ends the builder's block with a choice. Returns a builder for its first branch, and moves `b`
// into the second.
static Builder branch_on(Builder *b, Value *condition, Types results) {
  Op *choice = build_scf_if(b, condition, results, true);
  op_set_operands(b->before, choice->results);
  *b = builder_at_end(op_get_block(choice, 1));
  return builder_at_end(op_get_block(choice, 0));
}

void build_call_if(Builder *b, Value *condition, Op *callee, Values arguments) {
  Builder taken = branch_on(b, condition, func_get_type(callee)->results);
  op_set_operands(taken.before, build_call(&taken, callee, arguments)->results);
}

static void add_layout_version(Builder *b, const Dispatch *dispatch, StorageOrder order,
                               const char *role) {
  Op *general = dispatch->general;
  if (count_loops(general) > MAX_LAYOUT_VERSION_LOOPS) return;
  Value *holds = build_true(b);
  FOR_EACH (parameter, op_get_body(general)->args) {
    Value *argument = dispatch->arguments.items[parameter_index];
    holds = OP(andi, holds, build_stride_test(b, parameter, argument, order) ?: holds);
  }
  Op *version = clone_version(general, role);
  assume_unit_strides(version, order);
  build_call_if(b, holds, version, dispatch->arguments);
}

static void build_dispatch(Builder *b, const Dispatch *dispatch, Value *size_test) {
  Types results = func_get_type(dispatch->dispatcher)->results;
  bool has_short_rows = false;
  FOR_EACH (argument, dispatch->arguments) has_short_rows |= may_be_interleaved(argument->type);
  if (has_short_rows) add_layout_version(b, dispatch, INTERLEAVED, "interleaved");
  Value *holds = size_test;
  FOR_EACH (stride_test, dispatch->stride_tests)
    if (stride_test) holds = OP(andi, holds, stride_test);
  build_call_if(b, holds, dispatch->optimistic, dispatch->arguments);
  // Copying a transposed matrix takes longer than one pass over it.
  if (streams_strided_matrices(dispatch->general))
    add_layout_version(b, dispatch, COLUMN_MAJOR, "column_major");
  Value *can_stage = build_staging_test(b, dispatch);
  if (can_stage) {
    Builder staged = branch_on(b, OP(andi, size_test, can_stage), results);
    op_set_operands(staged.before, build_staged_call(&staged, dispatch));
  }
  op_set_operands(b->before, build_call(b, dispatch->general, dispatch->arguments)->results);
}

static void replace_body(Op *function, Op *source) {
  Region *body = function->regions.items[0];
  Op *discarded = op_create(function->module, &(OpState){&func_func});
  region_move_blocks(body, discarded->regions.items[0], nullptr);
  op_erase(discarded);
  if (source) region_move_blocks(source->regions.items[0], body, nullptr);
}

// A callee that both versions share would inherit the possible overlap.
static bool can_be_fallback(Op *function) {
  WALK (op, function)
    if (op_is(op, &func_call)) return false;
  return true;
}

static void set_fallback(Op *function, Op *general) {
  Context *ctx = op_get_context(general);
  op_set_attr(general, "weft.overlapping", attr_get_unit(ctx));
  op_set_attr(function, "weft.fallback", attr_get_symbol(ctx, symbol_get_name(general)));
}

// A larger function gets an unoptimized fallback later, which compiles faster.
static void add_fallback(Op *function, Op *general) {
  if (!may_need_fallback(function)) return;
  if (!general && count_loops(function) <= MAX_FALLBACK_LOOPS)
    general = can_be_fallback(function) ? clone_version(function, "general") : nullptr;
  if (general && can_be_fallback(general)) set_fallback(function, add_in_place_versions(general));
}

// Returns the general version, if there is one.
static Op *version_function(Pass *pass, Op *function, Values narrow_sizes) {
  Optimistic version = build_optimistic(pass, function, narrow_sizes);
  if (!version.function) return nullptr;
  Op *general = clone_version(function, "general");
  replace_body(function, nullptr);
  Block *body = region_add_block(function->regions.items[0], func_get_type(function)->inputs);
  Builder b = builder_at_end(body);
  b = builder_before(BUILD(&b, &func_return));
  Value *size_test = build_size_test(&b, version, narrow_sizes);
  bool has_test = size_test;
  SCOPED ValueVec stride_tests = {};
  FOR_EACH (parameter, op_get_body(general)->args) {
    body->args.items[parameter_index]->name = parameter->name;
    vec_push(&stride_tests,
             build_stride_test(&b, parameter, body->args.items[parameter_index], ROW_MAJOR));
    has_test |= LAST(stride_tests) != nullptr;
  }
  pass_count(pass, "functions versioned");
  if (!has_test) {
    replace_body(function, version.function);
    op_erase(version.function);
    op_erase(general);
    return nullptr;
  }
  pass_remark(pass, function, "versioned: @%s runs if the strides and sizes pass a test, else @%s",
              symbol_get_name(version.function), symbol_get_name(general));
  op_set_attr(function, VERSION_ATTR, attr_get_string(b.ctx, "dispatcher"));
  Dispatch dispatch = {pass, function, version.function, general, body->args, stride_tests.span};
  build_dispatch(&b, &dispatch, size_test ?: build_true(&b));
  if (can_be_fallback(general)) op_set_attr(general, "weft.overlapping", attr_get_unit(b.ctx));
  return general;
}

static bool is_candidate(Op *function) {
  if (!op_get_body(function) || op_get_attr(function, VERSION_ATTR)) return false;
  WALK (op, function)
    if (op_has(op, TRAIT_LOOP)) return true;
  return false;
}

static bool run_pass(Pass *pass, Op *module) {
  SCOPED OpVec functions = {};
  collect_preorder(module, &func_func, &functions);
  FOR_EACH (function, functions) {
    if (!is_candidate(function)) continue;
    SCOPED ValueVec narrow_sizes = {};
    collect_narrow_sizes(function, &narrow_sizes);
    bool has_layout = false;
    FOR_EACH (type, func_get_type(function)->inputs) has_layout |= type->layout != nullptr;
    bool may_benefit = has_layout || narrow_sizes.count || has_linearized_access(function);
    Op *general = may_benefit ? version_function(pass, function, narrow_sizes.span) : nullptr;
    if (pass_flag(pass, "fallbacks")) add_fallback(function, general);
    // The symbols and calls of the module have changed.
    map_free(&pass->symbols);
    map_free(&pass->aliases);
  }
  return true;
}

const PassDef version_pass = {
    "weft-version", "Versions functions on unit strides, small sizes and delinearized subscripts.",
    OPTIONS({"fallbacks", OPTION_FLAG, nullptr,
             "Also add general versions for arguments that overlap"}),
    .run = run_pass};
