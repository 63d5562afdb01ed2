// The lines of the source in which a local variable is sure to be alive.

import { partitionPoint } from "../../host/base/search.js";
import type { SourceLines } from "../../host/rma/observer.js";
import { DwarfAttribute, DwarfTag, type DebugEntry } from "./entries.js";
import type { Row } from "./lines.js";
import { rangesOf, type Unit } from "./units.js";

export class ScopeLines {
  private readonly rows: Row[];
  private readonly lastLines = new Map<DebugEntry, number>();

  constructor(private readonly unit: Unit) {
    this.rows = unit.rows.toSorted((a, b) => a.address - b.address);
  }

  /** From the declaration to the last line of `scope` that has code. */
  of(variable: DebugEntry, scope: DebugEntry): SourceLines {
    const { entries, files } = this.unit;
    const { [DwarfAttribute.File]: file, [DwarfAttribute.Line]: first } = entries.declarationOf(variable).values;
    if (!this.lastLines.has(scope)) this.lastLines.set(scope, this.lastLineOf(scope, files[file]));
    return { file: files[file], first, last: this.lastLines.get(scope)! };
  }

  /** Inlined code counts as the line of its call. */
  private lastLineOf(scope: DebugEntry, file: string): number {
    const calls = inlinedIn(scope);
    const inlined = new Set(calls.flatMap((call) => this.rowsOf(call)));
    const own = this.rowsOf(scope).filter((row) => row.place?.file === file && !inlined.has(row));
    const lines = [...own.map((row) => row.place!.line), ...calls.map(({ values }) => values[DwarfAttribute.CallLine])];
    return lines.reduce((last, line) => (line > last ? line : last), 0);
  }

  private rowsOf(scope: DebugEntry): Row[] {
    return rangesOf(scope, this.unit.entries).flatMap(([start, end]) =>
      this.rows.slice(this.firstFrom(start), this.firstFrom(end)),
    );
  }

  private firstFrom(address: number): number {
    return partitionPoint(this.rows.length, (k) => this.rows[k].address < address);
  }
}

function inlinedIn({ children }: DebugEntry): DebugEntry[] {
  return children.flatMap((child) => (child.tag === DwarfTag.InlinedSubroutine ? child : inlinedIn(child)));
}
