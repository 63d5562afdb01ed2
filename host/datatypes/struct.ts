import { roundUp } from "../../transport/shm/process-memory.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import type { ItemType } from "./basic.js";
import { Datatype, shift, union, type Bounds, type Packed } from "./datatype.js";
import { joined, type TypeMap } from "./type-map.js";
import { TypeSignature } from "./type-signature.js";

export type Fields = Readonly<Record<string, ItemType>>;

/** @internal */
export interface Member {
  readonly name: string;
  readonly type: Datatype;
  readonly offset: number;
}

/** What `struct` makes: a record. Its value is an object with a property for each field. */
export class Struct<F extends Fields> extends Datatype {
  readonly kind = "struct";
  /** For the type checker alone. */
  declare readonly of?: F;
  /** Where each field lies, in bytes. */
  readonly offsets: { readonly [Name in keyof F]: number };
  /** @internal */
  readonly members: readonly Member[];

  /** @internal `natural` says that the runtime has placed the members, so that the gaps between them are padding. */
  constructor(members: readonly Member[], natural: boolean) {
    const filled = members.filter(({ type }) => type.size > 0);
    const alignment = members.reduce((most, { type }) => Math.max(most, type.measure.alignment), 1);
    const [low, high] = roomOf(members);
    const explicit = setsBounds(members, low, high);
    const name = `struct { ${members.map((member) => `${member.name}: ${member.type.describe()}`).join(", ")} }`;
    super({
      name: name.length > 120 ? `${name.slice(0, 114)} ... }` : name,
      definition: `struct ${JSON.stringify(members.map(({ name, offset, type }) => [name, offset, type.fingerprint]))}`,
      size: filled.reduce((sum, { type }) => sum + type.size, 0),
      signature: filled.reduce((signature, { type }) => signature.concat(type.measure.signature), TypeSignature.empty),
      alignment,
      room: [low, explicit ? high : low + roundUp(high - low, alignment)],
      explicit,
      reach: union(filled.map(({ type, offset }) => shift(type.measure.reach, offset))),
      solid: natural && members.every(({ type }) => type.measure.solid),
    });
    this.members = members;
    const offsets = Object.fromEntries(members.map((member) => [member.name, member.offset]));
    this.offsets = Object.freeze(offsets) as typeof this.offsets;
  }

  /** @internal */
  read(from: Packed): unknown {
    const record: Record<string, unknown> = {};
    for (const { name, type } of this.members) record[name] = type.read(from);
    return record;
  }

  /** @internal */
  write(to: Packed, value: unknown): void {
    if (typeof value !== "object" || value === null) {
      fail("INVALID_ARGUMENT", `${this.describe()} takes an object, not ${show(value)}`);
    }
    for (const { name, type } of this.members) {
      const field = (value as Record<string, unknown>)[name];
      if (field === undefined) fail("INVALID_ARGUMENT", `the record lacks its field ${show(name)}`);
      type.write(to, field);
    }
  }

  /** @internal */
  protected makeTypeMap(): TypeMap {
    const { members } = this;
    return joined(
      members.length,
      (k) => members[k].type.typeMap,
      (k) => members[k].offset,
    );
  }
}

function roomOf(members: readonly Member[]): Bounds {
  return union(members.map(({ type, offset }) => shift(type.measure.room, offset)));
}

/**
 * Whether the members with explicit bounds span all the room. Where they do not, Open MPI leaves the others outside
 * the item, so that items overlap; MPICH keeps them inside, and so does this.
 */
function setsBounds(members: readonly Member[], low: number, high: number): boolean {
  const bounded = members.filter(({ type }) => type.measure.explicit);
  const room = roomOf(bounded);
  return bounded.length > 0 && room[0] === low && room[1] === high;
}

/** @internal Places fields as C does: in order, each at the next multiple of its alignment. */
export function naturalOffsets(types: readonly Datatype[]): number[] {
  if (types.slice(0, -1).some((type) => type.extent < 0)) {
    fail("INVALID_ARGUMENT", "no field has a natural place after one with a negative extent; give the offsets");
  }
  let end = 0;
  return types.map((type) => {
    const start = roundUp(end, type.measure.alignment);
    end = start + type.extent;
    return start - type.lowerBound;
  });
}
