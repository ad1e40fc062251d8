#include "ir/dialects/control.h"
#include "ir/dialects/arith/arith.h"

void add_flows(FlowVec *flows, Op *source, int first, Values targets) {
  FOR_EACH (target, targets)
    if (first + target_index < source->operands.count)
      vec_push(flows, (Flow){&source->uses[first + target_index], target});
}

static Values get_last_values(Values values, int count) {
  return DROP(values, values.count - count);
}

void collect_counted_loop_flows(Op *loop, FlowVec *flows) {
  Values carried = get_last_values(op_get_body(loop)->args, loop->results.count);
  for (int i = 0; i < 2; i++) {
    add_flows(flows, loop, loop->operands.count - carried.count, i ? loop->results : carried);
    add_flows(flows, op_get_body(loop)->last, 0, i ? loop->results : carried);
  }
}

bool verify_types(Op *op, Values values, const char *noun, Types expected, const char *owner) {
  if (values.count != expected.count)
    return op_report_error(op, "has %d %s%s, but needs %d for %s", values.count, noun,
                           values.count == 1 ? "" : "s", expected.count, owner);
  FOR_EACH (value, values)
    if (value->type != expected.items[value_index])
      return op_report_error(op, "%s #%d has type '%s', but needs '%s' for %s", noun, value_index,
                             type_to_text(value->type), type_to_text(expected.items[value_index]),
                             owner);
  return true;
}

bool parse_assignments(Parser *p, ArgumentRefVec *arguments, OperandRefVec *inits) {
  if (!parse_token(p, "(")) return false;
  if (accept_token(p, ")")) return true;
  do {
    ArgumentRef argument = {};
    OperandRef init;
    if (!parse_argument(p, false, &argument) || !parse_token(p, "=") || !parse_operand(p, &init))
      return false;
    vec_push(arguments, argument);
    vec_push(inits, init);
  } while (accept_token(p, ","));
  return parse_token(p, ")");
}

void print_assignments(Printer *p, Values arguments, Values inits) {
  print_text(p, "(");
  FOR_EACH (init, inits) {
    if (init_index) print_text(p, ", ");
    print_value(p, arguments.items[init_index]);
    print_text(p, " = ");
    print_value(p, init);
  }
  print_text(p, ")");
}

void print_result_list(Printer *p, Op *op) {
  print_text(p, " -> (");
  print_types(p, values_get_types(op->results));
  print_text(p, ")");
}

void print_carried(Printer *p, const char *keyword, Op *loop) {
  int count = loop->results.count;
  print_text(p, keyword);
  print_assignments(p, get_last_values(op_get_body(loop)->args, count),
                    get_last_values(loop->operands, count));
  print_result_list(p, loop);
}

bool assign_last_argument_types(Parser *p, ArgumentRefVec *arguments, int count, Types types) {
  if (count != types.count)
    return parser_report_error(p, "expected %d types, one for each initial value, but found %d",
                               count, types.count);
  FOR_EACH (type, types) arguments->items[arguments->count - count + type_index].type = type;
  return true;
}

bool parse_body(Parser *p, Region *region, const ArgumentRefVec *arguments) {
  if (!parse_region(p, region, arguments)) return false;
  if (!region->first) block_insert(block_new(parser_get_module(p), NO_TYPES), region, nullptr);
  return true;
}

bool parse_keyword_attr_dict(Parser *p, ParsedOp *op) {
  if (!accept_token(p, "attributes")) return true;
  return peek_token(p, "{") ? parse_optional_attr_dict(p, parsed_get_attrs(op))
                            : parse_token(p, "{");
}

bool erase_true_assertion(Builder *b, Op *op) {
  int64_t condition;
  if (!value_get_int(op_get_operand(op, 0), &condition) || !condition) return false;
  op_erase(op);
  return true;
}
