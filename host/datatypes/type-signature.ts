import { isComplex, SIZE, TypeCode } from "../../transport/memory/types.js";

const PRIME = 2n ** 61n - 1n;
const BASE = 0x1b873593cc9e2d51n;

const UNSIGNED: Record<number, TypeCode> = { 1: TypeCode.U8, 2: TypeCode.U16, 4: TypeCode.U32, 8: TypeCode.U64 };

/** A sequence's polynomial hash, and the base to the power of its length. */
type Digest = readonly [hash: bigint, power: bigint];

function joinDigests(first: Digest, next: Digest): Digest {
  return [(first[0] * next[1] + next[0]) % PRIME, (first[1] * next[1]) % PRIME];
}

function repeatDigest(digest: Digest, count: number): Digest {
  if (count <= 1) return count === 1 ? digest : [0n, 1n];
  const half = repeatDigest(digest, Math.floor(count / 2));
  const even = joinDigests(half, half);
  return count % 2 === 0 ? even : joinDigests(even, digest);
}

/**
 * The types of a datatype's elements, in order: MPI's type signature. Mixed types are held as a polynomial hash, so that
 * a million records cost no more to compare than one, however the two sides group their elements.
 */
export class TypeSignature {
  private constructor(
    /** The number of elements. */
    readonly length: number,
    /** What the elements move as: their type if they have just one, and otherwise units that divide them all. */
    readonly unit: TypeCode,
    readonly mixed: boolean,
    /** Elements of one type seldom need it. */
    private knownDigest: Digest | null = null,
  ) {}

  static readonly empty = new TypeSignature(0, TypeCode.U8, false);

  static of(type: TypeCode): TypeSignature {
    return new TypeSignature(1, type, false);
  }

  /** Whether a plain section could hold the elements. */
  get real(): boolean {
    return !this.mixed && !isComplex(this.unit);
  }

  get hash(): bigint {
    return this.digest[0];
  }

  concat(next: TypeSignature): TypeSignature {
    if (this.length === 0 || next.length === 0) return this.length === 0 ? next : this;
    const length = this.length + next.length;
    if (!this.mixed && !next.mixed && this.unit === next.unit) return new TypeSignature(length, this.unit, false);
    const unit = UNSIGNED[Math.min(8, SIZE[this.unit], SIZE[next.unit])];
    return new TypeSignature(length, unit, true, joinDigests(this.digest, next.digest));
  }

  repeat(count: number): TypeSignature {
    if (count === 1) return this;
    const mixed = this.mixed && count > 0;
    return new TypeSignature(count * this.length, this.unit, mixed, mixed ? repeatDigest(this.digest, count) : null);
  }

  equals(other: TypeSignature): boolean {
    if (this.length !== other.length) return false;
    return this.mixed || other.mixed ? this.hash === other.hash : this.length === 0 || this.unit === other.unit;
  }

  private get digest(): Digest {
    return (this.knownDigest ??= repeatDigest([BigInt(this.unit + 1), BASE], this.length));
  }
}
