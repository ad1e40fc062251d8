#include "frontend/api/infer.h"

#include <string.h>

#include "ir/dialects/linalg/family.h"

// The type of an attribute, or of an operand that only single operands precede; else null.
static Type *find_part_type(const OpState *state, const char *name) {
  Attr *attr = attrs_find(state->attrs, name);
  if (attr) return attr->type;
  int position = parts_find(state->def->operands, name);
  for (int i = 0; i < position; i++)
    if (state->def->operands[i].arity != ONE) return nullptr;
  return position >= 0 && position < state->operands.count ? state->operands.items[position]->type
                                                           : nullptr;
}

static Type *infer_part_type(Context *ctx, const OpState *state, const Part *part) {
  if (part->constraint && part->constraint->only) return part->constraint->only(ctx);
  if (state->def->traits & TRAIT_SAME_TYPES && state->operands.count)
    return state->operands.items[0]->type;
  for (const TypeRule *rule = state->def->rules; rule && rule->target; rule++) {
    Type *source = !strcmp(rule->target, part->name) ? find_part_type(state, rule->source)
                   : !rule->derive && !strcmp(rule->source, part->name)
                       ? find_part_type(state, rule->target)
                       : nullptr;
    if (source) return rule->derive ? rule->derive(source) : source;
  }
  return nullptr;
}

bool infer_result_types(Context *ctx, const OpState *state, TypeVec *results) {
  for (const Part *part = state->def->results; part && part->name; part++) {
    if (part->arity != ONE) continue;
    vec_push(results, infer_part_type(ctx, state, part));
    if (!LAST(*results))
      return report_error_at(ctx, state->loc, "'%s' op needs a type for its result '%s'",
                             state->def->name, part->name);
  }
  return true;
}

bool add_implicit_body(Op *op) {
  const Family *family = op_is_structured(op) ? get_family(op->def) : nullptr;
  if (!family || !family->body || op->regions.count != 1) return true;
  if (op->operands.count != family->num_inputs + 1)
    return op_report_error(op, "needs %d inputs and one output", family->num_inputs);
  if (family->loops && op_def_find_attr(op->def, "indexing_maps") &&
      !op_get_attr(op, "indexing_maps"))
    op_set_attr(op, "indexing_maps", get_default_indexing_maps(op_get_context(op), op->def));
  return build_named_body(op->regions.items[0], op->loc, family->body,
                          values_get_types(op->operands), op_get_int(op, "cast"));
}
