// The interface that a processor architecture implements, in a subdirectory of its own.
#pragma once
#include "backend/target/instructions.h"
#include "ir/core/target.h"
#include "ir/core/type.h"
#include "ir/support/text.h"

typedef struct {
  Target target;              // without the cache sizes and the core count, which are the host's
  const char *gcc_options[3]; // null-terminated
} InstructionSet;

// A function `symbol` that jumps to `body` if the processor has an instruction set, and else to
// weft_report_missing_instructions. `file` and `message` are the symbols of strings.
typedef struct {
  const char *symbol, *body, *file, *message;
  int line, column;
} EntryGuard;

// A function `symbol` that calls another, whose scalar `results` LLVM would return in registers,
// and stores each in a word. It takes the other's arguments, some words of padding, the other's
// address and the address of the words.
typedef struct {
  const char *symbol;
  Types results;
  int integer_count, float_count; // of the other's arguments
} ResultThunk;

typedef struct {
  // Each is a superset of those before it. The first is "baseline".
  const InstructionSet *instruction_sets;
  int instruction_set_count;
  // Optional. They implement target_instruction and target_vector_abi of target.h.
  bool (*select_instruction)(const Target *target, InstructionQuery query, Instruction *out);
  char (*get_vector_abi)(const Target *target, int register_bytes);
  // Optional too. The first is needed with several instruction sets, which it knows by index.
  void (*write_entry_guard)(const EntryGuard *guard, int instruction_set, Text *assembly);
  int (*write_result_thunk)(const ResultThunk *thunk, Text *assembly);
} Architecture;
