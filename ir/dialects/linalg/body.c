// The scalar bodies of the named ops, which their text leaves out.
#include "ir/dialects/arith/arith.h"
#include "ir/dialects/complex/complex.h"
#include "ir/dialects/linalg/family.h"
#include "ir/dialects/math/math.h"
#include <string.h>

// A scalar function, and the op that computes it on each kind of element, if any does.
typedef struct {
  int arity;
  const OpDef *on_floats, *on_integers, *on_bools, *on_complex;
} Function;

// X(name, arity, on floats, on integers, on i1, on complex numbers)
// clang-format off
#define FUNCTIONS(X) \
  X(exp, 1, &math_exp) X(log, 1, &math_log) X(abs, 1, &math_absf) X(ceil, 1, &math_ceil) \
  X(floor, 1, &math_floor) X(negf, 1, &arith_negf) X(reciprocal, 1, &arith_divf) \
  X(round, 1, &math_round) X(sqrt, 1, &math_sqrt) X(rsqrt, 1, &math_rsqrt) \
  X(square, 1, &arith_mulf) X(tanh, 1, &math_tanh) X(erf, 1, &math_erf) \
  X(add, 2, &arith_addf, &arith_addi, &arith_ori, &complex_add) \
  X(sub, 2, &arith_subf, &arith_subi, nullptr, &complex_sub) \
  X(mul, 2, &arith_mulf, &arith_muli, &arith_andi, &complex_mul) \
  X(div, 2, &arith_divf, &arith_divsi, nullptr, &complex_div) \
  X(div_unsigned, 2, nullptr, &arith_divui) \
  X(max_signed, 2, &arith_maximumf, &arith_maxsi, &arith_maxsi) \
  X(min_signed, 2, &arith_minimumf, &arith_minsi, &arith_minsi) \
  X(max_unsigned, 2, nullptr, &arith_maxui, &arith_maxui) \
  X(min_unsigned, 2, nullptr, &arith_minui, &arith_minui) \
  X(powf, 2, &math_powf) \
  X(select, 3, &arith_select, &arith_select, &arith_select)
// clang-format on

#define AS_NUMBER(name, ...) FUNCTION_##name,
#define AS_FUNCTION(name, ...) {__VA_ARGS__},
#define AS_CASE(name, ...) {#name, FUNCTION_##name},
enum { FUNCTIONS(AS_NUMBER) };
static const Function functions[] = {FUNCTIONS(AS_FUNCTION)};
static const EnumCase kinds[] = {FUNCTIONS(AS_CASE){}};
const EnumDef elementwise_kind_enum = {"linalg.elementwise_kind", kinds};

int get_elementwise_arity(Attr *kind) { return functions[kind->scalar].arity; }

const char *get_elementwise_program(Attr *kind) {
  return intern_printf(kind->ctx, "%.*s%s", 2 * get_elementwise_arity(kind), "a b c ",
                       kinds[kind->scalar].name);
}

// Null where the value stays as it is.
static const OpDef *get_conversion(Type *from, Type *to, bool is_unsigned) {
  if (to->kind == TYPE_INT) {
    if (type_is_float(from)) return is_unsigned ? &arith_fptoui : &arith_fptosi;
    if (from->kind == TYPE_INDEX) return &arith_index_cast;
    if (from->kind != TYPE_INT || from->width == to->width) return nullptr;
    return from->width > to->width ? &arith_trunci : is_unsigned ? &arith_extui : &arith_extsi;
  }
  if (!type_is_float(to)) return nullptr;
  if (from->kind == TYPE_INT) return is_unsigned ? &arith_uitofp : &arith_sitofp;
  if (!type_is_float(from) || from->width == to->width) return nullptr;
  return from->width > to->width ? &arith_truncf : &arith_extf;
}

static bool apply_function(Builder *b, int kind, ValueVec *stack) {
  const Function *function = &functions[kind];
  Type *type = LAST(*stack)->type;
  const OpDef *def = type_is_float(type)          ? function->on_floats
                     : type_is_bool(type)         ? function->on_bools
                     : type->kind == TYPE_INT     ? function->on_integers
                     : type->kind == TYPE_COMPLEX ? function->on_complex
                                                  : nullptr;
  if (!def)
    return report_error_at(b->ctx, b->loc, "'%s' is not defined on '%s'", kinds[kind].name,
                           type_to_text(type));
  stack->count -= function->arity;
  SCOPED ValueVec operands = {};
  if (kind == FUNCTION_reciprocal)
    vec_push(&operands, build_constant(b, attr_get_scalar(type, scalar_from_double(type, 1))));
  vec_append(&operands, SLICE(stack->span, stack->count, function->arity));
  if (kind == FUNCTION_square) vec_push(&operands, LAST(operands));
  vec_push(stack, build_value(b, def, operands.span, type));
  return true;
}

static int find_function(const char *word, size_t size) {
  for (int i = 0; kinds[i].name; i++)
    if (strlen(kinds[i].name) == size && !memcmp(kinds[i].name, word, size)) return i;
  return -1;
}

bool build_named_body(Region *region, Location loc, const char *program, Types operands,
                      bool is_unsigned) {
  Block *body = region_add_block(region, NO_TYPES);
  FOR_EACH (type, operands) block_add_arg(body, get_body_type(type));
  Builder b = {region->module->ctx, body, nullptr, loc};
  Type *result = LAST(body->args)->type;
  SCOPED ValueVec stack = {};
  for (const char *word = program; *word;) {
    size_t size = strcspn(word, " ");
    int kind = find_function(word, size);
    if (kind < 0) {
      Value *element = body->args.items[*word - 'a'];
      const OpDef *cast = size > 1 ? get_conversion(element->type, result, is_unsigned) : nullptr;
      vec_push(&stack, cast ? build_value(&b, cast, VALUES(element), result) : element);
    } else if (!apply_function(&b, kind, &stack)) {
      return false;
    }
    word += size + (word[size] != 0);
  }
  BUILD(&b, &linalg_yield, .operands = stack.span);
  return true;
}
