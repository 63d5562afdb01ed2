// The JavaScript half of assembly/quick-messages.ts, for a number or a short typed array on a channel. A message passes
// through the image's own port. Where a method declines, the caller makes the call in the general way.

import { Packet, Port } from "../../assembly/port.js";
import { copyIn, SHORT_BYTES } from "../../transport/copy/short.js";
import { indexOf, SIZE, TypeCode, type TypedArray } from "../../transport/memory/types.js";
import { health } from "../base/call.js";
import { currentEpoch } from "../rma/abort.js";
import { self } from "../rma/image.js";
import { mayHurry } from "../rma/quick.js";
import type { Flow } from "./flow.js";
import { Form, loneType } from "./packed.js";

export class QuickMessages {
  readonly memory = self.process.common;
  private readonly port = self.endpoint.inbox.port;
  /** Where the body of the message that was received lies in `memory`, until the next call. */
  readonly body = this.port + Port.Partials + Packet.Body;
  /** Of the message that was received. */
  from = 0;
  tag = 0;
  bytes = 0;
  private readonly kernels = this.memory.kernels;
  private readonly doubles = this.memory.of(TypeCode.F64) as Float64Array;
  private readonly slots = self.process.processMemory.slots;

  /** Every image is in reach. */
  constructor(private readonly flow: Flow) {}

  send(to: number, value: unknown): boolean {
    const { flow, body } = this;
    const tag = typeof value === "number" ? Form.Number : loneType(value);
    // V8 inlines `length`, and not `byteLength`.
    const length = tag === Form.Number ? 1 : tag === undefined ? 0 : (value as TypedArray).length;
    const bytes = length * (tag === Form.Number ? 8 : SIZE[tag ?? 0]);
    if (bytes === 0 || bytes > SHORT_BYTES || !mayHurry() || !flow.knowsOfRoom(to)) return false;
    if (tag === Form.Number) this.doubles[body >>> 3] = value as number;
    else copyIn(tag!, this.memory.of(tag!), indexOf(tag!, body), value as TypedArray, 0, length);
    try {
      const port = this.slots[to]!.port;
      if (!this.kernels.trySend(this.port, port, flow.context, self.image, tag!, currentEpoch(), body, bytes))
        return false;
      flow.charge(to, bytes);
      return true;
    } catch (error) {
      throw (health.damage = error);
    }
  }

  /** Takes the next message, if it has this tag, which may be `ANY`, and at most `most` bytes. */
  receive(tag: number, most: number): boolean {
    try {
      if (!mayHurry() || !this.kernels.tryReceive(this.port, this.flow.context, tag, Math.min(most, SHORT_BYTES)))
        return false;
    } catch (error) {
      throw (health.damage = error);
    }
    const { words } = this.memory;
    const packet = (this.port + Port.Partials) >>> 2;
    this.from = words[packet + Packet.From / 4];
    this.tag = words[packet + Packet.Tag / 4];
    this.bytes = words[packet + Packet.Total / 4];
    return true;
  }
}
