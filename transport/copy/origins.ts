import type { TypedArray } from "../memory/types.js";
import { Views } from "../memory/views.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import type { Layout } from "./layout.js";
import type { LocalBuffer } from "./local-buffer.js";

const REMEMBERED = 4;
/** Remembering an array keeps its buffer alive. */
const REMEMBERED_BYTES = 2 ** 23;
/** Node 20 has no longer view of bytes, and addresses have 32 bits. Of a longer buffer, only the part in use is seen. */
const LONGEST_VIEW = 2 ** 32;

/** Where a buffer's layout counts from: address `base` of `memory`, which need not be a Wasm one. */
export interface BufferOrigin {
  readonly array: TypedArray | null;
  readonly memory: Views;
  readonly base: number;
}

/** Finds where arrays lie, and remembers the last few: making views costs more than a small copy. */
export class BufferOrigins {
  private readonly recent: BufferOrigin[] = [];
  private oldest = 0;

  constructor(private readonly memoryHolding: (buffer: ArrayBufferLike) => WasmMemory | undefined) {}

  of(buffer: LocalBuffer): BufferOrigin {
    const { memory, array } = buffer;
    if (memory !== null) return buffer as BufferOrigin;
    const recent = this.recent;
    for (let k = 0; k < recent.length; k++) if (recent[k].array === array) return recent[k];
    return this.find(array!, buffer.layout);
  }

  private find(array: TypedArray, { low, high }: Layout): BufferOrigin {
    const { buffer, byteOffset } = array;
    if (buffer.byteLength >= LONGEST_VIEW) {
      const start = 8 * Math.floor((byteOffset + low) / 8);
      return { array, memory: new Views(buffer, start, byteOffset + high - start), base: byteOffset - start };
    }
    const memory = this.memoryHolding(buffer);
    const origin = { array, memory: memory ?? new Views(buffer), base: byteOffset };
    const fixed = !(buffer as ArrayBuffer).resizable && !(buffer as SharedArrayBuffer).growable;
    if (memory !== undefined || (buffer.byteLength <= REMEMBERED_BYTES && fixed)) {
      this.recent[this.oldest] = origin;
      this.oldest = (this.oldest + 1) % REMEMBERED;
    }
    return origin;
  }
}

/** Whether the two are parts of one buffer whose addresses count from different places, and so cannot be compared. */
export function areShifted(a: Views, b: Views): boolean {
  return a.start !== b.start && mayShareBytes(a, b);
}

/** A typed array, or views of a buffer. Only the runtime's own memories have kernels. */
type BufferHolder = Pick<Views, "buffer"> & Partial<Pick<Views, "kernels">>;

/**
 * Whether the two may show one memory. Shared memory can have several SharedArrayBuffer objects, whose lengths differ if
 * it has grown. An ArrayBuffer of another realm is taken for a shared one, which costs only speed.
 */
export function mayShareBytes(a: BufferHolder, b: BufferHolder): boolean {
  if (a.buffer === b.buffer) return true;
  if (a.kernels && b.kernels) return false;
  if (a.buffer instanceof ArrayBuffer || b.buffer instanceof ArrayBuffer) return false;
  // The runtime's memories never grow.
  return !(a.kernels || b.kernels) || a.buffer.byteLength === b.buffer.byteLength;
}
