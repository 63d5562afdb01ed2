import { TypeCode } from "./code-table";

export { AtomicOp, OpCode as Op, TypeCode as Type } from "./code-table";

export function sizeOf(type: TypeCode): usize {
  // One hexadecimal digit for each type, from the right: the logarithm of its size.
  const logarithms: u64 = 0x433233221100;
  return 1 << usize((logarithms >> (u64(type) << 2)) & 15);
}
