import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, isRemote, pause, range, ring, settledStats, tabulate, until } from "../kit/helpers.js";

export const { cases, test, job } = group("order");

const LARGE = 300_000;

test("a put just after allocate survives the fill of a slow target", { max: 7 }, (team) => {
  for (const slow of [0, team.size - 1]) {
    if (team.image === slow) pause(20);
    const a = team.allocate("f64", LARGE, { fill: 7 });
    a.on(ring(team).right).set(LARGE - 1, 1);
    equal(a.on(ring(team).left).at(LARGE - 2), 7, "the fill of another image");
    team.sync();
    equal(a.local.subarray(-2), [7, 1]);
    a.free();
  }
});

/** Each way for image `from` to tell image `to` something: collective, and returns [tell, hear]. */
const SIGNALS = {
  "an event": (team, from, to) => {
    const event = team.event();
    return [() => event.post(to), () => event.wait()];
  },
  "a notify": (team, from, to) => {
    const [event, flag] = [team.event(), team.allocate("u8", 1)];
    return [() => flag.on(to).put(1, { notify: event }), () => event.wait()];
  },
  "a channel": (team, from, to) => {
    const channel = team.channel();
    return [() => channel.send(to, null), () => channel.receive()];
  },
  "sync images": (team, from, to) => [() => team.sync(to), () => team.sync(from)],
  "a lock": (team, from) => {
    const lock = team.lock();
    if (team.image === from) lock.acquire(from);
    team.sync();
    return [() => lock.release(from), () => [lock.acquire(from), lock.release(from)]];
  },
  "an atomic update": (team, from) => {
    const flag = team.allocate("i32", 1).on(from).atomic(0);
    return [() => flag.add(1), () => until(() => flag.load() === 1)];
  },
  "an atomic store": (team, from, to) => {
    const flag = team.allocate("i32", 1).on(to).atomic(0);
    return [() => flag.store(1), () => until(() => flag.load() === 1)];
  },
  "a collective of another team": (team, from, to) => {
    const pair = team.split(team.image === from || team.image === to ? 0 : 1);
    return [() => pair.sum(1), () => pair.sum(1)];
  },
};

for (const [name, makeSignal] of Object.entries(SIGNALS)) {
  test(`${name} takes effect after earlier transfers to a third image`, { min: 3, max: 7 }, (team) => {
    const last = team.size - 1;
    const data = team.allocate("i32", [4, LARGE]);
    for (const [from, third, to] of [
      [0, last, 1],
      [0, 1, last],
      [last, 0, 1],
    ]) {
      const there = data.on(third);
      data.put(5);
      team.sync();
      const [tell, hear] = makeSignal(team, from, to);
      if (team.image === from) {
        const ones = new Int32Array(LARGE).fill(1);
        const pending = there.section(3).startGet();
        there.section(0).put(ones);
        there.section(1).accumulate("sum", ones);
        there.section(2).scatter([LARGE - 1], 3);
        tell();
        equal(pending.wait().at(-1), 5, "a get that was started before the signal");
      } else if (team.image === to) {
        hear();
        there.set(3, LARGE - 1, -1);
        equal(there.section([0, 3], LARGE - 1).get(), [1, 6, 3], `from ${from} through ${third} to ${to}`);
      }
      team.sync();
    }
    data.free();
  });
}

test("flush returns when earlier puts have arrived", { world: true, min: 2, max: 7 }, (team, api) => {
  const last = team.size - 1;
  const data = team.allocate("i32", LARGE);
  const flag = team.allocate("i32", 1);
  for (const [round, flush] of [
    [1, () => api.flush()],
    [2, () => api.flush(last)],
  ]) {
    if (team.image === 0) {
      data.on(last).put(new Int32Array(LARGE).fill(round));
      flush();
      Atomics.store(flag.local, 0, round); // Not a call of the runtime, so it orders nothing itself.
    } else if (team.image === 1) {
      until(() => flag.on(0).at(0) === round);
      equal(data.on(last).at(LARGE - 1), round);
    }
    team.sync();
  }
  for (const image of [-1, team.size, 0.5]) throws("INVALID_IMAGE", () => api.flush(image));
  data.free();
});

test("access to an image that never calls the runtime completes", { min: 2, max: 7 }, (team) => {
  const a = filled(team, "i32", 4, () => 0);
  const [lock, event] = [team.lock(), team.event()];
  const last = team.size - 1;
  if (team.image === last) {
    while (Atomics.load(a.local, 0) === 0);
    equal([a.local, event.count], [[1, 2, 3, 4], 1]);
  } else if (team.image === 0) {
    const there = a.on(last);
    lock.acquire(last);
    there.set(1, 2);
    there.section([2, 3]).accumulate("sum", 3);
    there.atomic(3).add(4);
    equal(there.get(), [0, 2, 3, 4]);
    lock.release(last);
    event.post(last);
    there.atomic(0).store(1);
  }
});

test("a small put is sent although its image then computes", { min: 2, max: 7 }, (team) => {
  const a = team.allocate("i32", 50);
  const last = team.size - 1;
  if (team.image === 0) for (let i = 0; i < 50; i++) a.on(last).set(i, 1);
  if (team.image === 0 || team.image === last) until(() => Atomics.load(a.local, 49) === 1);
  if (team.image === last) {
    equal(
      a.local,
      range(50, () => 1),
    );
    a.on(0).set(49, 1);
    pause(5);
  }
});

test("many small accesses to one target keep program order", (team) => {
  const a = team.allocate("i32", 8);
  const there = a.on(ring(team).right);
  const expected = new Int32Array(8);
  for (let i = 0; i < (team.size > 7 ? 300 : 5000); i++) {
    const k = (i * 5) % 8;
    if (i % 7 === 0) there.set(k, (expected[k] = i));
    else if (i % 2) there.section([k, k + 1]).accumulate("prod", 3);
    else there.scatter([k], i, { op: "sum" });
    if (i % 7 !== 0) expected[k] = i % 2 ? Math.imul(expected[k], 3) : expected[k] + i;
  }
  team.sync();
  equal(a.local, expected);
});

test("stats counts wire messages and bytes, and a column costs at most 2", { world: true }, (team, api, placement) => {
  const last = team.size - 1;
  const a = team.allocate("f64", [4096, 4]);
  if (team.image !== 0) return;
  const before = settledStats(api, a.on(last));
  a.on(last).section(null, 1).put(tabulate("f64", 4096));
  api.flush();
  const [messages, bytes] = ["messages", "wireBytes"].map((name) => api.stats()[name] - before[name]);
  if (!isRemote(api, placement, last)) equal([messages, bytes], [0, 0]);
  else ok(messages >= 1 && messages <= 2 && bytes >= 32768 && bytes < 34000, `${messages} messages, ${bytes} bytes`);
  equal(api.stats().windowCopyBytes, before.windowCopyBytes);
});

test("a put with notify is one message", { world: true, min: 2 }, (team, api, placement) => {
  const last = team.size - 1;
  const [a, event] = [team.allocate("f64", 8192), team.event()];
  for (const length of [1, 100, 8192]) {
    if (team.image === 0) {
      api.flush();
      const before = settledStats(api, a.on(last)).messages;
      a.on(last).section([0, length]).put(tabulate("f64", length), { notify: event });
      event.wait();
      equal(api.stats().messages - before, isRemote(api, placement, last) ? 1 : 0, `${length} elements`);
    } else if (team.image === last) {
      event.wait();
      equal(a.local.slice(0, length), tabulate("f64", length));
      event.post(0);
    }
  }
});

test("waiting images use no CPU", { crowd: true, node: true, world: true, min: 4 }, (team) => {
  const [event, lock, channel] = [team.event(), team.lock(), team.channel()];
  const waits = [() => team.sync(0), () => event.wait(), () => channel.receive(), () => lock.acquire(0)];
  if (team.image === 0) lock.acquire(0);
  team.sync();
  if (team.image === 0) {
    // The compiler's and collector's threads may still be busy with earlier cases.
    const share = () => {
      const before = process.cpuUsage();
      pause(150);
      const { user, system } = process.cpuUsage(before);
      return (user + system) / 150_000;
    };
    let least = 1;
    for (let tries = 0; tries < 30 && least >= 0.05; tries++) least = Math.min(least, share());
    ok(least < 0.05, `waiting took ${least} of a core`);
    lock.release(0);
    for (let image = 1; image < team.size; image++) {
      [() => team.sync(image), () => event.post(image), () => channel.send(image, 0)][image % 5]?.();
    }
  } else {
    waits[team.image % 5]?.();
    if (team.image % 5 === 3) lock.release(0);
  }
});

test(
  "an in-place collective reads after all have entered, and writes before any returns",
  { min: 2, max: 3 },
  (team, api) => {
    const last = team.size - 1;
    const views = {
      coarray: (a) => a,
      local: (a) => a.local,
      reversed: (a) => a.section([a.length - 1, -1, -1]),
      overlay: (a) => api.overlay(a.local, "f64", 0, a.length),
    };
    for (const length of [1, 2000]) {
      for (const [name, view] of Object.entries(views)) {
        const a = team.allocate("f64", length, { fill: 1 });
        const late = (value) => team.image === 0 && (pause(3), a.on(last).put(value));
        late(100);
        team.sum(view(a));
        equal(a.on(ring(team).right).at(length - 1), 100 + last, `sum of ${name}`);
        team.sync();
        late(-5);
        team.broadcast(view(a), last);
        equal(a.on(ring(team).right).at(0), -5, `broadcast of ${name}`);
        a.free();
      }
    }
  },
);
