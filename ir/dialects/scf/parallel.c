// The parallel loops of the scf dialect.
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include "ir/dialects/scf/simplify.h"

// The attributes of an scf.forall that go with its first three operand groups.
static const char *const static_names[] = {"staticLowerBound", "staticUpperBound", "staticStep"};
static const char *const range_keywords[] = {"=", "to", "step"};

static Mixeds get_range_list(Op *loop, int group) {
  if (op_is(loop, &scf_forall))
    return op_get_mixed(loop, scf_forall.operands[group].name, static_names[group]);
  Values values = op_get_operand_group(loop, group);
  Mixed *list = ARENA_NEW(&loop->module->arena, Mixed, values.count);
  FOR_EACH (value, values) list[value_index] = mixed_from_value(value);
  return (Mixeds){list, values.count};
}

LoopRanges scf_get_loop_ranges(Op *loop) {
  return (LoopRanges){get_range_list(loop, 0), get_range_list(loop, 1), get_range_list(loop, 2)};
}

int64_t scf_get_trip_count(Op *loop, int dim) {
  LoopRanges ranges = scf_get_loop_ranges(loop);
  Mixed lower = mixed_fold(ranges.lower.items[dim]), upper = mixed_fold(ranges.upper.items[dim]),
        step = mixed_fold(ranges.step.items[dim]);
  if (mixed_equal(lower, upper)) return 0;
  if (lower.value || upper.value) return DYNAMIC;
  bool is_unsigned = op_get_attr(loop, "unsignedCmp");
  if (is_unsigned ? (uint64_t)upper.constant < (uint64_t)lower.constant
                  : upper.constant < lower.constant)
    return 0;
  if (step.value || step.constant <= 0) return DYNAMIC;
  uint64_t length =
      scalar_to_unsigned(op_get_body(loop)->args.items[dim]->type,
                         (Scalar)((uint64_t)upper.constant - (uint64_t)lower.constant));
  uint64_t trips = (length - 1) / step.constant + 1;
  return trips <= INT64_MAX ? (int64_t)trips : DYNAMIC;
}

bool scf_forall_fold_ranges(Op *loop) {
  int count = loop->operands.count;
  for (int group = 0; group < 3; group++) {
    Mixeds list = get_range_list(loop, group),
           folded = mixeds_fold(loop->module, list, DYNAMIC + 1);
    if (folded.items != list.items)
      op_set_mixed(loop, scf_forall.operands[group].name, static_names[group], folded);
  }
  return loop->operands.count != count;
}

static bool parse_inductions(Parser *p, ArgumentRefVec *arguments) {
  if (!parse_token(p, "(")) return false;
  if (accept_token(p, ")")) return true;
  do {
    ArgumentRef induction = {};
    if (!parse_argument(p, false, &induction)) return false;
    induction.type = type_get_index(parser_get_context(p));
    vec_push(arguments, induction);
  } while (accept_token(p, ","));
  return parse_token(p, ")");
}

static bool parse_range_list(Parser *p, ParsedOp *op, const char *keyword, int group) {
  const char *name = parsed_get_def(op)->operands[group].name;
  return parse_token(p, keyword) && parse_token(p, "(") &&
         (parsed_get_def(op) == &scf_forall
              ? mixed_directive.parse(p, op, HIDDEN(name, static_names[group]))
              : parse_operands(p, parsed_get_operands(op, name))) &&
         parse_token(p, ")");
}

static bool parse_ranges(Parser *p, ParsedOp *op) {
  for (int group = 0; group < 3; group++)
    if (!parse_range_list(p, op, range_keywords[group], group)) return false;
  return true;
}

static void print_group(Printer *p, Values values) {
  print_text(p, " (");
  print_values(p, values);
  print_text(p, ")");
}

static void print_range_list(Printer *p, Op *op, const char *keyword, int group) {
  print_text(p, " ");
  print_text(p, keyword);
  if (op_is(op, &scf_parallel)) {
    print_group(p, op_get_operand_group(op, group));
    return;
  }
  print_text(p, " (");
  mixed_directive.print(p, op, HIDDEN(scf_forall.operands[group].name, static_names[group]));
  print_text(p, ")");
}

// Checks the bounds, the steps, and the induction variables, which `extra` arguments follow.
static bool verify_ranges(Op *op, int extra) {
  LoopRanges ranges = scf_get_loop_ranges(op);
  int rank = ranges.step.count;
  if (ranges.lower.count != rank || ranges.upper.count != rank)
    return op_report_error(op, "needs equally many lower bounds, upper bounds and steps");
  if (!op_get_body(op) || op_get_body(op)->args.count != rank + extra)
    return op_report_error(op, "needs a body with %d arguments", rank + extra);
  FOR_EACH (induction, SLICE(op_get_body(op)->args, 0, rank))
    if (induction->type->kind != TYPE_INDEX)
      return op_report_error(op, "needs induction variables of type 'index'");
  return verify_types(op, op_get_operand_group(op, 3), "initial value",
                      values_get_types(op->results), "its results");
}

static bool parse_parallel(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED ArgumentRefVec arguments = {};
  TypeVec *results = parsed_get_types(op, "results");
  if (!parse_inductions(p, &arguments) || !parse_ranges(p, op)) return false;
  if (peek_token(p, "init") && !parse_range_list(p, op, "init", 3)) return false;
  if (!parse_optional_arrow_types(p, results)) return false;
  vec_append(parsed_get_types(op, "initVals"), results->span);
  return parse_body(p, parsed_get_region(op, "region"), &arguments);
}

static void print_parallel(Printer *p, Op *op, const char *const *args) {
  print_group(p, op_get_body(op)->args);
  for (int group = 0; group < 3; group++) print_range_list(p, op, range_keywords[group], group);
  if (op->results.count) print_range_list(p, op, "init", 3);
  print_optional_arrow_types(p, values_get_types(op->results));
  print_text(p, " ");
  print_region(p, op->regions.items[0], false, true);
}

static bool verify_parallel(Op *op) {
  if (!verify_ranges(op, 0)) return false;
  if (!op_get_body(op)->args.count)
    return op_report_error(op, "needs at least one induction variable");
  FOR_EACH (step, op_get_operand_group(op, 2)) {
    Mixed known = mixed_fold(mixed_from_value(step));
    if (!known.value && known.constant <= 0)
      return op_report_error(op, "needs its constant steps to be positive");
  }
  Op *reduce = op_get_body(op)->last;
  return verify_types(reduce, reduce->operands, "operand", values_get_types(op->results),
                      "the loop's results");
}

static void add_parallel_flows(Op *op, FlowVec *flows) {
  Op *reduce = op_get_body(op)->last;
  FOR_EACH (result, op->results) {
    Block *combiner = op_get_block(reduce, result_index);
    FOR_EACH (target, VALUES(result, combiner->args.items[0], combiner->args.items[1])) {
      add_flows(flows, op, op->operands.count - op->results.count + result_index, VALUES(target));
      add_flows(flows, reduce, result_index, VALUES(target));
      add_flows(flows, combiner->last, 0, VALUES(target));
    }
  }
}

const OpDef scf_parallel = {
    "scf.parallel",
    "A nest of loops whose iterations may run in any order, with reductions.",
    .operands = PARTS({"lowerBound", &index_type, VARIADIC}, {"upperBound", &index_type, VARIADIC},
                      {"step", &index_type, VARIADIC}, {"initVals", &any_type, VARIADIC}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"region"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP | TRAIT_SEGMENTED |
              TRAIT_ALLOCA_SCOPE,
    .terminator = &scf_reduce,
    .format = "@parallel()@attrs",
    .directives = DIRECTIVES(DIRECTIVE(parallel)),
    .verify = verify_parallel,
    .canonicalize = scf_simplify_parallel,
    .flows = add_parallel_flows,
};

static bool parse_reductions(Parser *p, ParsedOp *op, const char *const *args) {
  if (!parsed_get_operands(op, "values")->count) return true;
  do {
    if (!parse_region(p, parsed_get_region(op, "reductions"), nullptr)) return false;
  } while (accept_token(p, ","));
  return true;
}

static void print_reductions(Printer *p, Op *op, const char *const *args) {
  print_text(p, " ");
  FOR_EACH (region, op->regions) {
    if (region_index) print_text(p, ", ");
    print_region(p, region, true, true);
  }
}

static bool verify_reduce(Op *op) {
  if (op->regions.count != op->operands.count)
    return op_report_error(op, "needs a region for each operand");
  FOR_EACH (operand, op->operands) {
    Block *combiner = op_get_block(op, operand_index);
    if (!combiner || !op_is(combiner->last, &scf_reduce_return))
      return op_report_error(op, "needs its regions to end with 'scf.reduce.return'");
    if (!verify_types(op, combiner->args, "region argument", TYPES(operand->type, operand->type),
                      "its operand") ||
        !verify_types(combiner->last, combiner->last->operands, "operand", TYPES(operand->type),
                      "the reduction"))
      return false;
  }
  return true;
}

const OpDef scf_reduce = {
    "scf.reduce",
    "Ends the body of an scf.parallel, combining values into its results.",
    .operands = PARTS({"values", &any_type, VARIADIC}),
    .regions = PARTS({"reductions", nullptr, VARIADIC}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_TERMINATOR | TRAIT_SINGLE_BLOCK,
    .parents = OP_DEFS(&scf_parallel),
    .format = "{($values : @type(values))}@reductions()@attrs",
    .directives = DIRECTIVES(DIRECTIVE(reductions)),
    .verify = verify_reduce,
};

const OpDef scf_reduce_return = {
    "scf.reduce.return",
    "Gives the combination of two values.",
    .operands = PARTS({"result", &any_type}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&scf_reduce),
    .format = " $result@attrs : @type(result)",
};

static Attr *make_repeated_list(Context *ctx, int count, int64_t value) {
  SCOPED IntVec list = {};
  while (list.count < count) vec_push(&list, value);
  return attr_get_list(ctx, 64, list.span);
}

static void add_in_parallel(Block *body, Location loc) {
  Builder b = {body->module->ctx, body, nullptr, loc};
  region_add_block(BUILD(&b, &scf_forall_in_parallel)->regions.items[0], NO_TYPES);
}

static bool parse_forall(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED ArgumentRefVec arguments = {};
  TypeVec *results = parsed_get_types(op, "results");
  OperandRefVec *outputs = parsed_get_operands(op, "outputs");
  if (!parse_inductions(p, &arguments)) return false;
  bool is_normalized = peek_token(p, "in");
  if (is_normalized) {
    parsed_set_attr(op, static_names[0],
                    make_repeated_list(parser_get_context(p), arguments.count, 0));
    parsed_set_attr(op, static_names[2],
                    make_repeated_list(parser_get_context(p), arguments.count, 1));
  }
  if (is_normalized ? !parse_range_list(p, op, "in", 1) : !parse_ranges(p, op)) return false;
  if (accept_token(p, "shared_outs") &&
      (!parse_assignments(p, &arguments, outputs) || !parse_optional_arrow_types(p, results)))
    return false;
  vec_append(parsed_get_types(op, "outputs"), results->span);
  Region *region = parsed_get_region(op, "region");
  if (!assign_last_argument_types(p, &arguments, outputs->count, results->span) ||
      !parse_body(p, region, &arguments))
    return false;
  if (!op_has(region->last->last, TRAIT_TERMINATOR))
    add_in_parallel(region->last, parsed_get_location(op));
  return true;
}

static bool all_equal(Mixeds list, int64_t value) {
  FOR_EACH (item, list)
    if (mixed_fold(item).constant != value) return false;
  return true;
}

static void print_forall(Printer *p, Op *op, const char *const *args) {
  LoopRanges ranges = scf_get_loop_ranges(op);
  print_group(p, SLICE(op_get_body(op)->args, 0, ranges.step.count));
  if (all_equal(ranges.lower, 0) && all_equal(ranges.step, 1))
    print_range_list(p, op, "in", 1);
  else
    for (int group = 0; group < 3; group++) print_range_list(p, op, range_keywords[group], group);
  if (op->results.count) print_carried(p, " shared_outs", op);
  print_text(p, " ");
  print_region(p, op->regions.items[0], false, op->results.count);
}

static bool verify_forall(Op *op) {
  for (int group = 0; group < 3; group++)
    if (!verify_mixed(op, scf_forall.operands[group].name, static_names[group])) return false;
  if (!verify_ranges(op, op->results.count)) return false;
  Values shared = DROP(op_get_body(op)->args, op_get_body(op)->args.count - op->results.count);
  if (!verify_types(op, shared, "shared value", values_get_types(op->results), "its results"))
    return false;
  FOR_OPS (insert, op_get_body(op_get_body(op)->last)) {
    Value *dest = op_has(insert, TRAIT_UNREGISTERED) || insert->results.count
                      ? nullptr
                      : op_get_part(insert, "dest");
    if (!dest || !CONTAINS(shared, dest))
      return op_report_error(insert, "must insert into one of the loop's 'shared_outs'");
  }
  return true;
}

const OpDef scf_forall = {
    "scf.forall",
    "A nest of loops whose iterations may run at once, each filling parts of shared tensors.",
    .operands = PARTS(
        {"dynamicLowerBound", &index_type, VARIADIC}, {"dynamicUpperBound", &index_type, VARIADIC},
        {"dynamicStep", &index_type, VARIADIC}, {"outputs", &ranked_tensor, VARIADIC}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"region"}),
    .attrs = ATTR_PARTS({"staticLowerBound", &i64_list_attr}, {"staticUpperBound", &i64_list_attr},
                        {"staticStep", &i64_list_attr}, {"mapping", &array_attr, OPTIONAL}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP | TRAIT_SEGMENTED |
              TRAIT_ALLOCA_SCOPE,
    .terminator = &scf_forall_in_parallel,
    .format = "@forall(staticLowerBound, staticUpperBound, staticStep)@attrs",
    .directives = DIRECTIVES(DIRECTIVE(forall)),
    .verify = verify_forall,
    .canonicalize = scf_simplify_parallel,
};

static bool parse_inserts(Parser *p, ParsedOp *op, const char *const *args) {
  return parse_body(p, parsed_get_region(op, "region"), nullptr);
}

static void print_inserts(Printer *p, Op *op, const char *const *args) {
  print_region(p, op->regions.items[0], false, true);
}

static bool verify_in_parallel(Op *op) {
  return (op_get_body(op) && !op_get_body(op)->args.count) ||
         op_report_error(op, "needs one block, without arguments");
}

const OpDef scf_forall_in_parallel = {
    "scf.forall.in_parallel",
    "Ends the body of an scf.forall with its insertions into the shared tensors.",
    .regions = PARTS({"region"}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR | TRAIT_SINGLE_BLOCK | TRAIT_NO_TERMINATOR,
    .parents = OP_DEFS(&scf_forall),
    .format = " @inserts()@attrs",
    .directives = DIRECTIVES(DIRECTIVE(inserts)),
    .verify = verify_in_parallel,
};
