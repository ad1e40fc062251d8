#include "passes/schedule/operands.h"
#include "passes/schedule/statement.h"

// Stands among a value's dimensions for "depends on the accumulator".
#define ACCUMULATED DIM(MAX_DEPTH)

static Dims get_value_dims(const Map *dims, Value *value) {
  return (Dims)POINTER_TO_INT(map_get(dims, value));
}

// Maps each value to those of `free` that it depends on. Returns false if an op is not pure.
static bool compute_value_dims(const Statement *statement, Dims free, Map *dims) {
  FOR_EACH (loop, statement->loops)
    map_set(dims, loop_get_induction(loop), INT_TO_POINTER(DIM(loop_index) & free));
  FOR_EACH (op, statement->ops) {
    const Access *access = find_exact_access(statement, op);
    if (access && access->is_write) continue;
    if ((!access && (!op_has(op, TRAIT_PURE) || op->regions.count)) || op->results.count != 1 ||
        !type_is_scalar(op_get_result(op)->type))
      return false;
    Dims own = !access                  ? 0
               : access->is_accumulator ? ACCUMULATED
                                        : get_dims_in(access->index) & free;
    for (int i = 0; !access && i < op->operands.count; i++)
      own |= get_value_dims(dims, op_get_operand(op, i));
    map_set(dims, op_get_result(op), INT_TO_POINTER(own));
  }
  return true;
}

static bool add_operand(Operands *operands, Value *value, Dims dims) {
  FOR_EACH (operand, *operands)
    if (operand.value == value) return true;
  // Only the result of an op of the statement can be replaced by a load.
  if (operands->count == MAX_OPERANDS || !value->op || value->type->width < 8) return false;
  operands->items[operands->count++] = (Operand){value, dims};
  operands->dims |= dims;
  return true;
}

bool find_operands(const StatementDomain *domain, int row, int column, Operands *left,
                   Operands *right) {
  const Statement *statement = domain->statement;
  Dims both = DIM(row) | DIM(column);
  SCOPED_MAP dims = {};
  if (!compute_value_dims(statement, get_free_dims(domain) | both, &dims)) return false;
  FOR_EACH (op, statement->ops) {
    Dims own = op->results.count ? get_value_dims(&dims, op_get_result(op)) : 0;
    if (!(own & ACCUMULATED) && (own & both) != both) continue;
    if (find_exact_access(statement, op)) {
      if (own != ACCUMULATED) return false;
      continue;
    }
    FOR_EACH (operand, op->operands) {
      Dims used = get_value_dims(&dims, operand);
      if (!used || (used & ACCUMULATED) || (used & both) == both) continue;
      if (!add_operand(used & DIM(column) ? right : left, operand, used)) return false;
    }
  }
  return true;
}
