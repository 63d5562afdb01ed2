// The MPI procedures whose common cases call no JavaScript, as a module of their own over a compiled program's memory.

export { MPI_Allgather, MPI_Allreduce, MPI_Alltoall, MPI_Barrier, MPI_Bcast, MPI_Reduce } from "./mpi-collectives";
export { MPI_Irecv, MPI_Isend, MPI_Recv, MPI_Send, MPI_Sendrecv, MPI_Wait, MPI_Waitall } from "./mpi-messages";
export * from "./mpi-windows";
