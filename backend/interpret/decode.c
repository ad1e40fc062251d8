// Turns a block into instructions, the first time it runs.
#include "backend/interpret/machine.h"
#include "ir/syntax/printer.h"

void register_semantics(Machine *m) {
  const OpSemantics *const tables[] = {
      scalar_semantics,   control_semantics,      call_semantics,          parallel_semantics,
      memref_semantics,   dma_semantics,          view_semantics,          tensor_semantics,
      linalg_semantics,   vector_shape_semantics, vector_memory_semantics, vector_math_semantics,
      relayout_semantics, ml_program_semantics};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const OpSemantics *row = tables[i]; row->def; row++) map_set(&m->semantics, row->def, row);
}

int get_frame_size(Machine *m, Op *function) {
  int size = (int)POINTER_TO_INT(map_get(&m->frame_sizes, function));
  if (size) return size;
  WALK (op, function) {
    FOR_EACH (result, op->results) m->values[result->id].slot = size++;
    FOR_EACH (region, op->regions)
      FOR_BLOCKS (block, region)
        FOR_EACH (argument, block->args) m->values[argument->id].slot = size++;
  }
  map_set(&m->frame_sizes, function, INT_TO_POINTER(size));
  return size;
}

static bool is_supported(Type *type) {
  if (type->kind == TYPE_MEMREF && type->element->kind == TYPE_MEMREF)
    return type_get_rank(type) <= DATUM_MAX_RANK && is_supported(type->element);
  return type->kind == TYPE_FUNCTION || datum_supports(type);
}

static Type *find_unsupported_type(Values values) {
  FOR_EACH (value, values)
    if (!is_supported(value->type)) return value->type;
  return nullptr;
}

static void run_unsupported(Machine *m, Op *op, Instruction *decoded) {
  Type *type = find_unsupported_type(op->results);
  if (type)
    stop_machine(m, RUN_UNSUPPORTED, "cannot interpret values of type %s", type_to_text(type));
  stop_machine(m, RUN_UNSUPPORTED, "cannot interpret '%s'", op->def->name);
}

static OpSemantics get_semantics(Machine *m, Op *op) {
  if (find_unsupported_type(op->results)) return (OpSemantics){.run = run_unsupported};
  const OpSemantics *row = map_get(&m->semantics, op_is_structured(op) ? &linalg_generic : op->def);
  if (row) return *row;
  if (op->def->evaluate) return (OpSemantics){op->def, run_elementwise, decode_elementwise};
  return (OpSemantics){.run = run_unsupported};
}

// The op of the value's own block after which nothing needs it, or null if other blocks do.
static Op *find_last_use(Machine *m, Value *value) {
  Op *last = value->op, *sole_user = nullptr;
  FOR_USES (use, value) {
    Op *user = op_find_ancestor_in(use->user, value_get_block(value));
    if (!user) return nullptr;
    if (user == last) sole_user = nullptr;
    if (last && !op_is_before(last, user)) continue;
    last = user;
    sole_user = user == use->user ? user : nullptr;
  }
  m->values[value->id].last_user = sole_user;
  return last;
}

// Dropping a tensor as soon as it is dead lets the next op change its elements in place.
static void record_last_uses(Machine *m, Values values, Map *last_uses, ValueVec *dead_after,
                             IntVec *next) {
  FOR_EACH (value, values) {
    Op *last = type_is_shaped(value->type) ? find_last_use(m, value) : nullptr;
    if (!last) continue;
    vec_push(dead_after, value);
    vec_push(next, POINTER_TO_INT(map_get(last_uses, last)));
    map_set(last_uses, last, INT_TO_POINTER(dead_after->count));
  }
}

static void find_dead_values(Machine *m, Block *block, Code *code) {
  // For each op, a list through `next` of positions in `dead_after`, which count from 1.
  SCOPED_MAP last_uses = {};
  SCOPED ValueVec dead_after = {};
  SCOPED IntVec next = {};
  record_last_uses(m, block->args, &last_uses, &dead_after, &next);
  FOR_OPS (op, block) record_last_uses(m, op->results, &last_uses, &dead_after, &next);
  Value **list = ARENA_NEW(&m->arena, Value *, dead_after.count + 1);
  for (int i = 0; i < code->instructions.count; i++) {
    Instruction *instruction = &code->instructions.items[i];
    instruction->dead_after.items = list;
    for (int64_t at = POINTER_TO_INT(map_get(&last_uses, instruction->op)); at;
         at = next.items[at - 1]) {
      *list++ = dead_after.items[at - 1];
      instruction->dead_after.count++;
    }
  }
}

const Code *get_block_code(Machine *m, Block *block) {
  Code *code = map_get(&m->codes, block);
  if (code) return code;
  code = ARENA_NEW(&m->arena, Code, 1);
  code->terminator = op_has(block->last, TRAIT_TERMINATOR) ? block->last : nullptr;
  int count = 0;
  FOR_OPS (op, block) count++;
  code->instructions.items = ARENA_NEW(&m->arena, Instruction, count + 1);
  FOR_OPS (op, block) {
    if (op == code->terminator) break;
    OpSemantics row = get_semantics(m, op);
    Instruction *instruction = &code->instructions.items[code->instructions.count++];
    *instruction = (Instruction){row.run, op};
    if (row.decode) row.decode(m, op, instruction);
  }
  find_dead_values(m, block, code);
  map_set(&m->codes, block, code);
  return code;
}
