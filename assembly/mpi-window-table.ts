// What mpi-windows.ts knows of MPI's windows and datatypes. JavaScript fills it, and imports these numbers too.

/** Byte offsets in the table, which only its own rank uses. */
export const enum WindowTable {
  /** By handle, from `FIRST_OPERATOR` on: a byte with the operator's code. */
  Operators = 0,
  /** A `TypeEntry` for each handle from `FIRST_TYPE` on. */
  Types = 64,
  /** By the low bits of a window's handle: that handle, and the address of its `WindowState`. */
  Windows = 64 + 256 * 8,
  /** `PLANS` of `RowPlan`, by a hash of their arguments. */
  Plans = 64 + 256 * 8 + 1024 * 8,
  Bytes = 64 + 256 * 8 + 1024 * 8 + 32 * 80,
}

export const FIRST_OPERATOR = 0x20;
export const OPERATORS = 32;
export const FIRST_TYPE = 0x200;
export const TYPES = 256;
export const WINDOWS = 1024;
export const PLANS = 32;

/** A predefined type that has no gaps. */
export const enum TypeEntry {
  /** A byte each. The size is 0 until a call has used the type. */
  Size = 0,
  Code = 1,
  /** Set if MPI_Compare_and_swap takes it. */
  Swaps = 2,
  /** A bit for each operator that the kernels may apply to it. */
  Operators = 4,
  Bytes = 8,
}

/** How the two sides of a put or a get pair up, as rows of elements. */
export const enum RowPlan {
  /** The arguments that it is for. The count is 0 if there is no plan. */
  Count = 0,
  Type = 4,
  TargetCount = 8,
  TargetType = 12,
  /** Of an element. */
  Size = 16,
  Rows = 20,
  Columns = 24,
  /** A `PlanSide` each. */
  Origin = 28,
  Target = 48,
  Bytes = 80,
}

export const enum PlanSide {
  /** Of its lowest byte, from the buffer or the displacement. It is signed. */
  Low = 0,
  /** From that byte to the end, and to the first element. */
  Span = 4,
  First = 8,
  /** From row to row, and within one. */
  Pitch = 12,
  Stride = 16,
}

export const enum WindowState {
  Ranks = 0,
  /** Set during an epoch of MPI_Win_lock or MPI_Win_lock_all. */
  Passive = 4,
  /** Set if some rank is out of reach. */
  Far = 8,
  /** Set while no epoch is open. */
  Idle = 12,
  /** The address of the state of MPI_Win_lock's lock, on every rank. */
  Lock = 16,
  /** The rank, plus 1, on which Wasm has opened an epoch that JavaScript has yet to hear of; or 0. */
  Locked = 20,
  /** Set if that epoch holds no lock. */
  Unchecked = 24,
  /** A `RankRow` for each rank. */
  Rows = 32,
}

/** A rank's part of a window. In a dynamic window, it is the attached region that was used last. */
export const enum RankRow {
  /** Set while an epoch gives access. */
  Open = 0,
  /** The image in whose memory the part lies, and where. */
  Image = 4,
  Address = 8,
  Size = 12,
  DispUnit = 16,
  /** The displacement of its first byte. */
  Start = 20,
  /** The rank sets this when it detaches memory, if this rank has read the list of its regions. */
  Stale = 24,
  /** The rank sets this when it reads the list of this rank's regions. */
  Reader = 28,
  /** The rank's own image. */
  Member = 32,
  Bytes = 40,
}
