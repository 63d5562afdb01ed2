// What the type checker knows of a datatype: the value of an item, and the section that each field makes.

import type { Complex, Scalar, Type } from "../base/elements.js";
import type { Section } from "../arrays/section.js";
import type { ComplexType, ItemType } from "./basic.js";
import type { DerivedSection } from "./derived-section.js";
import type { Indexed, Regular, Resized } from "./repeats.js";
import type { Struct } from "./struct.js";

/** One item of `E`, as `at` gives it and `set` takes it. */
export type Value<E> = E extends Type
  ? Scalar<E>
  : E extends ComplexType
    ? Complex
    : E extends Struct<infer F>
      ? { -readonly [Name in keyof F]: Value<F[Name]> }
      : E extends Regular<infer Inner> | Indexed<infer Inner>
        ? Value<Inner>[]
        : E extends Resized<infer Inner>
          ? Value<Inner>
          : unknown;

/** The type of each field of `E`. */
export type FieldsOf<E> = E extends "c64"
  ? { re: "f32"; im: "f32" }
  : E extends "c128"
    ? { re: "f64"; im: "f64" }
    : E extends Struct<infer F>
      ? F
      : E extends Resized<infer Inner>
        ? FieldsOf<Inner>
        : Record<never, never>;

/** An array of `E`. */
export type SectionOf<E extends ItemType> = E extends Type ? Section<E> : DerivedSection<E>;

/** A field of type `E`, across an array of records. */
export type FieldSection<E> = E extends Regular<infer Inner> | Resized<infer Inner>
  ? FieldSection<Inner>
  : E extends ItemType
    ? SectionOf<E>
    : never;

/** The memory of an array of `E`. */
export type Memory<E> = E extends "c64" ? Float32Array : E extends "c128" ? Float64Array : Uint8Array;
