// The layout of the table from which guest-memory.ts translates addresses, and that holds the plans. TypeScript imports these numbers too.

/** Byte offsets in the table, which only its own image uses. */
export const enum AliasTable {
  /** Room for an atomic's operands, and the word of a fence. */
  Operands = 0,
  Fence = 16,
  /** By type and then operator, a byte that says whether there is such an atomic. */
  Atomics = 32,
  Plans = 128,
  /** A row for each image of the job. */
  Rows = 24704,
}

/** What JavaScript has found out in one call, so that Wasm can make the next that has the same arguments. */
export const enum Plan {
  /** The key: a `PlanKind`, or 0 for none, and four arguments. */
  Kind = 0,
  Arguments = 4,
  /** Of a team's cell, or of a lock's state. */
  Address = 20,
  /** The signature of a collective. */
  Low = 24,
  High = 28,
  /** Of an operand, in bytes. */
  Length = 32,
  Op = 36,
  Type = 40,
  /** What a message carries to tell its type. */
  Stamp = 44,
  /** A double. */
  Context = 48,
  /** The start of the payload. */
  Header = 56,
  /** A datatype is a row of such units. */
  Unit = 80,
  Stride = 84,
  Bytes = 96,
  /** How many the table has. At most half are used. */
  Count = 256,
}

export const enum PlanKind {
  Team = 1,
  Barrier,
  Reduce,
  Broadcast,
  Lock,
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
