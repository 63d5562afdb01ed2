import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, pause, range, ring, scalar, total, TYPES, until } from "../kit/helpers.js";
import { Dice } from "../random/dice.js";

export const { cases, test, job } = group("mailboxes");

/** What an image sends: the same list wherever it is worked out. */
function itemsOf(seed, images, count, item) {
  const dice = new Dice(seed);
  return range(count, () => [dice.below(images), item(dice)]);
}

test("items of every type arrive whole, once, and in order for each sender", { max: 7 }, (team) => {
  for (const type of TYPES) {
    // A list starts with its length, so that a cut shows.
    const item = (dice) => {
      const length = dice.chance(0.002) ? 100 : dice.below(4);
      return length === 0 ? scalar(type, 0) : [scalar(type, length), ...dice.values(type, length)];
    };
    const sent = range(team.size, (from) => itemsOf(from, team.size, type === "f64" ? 9000 : 500, item));
    const received = range(team.size, () => []);
    const box = team.mailbox(type, (items, from) => {
      let at = 0;
      while (at < items.length) at += 1 + Number(items[at]);
      ok(items instanceof ARRAYS[type] && at === items.length, "whole items");
      received[from].push(...items);
    });
    sent[team.image].forEach(([to, item], k) =>
      box.send(to, k % 2 && Array.isArray(item) ? ARRAYS[type].from(item) : item),
    );
    box.drain();
    const expected = sent.map((list) => list.flatMap(([to, item]) => (to === team.image ? item : [])));
    equal(received, expected, type);
    box.free();
  }
});

test("plain data is copied when it is sent, and may be larger than a batch", (team) => {
  const { me, left, right } = ring(team);
  const received = [];
  const box = team.mailbox((item, from) => received.push([from, item]));
  const values = (k) => [undefined, k, `é${k}`, new Map([[k, [1n]]]), new Float32Array(50_000).fill(k), { k }];
  for (const value of values(me)) {
    box.send(right, value);
    if (value?.k !== undefined) value.k = -1;
  }
  box.drain();
  equal(
    received,
    values(left).map((value) => [left, value]),
  );
  const wide = team.mailbox("u8", (items) => received.push(items.length));
  for (const length of [1, 100_000, 0, 1]) wide.send(right, new Uint8Array(length));
  box.drain();
  equal(total(received.slice(6)), 100_002);
  for (const mailbox of [box, wide]) mailbox.free();
});

test("a drain ends when the handlers' own sends have been handled, and handles none of the next round", (team) => {
  const { me, n } = ring(team);
  const counts = team.allocate("i32", 1);
  let round = 0;
  let depth = 0;
  const visit = (height, sentIn) => {
    ok(++depth === 1, "handlers do not nest");
    equal(sentIn, round, "the round");
    counts.on(0).accumulate("sum", 1);
    if (height > 0) numbers.send((me + height) % n, [height - 1, sentIn]);
    if (height > 0) objects.send((3 * me + 1) % n, { height: height - 1, sentIn });
    depth--;
  };
  const numbers = team.mailbox("i32", (items) => items.forEach((_, k) => k % 2 || visit(items[k], items[k + 1])));
  const objects = team.mailbox(({ height, sentIn }) => visit(height, sentIn));
  for (; round < 4; round++) {
    if (me === round % n) numbers.send(0, [8, round]);
    (round % 2 ? objects : numbers).drain();
    if (me === 0) ok(counts.at(0) >= 511 * (round + 1), "all were handled");
  }
  team.sync();
  equal(counts.on(0).at(0), 511 * 4);
  for (const thing of [counts, numbers, objects]) thing.free();
});

test("a sender is held back by a slow target, and goes on while that one drains", { min: 2, max: 7 }, (team) => {
  const progress = team.allocate("i32", 1);
  const count = 2 ** 20;
  let sum = 0;
  const box = team.mailbox("f64", (items) => items.forEach((item) => (sum += item)));
  if (team.image === 0) {
    pause(100);
    ok(progress.atomic(0).load() < count / 2, "the sender waits");
  }
  for (let k = 0; k < count && team.image === 1; k++) {
    if (k % 2 ** 16 === 0) progress.on(0).atomic(0).store(k);
    box.send(0, k);
  }
  box.drain();
  equal(sum, team.image === 0 ? (count * (count - 1)) / 2 : 0);
  for (const thing of [progress, box]) thing.free();
});

test("a handler may not wait, and what it throws comes out of the drain, which still ends", (team) => {
  const [event, lock, channel] = [team.event(), team.lock(), team.channel()];
  const array = team.distribute("u8", team.size, { halo: 1 });
  const waits = [
    () => team.sync(),
    () => team.sum(1),
    () => team.allocate("u8", 1),
    () => team.split(0),
    () => team.sync((team.image + 1) % team.size),
    () => team.critical(() => 0),
    () => event.wait(),
    () => lock.acquire(0),
    () => channel.receive(),
    () => array.exchange(),
    () => box.drain(),
    () => box.free(),
  ];
  const handled = [];
  const box = team.mailbox((k) => (handled.push(k), waits[k]?.()));
  event.post(team.image);
  for (let k = 0; k < waits.length; k++) {
    if (team.image === 0) [k, -1].forEach((item) => box.send(team.size - 1, item));
    if (team.image === team.size - 1) throws("INVALID_ARGUMENT", () => box.drain(), /handler may not wait/);
    else box.drain();
  }
  equal([handled.length, event.count], [team.image === team.size - 1 ? 2 * waits.length : 0, 1]);
  array.exchange();
  for (const thing of [event, lock, channel, array, box]) thing.free();
});

test("mistakes are refused, and send nothing", (team) => {
  throws("INVALID_ARGUMENT", () => team.mailbox("f64"));
  throws("INVALID_ARGUMENT", () => team.mailbox("c64", () => 0));
  throws("INVALID_ARGUMENT", () => team.mailbox(async () => 0), /async/);
  if (team.size > 1) throws("COLLECTIVE_MISMATCH", () => team.mailbox(team.image ? "i32" : "f32", () => 0));
  const received = [];
  const [numbers, plain] = [team.mailbox("i32", (items) => received.push(...items)), team.mailbox(() => ok(false))];
  numbers.send(team.image, 1);
  for (const image of [team.size, -1, 0.5, "0", "length"]) throws("INVALID_IMAGE", () => numbers.send(image, 1));
  for (const item of [1n, "1", [1, "2"], {}, undefined])
    throws("INVALID_ARGUMENT", () => numbers.send(team.image, item));
  throws("INVALID_ARGUMENT", () => plain.send(0, [() => 0]));
  numbers.drain();
  equal(received, [1]);
  for (const box of [numbers, plain]) box.free();
  throws("USE_AFTER_FREE", () => numbers.send(team.image, 1));
  throws("USE_AFTER_FREE", () => plain.drain());
});

test("freeing a mailbox with unhandled items is an error on every image, which counts them", (team) => {
  const { me, n, right } = ring(team);
  const none = () => undefined;
  const lost = (items) => new RegExp(`\\b${items} items? of a mailbox`);
  const box = team.mailbox("i32", none);
  if (me === 0) for (const item of [1, [2, 3, 4], [], 5]) box.send(right, item);
  throws("NOT_DRAINED", () => box.free(), lost(3));
  throws("USE_AFTER_FREE", () => box.send(0, 1));

  // Whole batches leave, and some are handled on the way.
  let handled = 0;
  const values = team.mailbox(() => handled++);
  for (let k = 0; k < 3000; k++) values.send(right, { k });
  const { message } = throws("NOT_DRAINED", () => values[Symbol.dispose]());
  ok(lost(3000 * n - team.sum(handled)).test(message), message);

  throws("NOT_DRAINED", () => team.run(() => team.mailbox("u8", none).send(0, 1)), lost(n));
  const part = team.split(0);
  part.mailbox("u8", none).send(0, 1);
  throws("NOT_DRAINED", () => part.free(), lost(n));
  throws("USE_AFTER_FREE", () => part.sync());
  // An error that leaves `run` is not hidden.
  throws("OUT_OF_BOUNDS", () => team.run(() => (team.mailbox("u8", none).send(0, 1), team.allocate("u8", 1).at(1))));
});

job(
  "stopping with unhandled items fails the job, and counts them",
  { images: 3, exitCode: 1, output: [/image 1.* 2 items of a mailbox were sent and never handled.*NOT_DRAINED/] },
  (team) => {
    const box = team.mailbox("f64", () => undefined);
    if (team.image === 1) for (const target of [0, 2]) box.send(target, 1);
  },
);

job(
  "another wait before the drain is a deadlock that says so",
  { images: 3, exitCode: 1, output: [/for image 1 to send or drain/, /sync .*drain before any other wait/] },
  (team) => {
    const box = team.mailbox("f64", () => undefined);
    while (team.image === 0) box.send(1, 0);
    team.sync();
  },
);

job("a sender and a drain hear of a failed image", { images: 3, finish: [0, 2] }, (team, api) => {
  const box = team.mailbox("f64", () => undefined);
  if (team.image === 1) api.failImage();
  throws("FAILED_IMAGE", () => {
    while (team.image === 0) box.send(1, 0);
    box.drain();
  });
  throws("FAILED_IMAGE", () => team.sync());
});

test("tryReceive never waits", (team) => {
  const { me, left, right } = ring(team);
  const channel = team.channel();
  equal(channel.tryReceive(), undefined);
  team.sync();
  channel.send(right, [me]);
  let message;
  until(() => (message = channel.tryReceive()));
  equal([message, channel.tryReceive()], [{ from: left, value: [left] }, undefined]);
  channel.free();
});

test("receiveAsync lets timers run, and serves its callers in order", async (team) => {
  const { me, left, right } = ring(team);
  const channel = team.channel();
  const later = (k) =>
    new Promise((resolve) => setTimeout(() => resolve(channel.send(right, 10 * me + k)), 5 + 10 * k));
  const [, , ...messages] = await Promise.all([later(0), later(1), channel.receiveAsync(), channel.receiveAsync()]);
  equal(
    messages,
    [0, 1].map((k) => ({ from: left, value: 10 * left + k })),
  );
  team.sync();
  // With a timer that is never due, and then with nothing else to do.
  for (const timer of [setTimeout(() => undefined, 1e6), undefined]) {
    if (me === 0) channel.send(right, 0);
    const { value } = await channel.receiveAsync();
    if (me !== 0) channel.send(right, value + 1);
    equal(value, left);
    clearTimeout(timer);
  }
  team.sync();
  const late = channel.receiveAsync().catch((error) => error.code);
  channel.free();
  equal(await late, "USE_AFTER_FREE");
});

job(
  "a receiveAsync that nobody will answer is a deadlock, at its line",
  { images: 3, exitCode: 1, output: [/receiveAsync on channel, has no message +\S*mailboxes.js:\d+/] },
  async (team) => void (await team.channel().receiveAsync()),
);

job("a receiveAsync hears that the others have stopped", { images: 3 }, async (team) => {
  const channel = team.channel();
  if (team.image === 0) equal(await channel.receiveAsync().catch((error) => error.code), "STOPPED_IMAGE");
});

job(
  "a deadlock says that a blocking call holds up a timer",
  { images: 3, exitCode: 1, output: [/holds up pending I\/O or timers on image 1: .*receiveAsync/] },
  (team) => {
    const channel = team.channel();
    if (team.image === 1) setTimeout(() => channel.send(0, 0), 1);
    channel.receive();
  },
);

test("a scan of bigints is exact", (team) => {
  const own = 2n ** 70n + BigInt(team.image);
  const before = range(team.image, (k) => 2n ** 70n + BigInt(k));
  equal(
    team.scan(own, "sum"),
    before.reduce((a, b) => a + b, own),
  );
  equal(
    team.scan(own, "xor", { exclusive: true }),
    before.reduce((a, b) => a ^ b, 0n),
  );
  equal(team.scan(own, "max", { exclusive: true }), before.at(-1) ?? -(2n ** 63n));
  if (team.size > 1) throws("COLLECTIVE_MISMATCH", () => team.scan(team.image ? 1 : 1n, "sum"));
});
