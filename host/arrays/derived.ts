import type { TypeCode } from "../../transport/memory/types.js";
import type { InPlace } from "../collectives/in-place.js";
import type { Type } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import type { Section } from "./section.js";

/** The base of `DerivedSection`, by which sections and collectives can recognise one without importing it. */
export abstract class Derived extends Handle {
  /** @internal Its elements, as the other side of a transfer with a plain section of `type`. */
  abstract against(type: TypeCode): Section<Type>;
  /** @internal */
  abstract inPlace(): InPlace;
}
