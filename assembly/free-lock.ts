// The two steps of a lock that nobody else wants. Each gives false, and changes nothing, in any other case.
// transport/shm/lock-state.ts has all the rules.

import { Claim, LockWord } from "./lock-words";
import { lock, mutexOf, unlock } from "./locks";

export function takeFreeLock(locks: usize, state: usize, image: i32): bool {
  return change(locks, state, image, 1);
}

export function releaseFreely(locks: usize, state: usize, image: i32): bool {
  return change(locks, state, image, 0);
}

/** `held` is how many hold the lock afterwards. */
function change(locks: usize, state: usize, image: i32, held: i32): bool {
  const mutex = mutexOf(locks, state);
  const claim = state + 4 * usize(LockWord.Images + image);
  inline.always(lock(mutex));
  const others =
    load<i32>(state + 4 * LockWord.Waiters) |
    load<i32>(state + 4 * LockWord.Heir) |
    load<i32>(state + 4 * LockWord.Orphaned) |
    load<i32>(state + 4 * LockWord.Stepping);
  const may =
    others == 0 && (held ? load<i32>(state + 4 * LockWord.Holders) == 0 : load<i32>(claim) == Claim.HoldsExclusive);
  if (may) {
    store<i32>(state + 4 * LockWord.Stepping, 1);
    store<i32>(claim, held ? Claim.HoldsExclusive : Claim.Idle);
    store<i32>(state + 4 * LockWord.Holders, held);
    store<i32>(state + 4 * LockWord.Exclusive, held);
    store<i32>(state + 4 * LockWord.Stepping, 0);
  }
  inline.always(unlock(mutex));
  return may;
}
