// The functions that decide what each of GCC's processes compiles; see partitions.h.
#include "backend/emit/emitter.h"

// Kernels are compiled in parallel as they are, and debug information needs one unit.
static bool may_partition(const Emitter *e) {
  const EmitOptions *options = e->options;
  return options->optimizes && options->target.cores > 1 && !options->debug_info &&
         !options->is_kernel && !options->kernel_links && options->format != CODE_ASSEMBLY;
}

GccFunction *new_entry_function(Emitter *e, const char *name, GccType *result,
                                GccTypes parameters) {
  if (!may_partition(e))
    return new_function(e, GCC_JIT_FUNCTION_EXPORTED, name, result, parameters);
  GccFunction *function = new_function(e, GCC_JIT_FUNCTION_INTERNAL, name, result, parameters);
  vec_push(&e->gcc.roots, (GccRoot){function, name});
  add_assembly(e, intern_printf(e->ctx, ".globl %s", name));
  return function;
}

// Two processes must not compile the same function.
static bool is_self_contained(Op *loop) {
  WALK (op, loop)
    if (op->def == &func_call || op->def == &func_call_indirect || op->def == &func_constant)
      return false;
  return true;
}

GccFunction *add_outlined_root(Emitter *e, Op *loop, GccFunction *function, const char *name) {
  if (!may_partition(e) || e->frame->outlined || !is_self_contained(loop)) return function;
  vec_push(&e->gcc.roots, (GccRoot){function, name, op_count_tree(loop)});
  // A direct reference would keep the function in its caller's process.
  const char *alias = intern_printf(e->ctx, "weft_alias_%s", name);
  add_assembly(e, intern_printf(e->ctx, ".set %s, %s", alias, name));
  return new_function(e, GCC_JIT_FUNCTION_IMPORTED, alias, e->void_type, GCC_TYPES(e->pointer));
}
