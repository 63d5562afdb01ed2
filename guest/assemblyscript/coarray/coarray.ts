import * as abi from "./coarray_v1";
import { MAX_RANK, Storage } from "./elements";
import { ME, Stat, fail, failed, statOf } from "./job";
import { Section } from "./section";
import { Team } from "./team";
import { typeOf } from "./types";
import { View } from "./view";

export const UNNAMED = "coarray";

export class AllocateOptions<T> {
  name: string = UNNAMED;
  coshape: i32[] | null = null;
  fill: T = 0;
}

/** The same array on every image of a team. As a Section, it is this image's part. */
@final
export class Coarray<T> extends Section<T> {
  readonly local: View<T>;

  constructor(
    name: string,
    address: usize,
    shape: i32[],
    readonly coshape: i32[],
    private readonly team: Team,
  ) {
    super(new Storage(name), ME, address, shape, denseStrides<T>(shape));
    this.local = new View<T>(address, product(shape));
  }

  /** Fortran's `a[image]`: a number or cosubscripts, in `team` (default: the allocating team). */
  on<I>(image: I, team: Team | null = null): Section<T> {
    this.checkLive("on");
    let number: i32;
    if (isReference<I>()) {
      number = this.imageIndex(changetype<i32[]>(image));
      if (number < 0) this.refuse("on", `the cosubscripts do not fit [${this.coshape.join(", ")}]`, "INVALID_IMAGE");
    } else {
      number = <i32>image;
    }
    const target = (team === null ? this.team : team).worldImage(number);
    if (team !== null && !this.team.includes(target)) this.refuse("on", `image ${number} has no part`, "INVALID_IMAGE");
    return new Section<T>(this.storage, target, this.address, this.shape, this.strides);
  }

  cosubscripts(image: i32 = this.team.image): i32[] {
    this.team.worldImage(image);
    const subscripts = new Array<i32>(this.coshape.length);
    for (let axis = subscripts.length - 1; axis >= 0; axis--) {
      subscripts[axis] = image % this.coshape[axis];
      image /= this.coshape[axis];
    }
    return subscripts;
  }

  /** -1 outside the coshape. */
  imageIndex(cosubscripts: i32[]): i32 {
    if (cosubscripts.length != this.coshape.length) {
      this.refuse("imageIndex of", `${cosubscripts.length} cosubscripts for ${this.coshape.length}`, "SHAPE_MISMATCH");
    }
    let image = 0;
    for (let axis = 0; axis < cosubscripts.length; axis++) {
      if (<u32>cosubscripts[axis] >= <u32>this.coshape[axis]) return -1;
      image = image * this.coshape[axis] + cosubscripts[axis];
    }
    return image;
  }

  /** Collective. */
  free(stat: Stat | null = null): void {
    this.checkLive("free of");
    abi.deallocate(this.address, statOf(stat));
    if (!failed(stat)) this.storage.live = false;
  }
}

// A local array's elements follow this header, from which `deref` learns their type and shape.
const enum Header {
  Mark,
  Type,
  Rank,
  Shape,
  Bytes = 80,
}
const LIVE = 0x4c6f6341;

/** An array of this image alone, which others reach through its `ref`. */
@final
export class LocalArray<T> extends Section<T> {
  readonly local: View<T>;

  constructor(address: usize, shape: i32[]) {
    super(new Storage("local array"), ME, address, shape, denseStrides<T>(shape));
    this.local = new View<T>(address, product(shape));
  }

  /** A global pointer that fits a u64 coarray; 0 is null. */
  get ref(): u64 {
    return ((<u64>ME) << 32) | this.address;
  }

  free(): void {
    this.checkLive("free of");
    this.storage.live = false;
    store<i32>(this.address - Header.Bytes, 0);
    heap.free(this.address - Header.Bytes);
  }
}

export function allocateLocal<T>(shape: i32[]): LocalArray<T> {
  const bytes = Header.Bytes + bytesOf<T>("allocateLocal", shape);
  const header = heap.alloc(bytes);
  memory.fill(header, 0, bytes);
  store<i32>(header, LIVE);
  store<i32>(header + 4 * Header.Type, typeOf<T>());
  store<i32>(header + 4 * Header.Rank, shape.length);
  memory.copy(header + 4 * Header.Shape, shape.dataStart, 4 * shape.length);
  return new LocalArray<T>(header + Header.Bytes, shape.slice());
}

/** Asks the owner for the shape, and checks the type. */
export function deref<T>(ref: u64): Section<T> {
  if (ref == 0) fail("deref: the reference is null (INVALID_ARGUMENT)");
  const header = new Array<i32>(Header.Bytes / 4);
  const image = <i32>(ref >> 32);
  abi.get(image, <usize>ref - Header.Bytes, header.dataStart, Header.Bytes, 0);
  if (header[Header.Mark] != LIVE) fail(`deref: image ${image} has freed this array (USE_AFTER_FREE)`);
  if (header[Header.Type] != typeOf<T>()) fail(`deref: the elements are not ${nameof<T>()} (INVALID_ARGUMENT)`);
  const shape = header.slice(Header.Shape, Header.Shape + header[Header.Rank]);
  return new Section<T>(new Storage("local array"), image, <usize>ref, shape, denseStrides<T>(shape));
}

export function product(extents: i32[]): i32 {
  return extents.reduce((result: i32, extent: i32): i32 => result * extent, 1);
}

export function bytesOf<T>(call: string, shape: i32[]): i32 {
  if (shape.length > MAX_RANK || shape.some((extent: i32): bool => extent < 0)) {
    fail(`${call}: [${shape.join(", ")}] is not a shape (INVALID_ARGUMENT)`);
  }
  const bytes = shape.reduce((result: f64, extent: i32): f64 => result * extent, <f64>sizeof<T>());
  if (bytes > i32.MAX_VALUE - Header.Bytes) fail(`${call}: shape [${shape.join(", ")}] exceeds 2 GiB (OUT_OF_MEMORY)`);
  return <i32>bytes;
}

function denseStrides<T>(shape: i32[]): i32[] {
  const strides = new Array<i32>(shape.length);
  for (let axis = shape.length - 1, stride = <i32>sizeof<T>(); axis >= 0; stride *= shape[axis--]) {
    strides[axis] = stride;
  }
  return strides;
}
