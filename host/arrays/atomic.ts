import { AtomicOp, isBigInt, isInteger, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { checkScalar, TYPE_NAMES, type Scalar, type Type } from "../base/elements.js";
import { begin, fail } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";

/**
 * One element of 32 or 64 bits. An update takes effect after this image's earlier puts, is atomic with accumulates
 * too, and returns the value that it found.
 */
export class Atomic<T extends Type> extends Handle {
  /** @internal */
  constructor(
    private readonly target: Target,
    private readonly code: TypeCode,
    private readonly offset: number,
  ) {
    super();
    const size = SIZE[code];
    if (size !== 4 && size !== 8)
      fail("INVALID_ARGUMENT", `atomics need 32 or 64 bits, which ${TYPE_NAMES[code]} has not`);
    if ((target.segment.address + offset) % size !== 0)
      fail("INVALID_ARGUMENT", `the element is not aligned to ${size} bytes`);
  }

  load(): Scalar<T> {
    begin("atomic load from", this);
    this.target.check();
    const zero = isBigInt(this.code) ? 0n : 0;
    return this.target.segment.atomic(AtomicOp.Load, this.code, this.offset, zero, zero) as Scalar<T>;
  }

  store(value: Scalar<T>): void {
    this.update("atomic store to", AtomicOp.Exchange, value, value);
  }

  /** For floats too. */
  add(value: Scalar<T>): Scalar<T> {
    return this.update("atomic add to", AtomicOp.Add, value, value);
  }

  and(value: Scalar<T>): Scalar<T> {
    return this.bitwise("atomic and on", AtomicOp.And, value);
  }

  or(value: Scalar<T>): Scalar<T> {
    return this.bitwise("atomic or on", AtomicOp.Or, value);
  }

  xor(value: Scalar<T>): Scalar<T> {
    return this.bitwise("atomic xor on", AtomicOp.Xor, value);
  }

  exchange(value: Scalar<T>): Scalar<T> {
    return this.update("atomic exchange on", AtomicOp.Exchange, value, value);
  }

  /** Stores `value` if the element has the bits of `expected`. */
  compareExchange(expected: Scalar<T>, value: Scalar<T>): Scalar<T> {
    begin("compareExchange on", this);
    return this.update("compareExchange on", AtomicOp.CompareExchange, value, checkScalar(expected, this.code));
  }

  /** @internal */
  describe(): string {
    return this.target.describe();
  }

  private bitwise(verb: string, op: AtomicOp, value: Scalar<T>): Scalar<T> {
    begin(verb, this);
    if (!isInteger(this.code)) fail("INVALID_ARGUMENT", `it is not defined for ${TYPE_NAMES[this.code]}`);
    return this.update(verb, op, value, value);
  }

  private update(verb: string, op: AtomicOp, value: Scalar<T>, expected: number | bigint): Scalar<T> {
    const { target, code } = this;
    begin(verb, this);
    target.check();
    checkScalar(value, code);
    self.endpoint.fence(target.image);
    return target.segment.atomic(op, code, this.offset, value, expected) as Scalar<T>;
  }
}
