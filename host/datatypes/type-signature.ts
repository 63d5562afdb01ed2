import { isComplex, SIZE, TypeCode } from "../../transport/memory/types.js";

const PRIME = 2n ** 61n - 1n;
const BASE = 0x1b873593cc9e2d51n;

const UNSIGNED: Record<number, TypeCode> = { 1: TypeCode.U8, 2: TypeCode.U16, 4: TypeCode.U32, 8: TypeCode.U64 };

/**
 * The types of a datatype's elements, in order: MPI's type signature. It is held as a polynomial hash, so that a
 * million records cost no more to compare than one, however the two sides group their elements.
 */
export class TypeSignature {
  private constructor(
    /** The number of elements. */
    readonly length: number,
    /** What the elements move as: their type if they have just one, and otherwise units that divide them all. */
    readonly unit: TypeCode,
    readonly mixed: boolean,
    readonly hash: bigint,
    private readonly power: bigint,
  ) {}

  static readonly empty = new TypeSignature(0, TypeCode.U8, false, 0n, 1n);

  static of(type: TypeCode): TypeSignature {
    return new TypeSignature(1, type, false, BigInt(type + 1), BASE);
  }

  /** Whether a plain section could hold the elements. */
  get real(): boolean {
    return !this.mixed && !isComplex(this.unit);
  }

  concat(next: TypeSignature): TypeSignature {
    if (this.length === 0 || next.length === 0) return this.length === 0 ? next : this;
    const mixed = this.mixed || next.mixed || this.unit !== next.unit;
    const unit = mixed ? UNSIGNED[Math.min(8, SIZE[this.unit], SIZE[next.unit])] : this.unit;
    const hash = (this.hash * next.power + next.hash) % PRIME;
    return new TypeSignature(this.length + next.length, unit, mixed, hash, (this.power * next.power) % PRIME);
  }

  repeat(count: number): TypeSignature {
    if (count <= 1) return count === 1 ? this : new TypeSignature(0, this.unit, false, 0n, 1n);
    const half = this.repeat(Math.floor(count / 2));
    return count % 2 === 0 ? half.concat(half) : half.concat(half).concat(this);
  }

  equals(other: TypeSignature): boolean {
    return this.length === other.length && this.hash === other.hash;
  }
}
