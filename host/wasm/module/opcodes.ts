// The codes of the instructions and types that the rewriters of modules look for, and write.

/** Arithmetic, comparisons, `Load`, `Store` and `Const` are those of `i32`, and unsigned where it matters. */
export const enum Opcode {
  Unreachable,
  Block = 0x02,
  If = 0x04,
  Else,
  End = 0x0b,
  BranchIf = 0x0d,
  Return = 0x0f,
  Call,
  CallIndirect,
  Drop = 0x1a,
  LocalGet = 0x20,
  LocalSet,
  LocalTee,
  GlobalGet,
  GlobalSet,
  /** The loads of the other types and sizes follow, and then their stores. */
  Load = 0x28,
  Store = 0x36,
  LastStore = 0x3e,
  MemorySize,
  MemoryGrow,
  Const,
  I64Const,
  F32Const,
  F64Const,
  Equal = 0x46,
  Unequal,
  Less = 0x49,
  Greater = 0x4b,
  LessOrEqual = 0x4d,
  Add = 0x6a,
  Subtract,
  Multiply,
  Divide = 0x6e,
  Or = 0x72,
  ShiftLeft = 0x74,
  WrapI64 = 0xa7,
  ExtendSignedToI64 = 0xac,
  // Prefixes, which a second code follows.
  Collected = 0xfb,
  Bulk,
  Vector,
  Atomic,
}

/** After `Opcode.Bulk`. */
export const enum BulkOpcode {
  Copy = 10,
  Fill,
}

export const enum ValueType {
  /** Of a block that gives no value. */
  Void = 0x40,
  V128 = 0x7b,
  F64,
  F32,
  I64,
  I32,
}
