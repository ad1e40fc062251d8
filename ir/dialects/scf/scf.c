// The sequential ops of the scf dialect.
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include "ir/dialects/scf/simplify.h"

static void add_yielding_block(Op *op, int region, Types args) {
  Builder b = builder_at_end(region_add_block(op->regions.items[region], args));
  BUILD(&b, &scf_yield);
}

Op *build_scf_for(Builder *b, Value *lower, Value *upper, Value *step, Values inits) {
  Op *loop = build_grouped(b, (OpState){&scf_for, .results = values_get_types(inits)},
                           GROUPS(VALUES(lower), VALUES(upper), VALUES(step), inits));
  add_yielding_block(loop, 0, TYPES(lower->type));
  FOR_EACH (init, inits) block_add_arg(op_get_body(loop), init->type);
  return loop;
}

Op *build_scf_if(Builder *b, Value *condition, Types results, bool has_else) {
  Op *op = BUILD(b, &scf_if, .operands = VALUES(condition), .results = results);
  for (int region = 0; region <= has_else; region++) add_yielding_block(op, region, NO_TYPES);
  return op;
}

int scf_get_taken_region(Op *op, Scalar selector) {
  return op_is(op, &scf_if) ? !selector : 1 + INDEX_OF(op_get_ints(op, "cases"), selector);
}

static bool verify_yield(Op *yield, Values targets) {
  return verify_types(yield, yield->operands, "operand", values_get_types(targets),
                      "its parent op");
}

// For an op that runs one of its regions and gives what that yields.
static bool verify_alternatives(Op *op) {
  FOR_EACH (region, op->regions) {
    bool may_be_empty = op_is(op, &scf_if) && region_index && !op->results.count;
    if (!region->first && !may_be_empty)
      return op_report_error(op, "needs a block in region #%d", region_index);
    if (region->first && region->first->args.count)
      return op_report_error(op, "takes no arguments in its regions");
    FOR_BLOCKS (block, region)
      if (op_is(block->last, &scf_yield) && !verify_yield(block->last, op->results)) return false;
  }
  return true;
}

static void add_alternatives_flows(Op *op, FlowVec *flows) {
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      if (op_is(block->last, &scf_yield)) add_flows(flows, block->last, 0, op->results);
}

static bool parse_for(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED ArgumentRefVec arguments = {};
  ArgumentRef induction = {};
  TypeVec *results = parsed_get_types(op, "results");
  OperandRefVec *inits = parsed_get_operands(op, "initArgs");
  if (accept_token(p, "unsigned"))
    parsed_set_attr(op, "unsignedCmp", attr_get_unit(parser_get_context(p)));
  if (!parse_argument(p, false, &induction)) return false;
  for (int i = 0; i < 3; i++) {
    OperandRef bound;
    if (!parse_token(p, (const char *[]){"=", "to", "step"}[i]) || !parse_operand(p, &bound))
      return false;
    vec_push(parsed_get_operands(op, scf_for.operands[i].name), bound);
  }
  induction.type = type_get_index(parser_get_context(p));
  vec_push(&arguments, induction);
  if (accept_token(p, "iter_args") &&
      (!parse_assignments(p, &arguments, inits) || !parse_optional_arrow_types(p, results)))
    return false;
  if (accept_token(p, ":") && !parse_type(p, &arguments.items[0].type)) return false;
  vec_push(parsed_get_types(op, "lowerBound"), arguments.items[0].type);
  vec_append(parsed_get_types(op, "initArgs"), results->span);
  return assign_last_argument_types(p, &arguments, inits->count, results->span) &&
         parse_region(p, parsed_get_region(op, "region"), &arguments);
}

static void print_for(Printer *p, Op *op, const char *const *args) {
  Value *induction = op_get_body(op)->args.items[0];
  print_text(p, op_get_attr(op, "unsignedCmp") ? " unsigned " : " ");
  print_value(p, induction);
  for (int i = 0; i < 3; i++) {
    print_text(p, (const char *[]){" = ", " to ", " step "}[i]);
    print_value(p, op_get_operand(op, i));
  }
  if (op->results.count) print_carried(p, " iter_args", op);
  if (induction->type->kind != TYPE_INDEX) {
    print_text(p, "  : ");
    print_type(p, induction->type);
  }
  print_text(p, " ");
  print_region(p, op->regions.items[0], false, op->results.count);
}

static bool verify_for(Op *op) {
  Block *body = op_get_body(op);
  Types results = values_get_types(op->results);
  if (!body || !body->args.count || body->args.items[0]->type != op_get_operand(op, 0)->type)
    return op_report_error(op, "needs an induction variable of the type of its bounds");
  return verify_types(op, DROP(op->operands, 3), "initial value", results, "its results") &&
         verify_types(op, DROP(body->args, 1), "carried value", results, "its results") &&
         verify_yield(body->last, op->results);
}

const OpDef scf_for = {
    "scf.for",
    "A counted loop that may carry values.",
    .operands = PARTS({"lowerBound", &integer_or_index}, {"upperBound", &integer_or_index}, {"step", &integer_or_index}, {"initArgs", &any_type, VARIADIC}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"region"}),
    .attrs = ATTR_PARTS({"unsignedCmp", &unit_attr, OPTIONAL}),
    .rules = RULES({"upperBound", "lowerBound"}, {"step", "lowerBound"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP | TRAIT_ALLOCA_SCOPE,
    .terminator = &scf_yield,
    .format = "@for(unsignedCmp)@attrs",
    .directives = DIRECTIVES(DIRECTIVE(for)),
    .verify = verify_for,
.canonicalize = scf_simplify_for,
    .flows = collect_counted_loop_flows,
};

static bool parse_if(Parser *p, ParsedOp *op, const char *const *args) {
  return parse_optional_arrow_types(p, parsed_get_types(op, "results")) &&
         parse_body(p, parsed_get_region(op, "thenRegion"), nullptr) &&
         (!accept_token(p, "else") || parse_body(p, parsed_get_region(op, "elseRegion"), nullptr));
}

static void print_if(Printer *p, Op *op, const char *const *args) {
  if (op->results.count) print_result_list(p, op);
  for (int i = 0; i < 2 && op_get_block(op, i); i++) {
    print_text(p, i ? " else " : " ");
    print_region(p, op->regions.items[i], false, op->results.count);
  }
}

const OpDef scf_if = {
    "scf.if",
    "Runs one of two regions.",
    .operands = PARTS({"condition", &bool_type}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"thenRegion"}, {"elseRegion"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK,
    .terminator = &scf_yield,
    .format = " $condition@if()@attrs",
    .directives = DIRECTIVES(DIRECTIVE(if)),
    .verify = verify_alternatives,
    .canonicalize = scf_simplify_alternatives,
    .flows = add_alternatives_flows,
};

static bool parse_while(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED ArgumentRefVec arguments = {};
  Type *type;
  if (peek_token(p, "(") && !parse_assignments(p, &arguments, parsed_get_operands(op, "inits")))
    return false;
  if (!parse_token(p, ":") || !parse_type(p, &type)) return false;
  if (type->kind != TYPE_FUNCTION)
    return parser_report_error(p, "expected a function type before this");
  vec_append(parsed_get_types(op, "inits"), type->inputs);
  vec_append(parsed_get_types(op, "results"), type->results);
  return assign_last_argument_types(p, &arguments, arguments.count, type->inputs) &&
         parse_region(p, parsed_get_region(op, "before"), &arguments) && parse_token(p, "do") &&
         parse_region(p, parsed_get_region(op, "after"), nullptr);
}

static void print_while(Printer *p, Op *op, const char *const *args) {
  if (op->operands.count) {
    print_text(p, " ");
    print_assignments(p, op_get_body(op)->args, op->operands);
  }
  print_text(p, " : ");
  print_function_type(p, values_get_types(op->operands), values_get_types(op->results));
  for (int i = 0; i < 2; i++) {
    print_text(p, i ? " do " : " ");
    print_region(p, op->regions.items[i], i, true);
  }
}

static bool verify_while(Op *op) {
  Block *before = op_get_block(op, 0), *after = op_get_block(op, 1);
  Types results = values_get_types(op->results);
  if (!before || !op_is(before->last, &scf_condition))
    return op_report_error(op, "needs its first region to end with 'scf.condition'");
  if (!after || !op_is(after->last, &scf_yield))
    return op_report_error(op, "needs its second region to end with 'scf.yield'");
  return verify_types(op, op->operands, "initial value", values_get_types(before->args),
                      "its first region") &&
         verify_types(before->last, DROP(before->last->operands, 1), "argument", results,
                      "the loop's results") &&
         verify_types(op, after->args, "body argument", results, "its results") &&
         verify_yield(after->last, before->args);
}

static void add_while_flows(Op *op, FlowVec *flows) {
  Block *before = op_get_block(op, 0), *after = op_get_block(op, 1);
  add_flows(flows, op, 0, before->args);
  add_flows(flows, before->last, 1, after->args);
  add_flows(flows, before->last, 1, op->results);
  add_flows(flows, after->last, 0, before->args);
}

const OpDef scf_while = {
    "scf.while",
    "Repeats while its first region yields true.",
    .operands = PARTS({"inits", &any_type, VARIADIC}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"before"}, {"after"}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK | TRAIT_LOOP,
    .format = "@while()@attributes",
    .directives = DIRECTIVES(DIRECTIVE(while)),
    .verify = verify_while,
    .canonicalize = scf_simplify_while,
    .flows = add_while_flows,
};

const OpDef scf_condition = {
    "scf.condition",
    "Passes values to the body of an scf.while or, if the condition fails, to its results.",
    .operands = PARTS({"condition", &bool_type}, {"args", &any_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&scf_while),
    .format = "($condition)@attrs{ $args : @type(args)}",
};

const OpDef scf_yield = {
    "scf.yield",
    "Ends a region with values for its parent op.",
    .operands = PARTS({"values", &any_type, VARIADIC}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .parents = OP_DEFS(&scf_execute_region, &scf_for, &scf_if, &scf_index_switch, &scf_while),
    .format = "@attrs{ $values : @type(values)}",
};

static bool parse_execute(Parser *p, ParsedOp *op, const char *const *args) {
  if (!parse_optional_arrow_types(p, parsed_get_types(op, "results"))) return false;
  if (accept_token(p, "no_inline"))
    parsed_set_attr(op, "no_inline", attr_get_unit(parser_get_context(p)));
  return parse_region(p, parsed_get_region(op, "region"), nullptr);
}

static void print_execute(Printer *p, Op *op, const char *const *args) {
  print_optional_arrow_types(p, values_get_types(op->results));
  print_text(p, op_get_attr(op, "no_inline") ? " no_inline " : " ");
  print_region(p, op->regions.items[0], false, true);
}

const OpDef scf_execute_region = {
    "scf.execute_region",
    "Runs a region, which may have several blocks, once.",
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"region"}),
    .attrs = ATTR_PARTS({"no_inline", &unit_attr, OPTIONAL}),
    .traits = TRAIT_NESTED_EFFECTS,
    .format = "@execute(no_inline)@attrs",
    .directives = DIRECTIVES(DIRECTIVE(execute)),
    .verify = verify_alternatives,
    .canonicalize = scf_simplify_alternatives,
    .flows = add_alternatives_flows,
};

static bool parse_switch(Parser *p, ParsedOp *op, const char *const *args) {
  SCOPED IntVec cases = {};
  if (accept_token(p, "->") && !parse_types(p, parsed_get_types(op, "results"))) return false;
  while (accept_token(p, "case")) {
    vec_push(&cases, 0);
    if (!parse_integer(p, &LAST(cases)) ||
        !parse_body(p, parsed_get_region(op, "caseRegions"), nullptr))
      return false;
  }
  parsed_set_attr(op, "cases", attr_get_list(parser_get_context(p), 64, cases.span));
  return parse_token(p, "default") &&
         parse_body(p, parsed_get_region(op, "defaultRegion"), nullptr);
}

static void print_switch(Printer *p, Op *op, const char *const *args) {
  if (op->results.count) print_text(p, " -> ");
  print_types(p, values_get_types(op->results));
  print_text(p, " ");
  FOR_EACH (value, op_get_ints(op, "cases")) {
    print_newline(p);
    print_text(p, "case ");
    print_integer(p, value);
    print_text(p, " ");
    print_region(p, op->regions.items[1 + value_index], false, true);
  }
  print_newline(p);
  print_text(p, "default ");
  print_region(p, op->regions.items[0], false, op->results.count);
}

static bool verify_switch(Op *op) {
  Ints cases = op_get_ints(op, "cases");
  SCOPED_MAP seen = {};
  if (cases.count != op->regions.count - 1)
    return op_report_error(op, "has %d case regions, but %d case values", op->regions.count - 1,
                           cases.count);
  FOR_EACH (value, cases)
    if (!map_add(&seen, attr_get_index(op_get_context(op), value)))
      return op_report_error(op, "has the case %lld twice", (long long)value);
  return verify_alternatives(op);
}

const OpDef scf_index_switch = {
    "scf.index_switch",
    "Runs the region for an index's value.",
    .operands = PARTS({"arg", &index_type}),
    .results = PARTS({"results", &any_type, VARIADIC}),
    .regions = PARTS({"defaultRegion"}, {"caseRegions", nullptr, VARIADIC}),
    .attrs = ATTR_PARTS({"cases", &i64_list_attr}),
    .traits = TRAIT_NESTED_EFFECTS | TRAIT_SINGLE_BLOCK,
    .terminator = &scf_yield,
    .format = " $arg@attrs@switch(cases)",
    .directives = DIRECTIVES(DIRECTIVE(switch)),
    .verify = verify_switch,
    .canonicalize = scf_simplify_alternatives,
    .flows = add_alternatives_flows,
};

const Dialect scf_dialect = {"scf", OP_TABLE(SCF_OPS)};
