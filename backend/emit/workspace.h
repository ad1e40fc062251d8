// A memref.alloc marked `weft.workspace` uses static storage while no other call does, so that its
// pages stay mapped and in the caches from call to call.
#pragma once
#include "backend/emit/emitter.h"

// globals.c: returns the address of new static storage that starts as zeros.
Rvalue *define_zeroed_bytes(Emitter *e, int64_t size);

// Returns the storage, or a null pointer if it is in use.
Rvalue *try_lock_workspace(Emitter *e, Op *allocation, int64_t size);
void unlock_workspace(Emitter *e, Op *allocation);
