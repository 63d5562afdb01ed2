import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { imageName } from "../../transport/memory/image-names.js";
import { SIZE } from "../../transport/memory/types.js";
import type { Views } from "../../transport/memory/views.js";
import type { Envelope } from "../../transport/shm/message.js";
import type { Section } from "../arrays/types.js";
import { fail } from "../base/call.js";
import { TYPE_NAMES, type Arrays, type Type } from "../base/elements.js";
import type { CollectiveOperand } from "../collectives/operand.js";
import { Form } from "../p2p/packed.js";
import type { ReceiveBuffer } from "../p2p/request.js";
import { self } from "../rma/image.js";
import { Access } from "../rma/observer.js";
import { ValueChannel } from "../sync/channel.js";
import { checkNumbers, isGiven, isPlainArray, recentOperand } from "./operands.js";

/** Carries plain data between the images of a team, in order for each sender. */
export class Channel<V> extends ValueChannel<V> {
  /** Waits for a message from any image. */
  override receive(): { from: number; value: V };
  /**
   * Waits for a message from any image, copies it to the start of `into`, and gives how many elements it had. It must be a
   * typed array of that type, and no longer. Any other is SHAPE_MISMATCH, and stays for the next `receive`.
   */
  override receive<T extends Type>(into: Arrays[T] | Section<T>): { from: number; length: number };
  override receive(into?: unknown): unknown {
    if (!isGiven(into)) return super.receive();
    const { quick } = this;
    const known = quick !== null && arguments.length === 1 && isPlainArray(into) ? recentOperand(into) : null;
    if (known === null || !this.block.live || !quick!.receive(known.type, known.bytes))
      return this.fill(into, arguments[1]);
    const { memory, body, from, bytes } = quick!;
    if (bytes > 0) known.write(memory, body, 0, bytes);
    return { from: this.received(from, bytes), length: bytes / SIZE[known.type] };
  }

  private fill(into: unknown, extra: unknown): { from: number; length: number } {
    this.begin("receive on", extra);
    const buffer = checkNumbers(into, "the buffer");
    const receiver = new ArrayReceiver(buffer);
    const envelope = this.receiveInto(receiver);
    const from = this.block.group.indexOf(envelope.from);
    if (!receiver.admits(envelope)) refuse(envelope, from, buffer);
    const length = envelope.total / SIZE[buffer.type];
    if (self.observer !== null) observeWrite(buffer.buffer, length);
    return { from, length };
  }
}

class ArrayReceiver implements ReceiveBuffer {
  constructor(private readonly buffer: CollectiveOperand) {}

  admits({ tag, total }: Envelope): boolean {
    return tag === this.buffer.type && total <= this.buffer.bytes;
  }

  write(source: Views, at: number, start: number, length: number): void {
    if (length > 0) this.buffer.write(source, at, start, length);
  }
}

function refuse({ tag, total }: Envelope, from: number, { type, buffer }: CollectiveOperand): never {
  const sent = tag >= Form.Number ? "no typed array" : `${TYPE_NAMES[tag]} [${total / SIZE[tag]}]`;
  const room = `${TYPE_NAMES[type]} [${buffer.layout.length}]`;
  return fail(
    "SHAPE_MISMATCH",
    `the next message, from ${imageName(from)}, is ${sent}, and does not fit ${room}`,
    from,
  );
}

/** The race checker takes whole layouts, so it hears of the start of one only if that is a row. */
function observeWrite(buffer: LocalBuffer, length: number): void {
  const { memory, base, layout } = buffer;
  if (length === layout.length) return self.observer!.local?.(buffer, Access.Write);
  if (memory === null || layout.counts.length !== 1 || length === 0) return;
  const row = Layout.row(layout.type, layout.offset, length, layout.strides[0]);
  self.observer!.local?.(LocalBuffer.inMemory(memory, base, row), Access.Write);
}
