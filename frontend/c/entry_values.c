// Scalars that are known when the region starts. Each exists twice: as a value in the kernel's
// prologue, and as a definition in C for the entry function, which holds integers sign-extended.
#include "frontend/c/translator.h"
#include <string.h>

Type *get_ir_type(Translator *t, CType *type) {
  if (!c_is_arithmetic(type))
    reject_region(t, "a value of type '%s' is not supported here", type->spelling);
  if (type->kind == C_TYPE_INTEGER) return type_get_int(t->ctx, 8 * (int)type->size);
  return type_get_float(t->ctx, type->size == 4 ? TYPE_F32 : TYPE_F64);
}

const char *get_c_type_name(Type *type) {
  if (type_is_float(type)) return type->width == 32 ? "float" : "double";
  switch (type->width) {
  case 1: return "_Bool";
  case 8: return "signed char";
  case 16: return "short";
  case 32: return "int";
  default: return "long";
  }
}

char get_slot_member(CType *type) {
  return type->kind != C_TYPE_FLOAT ? 'i' : type->size == 4 ? 'f' : 'd';
}

Builder get_prologue_builder(Translator *t) {
  Builder b = builder_before(t->prologue_end);
  b.loc = t->b.loc;
  return b;
}

EntryValue *define_entry_value(Translator *t, const char *c_type, const char *definition) {
  EntryValue *entry = map_get(&t->definitions, definition);
  if (entry) return entry;
  entry = ARENA_NEW(&t->arena, EntryValue, 1);
  *entry = (EntryValue){t->symbols.count, FORMAT(t, ENTRY_VALUE_PREFIX "%d", t->symbols.count),
                        c_type, definition};
  vec_push(&t->symbols, entry);
  map_set(&t->definitions, definition, entry);
  return entry;
}

static const char *cast_definition(Translator *t, Type *type, const char *definition) {
  return FORMAT(t, "(%s)(%s)%s", get_c_type_name(type), definition,
                type->kind == TYPE_INDEX ? " " : "");
}

static EntryValue *define_typed_value(Translator *t, Type *type, const char *definition) {
  return define_entry_value(t, type_is_float(type) ? get_c_type_name(type) : "weft_int",
                            cast_definition(t, type, definition));
}

static Value *bind_entry_value(Translator *t, EntryValue *entry, Value *value) {
  map_set(&t->entry_values, value, entry);
  return entry->value = value;
}

EntryValue *define_kernel_argument(Translator *t, CType *type, const char *definition,
                                   const char *name) {
  Type *ir_type = get_ir_type(t, type);
  EntryValue *entry = define_typed_value(t, ir_type, definition);
  if (!entry->value)
    bind_entry_value(t, entry, block_add_arg(op_get_body(t->function), ir_type))->name = name;
  return entry;
}

const char *capture_expression(Translator *t, const CVariable *variable, const char *expression,
                               char member) {
  const CNode *declaration = variable->declaration;
  if (!variable->function || t->options->is_whole_function) return expression;
  if (variable->function != t->region->function ||
      (declaration && declaration->begin >= t->region->begin))
    reject_region(t, "the static variable '%s' must be declared before the region", variable->name);
  const char *input = FORMAT(t, "%c = %s", member, expression);
  if (!CONTAINS(t->inputs, input)) vec_push(&t->inputs, input);
  return FORMAT(t, "weft_slots[%d].%c", INDEX_OF(t->inputs, input), member);
}

// A float constant is never an operand of another entry value, so its definition is only a key.
Value *get_constant(Translator *t, Type *type, Scalar value) {
  if (!type_is_float(type)) value = scalar_wrap(type, (uint64_t)value);
  EntryValue *entry = define_typed_value(t, type, FORMAT(t, "%#lxUL", (unsigned long)value));
  if (entry->value) return entry->value;
  Builder b = get_prologue_builder(t);
  return bind_entry_value(t, entry, build_constant(&b, attr_get_scalar(type, value)));
}

static const char *print_c_operand(Translator *t, Value *operand, bool is_unsigned) {
  const char *name = ((EntryValue *)map_get(&t->entry_values, operand))->name;
  return is_unsigned ? FORMAT(t, "weft_unsigned(%s, %d)", name, operand->type->width) : name;
}

// Returns null for an op that the entry function does not compute.
static const char *print_c_operation(Translator *t, const OpDef *def, Values operands,
                                     int predicate) {
  static const char *const comparisons[] = {"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  static const struct {
    const OpDef *def;
    const char *infix, *suffix;
    bool is_unsigned;
  } rows[] = {{&arith_addi, " + ", ""},
              {&arith_subi, " - ", ""},
              {&arith_muli, " * ", ""},
              {&arith_andi, " & ", ""},
              {&arith_ori, " | ", ""},
              {&arith_xori, " ^ ", ""},
              {&arith_shli, " << (63 & ", ")", true},
              {&arith_shrsi, " >> (63 & ", ")"},
              {&arith_shrui, " >> (63 & ", ")", true},
              {&arith_divsi, " / weft_nonzero(", ")"},
              {&arith_divui, " / weft_nonzero(", ")", true},
              {&arith_remsi, " % weft_nonzero(", ")"},
              {&arith_remui, " % weft_nonzero(", ")", true},
              {&arith_cmpi, nullptr, ""},
              {&arith_extsi},
              {&arith_trunci},
              {&arith_extui, .is_unsigned = true}};
  for (int i = 0; i < COUNT_OF(rows); i++) {
    if (rows[i].def != def) continue;
    bool is_unsigned = rows[i].is_unsigned || predicate >= CMPI_ULT;
    const char *left = print_c_operand(t, operands.items[0], is_unsigned);
    if (operands.count == 1) return left;
    return FORMAT(t, "%s%s%s%s", left, rows[i].infix ? rows[i].infix : comparisons[predicate],
                  print_c_operand(t, operands.items[1], is_unsigned), rows[i].suffix);
  }
  if (def != &arith_select) return nullptr;
  return FORMAT(t, "%s ? %s : %s", print_c_operand(t, operands.items[0], false),
                print_c_operand(t, operands.items[1], false),
                print_c_operand(t, operands.items[2], false));
}

static bool may_trap(const OpDef *def, Values operands) {
  int64_t divisor;
  return (def == &arith_divsi || def == &arith_divui || def == &arith_remsi ||
          def == &arith_remui) &&
         !(value_get_int(operands.items[1], &divisor) && divisor > 0);
}

static Op *build_op(Builder *b, const OpDef *def, Values operands, Type *type, int predicate) {
  if (def == &arith_cmpi) return build_cmpi(b, predicate, operands.items[0], operands.items[1])->op;
  if (def == &arith_cmpf) return build_cmpf(b, predicate, operands.items[0], operands.items[1])->op;
  return build_value(b, def, operands, type)->op;
}

// Returns null unless the operands are constants for which `op` is defined.
static Value *fold_op(Translator *t, Op *op) {
  Scalar operands[3], result;
  FOR_EACH (operand, op->operands)
    if (!value_get_splat(operand, &operands[operand_index])) return nullptr;
  ScalarOp scalar_op = scalar_op_from_op(op);
  if (op->def->evaluate(&scalar_op, operands, &result) != EVALUATED) return nullptr;
  return get_constant(t, op_get_result(op)->type, result);
}

Value *build_scalar_op(Translator *t, const OpDef *def, Values operands, Type *type,
                       int predicate) {
  bool is_invariant = type->kind == TYPE_INT;
  FOR_EACH (operand, operands)
    is_invariant &= operand->type->kind == TYPE_INT && map_get(&t->entry_values, operand);
  const char *definition = is_invariant ? print_c_operation(t, def, operands, predicate) : nullptr;
  Op *op = build_op(&t->b, def, operands, type, predicate);
  Value *known = strncmp(def->name, "arith.", strlen("arith.")) ? nullptr : fold_op(t, op);
  EntryValue *entry = definition && !known ? define_typed_value(t, type, definition) : nullptr;
  if (entry) known = entry->value;
  if (known) {
    op_erase(op);
    return known;
  }
  if (!entry || (may_trap(def, operands) && !is_unconditional(t))) return op_get_result(op);
  op_move_before(op, t->prologue_end);
  return bind_entry_value(t, entry, op_get_result(op));
}

AffineExpr *get_symbol(Translator *t, Value *value, bool is_signed) {
  int width = value->type->width;
  if (!is_signed && width < 64)
    value = build_scalar_op(t, &arith_extui, VALUES(value), type_get_int(t->ctx, 64), 0);
  EntryValue *entry = map_get(&t->entry_values, value);
  if (!entry->symbol) {
    Builder b = get_prologue_builder(t);
    entry->symbol = build_value(&b, &arith_index_cast, VALUES(value), type_get_index(t->ctx));
    entry->max = width == 64 ? C_MAX_SYMBOL : ((int64_t)1 << (width - is_signed)) - 1;
    entry->min = is_signed || width == 64 ? -entry->max - 1 : 0;
  }
  return expr_get_symbol(t->ctx, entry->index);
}
