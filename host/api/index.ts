// All of the public API that is the same on every platform. The edges add `launch`.

export { block } from "./block.js";
export type { Arrays, Complex, FetchOp, Op, Scalar, Shape, Type } from "../base/elements.js";
export type { ComplexType, ItemType } from "../datatypes/basic.js";
export { datatype } from "../datatypes/constructors.js";
export type { Datatype } from "../datatypes/datatype.js";
export type { DerivedCoarray } from "../datatypes/derived-coarray.js";
export { allocateLocal, deref, type DerivedLocalArray } from "../datatypes/derived-local.js";
export type { DerivedSection } from "../datatypes/derived-section.js";
export { overlay } from "../datatypes/overlay.js";
export type { Value } from "../datatypes/values.js";
export { CoarrayError } from "../base/errors.js";
export { init } from "../teams/world.js";
export { takeInput } from "./input.js";
export { errorStop, failImage, stop } from "../teams/endings.js";
export { flush, stats } from "./image.js";
export type { Atomic } from "../arrays/atomic.js";
export type { Coarray } from "../arrays/coarray.js";
export type { LocalArray } from "../arrays/local-array.js";
export type { Pending, Section, Source } from "../arrays/section.js";
export type { Subscript } from "../arrays/subscripts.js";
export type { Channel } from "../sync/channel.js";
export type { CoEvent } from "../sync/event.js";
export type { CoLock } from "../sync/lock.js";
export type { Team } from "./team.js";
export type { DynamicWindow } from "../windows/dynamic-window.js";
export {
  allocateLocalWindow,
  createLocalWindow,
  openWindow,
  type LocalWindow,
  type OpenedWindow,
} from "../windows/local-window.js";
export type { Asserts, WindowOptions } from "../windows/options.js";
export type { CoWindow } from "../windows/window.js";
