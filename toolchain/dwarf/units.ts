// The units of .debug_info, in the form of DWARF 4, as far as they say where functions lie and what was inlined.

import { DROPPED, type Dwarf } from "./cursor.js";
import { DwarfAttribute, Entries, DwarfTag, type DebugEntry } from "./entries.js";
import { readLineTable, type SourcePlace, type Row } from "./lines.js";

/** A function, or one copy of it that was inlined. */
export interface Scope {
  readonly name?: string;
  readonly ranges: readonly (readonly [start: number, end: number])[];
  /** Of an inlined copy. */
  readonly call?: { readonly place: SourcePlace; readonly from: Scope };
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
    if (!wanted(entries.text(root, DwarfAttribute.Producer) ?? "")) continue;
    const { files, rows } = readLineTable(dwarf("line", root.values[DwarfAttribute.LineTable]));
    const scopes: Scope[] = [];
    const visit = (entry: DebugEntry, scope?: Scope): void => {
      const { tag, values, children } = entry;
      if (tag === DwarfTag.Subprogram || tag === DwarfTag.InlinedSubroutine) {
        const {
          [DwarfAttribute.CallFile]: file,
          [DwarfAttribute.CallLine]: line = 0,
          [DwarfAttribute.CallColumn]: column = 0,
        } = values;
        const call =
          tag === DwarfTag.Subprogram ? undefined : { place: { file: files[file], line, column }, from: scope! };
        const ranges = rangesOf(entry, entries);
        scopes.push((scope = { name: entries.nameOf(entry), ranges, call }));
      }
      for (const child of children) visit(child, scope);
    };
    visit(root);
    units.push({ folder: entries.text(root, DwarfAttribute.Folder) ?? "", files, rows, scopes, entries });
  }
  return units;
}

export function rangesOf({ values }: DebugEntry, { root, dwarf }: Entries): Scope["ranges"] {
  let base = root.values[DwarfAttribute.LowAddress];
  const low = values[DwarfAttribute.LowAddress];
  if (!(DwarfAttribute.Ranges in values)) return low < DROPPED ? [[low, low + values[DwarfAttribute.HighAddress]]] : [];
  const ranges: [number, number][] = [];
  for (const list = dwarf("ranges", values[DwarfAttribute.Ranges]); ;) {
    const [start, end] = [list.fixed(4), list.fixed(4)];
    if (!(start > 0 || end > 0)) return ranges;
    if (start === NEW_BASE) base = end;
    else if (base + start < DROPPED) ranges.push([base + start, base + end]);
  }
}
