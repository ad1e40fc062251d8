// Seeded random numbers that are the same on every machine. The state is any number.
#pragma once
#include <stdint.h>
#include <xxhash.h>

static inline uint64_t random_draw(uint64_t *state) {
  ++*state;
  return XXH3_64bits(state, sizeof *state);
}

static inline uint64_t random_draw_below(uint64_t *state, uint64_t bound) {
  return random_draw(state) % bound;
}

// The state of a sequence that is unrelated to those of other seeds and other streams.
static inline uint64_t random_seed_stream(uint64_t seed, uint64_t stream) {
  return XXH3_64bits_withSeed(&stream, sizeof stream, seed);
}
