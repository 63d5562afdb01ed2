// The units of .debug_info, in the form of DWARF 4, as far as they say where functions lie and what was inlined.

import { DROPPED, type Dwarf } from "./cursor.js";
import { Attribute, Entries, Tag, type Entry } from "./entries.js";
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
  readonly files: string[];
  readonly rows: Row[];
  readonly entries: Entries;
  /** A scope comes after those that hold it. */
  readonly scopes: Scope[];
}

const NEW_BASE = 0xffffffff;

/** Only the units whose producer is `wanted`. */
export function readUnits(dwarf: Dwarf, wanted: (producer: string) => boolean): Unit[] {
  const units: Unit[] = [];
  for (let info = dwarf("info"), end: number; !info.done; info.at = end) {
    const start = info.at;
    end = info.fixed(4) + info.at;
    if (info.fixed(2) !== 4) continue;
    const entries = new Entries(dwarf, info, start, wanted);
    const { root } = entries;
    if (!wanted(entries.text(root, Attribute.Producer) ?? "")) continue;
    const { files, rows } = readLineTable(dwarf("line", root.values[Attribute.LineTable]));
    const scopes: Scope[] = [];
    const visit = (entry: Entry, scope?: Scope): void => {
      const { tag, values, children } = entry;
      if (tag === Tag.Subprogram || tag === Tag.InlinedSubroutine) {
        const {
          [Attribute.CallFile]: file,
          [Attribute.CallLine]: line = 0,
          [Attribute.CallColumn]: column = 0,
        } = values;
        const call = tag === Tag.Subprogram ? undefined : { place: { file: files[file], line, column }, from: scope! };
        const ranges = rangesOf(values, root.values[Attribute.LowAddress], dwarf);
        scopes.push((scope = { name: entries.nameOf(entry), ranges, call }));
      }
      for (const child of children) visit(child, scope);
    };
    visit(root);
    units.push({ folder: entries.text(root, Attribute.Folder) ?? "", files, rows, scopes, entries });
  }
  return units;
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
