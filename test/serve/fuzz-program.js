// Serves seeded sequences of steps on objects that outlive the calls. Every step checks that it meets its own call's data.
// Each call also leaves traces behind on purpose, which an audit collects: those of a failed call must be gone.

import { allocateLocal, deref, init, serve } from "coarray";
import { pause, range, ring, total } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const world = await init();
const { me, n, left, right } = ring(world);
const [channel, event, lock] = [world.channel(), world.event(), world.lock()];
const cell = world.allocate("f64", 1);
const dynamic = world.dynamicWindow();
const items = [];
const box = world.mailbox("f64", (values) => items.push(...values));

const traced = [];
// A drain is for all the mailboxes of a team, so this one has a team of its own.
const traces = {
  channel: world.channel(),
  event: world.event(),
  box: world.split(0).mailbox((item) => traced.push(item)),
};
/** What failed calls may consume, and must give back. */
const SPARE_POSTS = 3;
for (let k = 0; k < SPARE_POSTS; k++) traces.event.post(right);

function fits(bytes) {
  try {
    allocateLocal("u8", bytes).free();
    return true;
  } catch {
    return false;
  }
}

/** Any block that is left behind makes this less. */
function largestBlock() {
  let bytes = 0;
  for (let step = 2 ** 24; step >= 64; step /= 2) if (fits(bytes + step)) bytes += step;
  return bytes;
}

function check(actual, expected) {
  if (String(actual) !== String(expected)) throw new Error(`WRONG: ${actual} in place of ${expected}`);
}

// `x` is the same on every image, and no other step has it. `trip` is where a mishap may strike. Things on `made` are
// freed by a later step.
const STEPS = {
  allocate(x, trip, made, dice) {
    made.push(
      dice.pick([() => world.allocate("u8", x % 5000), () => world.distribute("f64", 9), () => world.event()])(),
    );
  },
  split(x, trip, made) {
    const team = world.split(me % 2);
    made.push(team);
    team.allocate("i32", 3);
    trip();
    check(team.max(x), x);
  },
  window: (x, trip, made) => made.push(world.createWindow(new Float64Array(4))),
  free(x, trip, made, dice) {
    if (made.length > 0) made.splice(dice.below(made.length), 1)[0].free();
  },
  run: (x, trip) => world.run(() => [world.channel().send(right, x), trip(), world.allocate("u8", 100)]),
  local(x, trip) {
    const array = allocateLocal("f64", 1 + (x % 100));
    array.set(0, x + me);
    check(deref("f64", world.allGather(array.ref)[left]).at(0), x + left);
    trip();
    world.sync();
    array.free();
  },
  attach(x, trip) {
    const ref = dynamic.attach(new Float64Array(2));
    trip();
    dynamic.detach(ref);
  },
  send(x, trip, made, dice) {
    const length = dice.pick([1, 1, 50, 20_000]);
    channel.send(right, new Float64Array(length).fill(x));
    trip();
    const into = new Float64Array(length);
    check((dice.chance(0.5) ? channel.receive().value : (channel.receive(into), into))[length - 1], x);
  },
  post(x, trip) {
    cell.on(right).put(x, { notify: event });
    event.post(right);
    trip();
    event.wait(2);
    check([cell.at(0), event.count], [x, 0]);
    world.sync();
  },
  lock(x, trip) {
    lock.acquire(x % n);
    trip();
    lock.release(x % n);
  },
  mailbox(x, trip, made, dice) {
    const count = dice.pick([1, 1, 9000]);
    items.length = 0;
    for (let k = 0; k < count; k++) box.send(right, x);
    trip();
    box.drain();
    check([items.length, items.every((item) => item === x)], [count, true]);
  },
  sum: (x) => check(world.sum(x + me), total(range(n, (k) => x + k))),
};

function audit() {
  const messages = [];
  for (let message; (message = traces.channel.tryReceive());) messages.push(message.value);
  traces.box.drain();
  const posts = traces.event.count - SPARE_POSTS;
  if (posts > 0) traces.event.wait(posts);
  return { messages, items: traced.splice(0), posts, room: largestBlock() };
}

await serve(({ call, steps, victim, after, throws }) => {
  if (call === undefined) return audit();
  const dice = new Dice(call);
  let trips = after;
  const trip = () => {
    if (me !== victim || trips-- !== 0) return;
    if (throws) throw new Error(`planned ${call}`);
    pause(0.3);
  };
  traces.channel.send(right, call);
  traces.box.send(right, call);
  traces.event.wait(SPARE_POSTS);
  const made = [];
  for (let step = 0; step < steps; step++) {
    trip();
    dice.pick(Object.values(STEPS))(16 * call + step, trip, made, dice);
  }
  for (let k = 0; k <= SPARE_POSTS; k++) traces.event.post(right);
  for (; made.length > 0; made.pop().free()) trip();
  while (trips >= 0 && me === victim) trip();
  return [call, me];
});
