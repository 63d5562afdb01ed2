/** Up to this many bytes, a loop is quicker than a call into the engine. */
const TINY = 48;
/** From this many bytes, Node's `fill` repays its checks. */
const LARGE = 256;

type Fill = (this: Uint8Array, pattern: Uint8Array, start: number, end: number) => unknown;

// `set` copies shared memory a word at a time, or a byte at a time if the two sides are aligned differently. Node's
// `fill`, given a pattern as long as the range, is one memcpy. A bundler's stand-in for Buffer has no such virtue.
const fill = globalThis.process?.versions?.node ? (globalThis.Buffer?.prototype.fill as Fill | undefined) : undefined;

/** Copies between any two buffers, shared or not. The ranges must lie inside their arrays, and not overlap. */
export function copyBytes(
  target: Uint8Array, targetStart: number, source: Uint8Array, sourceStart: number, length: number,
): void {
  if (length <= TINY) {
    for (let k = 0; k < length; k++) target[targetStart + k] = source[sourceStart + k];
  } else if (fill !== undefined && length >= LARGE) {
    const pattern = sourceStart === 0 ? source : source.subarray(sourceStart, sourceStart + length);
    fill.call(target, pattern, targetStart, targetStart + length);
  } else {
    target.set(length === source.length ? source : source.subarray(sourceStart, sourceStart + length), targetStart);
  }
}
