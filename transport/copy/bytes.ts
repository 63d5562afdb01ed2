/** Up to this many bytes, a loop is quicker than a call into the engine. */
const TINY = 48;
/** From this many bytes, Node's `fill` repays its checks. */
const LARGE = 128;

interface BufferMethods {
  fill(this: Uint8Array, pattern: Uint8Array, start: number, end: number): unknown;
  copy(this: Uint8Array, target: Uint8Array, targetStart: number, start: number, end: number): unknown;
}

// `set` copies shared memory a word at a time, or a byte at a time if the two sides are aligned differently. Node's
// `copy` is one memcpy from version 22, and before that `fill` is, given a pattern as long as the range.
// A bundler's stand-in for Buffer has no such virtue.
const nodeVersion = parseInt(globalThis.process?.versions?.node ?? "0");
const methods: BufferMethods | undefined = nodeVersion > 0 ? globalThis.Buffer?.prototype : undefined;
const fill = methods?.fill;
const copy = nodeVersion >= 22 ? methods?.copy : undefined;

/** Copies between any two buffers, shared or not. The ranges must lie inside their arrays, and not overlap. */
export function copyBytes(
  target: Uint8Array,
  targetStart: number,
  source: Uint8Array,
  sourceStart: number,
  length: number,
): void {
  const sourceEnd = sourceStart + length;
  if (length <= TINY) {
    for (let k = 0; k < length; k++) target[targetStart + k] = source[sourceStart + k];
  } else if (copy !== undefined && Math.max(targetStart + length, sourceEnd) < 2 ** 32) {
    copy.call(source, target, targetStart, sourceStart, sourceEnd);
  } else if (fill !== undefined && length >= LARGE) {
    const pattern = sourceStart === 0 ? source : source.subarray(sourceStart, sourceEnd);
    fill.call(target, pattern, targetStart, targetStart + length);
  } else {
    target.set(length === source.length ? source : source.subarray(sourceStart, sourceEnd), targetStart);
  }
}
