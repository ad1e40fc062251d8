// Compiled for the baseline, so that it runs where the module's own code would not.
#include "backend/target/processor.h"
#include "backend/runtime/embedded/embedded.h"
#include <limits.h>
#include <unistd.h>

extern void (*weft_fault_handler)(const char *file, int line, int column, const char *message);

// Code that runs before the constructor is not refused.
int weft_instruction_set_count = INT_MAX;

[[gnu::constructor(101)]] static void weft_detect_instruction_sets() {
  weft_instruction_set_count = count_supported_instruction_sets();
}

ZeroResult weft_report_missing_instructions(const char *file, int line, int column,
                                            const char *message) {
  if (weft_fault_handler)
    weft_fault_handler(file, line, column, message);
  else
    dprintf(STDERR_FILENO, "%s:%d:%d: error: %s\n", file, line, column, message);
  return (ZeroResult){};
}
