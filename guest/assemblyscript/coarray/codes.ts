// Written by scripts/write-codes.js, from assembly/code-table.ts.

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
