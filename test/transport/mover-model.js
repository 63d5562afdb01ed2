// A naive model of the mover, and random buffers to try it on.
import { compileKernels } from "../../transport/memory/kernels.ts";
import { Layout } from "../../transport/copy/layout.ts";
import { WasmMemory } from "../../transport/memory/wasm-memory.ts";
import { ARRAY, isBigInt, isComplex, isInteger, OpCode, SIZE, TypeCode } from "../../transport/memory/types.ts";
import { threadMutexes } from "./mutexes.js";

export const LOCKS = 1024;
export const SCRATCH = 2 ** 16;
/** The first address that is neither a lock nor scratch. */
export const HEAP = 2 ** 18;

/** How a mutex names the test's own thread. */
export const OWNER = 2;

export function newMemory(pages) {
  const wasm = new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true });
  return new WasmMemory(wasm, compileKernels(), SCRATCH, threadMutexes(OWNER));
}

/** Returns a function that gives an integer in [0, n). */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return (n) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * n);
  };
}

export const pick = (random, choices) => choices[random(choices.length)];

/** The offset of every element, in order. */
export function offsetsOf({ offset, counts, strides, index, ends, type }) {
  if (ends !== null) {
    return [...index].flatMap((start, run) =>
      Array.from({ length: ends[run] - (ends[run - 1] ?? 0) }, (_, k) => offset + start + k * SIZE[type]),
    );
  }
  if (index !== null) return Array.from(index, (at) => offset + at);
  return counts.reduce(
    (outer, count, axis) => outer.flatMap((at) => Array.from({ length: count }, (_, k) => at + k * strides[axis])),
    [offset],
  );
}

/** A layout of at least `count` elements inside [0, room). */
export function randomLayout(random, type, count, room) {
  for (;;) {
    const unit = random(5) === 0 ? 1 : SIZE[type];
    const layout = pick(random, [contiguous, row, strided, permuted, indexed, runs])(random, type, count, unit);
    const slack = room - (layout.high - layout.low);
    if (slack < 0) continue;
    return layout.shifted(unit * random(Math.min(slack, pick(random, [1, 64, room])) / unit) - layout.low);
  }
}

const contiguous = (random, type, count) => Layout.contiguous(type, 0, count + random(3));
const row = (random, type, count, unit) => Layout.row(type, 0, count + random(3), (random(9) - 4) * unit);

function randomShape(random, count) {
  const shape = [];
  for (let rest = count, axes = pick(random, [2, 2, 3, 5, 16]); axes > 0; axes--) {
    shape.push(axes === 1 ? rest : Math.max(1, Math.round(rest ** (1 / axes)) + random(3) - 1));
    rest = Math.ceil(rest / shape.at(-1));
  }
  return shape;
}

function strided(random, type, count, unit) {
  const shape = randomShape(random, count);
  return Layout.strided(
    type,
    0,
    shape,
    shape.map(() => (random(41) - 20) * unit),
  );
}

/** A block of an array, with its axes in any order and direction. */
function permuted(random, type, count) {
  const shape = randomShape(random, count);
  const strides = [];
  const axes = shape.map((_, axis) => axis);
  for (let step = SIZE[type] * pick(random, [1, 1, 1, 2]); axes.length > 0;) {
    const [axis] = axes.splice(random(axes.length), 1);
    strides[axis] = random(5) === 0 ? -step : step;
    step *= shape[axis] + (shape.length < 4 ? random(2) : 0);
  }
  return Layout.strided(type, 0, shape, strides);
}

function indexed(random, type, count, unit) {
  const rising = random(3) === 0;
  const offset = (_, k) => (rising ? k * SIZE[type] : unit * random(2 * count));
  const index = Uint32Array.from({ length: count + random(3) }, offset);
  return Layout.indexed(type, 0, index, 0, index.reduce((a, b) => Math.max(a, b)) + SIZE[type]);
}

function runs(random, type, count, unit) {
  const ends = [];
  const most = pick(random, [2, 9, count]);
  for (let end = 0; end < count;) ends.push((end += 1 + random(most)));
  return Layout.runs(
    type,
    0,
    Uint32Array.from(ends, () => unit * random(2 * count)),
    Uint32Array.from(ends),
  );
}

const CANONICAL_NAN = { 4: [0, 0, 0xc0, 0x7f], 8: [0, 0, 0, 0, 0, 0, 0xf8, 0x7f] };
const cell = new Uint8Array(16);
const cells = ARRAY.map((Type) => new Type(cell.buffer));

/** The parts of the element in `bytes`: two if it is complex, else one. */
function decode(type, bytes) {
  cell.set(bytes);
  return isComplex(type) ? [cells[type][0], cells[type][1]] : [cells[type][0]];
}

/** Every NaN comes out canonical. */
export function encode(type, parts) {
  const width = ARRAY[type].BYTES_PER_ELEMENT;
  parts.forEach((part, k) => {
    if (Number.isNaN(part) && !isInteger(type)) cell.set(CANONICAL_NAN[width], k * width);
    else cells[type][k] = part;
  });
  return cell.slice(0, SIZE[type]);
}

export function convert(to, from, bytes) {
  if (to === from) return bytes;
  return encode(
    to,
    decode(from, bytes).map((value) => {
      if (isBigInt(to) === isBigInt(from)) return value;
      if (isBigInt(to)) return Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
      if (isInteger(to)) return Number(BigInt.asIntN(32, value));
      return to === TypeCode.F64 ? Number(value) : roundOnce(value);
    }),
  );
}

/** A number that rounds to the same f32 as `value`: low bits are folded into one, so that f64 need not round. */
function roundOnce(value) {
  if (value < 0n) return -roundOnce(-value);
  return Number(value < 2n ** 53n || value % 4096n === 0n ? value : ((value >> 12n) | 1n) << 12n);
}

export function operate(op, type, left, right) {
  if (op === OpCode.Replace) return right;
  if (op === OpCode.Keep) return left;
  const [a, b] = decode(type, left);
  const [c, d] = decode(type, right);
  if (isComplex(type)) {
    const round = type === TypeCode.C64 ? Math.fround : Number;
    if (op === OpCode.Sum) return encode(type, [a + c, b + d]);
    return encode(type, [round(a * c) - round(b * d), round(a * d) + round(b * c)]);
  }
  if (!isInteger(type)) return encode(type, [[a + c, a * c, Math.min(a, c), Math.max(a, c)][op - OpCode.Sum]]);
  const [x, y] = [BigInt(a), BigInt(c)];
  const exact = [x + y, x * y, x < y ? x : y, x > y ? x : y, x & y, x | y, x ^ y][op - OpCode.Sum];
  return encode(type, [isBigInt(type) ? exact : Number(BigInt.asIntN(32, exact))]);
}

/** Whether converting would leave the bits of a NaN to the engine. */
export function convertsNaN(to, from, bytes) {
  return to !== from && !isInteger(to) && decode(from, bytes).some(Number.isNaN);
}
