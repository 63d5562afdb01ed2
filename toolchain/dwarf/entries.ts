// The entries of a unit of .debug_info, in the form of DWARF 4.

import type { DwarfCursor, Dwarf } from "./cursor.js";

export const enum DwarfTag {
  Array = 0x01,
  Class,
  Parameter = 0x05,
  Member = 0x0d,
  Pointer = 0x0f,
  Structure = 0x13,
  InlinedSubroutine = 0x1d,
  Basic = 0x24,
  Subprogram = 0x2e,
  Variable = 0x34,
}

export const enum DwarfAttribute {
  Location = 0x02,
  Name,
  Bytes = 0x0b,
  LineTable = 0x10,
  LowAddress,
  HighAddress,
  Folder = 0x1b,
  Producer = 0x25,
  AbstractOrigin = 0x31,
  Count = 0x37,
  MemberOffset,
  File = 0x3a,
  Line,
  FrameBase = 0x40,
  Specification = 0x47,
  Type = 0x49,
  Ranges = 0x55,
  CallColumn = 0x57,
  CallFile,
  CallLine,
}

// The forms of values.
const STRING = 0x08;
const STRING_OFFSET = 0x0e;
const OTHER_UNIT = 0x10;
const REFERENCE = 0x13;
const EXPRESSION = 0x18;
/** Blocks, by the size of their count, and the one whose count is a LEB128 number. */
const BLOCK_COUNTS: Record<number, number> = { 0x0a: 1, 0x03: 2, 0x04: 4 };
const COUNTED_BLOCK = 0x09;
/** By form, the size of a value that has a fixed one. */
// prettier-ignore
const SIZES: Record<number, number> = {
  0x01: 4, 0x05: 2, 0x06: 4, 0x07: 8, 0x0b: 1, 0x0c: 1, 0x0e: 4, 0x10: 4, 0x11: 1, 0x12: 2, 0x13: 4, 0x14: 8, 0x17: 4,
  0x19: 0, 0x20: 8,
};

export interface DebugEntry {
  readonly tag: number;
  /** By attribute. */
  readonly values: Record<number, number>;
  /** By attribute: the values that are expressions. */
  readonly expressions: Record<number, Uint8Array>;
  readonly children: DebugEntry[];
}

interface Abbreviation {
  readonly tag: number;
  readonly hasChildren: boolean;
  readonly forms: [attribute: number, form: number][];
}

export class Entries {
  readonly root: DebugEntry;
  private readonly abbreviations: Abbreviation[];
  /** By offset in the unit. */
  private readonly all = new Map<number, DebugEntry>();

  /** `info` stands after the version of the unit that begins at `start`. A unit that is not `wanted` has only its root. */
  constructor(
    readonly dwarf: Dwarf,
    info: DwarfCursor,
    private readonly start: number,
    wanted: (producer: string) => boolean,
  ) {
    this.abbreviations = readAbbreviations(dwarf("abbrev", info.fixed(4)));
    info.skip(1);
    this.root = this.read(info, (root) => wanted(this.text(root, DwarfAttribute.Producer) ?? ""))!;
  }

  text({ values }: DebugEntry, attribute: DwarfAttribute): string | undefined {
    return attribute in values ? this.dwarf("str", values[attribute]).string() : undefined;
  }

  /** An inlined copy or a definition has its name and its type where it is declared. */
  declarationOf(entry: DebugEntry): DebugEntry {
    const { [DwarfAttribute.AbstractOrigin]: origin, [DwarfAttribute.Specification]: specification } = entry.values;
    const declaration = this.all.get(origin ?? specification);
    return declaration ? this.declarationOf(declaration) : entry;
  }

  nameOf(entry: DebugEntry): string | undefined {
    return this.text(this.declarationOf(entry), DwarfAttribute.Name);
  }

  typeOf(entry: DebugEntry): DebugEntry | undefined {
    return this.all.get(entry.values[DwarfAttribute.Type] ?? this.declarationOf(entry).values[DwarfAttribute.Type]);
  }

  /** Null ends a list of children. */
  private read(cursor: DwarfCursor, opens: (entry: DebugEntry) => boolean = () => true): DebugEntry | null {
    const [offset, code] = [cursor.at - this.start, cursor.number()];
    if (code === 0) return null;
    const { tag, hasChildren, forms } = this.abbreviations[code];
    const entry: DebugEntry = { tag, values: {}, expressions: {}, children: [] };
    for (const [attribute, form] of forms) {
      if (form === EXPRESSION) {
        entry.expressions[attribute] = cursor.sized();
        continue;
      }
      const value = readValue(cursor, form);
      // Clang keeps every name in .debug_str. Only link-time optimisation refers to other units.
      if (attribute === DwarfAttribute.Name ? form !== STRING_OFFSET : form === OTHER_UNIT) continue;
      // The count of a variable-length array refers to a variable.
      if (attribute !== DwarfAttribute.Count || form !== REFERENCE) entry.values[attribute] = value;
    }
    this.all.set(offset, entry);
    if (hasChildren && opens(entry)) for (let child; (child = this.read(cursor));) entry.children.push(child);
    return entry;
  }
}

function readAbbreviations(cursor: DwarfCursor): Abbreviation[] {
  const all: Abbreviation[] = [];
  for (let code; (code = cursor.number()) > 0;) {
    const { forms } = (all[code] = {
      tag: cursor.number(),
      hasChildren: cursor.byte() > 0,
      forms: [] as Abbreviation["forms"],
    });
    for (let pair: [number, number]; (pair = [cursor.number(), cursor.number()])[0] > 0;) forms.push(pair);
  }
  return all;
}

/** Blocks and inline strings are stepped over. */
function readValue(cursor: DwarfCursor, form: number): number {
  if (form in SIZES) return cursor.fixed(SIZES[form]);
  if (form in BLOCK_COUNTS) return cursor.skip(cursor.fixed(BLOCK_COUNTS[form]));
  if (form === COUNTED_BLOCK) return cursor.skip(cursor.number());
  return form === STRING ? cursor.string().length : cursor.number();
}
