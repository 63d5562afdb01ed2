// Serves seeded sequences of steps, each of which waits in its own way and checks its result. A call may ask one image to
// throw, to stall until it is aborted, or to kill its process, between two steps or in the middle of one.

import { fold, init, serve } from "coarray";
import { pause, range, ring, total } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const world = await init();
const { me, n, left, right } = ring(world);
const half = world.split(me % 2);
const counter = world.allocate("i32", 1);
const lock = world.lock();
const window = world.allocateWindow(8);
const grid = world.distribute("f64", 2 * n, { halo: 1, periodic: true });
let handled = 0;
let inHandler = () => undefined;
const box = world.mailbox("i32", (items) => (inHandler(), (handled += total(items))));
/** Made in one call, and freed in a later one. */
let kept;

function check(actual, expected) {
  if (String(actual) !== String(expected)) throw new Error(`WRONG: ${actual} in place of ${expected}`);
}

const sumOf = (value) => total(range(n, (k) => value + k));

// `x` is the same on every image, and new in every step. `trip` is where the mishap may strike.
const STEPS = {
  sum: (x) => check(world.sum(x + me), sumOf(x)),
  subteam: (x) =>
    check(
      half.allGather(x + me),
      range(half.size, (k) => x + 2 * k + (me % 2)),
    ),
  pairs(x, trip) {
    counter.on(right).set(0, x);
    world.sync([...new Set([left, right])]);
    trip();
    check(counter.at(0), x);
    world.sync();
  },
  exchange(x, trip) {
    grid.generate((k) => x + k);
    trip();
    grid.exchange();
    check(grid.local[0], x + 2 * left + 1);
  },
  lock(x, trip) {
    lock.acquire(x % n);
    trip();
    lock.release(x % n);
    world.critical(trip);
  },
  window(x, trip) {
    window.lock(x % n);
    trip();
    window.unlock(x % n);
    window.lockAll();
    trip();
    window.unlockAll();
    world.sync();
    window.post([left]);
    trip();
    window.start([right]);
    window.on(right, "i32", 0, 1).put(x);
    trip();
    window.complete();
    window.wait();
    window.fence();
    check(window.on(me, "i32", 0, 1).at(0), x);
    window.fence();
  },
  mailbox(x, trip) {
    world.sync();
    [handled, inHandler] = [0, trip];
    box.send(right, x);
    trip();
    box.drain();
    check(handled, x);
  },
  async made(x, trip) {
    const [event, channel, team] = [world.event(), world.channel(), world.split(0, { key: -me })];
    trip();
    event.post(right);
    event.wait();
    trip();
    channel.send(right, x);
    check((x % 2 ? channel.receive() : await channel.receiveAsync()).value, x);
    team.run(() => (team.allocate("u8", 1e5), trip(), team.allocateWindow(1e5)));
    for (const thing of [event, channel, team]) {
      trip();
      thing.free();
    }
  },
};

const LONG_STEPS = {
  large(x) {
    const data = new Float64Array(70_000).fill(x + me);
    check([world.sum(data)[69_999], world.broadcast(data.fill(x + me), x % n)[69_999]], [sumOf(x), x + (x % n)]);
    check(world.allToAll(range(n, () => data.fill(x + me)))[left][0], x + left);
  },
  credit(x, trip) {
    const channel = world.channel();
    if (me === 0) for (let k = 0; k < 5; k++) channel.send(n - 1, new Uint8Array(2 ** 22).fill(x));
    trip();
    if (me === n - 1) for (let k = 0; k < 5; k++) check(channel.receive().value[k], x % 256);
    channel.free();
  },
  flood(x, trip) {
    world.sync();
    [handled, inHandler] = [0, trip];
    for (let k = 0; k < 400_000; k++) box.send(right, 1);
    trip();
    box.drain();
    check(handled, 400_000);
  },
  spin(x, trip) {
    const flag = world.allocate("i32", 1);
    trip();
    flag.on(right).atomic(0).store(1);
    while (flag.atomic(0).load() === 0) pause(0.1);
    flag.free();
  },
};

await serve(async ({ seed, steps, long, mishap, victim, after, keep }) => {
  if (keep === "make") kept = [world.allocate("f64", 9, { fill: 1 }), world.split(0), world.allocateWindow(8)];
  if (keep === "free") for (const thing of kept) thing.free();
  // An abort may have come at any point of the frees. Each has then happened on all images, or on none.
  if (keep === "check") {
    for (const thing of kept) thing[Symbol.dispose]();
    return [world.allocate("u8", 0)].map((probe) => [probe.offset, probe.free()][0])[0];
  }
  const dice = new Dice(seed);
  let left = after;
  const trip = () => {
    if (me !== victim || left-- !== 0) return;
    if (mishap === "throw") throw new Error(`planned ${seed}`);
    if (mishap === "kill") process.kill(process.pid, "SIGKILL");
    pause(mishap === "kill" ? Infinity : 3);
  };
  for (let step = 0; step < steps; step++) {
    trip();
    await dice.pick(Object.values(long && dice.chance(0.2) ? LONG_STEPS : STEPS))(dice.below(1e6), trip);
  }
  if (keep === "make")
    check(
      fold("sum", (a) => a, kept[0]),
      9,
    );
  // The mishap strikes at the latest here.
  while (left >= 0 && me === victim) trip();
  return [seed, me];
});
