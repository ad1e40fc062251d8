#include "backend/target/x86/x86.h"
#include "ir/support/vec.h"

#ifdef __x86_64__
// processor.h detects them.
static const InstructionSet instruction_sets[] = {
    {{"baseline", 16, 16, false}},
    {{"avx2", 32, 16, true}, {"-march=x86-64-v3"}},
    {{"avx512", 64, 32, true}, {"-march=x86-64-v4", "-mprefer-vector-width=512"}},
};

const Architecture x86_architecture = {instruction_sets,       COUNT_OF(instruction_sets),
                                       x86_select_instruction, x86_get_vector_abi,
                                       x86_write_entry_guard,  x86_write_result_thunk};
#endif
