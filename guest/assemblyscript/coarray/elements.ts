// A section without its element type: where elements lie, and how they travel.

import * as abi from "./coarray_v1";
import { ME, fail } from "./job";
import { NO_OP, sizeOfType } from "./types";

export const MAX_RANK = 15;

const DESCRIPTOR_BYTES = 16 + 8 * MAX_RANK;
export const REMOTE: usize = memory.data(DESCRIPTOR_BYTES, 4);
export const LOCAL: usize = memory.data(DESCRIPTOR_BYTES, 4);

/** The life of a team, or of one of its runs. The runtime frees what the team has allocated in it when it ends. */
@final
export class Scope {
  ended: bool = false;
}

/** What the sections of one allocation share. */
@final
export class Storage {
  live: bool = true;
  /** Null for a local array. */
  scope: Scope | null = null;

  constructor(readonly name: string) {}
}

/** Writes the ABI's descriptor of one axis, and returns its address. */
export function describeRow(at: usize, address: usize, type: i32, extent: i32, stride: i32, index: usize = 0): usize {
  store<usize>(at, address);
  store<i32>(at, type, 4);
  store<usize>(at, index, 8);
  store<i32>(at, 1, 12);
  store<i32>(at, extent, 16);
  store<i32>(at, stride, 20);
  return at;
}

export class Elements {
  readonly length: i32;
  /** Whether the elements fill their bytes in order. */
  readonly dense: bool;

  constructor(
    readonly storage: Storage,
    /** In the world. */
    readonly image: i32,
    readonly address: usize,
    readonly typeCode: i32,
    readonly shape: i32[],
    /** In bytes. */
    readonly strides: i32[],
  ) {
    let length = 1;
    let dense = true;
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] != 1 && strides[axis] != length * sizeOfType(typeCode)) dense = false;
      length *= shape[axis];
    }
    this.length = length;
    this.dense = dense;
  }

  refuse(call: string, cause: string, code: string): void {
    fail(`${call} ${this.storage.name}[${this.image}]: ${cause} (${code})`);
  }

  checkLive(call: string): void {
    const scope = this.storage.scope;
    if (!this.storage.live || (scope !== null && scope.ended)) this.refuse(call, "it has been freed", "USE_AFTER_FREE");
  }

  checkLength(call: string, length: i32): void {
    this.checkLive(call);
    if (length != this.length) {
      this.refuse(call, `${length} elements do not fit shape [${this.shape.join(", ")}]`, "SHAPE_MISMATCH");
    }
  }

  describe(at: usize): usize {
    const rank = this.shape.length;
    describeRow(at, this.address, this.typeCode, 0, 0);
    store<i32>(at, rank, 12);
    for (let axis = 0; axis < rank; axis++) {
      store<i32>(at + 8 * axis, unchecked(this.shape[axis]), 16);
      store<i32>(at + 8 * axis, unchecked(this.strides[axis]), 20);
    }
    return at;
  }

  /** From elements of this image, `stride` bytes apart. */
  write(address: usize, type: i32, stride: i32, op: i32, notify: usize, stat: usize): void {
    if (op == NO_OP && this.dense && type == this.typeCode && stride != 0) {
      abi.put(this.image, this.address, address, this.length * stride, notify, stat);
    } else {
      this.send(this.describe(REMOTE), describeRow(LOCAL, address, type, this.length, stride), op, notify, stat);
    }
  }

  /** Into contiguous elements of this image. */
  read(address: usize, type: i32, stat: usize): void {
    const size = sizeOfType(type);
    if (this.dense && type == this.typeCode) abi.get(this.image, this.address, address, this.length * size, stat);
    else abi.get_section(this.image, this.describe(REMOTE), describeRow(LOCAL, address, type, this.length, size), stat);
  }

  /** From a section of any image. */
  copy(call: string, source: Elements, op: i32, notify: usize, stat: usize): void {
    source.checkLive(call);
    this.checkLength(call, source.length);
    if (!conform(this.shape, source.shape)) {
      this.refuse(call, `shape [${source.shape.join(", ")}] is not [${this.shape.join(", ")}]`, "SHAPE_MISMATCH");
    }
    const size = sizeOfType(source.typeCode);
    if (source.image == ME) {
      if (source.dense) this.write(source.address, source.typeCode, size, op, notify, stat);
      else this.send(this.describe(REMOTE), source.describe(LOCAL), op, notify, stat);
    } else if (this.image == ME && op == NO_OP && notify == 0) {
      abi.get_section(source.image, source.describe(REMOTE), this.describe(LOCAL), stat);
    } else {
      const staged = heap.alloc(source.length * size);
      source.read(staged, source.typeCode, stat);
      if (stat == 0 || load<i32>(stat) == 0) this.write(staged, source.typeCode, size, op, notify, stat);
      heap.free(staged);
    }
  }

  send(remote: usize, local: usize, op: i32, notify: usize, stat: usize): void {
    if (op == NO_OP) abi.put_section(this.image, remote, local, notify, stat);
    else abi.accumulate(this.image, remote, local, op, 0, notify, stat);
  }

  /** The byte offset of a position in row-major order. */
  offsetOf(call: string, position: i64): i32 {
    if (<u64>position >= <u64>this.length) {
      this.refuse(call, `position ${position} does not fit ${this.length} elements`, "OUT_OF_BOUNDS");
    }
    let rest = <i32>position;
    if (this.dense) return rest * sizeOfType(this.typeCode);
    let offset = 0;
    for (let axis = this.shape.length - 1; axis >= 0; axis--) {
      offset += (rest % this.shape[axis]) * this.strides[axis];
      rest /= this.shape[axis];
    }
    return offset;
  }
}

/** Axes of length 1 aside, two shapes of rank above 1 must be the same. */
function conform(a: i32[], b: i32[]): bool {
  if (a.length <= 1 || b.length <= 1) return true;
  const left = a.filter((extent: i32): bool => extent != 1);
  const right = b.filter((extent: i32): bool => extent != 1);
  if (left.length <= 1 || right.length <= 1) return true;
  return left.join() == right.join();
}
