import { AtomicOp, isBigInt, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { begin, fail } from "../base/call.js";
import { checkScalar, TYPE_NAMES, type Scalar, type Type } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { checkAborted } from "../rma/abort.js";
import { atomic, checkAtomic } from "../rma/element.js";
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
    checkAtomic(AtomicOp.Load, code);
    if ((target.segment.address + offset) % size !== 0)
      fail("INVALID_ARGUMENT", `the element is not aligned to ${size} bytes`);
  }

  load(): Scalar<T> {
    const zero = isBigInt(this.code) ? 0n : 0;
    return this.apply("atomic load from", AtomicOp.Load, zero, zero, arguments[0]);
  }

  store(value: Scalar<T>): void {
    this.apply("atomic store to", AtomicOp.Exchange, value, value, arguments[1]);
  }

  /** For floats too. */
  add(value: Scalar<T>): Scalar<T> {
    return this.apply("atomic add to", AtomicOp.Add, value, value, arguments[1]);
  }

  and(value: Scalar<T>): Scalar<T> {
    return this.apply("atomic and on", AtomicOp.And, value, value, arguments[1]);
  }

  or(value: Scalar<T>): Scalar<T> {
    return this.apply("atomic or on", AtomicOp.Or, value, value, arguments[1]);
  }

  xor(value: Scalar<T>): Scalar<T> {
    return this.apply("atomic xor on", AtomicOp.Xor, value, value, arguments[1]);
  }

  exchange(value: Scalar<T>): Scalar<T> {
    return this.apply("atomic exchange on", AtomicOp.Exchange, value, value, arguments[1]);
  }

  /** Stores `value` if the element has the bits of `expected`. */
  compareExchange(expected: Scalar<T>, value: Scalar<T>): Scalar<T> {
    return this.apply("compareExchange on", AtomicOp.CompareExchange, value, expected, arguments[2]);
  }

  /** @internal */
  describe(): string {
    return this.target.describe();
  }

  /** @internal */
  override display(): string {
    return `an atomic ${TYPE_NAMES[this.code]} of ${this.describe()}`;
  }

  private checkRare(op: AtomicOp, expected: unknown): void {
    if (op === AtomicOp.CompareExchange) checkAborted();
    checkAtomic(op, this.code);
    checkScalar(expected, this.code);
  }

  private apply(verb: string, op: AtomicOp, value: unknown, expected: unknown, extra: unknown): Scalar<T> {
    const { target, code, offset } = this;
    begin(verb, this, extra);
    if (op === AtomicOp.Load) checkAborted();
    else if (op > AtomicOp.Add) this.checkRare(op, expected);
    return atomic(target, op, code, offset, checkScalar(value, code), expected as Scalar<T>) as Scalar<T>;
  }
}
