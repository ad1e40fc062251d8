#include "passes/schedule/statement.h"

Value *temporary_new(Scop *scop, Type *element, TemporaryKind kind) {
  Temporary *temporary = ARENA_NEW(&scop->arena, Temporary, 1);
  *temporary = (Temporary){{type_get_memref(NO_INTS, element, nullptr, nullptr)}, kind};
  return &temporary->value;
}

Access access_new(Scop *scop, Value *memref, isl_multi_aff *index) {
  return (Access){nullptr, memref, false, KEEP(scop, isl_map_from_multi_aff(COPY(index))),
                  KEEP(scop, index)};
}

void access_redirect(Scop *scop, Access *access, Value *memref, isl_multi_aff *index) {
  Access target = access_new(scop, memref, index);
  access->memref = memref;
  access->elements = target.elements;
  access->index = target.index;
}

const Access *find_exact_access(const Statement *statement, Op *op) {
  for (int i = 0; i < statement->accesses.count; i++)
    if (statement->accesses.items[i].op == op && statement->accesses.items[i].index)
      return &statement->accesses.items[i];
  return nullptr;
}

const Access *get_accumulator(const Statement *statement) {
  return statement->accesses.count && LAST(statement->accesses).is_accumulator
             ? &LAST(statement->accesses)
             : nullptr;
}

Statement *statement_with_accesses(Scop *scop, const Statement *base, const Access *accesses,
                                   int count) {
  Statement *statement = arena_copy(&scop->arena, base, sizeof *base);
  statement->accesses.items = arena_copy(&scop->arena, accesses, sizeof *accesses * count);
  statement->accesses.count = count;
  SCOPED_MAP live = {};
  Op **ops = ARENA_NEW(&scop->arena, Op *, base->ops.count), **first = ops + base->ops.count;
  for (int i = base->ops.count - 1; i >= 0; i--) {
    Op *op = base->ops.items[i];
    if (op != statement_get_op(base) && !map_get(&live, op)) continue;
    *--first = op;
    const Access *access = find_exact_access(statement, op);
    if (access && !access->is_write) continue;
    WALK (inner, op)
      FOR_EACH (operand, inner->operands) map_add(&live, operand->op);
  }
  statement->ops = (Ops){first, (int)(ops + base->ops.count - first)};
  statement->accesses.count = 0;
  for (int i = 0; i < count; i++)
    if (!accesses[i].index || CONTAINS(statement->ops, accesses[i].op))
      statement->accesses.items[statement->accesses.count++] = accesses[i];
  return statement;
}

Statement *statement_clone(Scop *scop, const Statement *base) {
  Statement *statement = arena_copy(&scop->arena, base, sizeof *base);
  statement->accesses.items =
      arena_copy(&scop->arena, base->accesses.items, sizeof(Access) * base->accesses.count);
  return statement;
}

Statement *statement_with_accumulator(Scop *scop, const Statement *base, Access accumulator) {
  Statement *statement = statement_clone(scop, base);
  FOR_EACH (access, statement->accesses)
    if (access.is_accumulator)
      access_redirect(scop, &statement->accesses.items[access_index], accumulator.memref,
                      COPY(accumulator.index));
  return statement;
}

static void *erase_placeholder(void *op) {
  op_erase(op);
  return nullptr;
}

// An op in no block, which stands for a load or store among a statement's ops.
static Op *create_placeholder(Scop *scop, const Statement *base, const OpDef *def, Values operands,
                              Types results) {
  Op *op = op_create(scop->first->module,
                     &(OpState){def, statement_get_op(base)->loc, operands, results});
  return scop_keep(scop, (OwnedObject){op, erase_placeholder});
}

Statement *statement_new_store(Scop *scop, const Statement *base, Value *value, Access to) {
  SCOPED OpVec ops = {};
  SCOPED VEC(Access) accesses = {};
  to.op = create_placeholder(scop, base, &affine_store, VALUES(value), NO_TYPES);
  to.is_write = true;
  vec_append(&ops, base->ops);
  vec_push(&ops, to.op);
  vec_append(&accesses, base->accesses);
  vec_push(&accesses, to);
  for (int i = 0; i < accesses.count; i++) accesses.items[i].is_accumulator = false;
  Statement extended = {base->id, ops.span, base->loops, base->domain};
  return statement_with_accesses(scop, &extended, accesses.items, accesses.count);
}

Statement *statement_new_copy(Scop *scop, const Statement *base, Access from, Access to) {
  from.op =
      create_placeholder(scop, base, &affine_load, NO_VALUES, TYPES(from.memref->type->element));
  from.is_write = false;
  Statement load = {base->id, OPS(from.op), base->loops, base->domain, {&from, 1}};
  return statement_new_store(scop, &load, op_get_result(from.op), to);
}
