// All tuning parameters of the loop optimizer. None affects a result. `--weft-optimize` overrides
// them with its option `parameters`, as in parameters=panel_depth:128,jam_factor:2.
#pragma once
#include "ir/ir.h"

// clang-format off
// X(name, default, meaning). Each is at least 1.
#define TUNING_PARAMETERS(X) \
  SEARCH_PARAMETERS(X) STRATEGY_PARAMETERS(X) COST_PARAMETERS(X) IRREGULAR_PARAMETERS(X)

#define SEARCH_PARAMETERS(X) \
  /* What is modelled */ \
  X(min_iterations, 32, "A nest with fewer iterations does not repay its analysis") \
  X(max_nest_stores, 120, "Dependence analysis is quadratic in the stores of a nest") \
  X(max_run_stores, 40, "Adjacent nests are scheduled together up to this many stores") \
  X(max_expanded_mb, 500, "Limit on a scalar or array that privatization expands") \
  X(many_loops, 300, "A function with more loops gets half the registers, to compile faster") \
  /* Search */ \
  X(search_gap, 400, "No alternative is expected to cost less than this percentage of the roofline") \
  X(search_margin, 150, "An alternative must be cheaper by this ratio, in percent")

// `weft tune` varies these.
#define STRATEGY_PARAMETERS(X) \
  X(strategy_rank, 1, "Above 1, takes that one of the strategies that apply, whatever its cost") \
  /* Threads */ \
  X(min_parallel_ops, 200000, "Below this many vector ops, two threads cost more than they save") \
  X(min_parallel_kib, 2048, "A loop over this much data repays them with fewer ops") \
  X(large_item_ops, 4000000, "An item of a dynamic batch with this many ops gets threads inside") \
  X(many_cores, 8, "With so many, tasks and the serial parts of blocked algorithms are smaller") \
  X(tasks_per_core, 4, "A parallel loop is tiled into at least this many tasks for each core") \
  X(max_task_rows, 32, "Iterations of a parallel loop in one task") \
  /* Vector loops */ \
  X(short_loop_iterations, 64, "Inner loops up to this long run inside the vector loop") \
  X(rows_per_pass, 8, "Longer ones are tiled by this") \
  X(reduction_unroll, 4, "Independent vectors that hide the latency of a reduction") \
  X(stream_unroll, 2, "Unroll factor of other vector loops with inner loops or tiny bodies") \
  X(stencil_unroll, 4, "Unroll factor where adjacent vectors share loads") \
  X(tiny_body_ops, 6, "A loop body of this many ops is unrolled") \
  X(outer_vector_rows, 8, "Rows that an outer vector loop runs at once; twice that if they divide") \
  X(jam_factor, 4, "Rows that are jammed if they share loads") \
  X(max_jammed_accesses, 24, "Limit on the accesses of a body that is jammed") \
  X(transpose_tile, 64, "Tile size along the rows that a transposition writes") \
  X(transpose_run, 512, "The same for those that it reads, long enough for hardware prefetching") \
  /* Fusion */ \
  X(max_fused_statements, 24, "More in one loop run out of registers or prefetch streams") \
  X(min_packing_rows, 96, "Rows of a fused tile around a contraction, so that packing pays") \
  X(short_reduction, 256, "The large result of a shorter reduction is kept in cache") \
  X(stream_strip_rows, 16, "Rows of a large matrix that several statements read while in cache") \
  X(stream_tile_rows, 64, "Rows of a tile of their wavefront") \
  X(min_stream_tile_bytes, 4096, "Of a row of that tile, for hardware prefetching") \
  X(min_strip_rows, 8, "Overlapped tiling: minimum rows of a tile") \
  X(max_strip_rows, 64, "Overlapped tiling: maximum rows, unless recomputation needs more") \
  X(max_recomputation, 160, "Overlapped tiling: limit on the ops, in percent of the original") \
  /* Contractions */ \
  X(min_contraction_extent, 4, "Of rows, columns and the reduction") \
  X(min_contraction_volume, 4096, "Instances that share packed operands") \
  X(max_unpacked_depth, 32, "A narrow one with so few reduction iterations is not packed") \
  X(max_block_rows, 12, "Rows of the register block") \
  X(block_vectors, 2, "Vectors in a row of the register block; twice that with 32 registers") \
  X(microkernel_unroll, 4, "Unroll factor of the innermost reduction loop") \
  X(max_unrolled_block, 16, "A block of more registers is not unrolled, as GCC would spill it") \
  X(panel_l2_percent, 50, "The part of the second-level cache that a packed panel takes") \
  X(panel_depth, 256, "Reduction iterations by which the width of a panel is chosen") \
  X(max_panel_depth, 1024, "Reduction iterations of a panel") \
  X(max_panel_blocks, 64, "Register blocks in the width of a panel") \
  X(packed_rows, 8, "Rows that are packed together, for hardware prefetching") \
  X(contraction_task_rows, 192, "Minimum rows that share the packing of a panel on one thread") \
  X(contraction_task_items, 16, "Items with a dynamic number of rows that share it, at most") \
  X(contraction_tasks_per_core, 16, "Tasks for each core, if rows suffice") \
  /* Reductions in dependence cycles */ \
  X(large_block, 128, "Tile size of a factorization") \
  X(small_block, 16, "Tile size within such a tile") \
  X(square_block, 48, "Tile size of a dynamic program; twice that for a large one") \
  X(min_blocked_volume, 8192, "Instances from which tiling pays") \
  X(min_pivot_rows, 32, "Splitting triples the code, so it needs this many rows") \
  X(min_pivot_steps, 16, "Pivots are saved for a multiple of this many steps") \
  X(max_pivot_steps, 64, "Limit on those steps") \
  X(pivot_task_rows, 96, "Rows that one task updates from saved pivots") \
  /* Temporal tiling and wavefronts */ \
  X(max_skew, 8, "Limit on the slope of a skewed axis") \
  X(max_shift, 32, "Limit on the offset between statements") \
  X(min_time_tile, 4, "Time steps of a tile") \
  X(spilled_time_tile, 16, "A tile of whole rows may grow to this many in the third-level cache") \
  X(max_time_tile, 32, "The same, at most") \
  X(max_cached_time_tile, 128, "The same for a grid that fits the cache") \
  X(stencil_l2_percent, 70, "The part of the second-level cache that a stencil's tile takes") \
  X(stencil_strip_rows, 4, "Rows of a 2-D grid that advance together") \
  X(stencil_strip_bytes, 8192, "The same in bytes, at least") \
  X(in_place_strip_rows, 64, "The same for an update in place") \
  X(column_tile_l2_percent, 60, "The part of that cache for columns that each step reuses") \
  X(column_tile_steps, 64, "Steps of such a tile") \
  X(min_wavefront_extent, 32, "Of rows and columns whose diagonals are vectorized") \
  X(diagonal_vectors, 16, "Length of a diagonal, so that its stores finish before they are loaded") \
  X(tile_diagonals, 256, "Diagonals of a tile") \
  X(tile_planes, 16, "Planes of a tile")

// In cycles unless stated.
#define COST_PARAMETERS(X) \
  X(division_cost, 8, "Of a division or square root, in simple ops") \
  X(call_cost, 20, "Of a math function or an op with regions, in simple ops") \
  X(issue_width, 4, "Ops that start in a cycle; half of them may be loads, or arithmetic") \
  X(float_latency, 4, "Of a float op in a recurrence") \
  X(store_latency, 5, "From a store to a load of the same element") \
  X(strided_access_cost, 2, "Of an access to another row in each iteration") \
  X(loop_entry_cost, 6, "Of computing a loop's bounds and leaving it") \
  X(parallel_region_cost, 4000, "Of starting threads and waiting for them") \
  X(packing_cost, 6, "Of packing an element of a strip, in updates; twice that for a panel") \
  X(allocation_cost, 200, "Of a buffer on the heap") \
  X(fresh_kib_cost, 250, "Of the page faults for 1024 bytes of a large buffer") \
  X(l3_bandwidth, 20, "Bytes in a cycle, for one core") \
  X(memory_bandwidth, 6, "Bytes in a cycle, for one core")

// Of the optimizer for irregular nests.
#define IRREGULAR_PARAMETERS(X) \
  X(max_versioned_ops, 100, "Of a loop that is copied to hoist some of its checks") \
  X(min_chunk_cycles, 20000, "Of one chunk; starting a team costs about a quarter of this") \
  X(chunks_per_core, 32, "The granularity of the dynamic schedule") \
  X(min_trips_per_core, 4, "With fewer, threads go on an inner loop if one qualifies") \
  X(min_section_cycles, 400000, "Of a serial loop that is distributed over two threads") \
  X(private_chunks_per_core, 2, "Chunks that each have a copy of a large array reduction") \
  X(min_updates_per_element, 8, "In one chunk, to repay initializing and merging such a copy") \
  X(max_vectors_in_flight, 4, "Limit on the vectors that are interleaved") \
  X(max_interleaved_ops, 600, "Limit on the ops of those vectors together") \
  X(stream_prefetch_bytes, 1024, "How far ahead a large stream is prefetched") \
  /* Reciprocal throughputs of one scalar or one register, in hundredths of a cycle */ \
  X(simple_throughput, 25, "Of an integer op") \
  X(float_throughput, 30, "Of a float op") \
  X(load_throughput, 40, "Of a load") \
  X(store_throughput, 80, "Of a store") \
  X(shuffle_throughput, 70, "Of a shuffle") \
  X(divide_throughput, 450, "Of a float division or square root") \
  X(integer_divide_throughput, 800, "Of an integer division") \
  X(math_function_throughput, 2000, "Of an elementary function") \
  X(gathered_lane_throughput, 130, "Of one lane of a gather") \
  X(iteration_throughput, 70, "Of the counter and branch of a loop") \
  /* In percent */ \
  X(misprediction_rate, 20, "The data-dependent branches that are mispredicted") \
  X(divergence_growth, 8, "Added to a divergent loop by each doubling of its lanes") \
  X(segment_divergence_growth, 55, "The same for the rows of a compressed format") \
  X(l1_overflow_growth, 20, "Added by each doubling of packed buffers beyond the first-level cache") \
  /* In cycles */ \
  X(misprediction_latency, 16, "Of a mispredicted branch") \
  X(integer_latency, 1, "Of a simple op") \
  X(multiply_latency, 3, "Of a float op or an integer product") \
  X(load_latency, 6, "Of a load") \
  X(divide_latency, 14, "Of a division or square root") \
  X(gather_latency, 40, "Of a gather") \
  X(math_function_latency, 120, "Of an elementary function") \
  X(out_of_order_cycles, 40, "So much of a dependence chain overlaps with the code after it") \
  X(scheduler_window_cycles, 20, "The vector ops of this many cycles wait to issue at once")
// clang-format on

// The limits by which that optimizer classifies loops. These cannot be overridden.
enum {
  // Nests.
  MAX_NEST_OPS = 3000,         // larger nests are left alone, to bound compile time
  MAX_NEST_ACCESSES = 300,     // the dependence check is quadratic in these
  MIN_DENSE_ITERATIONS = 4096, // of an affine nest within a serial loop, which is left to be tiled
  MIN_REUSE_TRIPS = 16,        // of both outer loops of a contraction, which is left to be tiled
  MIN_CONTRACTION_DEPTH = 32,
  MIN_BATCH_TRIPS = 64, // of a loop over small problems
  MAX_BATCH_ROW = 256,  // the trip count of a recurrence in one such problem
  MAX_BATCH_BLOCK = 8,  // the rows of a block in one such problem
  MIN_BATCH_STAGES = 8, // the nests of one such problem, if they are not all short

  // Assumed trip counts.
  DATA_DEPENDENT_TRIPS = 24, // of a while loop, or one whose bounds are loaded
  DYNAMIC_TRIPS = 1000,      // of a loop over a size that is unknown at compile time

  // Private copies of an array reduction.
  INTERLEAVED_TABLES = 4, // per chunk, so that equal keys do not wait for stores

  // Unrolling and if-conversion.
  MAX_SHORT_LOOP_TRIPS = 16,
  MAX_SHORT_LOOP_OPS = 256,
  MAX_TINY_LOOP_OPS = 16,
  MIN_TINY_LOOP_TRIPS = 256,
  MAX_IF_CONVERTED_OPS = 8,

  // Index-set splitting at borders.
  MIN_SPLIT_TRIPS = 16,
  MAX_BORDER_WIDTH = 64,

  // Iterations of a tile that is compressed or scanned.
  VECTOR_FISSION_TILE = 512,

  // Prefetching.
  PREFETCH_ITERATIONS = 16,
  MAX_PREFETCHED_LINES = 8,

  // Non-temporal stores. More streams than this overflow the write-combining buffers.
  MAX_STREAMED_ROWS = 4,
};

typedef struct {
#define DECLARE_PARAMETER(name, initial, meaning) int64_t name;
  TUNING_PARAMETERS(DECLARE_PARAMETER)
} TuningParameters;

// Sets the defaults, and then what `overrides` (or null) says. Returns false after an error.
bool read_tuning_parameters(Context *ctx, const char *overrides, TuningParameters *parameters);
