// What instrumented modules call. Each hook gives back the value that it is given.

import type { TypedArray } from "../../../transport/memory/types.js";
import { Handle } from "../../base/handle.js";
import { self } from "../../rma/image.js";
import { Access } from "../../rma/observer.js";
import { AccessRun } from "./access-run.js";
import { UNWATCHED, type ViewAddresses } from "./addresses.js";
import { HOOKS, withoutHooks, type Instrumenter } from "./instrument.js";
import { ENDLESS } from "./lifetimes.js";
import { Recorder } from "./recorder.js";

const FILLING = /^(set|fill|copyWithin|sort|reverse)$/;
/** These stop where their callback says, and it may synchronise. */
const VISITING = /^(every|filter|find.*|forEach|map|reduce.*|some)$/;
const SEARCHING = /^(includes|indexOf|lastIndexOf)$/;
/** The objects whose methods read the arrays that they are given. */
const READING: unknown[] = [Array, JSON, console, globalThis.Buffer];
/** In elements: a long loop must be heard too. */
const LONGEST_SILENCE = 2 ** 16;
const TypedArrayClass = Object.getPrototypeOf(Int8Array);

/** Makes this thread's image ready for instrumented modules. */
export function installHooks({ places, unseen }: Pick<Instrumenter, "places" | "unseen">): void {
  if (!(self.observer instanceof Recorder)) return;
  const recorder = self.observer;
  const hooks = new ScriptHooks(recorder, places);
  Object.defineProperty(globalThis, HOOKS, { value: hooks });
  // Syntax iterates in too many ways to instrument each, so the iterators themselves tell what they read.
  for (const key of ["values", "entries", Symbol.iterator])
    follow(TypedArrayClass.prototype, key, (iterator: Iterator<unknown>, array) =>
      recorder.addresses.has(array) ? hooks.iterating(iterator, array) : iterator,
    );
  follow(TypedArrayClass.prototype, "subarray", (part: TypedArray, whole) => {
    if (recorder.addresses.has(whole)) recorder.lifetimes.inherit(part, whole);
    return part;
  });
  follow(Function.prototype, "toString", withoutHooks);
  for (const what of unseen) self.observer.unseen(what);
}

/** Passes what a built-in method returns through `after`. */
function follow<Result>(
  prototype: object,
  key: PropertyKey,
  after: (result: Result, receiver: unknown) => Result,
): void {
  const apply = (method: () => Result, receiver: unknown, args: unknown[]) =>
    after(Reflect.apply(method, receiver, args), receiver);
  Reflect.set(prototype, key, new Proxy(Reflect.get(prototype, key), { apply }));
}

/** One expression of the program, and the array that it last met. */
class Expression extends AccessRun {
  view: unknown = null;
  address = UNWATCHED;
  size = 0;
  length = 0;
  lifetime = ENDLESS;
  reported = false;
  /** The hooks follow a run by themselves: they expect this index, and then each `step` further, but not `end`. */
  expected = 0;
  step = 0;
  end = 0;
  /** What `expected` was when the run last heard of it. */
  private heard = 0;

  touch(index: number, place: number): void {
    const { size, length } = this;
    this.add(this.address + index * size, size, place);
    const step = this.stride / size;
    // The run may have come from another array, or have been closed.
    if (this.next < 0 || !Number.isInteger(step) || step === 0) return;
    const steps = Math.min(Math.floor((step > 0 ? length - 1 - index : -index) / step), LONGEST_SILENCE);
    this.step = step | 0;
    this.heard = this.expected = (index + step) | 0;
    this.end = (index + (steps + 1) * step) | 0;
  }

  catchUp(): void {
    if (this.expected !== this.heard) this.advance((this.expected - this.heard) / this.step);
    this.heard = this.end = this.expected;
  }

  override close(): void {
    this.catchUp();
    super.close();
  }
}

class ScriptHooks {
  /** What the latest `hold` or `aim` was given. The code reads them before anything else runs. */
  array: unknown = null;
  index: unknown = 0;
  /** Whether the optional chain under way has been cut short. */
  private cut = false;
  /** The address and bytes that the `Atomics` call under way loads. */
  private flag: [number, number] | null = null;
  /** By number, for each kind of access. */
  private readonly loads: (Expression | undefined)[] = [];
  private readonly stores: (Expression | undefined)[] = [];
  private readonly siteOf: ((place: number) => number)[];
  private readonly addresses: ViewAddresses;

  constructor(
    private readonly recorder: Recorder,
    places: readonly string[],
  ) {
    const calls = ["load", "store", "atomic load", "atomic update"];
    this.siteOf = calls.map((call) => recorder.sites.of(call, (place) => places[place]));
    this.addresses = recorder.addresses;
    this.addresses.onChange = () => [...this.loads, ...this.stores].forEach((site) => site && (site.view = null));
  }

  hold<V>(array: V): V {
    return (this.array = array);
  }

  /** What a `?.` tests. */
  link<V>(value: V): V {
    this.cut = value === undefined || value === null;
    return value;
  }

  /** `hold`, for an object that comes after a `link`. A `?.` follows, which must not hide the lack of an object. */
  chain(object: unknown, last: boolean): unknown {
    const { cut } = this;
    if (last) this.cut = false;
    this.array = object;
    return object ?? (cut ? undefined : new Proxy({}, { get: (_, key) => object![key as never] }));
  }

  /** A loop may end early, or synchronise between two elements. */
  iterating(iterator: Iterator<unknown>, array: ArrayBufferView): Iterator<unknown> {
    const { recorder } = this;
    const site = recorder.sites.here("load");
    const { freed, name } = recorder.lifetimes.of(array);
    if (freed) return (recorder.note({ kind: "stale", site, name }), iterator);
    const run = new AccessRun(recorder.log, Access.Read, () => site);
    const size = (array as TypedArray).BYTES_PER_ELEMENT;
    const next = iterator.next.bind(iterator);
    let address = this.addresses.of(array);
    const value = (): IteratorResult<unknown> => {
      const step = next();
      if (!step.done) run.add((address += size) - size, size, 0);
      return step;
    };
    return Object.defineProperty(iterator, "next", { value, writable: true, configurable: true });
  }

  // `load` and `store` are small, so that the engine puts them in line.
  load<V>(array: unknown, index: V, place: number): V {
    const site = this.loads[place];
    if (site !== undefined && array === site.view && index === site.expected && index !== site.end)
      site.expected += site.step;
    else this.element(Access.Read, array, index, place);
    return index;
  }

  store<V>(array: unknown, index: V, place: number): V {
    const site = this.stores[place];
    if (site !== undefined && array === site.view && index === site.expected && index !== site.end)
      site.expected += site.step;
    else this.element(Access.Write, array, index, place);
    return index;
  }

  /** The left side of an assignment. `assign` follows. */
  aim<V>(array: unknown, index: V): V {
    this.array = array;
    return (this.index = index);
  }

  update<V>(array: unknown, index: V, place: number): V {
    return this.aim(array, this.load(array, index, place));
  }

  assign<V>(array: unknown, index: unknown, value: V, place: number): V {
    this.store(array, index, place);
    return value;
  }

  copy<V>(source: V, place: number): V {
    if (this.addresses.has(source)) this.range(source, Access.Read, place);
    return source;
  }

  /** A method is about to be called. */
  call(receiver: unknown, method: string, place: number, args: unknown[]): unknown[] {
    const [first, second] = args;
    if (receiver === Atomics) {
      if (this.addresses.has(first)) this.atomic(first as TypedArray, method, Number(second), place);
    } else if (ArrayBuffer.isView(receiver)) {
      if (method === "set") this.copy(first, place);
      if (this.addresses.has(receiver)) this.method(receiver, method, args, place);
    } else if (receiver instanceof Handle || READING.includes(receiver) || isTypedArrayClass(receiver)) {
      for (const value of args)
        for (const item of Array.isArray(value) && method === "allToAll" ? itemsOf(value) : [value])
          this.copy(item, place);
    }
    return args;
  }

  /** An `Atomics` call has returned. */
  loaded<V>(value: V): V {
    const { flag } = this;
    this.flag = null;
    if (flag !== null) this.recorder.sawFlag(...flag);
    return value;
  }

  private element(access: Access.Read | Access.Write, array: unknown, index: unknown, place: number): void {
    if (!ArrayBuffer.isView(array)) return;
    const site = (access === Access.Read ? this.loads : this.stores)[place] ?? this.open(access, place);
    site.catchUp();
    if (array !== site.view) this.meet(site, array);
    if (site.address === UNWATCHED || typeof index !== "number") return;
    if (site.lifetime.freed) this.stale(site, access, place);
    else if (index >>> 0 === index && index < site.length) site.touch(index, place);
    else this.outside(site, access, index, place);
  }

  private meet(site: Expression, array: ArrayBufferView): void {
    site.view = array;
    site.address = array instanceof DataView ? UNWATCHED : this.addresses.of(array);
    site.lifetime = site.address === UNWATCHED ? ENDLESS : this.recorder.lifetimes.of(array);
    site.size = (array as TypedArray).BYTES_PER_ELEMENT ?? 1;
    site.length = (array as TypedArray).length ?? 0;
  }

  private open(access: Access.Read | Access.Write, place: number): Expression {
    const sites = access === Access.Read ? this.loads : this.stores;
    while (sites.length <= place) sites.push(undefined);
    return (sites[place] = new Expression(this.recorder.log, access, this.siteOf[access]));
  }

  private stale(site: Expression, access: Access, place: number): void {
    if (!site.reported)
      this.recorder.note({ kind: "stale", site: this.siteOf[access](place), name: site.lifetime.name });
    site.reported = true;
  }

  private outside(site: Expression, access: Access, index: number, place: number): void {
    // The program's own arrays keep JavaScript's rule for such an index.
    if (site.reported || this.recorder.startedGets.arrays.has(site.view as ArrayBufferView)) return;
    site.reported = true;
    const { address, length } = site;
    const region = this.recorder.log.regions.near(address).find(({ low, high }) => address >= low && address <= high);
    this.recorder.note({
      kind: "outside",
      site: this.siteOf[access](place),
      index,
      length,
      name: region?.name ?? "an array",
    });
  }

  private method(view: ArrayBufferView, method: string, args: unknown[], place: number): void {
    if (VISITING.test(method)) return this.visiting(view as TypedArray, method, args, place);
    const [first, second, third] = args as number[];
    const bits = /\d+$/.exec(method)?.[0];
    if (bits !== undefined) {
      const start = Math.trunc(first) || 0;
      return this.range(view, method[0] === "s" ? Access.Write : Access.Read, place, start, start + Number(bits) / 8);
    }
    const { length } = view as TypedArray;
    const clamp = (index: number | undefined, otherwise: number): number => {
      const whole = index === undefined ? otherwise : Math.trunc(index) || 0;
      return whole < 0 ? Math.max(0, length + whole) : Math.min(whole, length);
    };
    let [start, stop] = [0, length];
    if (SEARCHING.test(method)) [start, stop] = searched(view as Float64Array, method, args, clamp);
    else if (method === "set") [start, stop] = [second ?? 0, (second ?? 0) + ((args[0] as TypedArray)?.length ?? 0)];
    else if (method === "at") [start, stop] = [clamp(first, 0), first <= -length - 1 ? 0 : clamp(first, 0) + 1];
    else if (method === "slice") [start, stop] = [clamp(first, 0), clamp(second, length)];
    else if (method === "fill" || method === "copyWithin") [start, stop] = [clamp(second, 0), clamp(third, length)];
    if (method === "copyWithin") {
      const to = clamp(first, 0);
      const count = Math.min(stop - start, length - to);
      this.range(view, Access.Read, place, start, start + count);
      [start, stop] = [to, to + count];
    }
    this.range(view, FILLING.test(method) ? Access.Write : Access.Read, place, start, stop);
  }

  private visiting(array: TypedArray, method: string, args: unknown[], place: number): void {
    const [visit] = args;
    if (typeof visit !== "function") return;
    const reduces = method.startsWith("reduce");
    const load = (index: number): number => this.load(array, index, place);
    if (reduces && args.length < 2 && array.length > 0) load(method === "reduce" ? 0 : array.length - 1);
    args[0] = function (this: unknown, ...given: unknown[]) {
      load(given[reduces ? 2 : 1] as number);
      return Reflect.apply(visit, this, given);
    };
  }

  /** Like the runtime's atomics it races with no other, and can be a flag. */
  private atomic(array: TypedArray, method: string, index: number, place: number): void {
    this.range(array, method === "load" ? Access.AtomicRead : Access.AtomicWrite, place, index, index + 1);
    const address = this.addresses.of(array) + index * array.BYTES_PER_ELEMENT;
    if (method !== "load") this.recorder.raiseFlag(address);
    if (method !== "store") this.flag = [address, array.BYTES_PER_ELEMENT];
  }

  private range(view: ArrayBufferView, access: Access, place: number, start = 0, stop = Infinity): void {
    const size = (view as TypedArray).BYTES_PER_ELEMENT ?? 1;
    const bytes = Math.min(stop * size, view.byteLength) - start * size;
    if (!(bytes > 0 && start >= 0)) return;
    const { log, lifetimes } = this.recorder;
    const { freed, name } = lifetimes.of(view);
    if (freed) return this.recorder.note({ kind: "stale", site: this.siteOf[access](place), name });
    log.addBytes(this.siteOf[access](place), access, this.addresses.of(view) + start * size, bytes);
    log.grown();
  }
}

/** The elements that a search reads. To find out, it runs once more. */
function searched(
  array: Float64Array,
  method: string,
  args: unknown[],
  clamp: (index: number | undefined, otherwise: number) => number,
): [number, number] {
  const [sought, from] = args as number[];
  // Converting an object would run its code twice.
  if (typeof from === "object") return [0, 0];
  if (method === "lastIndexOf") {
    const last = args.length < 2 ? array.length : from <= -array.length - 1 ? -1 : clamp(from, 0);
    return [Math.max(0, last < 0 ? 0 : array.lastIndexOf(sought, last)), last + 1];
  }
  const start = clamp(from, 0);
  const isSought = (value: number, k: number): boolean => k >= start && Number.isNaN(value);
  const found =
    method === "includes" && Number.isNaN(sought) ? array.findIndex(isSought) : array.indexOf(sought, start);
  return [start, found < 0 ? array.length : found + 1];
}

/** Without running a getter, which the call itself must be the first to do. */
function itemsOf(list: object): unknown[] {
  return Object.values(Object.getOwnPropertyDescriptors(list)).map(({ value }) => value);
}

function isTypedArrayClass(value: unknown): boolean {
  return typeof value === "function" && value.prototype instanceof TypedArrayClass;
}
