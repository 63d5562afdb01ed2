// The mover's use of a thread's scratch area, as offsets from `WasmMemory.scratch`.

import { SCRATCH_BYTES } from "../memory/wasm-memory.js";

/** A stage holds one piece of a transfer. It is small enough to stay in the cache, and to bound a lock's tenure. */
export const STAGE_BYTES = 2 ** 15;
/** Entries of an index that the kernels see at a time. */
export const INDEX_WINDOW = 2 ** 11;

/** Elements on their way into or out of this memory. */
export const PACKED = 64;
/** Those elements, converted to the target's type. */
export const CONVERTED = PACKED + STAGE_BYTES;
/** The target's earlier values. */
export const OLD = CONVERTED + STAGE_BYTES;
export const TARGET_INDEX = OLD + STAGE_BYTES;
export const SOURCE_INDEX = TARGET_INDEX + 4 * INDEX_WINDOW;
/** All of a small source that overlaps its target. */
export const SNAPSHOT = SOURCE_INDEX + 4 * INDEX_WINDOW;
/** An index that the mover's caller builds, where the kernels can read it as it is. */
export const OWN_INDEX_LENGTH = 2 ** 13;
export const OWN_INDEX = SCRATCH_BYTES - 4 * OWN_INDEX_LENGTH;
export const SNAPSHOT_BYTES = OWN_INDEX - SNAPSHOT;
