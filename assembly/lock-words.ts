// The state of a first-come, first-served lock, in 32-bit words. TypeScript imports these numbers too.

/**
 * `Heir` and `Orphaned` (the failed holder) are an image plus 1, until the heir has been told. `Stepping` is left set by
 * a thread that died during its step; the first three words are then counted again from the images' claims.
 */
export const enum LockWord {
  Exclusive,
  Holders,
  Waiters,
  Ticket,
  Failures,
  Heir,
  Orphaned,
  Stepping,
  Images = 8,
}

/** An image's word is Idle, a hold, or its ticket shifted over the two bits that say what it waits for. */
export const enum Claim {
  Idle,
  HoldsExclusive,
  WantsExclusive,
  WantsShared,
  HoldsShared = 5,
}
