// Buffered sends. The attached buffer only sets their limit: a copy that must wait for its receive lies in the heap.

import { showBytes } from "../../base/phrases.js";
import { EAGER_BYTES, startSend, type Send } from "../../p2p/transfers.js";
import { ErrorClass, Limit } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { checkResult, writeInt } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { progressOnce, progressUntil } from "../base/progress.js";
import { checkBuffer, Temporaries, type TypedBuffer } from "../datatypes/items.js";
import type { Communicator } from "./communicator.js";
import { describeRoute } from "./unreceived.js";

let attached: { readonly pointer: number; readonly bytes: number } | null = null;
const waiting = new Set<{ communicator: Communicator; send: Send; copy: Temporaries }>();

/** Forgets the sends that are complete, and gives how much of the buffer the others take. */
function bytesInUse(): number {
  let bytes = 0;
  for (const entry of waiting) {
    if (entry.send.done) {
      entry.copy.release();
      waiting.delete(entry);
    } else bytes += entry.send.data.byteLength + Limit.BSEND_OVERHEAD;
  }
  return bytes;
}

export function bufferedSend(communicator: Communicator, data: TypedBuffer, to: number, tag: number): void {
  const { bytes } = attached ?? failWith(ErrorClass.ERR_BUFFER, "no buffer is attached: call MPI_Buffer_attach first");
  if (!progressOnce(() => bytesInUse() + data.bytes <= bytes)) {
    const free = `the attached buffer has ${showBytes(Math.max(0, bytes - bytesInUse()))} free`;
    failWith(ErrorClass.ERR_BUFFER, `the message has ${showBytes(data.bytes)}, and ${free}`);
  }
  const copy = new Temporaries();
  const send = startSend(to, communicator.context, tag, data.bytes <= EAGER_BYTES ? data : copy.packed(data));
  if (send !== null) waiting.add({ communicator, send, copy });
}

export const bufferedProcedures: Procedures = {
  MPI_Buffer_attach(pointer, bytes) {
    if (attached !== null) failWith(ErrorClass.ERR_BUFFER, "a buffer is attached already");
    checkBuffer(pointer >>> 0, (pointer >>> 0) + checkCount(bytes, "the size", ErrorClass.ERR_ARG), "the buffer");
    attached = { pointer, bytes };
  },
  MPI_Buffer_detach(pointer, size) {
    checkResult(pointer, "the place for the buffer's address");
    writeInt(size, attached?.bytes ?? 0, "the size");
    for (const { communicator, send } of waiting) {
      progressUntil(
        () => send.done,
        () => `for MPI_Bsend to ${describeRoute(communicator, send.to, send.tag)}`,
      );
    }
    bytesInUse();
    writeInt(pointer, attached?.pointer ?? 0, "the place for the buffer's address");
    attached = null;
  },
};
