import { FixedSlot } from "../../transport/memory/segment-table.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import type { Mover } from "../../transport/copy/mover.js";
import { imageName, imageNumber } from "../../transport/memory/image-names.js";
import { Status, type Control } from "../../transport/shm/control.js";
import { Endpoint } from "../../transport/shm/endpoint.js";
import type { LocalProcess } from "../../transport/shm/local-process.js";
import { systemOffsets } from "../../transport/shm/process-memory.js";
import { Fault, type RemoteSegment } from "../../transport/shm/remote-segment.js";
import type { WaitHooks } from "../../transport/shm/waiter.js";
import { begin, captureStack, describeWait, fail, hasCode, protect, setCaller, type Caller } from "../base/call.js";
import { Heap } from "./heap.js";
import type { ImageHost } from "./host.js";
import { ObservedSegment } from "./observed-segment.js";
import { endingKey, Pairing, type Observer, type SegmentId } from "./observer.js";

/** The segment that holds the runtime's own counters and buffers. */
export const SYSTEM: SegmentId = { slot: FixedSlot.System, generation: 1 };

/** What an image does while it waits. `work` may send, but may not wait for another image's program. */
export interface Outstanding {
  hasWork(): boolean;
  work(): void;
}

/** The image that this thread runs. Undefined until it has started. */
export let self: Image;

/** Here, and in all of this folder, images are numbered as in the world team. */
export class Image implements Caller {
  readonly image: number;
  readonly images: number;
  readonly endpoint: Endpoint;
  readonly process: LocalProcess;
  readonly control: Control;
  readonly memory: WasmMemory;
  readonly mover: Mover;
  readonly heap: Heap;
  /** Offsets in every image's system segment. */
  readonly system: ReturnType<typeof systemOffsets>;
  readonly observer: Observer | null;
  windowCopyBytes = 0;
  /** Runs whenever a wait is about to sleep, and may end it by throwing. */
  interrupt: (() => void) | null = null;
  /** Operations that have been started, and that every wait for another image's program must drive on. */
  outstanding: Outstanding | null = null;
  /** Runs when the image is about to stop normally. */
  beforeStop: (() => void) | null = null;

  /** `beforeSleep` runs whenever a wait is about to sleep. */
  constructor(
    readonly host: ImageHost,
    beforeSleep: () => void,
  ) {
    this.image = host.image;
    this.observer = host.observe?.() ?? null;
    const hooks = waitHooks(host, this.observer, beforeSleep);
    this.endpoint = new Endpoint(host.processMemory, host.image, host.spin, hooks, failFault, host.connect, host.calls);
    this.endpoint.waiter.yielder = host.yielder;
    this.process = this.endpoint.process;
    this.images = this.process.placement.images;
    this.control = this.process.control;
    this.memory = this.endpoint.memory;
    this.mover = this.process.mover;
    this.heap = new Heap(this.endpoint, this.observer);
    this.system = systemOffsets(this.images);
  }

  static start(host: ImageHost, beforeSleep: () => void): void {
    setCaller((self = new Image(host, beforeSleep)));
  }

  /** The only way to any image's memory, and so the one place where observers get in the way of access. */
  segment(image: number, id: SegmentId): RemoteSegment {
    const segment = this.endpoint.segment(image, id.slot, id.generation);
    return this.observer === null ? segment : new ObservedSegment(segment, id, this.observer, this.system.nudges);
  }

  warn(text: string): void {
    this.host.report({ kind: "warning", text, stack: captureStack() });
  }

  abort(message: string): never {
    return this.host.end({ kind: "errorStop", code: 1, message });
  }
}

/** As `begin`, for the calls that a program can make without a team in hand. */
export function beginGlobal(verb: string, extra?: unknown): void {
  begin(verb, null, extra);
  if (self === undefined) fail("INVALID_ARGUMENT", "this thread is not an image yet: await init() first");
}

export function isInImageMemory(view: ArrayBufferView): boolean {
  // No heap starts at address 0, and asking a small array for its buffer is slow.
  return view.byteOffset > 0 && view.buffer === self.memory.buffer;
}

/** The thread is about to end, perhaps after a stack overflow in the middle of an accumulate. */
export function beforeExit(): void {
  if (self === undefined) return;
  self.process.mutexes.abandon([self.image]);
  self.observer?.flush(true);
}

/** Whatever an ended image did comes before all that follows the news of it. */
export function learnStatus(image: number): Status {
  const status = self.control.statusOf(image);
  if (status !== Status.Running) self.observer?.acquire?.(endingKey(image), Pairing.Latest, 1);
  return status;
}

/** The failed images that the program has been told of. */
const noticed = new Set<number>();
let hidingFailures = false;
/** Present if a compiled program's library tells it of failures only sometimes: those that the library has met. */
let withheld: Set<number> | undefined;

/** For a status that the program is about to be told. A job fails if it loses a process that no survivor notices. */
export function noticeStatus(image: number, status = self.control.statusOf(image)): Status {
  if (status === Status.Running) return status;
  learnStatus(image);
  if (status !== Status.Failed || hidingFailures) return status;
  if (withheld === undefined) reportNoticed(image);
  else withheld.add(image);
  return status;
}

/** From now on, a failure counts as noticed only once `revealFailures` has been called after it. */
export function withholdFailures(): void {
  withheld ??= new Set();
}

export function revealFailures(): void {
  withheld?.forEach(reportNoticed);
}

function reportNoticed(image: number): void {
  if (!noticed.has(image)) self.host.report({ kind: "noticed", image });
  noticed.add(image);
}

/** Runs `action` for the runtime itself. Returns false if it threw FAILED_IMAGE, of which the program learns nothing. */
export function hidingFailure(action: () => void): boolean {
  const outer = hidingFailures;
  hidingFailures = true;
  try {
    action();
    return true;
  } catch (error) {
    if (!hasCode(error, "FAILED_IMAGE")) throw error;
    return false;
  } finally {
    hidingFailures = outer;
  }
}

/** Throws for an image that has ended. `index` is its number in the team of the call. */
export function failEnded(image: number, index = image, status = self.control.statusOf(image)): never {
  noticeStatus(image, status);
  const name = index === image ? imageName(image) : `${imageName(index)} (${imageNumber(image)} in the world)`;
  if (status === Status.Stopped) fail("STOPPED_IMAGE", `${name} has stopped`, index);
  return fail("FAILED_IMAGE", `${name} has failed`, index);
}

export function failFault(fault: Fault, image: number): never {
  if (fault === Fault.Failed) failEnded(image, image, Status.Failed);
  if (fault === Fault.Private) fail("NOT_SHARED", `that allocation is private to ${imageName(image)}`, image);
  if (fault === Fault.OutOfBounds) fail("OUT_OF_BOUNDS", `the access overruns its block on ${imageName(image)}`, image);
  if (fault === Fault.Detached) fail("USE_AFTER_FREE", "the array's buffer has been transferred or has shrunk");
  return fail("USE_AFTER_FREE", `the reference is stale: ${imageName(image)} has freed or detached that memory`, image);
}

function waitHooks(host: ImageHost, observer: Observer | null, beforeSleep: () => void): WaitHooks {
  return {
    around: observer?.wait?.bind(observer),
    beforeSleep(reason) {
      host.deadlocked?.(describeWait(reason()), captureStack());
      if (self.interrupt !== null) protect(self.interrupt);
      beforeSleep();
      observer?.flush(false);
    },
    inspected(serial, activity, reason) {
      host.report({
        kind: "waiting",
        serial,
        activity,
        what: describeWait(reason()),
        stack: captureStack(),
        busy: host.loop.busy,
      });
    },
  };
}
