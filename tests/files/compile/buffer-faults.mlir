// Wrong uses of buffers are located errors in every mode. Each function is correct for `false`.

// RUN: check() { for mode in --interpret -O0 -O3; do weft run %s $mode -e $1 false; not weft run %s $mode -e $1 true 2>&1 | FileCheck %s --check-prefix=$2; done; }
memref.global "private" constant @table : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func private @release(%m: memref<4xi32>, %condition: i1) {
  scf.if %condition {
    // DOUBLE-FREE: buffer-faults.mlir:[[@LINE+2]]:5: error: double free
    // FREE-GLOBAL: buffer-faults.mlir:[[@LINE+1]]:5: error: free of a global
    memref.dealloc %m : memref<4xi32>
  }
  return
}

// The second allocation reuses the first one's memory.
// RUN: check use_after_free USE-AFTER-FREE
func.func @use_after_free(%is_wrong: i1) {
  %zero = arith.constant 0 : i32
  %m = memref.alloc() : memref<4xi32>
  call @release(%m, %is_wrong) : (memref<4xi32>, i1) -> ()
  %other = memref.alloc() : memref<4xi32>
  // USE-AFTER-FREE: buffer-faults.mlir:[[@LINE+1]]:3: error: use after free
  affine.store %zero, %m[0] : memref<4xi32>
  %true = arith.constant true
  call @release(%other, %true) : (memref<4xi32>, i1) -> ()
  return
}

// RUN: check double_free DOUBLE-FREE
func.func @double_free(%is_wrong: i1) {
  %true = arith.constant true
  %m = memref.alloc() : memref<4xi32>
  call @release(%m, %true) : (memref<4xi32>, i1) -> ()
  call @release(%m, %is_wrong) : (memref<4xi32>, i1) -> ()
  return
}

// RUN: check free_global FREE-GLOBAL
func.func @free_global(%is_wrong: i1) {
  %m = memref.get_global @table : memref<4xi32>
  call @release(%m, %is_wrong) : (memref<4xi32>, i1) -> ()
  return
}

// RUN: check write_constant WRITE-CONSTANT
func.func @write_constant(%is_wrong: i1) {
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<4xi32>
  %local = memref.alloca() : memref<4xi32>
  %m = arith.select %is_wrong, %table, %local : memref<4xi32>
  // WRITE-CONSTANT: buffer-faults.mlir:[[@LINE+1]]:3: error: write to a constant
  linalg.fill ins(%zero : i32) outs(%m : memref<4xi32>)
  return
}

// RUN: check leave_scope LEAVE-SCOPE
func.func @leave_scope(%is_wrong: i1) {
  %zero = arith.constant 0 : i32
  %outer = memref.alloca() : memref<4xi32>
  %m = memref.alloca_scope -> memref<4xi32> {
    %inner = memref.alloca() : memref<4xi32>
    %chosen = arith.select %is_wrong, %inner, %outer : memref<4xi32>
    memref.alloca_scope.return %chosen : memref<4xi32>
  }
  // LEAVE-SCOPE: buffer-faults.mlir:[[@LINE+1]]:3: error: use after free
  affine.store %zero, %m[0] : memref<4xi32>
  return
}

// A view may reach past its buffer, as long as no access does.
// RUN: check exceed_buffer EXCEED-BUFFER
func.func @exceed_buffer(%is_wrong: i1) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %zeros = arith.constant dense<0> : vector<8xi32>
  %m = memref.alloca() : memref<4xi32>
  %wide = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<4xi32> to memref<8xi32>
  %count = arith.select %is_wrong, %c5, %c4 : index
  %mask = vector.create_mask %count : vector<8xi1>
  // EXCEED-BUFFER: buffer-faults.mlir:[[@LINE+1]]:3: error: {{.*}}out{{.}}of{{.}}bounds
  vector.maskedstore %wide[%c0], %mask, %zeros : memref<8xi32>, vector<8xi1>, vector<8xi32>
  return
}

// RUN: check recurse RECURSE
func.func @recurse(%is_wrong: i1) {
  scf.if %is_wrong {
    // RECURSE: buffer-faults.mlir:[[@LINE+1]]:5: error: {{stack overflow|calls are nested too deeply}}
    func.call @recurse(%is_wrong) : (i1) -> ()
    vector.print %is_wrong : i1
  }
  return
}

// The interpreter takes no memrefs of memrefs.
// RUN: weft run %s -e free_through_memory false
// RUN: not weft run %s -e free_through_memory true 2>&1 | FileCheck %s --check-prefix=MEMORY
func.func @free_through_memory(%is_wrong: i1) {
  %zero = arith.constant 0 : i32
  %cell = memref.alloca() : memref<memref<4xi32>>
  %m = memref.alloc() : memref<4xi32>
  memref.store %m, %cell[] : memref<memref<4xi32>>
  call @release(%m, %is_wrong) : (memref<4xi32>, i1) -> ()
  %loaded = memref.load %cell[] : memref<memref<4xi32>>
  // MEMORY: buffer-faults.mlir:[[@LINE+1]]:3: error: use after free
  affine.store %zero, %loaded[0] : memref<4xi32>
  return
}
