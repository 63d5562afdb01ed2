import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { pause, range, ring, tabulate, until } from "../kit/helpers.js";

export const { cases, test } = group("synchronisation");

test("sync separates the steps of all images", { crowd: true }, (team) => {
  const { n, me } = ring(team);
  const a = team.allocate("i32", 2);
  for (let step = 1; step <= 40; step++) {
    a.on((me + step) % n).set(step % 2, step);
    team.sync();
    equal(a.local[step % 2], step);
  }
});

test("sync images is matched by count for each pair", { min: 2 }, (team) => {
  const a = team.allocate("i32", 1);
  const last = team.size - 1;
  for (const step of [1, 2, 3]) {
    if (team.image === 0) {
      pause(step === 2 ? 10 : 0);
      a.on(last).set(0, step);
      team.sync([last]);
      team.sync(last);
    } else if (team.image === last) {
      team.sync([0]);
      equal(a.local[0], step);
      team.sync([0]);
    }
  }
});

test("sync images takes any set: none, oneself, neighbours, or one against all", (team) => {
  const { me, n, left, right } = ring(team);
  const a = team.allocate("i32", n);
  team.sync([]);
  team.sync(me);
  for (let step = 1; step <= 10; step++) {
    a.on(right).set(me, step);
    team.sync([...new Set([right, me, left])]);
    equal(a.local[left], step);
    team.sync([...new Set([left, right])]);
  }
  a.on(0).set(me, -1);
  team.sync(me === 0 ? range(n) : 0);
  if (me === 0)
    equal(
      a.local,
      range(n, () => -1),
    );
});

test("a repeated or invalid image in a sync list throws, and counts for nothing", (team) => {
  const { me, n, left, right } = ring(team);
  const a = team.allocate("i32", 1);
  throws("INVALID_ARGUMENT", () => team.sync([right, right]));
  for (const bad of [n, -1, 0.5, NaN]) throws("INVALID_IMAGE", () => team.sync([right, bad]));
  equal(throws("INVALID_IMAGE", () => team.sync(n)).image, n);
  pause(me === 0 ? 10 : 0);
  a.on(right).set(0, 1);
  team.sync([...new Set([left, right])]);
  equal(a.local[0], 1);
});

test("an event counts posts, and wait consumes them", (team) => {
  const event = team.event();
  equal(event.count, 0);
  team.sync();
  for (let i = 0; i < 7; i++) event.post(ring(team).right);
  until(() => event.count === 7);
  const left = [[], [3], [0], [-2]].map((count) => (event.wait(...count), event.count));
  equal(left, [6, 3, 2, 1], "the least count is 1, and the counts left");
  for (const count of [NaN, 1.5, "1"]) throws("INVALID_ARGUMENT", () => event.wait(count));
  for (const image of [-1, team.size, undefined]) throws("INVALID_IMAGE", () => event.post(image));
  equal(event.count, 1);
  event.free();
  equal(team.event().count, 0, "a new event in the place of a freed one");
});

test("a wait for many posts returns after the last", (team) => {
  const [event, other] = [team.event(), team.event()];
  const a = team.allocate("i32", team.size);
  pause(team.image === team.size - 1 ? 10 : 0);
  a.on(0).set(team.image, 1);
  event.post(0);
  if (team.image !== 0) return;
  event.wait(team.size);
  equal([a.local, event.count, other.count], [range(team.size, () => 1), 0, 0]);
});

test("notify is posted on the target after the data is there", { max: 7 }, (team) => {
  const { left, me, right } = ring(team);
  const event = team.event();
  for (const length of [1, 300_000]) {
    const a = team.allocate("f64", [3, length]);
    const values = (image) => tabulate("f64", length, (i) => i + image + 1);
    a.on(right).section(0).put(values(me), { notify: event });
    a.on(right).section(1).accumulate("sum", values(me), { notify: event });
    a.on(right).section(2).scatter(tabulate("i32", length), values(me), { notify: event });
    for (const row of range(3)) {
      event.wait();
      equal(a.local[(row + 1) * length - 1], length + left);
    }
    a.free();
    equal(event.count, 0, "one post for each transfer, however large: the count");
    team.sync();
  }
});

test("zero elements with notify count one post, and a refused put none", (team) => {
  const event = team.event();
  const there = team.allocate("i32", 4).on(ring(team).right);
  there.section([2, 2]).put([], { notify: event });
  there.section([4, 4]).accumulate("sum", 1, { notify: event });
  there.scatter([], [], { notify: event });
  throws("SHAPE_MISMATCH", () => there.put([1], { notify: event }));
  team.sync();
  equal(event.count, 3);
});

test("a channel keeps each sender's order, and says who sent", { crowd: true }, (team) => {
  const channel = team.channel();
  const count = team.size > 7 ? 5 : 200;
  for (let i = 0; i < count; i++) channel.send(0, { i, text: "x".repeat(i), sender: team.image });
  if (team.image === 0) {
    const next = range(team.size, () => 0);
    for (let k = 0; k < count * team.size; k++) {
      const { from, value } = channel.receive();
      equal(value, { i: next[from], text: "x".repeat(next[from]++), sender: from });
    }
  }
  channel.free();
});

test("send does not wait for receive, copies its value, and channels are apart", (team) => {
  const { left, right } = ring(team);
  const [first, second] = [team.channel(), team.channel()];
  const value = [1];
  first.send(right, value);
  value[0] = 2;
  second.send(right, value);
  first.send(right, "never received");
  team.sync();
  equal(
    [second.receive(), first.receive()],
    [
      { from: left, value: [2] },
      { from: left, value: [1] },
    ],
  );
  first.free();
  const third = team.channel();
  for (const image of [-1, team.size]) throws("INVALID_IMAGE", () => third.send(image, 0));
  third.send(team.image, "fresh");
  equal(third.receive(), { from: team.image, value: "fresh" });
});

test("large values and long streams pass through a channel to a slow receiver", { min: 2, max: 7 }, (team) => {
  const channel = team.channel();
  const last = team.size - 1;
  const lengths = [3_000_000, ...range(400, (i) => (i * 977) % 20_000), 1_000_000];
  if (team.image === 0) lengths.forEach((length, i) => channel.send(last, new Uint16Array(length).fill(i)));
  if (team.image !== last) return;
  pause(30);
  lengths.forEach((length, i) => equal(channel.receive().value, new Uint16Array(length).fill(i)));
});

test("a lock makes a read and a write one step", { crowd: true }, (team) => {
  const lock = team.lock();
  const counters = team.allocate("i32", 1);
  const rounds = team.size > 7 ? 2 : 60;
  const [home, counter] = [team.size - 1, counters.on(0)];
  for (let round = 0; round < rounds; round++) {
    if (round % 3 === 2) until(() => lock.tryAcquire(home));
    else lock.acquire(home);
    counter.set(0, counter.at(0) + 1);
    lock.release(home);
  }
  lock.free();
  equal(counter.at(0), rounds * team.size);
});

test("each image has its own lock, and tryAcquire does not wait", (team) => {
  const { me, n, right } = ring(team);
  const [lock, other] = [team.lock(), team.lock()];
  lock.acquire(right);
  team.sync();
  if (n > 1) equal(lock.tryAcquire(me), false);
  equal(other.tryAcquire(me), true);
  team.sync();
  lock.release(right);
  team.sync();
  equal(lock.tryAcquire(me), true);
  lock.release(me);
  other.release(me);
});

test("misuse of a lock is LOCKED, UNLOCKED or LOCKED_OTHER_IMAGE, and changes nothing", (team) => {
  const { me, n, right } = ring(team);
  const lock = team.lock();
  throws("UNLOCKED", () => lock.release(right));
  team.sync();
  lock.acquire(right);
  throws("LOCKED", () => lock.acquire(right));
  throws("LOCKED", () => lock.tryAcquire(right));
  team.sync();
  if (n > 1) throws("LOCKED_OTHER_IMAGE", () => lock.release(me));
  for (const call of ["acquire", "tryAcquire", "release"]) throws("INVALID_IMAGE", () => lock[call](n));
  team.sync();
  lock.release(right);
  throws("UNLOCKED", () => lock.release(right));
});

test("critical lets one image in at a time, and returns the body's value", (team) => {
  const counter = team.allocate("i32", 1).on(team.size - 1);
  const rounds = team.size > 7 ? 2 : 30;
  const next = () => {
    const ticket = counter.at(0);
    counter.set(0, ticket + 1);
    return ticket;
  };
  const tickets = range(rounds, () => team.critical(next));
  equal(
    team
      .allGather(tickets)
      .flat()
      .sort((a, b) => a - b),
    range(rounds * team.size),
  );
});

test("critical is left when its body throws or returns a promise", (team) => {
  const mistake = new RangeError("mine");
  let caught;
  try {
    team.critical(() => {
      throw mistake;
    });
  } catch (error) {
    caught = error;
  }
  ok(caught === mistake, "the body's error is passed on");
  throws("INVALID_ARGUMENT", () => team.critical(async () => 1));
  throws("INVALID_ARGUMENT", () => team.critical(5));
  equal(
    team.critical(() => "in"),
    "in",
  );
});
