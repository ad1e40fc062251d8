// What compiled code and its loader agree on.
#pragma once
#include <stdint.h>
#include <stdio.h>

// Why compiled code stopped early.
typedef struct {
  int32_t line, column;
  const char *file; // empty if unknown; lives as long as the code
  char message[256];
} Fault;

// The location of an op of a kernel. The file name's offset counts from the start of the table.
typedef struct {
  int32_t file_offset, line, column;
} KernelLocation;

typedef struct BufferRecord BufferRecord;
typedef struct CallState CallState;

// The buffers that a call tracks. An entry point zeroes it.
typedef struct {
  void (*finish)(CallState *state); // null until there is something to release at the end
  BufferRecord *records, *free_records;
  void *deferred; // a tsearch tree of the blocks to free at the end
  bool is_locked;
} BufferTable;

// Shared by all functions and threads of one call.
struct CallState {
  FILE *output;   // of the run-time library; null for stdout
  bool has_fault; // false at first
  Fault fault;
  const bool *is_cancelled; // polled by loaded code
  BufferTable buffers;
};

// Calls a function. Each pointer is to a value as it lies in memory: a scalar or vector as in a
// buffer, a memref or tensor as MLIR's descriptor, an unranked one as {rank, descriptor *}.
typedef void PackedEntry(CallState *state, void *const *arguments, void *const *results);
// Calls the function of that number in the run-time library.
typedef int64_t RuntimeEntry(CallState *state, int64_t function, const int64_t *words);

// The symbols. A prefix is followed by a name as text_add_symbol spells it.
#define C_INTERFACE_PREFIX "_mlir_ciface_"
#define PACKED_ENTRY_PREFIX "weft_packed_"
#define GLOBAL_PREFIX "weft_global_"
// Variables that the loader sets: a declared function's address, a RuntimeEntry, a FaultHandler.
#define CALLEE_PREFIX "weft_callee_"
#define RUNTIME_VARIABLE "weft_runtime"
#define HANDLER_VARIABLE "weft_fault_handler"
