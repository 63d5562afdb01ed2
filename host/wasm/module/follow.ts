// For the race checker: the code with which a module follows the strides of a loop nest, and so seldom calls its hook.

import { leb } from "../../base/wasm-binary.js";
import { Opcode, ValueType } from "./opcodes.js";
import { RunCell, TOUCHES } from "./touches.js";

export function constant(value: number): number[] {
  return [Opcode.Const, ...signed(value)];
}

/** The code that reads and writes the cells of one instruction, which lie `offset` bytes after what `base` gives. */
function cellsAt(base: number[], offset: number) {
  const access = (code: Opcode, cell: RunCell): number[] => [code, 2, ...leb(offset + 4 * cell)];
  const load = (cell: RunCell, from = base): number[] => [...from, ...access(Opcode.Load, cell)];
  /** Sets `cell` to `value` plus what the cell `step` holds. */
  const move = (cell: RunCell, value: number[], step: RunCell): number[] => [
    ...[...base, ...value, ...load(step), Opcode.Add],
    ...access(Opcode.Store, cell),
  ];
  return { load, move };
}

/**
 * Follows the instruction that has the `number`th cells, and runs `otherwise` if its address is not the one expected.
 * `firstBase` gives the address of all cells, and `base` gives it again.
 */
export function followStride(
  number: number,
  firstBase: number[],
  base: number[],
  where: number[],
  otherwise: number[],
): number[] {
  const { load, move } = cellsAt(base, 4 * RunCell.Count * number);
  return [
    ...[...where, ...load(RunCell.Next, firstBase), Opcode.Equal],
    ...[Opcode.If, ValueType.Void, ...move(RunCell.Next, where, RunCell.Stride)],
    ...[Opcode.Else, ...otherwise, Opcode.End],
  ];
}

/** The body of a function that has the hook's type. It calls the hook unless the access begins a row or a plane as expected. */
export function followRows(base: number[], callHook: number[]): number[] {
  const [address, bytes, slot, place, own] = [0, 1, 2, 3, 4].map((local) => [Opcode.LocalGet, local]);
  const { load, move } = cellsAt(own, 0);
  /** Leaves the innermost block unless `cell` holds `value`. */
  const unless = (value: number[], cell: RunCell): number[] => [
    ...[...value, ...load(cell), Opcode.Unequal, Opcode.BranchIf, 0],
  ];
  const beginRow = [
    ...move(RunCell.Next, address, RunCell.Stride),
    ...move(RunCell.RowEnd, load(RunCell.RowEnd), RunCell.RowStride),
    ...[...move(RunCell.NextRow, address, RunCell.RowStride), ...constant(0), Opcode.Return],
  ];
  return [
    ...[1, 1, ValueType.I32],
    ...[...slot, ...constant(2 * TOUCHES), Opcode.Divide, ...constant(4 * RunCell.Count), Opcode.Multiply],
    ...[...base, Opcode.Add, Opcode.LocalSet, own[1]],
    // The row must be whole.
    ...[Opcode.Block, ValueType.Void, ...unless(load(RunCell.Next), RunCell.RowEnd)],
    ...[Opcode.Block, ValueType.Void, ...unless(address, RunCell.NextRow), ...beginRow, Opcode.End],
    ...[...unless(address, RunCell.NextPlane), ...unless(load(RunCell.NextRow), RunCell.PlaneEnd)],
    ...move(RunCell.RowEnd, [...address, ...load(RunCell.NextRow), Opcode.Subtract], RunCell.RowEnd),
    ...move(RunCell.PlaneEnd, load(RunCell.PlaneEnd), RunCell.PlaneStride),
    ...[...move(RunCell.NextPlane, address, RunCell.PlaneStride), ...beginRow, Opcode.End],
    ...[...address, ...bytes, ...slot, ...place, ...callHook, Opcode.End],
  ];
}

function signed(value: number): number[] {
  const whole = value | 0;
  return whole >= -64 && whole < 64 ? [whole & 127] : [(whole & 127) | 128, ...signed(whole >> 7)];
}
