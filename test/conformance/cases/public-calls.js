// What holds for every public call, on every kind of object.

import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, range, ring } from "../kit/helpers.js";

export const { cases, test } = group("public calls");

/** Objects, each with its methods and the arguments that come before a call's options, or would. */
function everyCall(team, api) {
  const { datatype } = api;
  const pair = datatype.struct({ x: "f64", y: "i32" });
  const [a, big, records] = ["i32", "i64", pair].map((type) => team.allocate(type, 2));
  const [u, own] = [team.distribute("f64", 2), api.allocateLocal("i32", 2)];
  const [event, lock, channel, mailbox] = [team.event(), team.lock(), team.channel(), team.mailbox(() => {})];
  const [win, dynamic, local] = [team.allocateWindow(8), team.dynamicWindow(), api.allocateLocalWindow(8)];
  const ref = dynamic.attach(new Uint8Array(8));
  const [none, nothing] = [undefined, () => {}];
  const transfers = { get: [none], gather: [[0], none], put: [1], accumulate: ["sum", 1], scatter: [[0], 1] };
  const section = { ...transfers, startGet: [none], startGather: [[0], none], getAccumulate: ["sum", 1, none] };
  const subscripts = { at: [0], set: [0, 1], section: [0] };
  const epochs = { fence: [], post: [[]], start: [[]], complete: [], wait: [], test: [], lock: [0, none], unlock: [0] };
  const window = { ...epochs, lockAll: [], unlockAll: [], flush: [0], sync: [], free: [] };
  const atomic = {
    load: [],
    store: [1],
    add: [1],
    and: [1],
    or: [1],
    xor: [1],
    exchange: [1],
    compareExchange: [0, 1],
  };
  const collectives = { sync: [none], sum: [1], min: [1], max: [1], reduce: [1, "sum"], scan: [1, "sum"] };
  const makers = { allocate: ["f64", 1], distribute: ["f64", 1], event: [], lock: [], channel: [], split: [0] };
  const objects = [
    [a, { ...section, ...subscripts, transpose: [], atomic: [0], on: [0, none], cosubscripts: [0], free: [] }],
    [a, { imageIndex: [[0]], assign: [() => 1] }],
    [big.on(0), subscripts],
    [records.on(0), { ...subscripts, field: ["x"], pack: [none], unpack: [new Uint8Array(24)] }],
    [own, { free: [] }],
    [a.atomic(0), atomic],
    [u, { ...transfers, ...subscripts, bounds: [0], owner: [0], own: [], generate: [() => 1], exchange: [], free: [] }],
    [team, { ...collectives, ...makers, broadcast: [1, 0], allGather: [1], allToAll: [range(team.size)] }],
    [
      team,
      { critical: [nothing], run: [nothing], status: [0], failedImages: [], stoppedImages: [], stopRequested: [] },
    ],
    [team, { mailbox: [nothing], allocateWindow: [8], createWindow: [new Uint8Array(8)], dynamicWindow: [], free: [] }],
    [event, { post: [0], wait: [1], free: [] }],
    [lock, { acquire: [0], tryAcquire: [0], release: [0], free: [] }],
    [channel, { send: [0, 1], receive: [], tryReceive: [], free: [] }],
    [mailbox, { send: [0, 1], drain: [], free: [] }],
    [win, { ...window, query: [0], coherentWith: [0], on: [0, "u8", 0, 1] }],
    [
      dynamic,
      { ...window, attach: [own.local], detach: [ref], query: [ref], coherentWith: [ref], on: [ref, "u8", 0, 1] },
    ],
    [local, { query: [], on: ["u8", 0, 1], lock: [none], unlock: [], flush: [], sync: [], free: [] }],
  ];
  const functions = [
    [a.startGet(), { test: [], wait: [] }],
    [api, { block: [4, 2, 0], flush: [0], stats: [], takeInput: [], stop: [], failImage: [], errorStop: [1] }],
    [api, { allocateLocal: ["f64", 1], deref: ["i32", own.ref], overlay: [own, "u8", 0, 1], openWindow: [local.ref] }],
    [api, { allocateLocalWindow: [8], createLocalWindow: [own.local], fold: ["sum", (x) => x, own] }],
    [datatype, { contiguous: [1, "u8"], vector: [1, 1, 1, "u8"], indexed: [1, [0], "u8"], struct: [{ x: "u8" }] }],
    [datatype, { subarray: [1, 1, 0, "u8"], resized: ["u8", 0, 1] }],
  ];
  const flatten = (list) => list.flatMap(([object, calls]) => Object.entries(calls).map((call) => [object, ...call]));
  const check = () => {
    equal([a.local, own.local, u.get(), event.count], [[0, 0], [0, 0], [0, 0], 0], "after the refused calls");
    for (const made of [local, own, dynamic, win, mailbox, channel, lock, event, u, records, big, a]) made.free();
  };
  return { methods: flatten(objects), functions: flatten(functions), check };
}

test("options that a call does not take are refused", { max: 3 }, (team, api) => {
  const { methods, functions, check } = everyCall(team, api);
  const strays = [{ stray: 1 }, Object.assign(Object.create(null), { stray: 1 }), Object.create({ stray: 1 }), "sum"];
  for (const [object, name, values] of [...methods, ...functions]) {
    // These take any number of indices, and count the options among them.
    const codes = ["at", "set", "section", "atomic", "owner", "own"].includes(name) ? ["SHAPE_MISMATCH"] : [];
    for (const stray of strays) {
      const call = Object.assign(() => object[name](...values, stray), { toString: () => name });
      throws(["INVALID_ARGUMENT", ...codes], call);
    }
  }
  check();
});

test("a method may be a callback, whose index and array are no options", (team) => {
  const event = team.event();
  [team.image].forEach(event.post, event);
  event.wait(1, {});
  event.free();
});

test("a method that is called without its object says so", { max: 3 }, (team, api) => {
  const { methods, check } = everyCall(team, api);
  for (const [object, name, values] of methods) {
    for (const other of [undefined, {}, api.datatype.contiguous(1, "u8")]) {
      throws("INVALID_ARGUMENT", () => object[name].apply(other, values), new RegExp(`${name}: .*without its object`));
    }
  }
  check();
});

test("an array whose buffer has been transferred, or has shrunk, is refused", { max: 3 }, (team, api) => {
  const transferred = (View = Float64Array) => {
    const view = new View(new ArrayBuffer(16));
    structuredClone(view.buffer, { transfer: [view.buffer] });
    return view;
  };
  const shrunk = (View = Float64Array) => {
    const view = new View(new ArrayBuffer(16, { maxByteLength: 16 }), 0, 2);
    view.buffer.resize(0);
    return view;
  };
  const [a, u, channel] = [team.allocate("f64", 2, { fill: 1 }), team.distribute("f64", 2), team.channel()];
  const calls = [
    (gone) => a.put(gone()),
    (gone) => a.get(gone()),
    (gone) => a.scatter(gone(Int32Array), 2),
    (gone) => u.gather(gone(Int32Array)),
    (gone) => team.reduce(gone(), (x) => x),
    (gone) => a.unpack(gone(Uint8Array)),
    (gone) => api.overlay(gone(DataView), "u8", 0, 1),
    (gone) => api.createLocalWindow(gone()),
    (gone) => team.createWindow(gone(DataView)),
    (gone) => channel.send(0, gone()),
    (gone) => channel.send(0, { inside: gone() }),
    (gone) => team.allGather(gone()),
  ];
  for (const call of calls) {
    for (const gone of [transferred, shrunk]) {
      throws(
        ["USE_AFTER_FREE", "SHAPE_MISMATCH", "INVALID_ARGUMENT"],
        Object.assign(() => call(gone), { toString: () => String(call) }),
      );
    }
  }
  equal(a.local, [1, 1]);
  for (const made of [channel, u, a]) made.free();
});

const shown = (handle) => handle[Symbol.for("nodejs.util.inspect.custom")]();

test("an array shows its type, its shape and some values", (team, api) => {
  const { me, right } = ring(team);
  const a = filled(team, "i32", [5, 4], (i) => i, { name: "a" });
  const pair = api.datatype.struct({ id: "u64", at: api.datatype.contiguous(2, "f32") });
  const records = team.allocate(pair, 5, { fill: { id: 7n, at: [1, 2] }, name: "r" });
  const [win, u] = [team.allocateWindow(8), team.distribute("f64", 2, { fill: 5 })];
  equal(shown(a.on(right).section(null, 1)), `<a[${right}]: i32 [5] = 1, 5, 9, 13, 17>`);
  equal(shown(a), `<a[${me}]: i32 [5, 4] = ${range(16).join(", ")}, ... 4 more>`);
  equal(shown(a.section([0, 0])), `<a[${me}]: i32 [0, 4]>`);
  const record = "{ id: 7n, at: [1, 2] }, ";
  equal(shown(records), `<r[${me}]: struct { id: u64, at: [2] of f32 } [5] = ${record.repeat(4)}... 1 more>`);
  equal(shown(win.on(0, "u8", 0, 2)), "<window[0]: u8 [2], not read: NO_EPOCH>");
  ok(/^<.*: f64 \[2\] = 5, 5>$/.test(shown(u)), shown(u));
  equal(shown(win), "<window: unified, 8 bytes here>");
  for (const made of [u, win, records, a]) made.free();
  ok(shown(a).endsWith("not read: USE_AFTER_FREE>"));
});
