// Windows that one image makes by itself, and that just the images that need them open.

import { lockBytes, LockVerb } from "../../transport/shm/lock-state.js";
import { layOut } from "../arrays/overlay.js";
import type { Shape } from "../base/elements.js";
import type { ItemType } from "../datatypes/basic.js";
import type { SectionOf } from "../arrays/types.js";
import { begin, fail, hasCode } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { journal } from "../rma/abort.js";
import { beginGlobal, self } from "../rma/image.js";
import { quiet } from "../rma/order.js";
import { QueueLock } from "../sync/queue-lock.js";
import type { Backing, WindowModel } from "./exposure.js";
import { failNesting, failUnopened, AccessEpoch, unlockEpoch } from "./access-epoch.js";
import { AttachedRegion, resolveRegion, RECORD_BYTES, type RegionPart } from "./attached-region.js";
import { Pass, type Passes } from "./mirror.js";
import {
  checkAsserts,
  checkMemory,
  checkMode,
  checkPartOptions,
  checkSize,
  type Asserts,
  type LockMode,
  type PartOptions,
} from "./options.js";
import type { WindowPart } from "./part.js";

/** The windows on which this image has an epoch open. It can hold a lock just once, through whichever handle. */
const locked = new Set<bigint>();

/** A local window, as any image reaches it: by passive target alone. It needs no closing. */
export class OpenedWindow extends Handle {
  /** Plain data for `openWindow`, which fits a "u64" element. */
  readonly ref: bigint;
  /** The owner, in the world team. */
  readonly image: number;
  readonly model: WindowModel;
  /** Whether this image can load and store the very bytes that transfers reach. */
  readonly coherent: boolean;
  /** @internal */
  protected readonly queue: QueueLock;
  /** @internal Of the epoch that is open. */
  protected passes: Passes | null = null;
  private readonly epoch = new AccessEpoch("lock");
  private readonly part: RegionPart;

  /** @internal */
  constructor(ref: bigint) {
    super();
    this.part = resolveRegion(ref, {
      window: 0,
      name: "local window",
      expected: "a local window",
      gone: "its owner has freed it",
      indexOf: (image) => image,
      guard: (index) => this.epoch.guard(index),
    });
    const { target, record, unified, coherent } = this.part;
    this.ref = ref;
    this.image = target.image;
    this.model = unified ? "unified" : "separate";
    this.coherent = coherent;
    this.queue = new QueueLock(record, RECORD_BYTES, { indexOf: (image) => image });
  }

  query(): WindowPart {
    this.begin("query of", arguments[0]);
    return this.part.query();
  }

  /** Items from `displacement` times the window's `dispUnit` on. Only using them needs an epoch. */
  on<E extends ItemType>(type: E, displacement: number, shape: Shape): SectionOf<E> {
    this.begin("on of", arguments[3]);
    return layOut(this.part.target, this.part.measures, type, displacement, shape) as SectionOf<E>;
  }

  /** Waits its turn, and opens an epoch. The default mode is exclusive. */
  lock(mode?: LockMode, asserts?: Asserts): void {
    this.begin("lock of");
    const verb = checkMode(mode);
    const passes = checkAsserts(asserts);
    if (locked.has(this.ref)) fail("LOCKED", "this image already has a lock epoch open on it");
    this.queue.take(verb, () => this.unlock());
    locked.add(this.ref);
    this.passes = passes;
    this.epoch.setAll(true);
    this.reconcile(passes.opening);
    this.queue.reportOrphan();
  }

  /** Completes this image's transfers, and ends the epoch. */
  unlock(): void {
    begin("unlock of", this, arguments[0]);
    const { closing } = this.passes ?? failUnopened("lock");
    locked.delete(this.ref);
    this.passes = null;
    this.epoch.setAll(false);
    try {
      this.reconcile(closing);
    } finally {
      unlockEpoch(this.queue, false);
    }
  }

  /** Waits until this image's transfers have arrived. The epoch stays open. */
  flush(): void {
    this.begin("flush of", arguments[0]);
    this.epoch.check();
    quiet(this.image);
  }

  /** @internal */
  describe(): string {
    return this.part.target.describe();
  }

  /** @internal */
  override display(): string {
    return `${this.describe()}: ${this.model}, ${this.part.measures.size} bytes`;
  }

  /** @internal */
  protected begin(verb: string, extra?: unknown): void {
    begin(verb, this, extra);
    this.part.record.check();
  }

  /** @internal Only the owner has a private copy. */
  protected reconcile(pass: Pass): void {
    if (pass !== Pass.None) AttachedRegion.own(this.ref)?.exposure.mirror?.run(pass);
  }
}

/** A window over some of this image's memory, made with no word to the others. They reach it through `ref`. */
export class LocalWindow extends OpenedWindow {
  /** @internal */
  constructor(private readonly region: AttachedRegion) {
    super(region.ref);
  }

  /** For loads and stores; in the separate model, the private copy. */
  get local(): Uint8Array {
    this.begin("local of");
    return this.region.exposure.view();
  }

  /** Reconciles the private and public copies; in the unified model, orders this image's loads and stores. */
  sync(): void {
    this.begin("sync of", arguments[0]);
    self.memory.fence();
    this.reconcile(Pass.Both);
  }

  /** Waits for the epochs that are open. A lock that is queued behind this call throws USE_AFTER_FREE. */
  free(): void {
    this.begin("free of", arguments[0]);
    if (locked.has(this.ref)) failNesting("this image has a lock epoch open on it", "unlock");
    try {
      this.queue.take(LockVerb.Exclusive);
    } catch (error) {
      // A holder that has stopped makes no more transfers.
      if (!hasCode(error, "STOPPED_IMAGE")) throw error;
    }
    this.region.close();
    this.queue.dismissWaiters();
    this.region.release();
  }

  [Symbol.dispose](): void {
    if (AttachedRegion.own(this.ref) === undefined) return;
    if (this.passes !== null) this.unlock();
    this.free();
  }
}

/** Not collective. A window over new zeros, in the unified model by default. */
export function allocateLocalWindow(bytes: number, options?: PartOptions): LocalWindow {
  beginGlobal("allocateLocalWindow");
  return makeWindow(checkSize(bytes), options);
}

/** Not collective. A window over the caller's memory: separate, unless that lies in the runtime's. */
export function createLocalWindow(memory: ArrayBufferView, options?: PartOptions): LocalWindow {
  beginGlobal("createLocalWindow");
  return makeWindow(checkMemory(memory), options);
}

/** The local window that `ref` names, on any image. Its owner takes no part. */
export function openWindow(ref: bigint): OpenedWindow {
  beginGlobal("openWindow", arguments[1]);
  return new OpenedWindow(ref);
}

function makeWindow(backing: Backing, options: PartOptions | undefined): LocalWindow {
  const region = new AttachedRegion(0, backing, checkPartOptions(options), lockBytes(self.images));
  journal?.made.set(region, () => region.discard());
  return new LocalWindow(region);
}
