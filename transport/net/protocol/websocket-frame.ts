// As much of RFC 6455's framing as a direct socket needs: binary messages, whole or in fragments, and control frames.

export const enum FrameOpcode {
  /** The header has not come in full. */
  Unknown = -2,
  Invalid,
  Continuation,
  Binary = 2,
  Close = 8,
  Ping,
  Pong,
}

/** The status of a close frame whose text is a link's reason. */
export const CLOSE_CODE = 4000;

const FINAL = 0x80;
const MASKED = 0x80;
const MAX_CONTROL = 125;
const SHORT = 126;
const LONG = 127;

/** As much of `reason` as a close frame holds. */
export function closeText(reason: string): string {
  return reason.replace(/[^ -~]/g, "?").slice(0, MAX_CONTROL - 2);
}

export function closeReason(code = 0, text = ""): string {
  return code === CLOSE_CODE && text !== "" ? closeText(text) : "the connection closed";
}

export function headerBytes(length: number, masked: boolean): number {
  return 2 + (length > 0xffff ? 8 : length >= SHORT ? 2 : 0) + (masked ? 4 : 0);
}

/** Writes the header just before the payload [start, end), and returns where it starts. A dialer's mask is zero. */
export function prependHeader(
  view: DataView,
  start: number,
  end: number,
  opcode: FrameOpcode,
  masked: boolean,
): number {
  const length = end - start;
  const at = start - headerBytes(length, masked);
  view.setUint8(at, FINAL | opcode);
  view.setUint8(at + 1, (masked ? MASKED : 0) | (length > 0xffff ? LONG : Math.min(length, SHORT)));
  if (length > 0xffff) {
    view.setUint32(at + 2, 0);
    view.setUint32(at + 6, length);
  } else if (length >= SHORT) view.setUint16(at + 2, length);
  if (masked) view.setUint32(start - 4, 0);
  return at;
}

/** A WebSocket frame in a buffer. It is reused, to spare an allocation for each. */
export class WebSocketFrame {
  opcode = FrameOpcode.Unknown;
  final = true;
  /** Where the payload lies, or will. */
  start = 0;
  end = 0;
  mask = 0;

  /** Reads the header at `at`. Returns true if the frame lies before `limit` in full, or is invalid. */
  read(view: DataView, at: number, limit: number, longest: number): boolean {
    this.opcode = FrameOpcode.Unknown;
    if (limit - at < 2) return false;
    const opcode = view.getUint8(at) & ~FINAL;
    const masked = view.getUint8(at + 1) >= MASKED;
    let length = view.getUint8(at + 1) & ~MASKED;
    this.start = at + 2 + (length === LONG ? 8 : length === SHORT ? 2 : 0) + (masked ? 4 : 0);
    if (this.start > limit) return false;
    if (length === SHORT) length = view.getUint16(at + 2);
    else if (length === LONG) length = view.getUint32(at + 2) === 0 ? view.getUint32(at + 6) : longest + 1;
    this.final = view.getUint8(at) >= FINAL;
    const data = (opcode === FrameOpcode.Binary || opcode === FrameOpcode.Continuation) && length <= longest;
    const control = opcode >= FrameOpcode.Close && opcode <= FrameOpcode.Pong && this.final && length <= MAX_CONTROL;
    this.opcode = data || control ? opcode : FrameOpcode.Invalid;
    if (this.opcode === FrameOpcode.Invalid) return true;
    this.mask = masked ? view.getInt32(this.start - 4, true) : 0;
    this.end = this.start + length;
    return this.end <= limit;
  }

  /** Leaves a mask of zero, so that the frame can be read again. */
  unmask(bytes: Uint8Array): void {
    const { start, end, mask } = this;
    if (mask === 0) return;
    for (let at = start; at < end; at++) bytes[at] ^= mask >> (((at - start) & 3) << 3);
    bytes.fill(0, start - 4, start);
  }
}

/** Joins the fragments of a message. Only a proxy sends them. */
export class Reassembly {
  /** Whether a message has begun and not ended. */
  open = false;
  private bytes: Uint8Array | null = null;
  private length = 0;

  constructor(private readonly longest: number) {}

  /** All that has been added to the last message. */
  get message(): Uint8Array {
    return this.bytes!.subarray(0, this.length);
  }

  /** Takes an unmasked data frame. Returns false if it is out of turn, or makes the message too long. */
  add({ opcode, final, start, end }: WebSocketFrame, source: Uint8Array): boolean {
    const at = this.open ? this.length : 0;
    if (this.open !== (opcode === FrameOpcode.Continuation) || at + end - start > this.longest) return false;
    (this.bytes ??= new Uint8Array(this.longest)).set(source.subarray(start, end), at);
    this.length = at + end - start;
    this.open = !final;
    return true;
  }
}
