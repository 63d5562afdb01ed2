// What the images of cluster.js do.

import assert from "node:assert/strict";
import { parentPort, workerData } from "node:worker_threads";
import { Stat } from "../../transport/shm/control.ts";
import { Endpoint } from "../../transport/shm/endpoint.ts";
import { Matcher } from "../../host/p2p/matcher.ts";
import { Layout } from "../../transport/copy/layout.ts";
import { LocalBuffer } from "../../transport/copy/local-buffer.ts";
import { AtomicOp, isInteger, OpCode, SIZE, TypeCode } from "../../transport/memory/types.ts";
import { connectInNode } from "../../transport/net/progress/node-inline.ts";
import { pick, randomLayout, seeded } from "../transport/mover-model.js";

const { U8, I32, I64, F64, C128 } = TypeCode;
const MiB = 2 ** 20;
const ROOM = 2 * MiB;
export const HEAP_BYTES = 96 * MiB;
/** Slots. Each image has a region at every other (OWN + its number), and a MIRROR of those in its own memory. */
export const [COMMON, PRIVATE, CLOSED, HUGE, OWN, MIRROR] = [2, 3, 4, 5, 6, 14];

export function openRegions(process, image) {
  const { base } = process.slot(image);
  const segments = process.segments(image);
  for (let slot = COMMON; slot < MIRROR + 8; slot++) {
    if (slot === HUGE) segments.open(slot, 1, base + 48 * MiB, 48 * MiB, false);
    else segments.open(slot, 1, base + slot * ROOM, ROOM, slot === PRIVATE);
  }
  segments.close(CLOSED);
}

let self, matcher;
const at = (image, slot) => self.segment(image, slot, 1);
const whole = (type, bytes) => Layout.contiguous(type, 0, bytes / SIZE[type]);
const scalar = (value) => LocalBuffer.whole(Float64Array.of(value), F64);
const counts = () => [Stat.Messages, Stat.WireBytes].map((stat) => self.control.stat(self.image, stat));

function read(segment, bytes) {
  const into = Buffer.alloc(bytes);
  segment.get(whole(U8, bytes), 0, LocalBuffer.whole(into, U8));
  return into;
}

function attempt(action) {
  try {
    action();
    return "done";
  } catch (error) {
    if (error.fault === undefined) throw error;
    return `fault ${error.fault} at ${error.image}`;
  }
}

function send(to, context, bytes) {
  self.send(to, { context, from: self.image, tag: 7, epoch: 9, total: bytes.length }, bytes, false);
}

function receive(context, from) {
  let message;
  self.waiter.until(
    () => (message = matcher.find(context, from, 7)) !== undefined,
    () => "for a message",
  );
  const bytes = message.source.bytes.slice(message.at, message.at + message.total);
  matcher.remove(message);
  return bytes;
}

/** Does one random operation at `remote` and the same at `mirror`. Returns a check, for after a flush. */
function randomStep(random, noise, remote, mirror) {
  const type = random(12);
  const count = 1 + random(pick(random, [1, 1, 4, 4, 50, 50, 50, 3000, 3000, 400_000 / SIZE[type]]));
  const layout = randomLayout(random, type, count, ROOM);
  const first = random(layout.length - count + 1);
  const narrow = type < I64;
  const localType = narrow && random(3) === 0 ? random(I64) : type;
  const stride = pick(random, [1, 1, 1, 2, 0]) * SIZE[localType];
  const source = LocalBuffer.inArray(noise, Layout.row(localType, random(64), count, stride));
  const op = isInteger(type) ? random(OpCode.Keep + 1) : OpCode.Replace;
  const offset = 8 * random(16);
  const [verb, operand] = [random(7), BigInt(random(4))];
  const act = pick(random, [
    (segment) => segment.put(layout, first, source),
    (segment) => segment.put(layout, first, source),
    (segment, into) => segment.get(layout, first, into),
    (segment, into) => segment.startGet(layout, first, into),
    (segment) => segment.accumulate(op, layout, first, source, null),
    (segment, into) => segment.accumulate(op, layout, first, source, into),
    (segment) => segment.atomic(verb, I64, offset, operand, 1n),
    (segment) => segment.signal(offset),
  ]);
  const [got, expected] = [remote, mirror].map((segment) => {
    const into = Buffer.alloc(count * SIZE[localType]);
    return { into, result: act(segment, LocalBuffer.whole(into, localType)) };
  });
  return () => got.into.equals(expected.into) && (got.result?.test?.() ?? got.result === expected.result);
}

const scenarios = {
  random(seed, steps, targets) {
    const random = seeded(seed);
    const noise = new Uint8Array(Uint32Array.from({ length: MiB / 4 }, () => random(2 ** 32) & 0xbfbfbfbf).buffer);
    const places = targets.map((target) => [at(target, OWN + self.image), at(self.image, MIRROR + target)]);
    for (let step = 0; step < steps;) {
      const checks = Array.from({ length: 1 + random(12) }, () => randomStep(random, noise, ...pick(random, places)));
      self.quiet(-1);
      checks.forEach((check, k) => assert.ok(check(), `seed ${seed}, step ${step + k}`));
      step += checks.length;
    }
    return places.every(([remote, mirror]) => read(remote, ROOM).equals(read(mirror, ROOM)));
  },

  /** Returns the values that its atomic additions found. */
  contend(target, rounds) {
    const segment = at(target, COMMON);
    const ones = LocalBuffer.whole(new Int32Array(512).fill(1), I32);
    const seen = [];
    for (let round = 0; round < rounds; round++) {
      segment.accumulate(OpCode.Sum, Layout.contiguous(I32, 4, 512), 0, ones, null);
      seen.push(segment.atomic(AtomicOp.Add, I32, 0, 1, 0));
      segment.atomic(AtomicOp.Add, I32, 4, 1, 0);
    }
    self.quiet(-1);
    return seen;
  },

  swapMessages(peer, lengths) {
    const message = (from, length) => Buffer.alloc(length, `from ${from}, ${length} long`);
    for (const length of lengths) send(peer, 2 ** 50, message(self.image, length));
    const right = lengths.every((length) => message(peer, length).equals(receive(2 ** 50, peer)));
    self.drain();
    return right;
  },

  /** Long contiguous transfers, from and to both the heap and an array, at any alignment. */
  bulk(seed, target) {
    const random = seeded(seed);
    const remote = at(target, HUGE);
    const noise = new Uint8Array(Uint32Array.from({ length: ROOM / 4 }, () => random(2 ** 32)).buffer);
    const heap = new Uint8Array(self.memory.buffer, at(self.image, HUGE).address + 2 * ROOM, ROOM);
    return [U8, I32, F64, C128].every((type) =>
      [heap, new Uint8Array(ROOM)].every((own) => {
        const count = (200_000 + 16 * random(60_000)) / SIZE[type] + random(3);
        const [there, from, to] = [0, 1, 2].map(() => Layout.contiguous(type, random(64) << random(4), count));
        const local = (layout) =>
          own === heap ? LocalBuffer.inMemory(self.memory, heap.byteOffset, layout) : LocalBuffer.inArray(own, layout);
        own.set(noise);
        remote.put(there, 0, local(from));
        own.fill(0);
        remote.get(there, 0, local(to));
        const expected = Buffer.alloc(ROOM);
        expected.set(noise.subarray(from.low, from.high), to.low);
        return expected.equals(own);
      }),
    );
  },

  /** More replies than the sockets hold. */
  drink: (target) => read(at(target, HUGE), 24 * MiB).equals(Buffer.alloc(24 * MiB, target + 1)),

  /** Does a scenario, and then waits, and so serves, until these images have done theirs. */
  together(peers, scenario, ...args) {
    const result = scenarios[scenario]?.(...args);
    for (const peer of peers) send(peer, 2, new Uint8Array(0));
    for (const peer of peers) receive(2, peer);
    return result;
  },

  listen: (from) => receive(2, from).length,

  /** Messages and bytes for a put with its signal, and for a run of small puts or accumulates with its flush. */
  smallCosts(target) {
    const segment = at(target, COMMON);
    const cost = (action) => {
      const before = counts();
      action();
      return counts().map((count, k) => count - before[k]);
    };
    const run = (store) => () => {
      for (let k = 0; k < 500; k++) store(8 * (2 + ((k * 7) % 500)), k);
      self.quiet(target);
    };
    read(segment, 1);
    return {
      notified: cost(() => {
        self.hold();
        segment.putScalar(F64, 8, 1);
        // Time enough for the progress thread to send the put alone.
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
        segment.signal(0);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
      }),
      puts: cost(run((offset, k) => segment.putScalar(F64, offset, k))),
      sums: cost(
        run((offset, k) => segment.accumulate(OpCode.Sum, Layout.contiguous(F64, offset, 1), 0, scalar(k), null)),
      ),
    };
  },

  /** Messages and bytes for each of some transfers, with its flush. */
  costs(target) {
    const segment = at(target, COMMON);
    const data = LocalBuffer.whole(new Float64Array(4096), F64);
    const column = Layout.row(F64, 0, 4096, 256);
    const transfers = {
      column: () => segment.put(column, 0, data),
      indexed: () =>
        segment.put(
          Layout.indexed(
            F64,
            0,
            Uint32Array.from({ length: 4096 }, (_, k) => k * 24),
            0,
            4096 * 24,
          ),
          0,
          data,
        ),
      get: () => segment.get(column, 0, data),
      fill: () =>
        segment.put(whole(F64, ROOM), 0, LocalBuffer.inArray(Float64Array.of(1), Layout.row(F64, 0, ROOM / 8, 0))),
    };
    read(segment, 1);
    return Object.fromEntries(
      Object.entries(transfers).map(([name, transfer]) => {
        const before = counts();
        transfer();
        self.quiet(target);
        return [name, counts().map((count, k) => count - before[k])];
      }),
    );
  },

  burst(target, count) {
    for (let k = 0; k < count; k++) at(target, COMMON).put(whole(F64, ROOM), k, scalar(k + 1));
    return counts()[0];
  },

  flush: (target) => [attempt(() => self.quiet(target)), counts()[0]],
  get: (target) => attempt(() => read(at(target, COMMON), 8)),

  /** Returns to its event loop, which tells the runtime as little as a long computation does. */
  putAndLeave(target, value, warmUp) {
    for (let k = 0; k < warmUp; k++) read(at(target, COMMON), 8);
    at(target, COMMON).put(whole(F64, 8), 0, scalar(value));
  },

  faults(target, slot) {
    const segment = at(target, slot);
    const one = whole(F64, 8);
    return [
      () => segment.put(one, 0, scalar(1)),
      () => read(at(target, COMMON), 8),
      () => self.quiet(target),
      () => self.quiet(target),
      () => segment.accumulate(OpCode.Sum, one, 0, scalar(1), null),
      () => self.quiet(-1),
      () => read(segment, MiB),
      () => segment.startGet(one, 0, scalar(0)).wait(),
      () => segment.atomic(AtomicOp.Add, I32, 0, 1, 0),
      () => segment.lock(0, 0, self.image),
      () => (segment.signal(0), self.quiet(target)),
    ].map(attempt);
  },

  overrun(target) {
    const segment = at(target, COMMON);
    const last = Layout.contiguous(F64, ROOM - 4, 1);
    const zeros = LocalBuffer.inArray(Float64Array.of(0), Layout.row(F64, 0, (32 * MiB) / 8, 0));
    const deferred = [
      () => segment.put(last, 0, scalar(1)),
      () => segment.putScalar(F64, ROOM, 1),
      () => segment.accumulate(OpCode.Sum, last, 0, scalar(1), null),
      // The image waits for so long a fill, which must not use the fault up.
      () => segment.put(whole(F64, 32 * MiB), 0, zeros),
    ].map((action) => [action, () => self.quiet(target)].map(attempt));
    const atOnce = [
      () => segment.get(last, 0, scalar(0)),
      () => segment.accumulate(OpCode.Sum, last, 0, scalar(1), scalar(0)),
      () => segment.atomic(AtomicOp.Add, I32, ROOM, 1, 0),
      () => segment.atomic(AtomicOp.Add, I32, 2, 1, 0),
      () => segment.lock(ROOM - 4, 0, self.image),
      () => segment.putScalar(F64, 2 ** 32, 1),
      () => segment.put(Layout.contiguous(F64, -(2 ** 32), 1), 0, scalar(1)),
      () => {
        // A lock whose state names an image that does not exist.
        const garbage = at(target, HUGE);
        garbage.put(whole(I32, 28), 0, LocalBuffer.whole(Int32Array.of(0, 0, 0, 0, 0, 0, 99), I32));
        garbage.lock(0, 0, self.image);
      },
    ].map(attempt);
    return { deferred, atOnce, afterwards: attempt(() => (read(segment, 8), self.quiet(target))) };
  },

  loseArrays(target) {
    const start = (array, slot = COMMON) =>
      at(target, slot).startGet(whole(F64, MiB), 0, LocalBuffer.whole(array, F64));
    const moved = new Float64Array(MiB / 8);
    const shrunk = new Float64Array(new ArrayBuffer(MiB, { maxByteLength: MiB }));
    const kept = new Float64Array(MiB / 8);
    const requests = [start(moved), start(shrunk), start(kept, CLOSED), start(kept)];
    structuredClone(moved.buffer, { transfer: [moved.buffer] });
    shrunk.buffer.resize(8);
    self.awaitGets();
    const landed = kept.every((value) => value === 7);
    const waits = requests.map((request) => () => request.wait());
    return { landed, outcomes: [...waits, () => self.quiet(-1)].map(attempt) };
  },

  /** Cells of image 1 flip between 0 and -1, by puts or under gets of image 0. Returns how often it saw another value. */
  flicker(way, milliseconds) {
    const all = whole(I64, 64 * 8);
    const segment = at(1, COMMON);
    const cells = new BigInt64Array(self.memory.buffer, at(self.image, COMMON).address, all.length);
    const own = LocalBuffer.whole(cells, I64);
    let torn = 0;
    for (let value = 0n, end = performance.now() + milliseconds; performance.now() < end; value = ~value) {
      if (self.image === 1 && way === "get") for (let k = 0; k < all.length; k++) Atomics.store(cells, k, value);
      else if (way === "get") segment.get(all, 0, own);
      else if (self.image === 0 && way === "block") segment.put(all, 0, (cells.fill(value), own));
      else if (self.image === 0) for (let k = 0; k < all.length; k++) segment.putScalar(I64, 8 * k, value);
      for (let k = 0; k < all.length; k++) if (![0n, -1n].includes(Atomics.load(cells, k))) torn++;
    }
    self.quiet(-1);
    return torn;
  },

  /** A started get, longer than the window, must see none of a later put. */
  getThenPut(target) {
    const segment = at(target, HUGE);
    const all = whole(U8, 48 * MiB);
    const fill = (value) =>
      segment.put(all, 0, LocalBuffer.inArray(Uint8Array.of(value), Layout.row(U8, 0, all.length, 0)));
    const into = Buffer.alloc(all.length);
    fill(1);
    const request = segment.startGet(all, 0, LocalBuffer.whole(into, U8));
    fill(2);
    while (!request.test());
    return into.equals(Buffer.alloc(all.length, 1)) && read(segment, MiB).equals(Buffer.alloc(MiB, 2));
  },

  stream(target, mebibytes) {
    const data = new Uint8Array(MiB);
    for (let k = 0; k < mebibytes; k++)
      at(target, HUGE).put(whole(U8, 48 * MiB), (k % 48) * MiB, LocalBuffer.whole(data.fill(k), U8));
    return attempt(() => self.quiet(target));
  },
};

export function serve() {
  const { share, wire, image, spin, bare } = workerData;
  const onFault = (fault, image) => {
    throw Object.assign(new Error(`fault ${fault}`), { fault, image });
  };
  self = new Endpoint(share, image, spin, { beforeSleep() {}, inspected() {} }, onFault, (endpoint) =>
    connectInNode(endpoint, wire, bare ? null : undefined),
  );
  matcher = new Matcher(self);
  parentPort.on("message", ({ scenario, args }) => parentPort.postMessage(scenarios[scenario](...args)));
}
