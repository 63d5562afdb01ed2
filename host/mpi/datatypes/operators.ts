// Reduction operators: the predefined ones, and the program's own.

import { isBigInt, OpCode, SIZE, type TypeCode } from "../../../transport/memory/types.js";
import { reentrant } from "../../base/call.js";
import { self } from "../../rma/image.js";
import { ErrorClass, OpHandle } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { byReference, callbackAt, writeInt, type Callback } from "../base/memory.js";
import { HandleKind, Handles, type Procedures } from "../base/objects.js";
import { datatypes, TypeGroup, type MpiDatatype } from "./datatype.js";
import { itemsOf, Temporaries, type TypedBuffer } from "./items.js";

const NUMBERS = TypeGroup.Integer | TypeGroup.Real;
const BITS = TypeGroup.Integer | TypeGroup.Byte;
const TRUTHS = TypeGroup.Integer | TypeGroup.Logical;

/** A logical operator is its bitwise twin, on values that have been made 0 or 1. */
const PREDEFINED: readonly (readonly [OpHandle, groups: number, OpCode])[] = [
  [OpHandle.SUM, NUMBERS | TypeGroup.Complex, OpCode.Sum],
  [OpHandle.PROD, NUMBERS | TypeGroup.Complex, OpCode.Prod],
  [OpHandle.MIN, NUMBERS, OpCode.Min],
  [OpHandle.MAX, NUMBERS, OpCode.Max],
  [OpHandle.BAND, BITS, OpCode.And],
  [OpHandle.BOR, BITS, OpCode.Or],
  [OpHandle.BXOR, BITS, OpCode.Xor],
  [OpHandle.LAND, TRUTHS, OpCode.And],
  [OpHandle.LOR, TRUTHS, OpCode.Or],
  [OpHandle.LXOR, TRUTHS, OpCode.Xor],
  [OpHandle.MINLOC, TypeGroup.Pair, OpCode.Min],
  [OpHandle.MAXLOC, TypeGroup.Pair, OpCode.Max],
  [OpHandle.REPLACE, TypeGroup.None, OpCode.Replace],
  [OpHandle.NO_OP, TypeGroup.None, OpCode.Keep],
];

export const operators = new Handles<Operator>(
  HandleKind.Operator,
  "operator",
  ErrorClass.ERR_OP,
  OpHandle.OP_NULL,
  "MPI_OP_NULL",
);

/** The guest library's arithmetic on numbers of 16 bytes. */
let combineQuads: Callback | undefined;

export interface Operator {
  /** As in "MPI_SUM". */
  readonly name: string;
  /** The handle of a predefined operator, and 0 for the program's own. */
  readonly id: number;
  readonly commutative: boolean;
  /** Throws unless a reduction may apply it to this type. */
  check(type: MpiDatatype): void;
  /** The operator of the kernels that does the same to the type's `elements`, if there is one. */
  kernelFor(type: MpiDatatype): OpCode | undefined;
  /** right = left op right. The two have one count and type. */
  combine(left: TypedBuffer, right: TypedBuffer): void;
}

export class PredefinedOperator implements Operator {
  readonly name: string;
  readonly commutative = true;
  /** Whether it takes any value but 0 for true. */
  readonly logical: boolean;

  constructor(
    readonly id: OpHandle,
    private readonly groups: number,
    readonly code: OpCode,
  ) {
    this.name = `MPI_${OpHandle[id]}`;
    this.logical = groups === TRUTHS;
  }

  check(type: MpiDatatype): void {
    const { basic } = type;
    if (basic !== null ? (basic.group & this.groups) !== 0 : type.size === 0) return;
    if (this.groups === TypeGroup.None) failWith(ErrorClass.ERR_OP, `${this.name} is only for one-sided accumulates`);
    failWith(ErrorClass.ERR_OP, `${this.name} is not defined for ${type.describe()}`);
  }

  kernelFor({ basic }: MpiDatatype): OpCode | undefined {
    return this.logical || this.groups === TypeGroup.Pair || basic?.quad ? undefined : this.code;
  }

  combine(left: TypedBuffer, right: TypedBuffer): void {
    const type = right.datatype;
    if (right.bytes === 0) return;
    if (this.kernelFor(type) !== undefined) {
      return self.mover.combine(this.code, right.elements, 0, left.elements, 0, right.elements.layout.length);
    }
    const basic = type.basic!;
    const temporaries = new Temporaries();
    // What follows needs aligned arrays of a predefined type, and changes its left side too.
    const [from, into] = [left, right].map((items) => {
      const copy = temporaries.items(items.bytes / basic.size, basic);
      copy.copyFrom(items);
      return copy;
    });
    if (basic.quad) combineQuads!(from.base, into.base, into.count, basic.handle, this.id);
    else if (this.logical)
      self.mover.combine(this.code, toTruths(into).elements, 0, toTruths(from).elements, 0, into.count);
    else locate(this.code === OpCode.Min, from, into);
    right.copyFrom(into);
    temporaries.release();
  }
}

class UserOperator implements Operator {
  readonly name = "an operator of the program's";
  readonly id = 0;

  constructor(
    private readonly callback: Callback,
    readonly commutative: boolean,
  ) {}

  check(): void {}

  kernelFor(): undefined {
    return undefined;
  }

  combine(left: TypedBuffer, right: TypedBuffer): void {
    if (right.count === 0) return;
    byReference([right.count, right.datatype.handle], (count, type) =>
      this.callback(left.base, right.base, count, type),
    );
  }
}

/** An operator that a reduction may apply to `type`. */
export function operatorFor(handle: number, type: MpiDatatype): Operator {
  const operator = operators.get(handle);
  operator.check(type);
  return operator;
}

/** Makes every element 0 or 1. They are integers, aligned and without gaps. */
export function toTruths(items: TypedBuffer): TypedBuffer {
  const { code } = items.datatype;
  const array = self.memory.of(code);
  const one = isBigInt(code) ? 1n : 1;
  for (let k = items.address / SIZE[code], end = k + items.bytes / SIZE[code]; k < end; k++)
    if (array[k]) array[k] = one;
  return items;
}

/** MPI_MINLOC or MPI_MAXLOC. Of equal values, the lower place stays. */
function locate(least: boolean, from: TypedBuffer, into: TypedBuffer): void {
  const { definition, extent } = into.datatype;
  const { fields } = definition.structure as Extract<typeof definition.structure, { fields: unknown }>;
  const [value, place] = fields.map(({ type, offset }) => reader(type.signature.unit, offset));
  for (let k = 0, a = from.base, b = into.base; k < into.count; k++, a += extent, b += extent) {
    const better = least ? value(a) < value(b) : value(a) > value(b);
    if (better || (value(a) === value(b) && place(a) < place(b))) self.memory.bytes.copyWithin(b, a, a + extent);
  }
}

function reader(code: TypeCode, offset: number): (address: number) => number | bigint {
  const array = self.memory.of(code);
  return (address) => array[(address + offset) / SIZE[code]];
}

export function predefineOperators(): void {
  for (const [id, groups, code] of PREDEFINED) operators.predefine(id, new PredefinedOperator(id, groups, code));
}

export function setQuadCombiner(index: number): void {
  combineQuads = callbackAt(index, "the combiner of long doubles");
}

export const operatorProcedures: Procedures = {
  MPI_Op_create(callback, commutative, op) {
    operators.give(op, new UserOperator(callbackAt(callback, "the operator's function"), commutative !== 0));
  },
  MPI_Op_free(op) {
    operators.free(op);
  },
  MPI_Op_commutative(op, flag) {
    writeInt(flag, operators.get(op).commutative, "the flag");
  },
  MPI_Reduce_local(input, inout, count, type, op) {
    const operator = operatorFor(op, datatypes.get(type));
    const left = itemsOf(input, count, type, "the input buffer");
    const right = itemsOf(inout, count, type, "the buffer of the result");
    reentrant(() => operator.combine(left, right));
  },
};
