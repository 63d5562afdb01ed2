// Reading the numbers and strings of DWARF, for 32-bit addresses.

import { Reader } from "../../host/base/wasm-binary.js";

export class DwarfCursor extends Reader {
  /** An unsigned little-endian number. */
  fixed(bytes: number): number {
    let value = 0;
    for (let k = 0; k < bytes; k++) value += this.byte() * 256 ** k;
    return value;
  }

  signed(): number {
    const start = this.at;
    const value = this.number();
    return this.bytes[this.at - 1] & 64 ? value - 128 ** (this.at - start) : value;
  }

  string(): string {
    const start = this.at;
    while (this.byte());
    return Buffer.from(this.bytes.subarray(start, this.at - 1)).toString();
  }

  skip(bytes: number): 0 {
    this.at += bytes;
    return 0;
  }
}

/** Opens a section, such as "info" for .debug_info, at an offset. */
export type Dwarf = (section: string, at?: number) => DwarfCursor;

export function dwarfOf(sections: ReadonlyMap<string, Uint8Array>): Dwarf {
  return (name, at = 0) => Object.assign(new DwarfCursor(sections.get(`.debug_${name}`) ?? new Uint8Array(0)), { at });
}

/** The linker gives this address, or the one after it, to code that it has dropped. */
export const DROPPED = 0xfffffffe;
