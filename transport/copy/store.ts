import type { WasmMemory } from "../memory/wasm-memory.js";
import type { TypedArray } from "../memory/types.js";

/** What holds elements. `kernels` tells the two kinds apart. */
export type Store = WasmMemory | ArrayStore;

/** A JavaScript array that is no view of a known Wasm memory. Addresses count from its first byte. */
export class ArrayStore {
  readonly kernels = null;
  readonly bytes: Uint8Array;
  private view: Int32Array | null = null;

  constructor(
    readonly buffer: ArrayBufferLike,
    readonly start: number,
    readonly length: number,
  ) {
    this.bytes = new Uint8Array(buffer, start, length);
  }

  /** Only for a store whose `start` is a multiple of 4. */
  get words(): Int32Array {
    return (this.view ??= new Int32Array(this.buffer, this.start, Math.floor(this.length / 4)));
  }
}

const REMEMBERED = 4;
/** Remembering an array keeps its buffer alive. */
const REMEMBERED_BYTES = 2 ** 23;

/** Where an array lies: `base` is the address in `store` of its first byte. */
export interface Site {
  readonly array: TypedArray;
  readonly store: Store;
  readonly base: number;
}

/** Finds the site of an array. Asking an array for its buffer and making views costs more than a small copy. */
export class Sites {
  private readonly recent: Site[] = [];
  private oldest = 0;

  constructor(private readonly memoryHolding: (buffer: ArrayBufferLike) => WasmMemory | undefined) {}

  of(array: TypedArray): Site {
    const recent = this.recent;
    for (let k = 0; k < recent.length; k++) if (recent[k].array === array) return recent[k];
    return this.find(array);
  }

  private find(array: TypedArray): Site {
    const { buffer, byteOffset } = array;
    const memory = this.memoryHolding(buffer);
    const store = memory ?? new ArrayStore(buffer, byteOffset, array.byteLength);
    const site = { array, store, base: memory === undefined ? 0 : byteOffset };
    if (memory !== undefined || (buffer.byteLength <= REMEMBERED_BYTES && hasFixedLength(buffer))) {
      this.recent[this.oldest] = site;
      this.oldest = (this.oldest + 1) % REMEMBERED;
    }
    return site;
  }
}

/** Where address 0 of `store` lies in its buffer. */
export function startOf(store: Store): number {
  return store.kernels === null ? store.start : 0;
}

/** Shared memory can have several SharedArrayBuffer objects, and only a difference in length tells two apart. */
export function mayShareBytes(a: Store, b: Store): boolean {
  if (a.buffer === b.buffer) return true;
  if (a.kernels !== null && b.kernels !== null) return a.wasm === b.wasm;
  if (a.buffer instanceof ArrayBuffer || b.buffer instanceof ArrayBuffer) return false;
  return a.buffer.byteLength === b.buffer.byteLength;
}

function hasFixedLength(buffer: ArrayBufferLike): boolean {
  return !(buffer as ArrayBuffer).resizable && !(buffer as SharedArrayBuffer).growable;
}
