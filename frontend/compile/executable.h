// Loaded code, for the other files of this directory.
#pragma once
#include "frontend/compile/compile.h"

struct CompiledFunction {
  Type *type;
  PackedEntry *entry;
  void *address;
  bool returns_buffers;
};
