import * as abi from "./coarray_v1";
import { AtomicOp } from "./codes";
import { Elements } from "./elements";
import { CELL, typeOf } from "./types";

/** One element of a 32- or 64-bit type. Updates return the old value. */
@final
export class Atomic<T> {
  constructor(
    private readonly owner: Elements,
    private readonly address: usize,
  ) {}

  load(): T {
    return this.apply(AtomicOp.Load, 0);
  }

  store(value: T): void {
    this.apply(AtomicOp.Exchange, value, 0);
  }

  add(value: T): T {
    return this.apply(AtomicOp.Add, value);
  }

  and(value: T): T {
    return this.apply(AtomicOp.And, value);
  }

  or(value: T): T {
    return this.apply(AtomicOp.Or, value);
  }

  xor(value: T): T {
    return this.apply(AtomicOp.Xor, value);
  }

  exchange(value: T): T {
    return this.apply(AtomicOp.Exchange, value);
  }

  compareExchange(expected: T, value: T): T {
    store<T>(CELL, expected, 8);
    return this.apply(AtomicOp.CompareExchange, value);
  }

  private apply(op: AtomicOp, value: T, old: usize = CELL + 16): T {
    this.owner.checkLive("atomic of");
    store<T>(CELL, value);
    abi.atomic(this.owner.image, this.address, typeOf<T>(), op, CELL, CELL + 8, old, 0);
    return load<T>(CELL, 16);
  }
}
