import { imageName } from "../memory/image-names.js";
import { Status, type Control } from "./control.js";
import { forEachFragment } from "./fragments.js";
import type { Payload } from "./inbox.js";
import { LocalProcess } from "./local-process.js";
import type { MappedCalls } from "./mapping.js";
import { Mailbox } from "./mailbox.js";
import type { OnFault, RemoteSegment, Wire } from "./remote-segment.js";
import type { ProcessMemory } from "./process-memory.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { SharedSegment } from "./shared-segment.js";
import { Waiter, type WaitHooks } from "./waiter.js";

/** A long message goes in fragments of this size, so that the receiver copies one out while the next is copied in. */
export const PIECE = 2 ** 15;

/** One image's end of the transport. This is the only place that chooses between shared memory and the wire. */
export class Endpoint {
  readonly process: LocalProcess;
  readonly control: Control;
  readonly memory: WasmMemory;
  readonly mailbox: Mailbox;
  readonly waiter: Waiter;
  private readonly wire: Wire | null;

  constructor(
    memory: ProcessMemory,
    readonly image: number,
    spin: number,
    hooks: WaitHooks,
    readonly onFault: OnFault,
    connect?: (endpoint: Endpoint) => Wire,
    calls?: MappedCalls,
  ) {
    this.process = new LocalProcess(memory, image, calls);
    this.control = this.process.control;
    this.memory = this.process.memory(image);
    this.mailbox = new Mailbox(image, this.process.inbox(image), this.control);
    this.waiter = new Waiter(image, this.control, this.mailbox, spin, hooks);
    this.wire = connect?.(this) ?? null;
  }

  /** In reach the segment must be open. Across the wire its owner checks that, at each operation. */
  segment(image: number, slot: number, generation: number): RemoteSegment {
    if (this.wire === null || this.process.has(image)) return new SharedSegment(this.process, image, slot);
    return this.wire.segment(image, slot, generation);
  }

  /** Sends a message to the mailbox of `image`. One for an image that has ended is dropped. */
  send(image: number, tag: number, content: Uint8Array | Payload): void {
    if (this.wire !== null && !this.process.has(image)) return this.wire.send(image, tag, content);
    const total = content.byteLength;
    forEachFragment(total, PIECE, (start, end) => {
      const push = (): boolean =>
        this.control.status[image] !== Status.Running ||
        this.process.inbox(image).push(this.image, tag, total, content, start, end - start);
      if (!push()) this.waiter.until(push, () => `for room at ${imageName(image)}`);
      this.control.wake(image);
    });
  }

  /** Whether an operation may still be under way. In one memory none ever is. */
  get busy(): boolean {
    return this.wire !== null && this.wire.busy;
  }

  /** Says that a signal will follow the next transfer, so that across the wire the two are one message. */
  hold(): void {
    this.wire?.hold();
  }

  /** Returns when earlier puts to `image`, or with -1 to all images, have arrived. */
  quiet(image: number): void {
    if (image < 0) this.wire?.completeAll(-1);
    else this.wire?.complete(this.process.placement.processOf(image));
  }

  /**
   * Orders all earlier operations before the next one, which goes to `image` (-1: to several). Those that
   * share its connection need no wait.
   */
  fence(image: number): void {
    this.wire?.completeAll(image < 0 ? -1 : this.process.placement.processOf(image));
  }

  /** Returns when no started get is under way. Their faults stay with their requests. */
  awaitGets(): void {
    if (this.wire?.busy) this.wire.awaitGets();
  }

  /** Returns when all that this image has sent, messages included, has arrived. */
  drain(): void {
    this.wire?.drain();
  }
}
