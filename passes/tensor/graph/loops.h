// Splitting, coalescing and ordering the loops of a kernel.
#pragma once
#include "passes/tensor/graph/graph.h"

void loop_list_insert(LoopList *list, int position, int loop);
void loop_list_remove(LoopList *list, int loop);
// `loop` keeps `inner_size` iterations. Returns the new loop around it.
int kernel_split_loop(Graph *graph, Kernel *kernel, int loop, int64_t inner_size);
// Makes `inner` cover both loops, if every subscript allows that.
void kernel_try_coalesce(Graph *graph, Kernel *kernel, int outer, int inner);
// By falling stride in `access`.
LoopList kernel_sort_loops(const Kernel *kernel, LoopSet loops, const Expression *access);
// The parallel ones among `loops`, by falling stride in the kernel's last store.
LoopList kernel_sort_parallel_loops(const Kernel *kernel, LoopSet loops);
