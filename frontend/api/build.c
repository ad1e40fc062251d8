// Building IR. These check only what would make building unsafe; the verifier does the rest.
#include <stdlib.h>
#include <string.h>

#include "frontend/api/handles.h"
#include "frontend/api/infer.h"
#include "frontend/parse/parse.h"
#include "frontend/parse/unknown.h"
#include "ir/core/limits.h"
#include "ir/core/verify.h"
#include "ir/dialects/dialects.h"

// Patterns get a bare Builder, and never finish it.
typedef struct {
  Builder builder;
  int num_errors_before;
} OwnBuilder;

// A constant, a value, or two expressions joined.
struct WeftExprNode {
  int64_t constant;
  Value *value;
  WeftOperator sign;
  WeftExpr *left, *right;
  int size; // of the tree
};

static void *report_build_error(Builder *b, const char *message) {
  report_error_at(b->ctx, b->loc, "%s", message);
  return nullptr;
}

// After a failure that has been reported, a null needs no error of its own.
static bool is_given(Builder *b, const void *handle) {
  if (!handle && !b->ctx->num_errors) report_build_error(b, "the builder was given NULL");
  return handle != nullptr;
}

// Appends the objects behind an array of handles. Gives whether none is null.
#define UNWRAP_ALL(b, count, handles, vec) \
  ({ \
    bool all_given_ = true; \
    for (int i_ = 0; i_ < (count); i_++) { \
      all_given_ &= is_given(b, (handles)[i_]); \
      vec_push(vec, UNWRAP((handles)[i_])); \
    } \
    all_given_; \
  })

WeftBuilder *weft_builder_new(WeftModule *module) {
  OwnBuilder *own = must_calloc(1, sizeof *own);
  *own = (OwnBuilder){builder_at_end(op_get_body(UNWRAP(module)->root)),
                      UNWRAP(module)->ctx->num_errors};
  return WRAP(&own->builder);
}

bool weft_builder_finish(WeftBuilder *builder) {
  OwnBuilder own = *(OwnBuilder *)builder;
  free(builder);
  return own.builder.ctx->num_errors <= own.num_errors_before &&
         op_verify(own.builder.block->module->root);
}

void weft_builder_locate(WeftBuilder *builder, WeftLocation location) {
  Builder *b = UNWRAP(builder);
  b->loc = (Location){location.file ? intern(b->ctx, location.file) : nullptr, location.line,
                      location.column};
}

static void move_builder(Builder *b, Builder to) {
  b->block = to.block;
  b->before = to.before;
}

void weft_builder_before(WeftBuilder *builder, WeftOp *op) {
  if (is_given(UNWRAP(builder), op) && is_given(UNWRAP(builder), UNWRAP(op)->block))
    move_builder(UNWRAP(builder), builder_before(UNWRAP(op)));
}

void weft_builder_in(WeftBuilder *builder, WeftBlock *block) {
  if (is_given(UNWRAP(builder), block))
    move_builder(UNWRAP(builder), builder_at_end(UNWRAP(block)));
}

static bool read_attributes(Builder *b, const char *text, NamedAttrs *attrs) {
  Attr *dictionary = text ? parse_attr_text(b->ctx, text) : attr_get_dict(b->ctx, (NamedAttrs){});
  if (!dictionary) return false;
  *attrs = dictionary->entries;
  return dictionary->kind == ATTR_DICT ||
         report_build_error(b, "an op's attributes must be a dictionary");
}

WeftOp *weft_build(WeftBuilder *builder, const WeftOpState *state) {
  Builder *b = UNWRAP(builder);
  SCOPED ValueVec operands = {};
  SCOPED TypeVec results = {};
  SCOPED BlockVec successors = {};
  SCOPED RegionVec regions = {};
  NamedAttrs attrs;
  const OpDef *def = find_generic_op(b->ctx, b->loc, state->name);
  if (!def || !UNWRAP_ALL(b, state->num_operands, state->operands, &operands) ||
      !UNWRAP_ALL(b, state->num_results, state->results, &results) ||
      !UNWRAP_ALL(b, state->num_successors, state->successors, &successors) ||
      !read_attributes(b, state->attributes, &attrs))
    return nullptr;
  for (int i = 0; i < state->num_regions; i++) vec_push(&regions, region_new(b->block->module));
  OpState fields = {def, b->loc, operands.span, results.span, attrs, regions.span, successors.span};
  if (state->num_results == WEFT_INFER_RESULTS) {
    if (!infer_result_types(b->ctx, &fields, &results)) return nullptr;
    fields.results = results.span;
  }
  Op *op = build_from_state(b, fields);
  return add_implicit_body(op) ? WRAP(op) : nullptr;
}

static bool is_in_module(Builder *b, Module *module) {
  return module == b->block->module ||
         report_build_error(b, "the op or block belongs to another module");
}

WeftOp *weft_build_clone(WeftBuilder *builder, WeftOp *op) {
  Builder *b = UNWRAP(builder);
  if (!is_given(b, op) || !is_in_module(b, UNWRAP(op)->module)) return nullptr;
  return WRAP(build_clone(b, UNWRAP(op), nullptr));
}

bool weft_build_move(WeftBuilder *builder, WeftOp *handle) {
  Builder *b = UNWRAP(builder);
  Op *op = UNWRAP(handle);
  if (!is_given(b, op) || !is_in_module(b, op->module)) return false;
  if (op->erased || op_contains(op, block_get_parent(b->block)))
    return op_report_error(op, "cannot be moved: it is erased, or contains the builder's position");
  if (b->before != op) op_insert(op, b->block, b->before);
  return true;
}

bool weft_build_inline(WeftBuilder *builder, WeftBlock *handle, int num_arguments,
                       WeftValue *const *arguments, int num_results, WeftValue **results) {
  Builder *b = UNWRAP(builder);
  Block *block = UNWRAP(handle);
  SCOPED ValueVec replacements = {};
  SCOPED_MAP mapping = {};
  if (!is_given(b, block) || !is_in_module(b, block->module) ||
      !UNWRAP_ALL(b, num_arguments, arguments, &replacements))
    return false;
  Values yielded = op_has(block->last, TRAIT_TERMINATOR) ? block->last->operands : NO_VALUES;
  if (num_arguments != block->args.count || num_results != yielded.count)
    return report_error_at(b->ctx, b->loc,
                           "the block has %d arguments and %d results, not %d and %d",
                           block->args.count, yielded.count, num_arguments, num_results);
  map_values(&mapping, block->args, replacements.span);
  build_clone_body(b, block, &mapping);
  FOR_EACH (value, yielded) results[value_index] = WRAP(remap_value(&mapping, value));
  return true;
}

WeftValue *weft_build_cast(WeftBuilder *builder, WeftValue *value, WeftType *type) {
  Builder *b = UNWRAP(builder);
  if (!is_given(b, value) || !is_given(b, type)) return nullptr;
  if (UNWRAP(value)->type == UNWRAP(type)) return value;
  return WRAP(
      build_value(b, &builtin_unrealized_conversion_cast, VALUES(UNWRAP(value)), UNWRAP(type)));
}

WeftBlock *weft_add_block(WeftOp *handle, int region, int count, WeftType *const *arguments) {
  Op *op = UNWRAP(handle);
  if (!op) return nullptr;
  Builder b = {op_get_context(op), .loc = op->loc};
  SCOPED TypeVec types = {};
  if (region < 0 || region >= op->regions.count)
    return report_build_error(&b, "the op has no such region");
  if (!UNWRAP_ALL(&b, count, arguments, &types)) return nullptr;
  return WRAP(region_add_block(op->regions.items[region], types.span));
}

static WeftExpr *new_expr(Builder *b, struct WeftExprNode fields) {
  return arena_copy(&b->block->module->arena, &fields, sizeof fields);
}

WeftExpr *weft_expr_constant(WeftBuilder *builder, int64_t value) {
  return new_expr(UNWRAP(builder), (struct WeftExprNode){value});
}

WeftExpr *weft_expr_value(WeftBuilder *builder, WeftValue *value) {
  Builder *b = UNWRAP(builder);
  if (!is_given(b, value)) return nullptr;
  if (UNWRAP(value)->type->kind != TYPE_INDEX)
    return report_build_error(b, "a value in an affine expression must be an index");
  return new_expr(b, (struct WeftExprNode){.value = UNWRAP(value)});
}

WeftExpr *weft_expr(WeftBuilder *builder, WeftExpr *left, WeftOperator sign, WeftExpr *right) {
  Builder *b = UNWRAP(builder);
  if (!is_given(b, left) || !is_given(b, right)) return nullptr;
  int size = left->size + right->size + 1;
  if ((unsigned)sign > WEFT_SUB) return report_build_error(b, "the sign is no WeftOperator");
  if (size > MAX_EXPR_DEPTH)
    return report_build_error(b, "the affine expression is larger than the limit");
  return new_expr(b, (struct WeftExprNode){.sign = sign, left, right, size});
}

typedef struct {
  Builder *builder;
  ValueVec dims, symbols;
} Inputs;

static AffineExpr *get_input_expr(Inputs *in, Value *value) {
  bool is_symbol = value_is_affine_symbol(value);
  ValueVec *values = is_symbol ? &in->symbols : &in->dims;
  if (!CONTAINS(*values, value)) vec_push(values, value);
  return (is_symbol ? expr_get_symbol : expr_get_dim)(in->builder->ctx, INDEX_OF(*values, value));
}

static AffineExpr *unwrap_expr(Inputs *in, WeftExpr *expr) {
  if (expr->value) return get_input_expr(in, expr->value);
  if (!expr->left) return expr_get_constant(in->builder->ctx, expr->constant);
  AffineExpr *left = unwrap_expr(in, expr->left), *right = unwrap_expr(in, expr->right);
  if (!left || !right) return nullptr;
  if (expr->sign == WEFT_SUB) return expr_sub(left, right);
  AffineExpr *joined = expr_get_binary((ExprKind)expr->sign, left, right);
  if (expr_is_affine(joined)) return joined;
  return report_build_error(in->builder,
                            "non-affine expression: it multiplies or divides by a loop's index");
}

static bool unwrap_map(Builder *b, int count, WeftExpr *const *exprs, AppliedMap *applied) {
  Inputs in = {b};
  SCOPED AffineExprVec results = {};
  for (int i = 0; i < count; i++)
    vec_push(&results, is_given(b, exprs[i]) ? unwrap_expr(&in, exprs[i]) : nullptr);
  bool ok = !CONTAINS(results, nullptr);
  if (ok) {
    applied->map = affine_map_get(b->ctx, in.dims.count, in.symbols.count, results.span);
    vec_append(&in.dims, in.symbols);
    size_t size = sizeof(Value *) * (size_t)in.dims.count;
    applied->operands =
        (Values){arena_copy(&b->block->module->arena, in.dims.items, size), in.dims.count};
  }
  vec_free(&in.dims);
  vec_free(&in.symbols);
  return ok;
}

static WeftBlock *enter_body(Builder *b, Op *op) {
  move_builder(b, builder_at_end(op_get_body(op)));
  return WRAP(op_get_body(op));
}

WeftBlock *weft_build_function(WeftBuilder *builder, const char *name, int num_inputs,
                               WeftType *const *inputs, int num_results, WeftType *const *results) {
  Builder *b = UNWRAP(builder);
  SCOPED TypeVec from = {};
  SCOPED TypeVec to = {};
  if (!UNWRAP_ALL(b, num_inputs, inputs, &from) || !UNWRAP_ALL(b, num_results, results, &to))
    return nullptr;
  return enter_body(b,
                    build_func(b, name, type_get_function(b->ctx, from.span, to.span), true, true));
}

WeftBlock *weft_build_for(WeftBuilder *builder, WeftExpr *lower, WeftExpr *upper, int64_t step,
                          int num_carried, WeftValue *const *carried) {
  Builder *b = UNWRAP(builder);
  SCOPED ValueVec inits = {};
  AppliedMap from, to;
  if (!unwrap_map(b, 1, &lower, &from) || !unwrap_map(b, 1, &upper, &to) ||
      !UNWRAP_ALL(b, num_carried, carried, &inits))
    return nullptr;
  return enter_body(b, build_affine_for(b, from, to, step, inits.span));
}

WeftOp *weft_build_end(WeftBuilder *builder, int count, WeftValue *const *values) {
  Builder *b = UNWRAP(builder);
  Op *owner = block_get_parent(b->block);
  SCOPED ValueVec operands = {};
  if (!UNWRAP_ALL(b, count, values, &operands)) return nullptr;
  if (op_is(owner, &affine_for) && b->block->last)
    op_set_operands(b->block->last, operands.span);
  else if (op_is(owner, &func_func))
    BUILD(b, &func_return, .operands = operands.span);
  else
    return b->ctx->num_errors ? nullptr
                              : report_build_error(b, "there is no function or loop to end");
  move_builder(b, builder_after(owner));
  return WRAP(owner);
}

WeftValue *weft_build_constant(WeftBuilder *builder, WeftAttr *value) {
  Builder *b = UNWRAP(builder);
  if (!is_given(b, value)) return nullptr;
  if (!UNWRAP(value)->type)
    return report_build_error(b, "a constant needs an attribute with a type");
  return WRAP(build_constant(b, UNWRAP(value)));
}

static WeftValue *build_same_type(WeftBuilder *builder, const char *name, int count,
                                  WeftValue *const *operands) {
  WeftType *type = weft_value_type(operands[0]);
  return weft_op_result(weft_build(builder, &(WeftOpState){name, count, operands, 1, &type}), 0);
}

WeftValue *weft_build_unary(WeftBuilder *builder, const char *name, WeftValue *operand) {
  return build_same_type(builder, name, 1, &operand);
}

WeftValue *weft_build_binary(WeftBuilder *builder, const char *name, WeftValue *left,
                             WeftValue *right) {
  return build_same_type(builder, name, 2, (WeftValue *[]){left, right});
}

WeftValue *weft_build_dim(WeftBuilder *builder, WeftValue *shaped, int dim) {
  Builder *b = UNWRAP(builder);
  if (!is_given(b, shaped)) return nullptr;
  if (dim < 0 || dim >= weft_type_rank(weft_value_type(shaped)))
    return report_build_error(b, "the value has no such dimension");
  return WRAP(build_dim(b, UNWRAP(shaped), dim));
}

WeftValue *weft_build_apply(WeftBuilder *builder, WeftExpr *expr) {
  AppliedMap applied;
  if (!unwrap_map(UNWRAP(builder), 1, &expr, &applied)) return nullptr;
  return WRAP(build_affine(UNWRAP(builder), &affine_apply, applied));
}

static bool is_memref(Builder *b, WeftValue *value) {
  return is_given(b, value) && (UNWRAP(value)->type->kind == TYPE_MEMREF ||
                                report_build_error(b, "a load or store needs a memref"));
}

WeftValue *weft_build_load(WeftBuilder *builder, WeftValue *memref, int rank,
                           WeftExpr *const *indices) {
  Builder *b = UNWRAP(builder);
  AppliedMap index;
  if (!is_memref(b, memref) || !unwrap_map(b, rank, indices, &index)) return nullptr;
  return WRAP(build_affine_load(b, UNWRAP(memref)->type->element, UNWRAP(memref), index));
}

WeftOp *weft_build_store(WeftBuilder *builder, WeftValue *value, WeftValue *memref, int rank,
                         WeftExpr *const *indices) {
  Builder *b = UNWRAP(builder);
  AppliedMap index;
  if (!is_given(b, value) || !is_memref(b, memref) || !unwrap_map(b, rank, indices, &index))
    return nullptr;
  return WRAP(build_affine_store(b, UNWRAP(value), UNWRAP(memref), index));
}
