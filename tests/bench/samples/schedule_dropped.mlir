// A matrix product that is tiled, vectorized and parallelized by hand.
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> (d0 + 64)>
#map2 = affine_map<(d0) -> (d0 + 1)>
#map3 = affine_map<(d0) -> (d0 + 2)>
#map4 = affine_map<(d0) -> (d0 + 3)>
#map5 = affine_map<(d0) -> (d0 + 128)>
module {
  func.func @gemm(%arg0: memref<512x512xf64>, %arg1: memref<512x512xf64>, %arg2: memref<512x512xf64>) attributes {weft.disjoint} {
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 0.000000e+00 : f64
    %cst_2 = arith.constant 0.000000e+00 : f64
    %cst_3 = arith.constant 0.000000e+00 : f64
    %cst_4 = arith.constant 0.000000e+00 : f64
    %cst_5 = arith.constant 0.000000e+00 : f64
    %cst_6 = arith.constant 0.000000e+00 : f64
    affine.parallel (%arg3) = (0) to (512) step (64) {
      affine.for %arg4 = 0 to 512 step 64 {
        affine.for %arg5 = 0 to 512 step 128 {
          affine.for %arg6 = #map(%arg3) to #map1(%arg3) step 4 {
            %0 = affine.apply #map2(%arg6)
            %1 = affine.apply #map3(%arg6)
            %2 = affine.apply #map4(%arg6)
            %3 = affine.apply #map2(%arg6)
            %4 = affine.apply #map2(%arg6)
            %5 = affine.apply #map3(%arg6)
            %6 = affine.apply #map3(%arg6)
            %7 = affine.apply #map4(%arg6)
            %8 = affine.apply #map4(%arg6)
            affine.for %arg7 = #map(%arg4) to #map1(%arg4) step 8 {
              affine.for %arg8 = #map(%arg5) to #map5(%arg5) {
                %9 = affine.load %arg1[%arg6, %arg8] : memref<512x512xf64>
                %10 = vector.transfer_read %arg2[%arg8, %arg7], %cst {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %11 = vector.transfer_read %arg0[%arg6, %arg7], %cst_0 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %12 = vector.broadcast %9 : f64 to vector<8xf64>
                %13 = arith.mulf %12, %10 : vector<8xf64>
                %14 = arith.addf %11, %13 : vector<8xf64>
                vector.transfer_write %14, %arg0[%arg6, %arg7] {in_bounds = [true]} : vector<8xf64>, memref<512x512xf64>
                %15 = affine.load %arg1[%0, %arg8] : memref<512x512xf64>
                %16 = vector.transfer_read %arg2[%arg8, %arg7], %cst_1 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %17 = vector.transfer_read %arg0[%3, %arg7], %cst_2 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %18 = vector.broadcast %15 : f64 to vector<8xf64>
                %19 = arith.mulf %18, %16 : vector<8xf64>
                %20 = arith.addf %17, %19 : vector<8xf64>
                vector.transfer_write %20, %arg0[%4, %arg7] {in_bounds = [true]} : vector<8xf64>, memref<512x512xf64>
                %21 = affine.load %arg1[%1, %arg8] : memref<512x512xf64>
                %22 = vector.transfer_read %arg2[%arg8, %arg7], %cst_3 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %23 = vector.transfer_read %arg0[%5, %arg7], %cst_4 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %24 = vector.broadcast %21 : f64 to vector<8xf64>
                %25 = arith.mulf %24, %22 : vector<8xf64>
                %26 = arith.addf %23, %25 : vector<8xf64>
                vector.transfer_write %26, %arg0[%6, %arg7] {in_bounds = [true]} : vector<8xf64>, memref<512x512xf64>
                %27 = affine.load %arg1[%2, %arg8] : memref<512x512xf64>
                %28 = vector.transfer_read %arg2[%arg8, %arg7], %cst_5 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %29 = vector.transfer_read %arg0[%7, %arg7], %cst_6 {in_bounds = [true]} : memref<512x512xf64>, vector<8xf64>
                %30 = vector.broadcast %27 : f64 to vector<8xf64>
                %31 = arith.mulf %30, %28 : vector<8xf64>
                %32 = arith.addf %29, %31 : vector<8xf64>
                vector.transfer_write %32, %arg0[%8, %arg7] {in_bounds = [true]} : vector<8xf64>, memref<512x512xf64>
              } {weft.label = "k"}
            } {weft.label = "j"}
          } {weft.label = "i"}
        } {weft.label = "k.tile"}
      } {weft.label = "j.tile"}
    } {weft.label = "i.tile"}
    return
  }
}

