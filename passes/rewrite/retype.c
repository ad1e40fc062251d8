#include "passes/rewrite/retype.h"
#include "ir/dialects/builtin/builtin.h"
#include "ir/syntax/printer.h"

Type *convert_type(const TypeConverter *converter, Type *type) {
  Type *replacement = converter->convert(converter, type);
  if (replacement) return replacement;
  if (!type->element && !type->inputs.count && !type->results.count) return type;
  SCOPED TypeVec inputs = {}, results = {};
  FOR_EACH (input, type->inputs) vec_push(&inputs, convert_type(converter, input));
  FOR_EACH (result, type->results) vec_push(&results, convert_type(converter, result));
  struct Type fields = *type;
  fields.element = type->element ? convert_type(converter, type->element) : nullptr;
  fields.inputs = inputs.span;
  fields.results = results.span;
  return type_get(fields);
}

static bool has_valid_element(Type *type) {
  Type *element = type->element;
  if (!element || !element->element) return true;
  return element->kind == TYPE_VECTOR ? type->kind != TYPE_VECTOR
                                      : element->kind == TYPE_MEMREF && type->kind == TYPE_MEMREF;
}

static bool convert_values(const TypeConverter *converter, Op *owner, Values values) {
  FOR_EACH (value, values) {
    Type *type = convert_type(converter, value->type);
    if (type == value->type) continue;
    if (!has_valid_element(type))
      return op_report_error(owner, "cannot be converted: '%s' would become the invalid type '%s'",
                             type_to_text(value->type), type_to_text(type));
    value_set_type(value, type);
  }
  return true;
}

static void convert_type_attrs(const TypeConverter *converter, Op *op) {
  for (int i = 0; i < op->attrs.count; i++) {
    NamedAttr attr = op->attrs.items[i];
    if (attr.value->kind == ATTR_TYPE)
      op_set_attr(op, attr.name, attr_get_type(convert_type(converter, attr.value->type)));
  }
}

static bool is_identity_cast(Op *cast) {
  return cast->operands.count == 1 && cast->results.count == 1 &&
         op_get_operand(cast, 0)->type == op_get_result(cast)->type &&
         op_get_operand(cast, 0)->op != cast;
}

bool convert_all_types(Op *root, const TypeConverter *converter) {
  WALK (op, root) {
    convert_type_attrs(converter, op);
    if (!convert_values(converter, op, op->results)) return false;
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region)
        if (!convert_values(converter, op, block->args)) return false;
  }
  SCOPED OpVec casts = {};
  collect_preorder(root, &builtin_unrealized_conversion_cast, &casts);
  FOR_EACH (cast, casts)
    if (is_identity_cast(cast)) op_replace(cast, cast->operands);
  return true;
}
