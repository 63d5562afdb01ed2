import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, filled, MiB, pause, range, ring, tabulate, TYPES } from "../kit/helpers.js";

export const { cases, test, job } = group("messages");

test("a message is there after any ordering call that followed it", { min: 2, max: 7 }, (team) => {
  const { me, n } = ring(team);
  const [channel, event] = [team.channel(), team.event()];
  const last = n - 1;
  const orderings = [
    () => team.sync(),
    () => team.sum(1),
    // Through every image in turn.
    () => [me > 0 && event.wait(), me < last && event.post(me + 1)],
    () => (me === 0 || me === last) && team.sync(last - me),
  ];
  // The longest is more than an inbox holds.
  for (const length of [1, 100_000, 400_000]) {
    for (const order of orderings) {
      const values = new Float64Array(length).fill(length);
      if (me === 0) channel.send(last, values);
      order();
      if (me === last) equal(channel.tryReceive()?.value[length - 1], length);
      team.sync();
    }
  }
  for (const thing of [channel, event]) thing.free();
});

test("many thousands wait, in order, in several channels at once", { max: 3 }, (team) => {
  const { left, right } = ring(team);
  const channels = [team.channel(), team.channel()];
  const valueOf = (k) => (k % 100 === 0 ? "long".repeat(k % 1000) : k);
  for (let k = 0; k < 10_000; k++) channels[k % 2].send(right, valueOf(k));
  team.sync();
  for (const parity of [1, 0]) {
    let wrong = 0;
    for (let k = parity; k < 10_000; k += 2) wrong += Number(channels[parity].receive().value !== valueOf(k));
    equal([wrong, team.allGather(parity)[left]], [0, parity]);
  }
  for (const channel of channels) channel.free();
});

test("receive fills the start of an array of every type", { max: 7 }, (team) => {
  const { me, left, right } = ring(team);
  const channel = team.channel();
  for (const type of TYPES) {
    for (const length of [0, 1, 13, 300]) {
      channel.send(
        right,
        tabulate(type, length, (i) => me + i),
      );
      const into = tabulate(type, length + 2, () => 99);
      equal(channel.receive(into), { from: left, length });
      equal(
        into,
        tabulate(type, length + 2, (i) => (i < length ? left + i : 99)),
      );
    }
  }
  channel.free();
});

test("receive fills sections and long arrays, whether it or the message comes first", { min: 2, max: 7 }, (team) => {
  const channel = team.channel();
  const a = team.allocate("i32", [2, 300_001]);
  for (const length of [5, 20_000, 300_001]) {
    const values = tabulate("i32", length, (i) => i + length);
    const buffers = [new Int32Array(length), a.section(1), a.transpose().section([0, length], 0), a.transpose()];
    buffers.forEach((into, k) => {
      if (team.image === k % 2) pause(3);
      if (team.image === 0) channel.send(1, values);
      if (team.image !== 1) return;
      equal(channel.receive(into), { from: 0, length });
      equal((into.get?.() ?? into).subarray(0, length), values);
    });
  }
  for (const thing of [channel, a]) thing.free();
});

test("a message that does not fit stays for the next receive", { max: 7 }, (team) => {
  const { me, left, right } = ring(team);
  const channel = team.channel();
  const into = new Float64Array(3).fill(7);
  for (const value of [1.5, [1, 2], "text", new Float32Array(2), new Float64Array(4), new Float64Array(50_000)]) {
    if (me === 0) pause(2);
    channel.send(right, value);
    channel.send(right, Float64Array.of(7));
    for (let k = 0; k < 2; k++) throws("SHAPE_MISMATCH", () => channel.receive(into), /does not fit f64 \[3\]/);
    equal(
      [channel.receive(), channel.receive(into), into],
      [{ from: left, value }, { from: left, length: 1 }, [7, 7, 7]],
    );
  }
  for (const bad of [[0], "f64", {}, new DataView(new ArrayBuffer(8)), new Uint8ClampedArray(1)]) {
    throws("INVALID_ARGUMENT", () => channel.receive(bad));
  }
  channel.free();
});

test("receiving into an array gives credit", { min: 2, max: 3 }, (team) => {
  const channel = team.channel();
  const data = new Uint8Array(MiB);
  for (let k = 0; k < 20; k++) {
    if (team.image === 0) channel.send(1, data.fill(k));
    if (team.image === 1) equal([channel.receive(data).length, data[MiB - 1]], [MiB, k]);
  }
  channel.free();
});

job("a receive into an array hears of a failed image", { images: 2, finish: [0] }, (team, api) => {
  const channel = team.channel();
  if (team.image === 1) api.failImage();
  throws("FAILED_IMAGE", () => channel.receive(new Float64Array(1)));
});

job("a message of over 2 GiB arrives", { images: 2, slow: true }, (team) => {
  const channel = team.channel();
  const length = 2 ** 31 + 24;
  if (team.image === 0)
    channel.send(1, Object.assign(new Uint8Array(length), { 0: 1, [2 ** 31 + 1]: 2, [length - 1]: 3 }));
  if (team.image === 0) return;
  const { value } = channel.receive();
  equal([value.length, value[0], value[2 ** 31], value[2 ** 31 + 1], value[length - 1]], [length, 1, 0, 2, 3]);
});

const valueOf = (image, k) => (1000 * image + k) % 30_000;

/** Collective: makers of `length` elements that lie in different ways. Images choose differently. */
function buffersIn(team, most) {
  const a = team.allocate("i16", 2 * most + 1);
  const kinds = [
    (length) => new Int16Array(length),
    (length) => a.section([1, 1 + length]),
    (length) => a.section([0, 2 * length, 2]),
    (length) => a.local.subarray(0, length),
  ];
  const make = (kind, length, f) => {
    const buffer = kinds[kind % kinds.length](length);
    const values = tabulate("i16", length, f);
    if (buffer.put) buffer.put(values);
    else buffer.set(values);
    return buffer;
  };
  return { make, free: () => a.free() };
}

const elementsOf = (buffer) => buffer.get?.() ?? buffer;

test("allGather and allToAll fill arrays and sections, of any size and layout", { max: 7 }, (team) => {
  const { me, n } = ring(team);
  const [sources, results] = [buffersIn(team, n * 70_001), buffersIn(team, n * 70_001)];
  for (const block of [0, 1, 64, 65, 300, 9001, 70_001]) {
    for (let round = 0; round < (block > 300 ? 2 : 4); round++) {
      // In even rounds all images bring one kind.
      const kind = block + round + (round % 2) * me;
      let into = results.make(kind >> 1, n * block, () => -1);
      ok(
        team.allGather(
          sources.make(kind, block, (k) => valueOf(me, k)),
          into,
        ) === into,
      );
      equal(
        elementsOf(into),
        tabulate("i16", n * block, (k) => valueOf(Math.floor(k / block), k % block)),
      );
      into = results.make(kind + 1, n * block, () => -1);
      ok(
        team.allToAll(
          sources.make(kind, n * block, (k) => valueOf(me, k)),
          into,
        ) === into,
      );
      equal(
        elementsOf(into),
        tabulate("i16", n * block, (k) => valueOf(Math.floor(k / block), me * block + (k % block))),
      );
    }
  }
  for (const thing of [sources, results]) thing.free();
});

test("their source may overlap their result, or have another type", { max: 7 }, (team) => {
  const { me, n } = ring(team);
  for (const block of [2, 40_000]) {
    const a = filled(team, "i32", n * block, (k) => valueOf(me, k));
    for (const data of [a.local.slice(), a.local]) {
      const transposed = (k) => valueOf(Math.floor(k / block), me * block + (k % block));
      equal(team.allToAll(data, data), tabulate("i32", n * block, transposed));
      data.fill(me);
      const own = data.subarray(me * block, (me + 1) * block);
      equal(
        team.allGather(own, data),
        tabulate("i32", n * block, (k) => Math.floor(k / block)),
      );
    }
    const halves = new ARRAYS[me % 2 ? "f32" : "f64"](block).fill(me + 0.5);
    equal(
      team.allGather(halves, a).get(),
      tabulate("i32", n * block, (k) => Math.floor(k / block)),
    );
    a.free();
  }
});

test("they read sections after all have entered, and write them before any returns", { max: 7 }, (team) => {
  const { me, n, left, right } = ring(team);
  for (const block of [1, 2000]) {
    const [source, into] = [team.allocate("i32", n * block), team.allocate("i32", n * block)];
    for (const [round, collect] of [
      () => team.allToAll(source, into),
      () => team.allGather(source.section([0, block]), into),
    ].entries()) {
      if (me === 0) pause(3);
      source.on(right).put(10 * round + me);
      collect();
      equal(
        into.on(left).get(),
        tabulate("i32", n * block, (k) => 10 * round + ((Math.floor(k / block) + n - 1) % n)),
      );
      team.sync();
    }
    for (const thing of [source, into]) thing.free();
  }
});

test("they refuse what does not fit, and change nothing", (team) => {
  const { me, n } = ring(team);
  const into = new Int32Array(2 * n).fill(5);
  throws("SHAPE_MISMATCH", () => team.allGather(new Int32Array(3), into));
  throws("SHAPE_MISMATCH", () => team.allToAll(new Int32Array(n), into));
  throws("INVALID_ARGUMENT", () => team.allGather([1, 2], into));
  throws("INVALID_ARGUMENT", () => team.allGather(new BigInt64Array(2), into));
  throws("INVALID_ARGUMENT", () => team.allToAll(into, range(2 * n)));
  if (n > 1) {
    throws("SHAPE_MISMATCH", () => team.allToAll(new Int32Array(n + 1), new Int32Array(n + 1)), /equal blocks/);
    const short = me === 0 ? into.subarray(0, n) : into;
    throws("COLLECTIVE_MISMATCH", () => team.allToAll(short.slice(), short), /i32 \[1\].*i32 \[2\]/);
    throws("COLLECTIVE_MISMATCH", () => (me === 0 ? team.allGather(1) : team.allGather(new Int32Array(2), into)));
  }
  equal(into, new Int32Array(2 * n).fill(5));
});
