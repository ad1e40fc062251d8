// Checks run in four rounds, each trusting the ones before: what the rows state, dominance, the
// ops' own hooks, and symbols.
#include "ir/core/verify.h"
#include "ir/core/dominance.h"
#include "ir/dialects/constraints.h"
#include "ir/syntax/printer.h"
#include <string.h>

static bool verify_segments(Op *op) {
  Attr *sizes = op_get_attr(op, "operandSegmentSizes");
  int groups = count_parts(op->def->operands);
  if (!sizes || !attr_satisfies(sizes, &i32_list_attr) || sizes->ints.count != groups)
    return op_report_error(op, "needs 'operandSegmentSizes', an array<i32> of %d sizes", groups);
  int64_t total = 0;
  FOR_EACH (size, sizes->ints) {
    if (size < 0) return op_report_error(op, "has a negative size in 'operandSegmentSizes'");
    total += size;
  }
  return total == op->operands.count ||
         op_report_error(op, "has %d operands, but 'operandSegmentSizes' adds up to %lld",
                         op->operands.count, (long long)total);
}

static bool verify_count(Op *op, const Part *parts, int count, const char *noun) {
  int min = 0, max = 0;
  for (const Part *part = parts; part && part->name; part++) {
    min += part->arity == ONE;
    max = part->arity == VARIADIC || max < 0 ? -1 : max + 1;
  }
  if (count >= min && (max < 0 || count <= max)) return true;
  int expected = count < min ? min : max;
  return op_report_error(op, "needs %s%d %s%s, but has %d",
                         min == max    ? ""
                         : count < min ? "at least "
                                       : "at most ",
                         expected, noun, expected == 1 ? "" : "s", count);
}

static bool verify_values(Op *op, const Part *parts, Values all, Values (*group)(Op *, int),
                          const char *noun) {
  if (!verify_count(op, parts, all.count, noun)) return false;
  int total = 0;
  for (int i = 0; parts && parts[i].name; i++) {
    const Part *part = &parts[i];
    Values values = group(op, i);
    total += values.count;
    if ((part->arity == ONE && values.count != 1) || (part->arity == OPTIONAL && values.count > 1))
      return op_report_error(op, "needs one value as %s '%s', but has %d", noun, part->name,
                             values.count);
    FOR_EACH (value, values)
      if (part->constraint && part->constraint->accepts && !part->constraint->accepts(value->type))
        return op_report_error(op, "%s '%s' must be %s, but is '%s'", noun, part->name,
                               part->constraint->description, type_to_text(value->type));
  }
  return total == all.count ||
         op_report_error(op, "needs equally many %ss in each of its groups", noun);
}

static bool verify_attrs(Op *op) {
  for (const AttrPart *part = op->def->attrs; part && part->name; part++) {
    Attr *attr = op_get_attr(op, part->name);
    if (!attr && part->arity == ONE && part->constraint != &unit_attr)
      return op_report_error(op, "requires attribute '%s'", part->name);
    if (attr && part->constraint && !attr_satisfies(attr, part->constraint))
      return op_report_error(op, "attribute '%s' must be %s, but is %s", part->name,
                             part->constraint->description, attr_to_text(attr));
  }
  return true;
}

static bool verify_rule(Op *op, const TypeRule *rule) {
  Value *value = op_get_part(op, rule->source);
  Attr *attr = value ? nullptr : op_get_attr(op, rule->source);
  Type *source = value ? value->type : attr ? attr->type : nullptr;
  Values targets = op_get_group(op, rule->target);
  if (!source || !targets.count) return true;
  Type *expected = rule->derive ? rule->derive(source) : source;
  if (!expected)
    return op_report_error(op, "cannot take '%s' as the type of '%s'", type_to_text(source),
                           rule->source);
  FOR_EACH (target, targets)
    if (target->type != expected)
      return op_report_error(op, "'%s' must have type '%s' to match '%s', but has '%s'",
                             rule->target, type_to_text(expected), rule->source,
                             type_to_text(target->type));
  return true;
}

static bool verify_same_types(Op *op) {
  Type *first = nullptr;
  for (int side = 0; side < 2; side++)
    FOR_EACH (value, side ? op->results : op->operands) {
      if (first && value->type != first)
        return op_report_error(
            op, "requires the same type for all operands and results, but has '%s' and '%s'",
            type_to_text(first), type_to_text(value->type));
      first = value->type;
    }
  return true;
}

static bool are_shapes_compatible(Type *a, Type *b) {
  return a->kind == b->kind && shapes_may_be_equal(a, b);
}

static bool is_vector_or_tensor(Type *type) {
  return type->kind == TYPE_VECTOR || type->kind == TYPE_TENSOR;
}

static bool verify_elementwise(Op *op) {
  Type *shaped = nullptr;
  FOR_EACH (operand, op->operands) {
    if (!is_vector_or_tensor(operand->type)) continue;
    if (shaped && !are_shapes_compatible(shaped, operand->type))
      return op_report_error(op, "requires operands of one shape");
    shaped = operand->type;
  }
  FOR_EACH (result, op->results)
    if (shaped ? !are_shapes_compatible(shaped, result->type) : is_vector_or_tensor(result->type))
      return op_report_error(op, "requires results of the same shape as its operands");
  return true;
}

static bool verify_parent(Op *op) {
  for (const OpDef *const *parent = op->def->parents; *parent; parent++)
    if (op_is(op_get_parent(op), *parent)) return true;
  SCOPED_TEXT names = {};
  for (const OpDef *const *parent = op->def->parents; *parent; parent++)
    text_printf(&names, "%s'%s'", names.size ? " or " : "", (*parent)->name);
  return op_report_error(op, "must be nested directly in %s", text_get_string(&names));
}

static bool verify_symbol(Op *op) {
  Attr *visibility = op_get_attr(op, "sym_visibility");
  if (visibility && (visibility->kind != ATTR_STRING ||
                     (!symbol_is_public(op) && strcmp(visibility->bytes, "private") != 0 &&
                      strcmp(visibility->bytes, "nested") != 0)))
    return op_report_error(op, "needs \"public\", \"private\" or \"nested\" as its visibility");
  return !symbol_get_name(op) || !op_get_parent(op) ||
         op_has(op_get_parent(op), TRAIT_SYMBOL_TABLE | TRAIT_UNREGISTERED) ||
         op_report_error(op, "is a symbol, and must be nested directly in a module");
}

static bool verify_block_end(Op *op, Block *block) {
  bool may_lack_terminator =
      !block->prev && !block->next && op_has(op, TRAIT_NO_TERMINATOR | TRAIT_UNREGISTERED);
  if (!block->last)
    return may_lack_terminator ||
           op_report_error(op, "has an empty block, which needs a terminator");
  if (op->def->terminator && block->last->def != op->def->terminator)
    return op_report_error(op, "needs its blocks to end with '%s', but one ends with '%s'",
                           op->def->terminator->name, block->last->def->name);
  return may_lack_terminator || op_has(block->last, TRAIT_TERMINATOR | TRAIT_UNREGISTERED) ||
         op_report_error(block->last, "ends a block, but is not a terminator");
}

static bool verify_control(Op *op) {
  if (op->next && (op_has(op, TRAIT_TERMINATOR) || op->successors.count))
    return op_report_error(op, "must be the last op in its block");
  FOR_EACH (successor, op->successors) {
    if (!op->block || successor->region != op->block->region)
      return op_report_error(op, "branches to a block of another region");
    if (!successor->prev) return op_report_error(op, "branches to the entry block of its region");
  }
  FOR_EACH (region, op->regions) {
    if (op_has(op, TRAIT_SINGLE_BLOCK) && region->first != region->last)
      return op_report_error(op, "needs at most one block in region #%d", region_index);
    FOR_BLOCKS (block, region)
      if (!verify_block_end(op, block)) return false;
  }
  return true;
}

static bool verify_row(Op *op) {
  const OpDef *def = op->def;
  if (op_has(op, TRAIT_UNREGISTERED)) return verify_control(op);
  bool valid = (!op_has(op, TRAIT_SEGMENTED) || verify_segments(op)) &&
               verify_values(op, def->operands, op->operands, op_get_operand_group, "operand") &&
               verify_values(op, def->results, op->results, op_get_result_group, "result") &&
               verify_count(op, def->regions, op->regions.count, "region") &&
               verify_count(op, def->successors, op->successors.count, "successor") &&
               verify_attrs(op) && (!op_has(op, TRAIT_SAME_TYPES) || verify_same_types(op)) &&
               (!op_has(op, TRAIT_ELEMENTWISE) || verify_elementwise(op)) &&
               (!op_has(op, TRAIT_SYMBOL) || verify_symbol(op)) &&
               (!def->parents || verify_parent(op));
  for (const TypeRule *rule = def->rules; valid && rule && rule->target; rule++)
    valid = verify_rule(op, rule);
  return valid && verify_control(op);
}

static bool verify_hooks(Op *op) {
  bool valid = true;
  FOR_EACH (region, op->regions)
    FOR_BLOCKS (block, region)
      FOR_OPS (inner, block) valid &= verify_hooks(inner);
  return valid && (!op->def->verify || op->def->verify(op));
}

static bool crosses_isolation(Value *value, Op *user) {
  Op *owner = block_get_parent(value_get_block(value));
  for (Op *enclosing = op_get_parent(user); enclosing && enclosing != owner;
       enclosing = op_get_parent(enclosing))
    if (op_has(enclosing, TRAIT_ISOLATED)) return true;
  return false;
}

static bool verify_operands(Dominance *dominance, Op *op) {
  FOR_EACH (operand, op->operands) {
    const char *fault = nullptr;
    if (!value_get_block(operand) || (operand->op && operand->op->erased))
      fault = "is not defined";
    else if (!value_dominates(dominance, operand, op) && block_is_reachable(dominance, op->block))
      fault = "does not dominate this use";
    else if (crosses_isolation(operand, op))
      fault = "is defined outside the isolated region";
    if (!fault) continue;
    op_report_error(op, "operand #%d %s", operand_index, fault);
    note_at(op_get_context(op), value_get_location(operand), "the operand is defined here");
    return false;
  }
  return true;
}

static bool verify_unique_symbols(Op *table) {
  SCOPED_MAP seen = {};
  bool valid = true;
  FOR_BLOCKS (block, table->regions.items[0])
    FOR_OPS (op, block) {
      const char *name = symbol_get_name(op);
      Op *earlier = name ? map_get(&seen, name) : nullptr;
      map_set(&seen, name, op);
      if (!earlier) continue;
      valid =
          report_error_at(op_get_context(op), op->loc, "redefinition of symbol named '%s'", name);
      note_at(op_get_context(op), earlier->loc, "it was defined here");
    }
  return valid;
}

bool op_verify(Op *root) {
  SCOPED_DOMINANCE dominance = {};
  SCOPED_MAP symbols = {};
  bool valid = true;
  WALK (op, root) valid &= verify_row(op);
  if (!valid) return false;
  WALK (op, root) valid &= verify_operands(&dominance, op);
  if (!valid || !verify_hooks(root)) return false;
  WALK (op, root) {
    if (op_has(op, TRAIT_SYMBOL_TABLE)) valid &= verify_unique_symbols(op);
    if (op->def->verify_symbols) valid &= op->def->verify_symbols(op, &symbols);
  }
  return valid;
}
