// The Wasm instructions that compiled array expressions use, by the names of the specification.

import { leb } from "../base/wasm-binary.js";

/** Instructions, as bytes in lists of any depth. */
export type Code = number | readonly Code[];

const simd = (opcode: number): Code => (opcode < 128 ? [0xfd, opcode] : [0xfd, (opcode & 127) | 128, opcode >> 7]);

const local = { get: (index: number): Code => [0x20, leb(index)], set: (index: number): Code => [0x21, leb(index)] };

export class Local {
  readonly get: Code;

  constructor(private readonly index: number) {
    this.get = local.get(index);
  }

  set(...value: Code[]): Code {
    return [value, local.set(this.index)];
  }
}

/** What follows a load or a store. It promises no alignment, since the fields of packed records have none. */
export const at = (offset: number): Code => [0, leb(offset)];

export const control = {
  loop: (...body: Code[]): Code => [0x03, 0x40, body, 0x0b],
  if: (condition: Code, ...body: Code[]): Code => [condition, 0x04, 0x40, body, 0x0b],
  either: (condition: Code, yes: Code, no: Code): Code => [condition, 0x04, 0x40, yes, 0x05, no, 0x0b],
  call: (index: number): Code => [0x10, leb(index)],
  /** Goes to the start of the innermost loop, unless `condition` is 0. */
  again: (condition: Code): Code => [condition, 0x0d, 0],
  end: 0x0b,
};

export const i32 = {
  type: 0x7f,
  const: (value: number): Code => [0x41, leb(value)],
  load: 0x28,
  add: 0x6a,
  sub: 0x6b,
  mul: 0x6c,
};

export const f64 = { type: 0x7c };

export const v128 = {
  type: 0x7b,
  /** Both lanes of an f64x2. */
  const: (value: number): Code => [simd(12), [...new Uint8Array(Float64Array.of(value, value).buffer)]],
  load: simd(0),
  store: simd(11),
  /** These three take the size of a lane in bytes. */
  loadSplat: (size: number): Code => simd(7 + Math.log2(size)),
  loadLane: (size: number): Code => simd(84 + Math.log2(size)),
  storeLane: (size: number): Code => simd(88 + Math.log2(size)),
  /** Two lanes of 64 bits, out of the four that two vectors have. */
  pick: (...lanes: [number, number]): Code => [
    simd(13),
    lanes.map((lane) => Array.from({ length: 8 }, (_, byte) => 8 * lane + byte)),
  ],
  not: simd(77),
  and: simd(78),
  andnot: simd(79),
  or: simd(80),
  xor: simd(81),
  bitselect: simd(82),
  anyTrue: simd(83),
};

export const i16x8 = { extendLowS: simd(135), extendLowU: simd(137) };

export const i32x4 = {
  splat: simd(17),
  extract: (lane: number): Code => [simd(27), lane],
  extendLowS: simd(167),
  extendLowU: simd(169),
  shl: simd(171),
  shrS: simd(172),
  shrU: simd(173),
  add: simd(174),
  mul: simd(181),
  minU: simd(183),
  maxU: simd(185),
  truncSatU: simd(253),
};

export const i64x2 = { eq: simd(214) };

export const f32x4 = { demote: simd(94) };

export const f64x2 = {
  extract: (lane: number): Code => [simd(33), lane],
  replace: (lane: number): Code => [simd(34), lane],
  eq: simd(71),
  ne: simd(72),
  lt: simd(73),
  gt: simd(74),
  le: simd(75),
  ge: simd(76),
  promote: simd(95),
  ceil: simd(116),
  floor: simd(117),
  trunc: simd(122),
  abs: simd(236),
  neg: simd(237),
  sqrt: simd(239),
  add: simd(240),
  sub: simd(241),
  mul: simd(242),
  div: simd(243),
  min: simd(244),
  max: simd(245),
  /** These two give their first operand unless the second is strictly less, or greater. */
  pmin: simd(246),
  pmax: simd(247),
  convertS: simd(254),
  convertU: simd(255),
};

export function bytesIn(code: Code, bytes: number[] = []): number[] {
  if (typeof code === "number") bytes.push(code);
  else for (let k = 0; k < code.length; k++) bytesIn(code[k], bytes);
  return bytes;
}
