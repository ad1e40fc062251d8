// Types, attributes, and looking at and changing ops.
#include "frontend/api/handles.h"
#include "frontend/parse/parse.h"
#include "ir/dialects/arith/arith.h"
#include "ir/syntax/printer.h"

#define ITEM_OR_NULL(span, index) \
  ((index) >= 0 && (index) < (span).count ? (span).items[index] : nullptr)

WeftType *weft_type(WeftContext *context, const char *text) {
  return WRAP(parse_type_text(context->ctx, text));
}

// Goes through text, so that it is checked as any other type.
WeftType *weft_memref_type(WeftType *element, int rank, const int64_t *sizes) {
  if (!element) return nullptr;
  SCOPED_TEXT text = {};
  text_add(&text, "memref<");
  for (int dim = 0; dim < rank; dim++)
    if (sizes[dim] == DYNAMIC)
      text_add(&text, "?x");
    else
      text_printf(&text, "%lldx", (long long)sizes[dim]);
  text_printf(&text, "%s>", weft_type_text(element));
  return WRAP(parse_type_text(UNWRAP(element)->ctx, text_get_string(&text)));
}

const char *weft_type_text(WeftType *type) { return type ? type_to_text(UNWRAP(type)) : nullptr; }

WeftType *weft_type_element(WeftType *type) { return type ? WRAP(UNWRAP(type)->element) : nullptr; }

int weft_type_rank(WeftType *type) {
  return weft_type_element(type) && !UNWRAP(type)->unranked ? type_get_rank(UNWRAP(type)) : -1;
}

int64_t weft_type_size(WeftType *type, int dim) {
  return dim >= 0 && dim < weft_type_rank(type) ? UNWRAP(type)->shape.items[dim] : -1;
}

WeftType *weft_type_input(WeftType *type, int index) {
  return type ? WRAP(ITEM_OR_NULL(UNWRAP(type)->inputs, index)) : nullptr;
}

WeftType *weft_type_result(WeftType *type, int index) {
  return type ? WRAP(ITEM_OR_NULL(UNWRAP(type)->results, index)) : nullptr;
}

WeftAttr *weft_attr(WeftContext *context, const char *text) {
  return WRAP(parse_attr_text(context->ctx, text));
}

static bool holds_numbers(Type *type, bool (*accepts)(Type *), const char *what) {
  return (accepts(type_get_element_or_self(type)) && type->kind != TYPE_MEMREF &&
          type_count_elements(type) != DYNAMIC) ||
         report_error_at(type->ctx, (Location){}, "a constant of type '%s' cannot hold %s",
                         type_to_text(type), what);
}

WeftAttr *weft_integer_attr(WeftType *type, int64_t value) {
  if (!type || !holds_numbers(UNWRAP(type), type_is_int_or_index, "an integer")) return nullptr;
  Type *element = type_get_element_or_self(UNWRAP(type));
  return WRAP(attr_get_splat(UNWRAP(type), scalar_wrap(element, (uint64_t)value)));
}

WeftAttr *weft_real_attr(WeftType *type, double value) {
  if (!type || !holds_numbers(UNWRAP(type), type_is_float, "a real number")) return nullptr;
  Type *element = type_get_element_or_self(UNWRAP(type));
  return WRAP(attr_get_splat(UNWRAP(type), scalar_from_double(element, value)));
}

const char *weft_attr_text(WeftAttr *attr) { return attr ? attr_to_text(UNWRAP(attr)) : nullptr; }

bool weft_attr_integer(WeftAttr *attr, int64_t *value) {
  if (!attr || UNWRAP(attr)->kind != ATTR_INT) return false;
  *value = UNWRAP(attr)->scalar;
  return true;
}

bool weft_attr_real(WeftAttr *attr, double *value) {
  if (!attr || UNWRAP(attr)->kind != ATTR_FLOAT) return false;
  *value = scalar_to_double(UNWRAP(attr)->type, UNWRAP(attr)->scalar);
  return true;
}

const char *weft_attr_string(WeftAttr *attr) {
  bool has_text = attr && (UNWRAP(attr)->kind == ATTR_STRING || UNWRAP(attr)->kind == ATTR_SYMBOL);
  return has_text ? UNWRAP(attr)->bytes : nullptr;
}

WeftType *weft_attr_type(WeftAttr *attr) { return attr ? WRAP(UNWRAP(attr)->type) : nullptr; }

WeftAttr *weft_attr_element(WeftAttr *attr, int index) {
  bool is_array = attr && UNWRAP(attr)->kind == ATTR_ARRAY;
  return is_array ? WRAP(ITEM_OR_NULL(UNWRAP(attr)->elements, index)) : nullptr;
}

void weft_use_written_locations(WeftModule *module) {
  if (!module) return;
  WALK (op, UNWRAP(module)->root) {
    Attr *written = op->loc.written;
    if (!written || written->scalar != LOCATION_FILE) continue;
    Ints position = written->ints;
    op->loc = (Location){intern(written->ctx, written->bytes), (int)position.items[0],
                         position.count > 1 ? (int)position.items[1] : 0, written};
  }
}

WeftOp *weft_walk(WeftOp *op, WeftOp *root) {
  return op ? WRAP(walk_next(UNWRAP(op), UNWRAP(root))) : nullptr;
}

WeftOp *weft_op_next(WeftOp *op) { return op ? WRAP(UNWRAP(op)->next) : nullptr; }

WeftOp *weft_op_parent(WeftOp *op) { return op ? WRAP(op_get_parent(UNWRAP(op))) : nullptr; }

WeftContext *weft_op_context(WeftOp *op) {
  return op ? op_get_context(UNWRAP(op))->owner : nullptr;
}

const char *weft_op_name(WeftOp *op) { return op ? UNWRAP(op)->def->name : nullptr; }

WeftLocation weft_op_location(WeftOp *op) { return wrap_location(UNWRAP(op)->loc); }

WeftValue *weft_op_operand(WeftOp *op, int index) {
  return op ? WRAP(ITEM_OR_NULL(UNWRAP(op)->operands, index)) : nullptr;
}

WeftValue *weft_op_result(WeftOp *op, int index) {
  return op ? WRAP(ITEM_OR_NULL(UNWRAP(op)->results, index)) : nullptr;
}

WeftAttr *weft_op_attr(WeftOp *op, const char *name) {
  return op ? WRAP(op_get_attr(UNWRAP(op), name)) : nullptr;
}

const char *weft_op_attr_name(WeftOp *op, int index) {
  bool exists = op && index >= 0 && index < UNWRAP(op)->attrs.count;
  return exists ? UNWRAP(op)->attrs.items[index].name : nullptr;
}

WeftBlock *weft_op_block(WeftOp *op, int region) {
  Region *found = op ? ITEM_OR_NULL(UNWRAP(op)->regions, region) : nullptr;
  return found ? WRAP(found->first) : nullptr;
}

WeftBlock *weft_block_next(WeftBlock *block) { return block ? WRAP(UNWRAP(block)->next) : nullptr; }

WeftOp *weft_block_first(WeftBlock *block) { return block ? WRAP(UNWRAP(block)->first) : nullptr; }

WeftOp *weft_block_last(WeftBlock *block) { return block ? WRAP(UNWRAP(block)->last) : nullptr; }

WeftValue *weft_block_argument(WeftBlock *block, int index) {
  return block ? WRAP(ITEM_OR_NULL(UNWRAP(block)->args, index)) : nullptr;
}

WeftType *weft_value_type(WeftValue *value) { return value ? WRAP(UNWRAP(value)->type) : nullptr; }

WeftOp *weft_value_op(WeftValue *value) { return value ? WRAP(UNWRAP(value)->op) : nullptr; }

WeftAttr *weft_value_constant(WeftValue *value) {
  return value ? WRAP(value_get_constant(UNWRAP(value))) : nullptr;
}

const char *weft_value_name(WeftValue *value) { return value ? UNWRAP(value)->name : nullptr; }

void weft_value_set_name(WeftValue *value, const char *name) {
  if (value) UNWRAP(value)->name = name ? intern(UNWRAP(value)->type->ctx, name) : nullptr;
}

WeftUse *weft_value_first_use(WeftValue *value) {
  return value ? (WeftUse *)UNWRAP(value)->first_use : nullptr;
}

WeftUse *weft_use_next(WeftUse *use) { return use ? (WeftUse *)((Use *)use)->next : nullptr; }

WeftOp *weft_use_op(WeftUse *use) { return use ? WRAP(((Use *)use)->user) : nullptr; }

int weft_use_index(WeftUse *use) { return use ? ((Use *)use)->index : -1; }

void weft_op_set_attr(WeftOp *op, const char *name, WeftAttr *value) {
  if (op) op_set_attr(UNWRAP(op), name, UNWRAP(value));
}

bool weft_op_set_operand(WeftOp *op, int index, WeftValue *value) {
  if (!op) return false;
  if (!weft_op_operand(op, index)) return op_report_error(UNWRAP(op), "has no operand %d", index);
  if (!value) return op_report_error(UNWRAP(op), "cannot take NULL as an operand");
  op_set_operand(UNWRAP(op), index, UNWRAP(value));
  return true;
}

bool weft_op_replace(WeftOp *handle, int count, WeftValue *const *values) {
  Op *op = UNWRAP(handle);
  if (!op) return false;
  if (!op->block) return op_report_error(op, "is in no block, so it cannot be replaced");
  if (count == 0 && op_is_unused(op)) {
    op_erase(op);
    return true;
  }
  if (count != op->results.count)
    return op_report_error(op, "has %d results, but is replaced by %d values", op->results.count,
                           count);
  SCOPED ValueVec replacements = {};
  FOR_EACH (result, op->results) {
    Value *value = UNWRAP(values[result_index]);
    if (!value || value->type != result->type || value->op == op)
      return op_report_error(op, "needs another value of type '%s' for result %d",
                             type_to_text(result->type), result_index);
    vec_push(&replacements, value);
  }
  op_replace(op, replacements.span);
  return true;
}

bool weft_value_replace_uses(WeftValue *value, WeftValue *replacement) {
  if (!value || !replacement) return false;
  Value *from = UNWRAP(value), *to = UNWRAP(replacement);
  if (from->type != to->type)
    return report_error_at(from->type->ctx, value_get_location(from),
                           "a value of type '%s' cannot be replaced by one of type '%s'",
                           type_to_text(from->type), type_to_text(to->type));
  if (from != to) value_replace_uses_except(from, to, to->op);
  return true;
}

bool weft_move_region(WeftOp *from, int from_region, WeftOp *to, int to_region) {
  if (!from || !to) return false;
  Region *source = ITEM_OR_NULL(UNWRAP(from)->regions, from_region);
  Region *target = ITEM_OR_NULL(UNWRAP(to)->regions, to_region);
  if (!source) return op_report_error(UNWRAP(from), "has no region %d", from_region);
  if (!target) return op_report_error(UNWRAP(to), "has no region %d", to_region);
  if (source->module != target->module || source == target ||
      op_find_ancestor_in_region(UNWRAP(to), source))
    return op_report_error(UNWRAP(from), "cannot move a region into itself or into another module");
  region_move_blocks(source, target, nullptr);
  return true;
}

bool weft_op_error(WeftOp *op, const char *message) {
  return op && op_report_error(UNWRAP(op), "%s", message);
}
