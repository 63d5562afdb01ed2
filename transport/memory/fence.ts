// Wasm's `atomic.fence`, in a module of its own: AssemblyScript 0.28 cannot compile the instruction.

// prettier-ignore
const MODULE = Uint8Array.of(
  0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0, // The magic number, and version 1.
  1, 4, 1, 0x60, 0, 0, // One type: () -> ().
  3, 2, 1, 0, // One function, of that type,
  7, 5, 1, 1, 0x66, 0, 0, // exported as "f",
  10, 7, 1, 5, 0, 0xfe, 0x03, 0, 0x0b, // whose body is `atomic.fence`.
);

/** A full barrier, on any processor. */
export function instantiateFence(): () => void {
  return new WebAssembly.Instance(new WebAssembly.Module(MODULE)).exports.f as () => void;
}
