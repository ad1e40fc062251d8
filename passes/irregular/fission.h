// What the files of loop fission share.
#pragma once
#include "passes/irregular/nest.h"

// How the serial part of a tile runs.
typedef enum {
  FISSION_SERIAL,   // as it is
  FISSION_SET_BITS, // a conditional, for the set bits of a mask
  FISSION_COMPRESS, // a conditional with counters, for the compressed buffers
  FISSION_SCAN,     // after vector scans have replaced its iter_args
} FissionKind;

typedef struct {
  Nest *nest;
  Op *loop;
  FissionKind kind;
  int64_t tile_size;
  Map parallel; // the ops of the body that go to the first loop
  Map buffers;  // value that the serial part uses -> its buffer
  Op *branch;   // the only serial op, if that is a conditional which may be skipped
} Fission;

// fission.c
bool is_parallel_value(const Fission *f, Value *value);
// A buffer of `count` elements on the stack.
Value *build_tile_buffer(Builder *b, Type *element, int64_t count);
// A loop from 0 to `count`.
Op *build_tile_loop(Builder *b, Value *count, int64_t step, Values inits);
// Clones the serial ops that `mapping` does not replace, with the buffers read at `position`.
// `mapping` must hold the induction variable and the iter_args.
void clone_serial_ops(const Fission *f, Builder *b, Value *position, Map *mapping);

// These build the rest of the tile that starts at iteration `tile`. `carried` holds the iter_args
// before it, and gets those after it.
// compaction.c
bool has_counter(const Fission *f);
void build_compressed_part(const Fission *f, Builder *outer, Value *tile, ValueVec *carried);
// scans.c
void build_scanned_part(const Fission *f, Builder *outer, Value *tile, ValueVec *carried);
// What the iter_arg at `position` is combined with in each iteration, by an exact and associative
// op; null if it is updated otherwise.
Value *get_scan_term(Op *loop, int position);
