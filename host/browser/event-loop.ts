// A worker cannot ask whether its event loop is empty, so this counts the work that the program has under way.

import type { Loop } from "../rma/host.js";

type PlatformMethod = (...args: unknown[]) => unknown;
type Interface = (new (...args: unknown[]) => EventTarget) & { prototype: object };

const scope = globalThis as unknown as Record<string, Interface | undefined>;
const BODY = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];
/** The interfaces whose methods give a promise for work that ends by itself. */
const PROMISING = [
  ...["SubtleCrypto", "Scheduler", "CacheStorage", "Cache", "LockManager", "StorageManager", "Permissions"],
  ...["FileSystemFileHandle", "FileSystemDirectoryHandle", "FileSystemWritableFileStream", "FontFace"],
];
/** What may wake a program at any time. It keeps no image alive, but an await of it may yet settle. */
const OPEN_ENDED = [
  ...["MessageChannel", "BroadcastChannel", "Worker", "EventSource", "WebTransport", "WebSocketStream"],
  ...["PerformanceObserver", "ImageDecoder", "AudioDecoder", "AudioEncoder", "VideoDecoder", "VideoEncoder"],
];
/** How long the loop must stay empty before an await is given up: time for the browser's own short tasks. */
const STALL_MS = 250;
const later = setTimeout.bind(globalThis);

export class EventLoop implements Loop {
  private readonly pending = new Set<unknown>();
  private readonly onEmpty: (() => void)[] = [];
  /** What `whenIdle` has yet to run. */
  private idlers = 0;
  /** Counts the work that has ended. */
  private released = 0;
  private isOpenEnded = false;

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
    this.watchPromises(scope.OffscreenCanvas?.prototype ?? {}, ["convertToBlob"]);
    for (const { prototype } of PROMISING.flatMap((name) => scope[name] ?? [])) {
      this.watchPromises(prototype, Object.keys(prototype));
    }
    intercept(ReadableStream.prototype, ["values", Symbol.asyncIterator], (call, args) => {
      const iterator = call(...args) as object;
      this.watchPromises(iterator, ["next"]);
      return iterator;
    });
    intercept(Atomics, ["waitAsync"], (call, args) => {
      const wait = call(...args) as ReturnType<typeof Atomics.waitAsync>;
      if (wait.async) void this.hold(wait.value);
      return wait;
    });
    this.watchEvents(scope.XMLHttpRequest, ["send"], ["loadend"]);
    this.watchEvents(scope.FileReader, ["readAsArrayBuffer", "readAsText", "readAsDataURL"], ["loadend"]);
    this.watchEvents(scope.IDBFactory, ["open", "deleteDatabase"], ["success", "error"]);
    this.watchEvents(scope.IDBDatabase, ["transaction"], ["complete", "abort"]);
    onConstruction("WebSocket", (socket) => this.holdUntil(socket, ["close"]));
    for (const name of OPEN_ENDED) onConstruction(name, () => (this.isOpenEnded = true));
    intercept(
      scope.GPU?.prototype ?? {},
      ["requestAdapter"],
      (call, args) => ((this.isOpenEnded = true), call(...args)),
    );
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

  /** Resolves if nothing is left that could wake the program. */
  async stalled(): Promise<void> {
    for (let seen = -1; seen !== this.released || this.busy || this.idlers > 0 || this.isOpenEnded;) {
      await this.empty();
      seen = this.released;
      await new Promise((resolve) => later(resolve, STALL_MS));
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
    this.released++;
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

  /** These methods start work that `ends` in an event: on what they return, or else on their own object. */
  private watchEvents(kind: Interface | undefined, names: readonly string[], ends: readonly string[]): void {
    intercept(kind?.prototype ?? {}, names, (call, args, self) => {
      const result = call(...args);
      // A synchronous XMLHttpRequest has ended already.
      if (result !== undefined || (self as XMLHttpRequest).readyState !== 4)
        this.holdUntil((result ?? self) as EventTarget, ends);
      return result;
    });
  }

  private holdUntil(target: EventTarget, ends: readonly string[]): void {
    void this.hold(new Promise((resolve) => ends.forEach((type) => target.addEventListener(type, resolve))));
  }
}

/** Calls `onMade` with each object that the program makes with this global constructor, if the browser has it. */
function onConstruction(name: string, onMade: (made: EventTarget) => void): void {
  const construct = (kind: Interface, args: unknown[], target: NewableFunction): EventTarget => {
    const made = Reflect.construct(kind, args, target);
    onMade(made);
    return made;
  };
  if (scope[name] !== undefined) scope[name] = new Proxy(scope[name], { construct });
}

/** Routes calls of these methods through `around`. A method that this browser lacks is skipped. */
function intercept(
  owner: object,
  names: readonly PropertyKey[],
  around: (call: PlatformMethod, args: unknown[], self: unknown) => unknown,
): void {
  for (const name of names) {
    // The getters of a prototype throw unless they are called on an instance.
    if (Object.getOwnPropertyDescriptor(owner, name)?.get) continue;
    const method = Reflect.get(owner, name);
    if (typeof method !== "function") continue;
    Reflect.set(owner, name, new Proxy(method, { apply: (_, self, args) => around(method.bind(self), args, self) }));
  }
}
