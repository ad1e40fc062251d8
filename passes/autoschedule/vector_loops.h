// Schedules a problem whose vector axis is chosen. A float reduction is never split; an outer loop
// is vectorized instead, so that each keeps its order.
#pragma once
#include "passes/autoschedule/scheduler.h"

// Positive if most accesses are to adjacent elements along the axis, negative if to distant ones.
double score_contiguity(const Scheduler *s, SchedulingProblem problem, Axis axis);
// Whether the axis goes through the few channels of a pixel, or the like. It is then unrolled
// within a vector loop along another one.
bool is_interleaved(SchedulingProblem problem, Axis axis);
// How many instances of the largest domain share one point of the axis.
double get_inner_volume(SchedulingProblem problem, Axis axis);
int count_accesses(SchedulingProblem problem);
// One loop along the axis, in vectors, with all other loops inside it.
void schedule_vector_loop(Scheduler s, SchedulingProblem problem, Axis axis, int64_t unroll_factor);
// The axis runs along the rows of memory, and the other loops down the columns.
void schedule_contiguous_axis(Scheduler s, SchedulingProblem problem, Axis axis);
bool can_peel_rows(SchedulingProblem problem, Axis axis);
// The rows of a triangle that share a vector have all but their ends in common.
void schedule_peeled_rows(Scheduler s, SchedulingProblem problem, Axis axis, int64_t rows,
                          int64_t unroll_factor);
// How many rows to jam if the main domain is an unpacked block with these rows; else 1.
int64_t choose_block_rows(const Scheduler *s, SchedulingProblem problem, Axis rows);
// The axis runs down the columns of memory, and the other loops along the rows.
void schedule_strided_axis(Scheduler s, SchedulingProblem problem, Axis axis);
