import { instantiateSync } from "@assemblyscript/loader";
import { bridgeBase64, kernelsBase64 } from "../../build/kernels.js";
import type { DataPath, Patience } from "./data-path.js";
import type { AtomicOp, OpCode, TypeCode } from "./types.js";

/** The exports of assembly/index.ts. Strides (between elements) and pitches (between rows) are in bytes. */
export type Kernels = DataPath & {
  move(size: number, to: number, toStride: number, from: number, fromStride: number, count: number): void;
  movePlane: PlaneKernel;
  transpose: PlaneKernel;
  moveIndexed(
    size: number,
    to: number,
    toStride: number,
    toIndex: number,
    from: number,
    fromStride: number,
    fromIndex: number,
    count: number,
  ): void;
  scalePositions(list: number, count: number, limit: number, origin: number, stride: number): number;
  moveRuns(
    size: number,
    base: number,
    index: number,
    ends: number,
    runs: number,
    first: number,
    packed: number,
    pack: number,
  ): void;
  zero(at: number, bytes: number): void;
  convert(
    toType: TypeCode,
    to: number,
    toStride: number,
    fromType: TypeCode,
    from: number,
    fromStride: number,
    count: number,
  ): void;
  combine(
    op: OpCode,
    type: TypeCode,
    to: number,
    toStride: number,
    index: number,
    from: number,
    fromStride: number,
    old: number,
    count: number,
  ): void;
  combinePlane(
    op: OpCode,
    type: TypeCode,
    to: number,
    toStride: number,
    toPitch: number,
    from: number,
    fromStride: number,
    fromPitch: number,
    old: number,
    count: number,
    rows: number,
  ): void;
  accumulate(
    op: OpCode,
    type: TypeCode,
    locks: number,
    to: number,
    toStride: number,
    from: number,
    fromStride: number,
    old: number,
    count: number,
  ): void;
  rankRows(list: number, count: number, ends: number, keys: number): void;
  placeRows(to: number, from: number, bytes: number, list: number, count: number): void;
  matmul(
    type: TypeCode,
    m: number,
    n: number,
    k: number,
    alpha: number,
    a: number,
    aPitch: number,
    aStride: number,
    b: number,
    bPitch: number,
    bStride: number,
    beta: number,
    c: number,
    cPitch: number,
    cStride: number,
    work: number,
  ): void;
  lockRange(locks: number, low: number, last: number): void;
  unlockRange(locks: number, low: number, last: number): void;
  mergeBytes(at: number, low: number, high: number, oldLow: number, oldHigh: number): void;
  fence(word: number): void;
  atomicInt(op: AtomicOp, type: TypeCode, locks: number, at: number, value: number, expected: number): number;
  atomicFloat(op: AtomicOp, type: TypeCode, locks: number, at: number, value: number, expected: number): number;
  atomicInPlace(op: AtomicOp, type: TypeCode, locks: number, at: number, operands: number): void;
  atomicBig(op: AtomicOp, locks: number, at: number, value: bigint, expected: bigint): bigint;
  lowest(tree: number, units: number, count: number, from: number): number;
  highest(tree: number, units: number, count: number): number;
  largest(tree: number, units: number): number;
  mark(tree: number, units: number, start: number, end: number, used: number): number;
};

type PlaneKernel = (
  size: number,
  to: number,
  toStride: number,
  toPitch: number,
  from: number,
  fromStride: number,
  fromPitch: number,
  count: number,
  rows: number,
) => void;

/** The exports of assembly/bridge.wat, which copies from one memory to another. */
export type Bridge = {
  moveBytes(to: number, from: number, bytes: number): void;
  moveRow(size: number, to: number, toStride: number, from: number, fromStride: number, count: number): void;
};

let kernels: WebAssembly.Module | undefined;
let bridge: WebAssembly.Module | null | undefined;

export function compileKernels(): WebAssembly.Module {
  return (kernels ??= new WebAssembly.Module(decode(kernelsBase64)));
}

/** One thread's part in the mutexes of assembly/locks.ts. */
export interface Mutexes {
  /** How a mutex names this thread: any even number but 0. */
  readonly owner: number;
  /** The mutex at `index` held `state`. The kernel tries again when this returns. */
  sleep(words: Int32Array, index: number, state: number): void;
  wake(words: Int32Array, index: number): void;
}

export function instantiateKernels(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  mutexes: Mutexes,
  patience: Patience,
): Kernels {
  const words = new Int32Array(memory.buffer);
  const locks = {
    owner: mutexes.owner,
    sleep: (mutex: number, state: number) => mutexes.sleep(words, mutex >>> 2, state),
    wake: (mutex: number) => mutexes.wake(words, mutex >>> 2),
  };
  // The instance's own exports: the loader's copy of them adds helpers for a managed heap, which the kernels lack.
  return instantiateSync(module, { env: { memory }, locks, patience: { ...patience } }).instance
    .exports as unknown as Kernels;
}

/** Null where the engine has no multi-memory. */
export function instantiateBridge(to: WebAssembly.Memory, from: WebAssembly.Memory): Bridge | null {
  if (bridge === undefined) {
    const binary = decode(bridgeBase64);
    bridge = WebAssembly.validate(binary) ? new WebAssembly.Module(binary) : null;
  }
  return bridge && (new WebAssembly.Instance(bridge, { env: { to, from } }).exports as unknown as Bridge);
}

function decode(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const binary = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) binary[k] = text.charCodeAt(k);
  return binary;
}
