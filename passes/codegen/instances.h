// The buffers of temporaries, and the code of statement instances.
#pragma once
#include "passes/codegen/scan.h"
#include "passes/schedule/tree.h"

typedef struct Buffer {
  Value *temporary, *memref;
  SPAN(isl_id *) origins; // of each subscript; null for one that has a single value
  const struct Buffer *outer;
} Buffer;

// A value: what is opened or allocated through a copy does not affect the original.
typedef struct {
  Scan scan;
  const Buffer *buffers;
} Generator;

// Allocates the box with these values of each subscript.
void allocate_box(Generator *g, Value *temporary, Sets ranges);
// Allocates the box around the elements that `users` access.
void allocate_buffer(Generator *g, Value *temporary, SchedulingProblem users);
// Null if the memref has none.
const Buffer *find_buffer(const Generator *g, Value *memref);

// Opens the loop over the tiles. `loop` is as for scan_loop.
void open_tile_loop(Generator *g, SchedulingProblem problem, TileSpec tile, Op **loop);
// Writes each domain in turn, with a loop for each of its free dimensions.
void emit_domains(Generator g, SchedulingProblem problem);
// Writes a schedule.microkernel.
void emit_microkernel(Generator g, const ScheduleNode *node);
