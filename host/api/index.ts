// All of the public API that is the same on every platform. The edges add `launch`.

import "./methods.js";

export { loadKernel } from "../wasm/kernel.js";
export type { Atomic } from "../arrays/atomic.js";
export { fold } from "../arrays/elemental.js";
export { allocateLocal, deref } from "../arrays/local-array.js";
export { overlay } from "../arrays/overlay.js";
export type { Subscript } from "../arrays/subscripts.js";
export type {
  Coarray,
  DerivedCoarray,
  DerivedLocalArray,
  DerivedSection,
  LocalArray,
  Operand,
  Pending,
  Section,
  Source,
} from "../arrays/types.js";
export type { Arrays, Complex, FetchOp, Op, Scalar, Shape, Type } from "../base/elements.js";
export { CoarrayError } from "../base/errors.js";
export { random } from "../compute/random.js";
export type { ComplexType, ItemType } from "../datatypes/basic.js";
export { datatype } from "../datatypes/constructors.js";
export type { Datatype } from "../datatypes/datatype.js";
export type { Value } from "../datatypes/values.js";
export type { DistributedArray, DistributedComplexArray, GlobalSection } from "../distributed/types.js";
export { errorStop, failImage, stop } from "../teams/endings.js";
export { block, flush, init, stats, takeInput } from "./functions.js";
export type { Channel } from "./channel.js";
export type { CoEvent } from "../sync/event.js";
export type { CoLock } from "../sync/lock.js";
export type { Mailbox } from "../sync/mailbox.js";
export { serve } from "./serve.js";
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
