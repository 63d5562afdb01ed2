import { copyBytes } from "../../copy/bytes.js";
import type { Endpoint } from "../../shm/endpoint.js";
import { forEachFragment } from "../../shm/fragments.js";
import type { RemoteSegment, Wire } from "../../shm/remote-segment.js";
import { CHUNK, Header, Kind } from "../protocol/records.js";
import { NetSegment } from "./net-segment.js";
import { Outbox } from "./outbox.js";
import { Call } from "./replies.js";
import type { WireShare } from "./wire-share.js";

/** One image's end of the wire. */
export class WireClient implements Wire {
  readonly outbox: Outbox;
  /** The processes to which a message has gone since their last quiet. */
  private readonly messaged = new Set<number>();

  constructor(endpoint: Endpoint, share: WireShare) {
    this.outbox = new Outbox(endpoint, share);
  }

  get busy(): boolean {
    return this.outbox.busy;
  }

  segment(image: number, slot: number, generation: number): RemoteSegment {
    return new NetSegment(this.outbox, image, slot, generation);
  }

  send(image: number, tag: number, bytes: Uint8Array): void {
    if (bytes.length >= 2 ** 31) throw new RangeError(`a message of ${bytes.length} bytes is too long for the wire`);
    const { outbox } = this;
    const { buffer } = outbox.ring;
    this.messaged.add(outbox.endpoint.process.placement.processOf(image));
    forEachFragment(bytes, CHUNK, (fragment) => {
      const at = outbox.begin(Kind.Message, image, 0, 0, bytes.length, fragment.length, fragment.length);
      buffer.view.setFloat64(at + Header.Tag, tag, true);
      copyBytes(buffer.bytes, at + Header.Body, fragment, 0, fragment.length);
      outbox.commit(at);
      outbox.push();
    });
  }

  complete(process: number): void {
    const { replies } = this.outbox;
    this.quiet(
      (peer) => peer === process,
      () => replies.costOf(process) === 0,
      process,
    );
  }

  completeAll(except: number): void {
    const { replies } = this.outbox;
    this.quiet(
      (peer) => peer !== except,
      () => replies.cost === replies.costOf(except),
    );
  }

  awaitGets(): void {
    this.outbox.wait(
      () => this.outbox.replies.cost === 0,
      () => "for started gets to complete",
    );
  }

  drain(): void {
    for (const process of this.messaged) this.outbox.touch(process);
    this.completeAll(-1);
  }

  /** Sends a quiet to each chosen process that needs one, waits until `done`, and raises the first fault. */
  private quiet(chosen: (process: number) => boolean, done: () => boolean, only = -1): void {
    const { outbox } = this;
    const calls = outbox.takeStored(chosen).map((process) => {
      const image = outbox.endpoint.process.placement.starts[process];
      this.messaged.delete(process);
      return outbox.ask(outbox.begin(Kind.Quiet, image, 0, 0, 0, 0, 0), new Call(Kind.Quiet, image));
    });
    outbox.wait(done, () => `for transfers to ${only < 0 ? "other processes" : `process ${only}`} to complete`);
    for (const call of calls) if (call.fault !== 0) outbox.finish(call);
  }
}
