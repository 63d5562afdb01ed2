// The same numbers as in transport/types.ts.

export const enum Type {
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

export const enum Op {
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

export function sizeOf(type: Type): usize {
  // One hexadecimal digit for each type, from the right: the logarithm of its size.
  const logarithms: u64 = 0x433233221100;
  return 1 << usize((logarithms >> (u64(type) << 2)) & 15);
}
