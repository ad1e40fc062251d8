// Where the memrefs of a module may come from, and which buffers are provably freed correctly.
#pragma once
#include "passes/manager/pass.h"

typedef enum {
  MAY_BE_CONSTANT = 1 << 0,
  MAY_BE_FREED = 1 << 1,
  HAS_UNBOUNDED_VIEW = 1 << 2,
  PASSES_UNBOUNDED_VIEW = 1 << 3, // on to a memref that is no view of it
} Hazard;

// Memrefs that may share a buffer form one class, as in Steensgaard's analysis.
typedef struct {
  Map *symbols;
  Map parents;    // memref -> another of its class
  Map hazards;    // a class's representative -> its Hazards
  Map referenced; // the set of functions that the module calls or takes the address of
  Map verdicts;   // base memref -> whether it has a proven lifetime
} Provenance;

void provenance_compute(Provenance *provenance, Pass *pass, Op *module);
void provenance_free(Provenance *provenance);
// The Hazards of the class of `memref`.
unsigned get_hazards(Provenance *provenance, Value *memref);
// Whether `base` is a global, or a new buffer that is freed at most once, and only after its last
// use.
bool has_proven_lifetime(Provenance *provenance, Value *base);
// Whether it is a view that no check has compared with its source.
bool is_unbounded_view(Value *memref);
// Whether `op` makes a new buffer for its first result.
bool is_allocating_op(Op *op);
