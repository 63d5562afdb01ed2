// Where a program's parts go in its memory. From address 0 up: empty pages, the stack, static data, and malloc's room.

import type { ProgramLayout } from "../host/wasm/layout.js";
import type { MemoryImport } from "../host/base/wasm-binary.js";
import { PAGE, roundUp } from "../transport/shm/process-memory.js";

const MIB = 2 ** 20;

/** Wide enough for a null pointer with the index of a sizeable array added. */
export const GUARD_BYTES = 8 * MIB;
/** What a program declares as its maximum, so that the linker takes static data of any size. */
export const ALL_BYTES = 2 ** 32;

const STACK_BYTES = 8 * MIB;
/** malloc has this much to itself, and then borrows from the heap. */
const MALLOC_BYTES = 1024 * MIB;
const [LEAST_HEAP, MOST_HEAP] = [256 * MIB, 3072 * MIB];
/** What the heap leaves for the runtime's data and for malloc, where static data is large. */
const SPARE_BYTES = 384 * MIB;

/** The last that the user has given. */
function stackOf(args: readonly string[]): number {
  const sizes = args.flatMap((arg) => /(?:^|,|-z)stack-size=(\w+)/.exec(arg)?.[1] ?? []).map(Number);
  if (!sizes.every((size) => size > 0 && size < ALL_BYTES)) {
    throw new Error("stack-size takes a number of bytes below 4 GiB, such as 268435456");
  }
  return roundUp(sizes.at(-1) ?? STACK_BYTES, 16);
}

/** It follows the user's flags. The linker takes the guard for the bottom of the stack. */
export const stackFlag = (args: readonly string[]): string => `-Wl,-z,stack-size=${GUARD_BYTES + stackOf(args)}`;

export function programLayout(args: readonly string[], { minimum, maximum }: MemoryImport): ProgramLayout {
  const isLimited = args.some((arg) => arg.includes("--max-memory"));
  return {
    version: 1,
    guard: GUARD_BYTES,
    stack: stackOf(args),
    memory: isLimited ? maximum * PAGE : minimum * PAGE + MALLOC_BYTES,
    heap: Math.max(LEAST_HEAP, Math.min(MOST_HEAP, ALL_BYTES - SPARE_BYTES - minimum * PAGE)),
  };
}
