// --outline-kernels.
//
//   %t = memref.alloc()                          func.call @main_kernel(%a, %b, %c) {weft.kernel}
//   affine.for ... { %t = 0 }
//   affine.for ... { %t += %a * %b }       =>    func.func private @main_kernel(%a, %b, %c) {
//   affine.for ... { %c = max(%t, 0) }             %t = memref.alloc() ...
//   memref.dealloc %t                            }
//
// Legal because the nests keep their order, and move only past ops that access no memory. A kernel
// whose parameters may alias is marked `weft.overlapping`.
#include "passes/tensor/outline.h"
#include "ir/dialects/dialects.h"
#include "passes/analysis/alias.h"

typedef struct {
  Ops nests;
  Map members;     // the nests, as a set
  Map written;     // storage
  Map views;       // storage -> the only value through which the nests use it, or &views if several
  Map mapping;     // the caller's values -> the kernel's
  OpVec moved;     // the caller's ops on temporaries, each before its users
  ValueVec inputs; // the caller's value for each parameter
  Builder builder;
} Outliner;

// Appends the views and deallocations of `memref`. Returns false if any other op outside the nests
// uses it.
static bool collect_private_users(Outliner *outliner, Value *memref, OpVec *users) {
  Block *block = outliner->nests.items[0]->block;
  FOR_USES (use, memref) {
    Op *user = use->user;
    if (map_get(&outliner->members, op_find_ancestor_in(user, block))) continue;
    bool is_view = op_has(user, TRAIT_VIEW) && use->index == 0 && user->results.count == 1;
    if (user->block != block || (!is_view && user->def != &memref_dealloc)) return false;
    vec_push(users, user);
    if (is_view && !collect_private_users(outliner, op_get_result(user), users)) return false;
  }
  return true;
}

static void analyze_storage(Outliner *outliner) {
  FOR_EACH (nest, outliner->nests) {
    map_add(&outliner->members, nest);
    collect_accessed_storage(nest, EFFECT_WRITE, &outliner->written);
    WALK (op, nest)
      FOR_EACH (operand, op->operands) {
        if (operand->type->kind != TYPE_MEMREF || value_is_inside(operand, nest)) continue;
        Value *base = memref_get_base(operand), *earlier = map_get(&outliner->views, base);
        map_set(&outliner->views, base,
                !earlier || earlier == operand ? operand : (void *)&outliner->views);
      }
  }
  FOR_EACH (entry, outliner->views) {
    Value *base = (Value *)entry.key;
    SCOPED OpVec users = {};
    if (!op_is_allocation(base->op) || base->op->block != outliner->nests.items[0]->block ||
        !collect_private_users(outliner, base, &users))
      continue;
    vec_push(&outliner->moved, base->op);
    vec_append(&outliner->moved, users);
  }
}

// Views of one written buffer are derived in the kernel, where the optimizer can relate them.
static bool is_recomputed(Outliner *outliner, Value *value) {
  if (op_has(value->op, TRAIT_CONSTANT) || CONTAINS(outliner->moved, value->op)) return true;
  if (value->type->kind != TYPE_MEMREF) return false;
  Value *base = memref_get_base(value);
  return base != value && map_get(&outliner->written, base) &&
         map_get(&outliner->views, base) == &outliner->views;
}

// Kernels that differ only in the offset of a view become equal.
static Type *get_parameter_type(Type *type) {
  if (type->kind != TYPE_MEMREF || !type->layout || type->layout->kind != ATTR_STRIDED) return type;
  return type_get_memref(type->shape, type->element,
                         attr_get_strided(type->ctx, type->layout->ints, DYNAMIC), type->space);
}

// The types of views that are derived from `value` depend on its offset.
static bool is_only_accessed(Outliner *outliner, Value *value) {
  if (is_recomputed(outliner, value) || map_get(&outliner->views, memref_get_base(value)) != value)
    return false;
  FOR_USES (use, value)
    if ((op_has(use->user, TRAIT_VIEW) || use->user->regions.count ||
         op_has(use->user, TRAIT_TERMINATOR | TRAIT_ELEMENTWISE)) &&
        map_get(&outliner->members,
                op_find_ancestor_in(use->user, outliner->nests.items[0]->block)))
      return false;
  return true;
}

static void import_value(Outliner *outliner, Value *value) {
  if (map_get(&outliner->mapping, value)) return;
  if (is_recomputed(outliner, value)) {
    FOR_EACH (operand, value->op->operands) import_value(outliner, operand);
    build_clone(&outliner->builder, value->op, &outliner->mapping);
    return;
  }
  Type *type = is_only_accessed(outliner, value) ? get_parameter_type(value->type) : value->type;
  map_set(&outliner->mapping, value, block_add_arg(outliner->builder.block, type));
  vec_push(&outliner->inputs, value);
}

static void build_kernel_body(Outliner *outliner) {
  FOR_EACH (nest, outliner->nests)
    WALK (op, nest)
      FOR_EACH (operand, op->operands)
        if (!value_is_inside(operand, nest)) import_value(outliner, operand);
  FOR_EACH (nest, outliner->nests)
    op_set_attr(build_clone(&outliner->builder, nest, &outliner->mapping), "weft.kernel", nullptr);
  FOR_EACH (op, outliner->moved)
    if (op->def == &memref_dealloc)
      BUILD(&outliner->builder, &memref_dealloc,
            .operands =
                VALUES(remap_value(&outliner->mapping, memref_get_base(op_get_operand(op, 0)))));
  BUILD(&outliner->builder, &func_return);
}

static bool is_written(Outliner *outliner, Value *input) {
  return input->type->kind == TYPE_MEMREF && map_get(&outliner->written, memref_get_base(input));
}

static bool inputs_may_alias(Outliner *outliner, Aliases *aliases) {
  FOR_EACH (input, outliner->inputs)
    FOR_EACH (other, outliner->inputs)
      if (input != other && other->type->kind == TYPE_MEMREF && is_written(outliner, input) &&
          may_alias(aliases, input, other))
        return true;
  return false;
}

static void set_signature(Outliner *outliner, Op *kernel, Aliases *aliases) {
  Context *ctx = op_get_context(kernel);
  SCOPED AttrVec parameter_attrs = {};
  FOR_EACH (input, outliner->inputs) {
    bool is_read_only = input->type->kind == TYPE_MEMREF && !is_written(outliner, input);
    vec_push(&parameter_attrs,
             attr_get_dict(
                 ctx, SLICE(NAMED_ATTRS({"weft.read_only", attr_get_unit(ctx)}), 0, is_read_only)));
  }
  op_set_attr(
      kernel, "function_type",
      attr_get_type(type_get_function(ctx, values_get_types(op_get_body(kernel)->args), NO_TYPES)));
  op_set_attr(kernel, "arg_attrs", attr_get_array(ctx, parameter_attrs.span));
  op_set_attr(kernel, "no_inline", attr_get_unit(ctx));
  op_set_attr(kernel, "weft.kernel", attr_get_unit(ctx));
  if (inputs_may_alias(outliner, aliases))
    op_set_attr(kernel, "weft.overlapping", attr_get_unit(ctx));
}

static void replace_nests_by_call(Outliner *outliner, Op *kernel) {
  Builder b = builder_after(LAST(outliner->nests));
  b.loc = kernel->loc;
  SCOPED ValueVec arguments = {};
  FOR_EACH (input, outliner->inputs)
    vec_push(&arguments,
             build_memref_cast(&b, input, func_get_type(kernel)->inputs.items[input_index]));
  Op *call = BUILD(&b, &func_call, .operands = arguments.span,
                   .attrs = NAMED_ATTRS({"callee", attr_get_symbol(b.ctx, symbol_get_name(kernel))},
                                        {"weft.kernel", attr_get_unit(b.ctx)}));
  for (Op *op = call, *previous; op != outliner->nests.items[0]; op = previous) {
    previous = op->prev;
    if (op->def == &memref_dealloc) op_move_after(op, call);
  }
  FOR_EACH (nest, outliner->nests) op_erase(nest);
  while (outliner->moved.count) op_erase(vec_pop(&outliner->moved));
}

static int count_loops(Op *nest) {
  int count = 0;
  WALK (op, nest) count += op_has(op, TRAIT_LOOP);
  return count;
}

// A kernel has the location of its deepest nest.
static Location get_kernel_location(Ops nests) {
  Op *deepest = nests.items[0];
  FOR_EACH (nest, nests)
    if (count_loops(nest) > count_loops(deepest)) deepest = nest;
  return deepest->loc;
}

static void outline_kernel(Ops nests, Op *caller, const char *name, Aliases *aliases) {
  Builder b = builder_before(caller);
  b.loc = get_kernel_location(nests);
  Op *kernel = build_func(&b, name, type_get_function(b.ctx, NO_TYPES, NO_TYPES), false, true);
  Outliner outliner = {nests, .builder = builder_at_end(op_get_body(kernel))};
  analyze_storage(&outliner);
  build_kernel_body(&outliner);
  set_signature(&outliner, kernel, aliases);
  replace_nests_by_call(&outliner, kernel);
  Map *maps[] = {&outliner.members, &outliner.written, &outliner.views, &outliner.mapping};
  for (int i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  vec_free(&outliner.moved);
  vec_free(&outliner.inputs);
}

static bool outline_kernels(Pass *pass, Op *function) {
  SCOPED OpVec nests = {};
  bool is_large = false;
  if (op_get_attr(function, "weft.kernel") || !op_get_parent(function)) return true;
  // A kernel does not receive the handles that the checks of buffers need.
  if (op_get_attr(op_get_parent(function), "weft.tracked")) return true;
  FOR_BLOCKS (block, function->regions.items[0]) is_large |= partition_into_kernels(block, &nests);
  if (!is_large && !pass_flag(pass, "always")) return true;
  SCOPED_ALIASES *aliases = aliases_new(pass, function);
  // A kernel's caller completes the record of its fault, which is safe only on one thread.
  if (may_run_in_parallel(aliases, function)) return true;
  SCOPED_MAP names = {};
  FOR_OPS (op, function->block) map_add(&names, symbol_get_name(op));
  int first = 0, suffix = 0;
  FOR_EACH (nest, nests) {
    if (nest) continue;
    const char *name;
    do name = intern_printf(pass->ctx, "%s_kernel_%d", symbol_get_name(function), suffix++);
    while (map_get(&names, name));
    outline_kernel(SLICE(nests.span, first, nest_index - first), function, name, aliases);
    pass_count(pass, "kernels outlined");
    first = nest_index + 1;
  }
  return true;
}

const PassDef outline_kernels_pass = {
    "outline-kernels", "Moves each contraction, with its producers and consumers, into a function.",
    OPTIONS({"always", OPTION_FLAG, nullptr, "Also in functions with few loop nests"}),
    .per_function = true, .run = outline_kernels};
