// One of each kind of thing that mgpu.compile must handle, on every backend.

!any_matrix = memref<?x?xf32, strided<[?, ?], offset: ?>>

// Arguments and results, with no kernel

func.func @numbers(%a: i8, %b: f16, %c: i1, %d: f64, %e: bf16, %f: index, %g: f32) -> f64 {
  %a64 = arith.sitofp %a : i8 to f64
  %b64 = arith.extf %b : f16 to f64
  %e64 = arith.extf %e : bf16 to f64
  %count = arith.index_cast %f : index to i64
  %f64 = arith.sitofp %count : i64 to f64
  %g64 = arith.extf %g : f32 to f64
  %0 = arith.addf %a64, %b64 : f64
  %1 = arith.select %c, %d, %a64 : f64
  %2 = arith.addf %0, %1 : f64
  %3 = arith.addf %2, %e64 : f64
  %4 = arith.addf %3, %f64 : f64
  %5 = arith.addf %4, %g64 : f64
  return %5 : f64
}

func.func @several(%a: i8, %z: complex<f32>, %b: f16) -> (i1, i8, complex<f32>, f16) {
  %zero = arith.constant 0 : i8
  %negative = arith.cmpi slt, %a, %zero : i8
  %square = complex.mul %z, %z : complex<f32>
  return %negative, %a, %square, %b : i1, i8, complex<f32>, f16
}

// The C library has a `step` too.
func.func @step(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %next = arith.addi %n, %one : i32
  return %next : i32
}

func.func @rank(%any: memref<*xi16>) -> (index, memref<*xi16>) {
  %rank = memref.rank %any : memref<*xi16>
  return %rank, %any : index, memref<*xi16>
}

func.func @row(%x: memref<?x3xi32, affine_map<(i, j)[s] -> (i * s + j + 2)>>) -> memref<3xi32> {
  %c1 = arith.constant 1 : index
  %row = memref.alloc() : memref<3xi32>
  affine.for %j = 0 to 3 {
    %value = memref.load %x[%c1, %j] : memref<?x3xi32, affine_map<(i, j)[s] -> (i * s + j + 2)>>
    memref.store %value, %row[%j] : memref<3xi32>
  }
  return %row : memref<3xi32>
}

memref.global "private" constant @primes : memref<2x2xi64> = dense<[[2, 3], [5, 4294967311]]>

func.func @table() -> memref<2x2xi64> {
  %primes = memref.get_global @primes : memref<2x2xi64>
  return %primes : memref<2x2xi64>
}

func.func @lanes(%v: vector<4xf32>) {
  return
}

// Kernels

// Adds 100 * row + column to each item of memory that the device can reach.
func.func @label_in_place(%x: !any_matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : !any_matrix
  %columns = memref.dim %x, %c1 : !any_matrix
  gpu.launch blocks(%row, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%column, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
    %place = affine.apply affine_map<(i, j) -> (100 * i + j)>(%row, %column)
    %integer = arith.index_cast %place : index to i32
    %label = arith.sitofp %integer : i32 to f32
    %value = memref.load %x[%row, %column] : !any_matrix
    %sum = arith.addf %value, %label : f32
    memref.store %sum, %x[%row, %column] : !any_matrix
    gpu.terminator
  }
  return
}

func.func @label(%x: !any_matrix) {
  %unranked = memref.cast %x : !any_matrix to memref<*xf32>
  gpu.host_register %unranked : memref<*xf32>
  call @label_in_place(%x) : (!any_matrix) -> ()
  return
}

// exp(x) + sqrt(x) where `flag` is set, in reverse order, through shared memory. It names no stream, and
// its result stays on the device.
func.func @reversed(%x: memref<512xf32>, %flag: i1) -> memref<512xf32> {
  %c1 = arith.constant 1 : index
  %c511 = arith.constant 511 : index
  %c512 = arith.constant 512 : index
  %in = gpu.alloc () : memref<512xf32>
  %out = gpu.alloc () : memref<512xf32>
  gpu.memcpy %in, %x : memref<512xf32>, memref<512xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c512, %sy = %c1, %sz = %c1)
             workgroup(%staged: memref<512xf32, #gpu.address_space<workgroup>>) {
    %value = memref.load %in[%i] : memref<512xf32>
    %exp = math.exp %value : f32
    %root = math.sqrt %value : f32
    %sum = arith.addf %exp, %root : f32
    %chosen = arith.select %flag, %sum, %value : f32
    memref.store %chosen, %staged[%i] : memref<512xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %opposite = arith.subi %c511, %i : index
    %other = memref.load %staged[%opposite] : memref<512xf32, #gpu.address_space<workgroup>>
    memref.store %other, %out[%i] : memref<512xf32>
    gpu.terminator
  }
  gpu.dealloc %in : memref<512xf32>
  return %out : memref<512xf32>
}

func.func private @printMemrefI32(memref<*xi32>)
func.func private @printNewline()

// Counts its threads with an atomic, and prints the count from the host.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = gpu.alloc host_shared () : memref<1xi32>
  gpu.memset %count, %zero : memref<1xi32>, i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c7, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c7, %sz = %c1) {
    %before = memref.atomic_rmw addi %one, %count[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  %unranked = memref.cast %count : memref<1xi32> to memref<*xi32>
  call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  call @printNewline() : () -> ()
  gpu.dealloc %count : memref<1xi32>
  return
}
