// Translates expressions.
#include "frontend/c/translator.h"

// Inlining and probing multiply the nodes that are translated.
enum { MAX_TRANSLATED_NODES = 300000 };

// A variable that is not in memory, or else an address.
typedef struct {
  Slot *slot;
  Operand address;
  CType *type;
} Lvalue;

void enter_node(Translator *t, const CNode *node) {
  t->b.loc = node->loc;
  if (node->kind == C_UNSUPPORTED) reject_region(t, "%s is not supported", node->description);
  if (++t->node_count > MAX_TRANSLATED_NODES) reject_region(t, "it is too large");
}

static Lvalue translate_lvalue(Translator *t, const CNode *node) {
  enter_node(t, node);
  const CNode *operand = c_get_child(node, 0);
  Lvalue lvalue = {.type = node->type};
  if (node->kind == C_VARIABLE) {
    Slot *slot = get_slot(t, node->variable);
    lvalue.type = node->variable->type;
    if (!slot->storage) return (Lvalue){slot, .type = lvalue.type};
    lvalue.address = make_object_address(t, slot->storage, lvalue.type);
  } else if (node->kind == C_COMPOUND_LITERAL) {
    lvalue.address = make_object_address(
        t, allocate_local_storage(t, "a compound literal", node->type), node->type);
    initialize_object(t, lvalue.address, node->type, operand);
  } else if (node->kind == C_MEMBER || node->kind == C_DEREFERENCE) {
    lvalue.address = translate_expression(t, operand);
    if (!lvalue.address.view) reject_region(t, "a null pointer is dereferenced");
    if (node->kind == C_MEMBER)
      lvalue.address = select_member(t, lvalue.address, node->integer, node->type);
  } else {
    reject_region(t, "this kind of lvalue is not supported");
  }
  t->b.loc = node->loc;
  return lvalue;
}

static Operand read_lvalue(Translator *t, Lvalue lvalue) {
  return lvalue.slot ? read_slot(t, lvalue.slot) : load_object(t, lvalue.address, lvalue.type);
}

// Returns the value as it is stored.
static Operand write_lvalue(Translator *t, Lvalue lvalue, Operand value) {
  value = convert_operand(t, value, lvalue.type);
  if (lvalue.slot)
    write_slot(t, lvalue.slot, value);
  else
    store_object(t, lvalue.address, lvalue.type, value);
  return value;
}

static Operand promote_integer(Translator *t, Operand operand) {
  bool is_narrow = operand.type->kind == C_TYPE_INTEGER && operand.type->size < c_int_type.size;
  return is_narrow ? convert_operand(t, operand, &c_int_type) : operand;
}

static Operand translate_assignment(Translator *t, const CNode *node) {
  Operand value = translate_expression(t, c_get_child(node, 1));
  Lvalue target = translate_lvalue(t, c_get_child(node, 0));
  if (node->operation) {
    Operand old = promote_integer(t, read_lvalue(t, target));
    bool is_shift = node->operation == C_SHIFT_LEFT || node->operation == C_SHIFT_RIGHT;
    // libclang has converted the right operand to the type of the computation.
    if (!is_shift && c_is_arithmetic(old.type)) old = convert_operand(t, old, value.type);
    value = apply_binary_operation(t, node->operation, old, value);
  }
  return write_lvalue(t, target, value);
}

static Operand translate_increment(Translator *t, const CNode *node) {
  Lvalue target = translate_lvalue(t, c_get_child(node, 0));
  Operand old = read_lvalue(t, target);
  Operand next = apply_binary_operation(t, node->operation, promote_integer(t, old),
                                        make_integer(t, &c_int_type, 1));
  next = write_lvalue(t, target, next);
  return node->is_postfix ? old : next;
}

static Operand translate_address(Translator *t, const CNode *node) {
  Lvalue lvalue = translate_lvalue(t, c_get_child(node, 0));
  if (lvalue.slot)
    restart_with_fact(t, "uncached", FORMAT(t, "%p", (const void *)lvalue.slot->variable));
  lvalue.address.type = node->type;
  return lvalue.address;
}

Operand translate_condition(Translator *t, const CNode *node) {
  if (!node) return make_truth_value(t, make_integer(t, &c_int_type, 1));
  return make_truth_value(t, translate_expression(t, node));
}

// `a || b` is `!(!a && !b)`.
static Operand translate_short_circuit(Translator *t, const CNode *node) {
  bool is_or = node->operation == C_LOGICAL_OR;
  Operand left = translate_condition(t, c_get_child(node, 0));
  Value *alloca = create_alloca(t, left.value->type);
  Branch branch =
      begin_branch(t, left, collect_assigned_slots(t, SLICE(node->children, 1, 1), nullptr));
  if (is_or) {
    store_flag(t, alloca, true);
    begin_else(t, &branch);
  }
  Operand right = translate_condition(t, c_get_child(node, 1));
  store_alloca(t, alloca, right.value);
  if (!is_or) {
    begin_else(t, &branch);
    store_flag(t, alloca, false);
  }
  end_branch(t, &branch);
  AffineCondition condition =
      is_or ? negate_affine_condition(
                  t, conjoin_affine_conditions(t, negate_affine_condition(t, left.condition),
                                               negate_affine_condition(t, right.condition)))
            : conjoin_affine_conditions(t, left.condition, right.condition);
  return (Operand){&c_int_type, load_alloca(t, alloca), .condition = condition};
}

static Operand translate_conditional(Translator *t, const CNode *node) {
  Operand truth = translate_condition(t, c_get_child(node, 0)), tested = truth, arms[2];
  Slot *result = node->type->kind == C_TYPE_VOID ? nullptr : declare_unnamed_slot(t, node->type);
  // Arms that access no memory need no affine domain, and are best as a select.
  if (!((c_get_child(node, 1)->flags | c_get_child(node, 2)->flags) &
        (C_DEREFERENCES | C_HAS_SIDE_EFFECT)))
    tested.condition = (AffineCondition){};
  Branch branch =
      begin_branch(t, tested, collect_assigned_slots(t, DROP(node->children, 1), result));
  for (int arm = 0; arm < 2; arm++) {
    if (arm) begin_else(t, &branch);
    arms[arm] = convert_operand(t, translate_expression(t, c_get_child(node, 1 + arm)), node->type);
    if (result) write_slot(t, result, arms[arm]);
  }
  end_branch(t, &branch);
  t->b.loc = node->loc;
  if (!result) return (Operand){node->type};
  Operand value = read_slot(t, result);
  if (node->type->kind != C_TYPE_INTEGER) return value;
  if (map_get(&t->entry_values, truth.value) && map_get(&t->entry_values, arms[0].value) &&
      map_get(&t->entry_values, arms[1].value)) {
    Values operands =
        VALUES(truth.value, get_scalar_value(t, arms[0]), get_scalar_value(t, arms[1]));
    return make_scalar(t, node->type,
                       build_scalar_op(t, &arith_select, operands, value.value->type, 0),
                       (AffineForm){});
  }
  return make_scalar(t, node->type, value.value,
                     select_forms(t, truth.condition, arms[0], arms[1]));
}

static Operand translate_binary(Translator *t, const CNode *node) {
  if (node->operation == C_LOGICAL_AND || node->operation == C_LOGICAL_OR)
    return translate_short_circuit(t, node);
  Operand left = translate_expression(t, c_get_child(node, 0));
  Operand right = translate_expression(t, c_get_child(node, 1));
  t->b.loc = node->loc;
  return node->operation == C_COMMA ? right
                                    : apply_binary_operation(t, node->operation, left, right);
}

static Operand translate_cast(Translator *t, const CNode *node) {
  Operand operand = translate_expression(t, c_get_child(node, 0));
  t->b.loc = node->loc;
  if (node->children.count > 1 && node->type->element && node->type->element->size == DYNAMIC)
    reject_region(t, "a cast to '%s' is not supported", node->type->spelling);
  return convert_operand(t, operand, node->type);
}

Operand translate_expression(Translator *t, const CNode *node) {
  enter_node(t, node);
  switch (node->kind) {
  case C_CONSTANT: {
    Type *type = get_ir_type(t, node->type);
    return make_integer(t, node->type,
                        type_is_float(type) ? scalar_from_double(type, node->real) : node->integer);
  }
  case C_CAST: return translate_cast(t, node);
  case C_UNARY:
    return apply_unary_operation(t, node->operation, translate_expression(t, c_get_child(node, 0)));
  case C_BINARY: return translate_binary(t, node);
  case C_ASSIGNMENT: return translate_assignment(t, node);
  case C_INCREMENT: return translate_increment(t, node);
  case C_CONDITIONAL: return translate_conditional(t, node);
  case C_ADDRESS: return translate_address(t, node);
  case C_CALL: return translate_call(t, node);
  default: return read_lvalue(t, translate_lvalue(t, node));
  }
}
