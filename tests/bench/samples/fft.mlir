// A batch of Stockham FFTs of 1024 points, with each stage as a nest of its own.
func.func @kernel(%x0: memref<?x1024x2xf64>, %w: memref<512x2xf64>, %out: memref<?x1024x2xf64>) {
%c0 = arith.constant 0 : index
%rows = memref.dim %x0, %c0 : memref<?x1024x2xf64>
affine.for %r = 0 to %rows {
%t0 = memref.alloca() : memref<1024x2xf64>
%t1 = memref.alloca() : memref<1024x2xf64>
affine.for %p = 0 to 512 { affine.for %q = 0 to 1 {
%ar = affine.load %x0[%r, %q + %p * 1, 0] : memref<?x1024x2xf64>
%br = affine.load %x0[%r, %q + %p * 1 + 512, 0] : memref<?x1024x2xf64>
%wr = affine.load %w[%p * 1, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %x0[%r, %q + %p * 1, 1] : memref<?x1024x2xf64>
%bi = affine.load %x0[%r, %q + %p * 1 + 512, 1] : memref<?x1024x2xf64>
%wi = affine.load %w[%p * 1, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t0[%q + %p * 2, 0] : memref<1024x2xf64>
affine.store %er, %t0[%q + %p * 2 + 1, 0] : memref<1024x2xf64>
affine.store %si, %t0[%q + %p * 2, 1] : memref<1024x2xf64>
affine.store %ei, %t0[%q + %p * 2 + 1, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 256 { affine.for %q = 0 to 2 {
%ar = affine.load %t0[%q + %p * 2, 0] : memref<1024x2xf64>
%br = affine.load %t0[%q + %p * 2 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 2, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t0[%q + %p * 2, 1] : memref<1024x2xf64>
%bi = affine.load %t0[%q + %p * 2 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 2, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t1[%q + %p * 4, 0] : memref<1024x2xf64>
affine.store %er, %t1[%q + %p * 4 + 2, 0] : memref<1024x2xf64>
affine.store %si, %t1[%q + %p * 4, 1] : memref<1024x2xf64>
affine.store %ei, %t1[%q + %p * 4 + 2, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 128 { affine.for %q = 0 to 4 {
%ar = affine.load %t1[%q + %p * 4, 0] : memref<1024x2xf64>
%br = affine.load %t1[%q + %p * 4 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 4, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t1[%q + %p * 4, 1] : memref<1024x2xf64>
%bi = affine.load %t1[%q + %p * 4 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 4, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t0[%q + %p * 8, 0] : memref<1024x2xf64>
affine.store %er, %t0[%q + %p * 8 + 4, 0] : memref<1024x2xf64>
affine.store %si, %t0[%q + %p * 8, 1] : memref<1024x2xf64>
affine.store %ei, %t0[%q + %p * 8 + 4, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 64 { affine.for %q = 0 to 8 {
%ar = affine.load %t0[%q + %p * 8, 0] : memref<1024x2xf64>
%br = affine.load %t0[%q + %p * 8 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 8, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t0[%q + %p * 8, 1] : memref<1024x2xf64>
%bi = affine.load %t0[%q + %p * 8 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 8, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t1[%q + %p * 16, 0] : memref<1024x2xf64>
affine.store %er, %t1[%q + %p * 16 + 8, 0] : memref<1024x2xf64>
affine.store %si, %t1[%q + %p * 16, 1] : memref<1024x2xf64>
affine.store %ei, %t1[%q + %p * 16 + 8, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 32 { affine.for %q = 0 to 16 {
%ar = affine.load %t1[%q + %p * 16, 0] : memref<1024x2xf64>
%br = affine.load %t1[%q + %p * 16 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 16, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t1[%q + %p * 16, 1] : memref<1024x2xf64>
%bi = affine.load %t1[%q + %p * 16 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 16, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t0[%q + %p * 32, 0] : memref<1024x2xf64>
affine.store %er, %t0[%q + %p * 32 + 16, 0] : memref<1024x2xf64>
affine.store %si, %t0[%q + %p * 32, 1] : memref<1024x2xf64>
affine.store %ei, %t0[%q + %p * 32 + 16, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 16 { affine.for %q = 0 to 32 {
%ar = affine.load %t0[%q + %p * 32, 0] : memref<1024x2xf64>
%br = affine.load %t0[%q + %p * 32 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 32, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t0[%q + %p * 32, 1] : memref<1024x2xf64>
%bi = affine.load %t0[%q + %p * 32 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 32, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t1[%q + %p * 64, 0] : memref<1024x2xf64>
affine.store %er, %t1[%q + %p * 64 + 32, 0] : memref<1024x2xf64>
affine.store %si, %t1[%q + %p * 64, 1] : memref<1024x2xf64>
affine.store %ei, %t1[%q + %p * 64 + 32, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 8 { affine.for %q = 0 to 64 {
%ar = affine.load %t1[%q + %p * 64, 0] : memref<1024x2xf64>
%br = affine.load %t1[%q + %p * 64 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 64, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t1[%q + %p * 64, 1] : memref<1024x2xf64>
%bi = affine.load %t1[%q + %p * 64 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 64, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t0[%q + %p * 128, 0] : memref<1024x2xf64>
affine.store %er, %t0[%q + %p * 128 + 64, 0] : memref<1024x2xf64>
affine.store %si, %t0[%q + %p * 128, 1] : memref<1024x2xf64>
affine.store %ei, %t0[%q + %p * 128 + 64, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 4 { affine.for %q = 0 to 128 {
%ar = affine.load %t0[%q + %p * 128, 0] : memref<1024x2xf64>
%br = affine.load %t0[%q + %p * 128 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 128, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t0[%q + %p * 128, 1] : memref<1024x2xf64>
%bi = affine.load %t0[%q + %p * 128 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 128, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t1[%q + %p * 256, 0] : memref<1024x2xf64>
affine.store %er, %t1[%q + %p * 256 + 128, 0] : memref<1024x2xf64>
affine.store %si, %t1[%q + %p * 256, 1] : memref<1024x2xf64>
affine.store %ei, %t1[%q + %p * 256 + 128, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 2 { affine.for %q = 0 to 256 {
%ar = affine.load %t1[%q + %p * 256, 0] : memref<1024x2xf64>
%br = affine.load %t1[%q + %p * 256 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 256, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t1[%q + %p * 256, 1] : memref<1024x2xf64>
%bi = affine.load %t1[%q + %p * 256 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 256, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %t0[%q + %p * 512, 0] : memref<1024x2xf64>
affine.store %er, %t0[%q + %p * 512 + 256, 0] : memref<1024x2xf64>
affine.store %si, %t0[%q + %p * 512, 1] : memref<1024x2xf64>
affine.store %ei, %t0[%q + %p * 512 + 256, 1] : memref<1024x2xf64>
}}
affine.for %p = 0 to 1 { affine.for %q = 0 to 512 {
%ar = affine.load %t0[%q + %p * 512, 0] : memref<1024x2xf64>
%br = affine.load %t0[%q + %p * 512 + 512, 0] : memref<1024x2xf64>
%wr = affine.load %w[%p * 512, 0] : memref<512x2xf64>
%sr = arith.addf %ar, %br : f64
%dr = arith.subf %ar, %br : f64
%ai = affine.load %t0[%q + %p * 512, 1] : memref<1024x2xf64>
%bi = affine.load %t0[%q + %p * 512 + 512, 1] : memref<1024x2xf64>
%wi = affine.load %w[%p * 512, 1] : memref<512x2xf64>
%si = arith.addf %ai, %bi : f64
%di = arith.subf %ai, %bi : f64
%mrr = arith.mulf %dr, %wr : f64
%mri = arith.mulf %dr, %wi : f64
%mir = arith.mulf %di, %wr : f64
%mii = arith.mulf %di, %wi : f64
%er = arith.subf %mrr, %mii : f64
%ei = arith.addf %mri, %mir : f64
affine.store %sr, %out[%r, %q + %p * 1024, 0] : memref<?x1024x2xf64>
affine.store %er, %out[%r, %q + %p * 1024 + 512, 0] : memref<?x1024x2xf64>
affine.store %si, %out[%r, %q + %p * 1024, 1] : memref<?x1024x2xf64>
affine.store %ei, %out[%r, %q + %p * 1024 + 512, 1] : memref<?x1024x2xf64>
}}
}
return
}
