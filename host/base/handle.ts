/// <reference lib="esnext.disposable" preserve="true" />

// An engine without `using` still runs programs that were compiled to look for these symbols.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for("Symbol.dispose");
(Symbol as { asyncDispose?: symbol }).asyncDispose ??= Symbol.for("Symbol.asyncDispose");

/** The fields of handles that programs may read. */
const PUBLIC_FIELDS = ["image", "size", "model", "coherent", "ref", "kind", "extent", "lowerBound", "offsets"];

const serials = new WeakMap<Handle, number>();
let lastSerial = 0;

/** An object of the runtime. It means something on its own image alone, so it is not plain data. */
export abstract class Handle {
  /** @internal As in `u[3]` or `the world team`. */
  abstract describe(): string;

  /** @internal The text of `console.log`, within angle brackets. */
  display(): string {
    return this.describe();
  }

  /** @internal Plain data that is equal for two handles only if the one could stand for the other. */
  summarise(): object {
    if (!serials.has(this)) serials.set(this, ++lastSerial);
    return { name: this.describe(), id: serials.get(this) };
  }

  /**
   * Test runners and `node:assert` read this before they compare or print an object's fields, so those are hidden here.
   * Hiding them in the constructor, or making them private, would slow the making of every section.
   * @internal
   */
  get [Symbol.toStringTag](): string {
    const isPrototype = Object.hasOwn(this, "constructor");
    if (!isPrototype) conceal(this);
    return "CoarrayHandle";
  }

  /**
   * `JSON.stringify`, which passes a key, gets just the name: it must neither read data nor follow the fields into Wasm
   * memory. Test runners pass none.
   * @internal
   */
  toJSON(key?: string): string {
    return `<${key === undefined ? this.display() : this.describe()}>`;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toJSON();
  }
}

/** Hides a handle's fields, which lead to all of the runtime, and shows its summary in their place. */
function conceal(handle: Handle): void {
  for (const key of Object.keys(handle)) {
    if (!PUBLIC_FIELDS.includes(key)) Reflect.defineProperty(handle, key, { enumerable: false });
  }
  Reflect.defineProperty(handle, "summary", { enumerable: true, configurable: true, get: handle.summarise });
}
