// What mpi-messages.ts and mpi-collectives.ts import. The name of this file is that of the imports' module.

/** The address of the `RequestTable`. */
export declare const table: usize;

// Some of MPI's constants.
export declare const ANY_SOURCE: i32;
export declare const ANY_TAG: i32;
export declare const PROC_NULL: i32;
export declare const REQUEST_NULL: i32;
export declare const IN_PLACE: usize;

/** These make the plan for a handle, if it is live. */
export declare function admitCommunicator(handle: i32): void;
export declare function admitDatatype(handle: i32): void;
/** Drives on what JavaScript has started. */
export declare function progress(): void;

// The procedures, as JavaScript has them.
export declare function MPI_Send(data: usize, count: i32, type: i32, rank: i32, tag: i32, comm: i32): i32;
export declare function MPI_Isend(
  data: usize,
  count: i32,
  type: i32,
  rank: i32,
  tag: i32,
  comm: i32,
  request: usize,
): i32;
export declare function MPI_Recv(
  into: usize,
  count: i32,
  type: i32,
  rank: i32,
  tag: i32,
  comm: i32,
  status: usize,
): i32;
export declare function MPI_Irecv(
  into: usize,
  count: i32,
  type: i32,
  rank: i32,
  tag: i32,
  comm: i32,
  request: usize,
): i32;
export declare function MPI_Sendrecv(
  data: usize,
  sendCount: i32,
  sendType: i32,
  to: i32,
  sendTag: i32,
  into: usize,
  count: i32,
  type: i32,
  from: i32,
  tag: i32,
  comm: i32,
  status: usize,
): i32;
export declare function MPI_Wait(request: usize, status: usize): i32;
export declare function MPI_Waitall(count: i32, requests: usize, statuses: usize): i32;
export declare function MPI_Barrier(comm: i32): i32;
export declare function MPI_Bcast(data: usize, count: i32, type: i32, root: i32, comm: i32): i32;
export declare function MPI_Allreduce(data: usize, into: usize, count: i32, type: i32, op: i32, comm: i32): i32;
export declare function MPI_Reduce(data: usize, into: usize, count: i32, type: i32, op: i32, root: i32, comm: i32): i32;
export declare function MPI_Allgather(
  data: usize,
  sendCount: i32,
  sendType: i32,
  into: usize,
  count: i32,
  type: i32,
  comm: i32,
): i32;
export declare function MPI_Alltoall(
  data: usize,
  sendCount: i32,
  sendType: i32,
  into: usize,
  count: i32,
  type: i32,
  comm: i32,
): i32;
