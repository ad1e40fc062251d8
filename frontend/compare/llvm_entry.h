// Entries with one signature for the functions of a module of LLVM IR, and calls of them.
#pragma once
#include "backend/runtime/datum.h"

// Each pointer is to one parameter, or to one result, as LLVM lays it out in memory.
typedef void LlvmEntry(void *const *parameters, void *const *results);

typedef enum { ENTRY_ADDED, ENTRY_UNDEFINED, ENTRY_UNKNOWN_SIGNATURE } EntryStatus;

// Appends LLVM IR for an entry to the definition, in `llvm_ir`, that `function` was lowered to.
// Gives `function` the signature that it was lowered from, and the attributes of the entry.
EntryStatus add_llvm_entry(Op *function, const char *llvm_ir, Text *entries);
// The symbol of the function's entry, or null if it has none.
const char *get_llvm_entry_name(Op *function);
// `results` get copies in the arena.
void call_llvm_entry(LlvmEntry *entry, Op *function, Data arguments, Datum *results, Arena *arena);
