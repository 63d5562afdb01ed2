import { fail } from "./job";

/** Elements of this image, in place. It is indexed as a typed array is, also inside `unchecked`. */
@final
export class View<T> {
  [key: number]: T;

  constructor(
    readonly dataStart: usize,
    readonly length: i32,
  ) {}

  fill(value: T): View<T> {
    for (let k = 0; k < this.length; k++) this.store(k, value);
    return this;
  }

  @inline
  @operator("[]")
  private get(k: i32): T {
    if (<u32>k >= <u32>this.length) this.refuse(k);
    return this.load(k);
  }

  @inline
  @operator("[]=")
  private set(k: i32, value: T): void {
    if (<u32>k >= <u32>this.length) this.refuse(k);
    this.store(k, value);
  }

  @inline
  @operator("{}")
  private load(k: i32): T {
    return load<T>(this.dataStart + ((<usize>k) << alignof<T>()));
  }

  @inline
  @operator("{}=")
  private store(k: i32, value: T): void {
    store<T>(this.dataStart + ((<usize>k) << alignof<T>()), value);
  }

  private refuse(k: i32): void {
    fail(`local: index ${k} does not fit length ${this.length} (OUT_OF_BOUNDS)`);
  }
}
