import type { TypeCode } from "../../../transport/memory/types.js";
import type { TypeDefinition } from "../../datatypes/definition.js";
import { TypeSignature } from "../../datatypes/type-signature.js";
import { Combiner, ErrorClass, TypeHandle } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { HandleKind, Handles, MpiObject } from "../base/objects.js";

/** The standard's groups of predefined types, which say what operators a type has. */
export const enum TypeGroup {
  None = 0,
  Integer = 1,
  Real = 2,
  Logical = 4,
  Complex = 8,
  Byte = 16,
  Pair = 32,
}

/** The arguments of a type's constructor, as MPI_Type_get_contents gives them. */
export interface TypeContents {
  readonly combiner: Combiner;
  readonly integers: readonly number[];
  readonly addresses: readonly number[];
  readonly types: readonly MpiDatatype[];
}

/** The stamp of bytes that match any type, and of no data. That of one element type is its code plus 1. */
export const ANY_STAMP = 0;
/** The stamps from this one on are hashes of mixed types. */
export const MIXED_STAMP = 32;

const NAMED: TypeContents = { combiner: Combiner.COMBINER_NAMED, integers: [], addresses: [], types: [] };

export const datatypes = new Handles<MpiDatatype>(
  HandleKind.Datatype,
  "datatype",
  ErrorClass.ERR_TYPE,
  TypeHandle.DATATYPE_NULL,
  "MPI_DATATYPE_NULL",
);

export class MpiDatatype extends MpiObject {
  committed = false;
  readonly size: number;
  readonly extent: number;
  /** Whether it has MPI_BYTE or MPI_PACKED in it, and so matches any type. */
  untyped: boolean;
  /** The predefined type that all its elements have; null if they differ, or there are none. */
  basic: MpiDatatype | null;
  /** These three are of a predefined type. A `quad` has numbers of 16 bytes, and its `code` is only their carrier. */
  group = TypeGroup.None;
  code: TypeCode;
  quad = false;
  /** Whether MPI_LB, MPI_UB or a resizing has fixed each of its bounds. */
  fixed: readonly [lower: boolean, upper: boolean] = [false, false];
  private latestBytes = -1;
  private latestStamp = ANY_STAMP;

  constructor(
    readonly definition: TypeDefinition,
    readonly contents = NAMED,
  ) {
    super();
    this.size = definition.size;
    this.extent = definition.extent;
    this.code = definition.signature.unit;
    const parts = contents.types.filter((type) => type.size > 0);
    this.untyped = parts.some((type) => type.untyped);
    this.basic = parts.length > 0 && parts.every((type) => type.basic === parts[0].basic) ? parts[0].basic : null;
  }

  /** Whether the program did not make it, and cannot free it. */
  get predefined(): boolean {
    return this.contents.types.length === 0 && this.contents.combiner !== Combiner.COMBINER_STRUCT;
  }

  /** The signature of the first `bytes` of a row of items; null if they end inside an element. */
  signatureOf(bytes: number): TypeSignature | null {
    return bytes === 0 ? TypeSignature.empty : this.size === 0 ? null : prefixOf(this.definition, bytes);
  }

  /** The stamp of the first `bytes` of a row of items. Equal signatures have equal stamps. */
  stampOf(bytes: number): number {
    if (this.untyped || bytes === 0) return ANY_STAMP;
    if (!this.definition.signature.mixed) return this.code + 1;
    if (bytes !== this.latestBytes) {
      const { mixed, unit, hash } = this.signatureOf(bytes) ?? { mixed: true, unit: 0, hash: 0n };
      this.latestStamp = mixed ? MIXED_STAMP + Number(hash % 2n ** 30n) : unit + 1;
      this.latestBytes = bytes;
    }
    return this.latestStamp;
  }

  protected describeUnnamed(): string {
    const kind = Combiner[this.contents.combiner].replace("COMBINER_", "").toLowerCase();
    const parts = [...new Set(this.contents.types.map((type) => type.basic?.describe() ?? "mixed types"))];
    return parts.length === 0 ? `<${kind}>` : `<${kind} of ${parts.slice(0, 4).join(", ")}>`;
  }
}

/** For a type that is to describe data. */
export function committedType(handle: number): MpiDatatype {
  const type = datatypes.get(handle);
  if (!type.committed) failWith(ErrorClass.ERR_TYPE, `${type.describe()} has not been committed: call MPI_Type_commit`);
  return type;
}

function prefixOf({ size, signature, structure }: TypeDefinition, bytes: number): TypeSignature | null {
  const whole = signature.repeat(Math.floor(bytes / size));
  let rest = bytes % size;
  if (rest === 0) return whole;
  if (structure.kind === "real" || structure.kind === "complex") return null;
  const parts =
    structure.kind === "copies"
      ? [{ type: structure.type, bytes: size }]
      : structure.fields.map(({ type }) => ({ type, bytes: type.size }));
  let prefix = whole;
  for (const part of parts) {
    const taken = Math.min(rest, part.bytes);
    const next = taken === 0 ? TypeSignature.empty : prefixOf(part.type, taken);
    if (next === null) return null;
    prefix = prefix.concat(next);
    rest -= taken;
  }
  return prefix;
}
