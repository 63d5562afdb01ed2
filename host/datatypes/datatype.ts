// Datatypes as TypeScript programs hold them.

import type { Layout } from "../../transport/copy/layout.js";
import type { TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { show } from "../base/phrases.js";
import type { StridedArray, TypeDefinition } from "./definition.js";
import type { TypeSignature } from "./type-signature.js";

const byDefinition = new WeakMap<TypeDefinition, Datatype>();

/** Says where the elements of one item lie, and what types they have. It holds no data, and needs no freeing. */
export abstract class Datatype extends Handle {
  /** The bytes in an item's elements, which is what it takes when packed. */
  readonly size: number;
  /** The bytes from one item to the next, which can lie before it. */
  readonly extent: number;
  readonly lowerBound: number;
  /** @internal */
  readonly definition: TypeDefinition;
  /** @internal */
  readonly signature: TypeSignature;
  /** @internal What the elements move as. */
  readonly unit: TypeCode;
  /** @internal Whether an item is one real number. */
  plain = false;

  /** @internal */
  constructor(definition: TypeDefinition) {
    super();
    this.size = definition.size;
    this.extent = definition.extent;
    this.lowerBound = definition.bounds[0];
    this.definition = definition;
    this.signature = definition.signature;
    this.unit = definition.signature.unit;
    byDefinition.set(definition, this);
  }

  /** @internal */
  field(name: unknown): StridedArray<Datatype> {
    const { structure } = this.definition;
    const field = "fields" in structure ? structure.fields.find((field) => field.name === name) : undefined;
    if (field === undefined) fail("INVALID_ARGUMENT", `${this.describe()} has no field ${show(name)}`);
    const array = field.type.asArray(field.offset);
    return { ...array, type: byDefinition.get(array.type)! };
  }

  /** @internal */
  layout(counts: readonly number[], strides: readonly number[], padded: boolean): Layout {
    return this.definition.layout(counts, strides, padded);
  }

  /** @internal */
  describe(): string {
    return this.definition.name;
  }

  /** @internal */
  override summarise(): object {
    return { name: this.describe(), fingerprint: this.definition.fingerprint };
  }
}

/** What a constructor makes, out of the type or the fields `Of`. */
export class Derived<Kind extends string, Of> extends Datatype {
  readonly kind: Kind;
  /** For the type checker alone. */
  declare readonly of?: Of;

  /** @internal */
  constructor(kind: Kind, definition: TypeDefinition) {
    super(definition);
    this.kind = kind;
  }
}
