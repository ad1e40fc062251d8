// Versions for calls such as `relu(x, x)`, whose output is one of their inputs.
//
//   func.func @f(%out, %in) { ... }   =>   func.func private @f_in_place(%out, %in) {
//                                            ... with %out for %in
//                                          }
//
// Legal if the two arguments are the same view, and no other argument overlaps it.
#include "passes/analysis/alias.h"
#include "passes/analysis/writes.h"
#include "passes/version/version.h"

// Each version is compiled in full, so only a small function gets any.
enum { MAX_IN_PLACE_LOOPS = 6, MAX_IN_PLACE_VERSIONS = 2 };

// The subscripts of a load or store as one map; null for any other use of the memref.
static AppliedMap get_subscripts(const Use *use) {
  Op *op = use->user;
  AffineAccess access;
  if (affine_get_access(op, &access)) return applied_map_compose(op->module, access.index);
  if (!op_is(op, &memref_load) && !op_is(op, &memref_store)) return (AppliedMap){};
  return applied_map_compose(
      op->module, applied_map_from_values(op->module, DROP(op->operands, use->index + 1)));
}

// Whether some loop body accesses both memrefs, and always at the same position.
static bool is_pointwise(Value *output, Value *input) {
  bool share_body = false;
  FOR_USES (write, output)
    FOR_USES (read, input) {
      AppliedMap written = get_subscripts(write), loaded = get_subscripts(read);
      if (!written.map || !loaded.map) continue;
      Op *nest = op_find_ancestor_in(write->user, output->block);
      if (nest != op_find_ancestor_in(read->user, output->block)) continue;
      if (!applied_map_equal(written, loaded)) return false;
      share_body = true;
    }
  return share_body;
}

// Null unless the function writes just one of its parameters, all of which are ranked.
static Value *find_only_output(Op *function) {
  Value *output = nullptr;
  FOR_EACH (parameter, op_get_body(function)->args) {
    Type *type = parameter->type;
    if (type->kind != TYPE_MEMREF) continue;
    if (type->unranked || !type_is_scalar(type->element) || !memref_is_strided(type))
      return nullptr;
    if (!parameter_may_be_written(parameter, true)) continue;
    if (output) return nullptr;
    output = parameter;
  }
  return output;
}

static void append_descriptor(Builder *b, Value *memref, ValueVec *fields) {
  Metadata metadata = build_metadata(b, memref);
  vec_push(fields, build_value(b, &memref_extract_aligned_pointer_as_index, VALUES(memref),
                               type_get_index(b->ctx)));
  vec_push(fields, metadata.offset);
  vec_append(fields, metadata.sizes);
  vec_append(fields, metadata.strides);
}

static Value *build_in_place_test(Builder *b, Op *general, Values arguments, int output,
                                  int input) {
  SCOPED ValueVec fields = {}, others = {};
  append_descriptor(b, arguments.items[output], &fields);
  int field_count = fields.count;
  append_descriptor(b, arguments.items[input], &fields);
  vec_push(&others, arguments.items[output]);
  Value *holds = build_true(b);
  for (int i = 0; i < field_count; i++)
    holds = OP(andi, holds, CMPI(EQ, fields.items[i], fields.items[field_count + i]));
  FOR_EACH (argument, arguments) {
    if (argument->type->kind != TYPE_MEMREF || argument_index == input) continue;
    if (argument_index != output) vec_push(&others, argument);
    Value *parameter = op_get_body(general)->args.items[argument_index];
    holds = OP(andi, holds, build_stride_test(b, parameter, argument, ROW_MAJOR) ?: holds);
  }
  Op *overlap = BUILD(b, &weft_overlap, .operands = others.span, .results = TYPES(holds->type),
                      .attrs = NAMED_ATTRS({"written", attr_get_i64(b->ctx, 1)}));
  return OP(andi, holds, OP(xori, op_get_result(overlap), build_true(b)));
}

static Op *build_in_place_version(Op *general, int output, int input) {
  Op *version = clone_version(general, "in_place");
  Values parameters = op_get_body(version)->args;
  value_replace_uses(parameters.items[input], parameters.items[output]);
  mark_noalias(parameters.items[output]);
  assume_unit_strides(version, ROW_MAJOR);
  return version;
}

Op *add_in_place_versions(Op *general) {
  Value *output = count_loops(general) <= MAX_IN_PLACE_LOOPS ? find_only_output(general) : nullptr;
  SCOPED IntVec inputs = {};
  FOR_EACH (input, output ? op_get_body(general)->args : NO_VALUES)
    if (input != output && input->type == output->type && inputs.count < MAX_IN_PLACE_VERSIONS &&
        is_pointwise(output, input))
      vec_push(&inputs, input_index);
  if (!inputs.count) return general;
  Builder b = builder_before(general);
  Op *dispatcher = build_func(&b, "", func_get_type(general), false, true);
  mark_version(dispatcher, symbol_get_name(general), "dispatcher");
  Values arguments = op_get_body(dispatcher)->args;
  b = builder_at_end(op_get_body(dispatcher));
  b = builder_before(BUILD(&b, &func_return));
  FOR_EACH (input, inputs)
    build_call_if(&b, build_in_place_test(&b, general, arguments, output->index, (int)input),
                  build_in_place_version(general, output->index, (int)input), arguments);
  op_set_operands(b.before, build_call(&b, general, arguments)->results);
  return dispatcher;
}
