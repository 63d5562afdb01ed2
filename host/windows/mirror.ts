// The separate model: a private copy that the program loads and stores, and a public one that transfers reach.

import { copyBytes } from "../../transport/copy/bytes.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";

export const enum Pass {
  None,
  Publish,
  Refresh,
  Both,
}

/**
 * Keeps the two copies in step. A twin holds what the private copy held when it last agreed with the public one, so
 * a byte that differs from its twin is a store. Only such bytes are published, and no refresh overwrites one.
 */
export class Mirror {
  private readonly twin: Uint8Array;

  /** `shared` starts on a word boundary. */
  constructor(
    private readonly own: Uint8Array,
    private readonly shared: Uint8Array,
  ) {
    this.twin = new Uint8Array(own);
    copyBytes(shared, 0, this.twin, 0, own.length);
  }

  /** False once the program has transferred or shrunk the private copy's buffer. */
  get intact(): boolean {
    return this.own.length === this.twin.length;
  }

  run(pass: Pass): void {
    if (!this.intact) fail("USE_AFTER_FREE", "the buffer under the window has been transferred or has shrunk");
    const { own, twin, shared } = this;
    if (twin.length === 0) return;
    const words = Math.floor(twin.length / 4);
    // The private copy need not be aligned.
    const ownWords = new DataView(own.buffer, own.byteOffset, own.length);
    const twinWords = new Int32Array(twin.buffer, 0, words);
    const sharedWords = new Int32Array(shared.buffer, shared.byteOffset, words);
    const refresh = (pass & Pass.Refresh) !== 0;
    for (let k = 0; k < words; k++) {
      const known = twinWords[k];
      if (ownWords.getInt32(4 * k, true) !== known) {
        this.runOnBytes(pass, 4 * k, 4 * k + 4);
      } else if (refresh) {
        const latest = sharedWords[k];
        if (latest !== known) ownWords.setInt32(4 * k, (twinWords[k] = latest), true);
      }
    }
    this.runOnBytes(pass, 4 * words, twin.length);
    self.windowCopyBytes += twin.length;
  }

  /** Another image may be updating the byte next to a store, so stores go out byte by byte. */
  private runOnBytes(pass: Pass, start: number, stop: number): void {
    const { own, twin, shared } = this;
    for (let at = start; at < stop; at++) {
      if (own[at] !== twin[at]) {
        if ((pass & Pass.Publish) !== 0) shared[at] = twin[at] = own[at];
      } else if ((pass & Pass.Refresh) !== 0) {
        own[at] = twin[at] = shared[at];
      }
    }
  }
}
