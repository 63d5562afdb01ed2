// The few parts of the Wasm binary format that the runtime reads and writes.

export const enum SectionId {
  Custom,
  Type,
  Import,
  Function,
  Table,
  Global = 6,
  Export,
  Start,
  Code = 10,
}

export const enum ImportKind {
  Function,
  Table,
  Memory,
  Global,
  Tag,
}

export interface MemoryImport {
  readonly module: string;
  readonly name: string;
  /** In pages. */
  readonly minimum: number;
  readonly maximum: number;
  /** Where the minimum and the maximum lie in the import section. */
  readonly limitsStart: number;
  readonly limitsEnd: number;
}

export interface ModuleSection {
  readonly id: number;
  readonly body: Uint8Array;
}

const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
/** The id of the subsection of "name" that names the functions. */
const FUNCTION_NAMES = 1;

/** Reads a module that the engine has validated, so it checks nothing. */
export class Reader {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  get done(): boolean {
    return this.at >= this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.at++];
  }

  /** An unsigned LEB128 number. It also steps over a signed one. */
  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (!(byte >= 128)) return value;
    }
  }

  /** Bytes that follow their count. */
  sized(): Uint8Array {
    const length = this.number();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  name(): string {
    return new TextDecoder().decode(this.sized());
  }

  list<T>(item: () => T): T[] {
    return Array.from({ length: this.number() }, item);
  }

  /** A value type or a block type. Returns its first byte. */
  type(): number {
    const first = this.bytes[this.at];
    this.number();
    if (first === 0x63 || first === 0x64) this.number();
    return first;
  }
}

export function sectionsOf(module: Uint8Array): ModuleSection[] {
  const reader = new Reader(module.subarray(HEADER.length));
  const sections: ModuleSection[] = [];
  while (!reader.done) sections.push({ id: reader.byte(), body: reader.sized() });
  return sections;
}

/** A section that is not there reads as an empty list. */
export function readerOf(sections: readonly ModuleSection[], id: SectionId): Reader {
  return new Reader(sections.find((section) => section.id === id)?.body ?? new Uint8Array(1));
}

/** The contents of the custom sections, by name. */
export function customSections(sections: readonly ModuleSection[]): Map<string, Uint8Array> {
  const readers = sections.filter(({ id }) => id === SectionId.Custom).map(({ body }) => new Reader(body));
  return new Map(readers.map((reader) => [reader.name(), reader.bytes.subarray(reader.at)]));
}

/** The names of the functions, by index. */
export function functionNames(sections: readonly ModuleSection[]): Map<number, string> {
  const reader = new Reader(customSections(sections).get("name") ?? new Uint8Array(0));
  while (!reader.done && reader.byte() !== FUNCTION_NAMES) reader.sized();
  if (reader.done) return new Map();
  reader.number();
  return new Map(reader.list(() => [reader.number(), reader.name()]));
}

/** A custom section, to append to a module. Its name is short and ASCII. */
export function jsonSection(name: string, value: object): Uint8Array {
  const body = join([[name.length], new TextEncoder().encode(name + JSON.stringify(value))]);
  return join([[SectionId.Custom], leb(body.length), body]);
}

export function moduleOf(sections: readonly ModuleSection[]): Uint8Array<ArrayBuffer> {
  return join([HEADER, ...sections.flatMap(({ id, body }) => [[id, ...leb(body.length)], body])]);
}

/** A number from 0 up, in a form that reads the same as signed and as unsigned LEB128. */
export function leb(value: number): number[] {
  return value < 64 ? [value] : [(value & 127) | 128, ...leb(value >>> 7)];
}

export function join(parts: readonly ArrayLike<number>[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
