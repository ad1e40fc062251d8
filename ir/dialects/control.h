// What the rows of branches, loops and calls share.
#pragma once
#include "ir/ir.h"
#include "ir/syntax/format.h"

// Appends a flow to each of `targets` from the operands of `source`, starting at `first`.
void add_flows(FlowVec *flows, Op *source, int first, Values targets);
// The flows of a loop whose last operands and last block arguments go with its results.
void collect_counted_loop_flows(Op *loop, FlowVec *flows);

// A pattern for an op that does nothing while its first operand is true.
bool erase_true_assertion(Builder *b, Op *op);

// Checks that `values`, which the error calls `noun`s, have the types that `owner` asks for.
bool verify_types(Op *op, Values values, const char *noun, Types expected, const char *owner);

// `(%a = %x, %b = %y)`. Appends block arguments without types, and their initial values.
bool parse_assignments(Parser *p, ArgumentRefVec *arguments, OperandRefVec *inits);
void print_assignments(Printer *p, Values arguments, Values inits);
// ` -> (types)` of the op's results.
void print_result_list(Printer *p, Op *op);
// The keyword, the assignments of a loop's last block arguments, and its result list.
void print_carried(Printer *p, const char *keyword, Op *loop);
// Gives the last `count` arguments their types. Fails if there are not just as many.
bool assign_last_argument_types(Parser *p, ArgumentRefVec *arguments, int count, Types types);
// A region that has a block even if it is written `{}`.
bool parse_body(Parser *p, Region *region, const ArgumentRefVec *arguments);
// `attributes {...}`, if that keyword is next.
bool parse_keyword_attr_dict(Parser *p, ParsedOp *op);

// In a row: the directive `@NAME()`, made of parse_NAME and print_NAME, and a format of just that.
#define DIRECTIVE(name) (&(const Directive){#name, parse_##name, print_##name})
#define WHOLE_FORMAT(name) .format = "@" #name "()", .directives = DIRECTIVES(DIRECTIVE(name))
