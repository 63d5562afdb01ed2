// A unit's line table, in the form of DWARF 4.

import { posix } from "node:path";
import { DROPPED, type DwarfCursor } from "./cursor.js";

export interface SourcePlace {
  readonly file: string;
  /** Either of these two is 0 if it is not known. */
  readonly line: number;
  readonly column: number;
}

/** From `address` on, the code comes from `place`. A null ends a function. */
export interface Row {
  readonly address: number;
  readonly place: SourcePlace | null;
}

const enum LineOpcode {
  Extended,
  Copy,
  AdvanceAddress,
  AdvanceLine,
  SetFile,
  SetColumn,
  ConstantAdvance = 8,
  FixedAdvance,
}
const END_SEQUENCE = 1;
const SET_ADDRESS = 2;

export function readLineTable(cursor: DwarfCursor): { files: string[]; rows: Row[] } {
  const end = cursor.fixed(4) + cursor.at;
  // The version, the header's length, two sizes of instructions, and a default for debuggers.
  cursor.skip(9);
  const [lineBase, lineRange, firstSpecial] = [(cursor.byte() << 24) >> 24, cursor.byte(), cursor.byte()];
  const operands = Array.from({ length: firstSpecial - 1 }, () => cursor.byte());
  const [folders, files] = [[""], [""]];
  for (let folder; (folder = cursor.string()) !== "";) folders.push(folder);
  for (let name; (name = cursor.string()) !== ""; cursor.number(), cursor.number()) {
    files.push(posix.join(folders[cursor.number()], name));
  }

  const rows: Row[] = [];
  let [address, file, line, column] = [0, 1, 1, 0];
  const emit = (place: SourcePlace | null) => address < DROPPED && rows.push({ address, place });
  while (cursor.at < end) {
    const opcode = cursor.byte();
    if (opcode >= firstSpecial) {
      address += Math.floor((opcode - firstSpecial) / lineRange);
      line += lineBase + ((opcode - firstSpecial) % lineRange);
    }
    if (opcode >= firstSpecial || opcode === LineOpcode.Copy) emit({ file: files[file], line, column });
    else if (opcode === LineOpcode.AdvanceAddress) address += cursor.number();
    else if (opcode === LineOpcode.AdvanceLine) line += cursor.signed();
    else if (opcode === LineOpcode.SetFile) file = cursor.number();
    else if (opcode === LineOpcode.SetColumn) column = cursor.number();
    else if (opcode === LineOpcode.ConstantAdvance) address += Math.floor((255 - firstSpecial) / lineRange);
    else if (opcode === LineOpcode.FixedAdvance) address += cursor.fixed(2);
    else if (opcode !== LineOpcode.Extended) for (let k = 0; k < operands[opcode - 1]; k++) cursor.number();
    else {
      const next = cursor.number() + cursor.at;
      const extended = cursor.byte();
      if (extended === SET_ADDRESS) address = cursor.fixed(4);
      if (extended === END_SEQUENCE) {
        emit(null);
        [address, file, line, column] = [0, 1, 1, 0];
      }
      cursor.at = next;
    }
  }
  return { files, rows };
}
