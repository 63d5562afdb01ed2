// The steps of a lock for which nobody waits. Each gives false, and changes nothing, in any other case.
// transport/shm/lock-state.ts has all the rules.

import { Claim, LockWord } from "./lock-words";
import { lock, mutexOf, unlock } from "./locks";

export function takeFreeLock(locks: usize, state: usize, image: i32): bool {
  return change(locks, state, image, Claim.HoldsExclusive);
}

export function takeSharedLock(locks: usize, state: usize, image: i32): bool {
  return change(locks, state, image, Claim.HoldsShared);
}

export function releaseFreely(locks: usize, state: usize, image: i32): bool {
  return change(locks, state, image, Claim.Idle);
}

/** `next` is the claim of `image` afterwards. */
function change(locks: usize, state: usize, image: i32, next: Claim): bool {
  const mutex = mutexOf(locks, state);
  const claim = state + 4 * usize(LockWord.Images + image);
  inline.always(lock(mutex));
  const others =
    load<i32>(state + 4 * LockWord.Waiters) |
    load<i32>(state + 4 * LockWord.Heir) |
    load<i32>(state + 4 * LockWord.Orphaned) |
    load<i32>(state + 4 * LockWord.Stepping);
  const holders = load<i32>(state + 4 * LockWord.Holders);
  const obstacles = next == Claim.HoldsShared ? load<i32>(state + 4 * LockWord.Exclusive) | load<i32>(claim) : holders;
  const holds = load<i32>(claim) == Claim.HoldsExclusive || load<i32>(claim) == Claim.HoldsShared;
  const may = others == 0 && (next == Claim.Idle ? holds : obstacles == 0);
  if (may) {
    store<i32>(state + 4 * LockWord.Stepping, 1);
    store<i32>(claim, next);
    store<i32>(state + 4 * LockWord.Holders, next == Claim.Idle ? holders - 1 : holders + 1);
    store<i32>(state + 4 * LockWord.Exclusive, i32(next == Claim.HoldsExclusive));
    store<i32>(state + 4 * LockWord.Stepping, 0);
  }
  inline.always(unlock(mutex));
  return may;
}
