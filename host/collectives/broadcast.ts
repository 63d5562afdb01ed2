import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { ARRAY, SIZE, TypeCode } from "../../transport/memory/types.js";
import { fail } from "../base/call.js";
import { deserialize, serialize } from "../base/serialize.js";
import { self } from "../rma/image.js";
import { copyOf } from "../rma/transfer.js";
import { DONE, packValue, SMALL_BYTES, type Exchange, type Operand } from "./exchange.js";
import { Signature } from "./signature.js";

const NOTHING = new Uint8Array(0);

/** What an image says in the first step. Plain data counts as its bytes, and has an empty description. */
type Notice = [what: string, type: TypeCode, length: number, exposed: boolean, eager?: Uint8Array];

/** In place, where the images bring as many bytes, and all or none of those are exposed. */
export function broadcast(exchange: Exchange, data: Operand, root: number): void {
  const signature = new Signature(`broadcast of ${data.buffer.byteLength} bytes from image ${root}`);
  const eager = exchange.allgather(signature, (root === exchange.index && eagerCopy(data)) || NOTHING)[root];
  deliver(exchange, data, root, eager.length > 0 ? eager : undefined, data.exposed);
}

/**
 * Gives the root's value. An image that brings an operand, described by `what`, has that filled; one that brings none
 * learns from the root what is coming.
 */
export function broadcastValue(exchange: Exchange, value: unknown, own: Operand | null, what: string, root: number) {
  const isRoot = root === exchange.index;
  // Also away from the root, so that a call that is wrong everywhere throws everywhere.
  let data = own ?? { buffer: LocalBuffer.whole(packValue(value), TypeCode.U8), exposed: false };
  const { layout } = data.buffer;
  const notice: Notice = [what, layout.type, layout.length, data.exposed, isRoot ? eagerCopy(data) : undefined];
  const notices = exchange
    .allgather(new Signature(`broadcast from image ${root}`), isRoot || own !== null ? serialize(notice) : NOTHING)
    .map((bytes) => (bytes.length === 0 ? null : (deserialize(bytes) as Notice)));
  const [sent, type, length, , eager] = notices[root]!;
  const odd = notices.findIndex((other) => other !== null && other[0] !== sent);
  if (odd >= 0) {
    const passed = `image ${odd} passes ${notices[odd]![0]} to be filled`;
    fail("COLLECTIVE_MISMATCH", `image ${root} broadcasts ${sent || "plain data"}, but ${passed}`);
  }

  if (!isRoot && own === null) {
    if (sent === "" && eager !== undefined) return deserialize(eager);
    const array = new ARRAY[type]((length * SIZE[type]) / ARRAY[type].BYTES_PER_ELEMENT);
    data = { buffer: LocalBuffer.whole(array, type), exposed: false };
  }
  const exposed = notices.some((other) => other?.[3]);
  deliver(exchange, data, root, eager, exposed);
  if (isRoot || own !== null) return value;
  return sent === "" ? deserialize(data.buffer.array as Uint8Array) : data.buffer.array;
}

/** The root's data, if that can ride on the first step: it is small, and may be read before the others have entered. */
function eagerCopy({ buffer, exposed }: Operand): Uint8Array | undefined {
  return exposed || buffer.byteLength > SMALL_BYTES ? undefined : (copyOf(buffer).array as Uint8Array);
}

function deliver(exchange: Exchange, data: Operand, root: number, eager: Uint8Array | undefined, anyExposed: boolean) {
  const { buffer } = data;
  if (eager === undefined) {
    exchange.broadcast(data, root);
  } else {
    const { type, length } = buffer.layout;
    if (root !== exchange.index) self.mover.copy(buffer, 0, LocalBuffer.whole(eager, type), 0, length);
    if (anyExposed) exchange.barrier(DONE);
  }
  self.observer?.overwritten?.(buffer);
}
