import { OpCode, TypeCode } from "./codes";
import { fail } from "./job";

/** The ABI's code for a number type. */
export function typeOf<T>(): i32 {
  if (!isInteger<T>() && !isFloat<T>()) ERROR("Elements must be numbers.");
  if (isFloat<T>()) return sizeof<T>() == 4 ? TypeCode.F32 : TypeCode.F64;
  return 2 * <i32>alignof<T>() + i32(!isSigned<T>());
}

export function sizeOfType(type: i32): i32 {
  return type < TypeCode.F32 ? 1 << (type >> 1) : type == TypeCode.F32 ? 4 : 8;
}

/** Stands for a plain put where an operator may be given. */
export const NO_OP: i32 = OpCode.Replace;

export function opCode(op: string): i32 {
  if (op == "sum") return OpCode.Sum;
  if (op == "prod") return OpCode.Prod;
  if (op == "min") return OpCode.Min;
  if (op == "max") return OpCode.Max;
  if (op == "and") return OpCode.And;
  if (op == "or") return OpCode.Or;
  if (op == "xor") return OpCode.Xor;
  fail(`"${op}" is not an operator: use sum, prod, min, max, and, or or xor (INVALID_ARGUMENT)`);
  return NO_OP;
}

/** Room for three scalars on their way to or from the runtime. */
export const CELL: usize = memory.data(24, 8);

/** The address of the elements of an Array, a StaticArray, a typed array or a View. */
export function dataOf<A>(array: A): usize {
  // @ts-expect-error: all the others have the field
  return isDefined(array.dataStart) ? array.dataStart : changetype<usize>(array);
}
