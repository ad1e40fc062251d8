#include "frontend/compare/custom_ops.h"
#include "passes/lower/custom.h"
#include "passes/manager/manager.h"

Module *lower_custom_ops(Module *module) {
  if (!has_custom_lowering(module->root)) return nullptr;
  Module *copy = module_clone(module);
  PassManager *manager = pass_manager_new(module->ctx, (PassSettings){});
  bool succeeded =
      pass_manager_add(manager, "lower-custom-ops", nullptr) && pass_manager_run(manager, copy);
  pass_manager_free(manager);
  if (succeeded) return copy;
  module_free(copy);
  return nullptr;
}
