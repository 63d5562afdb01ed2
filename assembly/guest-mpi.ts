// The MPI procedures whose common cases call no JavaScript, as a module of their own over a compiled program's memory.

export * from "./mpi-windows";
