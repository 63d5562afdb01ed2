// An image's stripe locks: futex mutexes, a cache line each. Every 64 KiB of addresses belongs to one of them.

const STRIPES: u32 = 16;
const STRIPE_SHIFT: u32 = 16;
const LINE_SHIFT: u32 = 6;
const SPINS: i32 = 4000;

// A mutex is FREE, or else names its owner, with AWAITED added while some thread may sleep on it.
const FREE: i32 = 0;
const AWAITED: i32 = 1;
declare const owner: i32;

// JavaScript does the sleeping. On Node 20, baseline code can lose the local that holds the address across
// `memory.atomic.wait32`, and then "locks" address 0.
declare function sleep(mutex: usize, state: i32): void;
export declare function wake(mutex: usize): void;

export function mutexOf(locks: usize, address: usize): usize {
  return locks + (((address >> STRIPE_SHIFT) & (STRIPES - 1)) << LINE_SHIFT);
}

export function lock(mutex: usize): void {
  if (atomic.cmpxchg<i32>(mutex, FREE, owner) != FREE) contend(mutex);
}

export function unlock(mutex: usize): void {
  if (atomic.xchg<i32>(mutex, FREE) & AWAITED) wake(mutex);
}

/** Takes the stripes of the bytes from `low` to `last` inclusive. All threads take them in one order. */
export function lockRange(locks: usize, low: usize, last: usize): void {
  for (let set = stripesOf(low, last); set != 0; set &= set - 1) lock(locks + (ctz(set) << LINE_SHIFT));
}

export function unlockRange(locks: usize, low: usize, last: usize): void {
  for (let set = stripesOf(low, last); set != 0; set &= set - 1) unlock(locks + (ctz(set) << LINE_SHIFT));
}

function stripesOf(low: usize, last: usize): u32 {
  const first = (<u32>low) >> STRIPE_SHIFT;
  const count = min<u32>(((<u32>last) >> STRIPE_SHIFT) - first + 1, STRIPES);
  const run: u32 = (((<u32>1) << count) - 1) << (first & (STRIPES - 1));
  return (run | (run >> STRIPES)) & ((1 << STRIPES) - 1);
}

function contend(mutex: usize): void {
  for (let spin = 0; spin < SPINS; spin++) {
    if (atomic.load<i32>(mutex) == FREE && atomic.cmpxchg<i32>(mutex, FREE, owner) == FREE) return;
  }
  while (true) {
    const seen = atomic.cmpxchg<i32>(mutex, FREE, owner | AWAITED);
    if (seen == FREE) return;
    if (atomic.cmpxchg<i32>(mutex, seen, seen | AWAITED) == seen) sleep(mutex, seen | AWAITED);
  }
}
