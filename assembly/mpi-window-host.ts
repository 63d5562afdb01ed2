// What mpi-windows.ts imports, beside guest-host.ts. The name of this file is that of the imports' module.

/** The address of the `WindowTable`. */
export declare const table: usize;
export declare const LOCK_EXCLUSIVE: i32;
export declare const LOCK_SHARED: i32;
export declare const MODE_NOCHECK: i32;

/** That of combine.ts, from the kernels over this memory. It is too large to have twice. */
export declare function combine(
  op: i32,
  type: i32,
  to: usize,
  toStride: usize,
  index: usize,
  from: usize,
  fromStride: usize,
  old: usize,
  count: usize,
): void;

/** Sends bytes over the wire. Gives false if the procedure must make the put, and report its error. */
export declare function putFar(image: i32, address: usize, origin: usize, bytes: usize): bool;

// MPI's procedures, as JavaScript has them.
export declare function MPI_Put(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
): i32;
export declare function MPI_Get(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
): i32;
export declare function MPI_Accumulate(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  op: i32,
  win: i32,
): i32;
export declare function MPI_Get_accumulate(
  origin: usize,
  count: i32,
  type: i32,
  result: usize,
  resultCount: i32,
  resultType: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  op: i32,
  win: i32,
): i32;
export declare function MPI_Fetch_and_op(
  origin: usize,
  result: usize,
  type: i32,
  rank: i32,
  displacement: i32,
  op: i32,
  win: i32,
): i32;
export declare function MPI_Compare_and_swap(
  origin: usize,
  compare: usize,
  result: usize,
  type: i32,
  rank: i32,
  displacement: i32,
  win: i32,
): i32;
export declare function MPI_Win_flush(rank: i32, win: i32): i32;
export declare function MPI_Win_flush_local(rank: i32, win: i32): i32;
export declare function MPI_Win_flush_all(win: i32): i32;
export declare function MPI_Win_flush_local_all(win: i32): i32;
export declare function MPI_Type_free(type: usize): i32;
export declare function MPI_Rput(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
  request: usize,
): i32;
export declare function MPI_Rget(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  win: i32,
  request: usize,
): i32;
export declare function MPI_Raccumulate(
  origin: usize,
  count: i32,
  type: i32,
  rank: i32,
  displacement: i32,
  targetCount: i32,
  targetType: i32,
  op: i32,
  win: i32,
  request: usize,
): i32;
export declare function MPI_Win_lock(kind: i32, rank: i32, asserts: i32, win: i32): i32;
export declare function MPI_Win_unlock(rank: i32, win: i32): i32;
