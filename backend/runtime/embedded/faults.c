#include "backend/runtime/embedded/embedded.h"
#include <unistd.h>

void weft_record_fault(CallState *state, const char *file, int line, int column, const char *format,
                       const int64_t w[MAX_FAULT_WORDS]) {
  if (__atomic_exchange_n(&state->has_fault, true, __ATOMIC_SEQ_CST)) return;
  Fault *fault = &state->fault;
  fault->file = file;
  fault->line = line;
  fault->column = column;
  snprintf(fault->message, sizeof fault->message, format, w[0], w[1], w[2], w[3], w[4], w[5], w[6],
           w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15]);
}

void weft_locate_fault(CallState *state, const KernelLocation *table) {
  KernelLocation location = table[state->fault.line];
  state->fault.file = (const char *)table + location.file_offset;
  state->fault.line = location.line;
  state->fault.column = location.column;
}

void weft_report_fault(const CallState *state,
                       void (*handler)(const char *, int, int, const char *)) {
  const Fault *fault = &state->fault;
  if (handler)
    handler(fault->file, fault->line, fault->column, fault->message);
  else
    dprintf(STDERR_FILENO, "%s:%d:%d: error: %s\n", fault->file, fault->line, fault->column,
            fault->message);
}
