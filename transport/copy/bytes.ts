/** Up to this many bytes, a loop is quicker than a call into the engine. */
const TINY = 48;
/** From this many bytes, `memcpy` repays its checks. */
export const LONG = 128;
const WORTH_NOT_CLEARING = 2 ** 13;

type ByteCopier = (target: Uint8Array, to: number, source: Uint8Array, from: number, length: number) => void;

// A bundler's stand-in for Buffer only calls `set`, and so does Deno's.
const nodeVersion = "Deno" in globalThis ? 0 : parseInt(globalThis.process?.versions?.node ?? "0");
const buffer: Buffer | undefined = nodeVersion > 0 ? globalThis.Buffer?.prototype : undefined;
const copy = nodeVersion >= 22 ? buffer?.copy : undefined;
const fill: ((pattern: Uint8Array, start: number, end: number) => unknown) | undefined = buffer?.fill;

/** C's memcpy, under Node: that is what `fill` does with a pattern as long as the range. */
export const memcpy: ByteCopier | undefined =
  fill &&
  ((target, to, source, from, length) =>
    void fill.call(target, from === 0 ? source : source.subarray(from, from + length), to, to + length));

/** For a caller that fills all of it. Node can leave out the zeroing, which takes as long as the copy. */
export function uncleared(length: number): ArrayBuffer {
  return buffer && length >= WORTH_NOT_CLEARING ? Buffer.allocUnsafeSlow(length).buffer : new ArrayBuffer(length);
}

/** Copies between any two buffers, shared or not. The ranges must lie inside their arrays, and not overlap. */
export const copyBytes: ByteCopier = (target, to, source, from, length) => {
  if (length <= TINY) for (let k = 0; k < length; k++) target[to + k] = source[from + k];
  else if (copy && Math.max(to, from) + length < 2 ** 32) copy.call(source, target, to, from, from + length);
  else if (memcpy && length >= LONG) memcpy(target, to, source, from, length);
  // On shared memory this goes a word at a time, or a byte at a time if the two sides are aligned differently.
  else target.set(length === source.length ? source : source.subarray(from, from + length), to);
};
