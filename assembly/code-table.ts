// The one table of element types and operators. It is both TypeScript and AssemblyScript, and scripts/write-codes.js
// copies it to coarray.h and the SDK. Compiled programs, traces and the wire hold these numbers, so they never change.

export const enum TypeCode {
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  I64,
  U64,
  F32,
  F64,
  C64,
  C128,
}

/** `Replace` is a plain store. `Keep` leaves the target alone, which makes a fetch an atomic read. */
export const enum OpCode {
  Replace,
  Sum,
  Prod,
  Min,
  Max,
  And,
  Or,
  Xor,
  Keep,
}

export const enum AtomicOp {
  Load,
  Exchange,
  Add,
  And,
  Or,
  Xor,
  CompareExchange,
}
