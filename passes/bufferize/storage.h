// The alias sets of tensors, and the read-after-write conflicts that forbid merging two of them.
#pragma once
#include "passes/bufferize/plan.h"
#include "passes/bufferize/program_order.h"

// A use, and the ops during which it needs the buffer (for a read) or changes it (for a write).
typedef struct {
  Use *use;
  Extent extent;
  bool excludes_writes; // whatever the contents are, and however the ops are ordered
} Event;

typedef struct {
  VEC(Event) events;
  Extent extent; // covers them all
} Events;

struct Storage {
  Storage *merged_into;
  Events reads, writes;
  Extent definitions; // covers the ops that define its tensors
  Value *read_only;   // one of its tensors that must not be written, or null
  bool is_borrowed;   // one of them is in a buffer that the function was given as a memref
  int parallel_loop;  // the number of the last parallel loop that writes it, or 0
};

typedef struct {
  enum { NO_CONFLICT, CONFLICT_READ, CONFLICT_READ_ONLY, CONFLICT_PARALLEL } kind;
  Use *write, *read;
  Value *read_only;
} Conflict;

// The analysis of one function.
typedef struct {
  Plan *plan;
  ProgramOrder program_order;
} Analysis;

// Creates a singleton alias set for the tensor.
void storage_add(Analysis *analysis, Value *value);
Storage *get_storage(Plan *plan, Value *value);
void storage_add_read(Analysis *analysis, Use *use);
void storage_join(Plan *plan, Value *a, Value *b, bool is_same);
bool is_same_buffer(Plan *plan, Value *a, Value *b);

// What would go wrong if the use worked in place, given the decisions so far.
Conflict find_conflict(Analysis *analysis, Use *use);
void decide_in_place(Analysis *analysis, Use *use);
// Says why the use needs a copy, in a remark and, if the options ask for that, in attributes.
void report_conflict(Plan *plan, Use *use, Conflict conflict);
