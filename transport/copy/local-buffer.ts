import { Layout } from "./layout.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { SIZE, type TypeCode, type TypedArray } from "../memory/types.js";

/** Elements that this thread can address: in a Wasm memory (`memory`), or else in a JavaScript `array`. */
export class LocalBuffer {
  private constructor(
    readonly memory: WasmMemory | null,
    /** Any kind of typed array: the layout alone says what the bytes mean. It may be a view of a Wasm memory. */
    readonly array: TypedArray | null,
    /** The address in `memory` that the layout counts from; 0 for an array. */
    readonly base: number,
    readonly layout: Layout,
  ) {}

  /** Of the elements, without the gaps between them. */
  get byteLength(): number {
    return this.layout.length * SIZE[this.layout.type];
  }

  /** False once the array's buffer has been transferred, or has shrunk under the elements. */
  get intact(): boolean {
    return this.array === null || this.layout.length === 0 || this.array.byteLength >= this.layout.high;
  }

  static inMemory(memory: WasmMemory, base: number, layout: Layout): LocalBuffer {
    return new LocalBuffer(memory, null, base, layout);
  }

  static inArray(array: TypedArray, layout: Layout): LocalBuffer {
    return new LocalBuffer(null, array, 0, layout);
  }

  /** All of `array`, read as elements of `type`. */
  static whole(array: TypedArray, type: TypeCode): LocalBuffer {
    return new LocalBuffer(null, array, 0, Layout.contiguous(type, 0, array.byteLength / SIZE[type]));
  }
}
