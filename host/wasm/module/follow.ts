// For the race checker: the code with which a module follows the strides of a loop nest, and so seldom calls its hook.

import { leb } from "../../base/wasm-binary.js";
import { RunCell, TOUCHES } from "./touches.js";

export const enum HookOpcode {
  Block = 0x02,
  If = 0x04,
  Else,
  End = 0x0b,
  BranchIf = 0x0d,
  Return = 0x0f,
  Call,
  CallIndirect,
  Drop = 0x1a,
  LocalGet = 0x20,
  LocalSet,
  LocalTee,
  GlobalGet,
  GlobalSet,
  Load = 0x28,
  Store = 0x36,
  Void = 0x40,
  Const,
  Equal = 0x46,
  Unequal,
  Below = 0x49,
  Add = 0x6a,
  Subtract,
  Multiply,
  Divide = 0x6e,
  Bulk = 0xfc,
  Vector,
  Atomic,
}

const I32 = 0x7f;

export function constant(value: number): number[] {
  return [HookOpcode.Const, ...signed(value)];
}

/** The code that reads and writes the cells of one instruction, which lie `offset` bytes after what `base` gives. */
function cellsAt(base: number[], offset: number) {
  const access = (code: HookOpcode, cell: RunCell): number[] => [code, 2, ...leb(offset + 4 * cell)];
  const load = (cell: RunCell, from = base): number[] => [...from, ...access(HookOpcode.Load, cell)];
  /** Sets `cell` to `value` plus what the cell `step` holds. */
  const move = (cell: RunCell, value: number[], step: RunCell): number[] => [
    ...[...base, ...value, ...load(step), HookOpcode.Add],
    ...access(HookOpcode.Store, cell),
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
    ...[...where, ...load(RunCell.Next, firstBase), HookOpcode.Equal],
    ...[HookOpcode.If, HookOpcode.Void, ...move(RunCell.Next, where, RunCell.Stride)],
    ...[HookOpcode.Else, ...otherwise, HookOpcode.End],
  ];
}

/** The body of a function that has the hook's type. It calls the hook unless the access begins a row or a plane as expected. */
export function followRows(base: number[], callHook: number[]): number[] {
  const [address, bytes, slot, place, own] = [0, 1, 2, 3, 4].map((local) => [HookOpcode.LocalGet, local]);
  const { load, move } = cellsAt(own, 0);
  /** Leaves the innermost block unless `cell` holds `value`. */
  const unless = (value: number[], cell: RunCell): number[] => [
    ...[...value, ...load(cell), HookOpcode.Unequal, HookOpcode.BranchIf, 0],
  ];
  const beginRow = [
    ...move(RunCell.Next, address, RunCell.Stride),
    ...move(RunCell.RowEnd, load(RunCell.RowEnd), RunCell.RowStride),
    ...[...move(RunCell.NextRow, address, RunCell.RowStride), ...constant(0), HookOpcode.Return],
  ];
  return [
    ...[1, 1, I32],
    ...[...slot, ...constant(2 * TOUCHES), HookOpcode.Divide, ...constant(4 * RunCell.Count), HookOpcode.Multiply],
    ...[...base, HookOpcode.Add, HookOpcode.LocalSet, own[1]],
    // The row must be whole.
    ...[HookOpcode.Block, HookOpcode.Void, ...unless(load(RunCell.Next), RunCell.RowEnd)],
    ...[HookOpcode.Block, HookOpcode.Void, ...unless(address, RunCell.NextRow), ...beginRow, HookOpcode.End],
    ...[...unless(address, RunCell.NextPlane), ...unless(load(RunCell.NextRow), RunCell.PlaneEnd)],
    ...move(RunCell.RowEnd, [...address, ...load(RunCell.NextRow), HookOpcode.Subtract], RunCell.RowEnd),
    ...move(RunCell.PlaneEnd, load(RunCell.PlaneEnd), RunCell.PlaneStride),
    ...[...move(RunCell.NextPlane, address, RunCell.PlaneStride), ...beginRow, HookOpcode.End],
    ...[...address, ...bytes, ...slot, ...place, ...callHook, HookOpcode.End],
  ];
}

function signed(value: number): number[] {
  const whole = value | 0;
  return whole >= -64 && whole < 64 ? [whole & 127] : [(whole & 127) | 128, ...signed(whole >> 7)];
}
