// The layout of the table from which guest-access.ts translates addresses. TypeScript imports these numbers too.

/** Byte offsets in the table, which only its own image uses. */
export const enum AliasTable {
  /** Room for an atomic's operands, and the word of a fence. */
  Operands = 0,
  Fence = 16,
  /** By type and then operator, a byte that says whether there is such an atomic. */
  Atomics = 32,
  /** A row for each image of the job. */
  Rows = 128,
}

export const enum AliasRow {
  /** The address of the image's stripe locks, or 0. */
  Locks = 0,
  /** Set if the image's memory cannot be mapped. */
  Far = 4,
  /** The ranges that may be accessed, the newest first. The last has no bytes. */
  Ranges = 16,
  Bytes = 512,
}

export const enum AliasRange {
  /** As the other image knows it. */
  Start = 0,
  Length = 4,
  /** Where the start lies in this image's memory. */
  Alias = 8,
  Bytes = 16,
}
