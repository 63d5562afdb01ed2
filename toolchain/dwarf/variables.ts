// Where a unit's variables lie, and how their bytes read as elements and members.

import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Variables } from "../../host/wasm/module/variables.js";
import type { SegmentLabel } from "../../host/rma/observer.js";
import { DwarfCursor, DROPPED } from "./cursor.js";
import { DwarfAttribute, DwarfTag, type Entries, type DebugEntry } from "./entries.js";
import { ScopeLines } from "./scope-lines.js";
import type { Unit } from "./units.js";

const enum LocationOpcode {
  Address = 0x03,
  Plus = 0x23,
  InFrame = 0x91,
}
const POINTER_BYTES = 4;
/** Members are named this far down. Each level of C++ classes would multiply the list. */
const DEEPEST = 3;

/** DWARF does not say which pointer gets a block, so the source must. Each match begins where its call does. */
const ALLOCATIONS = [
  /\b(?=\w*(?:alloc|align)\w*\s*\()(?<=(?<![;{})]\s*\*\s*|[\w.>])(?<pointer>\w[\w.>-]*)(?:\)(?:\[\w+\])+)?\s*=\s*(?:\([^;=]*\)\s*)?)/g,
  /\bMPI_(?:Win_allocate\w*|Alloc_mem)\s*\([^;&]*&\s*(?<pointer>[\w.>-]+)/g,
];

/** `nameOf` gives a file's name in reports, or null. `shift` is how far the code has moved since the link. */
export function addVariables(all: Variables, unit: Unit, nameOf: (file: string) => string | null, shift: number): void {
  const { entries } = unit;
  const pointers: DebugEntry[] = [];
  let scopes: ScopeLines | undefined;
  const visit = (entry: DebugEntry, parent: DebugEntry, owner?: DebugEntry): void => {
    const { tag } = entry;
    if (tag === DwarfTag.Variable || tag === DwarfTag.Parameter || tag === DwarfTag.Member) {
      if (plainType(entries, entry)?.tag === DwarfTag.Pointer) pointers.push(entry);
      const [start, inFrame] = placeOf(entries, entry, owner) ?? [];
      const label = start === undefined ? undefined : labelOf(entries, entries.nameOf(entry), start, entry);
      if (label && inFrame) {
        const lines = (scopes ??= new ScopeLines(unit)).of(entry, parent);
        const file = lines.file && nameOf(lines.file);
        const frame = (all.frames[owner!.values[DwarfAttribute.LowAddress] + shift] ??= []);
        frame.push(file ? { ...label, alive: { ...lines, file } } : label);
      } else if (label) all.statics.push(label);
    }
    for (const child of entry.children) visit(child, entry, tag === DwarfTag.Subprogram ? entry : owner);
  };
  visit(entries.root, entries.root);

  for (const file of pointers.length > 0 ? unit.files : []) {
    const path = resolve(unit.folder, file);
    if (nameOf(file) === null || !statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    for (const { name, line } of allocationsIn(readFileSync(path, "utf8"))) {
      const lineOf = (entry: DebugEntry): number => entries.declarationOf(entry).values[DwarfAttribute.Line];
      const alike = pointers.filter((entry) => entries.nameOf(entry) === name.replace(/.*[.>]/, ""));
      const [nearest = alike[0]] = alike.filter((it) => lineOf(it) <= line).sort((a, b) => lineOf(b) - lineOf(a));
      const label = nearest && labelOf(entries, name, 0, plainType(entries, nearest)!);
      if (label) all.blocks[`${nameOf(file)}:${line}`] = label;
    }
  }
}

function allocationsIn(source: string): { name: string; line: number }[] {
  return ALLOCATIONS.flatMap((pattern) => [...source.matchAll(pattern)]).map(({ groups, index }) => ({
    name: groups!.pointer,
    line: source.slice(0, index).split("\n").length,
  }));
}

/** The address of a static variable, or the offset of one in the frame of the function `owner`. */
function placeOf(entries: Entries, variable: DebugEntry, owner?: DebugEntry): [number, inFrame: boolean] | undefined {
  const hasFrame = (owner?.values[DwarfAttribute.LowAddress] ?? DROPPED) < DROPPED;
  // The frame's base is a Wasm local, and one operation that says so.
  const base = owner?.expressions[DwarfAttribute.FrameBase]?.subarray(0, -1);
  for (const expression of locationsOf(entries, variable)) {
    const cursor = new DwarfCursor(expression);
    const fromBase = base !== undefined && base.every((byte, k) => expression[k] === byte);
    if (fromBase) cursor.skip(base.length);
    const operation = cursor.byte();
    if (operation === LocationOpcode.Address) {
      const address = cursor.fixed(4);
      return cursor.done && address < DROPPED ? [address, false] : undefined;
    }
    if (!hasFrame || operation !== (fromBase ? LocationOpcode.Plus : LocationOpcode.InFrame)) continue;
    const offset = cursor.number();
    if (cursor.done) return [offset, true];
  }
  return undefined;
}

/** An optimised variable has a list of places, of which one is its own memory. */
function* locationsOf({ dwarf }: Entries, { expressions, values }: DebugEntry): Generator<Uint8Array> {
  if (DwarfAttribute.Location in expressions) yield expressions[DwarfAttribute.Location];
  if (!(DwarfAttribute.Location in values)) return;
  for (const list = dwarf("loc", values[DwarfAttribute.Location]); ;) {
    const [start, end] = [list.fixed(4), list.fixed(4)];
    if (!(start > 0 || end > 0)) return;
    // This start sets a new base for addresses, and has no expression.
    if (start === 0xffffffff) continue;
    const length = list.fixed(2);
    yield list.bytes.subarray(list.at, (list.at += length));
  }
}

/** The type that `entry` has or points at, without typedefs and qualifiers. */
function plainType(entries: Entries, entry: DebugEntry): DebugEntry | undefined {
  const type = entries.typeOf(entry);
  const isPlain =
    !type || type.tag === DwarfTag.Array || type.tag === DwarfTag.Pointer || DwarfAttribute.Bytes in type.values;
  return isPlain ? type : plainType(entries, type);
}

/** Nothing for what has no name, or a size that only the running program knows. */
function labelOf(
  entries: Entries,
  name: string | undefined,
  start: number,
  of: DebugEntry,
  depth = 0,
): SegmentLabel | undefined {
  const extents: number[] = [];
  let type = plainType(entries, of);
  for (; type?.tag === DwarfTag.Array; type = plainType(entries, type))
    extents.push(...type.children.map(({ values }) => values[DwarfAttribute.Count]));
  const size = type?.tag === DwarfTag.Pointer ? POINTER_BYTES : type?.values[DwarfAttribute.Bytes];
  if (name === undefined || !size || !extents.every((extent) => extent > 0)) return undefined;
  const hasMembers = depth < DEEPEST && (type!.tag === DwarfTag.Structure || type!.tag === DwarfTag.Class);
  const members = (hasMembers ? type!.children : [])
    .filter(({ tag, values }) => tag === DwarfTag.Member && DwarfAttribute.MemberOffset in values)
    .flatMap((it) => labelOf(entries, entries.nameOf(it), it.values[DwarfAttribute.MemberOffset], it, depth + 1) ?? []);
  return {
    name,
    start,
    size,
    extents,
    members,
    type: type!.tag === DwarfTag.Basic ? entries.nameOf(type!) : undefined,
  };
}
