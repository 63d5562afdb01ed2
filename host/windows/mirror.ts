// The separate model: a private copy that the program loads and stores, and a public one that transfers reach.

import { copyBytes } from "../../transport/copy/bytes.js";
import { copyElement } from "../../transport/copy/element.js";
import { TypeCode } from "../../transport/memory/types.js";
import { Views } from "../../transport/memory/views.js";
import { fail, protect } from "../base/call.js";
import { self } from "../rma/image.js";

export const enum Pass {
  None,
  Publish,
  Refresh,
  Both,
}

/** What an epoch does to the copies of a separate window, at each end. */
export interface Passes {
  readonly opening: Pass;
  readonly closing: Pass;
}

/** For an epoch in which the image loads and stores its own part, only loads it, or does neither. */
export const READ_WRITE: Passes = { opening: Pass.Both, closing: Pass.Publish };
export const READ_ONLY: Passes = { opening: Pass.Both, closing: Pass.None };
export const HANDS_OFF: Passes = { opening: Pass.None, closing: Pass.None };

const latest = new Views(new ArrayBuffer(8));

/**
 * Keeps the two copies in step. A twin holds what the private copy held when it last agreed with the public one, so
 * a byte that differs from its twin is a store. Only such bytes are published, and no refresh overwrites one.
 */
export class WindowMirror {
  /** Whole 64-bit words. */
  private readonly twin: Views;
  private readonly length: number;
  /** Set once the private copy, a view of a block of the heap, has been freed. */
  freed = false;
  /** The first byte that this pass has found changed in both copies, or -1. Its element may hold parts of both values. */
  private conflict = -1;

  /** `shared` is a block of this image's heap, so it is aligned and padded to such words. */
  constructor(
    private readonly own: Uint8Array,
    private readonly shared: Uint8Array,
  ) {
    this.length = own.length;
    this.twin = new Views(new ArrayBuffer(8 * Math.ceil(own.length / 8)));
    this.twin.bytes.set(own);
    copyBytes(shared, 0, this.twin.bytes, 0, own.length);
  }

  /** False once the program has freed, transferred or shrunk the private copy. */
  get intact(): boolean {
    return !this.freed && this.own.length === this.length;
  }

  run(pass: Pass): void {
    if (!this.intact)
      fail("USE_AFTER_FREE", "the memory under the window has been freed or transferred, or has shrunk");
    if (this.length === 0) return;
    // A store that has reached the twin, and not the public copy, would be lost.
    protect(() => this.compare(pass));
    self.observer?.reconciled?.(this.own, (pass & Pass.Publish) !== 0, (pass & Pass.Refresh) !== 0);
    self.windowCopyBytes += this.length;
    const { conflict } = this;
    if (conflict < 0) return;
    this.conflict = -1;
    const cause = `this image stored to byte ${conflict} of its part, which a transfer had changed in the public copy`;
    fail("NO_EPOCH", `${cause}; between the two, refresh the private copy with sync or a new epoch`);
  }

  private compare(pass: Pass): void {
    const { own, length } = this;
    // The private copy need not be aligned.
    const ownWords = new DataView(own.buffer, own.byteOffset, length);
    const known = this.twin.of(TypeCode.I32);
    const { words } = self.memory;
    const refresh = (pass & Pass.Refresh) !== 0;
    let at = 0;
    for (let k = 0, base = this.shared.byteOffset / 4; at + 8 <= length; at += 8, k += 2) {
      const stored = ownWords.getInt32(at, true) !== known[k] || ownWords.getInt32(at + 4, true) !== known[k + 1];
      if (stored) {
        this.merge(pass, at);
      } else if (refresh && (words[base + k] !== known[k] || words[base + k + 1] !== known[k + 1])) {
        copyElement(8, this.twin, at, self.memory, this.shared.byteOffset + at);
        ownWords.setInt32(at, known[k] as number, true);
        ownWords.setInt32(at + 4, known[k + 1] as number, true);
      }
    }
    if (at < length) this.merge(pass, at);
  }

  /** Another image may be updating the bytes next to a store, or reading the element that it is part of. */
  private merge(pass: Pass, at: number): void {
    const { own, twin } = this;
    const address = this.shared.byteOffset + at;
    const count = Math.min(8, this.length - at);
    if ((pass & Pass.Publish) !== 0) {
      const known = twin.of(TypeCode.I32) as Int32Array;
      const low = known[at / 4];
      const high = known[at / 4 + 1];
      const { words } = self.memory;
      if (words[address / 4] !== low || words[address / 4 + 1] !== high) this.findConflict(at, count);
      copyBytes(twin.bytes, at, own, at, count);
      self.memory.kernels.mergeBytes(address, known[at / 4], known[at / 4 + 1], low, high);
    }
    if ((pass & Pass.Refresh) === 0) return;
    copyElement(8, latest, 0, self.memory, address);
    for (let k = at; k < at + count; k++) if (own[k] === twin.bytes[k]) own[k] = twin.bytes[k] = latest.bytes[k - at];
  }

  private findConflict(at: number, count: number): void {
    const { own, twin, shared } = this;
    for (let k = at; k < at + count && this.conflict < 0; k++) {
      if (own[k] !== twin.bytes[k] && shared[k] !== twin.bytes[k] && shared[k] !== own[k]) this.conflict = k;
    }
  }
}
