import type { Patience } from "./data-path.js";
import { instantiateFence } from "./fence.js";
import { instantiateBridge, instantiateKernels, type Bridge, type Kernels, type Mutexes } from "./kernels.js";
import { Views } from "./views.js";
import { AtomicOp, SIZE, TypeCode } from "./types.js";

/** Each thread has this much of every memory to itself. The first cache line is the fence's; the rest, the mover's. */
export const SCRATCH_BYTES = 2 ** 17 + 2 ** 15;
/** Sixteen mutexes, a cache line each. They start as zeros. */
export const STRIPE_LOCK_BYTES = 16 * 64;

/** Null on x86-64, for which the kernels have a quicker fence. A page cannot tell what it runs on. */
const fullFence = globalThis.process?.arch === "x64" ? null : instantiateFence();

export function isWasm(store: Views): store is WasmMemory {
  return store.kernels !== null;
}

function refuseAtomic(op: AtomicOp, type: TypeCode, address: number): never {
  if (address % SIZE[type] !== 0) throw new RangeError(`an atomic at address ${address} is not aligned`);
  throw new TypeError(`atomic operator ${op} is not defined for type ${type}`);
}

/** One Wasm memory, as one thread sees it. */
export class WasmMemory extends Views {
  readonly words: Int32Array;
  readonly longs: BigInt64Array;
  override readonly kernels: Kernels;
  /** Of the common memory, on an image's thread: what the kernels ask when they wait. */
  patience: Patience | null = null;
  private readonly bridges = new Map<WasmMemory, Bridge | null>();

  constructor(
    readonly wasm: WebAssembly.Memory,
    module: WebAssembly.Module,
    readonly scratch: number,
    mutexes: Mutexes,
  ) {
    super(wasm.buffer);
    this.words = this.of(TypeCode.I32) as Int32Array;
    this.longs = this.of(TypeCode.I64) as BigInt64Array;
    this.kernels = instantiateKernels(module, wasm, mutexes, {
      linger: (round) => this.patience!.linger(round),
      wakeWriters: () => this.patience!.wakeWriters(),
    });
  }

  fence(): void {
    if (fullFence === null) this.kernels.fence(this.scratch);
    else fullFence();
  }

  /** Pages that were never written stay uncommitted. */
  zero(address: number, bytes: number): void {
    this.kernels.zero(address, bytes);
  }

  /** Returns the earlier value. Both operands are bigints or numbers, as the type's are. Floats are compared by their bits, and take no bitwise operator. */
  atomic(
    op: AtomicOp,
    type: TypeCode,
    locks: number,
    address: number,
    value: number | bigint,
    expected: number | bigint,
  ): number | bigint {
    // A trap in the kernel would leave the stripe locked.
    if ((address & (SIZE[type] - 1)) !== 0) refuseAtomic(op, type, address);
    // One method for each kind of type, so that V8 inlines only the one in use.
    if (type <= TypeCode.U32) return this.atomicInt(op, type, locks, address, value as number, expected as number);
    if (type <= TypeCode.U64) return this.atomicBig(op, type, locks, address, value as bigint, expected as bigint);
    return this.atomicFloat(op, type, locks, address, value as number, expected as number);
  }

  private atomicInt(op: AtomicOp, type: TypeCode, locks: number, address: number, value: number, expected: number) {
    const old = this.kernels.atomicInt(op, type, locks, address, value, expected);
    return type === TypeCode.U32 ? old >>> 0 : old;
  }

  private atomicBig(op: AtomicOp, type: TypeCode, locks: number, address: number, value: bigint, expected: bigint) {
    const old = this.kernels.atomicBig(op, locks, address, value, expected);
    return type === TypeCode.U64 ? BigInt.asUintN(64, old) : old;
  }

  private atomicFloat(op: AtomicOp, type: TypeCode, locks: number, address: number, value: number, expected: number) {
    if (type > TypeCode.F64 || (op >= AtomicOp.And && op <= AtomicOp.Xor)) refuseAtomic(op, type, address);
    return this.kernels.atomicFloat(op, type, locks, address, value, expected);
  }

  lockStripe(locks: number, address: number): void {
    this.kernels.lockRange(locks, address, address);
  }

  unlockStripe(locks: number, address: number): void {
    this.kernels.unlockRange(locks, address, address);
  }

  /** Kernels that copy from `source` into this memory, if the engine can have them. */
  bridgeFrom(source: WasmMemory): Bridge | null {
    let bridge = this.bridges.get(source);
    if (bridge === undefined) this.bridges.set(source, (bridge = instantiateBridge(this.wasm, source.wasm)));
    return bridge;
  }
}
