// The cf dialect: branches between blocks, and assertions.
#include "ir/dialects/cf/cf.h"
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/constraints.h"
#include "ir/dialects/control.h"
#include <inttypes.h>

Op *build_branch(Builder *b, Block *to, Values arguments) {
  return BUILD(b, &cf_br, .operands = arguments, .successors = BLOCKS(to));
}

Op *build_cond_branch(Builder *b, Value *condition, Block *if_true, Values true_arguments,
                      Block *if_false, Values false_arguments) {
  return build_grouped(b, (OpState){&cf_cond_br, .successors = BLOCKS(if_true, if_false)},
                       GROUPS(VALUES(condition), true_arguments, false_arguments));
}

void replace_by_blocks(Op *op, Region *body, Values arguments, const OpDef *exit) {
  Block *rest = block_split(op->next);
  FOR_EACH (result, op->results) value_replace_uses(result, block_add_arg(rest, result->type));
  Builder b = builder_before(op);
  build_branch(&b, body->first, arguments);
  FOR_BLOCKS (block, body) {
    block_insert(block, rest->region, rest);
    if (!op_is(block->last, exit)) continue;
    b = builder_before(block->last);
    build_branch(&b, rest, block->last->operands);
    op_erase(block->last);
  }
  op_erase(op);
}

static int count_successor_operands(Op *branch, int successor) {
  if (op_is(branch, &cf_br)) return branch->operands.count;
  if (op_is(branch, &cf_switch) && successor)
    return (int)op_get_ints(branch, "case_operand_segments").items[successor - 1];
  return op_get_operand_group(branch, 1 + successor).count;
}

// The operands for a successor. `first` is where they start, and moves past them.
static Values take_operands(Op *branch, int successor, int *first) {
  int count = count_successor_operands(branch, successor);
  *first += count;
  return count ? SLICE(branch->operands, *first - count, count) : NO_VALUES;
}

Values get_successor_operands(Op *branch, int successor) {
  if (!op_is(branch, &cf_br) && !op_is(branch, &cf_cond_br) && !op_is(branch, &cf_switch))
    return NO_VALUES;
  int first = !op_is(branch, &cf_br);
  for (int i = 0; branch->operands.count > 1 && i < successor; i++)
    first += count_successor_operands(branch, i);
  return take_operands(branch, successor, &first);
}

void set_successor_operands(Op *branch, int successor, Values operands) {
  if (!op_is(branch, &cf_switch) || successor == 0) {
    op_set_group(branch, branch->def->operands[successor + !op_is(branch, &cf_br)].name, operands);
    return;
  }
  SCOPED ValueVec all = {};
  SCOPED IntVec sizes = {};
  int first = op_get_group_start(branch, "caseOperands");
  for (int i = 1; i < branch->successors.count; i++) {
    Values old = take_operands(branch, i, &first), own = i == successor ? operands : old;
    vec_append(&all, own);
    vec_push(&sizes, own.count);
  }
  op_set_group(branch, "caseOperands", all.span);
  op_set_attr(branch, "case_operand_segments",
              attr_get_list(op_get_context(branch), 32, sizes.span));
}

int cf_get_taken_successor(Op *branch, Scalar selector) {
  return op_is(branch, &cf_cond_br) ? !selector
                                    : 1 + INDEX_OF(op_get_ints(branch, "case_values"), selector);
}

static bool are_all_successors_equal(Op *branch) {
  int first = 1;
  FOR_EACH (successor, branch->successors)
    if (successor != branch->successors.items[0] ||
        !values_equal(take_operands(branch, successor_index, &first),
                      get_successor_operands(branch, 0)))
      return false;
  return true;
}

static bool branch_unconditionally(Builder *b, Op *op) {
  int64_t selector = 0;
  if (!value_get_int(op_get_operand(op, 0), &selector) && !are_all_successors_equal(op))
    return false;
  int taken = cf_get_taken_successor(op, selector);
  build_branch(b, op->successors.items[taken], get_successor_operands(op, taken));
  op_erase(op);
  return true;
}

static void add_branch_flows(Op *op, FlowVec *flows) {
  int first = !op_is(op, &cf_br);
  FOR_EACH (successor, op->successors) {
    add_flows(flows, op, first, successor->args);
    first += successor->args.count;
  }
}

static bool verify_branch(Op *op) {
  int first = !op_is(op, &cf_br);
  FOR_EACH (successor, op->successors)
    if (!verify_types(op, take_operands(op, successor_index, &first), "argument",
                      values_get_types(successor->args), "the block it branches to"))
      return false;
  return true;
}

// `@target(group)` is `^bb1` or `^bb1(%a, %b : i32, f32)`.
static bool parse_target(Parser *p, ParsedOp *op, const char *const *args) {
  Block *block;
  if (!parse_successor(p, &block)) return false;
  vec_push(parsed_get_successors(op), block);
  if (!accept_token(p, "(")) return true;
  OperandRefVec *operands = parsed_get_operands(op, args[0]);
  TypeVec *types = parsed_get_types(op, args[0]);
  if (!parse_operands(p, operands) || !parse_token(p, ":") || !parse_types(p, types)) return false;
  return operands->count == types->count
             ? parse_token(p, ")")
             : parser_report_error(p, "expected one type for each argument");
}

static void print_successor_at(Printer *p, Op *op, int successor, Values arguments) {
  print_successor(p, op->successors.items[successor]);
  if (!arguments.count) return;
  print_text(p, "(");
  print_values(p, arguments);
  print_text(p, " : ");
  print_types(p, values_get_types(arguments));
  print_text(p, ")");
}

static void print_target(Printer *p, Op *op, const char *const *args) {
  print_successor_at(p, op, parts_find(op->def->operands, args[0]) == 2, op_get_group(op, args[0]));
}

const OpDef cf_br = {
    "cf.br",
    "Goes to a block.",
    .operands = PARTS({"destOperands", &any_type, VARIADIC}),
    .successors = PARTS({"dest"}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR,
    .format = " @target(destOperands)@attrs",
    .directives = DIRECTIVES(DIRECTIVE(target)),
    .verify = verify_branch,
    .flows = add_branch_flows,
};

static bool verify_cond_branch(Op *op) {
  Ints weights = op_get_ints(op, "branch_weights");
  if (weights.count && (weights.count != 2 || !(weights.items[0] | weights.items[1])))
    return op_report_error(op, "needs two branch weights, not both zero");
  return verify_branch(op);
}

const OpDef cf_cond_br = {
    "cf.cond_br",
    "Goes to one of two blocks.",
    .operands = PARTS({"condition", &bool_type}, {"trueDestOperands", &any_type, VARIADIC},
                      {"falseDestOperands", &any_type, VARIADIC}),
    .successors = PARTS({"trueDest"}, {"falseDest"}),
    .attrs = ATTR_PARTS({"branch_weights", &i32_list_attr, OPTIONAL}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR | TRAIT_SEGMENTED,
    .format = " $condition{ weights($branch_weights)}, @target(trueDestOperands), "
              "@target(falseDestOperands)@attrs",
    .directives = DIRECTIVES(DIRECTIVE(target)),
    .verify = verify_cond_branch,
    .canonicalize = branch_unconditionally,
    .flows = add_branch_flows,
};

static bool parse_cases(Parser *p, ParsedOp *op, const char *const *args) {
  Type *flag = LAST(*parsed_get_types(op, "flag"));
  SCOPED IntVec values = {}, sizes = {};
  if (flag->kind != TYPE_INT) return parser_report_error(p, "expected the flag to be an integer");
  if (!parse_token(p, "default") || !parse_token(p, ":") ||
      !parse_target(p, op, HIDDEN("defaultOperands")))
    return false;
  while (accept_token(p, ",")) {
    int64_t value, before = parsed_get_operands(op, "caseOperands")->count;
    if (!parse_integer(p, &value) || !parse_token(p, ":") ||
        !parse_target(p, op, HIDDEN("caseOperands")))
      return false;
    vec_push(&values, scalar_wrap(flag, value));
    vec_push(&sizes, parsed_get_operands(op, "caseOperands")->count - before);
  }
  if (values.count)
    parsed_set_attr(op, "case_values",
                    attr_get_dense(type_get_vector(INTS(values.count), flag), values.span));
  parsed_set_attr(op, "case_operand_segments", attr_get_list(flag->ctx, 32, sizes.span));
  return true;
}

static void print_cases(Printer *p, Op *op, const char *const *args) {
  print_newline(p);
  print_text(p, "  default: ");
  int first = 1;
  print_successor_at(p, op, 0, take_operands(op, 0, &first));
  for (int i = 1; i < op->successors.count; i++) {
    uint64_t value = scalar_to_unsigned(op_get_operand(op, 0)->type,
                                        attr_read_element(op_get_attr(op, "case_values"), i - 1));
    print_text(p, ",");
    print_newline(p);
    print_text(p, intern_printf(op_get_context(op), "  %" PRIu64 ": ", value));
    print_successor_at(p, op, i, take_operands(op, i, &first));
  }
  if (op->successors.count > 1) print_newline(p);
}

static bool verify_switch(Op *op) {
  Attr *values = op_get_attr(op, "case_values");
  Ints sizes = op_get_ints(op, "case_operand_segments");
  int64_t cases = op->successors.count - 1, total = 0;
  if (values && values->type->element != op_get_operand(op, 0)->type)
    return op_report_error(op, "needs case values of the flag's type");
  if ((values ? type_count_elements(values->type) : 0) != cases || sizes.count != cases)
    return op_report_error(op, "needs one value and one operand count for each case");
  FOR_EACH (size, sizes) total += size < 0 ? INT32_MAX : size;
  if (total != op_get_operand_group(op, 2).count)
    return op_report_error(op, "needs 'case_operand_segments' to add up to its case operands");
  return verify_branch(op);
}

static const AttrConstraint dense_attr = {"dense elements", nullptr, ATTR_DENSE};

const OpDef cf_switch = {
    "cf.switch",
    "Goes to the block for an integer's value.",
    .operands = PARTS({"flag", &integer_type}, {"defaultOperands", &any_type, VARIADIC},
                      {"caseOperands", &any_type, VARIADIC}),
    .successors = PARTS({"defaultDestination"}, {"caseDestinations", nullptr, VARIADIC}),
    .attrs = ATTR_PARTS({"case_values", &dense_attr, OPTIONAL},
                        {"case_operand_segments", &i32_list_attr}),
    .traits = TRAIT_PURE | TRAIT_TERMINATOR | TRAIT_SEGMENTED,
    .format = " $flag : @type(flag), [@cases(case_values, case_operand_segments)]@attrs",
    .directives = DIRECTIVES(DIRECTIVE(cases)),
    .verify = verify_switch,
    .canonicalize = branch_unconditionally,
    .flows = add_branch_flows,
};

const OpDef cf_assert = {
    "cf.assert",
    "Stops the program with a message unless a condition holds.",
    .operands = PARTS({"arg", &bool_type}),
    .attrs = ATTR_PARTS({"msg", &string_attr}),
    .format = " $arg, $msg@attrs",
    .canonicalize = erase_true_assertion,
    .effects = collect_outside_effects,
};

const Dialect cf_dialect = {"cf", OP_TABLE(CF_OPS)};
