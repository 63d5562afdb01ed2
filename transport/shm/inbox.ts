import { Packet, Port } from "../../assembly/port.js";
import { TypeCode } from "../memory/types.js";
import type { WasmMemory } from "../memory/wasm-memory.js";
import { writeContent, type Content, type Envelope } from "./message.js";

/** The longest body of a packet. */
export const MAX_FRAGMENT = 2 ** 18;

/** The ring of packets in one image's port, as a thread in reach sees it. assembly/inbox.ts has the rules. */
export class Inbox {
  private readonly doubles: Float64Array;

  constructor(
    readonly memory: WasmMemory,
    readonly port: number,
  ) {
    this.doubles = memory.of(TypeCode.F64) as Float64Array;
  }

  /**
   * Adds `length` bytes of `content`, from `start` on, and wakes the image. Returns false if there is no room; the reader
   * will then say when it has made some.
   */
  push({ context, from, tag, epoch, total }: Envelope, content: Content, start: number, length: number): boolean {
    const { memory, port } = this;
    const packet = memory.kernels.reservePacket(port, length) >>> 0;
    if (packet === 0) return false;
    writeContent(content, memory, packet + Packet.Body, start, length);
    memory.kernels.commitPacket(port, packet, context, from, tag, epoch, total);
    return true;
  }

  /** For a writer that must not block: resolves when a `push` that failed is worth another try. */
  async room(): Promise<void> {
    await Atomics.waitAsync(this.memory.words, (this.port + Port.Wanted) >>> 2, 1).value;
  }

  /** For the reader: the address of the oldest packet, after a spin of at most `turns` for one; or 0. */
  peek(turns = 0): number {
    return this.memory.kernels.peekPacket(this.port, turns) >>> 0;
  }

  /** Reads the envelope of a packet, or of a node of the matcher. */
  open(packet: number, into: Envelope): void {
    const { words } = this.memory;
    const word = packet >>> 2;
    into.context = this.doubles[(packet + Packet.Context) >>> 3];
    into.from = words[word + Packet.From / 4];
    into.tag = words[word + Packet.Tag / 4];
    into.epoch = words[word + Packet.Epoch / 4];
    into.total = words[word + Packet.Total / 4] >>> 0;
  }

  /** For the reader, after it has stepped over packets: whether a writer was waiting for the room that this made. */
  madeRoom(): boolean {
    const { words } = this.memory;
    const word = (this.port + Port.RoomMade) >>> 2;
    if (words[word] === 0) return false;
    words[word] = 0;
    Atomics.notify(words, (this.port + Port.Wanted) >>> 2);
    return true;
  }
}
