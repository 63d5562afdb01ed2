import type { Endpoint } from "../../shm/endpoint.js";
import { forEachFragment } from "../../shm/fragments.js";
import { writeContent, type Content, type Envelope } from "../../shm/message.js";
import type { RemoteSegment, Wire } from "../../shm/remote-segment.js";
import { BULK, CHUNK, RecordHeader, RecordKind, MessageBody } from "../protocol/records.js";
import { NetSegment } from "./net-segment.js";
import { Outbox } from "./outbox.js";
import { Call } from "./replies.js";
import type { WireShare } from "./wire-share.js";

/** One image's end of the wire. */
export class WireClient implements Wire {
  readonly outbox: Outbox;
  /** The processes to which a message that is not ordered has gone since their last quiet. */
  private readonly messaged = new Set<number>();

  constructor(endpoint: Endpoint, share: WireShare) {
    this.outbox = new Outbox(endpoint, share);
    // Whatever an image waits for may depend on what it has sent.
    endpoint.waiter.beforeWait = () => this.outbox.push();
  }

  get busy(): boolean {
    return this.outbox.busy;
  }

  segment(image: number, slot: number, generation: number): RemoteSegment {
    return new NetSegment(this.outbox, image, slot, generation);
  }

  send(image: number, { context, tag, epoch, total }: Envelope, content: Content, ordered: boolean): void {
    const { outbox } = this;
    const { view, views } = outbox.ring.buffer;
    const peer = outbox.endpoint.process.placement.processOf(image);
    const bytes = total < BULK ? null : content instanceof Uint8Array ? content : content.view();
    if (ordered) outbox.touch(peer);
    else this.messaged.add(peer);
    forEachFragment(total, CHUNK, (start, end) => {
      const length = end - start;
      if (length >= BULK) outbox.push();
      const at = outbox.begin(RecordKind.Message, image, 0, 0, total, length, MessageBody.Data + length);
      const body = at + RecordHeader.Body;
      view.setFloat64(at + RecordHeader.Context, context, true);
      view.setInt32(body + MessageBody.Tag, tag, true);
      view.setInt32(body + MessageBody.Epoch, epoch, true);
      if (length >= BULK && bytes && outbox.sendWith(at, peer, bytes.subarray(start, end), false)) return;
      writeContent(content, views, body + MessageBody.Data, start, length);
      outbox.commit(at);
      outbox.push();
    });
  }

  hold(): void {
    this.outbox.pushIfFull();
    this.outbox.held = true;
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
    if (this.outbox.busyOnlyWith(except)) return;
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
      return outbox.ask(outbox.begin(RecordKind.Quiet, image, 0, 0, 0, 0, 0), new Call(RecordKind.Quiet, image));
    });
    outbox.wait(done, () => `for transfers to ${only < 0 ? "other processes" : `process ${only}`} to complete`);
    for (const call of calls) if (call.fault !== 0) outbox.finish(call);
  }
}
