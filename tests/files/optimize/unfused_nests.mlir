// The last nest has crossing dependences, which must not keep the first from being vectorized.
// RUN: weft opt %S/../../bench/samples/mutated_mlp.mlir -O3 --remarks -o /dev/null 2>&1 | FileCheck %s
// RUN: weft diff %S/../../bench/samples/mutated_mlp.mlir -O3 --jit

// CHECK: :17:3: remark: {{.*}}vectorized
