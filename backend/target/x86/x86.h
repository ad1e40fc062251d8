// The x86-64 architecture: baseline (SSE2), AVX2 and AVX-512.
#pragma once
#include "backend/target/architecture.h"

#define X86_TARGET_NAMES "avx512, avx2, baseline"
extern const Architecture x86_architecture;

bool x86_select_instruction(const Target *target, InstructionQuery query, Instruction *out);
char x86_get_vector_abi(const Target *target, int register_bytes);
void x86_write_entry_guard(const EntryGuard *guard, int instruction_set, Text *assembly);
int x86_write_result_thunk(const ResultThunk *thunk, Text *assembly);
