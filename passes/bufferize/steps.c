// --empty-tensor-to-alloc-tensor, --ownership-based-buffer-deallocation and
// --convert-bufferization-to-memref.
//
//   %t = tensor.empty(%n)            =>   %t = bufferization.alloc_tensor(%n)
//   %c = bufferization.clone %m      =>   %c = memref.alloc()
//                                         memref.copy %m, %c
#include "passes/bufferize/steps.h"
#include "passes/bufferize/ownership.h"

static bool replace_empty_tensors(Pass *pass, Op *root) {
  SCOPED OpVec empties = {};
  collect_preorder(root, &tensor_empty, &empties);
  FOR_EACH (op, empties) {
    Builder b = builder_before(op);
    OpState state = {&bufferization_alloc_tensor, .results = values_get_types(op->results)};
    op_replace(op, build_grouped(&b, state, GROUPS(op->operands, NO_VALUES, NO_VALUES))->results);
  }
  return true;
}

const PassDef empty_to_alloc_tensor_pass = {"empty-tensor-to-alloc-tensor",
                                            "Turns tensor.empty into bufferization.alloc_tensor.",
                                            .run = replace_empty_tensors};

static bool deallocate_buffers(Pass *pass, Op *root) {
  return insert_deallocations(pass, root, nullptr);
}

const PassDef ownership_deallocation_pass = {
    "ownership-based-buffer-deallocation",
    "Frees each allocation after its last use, without canonicalizing.", .run = deallocate_buffers};

static bool convert_to_memref(Pass *pass, Op *root) { return lower_deallocations(root); }

const PassDef bufferization_to_memref_pass = {
    "convert-bufferization-to-memref",
    "Turns bufferization.clone and bufferization.dealloc into memref ops.",
    .run = convert_to_memref};
