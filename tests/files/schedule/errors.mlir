// Schedules for examples/matmul.mlir that are refused.
// RUN: apply() { printf "$2" > %t; not weft opt examples/matmul.mlir --schedule=%t 2>&1 | FileCheck %s --check-prefix=$1; }
// RUN: nest() { apply $1 "schedule.version 1\nschedule.nest {\n$2\n}"; }

// RUN: nest PARALLEL 'schedule.parallel ["k"] by [8]'
// PARALLEL: :3:1: error: 'schedule.parallel' needs independent iterations, but its loop carries the dependence on {{.*}} from S0 (line 11) to S0 (line 11)
// PARALLEL: matmul.mlir:3:3: note: the schedule is for this nest

// RUN: nest REVERSED 'schedule.loop affine_map<(i, j, k) -> (-k)>'
// REVERSED: :3:1: error: 'schedule.loop' reverses the dependence

// RUN: nest LABEL 'schedule.tile "x" by 8'
// LABEL: :2:1: error: {{.*}}does not fit the program: no affine loop nest has the weft.label "x"

// RUN: nest DEPTH 'schedule.loop 0\nschedule.loop 3'
// DEPTH: :4:1: error: 'schedule.loop' does not fit: statement S0 (line 11) has no axis 3

// RUN: nest SYMBOL 'schedule.loop affine_map<(i, j, k)[s] -> (i + s)>'
// SYMBOL: :3:1: error: {{.*}}3 dims and 1 symbols, but there are 3 and 0

// RUN: nest SIZE 'schedule.tile "i" by 0'
// SIZE: :3:1: error: {{.*}}a size from 1 to 2^30

// RUN: nest NESTED 'schedule.parallel ["i"] by [8]\nschedule.parallel ["j"] by [8]'
// NESTED: :4:1: error: 'schedule.parallel' cannot be nested in another parallel loop

// RUN: nest UNROLL 'schedule.loop "i" unroll 64\nschedule.loop "j" unroll 64'
// UNROLL: :4:1: error: 'schedule.loop' unrolls by 4096 in all, but the limit is 256

// RUN: nest OTHER 'schedule.statement "S0" = "a0[d0] = f32() over 8"'
// OTHER: :2:1: error: {{.*}}does not fit the program: no affine loop nest has these statements

// RUN: apply VERSION 'schedule.version 2'
// VERSION: :1:1: error: the schedule has version 2, but this release reads version 1

// RUN: apply EMPTY ''
// EMPTY: error: a schedule starts with 'schedule.version 1'

// RUN: not weft run examples/matmul.mlir -O1 --schedule=examples/matmul.schedule 2>&1 | FileCheck %s --check-prefix=LEVEL
// LEVEL: '--schedule' needs Weft's optimizer, at -O2 or -O3
