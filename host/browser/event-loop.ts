// A worker cannot ask whether its event loop is empty, so this counts the work that the program has under way.

import type { Loop } from "../rma/host.js";

type Method = (...args: unknown[]) => unknown;

const scope = globalThis as unknown as Record<string, { prototype: object } | undefined>;
const BODY = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];
const later = setTimeout.bind(globalThis);

export class EventLoop implements Loop {
  private readonly pending = new Set<unknown>();
  private readonly onEmpty: (() => void)[] = [];
  /** What `whenIdle` has yet to run. */
  private idlers = 0;

  /** Replaces the worker's own functions that start something with ones that count it. */
  constructor() {
    this.watchTimers("timer", "setTimeout", true, ["clearTimeout", "clearInterval"]);
    this.watchTimers("timer", "setInterval", false, []);
    this.watchTimers("frame", "requestAnimationFrame", true, ["cancelAnimationFrame"]);
    this.watchPromises(scope, ["fetch", "createImageBitmap"]);
    this.watchPromises(WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
    for (const kind of [Request, Response, Blob]) this.watchPromises(kind.prototype, BODY);
    this.watchPromises(ReadableStreamDefaultReader.prototype, ["read"]);
    this.watchPromises(ReadableStream.prototype, ["pipeTo"]);
    this.watchPromises(SubtleCrypto.prototype, Object.keys(SubtleCrypto.prototype));
    this.watchPromises(scope.Scheduler?.prototype ?? {}, ["postTask", "yield"]);
    globalThis.WebSocket = new Proxy(WebSocket, {
      construct: (kind, args, target) => {
        const socket: WebSocket = Reflect.construct(kind, args, target);
        void this.hold(new Promise((resolve) => socket.addEventListener("close", resolve)));
        return socket;
      },
    });
  }

  /** The loop is not empty until `promise` has settled. A rejection passes to the promise that is returned. */
  hold<V>(promise: Promise<V>): Promise<V> {
    this.pending.add(promise);
    return promise.finally(() => this.release(promise));
  }

  get busy(): boolean {
    return this.pending.size > 0;
  }

  later(act: () => void, milliseconds: number): void {
    later(act, milliseconds);
  }

  whenIdle(act: () => void): void {
    this.idlers++;
    void this.idle().then(() => (this.idlers--, act()));
  }

  async empty(): Promise<void> {
    for (let again = true; again;) {
      again = this.idlers > 0;
      await this.idle();
      again ||= this.idlers > 0;
    }
  }

  private async idle(): Promise<void> {
    do {
      if (this.pending.size > 0) await new Promise<void>((resolve) => this.onEmpty.push(resolve));
      // One turn lets continuations start more work, and the next brings the news of an unhandled rejection.
      for (let turn = 0; turn < 2; turn++) await new Promise((resolve) => later(resolve));
    } while (this.pending.size > 0);
  }

  private release(key: unknown): void {
    if (this.pending.delete(key) && this.pending.size === 0) for (const resolve of this.onEmpty.splice(0)) resolve();
  }

  private watchTimers(kind: string, start: string, once: boolean, cancels: readonly string[]): void {
    intercept(scope, [start], (call, [callback, ...rest]) => {
      if (typeof callback !== "function") return call(callback, ...rest);
      const fire = (...args: unknown[]): void => {
        if (once) this.release(`${kind} ${id}`);
        callback(...args);
      };
      const id = call(fire, ...rest);
      this.pending.add(`${kind} ${id}`);
      return id;
    });
    intercept(scope, cancels, (call, [id]) => (call(id), this.release(`${kind} ${id}`)));
  }

  private watchPromises(owner: object, names: readonly string[]): void {
    intercept(owner, names, (call, args) => {
      const result = call(...args);
      return result instanceof Promise ? this.hold(result) : result;
    });
  }
}

/** Routes calls of these methods through `around`. A method that this browser lacks is skipped. */
function intercept(owner: object, names: readonly string[], around: (call: Method, args: unknown[]) => unknown): void {
  for (const name of names) {
    const method = Reflect.get(owner, name);
    if (typeof method !== "function") continue;
    Reflect.set(owner, name, new Proxy(method, { apply: (_, self, args) => around(method.bind(self), args) }));
  }
}
