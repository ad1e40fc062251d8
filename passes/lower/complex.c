// The ops of the complex dialect as branch-free arithmetic on their parts, which vectorizes. The
// formulas avoid intermediate overflow where NumPy's do.
//
//   %c = complex.conj %z   =>   %c = vector.from_elements %z[0], -%z[1]
#include "passes/lower/complex.h"
#include "passes/lower/lower.h"
#include <math.h>

typedef struct {
  Value *re, *im;
} Complex;

#define MATH(name, x) build_unary(b, &math_##name, x)
#define REAL(like, value) build_float_like(b, like, value)

static Value *build_conversion_cast(Builder *b, Value *value, Type *type) {
  return build_value(b, &builtin_unrealized_conversion_cast, VALUES(value), type);
}

static Complex split_number(Builder *b, Value *number) {
  Value *pair = build_conversion_cast(b, number, complex_get_pair_type(number->type));
  Value *re = build_extract(b, pair, INTS(0));
  return (Complex){re, build_extract(b, pair, INTS(1))};
}

static Value *join_parts(Builder *b, Complex z) {
  Type *type = type_get_complex(z.re->type);
  Value *pair = build_from_elements(b, VALUES(z.re, z.im), complex_get_pair_type(type));
  return build_conversion_cast(b, pair, type);
}

static Value *is_infinite(Builder *b, Value *x) {
  Value *size = MATH(absf, x);
  return CMPF(OEQ, size, REAL(x, INFINITY));
}

static Complex multiply_complex(Builder *b, Complex x, Complex y) {
  Value *ac = OP(mulf, x.re, y.re), *bd = OP(mulf, x.im, y.im), *re = OP(subf, ac, bd);
  Value *ad = OP(mulf, x.re, y.im), *bc = OP(mulf, x.im, y.re);
  return (Complex){re, OP(addf, ad, bc)};
}

// Smith's algorithm scales by the divisor's larger part.
static Complex divide_complex(Builder *b, Complex x, Complex y) {
  Value *re_size = MATH(absf, y.re), *im_size = MATH(absf, y.im);
  Value *is_re_larger = CMPF(OGE, re_size, im_size), *zero = REAL(x.re, 0), *one = REAL(x.re, 1);
  Value *larger = SELECT(is_re_larger, y.re, y.im), *smaller = SELECT(is_re_larger, y.im, y.re);
  Value *is_zero = CMPF(OEQ, OP(addf, re_size, im_size), zero);
  Value *ratio = SELECT(is_zero, zero, OP(divf, smaller, larger));
  Value *denominator = SELECT(is_zero, zero, OP(addf, larger, OP(mulf, smaller, ratio)));
  Value *scale = OP(divf, one, denominator);
  Value *scaled_re = SELECT(is_zero, zero, OP(mulf, x.re, ratio));
  Value *scaled_im = SELECT(is_zero, zero, OP(mulf, x.im, ratio));
  Value *first_re = OP(addf, x.re, scaled_im), *second_re = OP(addf, scaled_re, x.im);
  Value *first_im = OP(subf, x.im, scaled_re), *second_im = OP(subf, scaled_im, x.re);
  Value *re = OP(mulf, SELECT(is_re_larger, first_re, second_re), scale);
  return (Complex){re, OP(mulf, SELECT(is_re_larger, first_im, second_im), scale)};
}

// |z| = larger * sqrt(1 + ratio_squared).
typedef struct {
  Value *larger, *ratio_squared;
} Magnitude;

// An infinite part wins over a NaN.
static Magnitude factor_magnitude(Builder *b, Complex z) {
  Value *re_size = MATH(absf, z.re), *im_size = MATH(absf, z.im), *zero = REAL(z.re, 0);
  Value *is_re_infinite = is_infinite(b, z.re);
  Value *is_re_larger = OP(ori, is_re_infinite, CMPF(OGT, re_size, im_size));
  Value *larger = SELECT(is_re_larger, re_size, im_size);
  Value *smaller = SELECT(is_re_larger, im_size, re_size);
  Value *is_axial = CMPF(OEQ, smaller, zero);
  is_axial = OP(ori, is_axial, is_infinite(b, larger));
  Value *ratio = SELECT(is_axial, zero, OP(divf, smaller, larger));
  return (Magnitude){larger, OP(mulf, ratio, ratio)};
}

static Value *compute_magnitude(Builder *b, Complex z) {
  Magnitude size = factor_magnitude(b, z);
  return OP(mulf, size.larger, MATH(sqrt, OP(addf, size.ratio_squared, REAL(z.re, 1))));
}

static Complex compute_logarithm(Builder *b, Complex z) {
  Magnitude size = factor_magnitude(b, z);
  Value *half = REAL(z.re, 0.5), *correction = OP(mulf, MATH(log1p, size.ratio_squared), half);
  Value *re = OP(addf, MATH(log, size.larger), correction);
  return (Complex){re, build_binary(b, &math_atan2, z.im, z.re)};
}

// exp(re) alone may overflow where its product with a sine does not; then it is applied in halves.
static Complex compute_exponential(Builder *b, Complex z) {
  Value *zero = REAL(z.re, 0), *one = REAL(z.re, 1), *half = OP(mulf, z.re, REAL(z.re, 0.5));
  Value *is_large = CMPF(OGT, z.re, REAL(z.re, z.re->type->width == 32 ? 88 : 709));
  Value *power = MATH(exp, SELECT(is_large, half, z.re)), *rest = SELECT(is_large, power, one);
  // At an infinite real part, a non-finite angle leaves the magnitude defined.
  Value *is_limit = is_infinite(b, z.re), *angle_size = MATH(absf, z.im);
  is_limit = OP(andi, is_limit, CMPF(UGE, angle_size, REAL(z.re, INFINITY)));
  Value *re = OP(mulf, OP(mulf, power, MATH(cos, z.im)), rest);
  Value *im = OP(mulf, OP(mulf, power, MATH(sin, z.im)), rest);
  re = SELECT(is_limit, power, re);
  im = SELECT(is_limit, OP(mulf, power, zero), im);
  return (Complex){re, SELECT(CMPF(OEQ, z.im, zero), z.im, im)};
}

// The larger part of the root is sqrt((|re| + |z|) / 2). Scaling by an even power of two keeps that
// from overflow and from subnormals.
static Complex compute_square_root(Builder *b, Complex z) {
  double root_scale = z.re->type->width == 32 ? 0x1p13 : 0x1p27;
  Value *re_size = MATH(absf, z.re), *im_size = MATH(absf, z.im), *zero = REAL(z.re, 0);
  Value *half = REAL(z.re, 0.5), *one = REAL(z.re, 1), *two = REAL(z.re, 2);
  Value *is_large = CMPF(OGT, OP(addf, re_size, im_size), one);
  Value *factor = SELECT(is_large, half, REAL(z.re, root_scale)), *scale = OP(mulf, factor, factor);
  Value *inverse = SELECT(is_large, two, REAL(z.re, 1 / root_scale));
  Value *scaled_re = OP(mulf, re_size, scale), *scaled_im = OP(mulf, im_size, scale);
  Value *sum = OP(addf, scaled_re, compute_magnitude(b, (Complex){scaled_re, scaled_im}));
  Value *larger = OP(mulf, MATH(sqrt, OP(mulf, sum, half)), inverse);
  Value *quotient = OP(divf, im_size, OP(addf, larger, larger));
  Value *smaller = SELECT(CMPF(OEQ, larger, zero), zero, quotient);
  Value *is_negative = CMPF(OLT, z.re, zero), *is_im_infinite = is_infinite(b, z.im);
  Value *re = SELECT(is_im_infinite, im_size, SELECT(is_negative, smaller, larger));
  Value *im = SELECT(is_im_infinite, im_size, SELECT(is_negative, larger, smaller));
  return (Complex){re, build_binary(b, &math_copysign, im, z.im)};
}

static Complex compute_number(Builder *b, Op *op, Complex x, Complex y) {
  const OpDef *def = op->def;
  if (def == &complex_add || def == &complex_sub) {
    const OpDef *on_parts = def == &complex_add ? &arith_addf : &arith_subf;
    Value *re = build_binary(b, on_parts, x.re, y.re);
    return (Complex){re, build_binary(b, on_parts, x.im, y.im)};
  }
  if (def == &complex_neg || def == &complex_conj) {
    Value *re = def == &complex_neg ? build_unary(b, &arith_negf, x.re) : x.re;
    return (Complex){re, build_unary(b, &arith_negf, x.im)};
  }
  if (def == &complex_mul) return multiply_complex(b, x, y);
  if (def == &complex_div) return divide_complex(b, x, y);
  if (def == &complex_exp) return compute_exponential(b, x);
  if (def == &complex_log) return compute_logarithm(b, x);
  return compute_square_root(b, x);
}

static Value *compute_result(Builder *b, Op *op) {
  const OpDef *def = op->def;
  if (def == &complex_create)
    return join_parts(b, (Complex){op_get_operand(op, 0), op_get_operand(op, 1)});
  if (def == &complex_constant) {
    Attrs parts = op_get_attr(op, "value")->elements;
    Value *re = build_constant(b, parts.items[0]);
    return join_parts(b, (Complex){re, build_constant(b, parts.items[1])});
  }
  Complex x = split_number(b, op_get_operand(op, 0));
  Complex y = op->operands.count > 1 ? split_number(b, op_get_operand(op, 1)) : x;
  if (def == &complex_re || def == &complex_im) return def == &complex_re ? x.re : x.im;
  if (def == &complex_abs) return compute_magnitude(b, x);
  if (def == &complex_angle) return build_binary(b, &math_atan2, x.im, x.re);
  if (def != &complex_eq && def != &complex_neq) return join_parts(b, compute_number(b, op, x, y));
  CmpfPredicate predicate = def == &complex_eq ? CMPF_OEQ : CMPF_UNE;
  Value *re = build_cmpf(b, predicate, x.re, y.re), *im = build_cmpf(b, predicate, x.im, y.im);
  return def == &complex_eq ? OP(andi, re, im) : OP(ori, re, im);
}

// Only the plain formulas inherit fast-math flags: the others rely on infinities and signed zeros.
static bool lower_arithmetic(Builder *b, Op *op) {
  Op *previous = op->prev;
  Value *result = compute_result(b, op);
  if (op->def == &complex_add || op->def == &complex_sub || op->def == &complex_mul)
    for (Op *built = op->prev; built != previous; built = built->prev)
      if (op_def_find_attr(built->def, "fastmath"))
        op_set_attr(built, "fastmath", op_get_attr(op, "fastmath"));
  return replace_op_by(op, result);
}

// The dense tensor of the parts of complex elements, or null for any other attribute.
static Attr *get_dense_parts(Attr *attr) {
  return attr && attr->kind == ATTR_OPAQUE && attr->elements.count ? attr->elements.items[0]
                                                                   : nullptr;
}

// `parts` has just the one pair or, for an empty tensor, none.
static bool lower_splat(Builder *b, Op *op, Attr *parts) {
  Type *part = parts->type->element;
  Value *re =
      build_constant(b, attr_get_scalar(part, parts->size ? attr_read_element(parts, 0) : 0));
  Value *im =
      build_constant(b, attr_get_scalar(part, parts->size ? attr_read_element(parts, 1) : 0));
  Value *number = join_parts(b, (Complex){re, im});
  return replace_op_by(op, build_value(b, &tensor_splat, VALUES(number), op_get_result(op)->type));
}

// No attribute holds a tensor of vectors, so the constant is assembled from a tensor of its parts.
static bool lower_constant(Builder *b, Op *op, Attr *parts) {
  Type *type = op_get_result(op)->type;
  if ((int64_t)parts->size <= type_get_storage_size(type->element))
    return lower_splat(b, op, parts);
  Value *source = build_constant(b, parts);
  Op *generate = BUILD(b, &tensor_generate, .results = TYPES(type));
  Block *body = region_add_block(generate->regions.items[0], NO_TYPES);
  SCOPED ValueVec operands = {};
  vec_push(&operands, source);
  while (body->args.count < type_get_rank(type))
    vec_push(&operands, block_add_arg(body, type_get_index(b->ctx)));
  Builder inner = builder_at_end(body);
  Value *loaded[2];
  for (int part = 0; part < 2; part++) {
    vec_push(&operands, build_index(&inner, part));
    loaded[part] = build_value(&inner, &tensor_extract, operands.span, parts->type->element);
    operands.count--;
  }
  Value *number = join_parts(&inner, (Complex){loaded[0], loaded[1]});
  BUILD(&inner, &tensor_yield, .operands = VALUES(number));
  return replace_op_by(op, op_get_result(generate));
}

static Type *get_bytes_type(Type *memref) {
  int64_t size = size_mul(type_count_elements(memref), type_get_storage_size(memref->element));
  return type_get_memref(INTS(size), type_get_int(memref->ctx, 8), nullptr, memref->space);
}

// Likewise a global of complex numbers becomes one of bytes, which its users view.
static void lower_global(Op *op) {
  Type *type = op_get_attr(op, "type")->type, *bytes = get_bytes_type(type);
  Attr *parts = get_dense_parts(op_get_attr(op, "initial_value"));
  op_set_attr(op, "type", attr_get_type(bytes));
  if (!op_get_attr(op, "alignment")) op_set_attr(op, "alignment", attr_get_i64(type->ctx, 16));
  if (!parts) return;
  SCOPED_TEXT data = {};
  bool is_zero = attr_is_splat(parts) && !attr_read_element(parts, 0);
  while ((int64_t)data.size < (is_zero ? MIN(bytes->shape.items[0], 1) : bytes->shape.items[0]))
    text_add_bytes(&data, parts->bytes, parts->size);
  Type *tensor = type_get_tensor(bytes->shape, bytes->element);
  op_set_attr(
      op, "initial_value",
      attr_get((struct Attr){type->ctx, ATTR_DENSE, tensor, .bytes = data.bytes, data.size}));
}

static void lower_get_global(Builder *b, Op *op) {
  Type *type = op_get_result(op)->type;
  Value *bytes = op_get_result(build_like(b, op, NO_VALUES, TYPES(get_bytes_type(type))));
  replace_op_by(op, build_value(b, &memref_view, VALUES(bytes, build_index(b, 0)), type));
}

static bool is_plain_complex_memref(Type *type) {
  return type->element->kind == TYPE_COMPLEX && !type->layout;
}

void lower_complex_globals(Op *root) {
  SCOPED OpVec ops = {};
  collect_preorder(root, nullptr, &ops);
  FOR_EACH (op, ops)
    if (op->def == &memref_global && is_plain_complex_memref(op_get_attr(op, "type")->type))
      lower_global(op);
    else if (op->def == &memref_get_global && is_plain_complex_memref(op_get_result(op)->type))
      lower_get_global((Builder[]){builder_before(op)}, op);
}

bool lower_complex_op(Builder *b, Op *op) {
  if (op->def == &arith_constant) {
    Attr *parts = get_dense_parts(op_get_attr(op, "value"));
    return parts && op_get_result(op)->type->kind == TYPE_TENSOR && lower_constant(b, op, parts);
  }
  for (const OpDef *const *def = complex_dialect.ops; *def; def++)
    if (op->def == *def) return lower_arithmetic(b, op);
  return false;
}
