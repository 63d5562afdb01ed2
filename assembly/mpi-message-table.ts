// The requests that mpi-messages.ts has started, and the plans that MPI has beside the ABI's. JavaScript imports these
// numbers too.

/** Byte offsets in the table, which only its own rank uses. */
export const enum RequestTable {
  /** How many entries are in use. The first has the handle `Base`, and the others follow. */
  Count = 0,
  Base = 4,
  /** No handle may reach this. */
  Limit = 8,
  /** No entry before this one is a receive that still waits. */
  Oldest = 12,
  /** How many entries the program has yet to complete. */
  Live = 16,
  Entries = 64,
  /** A `RankList` for each of some communicators. */
  Lists = 64 + 256 * 64,
  Bytes = 64 + 256 * 64 + 32 * 512,
}

export const MOST_ENTRIES = 256;
export const MOST_LISTS = 32;

/** A byte for each: at most 256 images have their ports mapped. */
export const enum RankList {
  ImageOfRank = 0,
  RankOfImage = 256,
  Bytes = 512,
}

export const enum Entry {
  State = 0,
  /** The arguments of a receive. */
  Buffer = 4,
  Count = 8,
  Type = 12,
  Communicator = 16,
  /** As the matcher has them. Once a message has come, they are its sender's rank, its tag and its bytes. */
  From = 20,
  Tag = 24,
  Length = 28,
  /** A double. */
  Context = 32,
  /** As in the plans of its datatype and its communicator. */
  Stamp = 40,
  Unit = 44,
  Stride = 48,
  List = 52,
  Bytes = 64,
}

export const enum EntryState {
  Completed,
  Posted,
  Received,
  Sent,
}

/** These follow the ABI's kinds of plan. A reduction's kind has its root, plus 1, above eight bits. */
export const enum MpiPlan {
  Communicator = 16,
  Datatype,
  Barrier,
  Broadcast,
  Reduce,
  Allgather,
  Alltoall,
}

/** Byte offsets in an MPI_Status: three public words, and then the runtime's own. `Length` has 64 bits. */
export const enum StatusField {
  Source = 0,
  Tag = 4,
  Error = 8,
  Cancelled = 12,
  Length = 16,
  Bytes = 32,
}
