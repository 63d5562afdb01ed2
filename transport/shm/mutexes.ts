// The slow half of the mutexes in assembly/locks.ts. A mutex names its owner, so it can be taken back from a dead one.

import { Port } from "../../assembly/port.js";
import type { Mutexes } from "../memory/kernels.js";
import type { Placement } from "../memory/placement.js";
import { STRIPE_LOCK_BYTES } from "../memory/wasm-memory.js";
import { LINE } from "./control.js";
import { THREAD_FUTEX, type Futex } from "./futex.js";
import type { MappedCalls } from "./mapping.js";
import type { ProcessMemory } from "./process-memory.js";

const FREE = 0;
const AWAITED = 1;
/** A wake is lost if the thread that unlocks dies, or overflows its stack. */
const NAP_MS = 100;

/** Threads are numbered through the job: first the images, then the progress thread of each process. */
const ownerOf = (thread: number): number => (thread + 1) << 1;

export class OwnedMutexes implements Mutexes {
  readonly owner: number;
  /**
   * Milliseconds for which another process may hold a mutex before this thread kills it. A progress thread cannot
   * wait for the job to give up a frozen holder: it would fall silent itself, and it may be the coordinator's.
   */
  patience = Infinity;
  private readonly futex: Futex;
  private readonly dead = new Set<number>();
  private readonly stalled = { state: FREE, milliseconds: 0 };

  constructor(
    private readonly memory: ProcessMemory,
    private readonly placement: Placement,
    thread: number,
    private readonly calls: MappedCalls | undefined,
  ) {
    this.owner = ownerOf(thread);
    this.futex = calls ?? THREAD_FUTEX;
  }

  sleep(words: Int32Array, index: number, state: number): void {
    const { placement, calls, stalled } = this;
    const thread = (state >> 1) - 1;
    const process = thread < placement.images ? placement.processOf(thread) : thread - placement.images;
    if (this.dead.has(process)) return void Atomics.compareExchange(words, index, state, FREE);
    const unwoken = this.futex.wait(words, index, state, NAP_MS);
    // Naps are counted, and not timed, so that a job that was suspended as a whole blames nobody.
    const held = unwoken && Atomics.load(words, index) === state;
    stalled.milliseconds = held ? NAP_MS + (stalled.state === state ? stalled.milliseconds : 0) : 0;
    stalled.state = state;
    if (!held || calls === undefined || process === this.memory.process) return;
    const holder = this.memory.peers![process]!;
    if (stalled.milliseconds >= this.patience) calls.kill(holder);
    if (calls.isDead(holder)) this.dead.add(process);
  }

  wake(words: Int32Array, index: number): void {
    this.futex.notify(words, index);
  }

  /** Frees what the threads of these images hold. They must have ended, or be about to. */
  abandon(images: readonly number[]): void {
    const { geometry, memories, common, slots } = this.memory;
    const owners = new Set(images.map(ownerOf));
    const release = (memory: number, address: number, bytes: number): void => {
      const words = new Int32Array(memories[memory].memory.buffer, address);
      for (let index = 0; index < bytes / 4; index += LINE) {
        if (!owners.has(Atomics.load(words, index) & ~AWAITED)) continue;
        if (Atomics.exchange(words, index, FREE) & AWAITED) this.wake(words, index);
      }
    };
    for (const slot of slots) {
      if (slot === undefined) continue;
      release(slot.memory, slot.base + geometry.stripeLocks, STRIPE_LOCK_BYTES);
      release(common, slot.port + Port.Mutex, 4);
    }
  }
}
