// Liveness and constant propagation for variables, on the syntax tree.
#include "frontend/c/regions.h"

enum { MAX_PROPAGATION_DEPTH = 8 };

bool c_may_escape(const CVariable *variable) {
  return variable->has_static_storage || variable->is_address_taken;
}

static bool is_inside(const CNode *node, const CRegion *region) {
  return node->begin >= region->begin && node->begin < region->end;
}

// Whether completing `node` normally implies that it has assigned to `variable`.
static bool must_assign(const CNode *node, const CVariable *variable) {
  if (!node) return false;
  if (node->kind == C_DECLARATION) return node->variable == variable;
  if (node->kind == C_LOOP) return must_assign(c_get_child(node, C_LOOP_INIT), variable);
  if (node->kind == C_ASSIGNMENT)
    return (!node->operation && c_get_child(node, 0)->variable == variable) ||
           must_assign(c_get_child(node, 1), variable);
  if (node->kind == C_DECLARATIONS || (node->kind == C_BINARY && node->operation == C_COMMA))
    FOR_EACH (child, node->children)
      if (must_assign(child, variable)) return true;
  return false;
}

static bool contains_region(const CNode *node, const CRegion *region) {
  for (const CNode *inner = LAST(region->statements); inner; inner = inner->parent)
    if (inner == node) return true;
  return false;
}

// Searches backwards from a read for a path from the end of `region` that assigns nothing.
static bool is_reached_from(const CNode *reference, const CRegion *region) {
  for (const CNode *node = reference; node->parent; node = node->parent) {
    const CNode *parent = node->parent;
    int index = INDEX_OF(parent->children, node);
    if (parent->kind == C_LOOP && index != C_LOOP_INIT) {
      if ((parent->flags & C_HAS_LABEL) ||
          contains_region(c_get_child(parent, C_LOOP_BODY), region))
        return true;
      if (must_assign(parent, reference->variable)) return false;
    } else if (parent->kind == C_BLOCK) {
      while (index--) {
        const CNode *earlier = c_get_child(parent, index);
        if (earlier->flags & C_HAS_LABEL) return true;
        if (contains_region(earlier, region)) return true;
        if (must_assign(earlier, reference->variable)) return false;
      }
    } else if (parent->kind == C_UNSUPPORTED) {
      return true;
    }
  }
  return false;
}

bool c_is_live_after(const CVariable *variable, const CRegion *region) {
  if (c_may_escape(variable)) return true;
  FOR_EACH (reference, variable->references) {
    const CNode *parent = reference->parent;
    bool is_overwritten =
        parent->kind == C_ASSIGNMENT && !parent->operation && c_get_child(parent, 0) == reference;
    if (!is_overwritten && is_reached_from(reference, region)) return true;
  }
  return false;
}

bool c_is_private_to(const CFile *file, const CVariable *variable, const CRegion *region) {
  FOR_EACH (reference, variable->references)
    if (!is_inside(reference, region)) return false;
  return file->is_complete && !variable->has_external_linkage && !variable->is_address_taken;
}

static const CNode *find_variable_value(const CFile *file, const CVariable *variable, int depth);

static const CNode *find_expression_value(const CFile *file, const CNode *node, CType *type,
                                          int depth) {
  if (!node || node->type->kind != type->kind || node->type->size != type->size ||
      node->type->is_bool != type->is_bool)
    return nullptr;
  if (node->kind == C_CAST) return find_expression_value(file, c_get_child(node, 0), type, depth);
  if (node->kind == C_VARIABLE) return find_variable_value(file, node->variable, depth + 1);
  return node->kind == C_CONSTANT ? node : nullptr;
}

static const CNode *find_argument_value(const CFile *file, const CVariable *parameter, int depth) {
  const CFunction *function = parameter->function;
  const CNode *common = nullptr;
  if (function->has_external_linkage || function->is_address_taken ||
      parameter->type->kind != C_TYPE_INTEGER)
    return nullptr;
  FOR_EACH (call, function->calls) {
    const CNode *value = find_expression_value(file, c_get_child(call, parameter->parameter_index),
                                               parameter->type, depth);
    if (!value || (common && common->integer != value->integer)) return nullptr;
    common = value;
  }
  return common;
}

static const CNode *find_variable_value(const CFile *file, const CVariable *variable, int depth) {
  bool is_immutable = variable->is_const
                          ? !variable->has_external_linkage || !variable->is_address_taken
                          : file->is_complete && !variable->is_assigned &&
                                !variable->is_address_taken && !variable->has_external_linkage;
  if (!is_immutable || !c_is_arithmetic(variable->type) || variable->type->is_volatile ||
      depth > MAX_PROPAGATION_DEPTH)
    return nullptr;
  if (variable->parameter_index >= 0)
    return file->is_complete ? find_argument_value(file, variable, depth) : nullptr;
  if (!variable->declaration) return nullptr;
  return find_expression_value(file, c_get_child(variable->declaration, 0), variable->type, depth);
}

const CNode *c_find_constant_value(const CFile *file, const CVariable *variable) {
  return find_variable_value(file, variable, 0);
}
