// Uses every name, member and overload that 0.1.0 exported. It is never run: it must type-check, and each line that
// follows an expected error must not. It stands for programs that users have written, so add to it but do not amend it.

/* eslint-disable @typescript-eslint/no-unused-expressions */

import {
  allocateLocal,
  allocateLocalWindow,
  block,
  CoarrayError,
  createLocalWindow,
  datatype,
  deref,
  errorStop,
  failImage,
  flush,
  init,
  launch,
  openWindow,
  overlay,
  stats,
  stop,
  takeInput,
} from "coarray";
import type {
  Arrays,
  Asserts,
  Atomic,
  Channel,
  Coarray,
  CoEvent,
  CoLock,
  Complex,
  ComplexType,
  CoWindow,
  Datatype,
  DerivedCoarray,
  DerivedLocalArray,
  DerivedSection,
  DynamicWindow,
  FetchOp,
  ItemType,
  Job,
  JobResult,
  LaunchOptions,
  LocalArray,
  LocalWindow,
  Op,
  OpenedWindow,
  Pending,
  Scalar,
  Section,
  Shape,
  Source,
  Subscript,
  Team,
  Type,
  Value,
  WindowOptions,
} from "coarray";
import * as page from "coarray/browser";

type IsAny<T> = 0 extends 1 & T ? true : false;
type Same<A, B> = IsAny<A> extends true ? false : [A, B] extends [B, A] ? true : false;

/** `is<T>()(value)` compiles if the value has type T: no wider, no narrower, and not `any`. */
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => void;
declare function some<T>(): T;

// @ts-expect-error the check itself can fail
is<number>()(some<number | bigint>());
// @ts-expect-error and is not fooled by `any`
is<number>()(JSON.parse(""));

const world = await init();
const event = world.event({ name: "ready" });
const particle = datatype.struct({ id: "i64", wave: "c128", position: datatype.contiguous(3, "f64") });
type Particle = { id: bigint; wave: Complex; position: number[] };

export function aliases() {
  is<"i8" | "u8" | "i16" | "u16" | "i32" | "u32" | "i64" | "u64" | "f32" | "f64">()(some<Type>());
  is<"c64" | "c128">()(some<ComplexType>());
  is<Type | ComplexType | Datatype>()(some<ItemType>());
  is<[Int8Array, Uint8Array, Int16Array]>()(some<[Arrays["i8"], Arrays["u8"], Arrays["i16"]]>());
  is<[Uint16Array, Int32Array, Uint32Array]>()(some<[Arrays["u16"], Arrays["i32"], Arrays["u32"]]>());
  is<[BigInt64Array, BigUint64Array]>()(some<[Arrays["i64"], Arrays["u64"]]>());
  is<[Float32Array, Float64Array]>()(some<[Arrays["f32"], Arrays["f64"]]>());
  is<[number, bigint, number | bigint]>()(some<[Scalar<"f32">, Scalar<"u64">, Scalar<Type>]>());
  is<number | readonly number[]>()(some<Shape>());
  is<"sum" | "prod" | "min" | "max" | "and" | "or" | "xor">()(some<Op>());
  is<Op | "replace" | "keep">()(some<FetchOp>());
  is<{ re: number; im: number }>()(some<Complex>());
  is<number | null | readonly [number, number, number?]>()(some<Subscript>());
  is<[number, bigint, Complex, Particle]>()(some<[Value<"u8">, Value<"i64">, Value<"c64">, Value<typeof particle>]>());
  is<unknown>()(some<Value<Datatype>>());
  const sources: Source<"f64">[] = [1, [1], new Float64Array(1), new Int8Array(1), some<Section<"i32">>()];
  const wide: Source<"i64">[] = [1n, [1n], new BigUint64Array(1), some<Section<"u64">>()];
  const pending: Pending<number> = { test: () => true, wait: () => 1 };
  // @ts-expect-error 64-bit integers do not mix with numbers
  const mixed: Source<"i64"> = some<Section<"f64">>();
  return [sources, wide, pending, mixed];
}

export async function jobs() {
  is<Promise<Team>>()(init());
  is<[number, number]>()(block(10, 3, 1));
  is<void>()(flush());
  flush(1);
  const { messages, wireBytes, windowCopyBytes } = stats();
  is<number[]>()([messages, wireBytes, windowCopyBytes]);
  is<unknown>()(takeInput());
  is<string | undefined>()(takeInput<string>());
  const endings: (() => never)[] = [stop, failImage, errorStop, () => errorStop(3), () => errorStop("why")];

  const options: LaunchOptions = {
    images: 4,
    processes: 2,
    args: ["a"] as const,
    heap: "1G",
    check: true,
    onOutput(image, line, stream) {
      is<[number, string, "stdout" | "stderr"]>()([image, line, stream] as [typeof image, typeof line, typeof stream]);
    },
  };
  void (launch("main.ts") satisfies Promise<Job>);
  const job = await launch(new URL("file:///main.ts"), { ...options, heap: 1024 });
  job.send({ any: "data" });
  job.send(1, 0);
  is<Promise<void>>()(job.terminate());
  is<Promise<JobResult>>()(job.done);
  const { exitCode, results, error } = await job.done;
  is<number>()(exitCode);
  is<unknown[]>()(results);
  is<string | undefined>()(error);
  // A test's stand-in for a job.
  const fake: Job = { done: Promise.resolve({ exitCode: 0, results: [] }), send() {}, terminate: async () => {} };
  // @ts-expect-error there is no such option
  launch("main.ts", { imagess: 2 });
  return [endings, fake];
}

export async function inPage(options: page.LaunchOptions) {
  const job: page.PageJob = await page.launch(new URL("https://example.org/main.ts"), options);
  const plain: page.Job = await page.launch("main.ts");
  is<page.JobResult>()(await plain.done);
  const snapshot = await job.read("u");
  is<page.Snapshot | undefined>()(snapshot);
  const { type, shape, coshape, images, parts } = snapshot!;
  is<Type>()(type);
  is<(readonly number[])[]>()([shape, coshape, images]);
  is<readonly Arrays[Type][]>()(parts);
  is<Team>()(await page.init());
  is<Coarray<"f64">>()(some<page.Team>().allocate("f64", 1));
}

export function errors(error: unknown) {
  const made: Error[] = [new CoarrayError("DEADLOCK", "text"), new CoarrayError("MY_OWN", "text", 2)];
  if (!(error instanceof CoarrayError)) return made;
  is<number | undefined>()(error.image);
  is<string>()(error.code);
  // @ts-expect-error it is read-only
  error.code = "LOCKED";
  return error.code === "FAILED_IMAGE" ? error.message : error.stack;
}

export function sections(s: Section<"f64">, wide: Section<"i64">, records: DerivedSection<typeof particle>) {
  is<"f64">()(s.type);
  is<readonly number[]>()(s.shape);
  is<number>()(s.length);
  is<number>()(s.at(1, 2));
  is<bigint>()(wide.at());
  s.set(1, 2, 0.5);
  s.set(...[1, 2], 0.5);
  wide.set(0, 1n);
  is<Section<"f64">>()(s.section(1, null, [0, 4], [4, 0, -1]));
  is<Section<"f64">>()(s.section(...some<Subscript[]>()).transpose(1, 0));
  s.transpose();

  const fresh: Float64Array<ArrayBuffer> = s.get();
  is<ArrayBuffer>()(fresh.buffer);
  is<number>()(s.get()[0]);
  is<Float64Array<ArrayBuffer>>()(s.get(new Float64Array(2)));
  is<Section<"f64">>()(s.get(s));
  is<Coarray<"f64">>()(s.get(some<Coarray<"f64">>()));
  is<typeof records>()(s.get(records));
  is<Pending<Float64Array>>()(s.startGet());
  is<boolean>()(s.startGet(fresh).test());
  is<BigInt64Array>()(wide.startGet().wait());

  for (const source of [1, [1, 2], fresh, new Int32Array(2), s, some<Section<"u8">>(), records]) {
    s.put(source);
    s.put(source, { notify: event });
    s.accumulate("sum", source);
    s.accumulate(some<Op>(), source, { notify: event });
    is<Float64Array>()(s.getAccumulate("replace", source));
  }
  s.put(some<readonly number[]>(), {});
  wide.put(some<Section<"u64">>());
  is<Float64Array<ArrayBuffer>>()(s.getAccumulate("keep", null, fresh));
  is<Section<"f64">>()(s.getAccumulate(some<FetchOp>(), 1, s));
  is<typeof records>()(s.getAccumulate("max", 1, records));
  is<Float64Array>()(s.gather([1, 2]));
  is<Float64Array>()(s.gather(new Uint32Array(2), fresh));
  is<Pending<BigInt64Array>>()(wide.startGather([1]));
  is<Pending<Float64Array>>()(s.startGather([1], fresh));
  s.scatter([1, 2], 0);
  s.scatter(new Int32Array(2), [1, 2], { op: "sum", notify: event });
  wide.scatter([1], wide, { op: "xor" });

  const atomic = wide.atomic(0, 1);
  is<Atomic<"i64">>()(atomic);
  is<void>()(atomic.store(1n));
  is<bigint[]>()([atomic.load(), atomic.add(1n), atomic.and(1n), atomic.or(1n), atomic.xor(1n)]);
  is<bigint[]>()([atomic.exchange(1n), atomic.compareExchange(1n, 2n)]);
  is<number>()(s.atomic().add(1));

  // @ts-expect-error an i64 takes a bigint
  wide.set(0, 1);
  // @ts-expect-error an f64 takes a number
  s.put(1n);
  // @ts-expect-error 64-bit integers do not mix with numbers
  wide.put(s);
  // @ts-expect-error the array has another type
  s.get(new Float32Array(2));
  // @ts-expect-error only getAccumulate replaces
  s.accumulate("replace", 1);
  // @ts-expect-error a range has a stop
  s.section([1]);
  // @ts-expect-error only an event is notified
  s.put(1, { notify: 1 });
  // @ts-expect-error an i64 takes a bigint
  atomic.add(1);
  // @ts-expect-error it is read-only
  s.length = 1;
  // @ts-expect-error the types differ
  const other: Section<"f32"> = s;
  return other;
}

export function coarrays() {
  using a = world.allocate("f64", [4, 4], { coshape: [2, -1], fill: 1, name: "a" });
  is<Coarray<"f64">>()(a);
  is<Coarray<"u64">>()(world.allocate("u64", 1, { fill: 1n }));
  is<Coarray<Type>>()(world.allocate(some<Type>(), some<Shape>()));
  is<Float64Array>()(a.local);
  is<number>()(a.offset);
  is<readonly number[]>()(a.coshape);
  is<Section<"f64">[]>()([a.on(1), a.on([0, 1]), a.on(1, world), a.section(0)]);
  is<number[][]>()([a.cosubscripts(), a.cosubscripts(1)]);
  is<number | null>()(a.imageIndex([0, 1]));
  is<void>()(a.free());

  using local = allocateLocal("i32", [2, 3], { kind: "private" });
  is<LocalArray<"i32">>()(local);
  is<Int32Array>()(local.local);
  is<bigint>()(allocateLocal("u8", 1, { kind: "shared" }).ref);
  is<Section<"i32">>()(deref("i32", local.ref));
  local.free();

  const parts: [Section<"f64">, Section<"i32">, Disposable, Disposable] = [a, local, a, local];
  const anyType: [Section<Type>, Coarray<Type>, LocalArray<Type>, Atomic<Type>] = [a, a, local, a.atomic(0, 0)];
  // @ts-expect-error there is no such type
  world.allocate("f128", 1);
  // @ts-expect-error a u64 takes a bigint
  world.allocate("u64", 1, { fill: 1 });
  // @ts-expect-error only a coarray has parts on other images
  a.on(1).on(0);
  // @ts-expect-error a remote part has no typed array
  a.on(1).local;
  // @ts-expect-error there is no such kind
  allocateLocal("u8", 1, { kind: "public" });
  return [parts, anyType];
}

export function datatypes() {
  const column = datatype.vector(3, 1, 4, "f64", { bytes: false });
  const picked = datatype.indexed([1, 2], new Int32Array(2), "i64", { bytes: true });
  const corner = datatype.subarray([4, 4], [2, 2], [1, 1], particle);
  const spaced = datatype.resized(particle, 0, 64);
  const packed = datatype.struct({ a: "u8", z: "c64" }, { offsets: { a: 0, z: 1 } });
  const all: Datatype[] = [column, picked, corner, spaced, packed, datatype.indexed(1, [0], "c64")];
  all.push(datatype.contiguous([2, 2], some<ItemType>()), datatype.subarray(4, 2, 1, "u8"));
  is<number[]>()([column.size, column.extent, column.lowerBound, packed.offsets.z]);
  is<["regular", "indexed"]>()(some<[typeof column.kind, typeof picked.kind]>());
  is<["resized", "struct"]>()(some<[typeof spaced.kind, typeof packed.kind]>());
  is<[number[], bigint[]]>()(some<[Value<typeof column>, Value<typeof picked>]>());
  is<[Particle[], Particle]>()(some<[Value<typeof corner>, Value<typeof spaced>]>());

  is<Section<"i32">>()(overlay(new DataView(new ArrayBuffer(8)), "i32", 0, [1, 2]));
  is<DerivedSection<typeof column>>()(overlay(some<Section<"f64">>(), column, 0, 1));
  is<DerivedSection<"c64">>()(overlay(new Float32Array(2), "c64", 0, 1));
  is<Section<"f64">>()(overlay(some<Coarray<"u8">>(), spaced, 0, 1).field("position"));
  // @ts-expect-error every field needs an offset
  datatype.struct({ a: "u8", b: "u8" }, { offsets: { a: 0 } });
  // @ts-expect-error there is no such field
  packed.offsets.b;
  // @ts-expect-error there is no such type
  datatype.resized("f16", 0, 2);
  return all;
}

export function derivedSections(s: DerivedSection<typeof particle>, z: DerivedSection<"c128">, one: Particle) {
  is<typeof particle>()(s.type);
  is<"c128">()(z.type);
  is<readonly number[]>()(s.shape);
  is<number[]>()([s.length, s.packedSize]);
  is<typeof s>()(s.section(1, null, [0, 2]).transpose(1, 0));
  is<Section<"i64">>()(s.field("id"));
  is<Section<"f64">[]>()([s.field("position"), z.field("re"), s.field("wave").field("im")]);
  is<DerivedSection<"c128">>()(s.field("wave"));
  is<Particle>()(s.at(0, 1));
  is<Complex>()(z.at(0));
  s.set(0, 1, one);
  is<Particle[]>()(s.get());
  is<Complex[]>()(z.startGet().wait());
  is<Pending<Particle[]>>()(s.startGet());
  is<typeof s>()(s.get(s));
  is<Float64Array<ArrayBuffer>>()(z.get(new Float64Array(2)));
  is<Section<"f32">>()(z.get(some<Section<"f32">>()));
  for (const source of [s, z, one, [one], some<Section<"u8">>(), new Uint8Array(1), [1], [1n], 1, 1n]) {
    s.put(source);
    s.put(source, { notify: event });
    s.accumulate("sum", source, { notify: event });
    is<Particle[]>()(s.getAccumulate("replace", source));
  }
  z.accumulate("prod", { re: 0, im: 1 });
  is<Complex[]>()(z.getAccumulate("keep", null));
  is<typeof z>()(z.getAccumulate("sum", [{ re: 0, im: 1 }], z));
  is<Float32Array<ArrayBuffer>>()(z.getAccumulate("keep", null, new Float32Array(2)));
  is<Uint8Array[]>()([s.pack(), s.pack(new Uint8Array(1))]);
  s.unpack(s.pack());
  s.unpack(s.pack(), { notify: event });

  using cloud = world.allocate(particle, [2, 2], { fill: one, name: "cloud", coshape: [-1] });
  is<DerivedCoarray<typeof particle>>()(cloud);
  is<Uint8Array>()(cloud.local);
  is<Float32Array>()(world.allocate("c64", 1, { fill: { re: 0, im: 0 } }).local);
  is<number>()(cloud.offset);
  is<readonly number[]>()(cloud.coshape);
  is<(typeof s)[]>()([cloud.on(1), cloud.on([1], world)]);
  is<number[][]>()([cloud.cosubscripts(), cloud.cosubscripts(1)]);
  is<number | null>()(cloud.imageIndex([0]));
  cloud.free();
  using waves = allocateLocal("c128", 4, { kind: "shared" });
  is<DerivedLocalArray<"c128">>()(waves);
  is<Float64Array>()(waves.local);
  is<DerivedSection<"c128">>()(deref("c128", waves.ref));
  is<typeof s>()(deref(particle, allocateLocal(particle, 1).ref));
  waves.free();
  is<DerivedCoarray<Datatype>>()(world.allocate(some<Datatype>(), 1));
  const parts: [typeof s, typeof z] = [cloud, waves];

  // @ts-expect-error there is no such field
  s.field("mass");
  // @ts-expect-error fields are missing
  s.set(0, { id: 1n });
  // @ts-expect-error a string is no source
  s.put("1");
  // @ts-expect-error the fill is an item
  world.allocate("c64", 1, { fill: 0 });
  // @ts-expect-error packed data is bytes
  s.unpack([1]);
  return parts;
}

export function teams(a: Coarray<"f64">, z: DerivedCoarray<"c64">, complex: Complex) {
  is<number[]>()([world.image, world.size]);
  world.sync();
  world.sync(1);
  world.sync([1, 2] as const);
  is<number[]>()([world.sum(1), world.min(1), world.max(1), world.reduce(1, "prod")]);
  is<bigint[]>()([world.sum(1n), world.min(1n), world.max(1n), world.reduce(1n, "xor")]);
  is<Complex[]>()([world.sum(complex), world.reduce(complex, "prod")]);
  is<boolean>()(world.reduce(true, "and"));
  is<number[][]>()([world.sum([1]), world.min([1]), world.max([1], { root: 0 }), world.reduce([1], "or", {})]);
  is<Int32Array<ArrayBuffer>>()(world.sum(new Int32Array(1), { root: 0 }));
  is<(typeof a)[]>()([world.sum(a), world.min(a, { root: 1 }), world.max(a), world.reduce(a, "max", { root: 0 })]);
  is<Section<"f64">>()(world.sum(a.section(0)));
  is<(typeof z)[]>()([world.sum(z), world.reduce(z, "prod"), world.broadcast(z, 0)]);
  is<{ n: number }>()(world.reduce({ n: 1 }, (x, y) => ({ n: x.n + y.n })));
  is<number[]>()([world.scan(1, "sum"), world.scan(1, "max", { exclusive: true })]);
  is<string>()(world.broadcast(some<string | undefined>(), 0));
  is<Date>()(world.broadcast<Date>(undefined, 0));
  is<Date[]>()(world.allGather(new Date()));
  is<string[]>()(world.allToAll(some<readonly string[]>()));

  using half = world.split(world.image % 2, { key: 1 });
  is<Team>()(world.split(0));
  is<number>()(half.run((team) => team.image));
  is<void>()(half.run(() => {}));
  is<string>()(half.critical(() => some<string>()));
  is<"running" | "stopped" | "failed">()(half.status(0));
  is<number[][]>()([half.failedImages(), half.stoppedImages()]);
  half.free();

  // @ts-expect-error the block would end at its first await
  half.run(async () => 1);
  // @ts-expect-error the block would end at its first await
  half.critical(async () => 1);
  // @ts-expect-error strings have no sum
  world.sum("1");
  // @ts-expect-error complex numbers have no order
  world.max(complex);
  // @ts-expect-error booleans have no sum
  world.reduce(true, "sum");
  // @ts-expect-error the root is required
  world.broadcast(1);
  // @ts-expect-error it is read-only
  world.image = 1;
}

export function synchronisation() {
  using posted = world.event();
  is<CoEvent>()(posted);
  is<number>()(posted.count);
  posted.post(1);
  posted.wait();
  posted.wait(2);
  posted.free();
  using lock = world.lock({ name: "lock" });
  is<CoLock[]>()([lock, world.lock()]);
  lock.acquire(0);
  is<boolean>()(lock.tryAcquire(0));
  lock.release(0);
  lock.free();
  using channel = world.channel<{ task: number }>({ name: "tasks" });
  is<Channel<unknown>>()(world.channel());
  channel.send(1, { task: 1 });
  is<{ from: number; value: { task: number } }>()(channel.receive());
  channel.free();
  // @ts-expect-error the channel carries something else
  channel.send(1, "task");
  // @ts-expect-error an event is no lock
  const confused: CoLock = posted;
  return confused;
}

export function windows(memory: Float64Array, asserts: Asserts = { noLoad: true, noStore: false }) {
  type Model = "unified" | "separate";
  const options: WindowOptions = { dispUnit: 8, required: "unified", sameSize: true, sameDispUnit: true, name: "w" };
  using win = world.allocateWindow(64, options);
  using dynamic = world.dynamicWindow({ name: "d" });
  is<CoWindow[]>()([win, world.allocateWindow(8), world.createWindow(memory), world.createWindow(memory, options)]);
  is<DynamicWindow[]>()([dynamic, world.dynamicWindow()]);
  for (const w of [win, dynamic]) {
    w.fence();
    w.fence(asserts);
    w.post([1]);
    w.post([1] as const, asserts);
    w.start([1]);
    w.complete();
    w.wait();
    is<boolean>()(w.test());
    w.lock(1);
    w.lock(1, "shared");
    w.lock(1, "exclusive", asserts);
    w.unlock(1);
    w.lockAll();
    w.lockAll(asserts);
    w.unlockAll();
    w.flush();
    w.flush(1);
    w.sync();
    w.free();
  }
  is<Model>()(win.model);
  is<Uint8Array>()(win.local);
  is<boolean[]>()([win.coherentWith(1), dynamic.coherentWith(1n)]);
  is<Section<"i32">[]>()([win.on(1, "i32", 0, 4), dynamic.on(1n, "i32", 0, [2, 2])]);
  is<DerivedSection<typeof particle>>()(win.on(1, particle, 0, 4));
  is<DerivedSection<"c64">>()(dynamic.on(1n, "c64", 0, 1));
  is<bigint[]>()([dynamic.attach(memory), dynamic.attach(memory, { dispUnit: 8, required: "separate" })]);
  is<number>()(dynamic.query(1n).image);
  dynamic.detach(1n);

  using own = allocateLocalWindow(64, { dispUnit: 8 });
  is<LocalWindow[]>()([own, allocateLocalWindow(8), createLocalWindow(memory), createLocalWindow(memory, {})]);
  is<OpenedWindow>()(openWindow(own.ref));
  is<Uint8Array>()(own.local);
  own.sync();
  own.free();
  const opened: OpenedWindow = own;
  is<bigint>()(opened.ref);
  is<number>()(opened.image);
  is<Model>()(opened.model);
  is<boolean>()(opened.coherent);
  is<Section<"u8">>()(opened.on("u8", 0, 1));
  is<DerivedSection<"c128">>()(opened.on("c128", 0, 1));
  opened.lock();
  opened.lock("shared", asserts);
  opened.flush();
  opened.unlock();
  for (const part of [win.query(1), dynamic.query(1n), opened.query()]) {
    is<number[]>()([part.size, part.dispUnit]);
    is<Uint8Array | null>()(part.memory);
  }

  // @ts-expect-error there is no such mode
  win.lock(1, "read");
  // @ts-expect-error a reference is a bigint
  openWindow(1);
  // @ts-expect-error only its owner frees a window
  opened.free();
}

// Generic code sees conditional types unresolved, so it can break where all the above compiles.

export function first<T extends Type>(s: Section<T>): Scalar<T> {
  return s.at(0);
}

export function anyElement<T extends Type>(type: T, s: Section<T>, x: Scalar<T>, array: Arrays[T], source: Source<T>) {
  const a: Coarray<T> = world.allocate(type, s.shape, { fill: x });
  const local: LocalArray<T> = allocateLocal(s.type, 4);
  const parts: Section<T>[] = [a, local, a.on(0), s.section(null).transpose(), deref(type, local.ref), s.get(s)];
  parts.push(some<CoWindow>().on(0, type, 0, 1), s.getAccumulate("sum", x, s), world.sum(s), world.broadcast(s, 0));
  const arrays: Arrays[T][] = [a.local, local.local, s.get(), s.get(array), s.startGet(array).wait(), s.gather([0])];
  arrays.push(s.startGather([0], array).wait(), s.getAccumulate("keep", null), s.getAccumulate("sum", source, array));
  arrays.push(world.max(array), world.reduce(a.local, "sum"));
  s.set(0, x);
  s.put(x);
  s.put([x, x]);
  s.put(array, { notify: event });
  s.put(source);
  s.put(a);
  s.put(s.get());
  s.accumulate("sum", x);
  s.accumulate("sum", source);
  s.scatter([0], x, { op: "max" });
  s.scatter([0], array);
  s.scatter([0], s);
  const atomic: Atomic<T> = s.atomic(0);
  atomic.store(x);
  const scalars: Scalar<T>[] = [s.at(0), atomic.load(), atomic.add(x), atomic.compareExchange(x, x)];
  const laid = overlay(s, "u8", 0, 1);
  is<Section<"u8">>()(laid);
  // @ts-expect-error T may be a 64-bit integer
  s.put(1);
  return [parts, arrays, scalars];
}

export function anyItem<E extends ItemType>(s: DerivedSection<E>, x: Value<E>, bytes: Uint8Array) {
  const type: E = s.type;
  const parts: DerivedSection<E>[] = [s.section(0), s.transpose(), s.get(s), s.getAccumulate("sum", s, s)];
  parts.push(world.sum(s), world.broadcast(s, 0));
  const values: Value<E>[][] = [[s.at(0)], s.get(), s.startGet().wait(), s.getAccumulate("keep", null)];
  s.set(0, x);
  s.put([x]);
  s.put(s);
  s.put(s.get());
  s.put(bytes, { notify: event });
  s.accumulate("sum", [x]);
  s.unpack(s.pack(bytes));
  some<Section<"f64">>().put(s);
  const laid = [overlay(bytes, type, 0, s.shape), some<CoWindow>().on(0, type, 0, 1), openWindow(1n).on(type, 0, 1)];
  const lengths: number[] = [s.length, s.packedSize, ...laid.map((section) => section.length)];
  const nested: Datatype[] = [datatype.contiguous(2, type), datatype.struct({ type }), datatype.resized(type, 0, 8)];
  return [parts, values, lengths, nested];
}

export function anyRecord<E extends ComplexType | Datatype>(type: E, x: Value<E>): DerivedSection<E>[] {
  const a: DerivedCoarray<E> = world.allocate(type, 4, { fill: x });
  const local: DerivedLocalArray<E> = allocateLocal(type, 4);
  const bytes: number[] = [a.local.byteLength, local.local.byteLength];
  return [a, local, a.on(bytes[0]), deref(type, local.ref)];
}

export function inferred(a: Coarray<"i64">, z: DerivedCoarray<"c64">) {
  const firstItem = <E extends ItemType>(s: DerivedSection<E>): Value<E> => s.at(0);
  const whole = <T extends Type>(coarray: Coarray<T>): Arrays[T] => coarray.local;
  is<bigint[]>()([first(a), first(a.on(1)), first(allocateLocal("u64", 1))]);
  is<Complex[]>()([firstItem(z), firstItem(z.on(1)), firstItem(allocateLocal("c64", 1))]);
  is<BigInt64Array>()(whole(a));
  is<"c64">()(some<typeof z extends DerivedSection<infer E> ? E : never>());
}

export function eitherKind(s: Section<"f64"> | DerivedSection<"c128">, any: Section<Type>) {
  is<number>()(s.length);
  s.put(new Float64Array(2));
  is<Section<"f64"> | DerivedSection<"c128">>()(s.section(0));
  is<number | Complex>()(s.at(0));
  is<number | bigint>()(any.at(0));
  is<Type>()(any.type);
  any.put(any);
}

// Programs extend the interfaces and derive types from the classes.

export interface Halo extends Section<"f64"> {
  side: "left" | "right";
}
export interface Settings extends LaunchOptions, WindowOptions, Asserts, Complex {}
export type Getter = Pick<Section<"f64">, "get" | "shape"> & Pick<DerivedSection<"c64">, "pack">;
export type Derived = [Parameters<Team["split"]>, ReturnType<Section<"i32">["gather"]>, Coarray<"u8">["local"]];
export class ProgramError extends CoarrayError {}
