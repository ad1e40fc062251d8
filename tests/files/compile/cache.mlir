// RUN: rm -rf %t && mkdir %t
// RUN: env XDG_CACHE_HOME=%t weft run %s | FileCheck %s
// RUN: stat -c %a %t/weft | FileCheck %s --check-prefix=MODE

// A hit does not load the compiler, and starts with fresh globals.
// RUN: env XDG_CACHE_HOME=%t LD_DEBUG=libs weft run %s 2>&1 | FileCheck %s --implicit-check-not=gccjit

// Other options make other entries, for the text and for the code, and --no-cache makes none.
// RUN: env XDG_CACHE_HOME=%t weft run %s -O0 | FileCheck %s
// RUN: env XDG_CACHE_HOME=%t weft run %s -O1 --no-cache | FileCheck %s
// RUN: ls %t/weft | wc -l | FileCheck %s --check-prefix=ENTRIES

// A damaged entry is rebuilt, and a directory that cannot be made only costs time.
// RUN: truncate -s -100 %t/weft/*
// RUN: env XDG_CACHE_HOME=%t weft run %s | FileCheck %s
// RUN: env XDG_CACHE_HOME=/dev/null weft run %s | FileCheck %s

// Missing parents of the directory are created.
// RUN: env XDG_CACHE_HOME=%t/a/b weft run %s | FileCheck %s
// RUN: ls %t/a/b/weft/*

// CHECK: {{^}}42{{$}}
// MODE: 700
// ENTRIES: {{^}}4{{$}}
memref.global "private" @count : memref<i32> = dense<21>

func.func @main() -> i32 {
  %count = memref.get_global @count : memref<i32>
  %old = memref.load %count[] : memref<i32>
  %new = arith.addi %old, %old : i32
  memref.store %new, %count[] : memref<i32>
  return %new : i32
}
