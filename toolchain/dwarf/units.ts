// The units of .debug_info, in the form of DWARF 4, as far as they say where functions lie and what was inlined.

import { DROPPED, type Cursor, type Dwarf } from "./cursor.js";
import { readLineTable, type Place, type Row } from "./lines.js";

/** A function, or one copy of it that was inlined. */
export interface Scope {
  readonly name?: string;
  readonly ranges: readonly (readonly [start: number, end: number])[];
  /** Of an inlined copy. */
  readonly call?: { readonly place: Place; readonly from: Scope };
}

export interface Unit {
  /** The working folder of the compilation. */
  readonly folder: string;
  readonly rows: Row[];
  /** A scope comes after those that hold it. */
  readonly scopes: Scope[];
}

const enum Tag {
  InlinedSubroutine = 0x1d,
  Subprogram = 0x2e,
}
const enum Attribute {
  Name = 0x03,
  LineTable = 0x10,
  LowAddress,
  HighAddress,
  Folder = 0x1b,
  Producer = 0x25,
  AbstractOrigin = 0x31,
  Specification = 0x47,
  Ranges = 0x55,
  CallColumn = 0x57,
  CallFile,
  CallLine,
}
const NEW_BASE = 0xffffffff;

// The forms of values.
const STRING = 0x08;
const STRING_OFFSET = 0x0e;
const OTHER_UNIT = 0x10;
/** Blocks, by the size of their count, and those whose count is a LEB128 number. */
const BLOCK_COUNTS: Record<number, number> = { 0x0a: 1, 0x03: 2, 0x04: 4 };
const COUNTED_BLOCKS = [0x09, 0x18];
/** By form, the size of a value that has a fixed one. */
// prettier-ignore
const SIZES: Record<number, number> = {
  0x01: 4, 0x05: 2, 0x06: 4, 0x07: 8, 0x0b: 1, 0x0c: 1, 0x0e: 4, 0x10: 4, 0x11: 1, 0x12: 2, 0x13: 4, 0x14: 8, 0x17: 4,
  0x19: 0, 0x20: 8,
};

interface Entry {
  readonly tag: number;
  readonly hasChildren: boolean;
  readonly values: Record<number, number>;
}
type Abbreviation = Omit<Entry, "values"> & { readonly forms: [attribute: number, form: number][] };

/** Only the units whose producer is `wanted`. */
export function readUnits(dwarf: Dwarf, wanted: (producer: string) => boolean): Unit[] {
  const units: Unit[] = [];
  for (let info = dwarf("info"), end: number; !info.done; info.at = end) {
    const start = info.at;
    end = info.fixed(4) + info.at;
    if (info.fixed(2) !== 4) continue;
    const abbreviations = readAbbreviations(dwarf("abbrev", info.fixed(4)));
    info.skip(1);
    const { values } = readEntry(info, abbreviations)!;
    if (!wanted(dwarf("str", values[Attribute.Producer]).string())) continue;
    const { files, rows } = readLineTable(dwarf("line", values[Attribute.LineTable]));

    const nameOf = (of: Entry["values"]): string | undefined => {
      const origin = of[Attribute.AbstractOrigin] ?? of[Attribute.Specification];
      if (origin !== undefined) return nameOf(readEntry(dwarf("info", start + origin), abbreviations)!.values);
      return Attribute.Name in of ? dwarf("str", of[Attribute.Name]).string() : undefined;
    };
    const scopes: Scope[] = [];
    const open: (Scope | undefined)[] = [undefined];
    while (info.at < end) {
      const entry = readEntry(info, abbreviations);
      let scope = entry === null ? open.pop() : open.at(-1);
      if (entry?.tag === Tag.Subprogram || entry?.tag === Tag.InlinedSubroutine) {
        const {
          [Attribute.CallFile]: file,
          [Attribute.CallLine]: line = 0,
          [Attribute.CallColumn]: column = 0,
        } = entry.values;
        const call =
          entry.tag === Tag.Subprogram ? undefined : { place: { file: files[file], line, column }, from: scope! };
        const ranges = rangesOf(entry.values, values[Attribute.LowAddress], dwarf);
        scopes.push((scope = { name: nameOf(entry.values), ranges, call }));
      }
      if (entry?.hasChildren) open.push(scope);
    }
    units.push({ folder: dwarf("str", values[Attribute.Folder]).string(), rows, scopes });
  }
  return units;
}

function readAbbreviations(cursor: Cursor): Abbreviation[] {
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

/** Null ends a list of children. */
function readEntry(cursor: Cursor, abbreviations: Abbreviation[]): Entry | null {
  const code = cursor.number();
  if (code === 0) return null;
  const { tag, hasChildren, forms } = abbreviations[code];
  const values: Entry["values"] = {};
  for (const [attribute, form] of forms) {
    const value = readValue(cursor, form);
    // Clang keeps every name in .debug_str. Only link-time optimisation refers to other units.
    if (attribute === Attribute.Name ? form === STRING_OFFSET : form !== OTHER_UNIT) values[attribute] = value;
  }
  return { tag, hasChildren, values };
}

/** Blocks and inline strings are stepped over. */
function readValue(cursor: Cursor, form: number): number {
  if (form in SIZES) return cursor.fixed(SIZES[form]);
  if (form in BLOCK_COUNTS) return cursor.skip(cursor.fixed(BLOCK_COUNTS[form]));
  if (COUNTED_BLOCKS.includes(form)) return cursor.skip(cursor.number());
  return form === STRING ? cursor.string().length : cursor.number();
}

function rangesOf(values: Entry["values"], base: number, dwarf: Dwarf): Scope["ranges"] {
  const low = values[Attribute.LowAddress];
  if (!(Attribute.Ranges in values)) return low < DROPPED ? [[low, low + values[Attribute.HighAddress]]] : [];
  const ranges: [number, number][] = [];
  for (const list = dwarf("ranges", values[Attribute.Ranges]); ;) {
    const [start, end] = [list.fixed(4), list.fixed(4)];
    if (!(start > 0 || end > 0)) return ranges;
    if (start === NEW_BASE) base = end;
    else if (base + start < DROPPED) ranges.push([base + start, base + end]);
  }
}
