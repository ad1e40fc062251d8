// A matrix product in which each op rounds to f16.
func.func @multiply(%a: memref<256x256xf16>, %b: memref<256x512xf16>, %c: memref<256x512xf16>) {
  linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x512xf16>) outs(%c : memref<256x512xf16>)
  return
}
