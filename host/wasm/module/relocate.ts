// A kernel is linked for one address, and runs at another on each image. It is linked twice, for two addresses: the
// numbers in which the two modules differ are those to move. So static libraries serve, and no access is indirect.

import {
  customSections,
  join,
  jsonSection,
  Reader,
  SectionId,
  sectionsOf,
  type ModuleSection,
} from "../../base/wasm-binary.js";
import { Opcode } from "./opcodes.js";

/** Every address near these takes five bytes as a LEB128 number, and the two differ only in its last byte. */
export const LINK_BASES = [0x1800_0000, 0x2800_0000] as const;

const SECTION = "coarray.kernel";
const VERSION = 1;

/** A section, the last byte of a number in it, whether that is a LEB128 number or a word, and the sign of its base. */
type Relocation = [section: number, last: number, form: "leb" | "word", sign: number];

interface Relocations {
  readonly version: number;
  /** The lengths of the sections. A tool that rewrites the module changes them. */
  readonly lengths: readonly number[];
  readonly sites: readonly Relocation[];
}

/** `module` is linked for the first base, and `twin` for the second. Throws if they differ in anything but addresses. */
export function withRelocations(module: Uint8Array, twin: Uint8Array): Uint8Array {
  const [sections, others] = [module, twin].map((bytes) => proper(sectionsOf(bytes)));
  const refuse = (): never => {
    throw new Error("the kernel cannot be relocated: two builds of it differ in more than their addresses");
  };
  const sites: Relocation[] = [];
  sections.forEach(({ id, body }, index) => {
    const other = others[index]?.body;
    if (other?.length !== body.length) refuse();
    // The loader sets the memory's limits.
    for (let last = 0; id !== SectionId.Import && last < body.length; last++) {
      const change = ((other[last] - body[last]) << 24) >> 24;
      if (change === 0) continue;
      const isLeb = Math.abs(change) === 1 && body[last - 5] !== Opcode.I64Const;
      if (!isLeb && Math.abs(change) !== 16) refuse();
      sites.push([index, last, isLeb ? "leb" : "word", Math.sign(change)]);
    }
  });
  const relocations: Relocations = { version: VERSION, lengths: sections.map(({ body }) => body.length), sites };
  return join([module, jsonSection(SECTION, relocations)]);
}

/** Throws a RangeError unless the module is a kernel. What it gives changes `sections`, for memory from `base` on. */
export function relocator(sections: readonly ModuleSection[]): (base: number) => void {
  const text = customSections(sections).get(SECTION);
  if (text === undefined) {
    throw new RangeError("it is not a kernel: build it with `coarray cc -shared` or `coarray build --kernel`");
  }
  const { version, lengths, sites }: Relocations = JSON.parse(new TextDecoder().decode(text));
  if (version !== VERSION) throw new RangeError(`it has version ${version} of the format: install a newer coarray`);
  const bodies = proper(sections).map(({ body }) => body);
  if (String(lengths) !== String(bodies.map(({ length }) => length))) {
    throw new RangeError("it has been changed since it was built, so it cannot be relocated");
  }
  return (base) => {
    for (const [section, last, form, sign] of sites) {
      (form === "leb" ? moveLeb : moveWord)(bodies[section], last, sign * (base - LINK_BASES[0]));
    }
  };
}

function moveWord(body: Uint8Array, last: number, distance: number): void {
  const word = new DataView(body.buffer, body.byteOffset + last - 3, 4);
  word.setInt32(0, word.getInt32(0, true) + distance, true);
}

/** A constant is signed, and the offset of a load or a store is not. */
function moveLeb(body: Uint8Array, last: number, distance: number): void {
  const value = new Reader(body.subarray(last - 4)).number() + distance;
  for (let k = 0; k < 4; k++) body[last - 4 + k] = ((value >>> (7 * k)) & 127) | 128;
  body[last] = body[last - 5] === Opcode.Const ? (value >> 28) & 127 : value >>> 28;
}

function proper(sections: readonly ModuleSection[]): ModuleSection[] {
  return sections.filter(({ id }) => id !== SectionId.Custom);
}
