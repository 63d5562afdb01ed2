import * as abi from "./coarray_v1";
import { Elements } from "./elements";
import { CELL, typeOf } from "./types";

const enum Op {
  Load,
  Exchange,
  Add,
  And,
  Or,
  Xor,
  CompareExchange,
}

/** One element of a 32- or 64-bit type. Updates return the old value. */
@final
export class Atomic<T> {
  constructor(
    private readonly owner: Elements,
    private readonly address: usize,
  ) {}

  load(): T {
    return this.apply(Op.Load, 0);
  }

  store(value: T): void {
    this.apply(Op.Exchange, value, 0);
  }

  add(value: T): T {
    return this.apply(Op.Add, value);
  }

  and(value: T): T {
    return this.apply(Op.And, value);
  }

  or(value: T): T {
    return this.apply(Op.Or, value);
  }

  xor(value: T): T {
    return this.apply(Op.Xor, value);
  }

  exchange(value: T): T {
    return this.apply(Op.Exchange, value);
  }

  compareExchange(expected: T, value: T): T {
    store<T>(CELL, expected, 8);
    return this.apply(Op.CompareExchange, value);
  }

  private apply(op: Op, value: T, old: usize = CELL + 16): T {
    this.owner.checkLive("atomic of");
    store<T>(CELL, value);
    abi.atomic(this.owner.image, this.address, typeOf<T>(), op, CELL, CELL + 8, old, 0);
    return load<T>(CELL, 16);
  }
}
