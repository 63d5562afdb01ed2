import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, MiB, pause, range, ring, total } from "../kit/helpers.js";

export const { cases, test, job } = group("teams");

const sameParity = (team) => range(team.size).filter((image) => image % 2 === team.image % 2);

test("split numbers the images of a colour by key, then by their number here", (team) => {
  const { me, n } = ring(team);
  const keys = [undefined, (image) => n - image, () => 7, (image) => -(image % 3), (image) => 2 ** 31 - 1 - image];
  for (const key of keys) {
    const sub = team.split(me % 2 ? 2 ** 31 - 1 : 0, key && { key: key(me) });
    const members = sameParity(team).sort((a, b) => (key ? key(a) - key(b) : 0));
    equal([sub.size, sub.image, sub.allGather(me)], [members.length, members.indexOf(me), members], String(key));
    sub.free();
  }
  const alone = team.split(me);
  equal([alone.size, alone.image, alone.sum(5)], [1, 0, 5]);
  for (const color of [0.5, NaN, "red", undefined]) throws("INVALID_ARGUMENT", () => team.split(color));
  throws("INVALID_ARGUMENT", () => team.split(0, { key: NaN }));
});

test("an outer coarray is addressed through a team", (team) => {
  const a = filled(team, "i32", 1, (_, image) => image);
  const sub = team.split(team.image % 2);
  const members = sameParity(team);
  sub.run(() => {
    for (const image of new Set([0, 1 % sub.size, sub.size - 1])) equal(a.on(image, sub).at(0), members[image]);
    equal(a.on(team.size - 1).at(0), team.size - 1, "by default, in the allocating team");
    throws("INVALID_IMAGE", () => a.on(sub.size, sub));
  });
});

test("a team's coarray is out of reach on images outside the team", { min: 2 }, (team) => {
  const sub = team.split(team.image % 2);
  const inner = filled(sub, "i32", 1, () => team.image);
  equal(inner.on(team.image, team).at(0), team.image);
  throws(["INVALID_IMAGE", "INVALID_ARGUMENT"], () => inner.on(1 - (team.image % 2), team));
  inner.free();
});

test("run syncs before and after, passes the team, and returns the body's value", (team) => {
  const sub = team.split(0, { key: -team.image });
  const { left, right } = ring(team);
  const a = team.allocate("i32", 2);
  pause(team.image === 0 ? 10 : 0);
  a.on(right).set(0, 1);
  const result = sub.run((inner) => {
    ok(inner === sub, "the body gets the team");
    equal(a.local[0], 1);
    pause(team.image === 0 ? 10 : 0);
    a.on(left).set(1, 2);
    return "value";
  });
  equal([result, a.local], ["value", [1, 2]]);
});

test("only one subteam enters run", (team) => {
  const sub = team.split(team.image % 2);
  if (team.image % 2 === 0)
    equal(
      sub.run(() => sub.sum(sub.allocate("i32", 1, { fill: 1 })).at(0)),
      sub.size,
    );
});

test("run frees what the team allocated in it, and nothing else", (team, api) => {
  const sub = team.split(team.image % 2);
  const before = sub.allocate("i32", 1, { fill: 3 });
  const [a, event, lock, channel, local] = sub.run(() => {
    sub.allocate("u8", 100).free();
    return [sub.allocate("f64", 10), sub.event(), sub.lock(), sub.channel(), api.allocateLocal("i32", 1)];
  });
  for (const use of [() => a.get(), () => event.post(0), () => lock.acquire(0), () => channel.send(0, 1)]) {
    throws("USE_AFTER_FREE", use);
  }
  equal([before.on(0).at(0), local.at(0)], [3, 0]);
  local.free();
});

test("what a run held when its body threw comes back at the team's next allocation", (team) => {
  const offsets = [0, 1, 2].map(() => {
    let a;
    throws("OUT_OF_BOUNDS", () => team.run(() => (a = team.allocate("u8", 4096)).at(4096)));
    return a.offset;
  });
  const after = team.allocate("u8", 4096);
  equal(offsets, [after.offset, after.offset, after.offset]);
  after.free();
});

test("run is left when its body throws, and refuses a promise", (team) => {
  const sub = team.split(team.image % 2);
  let a;
  throws("OUT_OF_BOUNDS", () => sub.run(() => (a = sub.allocate("f64", 1)).at(1)));
  throws("USE_AFTER_FREE", () => a.get());
  throws("INVALID_ARGUMENT", () => sub.run(async () => 1));
  throws("INVALID_ARGUMENT", () => sub.reduce(1, async (a, b) => a + b));
  throws("INVALID_ARGUMENT", () => sub.run());
  equal(
    sub.run(() => sub.sum(1)),
    sub.size,
  );
});

test("siblings allocate different sizes, and the parent then agrees on an offset", (team) => {
  const odd = team.image % 2;
  const sub = team.split(odd);
  sub.run(() => range(1 + 2 * odd, (i) => sub.allocate("f64", 1000 * (i + 1) + odd)));
  const kept = range(2 - odd, (i) => sub.allocate("u8", 5000 + 7000 * odd + i, { fill: 9 }));
  const a = team.allocate("u8", 3000, { fill: 1 });
  equal(
    team.allGather(a.offset),
    range(team.size, () => a.offset),
  );
  a.on(ring(team).right).put(2);
  team.sync();
  ok(
    kept.every((array) => array.local.every((value) => value === 9)),
    "the siblings' coarrays are untouched",
  );
  equal(a.local, new Uint8Array(3000).fill(2));
});

test("siblings communicate at the same time, each in its own numbers", (team) => {
  const odd = team.image % 2;
  const members = sameParity(team).reverse();
  team.split(odd, { key: -team.image }).run((sub) => {
    const { left, right } = ring(sub);
    const [a, event, lock, channel] = [sub.allocate("i32", 2 + odd), sub.event(), sub.lock(), sub.channel()];
    const rounds = team.size > 7 ? 1 + odd : 10 + 7 * odd;
    for (let round = 0; round < rounds; round++) {
      a.on(right)
        .section([0, 1])
        .put(team.image + round, { notify: event });
      event.wait();
      equal(a.local[0], members[left] + round);
      channel.send(right, team.image);
      equal(channel.receive(), { from: left, value: members[left] });
      lock.acquire(0);
      a.on(0).set(1, a.on(0).at(1) + 1);
      lock.release(0);
      sub.sync([...new Set([left, right])]);
      equal(odd ? sub.sum(team.image) : total(sub.allGather(team.image)), total(members));
    }
    equal(a.on(0).at(1), rounds * sub.size);
  });
});

test("an outer event notifies the image that a team's section lies on", (team) => {
  const event = team.event();
  const sub = team.split(team.image % 2, { key: -team.image });
  const a = sub.allocate("i32", 1);
  a.on(ring(sub).right).put(sub.image, { notify: event });
  event.wait();
  equal(a.local[0], ring(sub).left);
});

test("teams nest down to one image", { crowd: true }, (team) => {
  const outer = filled(team, "i32", 1, (_, image) => image);
  const descend = (current, members) => {
    const a = current.allocate("i32", members.length, { fill: members.length });
    equal([current.allGather(team.image), outer.on(0, current).at(0)], [members, members[0]]);
    if (current.size > 1) {
      const half = current.split(current.image % 2);
      half.run(() =>
        descend(
          half,
          members.filter((_, i) => i % 2 === current.image % 2),
        ),
      );
      half.free();
    }
    equal(a.on(0).at(0), members.length);
  };
  team.run(() => descend(team, range(team.size)));
});

test("row and column teams overlap, and are used in turn", (team) => {
  const { me, n } = ring(team);
  const [row, column] = [team.split(Math.floor(me / 3)), team.split(me % 3)];
  const [a, b] = [row.allocate("i32", 100, { fill: 1 }), column.allocate("i32", 50, { fill: 2 })];
  for (let step = 0; step < 5; step++) {
    equal(
      row.sum(me + step),
      total(
        range(n)
          .filter((i) => Math.floor(i / 3) === Math.floor(me / 3))
          .map((i) => i + step),
      ),
    );
    equal(
      column.max(me),
      range(n).findLast((i) => i % 3 === me % 3),
    );
  }
  equal([total(a.on(0).get()), total(b.on(0).get())], [100, 100]);
});

test("a freed team throws, and the world cannot be freed", { world: true }, (team) => {
  const sub = team.split(0);
  const a = team.allocate("i32", 1);
  sub.free();
  const uses = [
    () => sub.sync(),
    () => sub.sync([0]),
    () => sub.sum(1),
    () => sub.allocate("u8", 1),
    () => sub.split(0),
    () => sub.run(() => 1),
    () => sub.critical(() => 1),
    () => sub.free(),
    () => a.on(0, sub),
  ];
  for (const use of uses) throws("USE_AFTER_FREE", use);
  throws("INVALID_ARGUMENT", () => team.free());
  throws("INVALID_ARGUMENT", () => a.on(0, {}));
  equal([team.status(0), team.failedImages(), team.stoppedImages()], ["running", [], []]);
});

test("many teams live at once", { max: 7 }, (team) => {
  const teams = range(100, (i) => team.split((team.image + i) % 2, { key: i % 3 ? 0 : -team.image }));
  for (const sub of teams.reverse()) equal(sub.sum(team.image), total(sameParity(team)));
  for (const sub of teams) sub.free();
});

job(
  "forming, leaving and freeing teams leaks nothing",
  { images: 2, heap: "1M", node: true, slow: true },
  (team, api, placement) => {
    const cycle = (i) => {
      const sub = team.split(i % 2 ? team.image : 0);
      const { offset } = sub.run(() => sub.allocate("f64", 16));
      sub.free();
      return offset;
    };
    process.getBuiltinModule("v8").setFlagsFromString("--expose-gc");
    const collect = process.getBuiltinModule("vm").runInNewContext("gc");
    const heapAfter = (cycles) => {
      for (let i = 0; i < cycles; i++) {
        cycle(i);
        if (i % 5000 === 0) console.log("still going");
      }
      collect();
      return process.memoryUsage().heapUsed;
    };
    const quarter = placement.processes === 1 ? 25_000 : 250;
    const offset = cycle(0);
    const heaps = range(4, () => heapAfter(quarter));
    equal(cycle(0), offset, "the offset");
    ok(heaps[3] - heaps[1] < MiB, `the JavaScript heap grew: ${heaps}`);
    team.allocate("u8", 0.75 * MiB);
  },
);
