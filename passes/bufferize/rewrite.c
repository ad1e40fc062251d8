// Applies a plan: first the copies, as tensors, and then each op, region and signature.
#include "passes/bufferize/rewrite.h"
#include "ir/core/dominance.h"

static Value *build_private_tensor(Builder *b, Value *tensor, bool with_contents) {
  if (op_is(tensor->op, &tensor_cast) && tensor->type->unranked) {
    Value *ranked = build_private_tensor(b, op_get_operand(tensor->op, 0), with_contents);
    return ranked ? build_tensor_cast(b, ranked, tensor->type) : nullptr;
  }
  if (tensor->type->unranked) return nullptr;
  SCOPED MixedVec sizes = {};
  Attr *constant = value_get_constant(tensor);
  bool is_splat = constant && attr_is_splat(constant) && type_count_elements(tensor->type) > 1;
  if (with_contents && !is_splat) return build_tensor_copy(b, tensor);
  build_sizes(b, tensor, &sizes);
  Value *empty = build_empty(b, sizes.span, tensor->type->element);
  if (!with_contents) return empty;
  Value *element =
      build_constant(b, attr_get_scalar(tensor->type->element, attr_read_element(constant, 0)));
  return op_get_result(build_fill(b, element, empty));
}

static bool insert_copy(Plan *plan, Use *use) {
  Op *op = use->user;
  pass_count(plan->pass, "operands bufferized out of place");
  // A slice is cheaper to copy than its source, and only a ranked tensor can be copied.
  bool copies_result = op->def == &tensor_extract_slice || op->def == &bufferization_to_tensor ||
                       (op->def == &tensor_cast && use_value(use)->type->unranked);
  Value *tensor = copies_result ? op_get_result(op) : use_value(use);
  bool is_enclosed = op_is_masked(op) || op->def == &tensor_parallel_insert_slice;
  Builder b =
      copies_result ? builder_after(op) : builder_before(is_enclosed ? op_get_parent(op) : op);
  SCOPED VEC(Use *) users = {};
  if (copies_result)
    FOR_USES (user, tensor) vec_push(&users, user);
  else
    vec_push(&users, use);
  Value *copy =
      build_private_tensor(&b, tensor, !is_tensor(use_value(use)) || needs_contents(plan, use));
  if (!copy) return op_report_error(op, "needs a copy of an unranked tensor, which cannot be made");
  FOR_EACH (user, users) op_set_operand(user->user, user->index, copy);
  return true;
}

static bool was_tensor(Plan *plan, Use *use) { return map_get(&plan->types, use); }

// Gives the users of a tensor that stays one a buffer instead.
static void expose_buffer(Plan *plan, Builder *b, Value *tensor) {
  if (!is_tensor(tensor) || !tensor->first_use) return;
  Type *type = get_buffer_type(tensor->type, plan->options.unknown_layout == LAYOUT_IDENTITY);
  Op *conversion =
      BUILD(b, &bufferization_to_buffer, .operands = VALUES(tensor), .results = TYPES(type),
            .attrs = NAMED_ATTRS({"read_only", attr_get_unit(b->ctx)}));
  value_replace_uses_except(tensor, op_get_result(conversion), conversion);
}

static void keep_on_tensors(Plan *plan, Op *op) {
  Builder before = builder_before(op), after = builder_after(op);
  FOR_EACH (buffer, op->operands) {
    if (!was_tensor(plan, &op->uses[buffer_index])) continue;
    Type *type = map_get(&plan->types, &op->uses[buffer_index]);
    Value *source =
        op_is(buffer->op, &bufferization_to_buffer) ? op_get_operand(buffer->op, 0) : nullptr;
    op_set_operand(op, buffer_index,
                   source && source->type == type
                       ? source
                       : build_value(&before, &bufferization_to_tensor, VALUES(buffer), type));
  }
  FOR_EACH (result, op->results) expose_buffer(plan, &after, result);
}

static void coerce_operand(Plan *plan, Op *op, int index, Type *type) {
  Builder b = builder_before(op);
  if (op_get_operand(op, index)->type != type)
    op_set_operand(op, index, build_buffer_as(plan, &b, op_get_operand(op, index), type));
}

static void coerce_operands(Plan *plan, Op *op, Types types) {
  FOR_EACH (expected, types)
    coerce_operand(plan, op, op->operands.count - types.count + expected_index, expected);
}

// Rebuilds the op without the results, inits, arguments and yields whose entry in `fixed` is set.
// Those are that buffer throughout.
static void drop_fixed_buffers(Op *op, Values fixed) {
  SCOPED OpVec forwarders = {};
  if (op->def != &scf_forall) collect_exits(op, &forwarders);
  if (is_carrying_loop(op)) {
    vec_push(&forwarders, op);
    FOR_EACH (region, op->regions) {
      int first = region->first->args.count - get_carried_arguments(region->first).count;
      for (int i = fixed.count - 1; i >= 0; i--)
        if (fixed.items[i]) block_erase_arg(region->first, first + i);
    }
  }
  FOR_EACH (forwarder, forwarders) {
    SCOPED ValueVec kept = {};
    FOR_EACH (value, get_carried_operands(forwarder))
      if (value_index >= fixed.count || !fixed.items[value_index]) vec_push(&kept, value);
    set_carried_operands(forwarder, kept.span);
  }
  SCOPED TypeVec types = {};
  SCOPED ValueVec results = {};
  FOR_EACH (result, op->results)
    if (!fixed.items[result_index]) vec_push(&types, result->type);
  Builder b = builder_before(op);
  Value *const *next = build_like(&b, op, op->operands, types.span)->results.items;
  FOR_EACH (buffer, fixed) vec_push(&results, buffer ? buffer : *next++);
  op_replace(op, results.span);
}

static void rewrite_regions(Rewriter *rewriter, Op *op);

static void rewrite_loop(Rewriter *rewriter, Op *loop) {
  Plan *plan = rewriter->plan;
  SCOPED ValueVec fixed = {};
  SCOPED OpVec exits = {};
  Values inits = get_carried_operands(loop);
  FOR_EACH (result, loop->results)
    vec_push(&fixed, map_get(&plan->in_place, result) ? inits.items[result_index] : nullptr);
  FOR_EACH (region, loop->regions)
    FOR_EACH (argument, get_carried_arguments(region->first)) {
      if (!is_tensor(argument)) continue;
      Value *init = argument_index < inits.count ? inits.items[argument_index] : nullptr;
      bool is_fixed = argument_index < fixed.count && fixed.items[argument_index];
      if (is_fixed) value_replace_uses(argument, init);
      bool is_plain =
          plan->options.boundary_layout == LAYOUT_IDENTITY || !init || !init->type->layout;
      Type *shaped = argument->type;
      if (init && init->type->element == shaped->element && !shaped->unranked)
        shaped = type_with_shape(init->type, shaped->shape);
      value_set_type(argument, is_fixed ? init->type : get_buffer_type(shaped, is_plain));
    }
  coerce_operands(plan, loop, values_get_types(get_carried_arguments(op_get_body(loop))));
  rewrite_regions(rewriter, loop);
  if (loop->def != &scf_forall) collect_exits(loop, &exits);
  FOR_EACH (exit, exits)
    FOR_EACH (passed, get_carried_operands(exit)) {
      Builder b = builder_before(exit);
      if (passed_index < fixed.count && fixed.items[passed_index])
        build_buffer_copy(plan, &b, passed, fixed.items[passed_index]);
      else
        coerce_operand(plan, exit,
                       exit->operands.count - get_carried_operands(exit).count + passed_index,
                       get_carried_targets(exit).items[passed_index]->type);
    }
  FOR_EACH (argument, get_carried_arguments(LAST(loop->regions)->first))
    value_set_type(loop->results.items[argument_index], argument->type);
  drop_fixed_buffers(loop, fixed.span);
}

// The type that holds all of these buffers without a copy, as far as one does.
static Type *get_common_type(Values buffers) {
  Type *first = buffers.items[0]->type;
  FOR_EACH (candidate, TYPES(first, get_buffer_type(first, true))) {
    bool fits = true;
    FOR_EACH (buffer, buffers) fits &= layout_fits(buffer->type, candidate);
    if (fits) return candidate;
  }
  return get_buffer_type(first, false);
}

static void collect_passed(Ops exits, int position, ValueVec *passed) {
  FOR_EACH (exit, exits) vec_push(passed, op_get_operand(exit, position));
}

static void rewrite_alternatives(Rewriter *rewriter, Op *op) {
  rewrite_regions(rewriter, op);
  SCOPED OpVec exits = {};
  SCOPED ValueVec fixed = {};
  collect_exits(op, &exits);
  FOR_EACH (result, op->results) {
    vec_push(&fixed, nullptr);
    if (!is_tensor(result)) continue;
    SCOPED ValueVec buffers = {};
    collect_passed(exits.span, result_index, &buffers);
    bool is_fixed = buffers.count && !value_is_inside(buffers.items[0], op);
    FOR_EACH (buffer, buffers) is_fixed &= buffer == buffers.items[0];
    if (is_fixed) LAST(fixed) = buffers.items[0];
    value_set_type(result, buffers.count ? get_common_type(buffers.span)
                                         : get_buffer_type(result->type, true));
    FOR_EACH (exit, exits) coerce_operand(rewriter->plan, exit, result_index, result->type);
  }
  drop_fixed_buffers(op, fixed.span);
}

static void rewrite_select_or_branch(Plan *plan, Op *op) {
  if (op->def == &arith_select)
    value_set_type(op_get_result(op), get_common_type(DROP(op->operands, 1)));
  SCOPED FlowVec flows = {};
  op->def->flows(op, &flows);
  FOR_EACH (flow, flows) coerce_operand(plan, op, flow.from->index, flow.to->type);
}

static Type *get_boundary_type(Plan *plan, Type *type, Attr *attrs) {
  if (type->kind == TYPE_FUNCTION) {
    SCOPED TypeVec inputs = {}, results = {};
    FOR_EACH (input, type->inputs) vec_push(&inputs, get_boundary_type(plan, input, nullptr));
    FOR_EACH (result, type->results) vec_push(&results, get_boundary_type(plan, result, nullptr));
    return type_get_function(type->ctx, inputs.span, results.span);
  }
  if (type->kind != TYPE_TENSOR) return type;
  Attr *layout = attrs ? attrs_find(attrs->entries, "bufferization.buffer_layout") : nullptr;
  if (layout && layout->kind == ATTR_MAP && layout->map->num_dims == type_get_rank(type) &&
      !type->unranked)
    return type_get_memref(type->shape, type->element, layout, nullptr);
  return get_buffer_type(type, plan->options.boundary_layout == LAYOUT_IDENTITY);
}

static void set_signature(Op *function, Types inputs, Types results) {
  op_set_attr(function, "function_type",
              attr_get_type(type_get_function(op_get_context(function), inputs, results)));
}

static void rewrite_signature(Plan *plan, Op *function) {
  Attr *attrs =
      get_summary(plan, function)->is_sealed ? nullptr : op_get_attr(function, "arg_attrs");
  SCOPED TypeVec inputs = {};
  FOR_EACH (input, func_get_type(function)->inputs) {
    vec_push(&inputs,
             get_boundary_type(plan, input, attrs ? attrs->elements.items[input_index] : nullptr));
    if (op_get_body(function))
      value_set_type(op_get_body(function)->args.items[input_index], LAST(inputs));
  }
  set_signature(function, inputs.span,
                get_boundary_type(plan, func_get_type(function), nullptr)->results);
}

// Deallocation may have to return a new buffer in place of one of these.
static Type *infer_result_type(Values buffers) {
  Type *type = get_common_type(buffers);
  return layout_fits(get_buffer_type(type, true), type) ? type : get_buffer_type(type, false);
}

// Determines the result types. A result remains equivalent to an argument only if no copy was
// inserted.
static void rewrite_returns(Plan *plan, Op *function) {
  Summary *summary = get_summary(plan, function);
  SCOPED OpVec exits = {};
  SCOPED TypeVec results = {};
  collect_exits(function, &exits);
  vec_append(&results, func_get_type(function)->results);
  for (int i = 0; i < results.count && exits.count; i++) {
    SCOPED ValueVec buffers = {};
    collect_passed(exits.span, i, &buffers);
    if (plan->options.boundary_layout == LAYOUT_INFERRED && !summary->is_sealed &&
        was_tensor(plan, &exits.items[0]->uses[i]))
      results.items[i] = infer_result_type(buffers.span);
    FOR_EACH (argument, op_get_body(function)->args) {
      AliasResult *aliasing = &summary->aliasing[argument_index * results.count + i];
      FOR_EACH (buffer, buffers)
        if (*aliasing == MUST_ALIAS && buffer != argument) *aliasing = MAY_ALIAS;
    }
  }
  FOR_EACH (exit, exits) coerce_operands(plan, exit, results.span);
  set_signature(function, func_get_type(function)->inputs, results.span);
}

static void rewrite_call(Plan *plan, Op *call) {
  Op *callee = get_rewritten_callee(plan, call);
  Type *type = callee ? func_get_type(callee) : op_get_operand(call, 0)->type;
  coerce_operands(plan, call, type->inputs);
  FOR_EACH (result, call->results) {
    if (is_tensor(result) && (!callee || !op_get_body(callee))) map_add(&plan->made, result);
    value_set_type(result, type->results.items[result_index]);
    if (!callee) continue;
    FOR_EACH (operand, call->operands) {
      if (get_summary(plan, callee)->aliasing[operand_index * call->results.count + result_index] !=
          MUST_ALIAS)
        continue;
      Value *uncast = strip_memref_cast(operand);
      value_replace_uses(result,
                         ints_equal(uncast->type->shape, operand->type->shape) ? uncast : operand);
    }
  }
}

static bool had_tensors(Plan *plan, Op *op) {
  for (int i = 0; i < op->operands.count; i++)
    if (was_tensor(plan, &op->uses[i])) return true;
  return op_has_tensors(op);
}

static void rewrite_op(Rewriter *rewriter, Op *op) {
  Plan *plan = rewriter->plan;
  if (!had_tensors(plan, op)) {
    rewrite_regions(rewriter, op);
  } else if (!is_bufferizable(plan, op)) {
    rewrite_regions(rewriter, op);
    keep_on_tensors(plan, op);
  } else if (is_carrying_loop(op)) {
    rewrite_loop(rewriter, op);
  } else if (op->def->flows && op->regions.count) {
    rewrite_alternatives(rewriter, op);
  } else if (op->def->flows) {
    rewrite_select_or_branch(plan, op);
  } else if (op->def == &func_call || op->def == &func_call_indirect) {
    rewrite_call(plan, op);
  } else {
    rewrite_regions(rewriter, op);
    rewrite_on_buffers(rewriter, op);
  }
}

static void rewrite_region(Rewriter *rewriter, Region *region) {
  Plan *plan = rewriter->plan;
  SCOPED BlockVec blocks = {};
  SCOPED OpVec ops = {};
  region_collect_reverse_postorder(region, &blocks);
  FOR_EACH (block, blocks) {
    FOR_OPS (op, block)
      if (op->def != &func_func) vec_push(&ops, op);
    Builder b = builder_at_start(block);
    FOR_EACH (argument, block->args)
      if (block->prev && is_tensor(argument))
        value_set_type(argument, get_boundary_type(plan, argument->type, nullptr));
      else
        expose_buffer(plan, &b, argument);
  }
  FOR_EACH (op, ops) rewrite_op(rewriter, op);
}

static void rewrite_regions(Rewriter *rewriter, Op *op) {
  FOR_EACH (region, op->regions)
    if (region->first) rewrite_region(rewriter, region);
}

// Tensors that no op needed in the end leave buffers, and views of them, behind.
static void erase_unused_buffers(Plan *plan, Op *root) {
  SCOPED OpVec ops = {};
  collect_preorder(root, nullptr, &ops);
  for (int i = ops.count - 1; i >= 0; i--) {
    Op *op = ops.items[i];
    bool is_new_allocation =
        op->results.count &&
        (map_get(&plan->made, op_get_result(op)) || op->def == &memref_get_global ||
         op->def == &bufferization_to_buffer || op_has(op, TRAIT_VIEW));
    if (is_new_allocation && op_is_dead(op)) op_erase(op);
  }
}

static void rewrite_function_values(Plan *plan, Op *op) {
  FOR_EACH (result, op->results)
    if (result->type->kind == TYPE_FUNCTION)
      value_set_type(result, get_boundary_type(plan, result->type, nullptr));
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_EACH (argument, block->args)
        if (argument->type->kind == TYPE_FUNCTION)
          value_set_type(argument, get_boundary_type(plan, argument->type, nullptr));
}

bool plan_apply(Plan *plan, Op *root) {
  FOR_EACH (entry, plan->copies)
    if (!insert_copy(plan, (Use *)entry.key)) return false;
  Rewriter rewriter = {plan};
  WALK (op, root) {
    if (symbol_get_name(op)) map_add(&rewriter.names, symbol_get_name(op));
    FOR_EACH (operand, op->operands)
      if (is_tensor(operand)) map_set(&plan->types, &op->uses[operand_index], operand->type);
  }
  if (plan->options.function_boundaries)
    WALK (op, root) {
      if (op->def == &func_func) rewrite_signature(plan, op);
      rewrite_function_values(plan, op);
    }
  FOR_EACH (scope, plan->order) {
    rewrite_regions(&rewriter, scope);
    if (plan->options.function_boundaries && scope->def == &func_func) rewrite_returns(plan, scope);
  }
  erase_unused_buffers(plan, root);
  map_free(&rewriter.globals);
  map_free(&rewriter.names);
  return true;
}
