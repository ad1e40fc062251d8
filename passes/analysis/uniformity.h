// Uniformity analysis: how each value in an affine.for differs between consecutive iterations that
// run in lockstep, as the lanes of a vector do.
//
//   affine.for %i = 0 to %n {
//     %s = affine.load %scale[0]      uniform: the same in all active lanes
//     %j = affine.apply (%i * 2 + 1)  strided: 2 more in each lane
//     %x = affine.load %a[%j]         varying
//     scf.if (%x > %s) { ... }        divergent: lanes may take different branches
//   }
//
// A load with uniform subscripts is uniform, so the iterations must be independent.
#pragma once
#include "ir/dialects/dialects.h"

// The stride of a value that is neither uniform (0) nor strided.
#define VARYING DYNAMIC

typedef struct {
  Op *loop;
  Map strides; // value -> its stride, unless that is 0
} Uniformity;

typedef enum {
  CONTROL_NONE,       // the op has no regions
  CONTROL_UNIFORM,    // all lanes take the same path through it
  CONTROL_DIVERGENT,  // a loop or conditional whose paths can run under masks
  CONTROL_REPLICATED, // any other: it must run once for each lane
} ControlKind;

// `private_buffers` are defined outside `loop`, but each lane has its own copy of them, as it has
// of the buffers that are allocated in the loop. Such buffers count as varying.
Uniformity uniformity_compute(Op *loop, Values private_buffers);
void uniformity_free(Uniformity *uniformity);
#define SCOPED_UNIFORMITY [[gnu::cleanup(uniformity_free)]] Uniformity

// How much `value` grows from one lane to the next, in wrapping arithmetic; or VARYING.
int64_t get_lane_stride(const Uniformity *uniformity, Value *value);
// Appends the stride of each result of `map`. Returns false if any is VARYING.
bool get_map_strides(const Uniformity *uniformity, AppliedMap map, IntVec *strides);
bool are_uniform(const Uniformity *uniformity, Values values);
ControlKind get_control_kind(const Uniformity *uniformity, Op *op);
