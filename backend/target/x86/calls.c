// The parts of x86-64's calling conventions that libgccjit cannot express.
#include "backend/target/x86/x86.h"
#include "ir/support/vec.h"

void x86_write_entry_guard(const EntryGuard *guard, int instruction_set, Text *assembly) {
  text_printf(assembly, ".pushsection .text\n.hidden %s\n.globl %s\n.type %s, @function\n%s:\n",
              guard->body, guard->symbol, guard->symbol, guard->symbol);
  text_printf(assembly, "cmpl $%d, weft_instruction_set_count(%%rip)\njg %s\n", instruction_set,
              guard->body);
  text_printf(assembly, "leaq %s(%%rip), %%rdi\nmovl $%d, %%esi\nmovl $%d, %%edx\n", guard->file,
              guard->line, guard->column);
  text_printf(assembly, "leaq %s(%%rip), %%rcx\njmp weft_report_missing_instructions\n",
              guard->message);
  text_printf(assembly, ".size %s, . - %s\n.popsection", guard->symbol, guard->symbol);
}

// LLVM returns the members of a struct in three integer registers and two vector registers. Further
// floats go on the x87 stack, and further 16-bit floats in a third vector register.
static bool write_result_stores(Types results, Text *stores) {
  static const char *const integer_registers[] = {"rax", "rdx", "rcx"};
  enum { FLOAT_REGISTER_COUNT = 2, HALF_REGISTER_COUNT = 3, X87_REGISTER_COUNT = 2 };
  int integer_count = 0, vector_count = 0, x87_count = 0;
  FOR_EACH (type, results) {
    if (!type_is_float(type) && integer_count == COUNT_OF(integer_registers)) return false;
    if (!type_is_float(type))
      text_printf(stores, "movq %%%s, ", integer_registers[integer_count++]);
    else if (vector_count < (type->width == 16 ? HALF_REGISTER_COUNT : FLOAT_REGISTER_COUNT))
      text_printf(stores, "movq %%xmm%d, ", vector_count++);
    else if (type->width > 16 && x87_count++ < X87_REGISTER_COUNT)
      text_add(stores, type->width == 32 ? "fstps " : "fstpl ");
    else
      return false;
    text_printf(stores, "%d(%%r11)\n", 8 * type_index);
  }
  return true;
}

// The added arguments lie on the stack behind the callee's. The first padding word holds the return
// address meanwhile, so that the callee finds its arguments where it expects them.
int x86_write_result_thunk(const ResultThunk *thunk, Text *assembly) {
  enum { INTEGER_REGISTER_COUNT = 6, FLOAT_REGISTER_COUNT = 8 };
  SCOPED_TEXT stores = {};
  if (!write_result_stores(thunk->results, &stores)) return -1;
  int stack_argument_bytes = 8 * (MAX(thunk->integer_count - INTEGER_REGISTER_COUNT, 0) +
                                  MAX(thunk->float_count - FLOAT_REGISTER_COUNT, 0));
  text_printf(assembly, ".pushsection .text\n%s:\npopq %%r11\nmovq %%r11, %d(%%rsp)\n",
              thunk->symbol, stack_argument_bytes);
  text_printf(assembly, "call *%d(%%rsp)\nmovq %d(%%rsp), %%r11\n%s", stack_argument_bytes + 8,
              stack_argument_bytes + 16, text_get_string(&stores));
  text_printf(assembly, "pushq %d(%%rsp)\nret\n.popsection", stack_argument_bytes);
  return MAX(INTEGER_REGISTER_COUNT - thunk->integer_count, 0) + 1;
}
