// MPI's one-sided calls, for regular data on a rank whose pages can be mapped. Any other call, and any that is wrong,
// goes to the JavaScript procedure of the same name.

export * from "./mpi-window-accumulates";
export * from "./mpi-window-epochs";
export * from "./mpi-window-transfers";
