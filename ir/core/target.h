// The machine that code is tuned for.
#pragma once
#include <stdint.h>

enum { CACHE_LINE = 64 };

typedef struct {
  const char *name; // of the instruction set
  int vector_bytes;
  int vector_registers;
  bool has_fma;
  int64_t l1_bytes, l2_bytes; // data cache of one core
  int64_t l3_bytes;           // what the cores together can count on
  int cores;
} Target;
