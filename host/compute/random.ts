// Random numbers that depend on a seed and counters alone, by Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel
// random numbers: as easy as 1, 2, 3", SC 2011).

import { checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";

const MULTIPLIER_0 = 0xd2511f53 | 0;
const MULTIPLIER_1 = 0xcd9e8d57 | 0;
const KEY_STEP_0 = 0x9e3779b9 | 0;
const KEY_STEP_1 = 0xbb67ae85 | 0;
const MOST_COUNTERS = 3;

/** A counter of four words and a key of two. `philox` replaces the counter with its result. */
const block = new Int32Array(6);

/** A number in [0, 1), with 53 random bits, that depends on these integers alone. It takes up to three counters. */
export function random(seed: number, ...counters: number[]): number;
export function random(seed: number, i = 0, j = 0, k = 0): number {
  const count = arguments.length - 1;
  if (count > MOST_COUNTERS) refuse(arguments);
  for (let n = 0; n === 0 || n <= count; n++) if (!Number.isSafeInteger(arguments[n])) refuse(arguments);
  block[4] = seed;
  block[5] = highWord(seed);
  // The block has room for the counters' low words. Their high words, if they have any, make a new key.
  if (i >>> 0 !== i || j >>> 0 !== j || k >>> 0 !== k) {
    encrypt(highWord(i), highWord(j), highWord(k), -1);
    block.copyWithin(4, 0, 2);
  }
  encrypt(i, j, k, count);
  return ((block[0] >>> 0) * 2 ** 21 + (block[1] >>> 11)) * 2 ** -53;
}

function refuse(integers: IArguments): never {
  begin("random");
  checkInteger(integers[0], "the seed");
  for (let n = 1; n < integers.length; n++) checkInteger(integers[n], "a counter");
  return fail("INVALID_ARGUMENT", `it takes a seed and at most ${MOST_COUNTERS} counters, not ${integers.length - 1}`);
}

function highWord(integer: number): number {
  return Math.floor(integer / 2 ** 32);
}

function encrypt(a: number, b: number, c: number, d: number): void {
  block[0] = a;
  block[1] = b;
  block[2] = c;
  block[3] = d;
  philox(block);
}

export function philox(words: Int32Array): void {
  let a = words[0];
  let b = words[1];
  let c = words[2];
  let d = words[3];
  for (let round = 0; round < 10; round++) {
    const first = highProduct(c, MULTIPLIER_1) ^ b ^ (words[4] + Math.imul(round, KEY_STEP_0));
    b = Math.imul(c, MULTIPLIER_1);
    c = highProduct(a, MULTIPLIER_0) ^ d ^ (words[5] + Math.imul(round, KEY_STEP_1));
    d = Math.imul(a, MULTIPLIER_0);
    a = first;
  }
  words[0] = a;
  words[1] = b;
  words[2] = c;
  words[3] = d;
}

/** The high word of the product of two unsigned words. No sum here overflows a word. */
function highProduct(x: number, y: number): number {
  const middle = (Math.imul(x >>> 16, y & 0xffff) + (Math.imul(x & 0xffff, y & 0xffff) >>> 16)) | 0;
  const other = (Math.imul(x & 0xffff, y >>> 16) + (middle & 0xffff)) | 0;
  return (Math.imul(x >>> 16, y >>> 16) + (middle >>> 16) + (other >>> 16)) | 0;
}
