/// <reference lib="esnext.disposable" preserve="true" />

// An engine without `using` still runs programs that were compiled to look for these symbols.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for("Symbol.dispose");
(Symbol as { asyncDispose?: symbol }).asyncDispose ??= Symbol.for("Symbol.asyncDispose");

/** An object of the runtime. It means something on its own image alone, so it is not plain data. */
export abstract class Handle {
  /** @internal */
  abstract describe(): string;

  /** @internal */
  get [Symbol.toStringTag](): string {
    return "CoarrayHandle";
  }

  /**
   * Otherwise `JSON.stringify` would follow the fields into the whole of Wasm memory.
   * @internal
   */
  toJSON(): string {
    return `<${this.describe()}>`;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toJSON();
  }
}
