#include "passes/analysis/writes.h"
#include "ir/dialects/dialects.h"

enum { MAX_CALL_DEPTH = 4 };

// Whether the memref may escape into a value that is not tracked.
static bool may_escape(Use *use) {
  Op *user = use->user;
  FOR_EACH (result, user->results)
    if (result->type->kind == TYPE_MEMREF) return true;
  return user->def->flows || op_has(user, TRAIT_TERMINATOR) ||
         op_get_part(user, "value") == use_value(use) ||
         (op_is(user, &bufferization_to_tensor) && op_get_attr(user, "writable"));
}

static bool use_may_write(Op *op, Value *memref) {
  SCOPED EffectVec effects = {};
  op_collect_own_effects(op, &effects);
  FOR_EACH (effect, effects)
    if (effect.kinds & (EFFECT_WRITE | EFFECT_FREE) && (!effect.memref || effect.memref == memref))
      return true;
  return false;
}

// Kernels keep this mark when their bodies are compiled separately.
static bool is_read_only_parameter(Op *function, int index) {
  Attr *attrs = op_get_attr(function, "arg_attrs");
  return attrs && attrs_find(attrs->elements.items[index]->entries, "weft.read_only");
}

static bool may_be_written(Value *memref, bool if_returned, int depth) {
  FOR_USES (use, memref) {
    Op *user = use->user;
    Op *callee = op_is(user, &func_call) && depth < MAX_CALL_DEPTH
                     ? symbol_resolve(user, op_get_attr(user, "callee"), nullptr)
                     : nullptr;
    bool may_write;
    if (op_has(user, TRAIT_VIEW) && use->index == 0)
      may_write = may_be_written(op_get_result(user), if_returned, depth);
    else if (callee && op_get_body(callee))
      may_write = may_be_written(op_get_body(callee)->args.items[use->index], true, depth + 1);
    else if (callee && is_read_only_parameter(callee, use->index))
      may_write = false;
    else
      may_write =
          op_is(user, &func_return) ? if_returned : may_escape(use) || use_may_write(user, memref);
    if (may_write) return true;
  }
  return false;
}

bool parameter_may_be_written(Value *parameter, bool if_returned) {
  return may_be_written(parameter, if_returned, 0);
}
