// The nodes of a schedule tree, as ops. Each applies to all that follows it in its block, so a
// block reads from the outermost loop inwards; only regions branch. docs/schedules.md gives their
// meaning.
#pragma once
#include "ir/ir.h"

// clang-format off
#define SCHEDULE_OPS(X) \
  X(schedule_version) X(schedule_nest) X(schedule_statement) X(schedule_source_order) \
  X(schedule_loop) X(schedule_tile) X(schedule_parallel) X(schedule_wavefront) \
  X(schedule_vectorize) X(schedule_split) X(schedule_distribute) X(schedule_allocate) \
  X(schedule_promote) X(schedule_cache) X(schedule_snapshot) X(schedule_pack) \
  X(schedule_microkernel)
// clang-format on
SCHEDULE_OPS(DECLARE_OP)

// Lets the context read schedules. May be called again.
void register_schedule_dialect(Context *ctx);
