// Every thread has its own instance of these kernels over a memory that all share, and that may be a guest's.
// So they use no static data, no managed objects and no function values: the module owns no byte of memory.
// Addresses and strides wrap at 32 bits, which lets a stride be negative, or larger than 2 GiB.

export { highest, largest, lowest, mark } from "./allocator";
export { atomicBig, atomicFloat, atomicInPlace, atomicInt, fence, mergeBytes } from "./atomics";
export { accumulate, combine, combinePlane } from "./combine";
export { convert } from "./convert";
export * from "./data-path";
export { moveIndexed, scalePositions } from "./indexed";
export { lockRange, unlockRange } from "./locks";
export { matmul } from "./matmul";
export { move, movePlane, moveRuns, zero } from "./move";
export { placeRows, rankRows } from "./rows";
export { transpose } from "./transpose";
