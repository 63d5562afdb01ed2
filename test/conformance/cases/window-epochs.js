import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { pause, range, ring, until } from "../kit/helpers.js";

export const { cases, test, job } = group("window epochs");

/** Runs `body` with a window of each model, and its memory as i32. */
function inBothModels(team, length, body) {
  for (const required of ["unified", "separate"]) {
    const win = team.allocateWindow(4 * length, { dispUnit: 4, required });
    body(win, new Int32Array(win.local.buffer, win.local.byteOffset, length));
    win.free();
  }
}

test("a kept section works in each kind of epoch, and between them changes nothing", (team) => {
  const { me, left, right } = ring(team);
  inBothModels(team, 1, (win, own) => {
    const there = win.on(right, "i32", 0, 1),
      counter = there.atomic(0);
    const refused = () => {
      for (const use of [
        () => there.at(0),
        () => there.set(0, -9),
        () => there.put([-9]),
        () => there.get(),
        () => counter.add(9),
      ]) {
        throws("NO_EPOCH", use, /no access epoch is open on image/);
      }
      throws("NO_EPOCH", () => win.flush(right));
    };
    const epochs = [
      [() => win.lock(right), () => win.unlock(right)],
      [() => win.lockAll(), () => win.unlockAll()],
      [() => [win.post([left]), win.start([right])], () => [win.complete(), win.wait()]],
    ];
    for (const [open, close] of epochs) {
      refused();
      open();
      there.set(0, there.at(0) + me + 1);
      win.flush(right);
      close();
      team.sync();
    }
    refused();
    win.fence();
    equal(own, [3 * (left + 1)]);
    equal(there.at(0), 3 * (me + 1));
  });
});

test("an epoch on one target opens no other", { min: 2 }, (team) => {
  const { me, left, right } = ring(team);
  const win = team.allocateWindow(4);
  win.fence();
  win.lock(right, "shared");
  throws("NO_EPOCH", () => win.on(me, "i32", 0, 1).at(0));
  win.lock(me, "shared");
  win.unlock(right);
  equal(win.on(me, "i32", 0, 1).at(0), 0);
  win.unlock(me);
  team.sync();
  win.post([left]);
  win.start([right]);
  throws("NO_EPOCH", () => win.on(me, "i32", 0, 1).at(0));
  win.complete();
  win.wait();
  win.free();
});

test("epochs that nest wrongly are refused, and the open one goes on", (team) => {
  const { me, n } = ring(team);
  const win = team.allocateWindow(4);
  const calls = {
    fence: () => win.fence(),
    free: () => win.free(),
    post: () => win.post([]),
    start: () => win.start([]),
    complete: () => win.complete(),
    wait: () => win.wait(),
    test: () => win.test(),
    lock: () => win.lock(me),
    unlock: () => win.unlock(me),
    lockAll: () => win.lockAll(),
    unlockAll: () => win.unlockAll(),
  };
  const refuse = (names) => names.split(" ").forEach((name) => throws("NO_EPOCH", calls[name], /epoch/));
  refuse("complete wait test unlock unlockAll");
  win.lock(me);
  refuse("fence free post start complete wait lockAll unlockAll");
  throws("LOCKED", calls.lock);
  win.unlock(me);
  win.lockAll();
  refuse("fence free post start lock unlock lockAll");
  win.unlockAll();
  team.sync();
  win.post([me]);
  refuse("fence free post lock lockAll complete");
  win.start([me]);
  refuse("start lock lockAll");
  equal(win.test(), false);
  win.complete();
  equal(win.test(), true);
  throws("INVALID_ARGUMENT", () => win.post([me, me]));
  throws("INVALID_ARGUMENT", () => win.start(me));
  throws("INVALID_IMAGE", () => win.start([n]));
  throws("INVALID_ARGUMENT", () => win.lock(me, "both"));
  win.free();
});

test("post, start, complete and wait match by count, with no barrier", { max: 7 }, (team) => {
  const { me, n } = ring(team);
  const all = range(n);
  inBothModels(team, n, (win, own) => {
    for (let round = 1; round <= 20; round++) {
      if (round % 8 === me) pause(2);
      win.post(all);
      win.start(all);
      for (const image of all) win.on(image, "i32", me, 1).put(round * 100 + me);
      win.complete();
      if (round % 5 === 0) until(() => win.test());
      else win.wait();
      equal(
        own,
        range(n, (image) => round * 100 + image),
      );
    }
  });
});

test("exclusive locks on two targets at once keep a sum whole for shared readers", { min: 2, max: 7 }, (team) => {
  const { me, n } = ring(team);
  inBothModels(team, 1, (win, own) => {
    const [a, b] = [0, n - 1].map((image) => win.on(image, "i32", 0, 1));
    for (let round = 0; round < 25; round++) {
      win.lock(0);
      win.lock(n - 1);
      a.set(0, a.at(0) + 1);
      b.set(0, b.at(0) - 1);
      win.unlock(0);
      win.unlock(n - 1);
      win.lockAll();
      equal(a.at(0) + b.at(0), 0);
      win.unlockAll();
    }
    team.sync();
    win.lock(me, "shared");
    equal(own[0], me === 0 ? 25 * n : me === n - 1 ? -25 * n : 0);
    win.unlock(me);
  });
});

test("a stream of readers does not starve a writer, and the target takes no part", { min: 3, max: 7 }, (team) => {
  const win = team.allocateWindow(4);
  const flag = win.on(0, "i32", 0, 1);
  if (team.image === 0) {
    const own = new Int32Array(win.local.buffer, win.local.byteOffset, 1);
    until(() => Atomics.load(own, 0) === 1);
  } else if (team.image === 1) {
    pause(10);
    win.lock(0);
    flag.set(0, 1);
    win.unlock(0);
  } else {
    for (let seen = 0; seen === 0; win.unlock(0)) {
      win.lock(0, "shared");
      seen = flag.at(0);
      pause(2);
      equal(flag.at(0), seen, "under a shared lock");
    }
  }
  win.free();
});

test("using lets go of a lock that an error left held", { max: 7 }, (team) => {
  const win = team.allocateWindow(4);
  win.lock(0);
  win[Symbol.dispose]();
  throws("USE_AFTER_FREE", () => win.lock(0));
  win[Symbol.dispose]();
});

test("fences of two windows do not match", { min: 2 }, (team) => {
  const wins = [team.allocateWindow(4), team.allocateWindow(4)];
  throws("COLLECTIVE_MISMATCH", () => wins[team.image % 2].fence(), /fence of the window/);
  for (const win of wins) win.free();
});

job("epochs go on among the survivors of a failure", { images: 3, finish: [0, 1] }, (team, { failImage }) => {
  const me = team.image,
    other = 1 - me;
  const own = new Int32Array(1);
  const win = team.createWindow(own);
  if (me === 2) win.lock(0);
  team.sync();
  if (me === 2) failImage();
  if (me === 1) {
    throws("UNLOCKED_FAILED_IMAGE", () => win.lock(0));
    win.unlock(0);
  }
  throws("FAILED_IMAGE", () => win.fence());
  throws("FAILED_IMAGE", () => win.lock(2));
  win.lockAll();
  throws("FAILED_IMAGE", () => win.on(2, "i32", 0, 1).get());
  win.unlockAll();
  team.sync([other]);
  win.post([other, 2]);
  equal(throws("FAILED_IMAGE", () => win.start([other, 2])).image, 2);
  win.start([other]);
  win.on(other, "i32", 0, 1).put(me + 1);
  win.complete();
  throws("FAILED_IMAGE", () => win.wait());
  equal(own, [other + 1]);
  throws("FAILED_IMAGE", () => win.free());
  throws("USE_AFTER_FREE", () => win.sync());
});

job(
  "a stopped image's part stays in reach, but it posts and completes no more",
  { images: 2, finish: [0] },
  (team, { stop }) => {
    const win = team.createWindow(Int32Array.of(team.image + 7));
    if (team.image === 1) stop();
    throws("STOPPED_IMAGE", () => win.start([1]));
    win.post([1]);
    throws("STOPPED_IMAGE", () => win.wait());
    win.lock(1);
    ok(win.on(1, "i32", 0, 1).at(0) === 8);
    win.unlock(1);
  },
);

job(
  "a deadlock report says what each epoch waits for",
  {
    images: 2,
    exitCode: "nonzero",
    output: [/start of window "halo", for image 1 to post/, /wait of window "halo", for image 0 to complete/],
  },
  (team) => {
    const win = team.allocateWindow(4, { name: "halo" }),
      other = team.allocateWindow(4, { name: "halo" });
    if (team.image === 0) win.start([1]);
    other.post([0]);
    other.wait();
  },
);
