import * as abi from "./coarray_v1";
import { AllocateOptions, Coarray, UNNAMED, bytesOf, product } from "./coarray";
import { allGather, broadcastString, collect, combine, identity, reduceWith } from "./collectives";
import { Scope } from "./elements";
import { ALL_IMAGES, INITIAL_TEAM, Stat, fail, failed, statOf } from "./job";
import { CoEvent, CoLock } from "./sync";
import { CELL, NO_OP, opCode, typeOf } from "./types";

const STATUSES: StaticArray<string> = ["running", "stopped", "failed"];

@final
export class Team {
  readonly image: i32;
  readonly size: i32;
  /** That of the innermost `run`, or else the team's own. */
  private scope: Scope = new Scope();

  constructor(private readonly handle: i32) {
    this.image = abi.this_image(handle);
    this.size = abi.num_images(handle);
  }

  /** Collective. Filled on every image before any image returns. */
  allocate<T>(shape: i32[], options: AllocateOptions<T> = {}, stat: Stat | null = null): Coarray<T> {
    const given = options.coshape;
    const coshape = given === null ? [this.size] : given.slice();
    if (product(coshape) != this.size || coshape.some((extent: i32): bool => extent < 1)) {
      fail(`allocate ${options.name}: coshape [${coshape.join(", ")}] is not ${this.size} images (INVALID_ARGUMENT)`);
    }
    const address = abi.allocate(this.handle, bytesOf<T>("allocate " + options.name, shape), 0, statOf(stat));
    const coarray = new Coarray<T>(options.name, address, address == 0 ? [0] : shape.slice(), coshape, this);
    coarray.storage.live = address != 0;
    coarray.storage.scope = this.scope;
    if (address != 0) {
      store<u64>(CELL, 0);
      store<T>(CELL, options.fill);
      if (load<u64>(CELL) != 0) coarray.local.fill(options.fill);
      this.sync(stat);
      if (options.name != UNNAMED) {
        const name = String.UTF8.encode(options.name);
        abi.name_block(
          address,
          changetype<usize>(name),
          name.byteLength,
          typeOf<T>(),
          shape.length,
          shape.dataStart,
          coshape.length,
          coshape.dataStart,
        );
      }
    }
    return coarray;
  }

  /** Collective. */
  event(): CoEvent {
    return new CoEvent(this.allocate<u32>([], { name: "event" }), this);
  }

  /** Collective. */
  lock(): CoLock {
    return new CoLock(this.allocate<u32>([], { name: "lock" }), this);
  }

  critical(body: () => void): void {
    this.beginCritical();
    body();
    this.endCritical();
  }

  /** With `endCritical`, for a body that needs local variables: AssemblyScript has no closures. */
  beginCritical(stat: Stat | null = null): void {
    abi.critical(this.handle, statOf(stat));
  }

  endCritical(stat: Stat | null = null): void {
    abi.end_critical(this.handle, statOf(stat));
  }

  /** SYNC ALL. */
  sync(stat: Stat | null = null): void {
    abi.sync_team(this.handle, statOf(stat));
  }

  /** SYNC IMAGES. */
  syncImages(images: i32[], stat: Stat | null = null): void {
    abi.sync_images(this.handle, images.dataStart, images.length, statOf(stat));
  }

  sum<V>(value: V, root: i32 = ALL_IMAGES, stat: Stat | null = null): V {
    return this.reduce(value, "sum", root, stat);
  }

  min<V>(value: V, root: i32 = ALL_IMAGES, stat: Stat | null = null): V {
    return this.reduce(value, "min", root, stat);
  }

  max<V>(value: V, root: i32 = ALL_IMAGES, stat: Stat | null = null): V {
    return this.reduce(value, "max", root, stat);
  }

  /** Takes a number, or reduces an array or a section of this image in place. */
  reduce<V>(value: V, op: string, root: i32 = ALL_IMAGES, stat: Stat | null = null): V {
    return collect(this.handle, value, opCode(op), root, statOf(stat));
  }

  /** The function must be associative, and is applied in image order. */
  reduceWith<T>(value: T, op: (a: T, b: T) => T, stat: Stat | null = null): T {
    return reduceWith<T>(this.handle, value, op, statOf(stat));
  }

  scan<T>(value: T, op: string, exclusive: bool = false, stat: Stat | null = null): T {
    if (opCode(op) > opCode("max") && isFloat<T>()) fail(`scan: "${op}" needs integers (INVALID_ARGUMENT)`);
    const values = this.allGather<T>(value, stat);
    const count = this.image + i32(!exclusive);
    // The order is that of the reduction tree, so that the last image's result has the bits of `reduce`.
    for (let width = 1; width < count; width *= 2) {
      for (let k = 0; k + width < count; k += 2 * width) values[k] = combine<T>(op, values[k], values[k + width]);
    }
    return count == 0 ? identity<T>(op) : values[0];
  }

  /** Returns the root's number or string. An array or a section is filled in place. */
  broadcast<V>(value: V, root: i32, stat: Stat | null = null): V {
    if (!isString<V>()) return collect(this.handle, value, NO_OP, root, statOf(stat));
    else return changetype<V>(broadcastString(this.handle, changetype<string>(value), root, statOf(stat)));
  }

  /** One number or string from each image, in image order. */
  allGather<T>(value: T, stat: Stat | null = null): T[] {
    return allGather<T>(this.handle, this.size, value, statOf(stat));
  }

  /** Takes one number for each image, and returns one from each. */
  allToAll<T>(values: T[]): T[] {
    typeOf<T>();
    if (values.length != this.size) fail(`allToAll: ${values.length} values for ${this.size} images (SHAPE_MISMATCH)`);
    const sources = this.allGather<usize>(values.dataStart);
    const result = new Array<T>(this.size);
    for (let k = 0; k < this.size; k++) {
      const from = sources[k] + this.image * sizeof<T>();
      abi.get(this.worldImage(k), from, result.dataStart + k * sizeof<T>(), sizeof<T>(), 0);
    }
    this.sync();
    return result;
  }

  /** FORM TEAM. Images of one `color` are numbered by `key`, then by their number here. */
  split(color: i32, key: i32 = 0, stat: Stat | null = null): Team {
    const handle = abi.form_team(this.handle, color, key, statOf(stat));
    return failed(stat) ? this : new Team(handle);
  }

  /** CHANGE TEAM ... END TEAM: syncs this team before and after, and frees what it allocated. */
  run(body: (team: Team) => void): void {
    const outer = this.scope;
    abi.change_team(this.handle, 0);
    this.scope = new Scope();
    body(this);
    abi.end_team(0);
    this.scope.ended = true;
    this.scope = outer;
  }

  /** Collective; for a team that `split` made. Its coarrays go with it. */
  free(stat: Stat | null = null): void {
    abi.free_team(this.handle, statOf(stat));
    if (!failed(stat)) this.scope.ended = true;
  }

  /** "running", "stopped" or "failed". */
  status(image: i32): string {
    return STATUSES[abi.image_status(this.handle, image)];
  }

  failedImages(): i32[] {
    return this.imagesThatAre("failed");
  }

  stoppedImages(): i32[] {
    return this.imagesThatAre("stopped");
  }

  /** The number in the world of one of this team's images. */
  worldImage(image: i32): i32 {
    if (<u32>image >= <u32>this.size) fail(`there is no image ${image} in a team of ${this.size} (INVALID_IMAGE)`);
    return this.handle == INITIAL_TEAM ? image : abi.translate_image(this.handle, image, INITIAL_TEAM);
  }

  includes(worldImage: i32): bool {
    return abi.translate_image(INITIAL_TEAM, worldImage, this.handle) >= 0;
  }

  private imagesThatAre(status: string): i32[] {
    const images = new Array<i32>();
    for (let image = 0; image < this.size; image++) if (this.status(image) == status) images.push(image);
    return images;
  }
}

let world: Team | null = null;

/** Returns the team of all images. */
export function init(): Team {
  if (world === null) world = new Team(INITIAL_TEAM);
  return world!;
}
