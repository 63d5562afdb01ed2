// Makes a method that is called without its object, as in `const { sync } = world`, throw a CoarrayError.

import { Atomic } from "../arrays/atomic.js";
import { Coarray } from "../arrays/coarray.js";
import { LocalArray } from "../arrays/local-array.js";
import { Section } from "../arrays/section.js";
import { failUnbound } from "../base/call.js";
import type { Handle } from "../base/handle.js";
import { DistributedArray } from "../distributed/array.js";
import { GlobalSection } from "../distributed/global-section.js";
import { ValueChannel } from "../sync/channel.js";
import { CoEvent } from "../sync/event.js";
import { CoLock } from "../sync/lock.js";
import { AnyMailbox } from "../sync/mailbox.js";
import { TeamObject } from "../sync/team-object.js";
import { DynamicWindow } from "../windows/dynamic-window.js";
import { LocalWindow, OpenedWindow } from "../windows/local-window.js";
import { TeamWindow } from "../windows/team-window.js";
import { CoWindow } from "../windows/window.js";
import { Channel } from "./channel.js";
import { Team } from "./team.js";

// eslint-disable-next-line @typescript-eslint/no-unsafe-function-type -- some constructors are private
type HandleClass = Function & { readonly prototype: Handle };
type Method = (this: unknown, ...values: unknown[]) => unknown;

/** The public methods of each class. A section's `at` and `set` check for themselves. */
const METHODS: [HandleClass, methods: string][] = [
  [
    Team,
    `allocate critical sync sum min max reduce scan broadcast allGather allToAll route run free stopRequested status
     failedImages stoppedImages split distribute load event lock channel mailbox allocateWindow createWindow
     dynamicWindow`,
  ],
  [
    Section,
    `section transpose reshape field atomic get gather startGet startGather put accumulate scatter getAccumulate assign
     fold matmul pack unpack`,
  ],
  [Coarray, "on cosubscripts imageIndex free"],
  [LocalArray, "free"],
  [Atomic, "load store add and or xor exchange compareExchange"],
  [GlobalSection, "at set get put accumulate gather scatter assign matmul section transpose field"],
  [DistributedArray, "bounds owner own generate exchange accumulateHalo save load free field"],
  [TeamObject, "free"],
  [CoEvent, "post wait free"],
  [CoLock, "acquire tryAcquire release free"],
  [ValueChannel, "send tryReceive receiveAsync"],
  [Channel, "receive"],
  [AnyMailbox, "send drain free"],
  [TeamWindow, "fence post start complete wait test lock unlock lockAll unlockAll flush sync free"],
  [CoWindow, "query coherentWith on"],
  [DynamicWindow, "attach detach query coherentWith on"],
  [OpenedWindow, "query on lock unlock flush"],
  [LocalWindow, "sync free"],
];

/** V8 inlines it into an optimised caller, where the test then costs nothing. */
function bound(Class: HandleClass, name: string, method: Method): Method {
  return function () {
    if (!(this instanceof Class)) failUnbound(name);
    return method.apply(this, arguments as unknown as unknown[]);
  };
}

for (const [Class, names] of METHODS) {
  const prototype = Class.prototype as unknown as Record<string, Method>;
  for (const name of names.split(/\s+/).filter((name) => Object.hasOwn(prototype, name))) {
    prototype[name] = Object.defineProperty(bound(Class, name, prototype[name]), "name", { value: name });
  }
}
