// Gathers whose elements lie close together, so that a permute of loaded vectors can replace them:
// all of a small table, or a window of a row whose subscript grows slower than the lanes.
//
//   table[pixel[i]]          =>  vector.gather %table[0][%pixels] {weft.table_size = 256}
//   row[int(0.6 * i)]        =>  vector.gather %row[%first][%columns - %first] {weft.table_size =
//   8}
#include "ir/dialects/weft/weft.h"
#include "passes/codegen/address.h"
#include "passes/codegen/strided.h"
#include "passes/codegen/widener.h"
#include <math.h>

enum { MAX_BYTE_TABLE = 256, MAX_WORD_TABLE = 32, WINDOW = 8, MAX_DEPTH = 10 };

// Bounds on a value that does not decrease from lane to lane.
typedef struct {
  double span; // between WINDOW lanes; infinite if the value may decrease
  double magnitude;
} Growth;

static Growth get_growth(const Uniformity *uniformity, RangeAnalysis *ranges, Value *value,
                         int depth) {
  const Growth unknown = {INFINITY, INFINITY};
  Op *op = value->op;
  int64_t stride = get_lane_stride(uniformity, value);
  bool is_float = type_is_float(value->type);
  ValueRange range = is_float ? (ValueRange){} : get_value_range(ranges, value);
  // Within these, no integer wraps or is rounded by a conversion.
  if (value->type->width < 32 || !range_contains(get_full_range(24), range)) return unknown;
  double magnitude = fmax(-(double)range.min, (double)range.max);
  if (!is_float && stride != VARYING)
    return stride < 0 ? unknown : (Growth){(double)stride * (WINDOW - 1), magnitude};
  Scalar bits = 0;
  if (!op || !depth || !op_has(op, TRAIT_ELEMENTWISE) || op->operands.count > 2 ||
      (op->operands.count == 2 && !value_get_splat(op_get_operand(op, 1), &bits)))
    return unknown;
  Growth x = get_growth(uniformity, ranges, op_get_operand(op, 0), depth - 1);
  double constant = is_float ? scalar_to_double(value->type, bits) : (double)bits;
  if (op_is(op, &arith_sitofp) || op_is(op, &arith_minsi) || op_is(op, &arith_maxsi) ||
      op_is(op, &arith_index_cast) || op_is(op, &arith_extsi))
    return x;
  if (op_is(op, &arith_fptosi) || op_is(op, &math_floor))
    return (Growth){floor(x.span) + 1, x.magnitude + 1};
  if (is_float) {
    if (op_is(op, &arith_addf) || op_is(op, &arith_subf))
      x.magnitude += fabs(constant);
    else if (op_is(op, &arith_mulf) && constant > 0)
      x = (Growth){x.span * constant, x.magnitude * constant};
    else
      return unknown;
    return (Growth){x.span + x.magnitude * 0x1p-22, x.magnitude};
  }
  if (op->operands.count != 2 || type_is_float(op_get_operand(op, 0)->type) || constant < 1 ||
      get_value_range(ranges, op_get_operand(op, 0)).min < 0)
    return unknown;
  if (op_is(op, &arith_minui)) return x;
  if (op_is(op, &arith_shrsi) || op_is(op, &arith_shrui))
    return (Growth){ceil(x.span / exp2(constant)), magnitude};
  return op_is(op, &arith_divsi) || op_is(op, &arith_divui)
             ? (Growth){ceil(x.span / constant), magnitude}
             : unknown;
}

// The only operand of the subscripts that is not uniform, if it moves along the row; else null.
static Value *find_column_operand(const Uniformity *uniformity, AffineAccess access) {
  Value *column = nullptr;
  FOR_EACH (operand, access.index.operands) {
    if (!get_lane_stride(uniformity, operand)) continue;
    if (column) return nullptr;
    column = operand;
  }
  SCOPED IntVec steps = {};
  if (!column || !compute_index_steps(access.index, column, &steps)) return nullptr;
  FOR_EACH (step, steps)
    if (step != (step_index == steps.count - 1)) return nullptr;
  return get_lane_stride(uniformity, column) == VARYING ? column : nullptr;
}

// The integer that the index `column`, which is not negative, was extended from.
static Value *strip_index_cast(Value *column) {
  bool is_cast = op_is(column->op, &arith_index_cast) || op_is(column->op, &arith_index_castui);
  return is_cast ? op_get_operand(column->op, 0) : column;
}

TableLookup match_table_lookup(const Uniformity *uniformity, RangeAnalysis *ranges, Op *load,
                               int lanes) {
  AffineAccess access;
  if (!op_is(load, &affine_load) || op_get_attr(load, "weft.checked") ||
      !affine_get_access(load, &access) || get_lane_stride(uniformity, access.memref) ||
      !rows_hold_vectors(access.memref->type))
    return (TableLookup){};
  Value *column = find_column_operand(uniformity, access);
  int width = access.value->type->width;
  if (!column || LAST(access.memref->type->shape) == DYNAMIC || (width != 8 && width != 32) ||
      lanes % (width == 8 ? 16 : WINDOW))
    return (TableLookup){};
  ValueRange range = get_value_range(ranges, column),
             row = {0, LAST(access.memref->type->shape) - 1};
  AffineExpr *subscript = LAST(access.index.map->results);
  bool is_in_row =
      range.min >= 0 && range_contains(row, get_expr_range(ranges, access.index, subscript));
  int64_t last = is_in_row ? range.max : subscript->left ? -1 : row.max;
  if (last > 0 && last < (width == 8 ? MAX_BYTE_TABLE : MAX_WORD_TABLE))
    return (TableLookup){column, last + 1};
  bool has_window =
      is_in_row && width == 32 && range.max - range.min >= WINDOW &&
      get_growth(uniformity, ranges, strip_index_cast(column), MAX_DEPTH).span < WINDOW;
  return has_window ? (TableLookup){column, WINDOW, .is_window = true} : (TableLookup){};
}

// Reads `access` with `start + offsets` for the value of `lookup.column`.
static Value *build_table_gather(const Widener *w, Builder *b, AffineAccess access,
                                 TableLookup lookup, Value *start, Value *offsets) {
  Module *module = b->block->module;
  AppliedMap index =
      get_first_lane_map(w, applied_map_substitute(module, access.index, lookup.column,
                                                   applied_map_from_values(module, VALUES(start))));
  SCOPED ValueVec operands = {};
  vec_push(&operands, remap_value(w->copies.items, access.memref));
  for (int dim = 0; dim < index.map->results.count; dim++)
    vec_push(&operands, build_affine_folded(b, &affine_apply, applied_map_slice(index, dim, 1)));
  Type *type = type_with_element(offsets->type, access.value->type);
  Value *mask =
      build_constant(b, attr_get_splat(type_with_element(type, type_get_int(b->ctx, 1)), -1));
  vec_append(&operands, VALUES(offsets, mask, build_constant(b, attr_get_splat(type, 0))));
  Value *result = build_value(b, &vector_gather, operands.span, type);
  op_set_attr(result->op, TABLE_SIZE, attr_get_i64(b->ctx, lookup.size));
  return result;
}

Value *widen_table_lookup(const Widener *w, Builder *b, AffineAccess access, TableLookup lookup) {
  Value *columns = build_integer_cast(b, build_lanes(w, b, strip_index_cast(lookup.column)),
                                      get_widened_type(w, type_get_int(b->ctx, 32)), false);
  if (!lookup.is_window)
    return build_table_gather(w, b, access, lookup, build_index(b, 0), columns);
  SCOPED ValueVec parts = {};
  int64_t last_start = get_value_range(w->ranges, lookup.column).max - (WINDOW - 1);
  for (int first = 0; first < w->how.lanes; first += WINDOW) {
    Value *part = build_extract_lanes(b, columns, first, WINDOW);
    Value *starts = build_binary(b, &arith_minsi, part,
                                 build_constant(b, attr_get_splat(part->type, last_start)));
    Value *start =
        build_integer_cast(b, build_extract(b, starts, INTS(0)), type_get_index(b->ctx), false);
    starts = build_shuffle(b, starts, starts, (Ints){(int64_t[WINDOW]){}, WINDOW});
    vec_push(&parts, build_table_gather(w, b, access, lookup, start,
                                        build_binary(b, &arith_subi, part, starts)));
  }
  return build_concatenation(b, parts.span);
}
