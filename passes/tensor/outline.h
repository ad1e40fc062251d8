// Kernels: runs of loop nests that are optimized and compiled apart from their function.
#pragma once
#include "passes/manager/pass.h"

extern const PassDef outline_kernels_pass;

// Partitions the nests at the top of `block` into kernels, and appends the nests of each followed
// by a null. Only deallocations and ops that access no memory lie between the nests of one kernel.
// Returns whether the block has enough code to gain from outlining.
bool partition_into_kernels(Block *block, OpVec *kernels);
// Adds the storage (see memref_get_base) on which `nest` has an effect of one of `kinds`.
void collect_accessed_storage(Op *nest, unsigned kinds, Map *storage);
