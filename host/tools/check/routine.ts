// What OpenSHMEM's library says of the routine under way: `shmem_routine_` in guest/shmem/src/internal.h.

import type { TypeCode } from "../../../transport/memory/types.js";
import { self } from "../../rma/image.js";

export const enum Trait {
  /** It may be incomplete when it returns, and its source and result belong to it until then. */
  Nonblocking = 1,
  /** A collective that is no barrier. */
  CompletesNothing = 2,
  /** A broadcast on an image that the others need not wait for. */
  NotTheRoot = 4,
}

export class Routine {
  private readonly words: Uint32Array;
  /** By handle. The default context is 0. */
  private readonly contexts = new Map([[0, 0]]);

  constructor(address: number) {
    this.words = new Uint32Array(self.memory.buffer, address >>> 0, 4);
  }

  /** A small even number for its context. */
  get context(): number {
    const { contexts, words } = this;
    return contexts.get(words[0]) ?? contexts.set(words[0], 2 * contexts.size).get(words[0])!;
  }

  /** The address to which a nonblocking atomic fetches, or 0. */
  get result(): number {
    return this.words[2];
  }

  /**
   * Atomics exclude each other only if they have one C type, and contexts in one atomicity domain. The runtime's types do
   * not tell a long from an int, but the `name` of the routine does.
   */
  atomicity(type: TypeCode, name: string): string {
    const { words } = this;
    return `${type} ${/_(u?long|size|ptrdiff)_|^shmem_swap$/.test(name)} ${words[0] && words[3]}`;
  }

  has(trait: Trait): boolean {
    return (this.words[1] & trait) !== 0;
  }
}
