// The TypeScript types of items as values.

import type { Complex, Scalar, Type } from "../base/elements.js";
import type { ComplexType } from "./basic.js";
import type { Indexed, Regular, Resized, Struct } from "./constructors.js";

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
