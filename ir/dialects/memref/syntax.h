// What the prefetch and DMA ops of the memref and affine dialects share.
#pragma once
#include "ir/dialects/constraints.h"
#include "ir/syntax/format.h"

// `read, locality<3>, data`
extern const Directive prefetch_directive;

// clang-format off
#define PREFETCH_ATTRS \
  {"isWrite", &bool_attr}, {"localityHint", &locality_attr}, {"isDataCache", &bool_attr}
// clang-format on
#define PREFETCH_FORMAT ", @prefetch(isWrite, localityHint, isDataCache)@attrs : @type(memref)"
// It changes nothing, but must not count as dead.
#define PREFETCH_EFFECTS (EFFECT_READ | EFFECT_WRITE)

// A wait is where a transfer takes effect, on buffers that it does not name.
#define DMA_COMPLETION ((Effect){EFFECT_READ | EFFECT_WRITE, nullptr})

// Reads `: types`, one for each operand of the group whose position is in `memrefs`. The others
// are indices.
bool parse_dma_types(Parser *p, ParsedOp *op, const char *group, Ints memrefs);
