// A replacement takes over the uses of a value even if its type differs, so a later op finds its
// operands converted already. The ops that stay are given back their old operand types at the end.
#include "passes/rewrite/conversion.h"
#include "ir/core/dominance.h"
#include "ir/dialects/func/func.h"
#include "ir/syntax/printer.h"

// Bounds the rounds in which patterns create illegal ops for other patterns.
enum { MAX_ROUNDS = 32 };

Type *get_converted_type(const Conversion *conversion, Type *type) {
  if (!conversion->convert_type) return type;
  if (type->kind != TYPE_FUNCTION) return conversion->convert_type(conversion, type);
  SCOPED TypeVec inputs = {}, results = {};
  FOR_EACH (input, type->inputs) vec_push(&inputs, get_converted_type(conversion, input));
  FOR_EACH (result, type->results) vec_push(&results, get_converted_type(conversion, result));
  return type_get_function(type->ctx, inputs.span, results.span);
}

static void convert_values(const Conversion *conversion, Values values) {
  FOR_EACH (value, values) value_set_type(value, get_converted_type(conversion, value->type));
}

static void convert_block_arguments(const Conversion *conversion, Region *region) {
  FOR_BLOCKS (block, region) convert_values(conversion, block->args);
}

// Definitions come before their uses.
static void collect_ops(Op *op, OpVec *ops) {
  FOR_EACH (region, op->regions) {
    SCOPED BlockVec blocks = {};
    SCOPED_MAP listed = {};
    if (region->first != region->last) region_collect_reverse_postorder(region, &blocks);
    FOR_EACH (block, blocks) map_add(&listed, block);
    FOR_BLOCKS (block, region)
      if (!map_get(&listed, block)) vec_push(&blocks, block);
    FOR_EACH (block, blocks)
      FOR_OPS (inner, block) {
        vec_push(ops, inner);
        collect_ops(inner, ops);
      }
  }
}

static bool is_legal(const Conversion *conversion, Op *op) {
  if (conversion->is_legal) return conversion->is_legal(conversion, op);
  for (const ConversionRow *row = conversion->patterns; row && row->root; row++)
    if (row->root == op->def) return false;
  return true;
}

// Returns null after an error.
static Value *materialize_operand(const Conversion *conversion, Op *op, int index, Type *type) {
  Value *operand = op_get_operand(op, index);
  if (operand->type == type) return operand;
  Builder b = builder_before(op);
  Value *made =
      conversion->materialize ? conversion->materialize(conversion, &b, operand, type) : nullptr;
  if (!made)
    op_report_error(op, "needs operand #%d as '%s', which cannot be made from '%s'", index,
                    type_to_text(type), type_to_text(operand->type));
  return made;
}

static bool convert_operands(const Conversion *conversion, Op *op, ValueVec *operands) {
  FOR_EACH (old, op->operands) {
    vec_push(operands, materialize_operand(conversion, op, old_index,
                                           get_converted_type(conversion, old->type)));
    if (!LAST(*operands)) return false;
  }
  return true;
}

static bool apply_patterns(const Conversion *conversion, Op *op) {
  SCOPED ValueVec operands = {};
  Builder b = builder_before(op);
  if (!convert_operands(conversion, op, &operands)) return false;
  for (const ConversionRow *row = conversion->patterns; row && row->root; row++)
    if (row->root == op->def && row->rewrite(conversion, &b, op, operands.span)) return true;
  return false;
}

// Whether the op does not care what types it passes on. `kept` holds the ops that keep theirs.
static bool is_structural(Op *op, const Map *kept) {
  if (op_has(op, TRAIT_TERMINATOR))
    return op->successors.count || !map_get(kept, op_get_parent(op));
  return op->def->flows || op_is(op, &func_func) || op_is(op, &func_call) ||
         op_is(op, &func_constant) || op_is(op, &func_call_indirect);
}

static void convert_in_place(const Conversion *conversion, Op *op) {
  SCOPED ValueVec operands = {};
  if (convert_operands(conversion, op, &operands)) op_set_operands(op, operands.span);
  convert_values(conversion, op->results);
  FOR_EACH (region, op->regions) convert_block_arguments(conversion, region);
  if (op_is(op, &func_func))
    op_set_attr(op, "function_type",
                attr_get_type(get_converted_type(conversion, func_get_type(op))));
}

// Maps each op that will keep its types to a function type that has them as inputs.
static void record_kept_ops(const Conversion *conversion, Ops ops, Map *kept) {
  FOR_EACH (op, ops)
    if (is_legal(conversion, op) && !is_structural(op, kept))
      map_set(kept, op,
              type_get_function(op_get_context(op), values_get_types(op->operands), NO_TYPES));
}

static void restore_operand_types(const Conversion *conversion, const Map *kept) {
  FOR_EACH (entry, *kept) {
    Op *op = (Op *)entry.key;
    FOR_EACH (type, op->erased ? NO_TYPES : ((Type *)entry.value)->inputs) {
      Value *operand = materialize_operand(conversion, op, type_index, type);
      if (operand) op_set_operand(op, type_index, operand);
    }
  }
}

// Returns whether a pattern applied. Types are converted in place if `kept` is given.
static bool run_round(const Conversion *conversion, Ops ops, const Map *kept) {
  bool applied = false;
  for (int i = 0; i < ops.count; i++) {
    Op *op = ops.items[conversion->backwards ? ops.count - 1 - i : i];
    if (op->erased || (kept && map_get(kept, op))) continue;
    if (!is_legal(conversion, op) && apply_patterns(conversion, op))
      applied = true;
    else if (kept && is_structural(op, kept))
      convert_in_place(conversion, op);
  }
  return applied;
}

bool convert_ops(Op *root, const Conversion *conversion) {
  int errors = op_get_context(root)->num_errors;
  SCOPED OpVec ops = {};
  SCOPED_MAP kept = {};
  collect_ops(root, &ops);
  if (conversion->convert_type) record_kept_ops(conversion, ops.span, &kept);
  for (int round = 0; round < MAX_ROUNDS && op_get_context(root)->num_errors == errors; round++) {
    if (!run_round(conversion, ops.span, conversion->convert_type && !round ? &kept : nullptr))
      break;
    ops.count = 0;
    collect_ops(root, &ops);
  }
  if (op_get_context(root)->num_errors > errors) return false;
  restore_operand_types(conversion, &kept);
  FOR_EACH (op, ops)
    if (!op->erased && !is_legal(conversion, op))
      op_report_error(op, "is not legal here, and no pattern converts it");
  return op_get_context(root)->num_errors == errors;
}
