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
    return this.outbox.stored.size > 0 || this.outbox.replies.cost > 0;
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
    const { stored, replies } = this.outbox;
    this.quiet(stored.has(process) ? [process] : [], () => replies.costOf(process) === 0, `process ${process}`);
  }

  completeAll(except: number): void {
    const { stored, replies } = this.outbox;
    const processes = [...stored].filter((process) => process !== except);
    this.quiet(processes, () => replies.cost === replies.costOf(except), "other processes");
  }

  awaitGets(): void {
    this.quiet([], () => this.outbox.replies.cost === 0, "other processes");
  }

  drain(): void {
    for (const process of this.messaged) this.outbox.stored.add(process);
    this.completeAll(-1);
  }

  /** Sends a quiet to each of `processes`, waits until `done`, and raises the first fault that they report. */
  private quiet(processes: number[], done: () => boolean, whom: string): void {
    const { outbox } = this;
    const calls = processes.map((process) => {
      const image = outbox.endpoint.process.placement.starts[process];
      const call = outbox.ask(outbox.begin(Kind.Quiet, image, 0, 0, 0, 0, 0), new Call(Kind.Quiet, image));
      outbox.stored.delete(process);
      this.messaged.delete(process);
      return call;
    });
    outbox.wait(done, () => `for transfers to ${whom} to complete`);
    for (const call of calls) if (call.fault !== 0) outbox.finish(call);
  }
}
