import { roundUp } from "../../transport/shm/process-memory.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { shift, union, type Bounds } from "./bounds.js";
import type { Datatype, Definition, Field } from "./datatype.js";
import { joined } from "./type-map.js";
import { TypeSignature } from "./type-signature.js";

/** `natural` says that the runtime has placed the fields, so that the gaps between them are padding. */
export function defineStruct(fields: readonly Field[], natural: boolean): Definition {
  const filled = fields.filter(({ type }) => type.size > 0);
  const offsets = fields.map(({ offset }) => offset);
  const alignment = fields.reduce((most, { type }) => Math.max(most, type.definition.alignment), 1);
  const [low, high] = boundsOf(fields);
  const explicit = setsBounds(fields, low, high);
  const fullName = `struct { ${fields.map(({ name, type }) => `${name}: ${type.describe()}`).join(", ")} }`;
  const name = fullName.length > 120 ? `${fullName.slice(0, 114)} ... }` : fullName;
  return {
    name,
    key: `struct ${JSON.stringify(fields.map(({ name, offset, type }) => [name, offset, type.fingerprint]))}`,
    size: filled.reduce((sum, { type }) => sum + type.size, 0),
    signature: filled.reduce((signature, { type }) => signature.concat(type.signature), TypeSignature.empty),
    alignment,
    bounds: [low, explicit ? high : low + roundUp(high - low, alignment)],
    explicit,
    trueBounds: union(filled.map(({ type, offset }) => shift(type.definition.trueBounds, offset))),
    dense: natural && fields.every(({ type }) => type.definition.dense),
    fields,
    makeTypeMap: () => joined(offsets, (k) => fields[k].type.typeMap),
    read(from) {
      const record: Record<string, unknown> = {};
      for (const { name, type } of fields) record[name] = type.definition.read(from);
      return record;
    },
    write(to, record) {
      if (typeof record !== "object" || record === null) {
        fail("INVALID_ARGUMENT", `${name} takes an object, not ${show(record)}`);
      }
      for (const { name, type } of fields) {
        const value = (record as Record<string, unknown>)[name];
        if (value === undefined) fail("INVALID_ARGUMENT", `the record lacks its field ${show(name)}`);
        type.definition.write(to, value);
      }
    },
  };
}

function boundsOf(fields: readonly Field[]): Bounds {
  return union(fields.map(({ type, offset }) => shift(type.definition.bounds, offset)));
}

/**
 * Whether the fields with explicit bounds span the whole struct. Where they do not, Open MPI leaves the others outside
 * the item, so that items overlap; MPICH keeps them inside, and so does this.
 */
function setsBounds(fields: readonly Field[], low: number, high: number): boolean {
  const bounded = fields.filter(({ type }) => type.definition.explicit);
  const bounds = boundsOf(bounded);
  return bounded.length > 0 && bounds[0] === low && bounds[1] === high;
}

/** Places fields as C does: in order, each at the next multiple of its alignment. */
export function naturalOffsets(types: readonly Datatype[]): number[] {
  if (types.slice(0, -1).some((type) => type.extent < 0)) {
    fail("INVALID_ARGUMENT", "no field has a natural place after one with a negative extent; give the offsets");
  }
  let end = 0;
  return types.map((type) => {
    const start = roundUp(end, type.definition.alignment);
    end = start + type.extent;
    return start - type.lowerBound;
  });
}
