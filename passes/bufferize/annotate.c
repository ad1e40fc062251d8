// The analysis's decisions and their reasons, as attributes and remarks.
#include "passes/bufferize/storage.h"

static Op *get_defining_op(Value *value) {
  return value->op ? value->op : block_get_parent(value->block);
}

// The value that defines the contents, looking through views and selects.
static Value *find_definition(Plan *plan, Value *value) {
  for (Op *op = value->op; op; op = value->op) {
    Value *source = nullptr;
    FOR_EACH (operand, op->operands) {
      if (!is_tensor(operand) || get_tensor_info(plan, operand)->is_undefined) continue;
      const Access *access = get_operand_access(plan, &op->uses[operand_index]);
      if (!source && !access->writes && CONTAINS(access->aliases, value)) source = operand;
    }
    if (!source) break;
    value = source;
  }
  return value;
}

static void mark_value(Plan *plan, char letter, const char *role, Value *value) {
  Context *ctx = plan->pass->ctx;
  op_set_attr(get_defining_op(value),
              intern_printf(ctx, "%c_%d[%s: %s %d]", letter, plan->num_conflicts, role,
                            value->op ? "result" : "bbArg", value->index),
              attr_get_unit(ctx));
}

static void mark_use(Plan *plan, const char *role, Use *use) {
  Context *ctx = plan->pass->ctx;
  op_set_attr(use->user, intern_printf(ctx, "C_%d[%s: %d]", plan->num_conflicts, role, use->index),
              attr_get_unit(ctx));
}

static const char *describe_op(Op *op) {
  return intern_printf(op_get_context(op), "'%s' at line %d", op->def->name, op->loc.line);
}

static const char *describe_conflict(Plan *plan, Conflict conflict) {
  Context *ctx = plan->pass->ctx;
  const char *writer = describe_op(conflict.write->user);
  if (conflict.kind == CONFLICT_PARALLEL)
    return intern_printf(ctx, "%s would write a buffer that parallel iterations share", writer);
  if (conflict.kind == CONFLICT_READ)
    return intern_printf(ctx, "%s would overwrite what %s still needs", writer,
                         describe_op(conflict.read->user));
  return intern_printf(ctx, "%s would overwrite a read-only %s of %s", writer,
                       conflict.read_only->op ? "result" : "argument",
                       describe_op(get_defining_op(conflict.read_only)));
}

void report_conflict(Plan *plan, Use *use, Conflict conflict) {
  if (plan->pass->ctx->emits_remarks)
    pass_remark(plan->pass, use->user, "operand #%d is bufferized out of place: %s", use->index,
                describe_conflict(plan, conflict));
  if (!plan->options.annotate_conflicts || conflict.kind == CONFLICT_PARALLEL) return;
  if (conflict.kind == CONFLICT_READ_ONLY) {
    mark_value(plan, 'W', "NOT-WRITABLE", conflict.read_only);
  } else {
    mark_value(plan, 'C', "DEF", find_definition(plan, use_value(conflict.read)));
    mark_use(plan, "CONFL-WRITE", conflict.write);
    mark_use(plan, "READ", conflict.read);
  }
  plan->num_conflicts++;
}

static void annotate_operands(Plan *plan, Op *op) {
  Context *ctx = plan->pass->ctx;
  SCOPED AttrVec decisions = {};
  bool has_tensor = false;
  FOR_EACH (operand, op->operands) {
    bool is_copied = map_get(&plan->copies, &op->uses[operand_index]);
    has_tensor |= is_tensor(operand);
    vec_push(&decisions, attr_get_string(ctx, !is_tensor(operand) ? "none"
                                              : is_copied         ? "false"
                                                                  : "true"));
  }
  if (has_tensor) op_set_attr(op, "__inplace_operands_attr__", attr_get_array(ctx, decisions.span));
}

static void annotate_return(Plan *plan, Op *op) {
  SCOPED IntVec sources = {};
  bool has_source = false;
  FOR_EACH (returned, op->operands) {
    vec_push(&sources, -1);
    FOR_EACH (argument, op_get_body(op_get_parent(op))->args)
      if (is_tensor(returned) && is_tensor(argument) && is_same_buffer(plan, returned, argument))
        LAST(sources) = argument_index;
    has_source |= LAST(sources) >= 0;
  }
  if (has_source)
    op_set_attr(op, "__equivalent_func_args__",
                attr_get_i64_array(op_get_context(op), sources.span));
}

static void annotate_parameters(Plan *plan, Op *function) {
  static const char *const kinds[] = {"none", "read", "write", "read-write"};
  Context *ctx = plan->pass->ctx;
  Attr *old = op_get_attr(function, "arg_attrs");
  SCOPED AttrVec all = {};
  bool has_tensor = false;
  FOR_EACH (input, func_get_type(function)->inputs) {
    SCOPED NamedAttrVec entries = {};
    if (old) vec_append(&entries, old->elements.items[input_index]->entries);
    Access access = get_summary(plan, function)->params[input_index];
    if (input->kind == TYPE_TENSOR && !attrs_find(entries.span, "bufferization.access"))
      vec_push(&entries,
               (NamedAttr){intern(ctx, "bufferization.access"),
                           attr_get_string(ctx, kinds[access.reads + 2 * access.writes])});
    has_tensor |= input->kind == TYPE_TENSOR;
    vec_push(&all, attr_get_dict(ctx, entries.span));
  }
  if (has_tensor) op_set_attr(function, "arg_attrs", attr_get_array(ctx, all.span));
}

void plan_annotate(Plan *plan, Op *root) {
  WALK (op, root) {
    if (is_bufferizable(plan, op)) annotate_operands(plan, op);
    if (!plan->options.function_boundaries) continue;
    if (op->def == &func_return) annotate_return(plan, op);
    if (op->def == &func_func) annotate_parameters(plan, op);
  }
}
