import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, pause, range, total, until } from "../kit/helpers.js";

export const { cases, job } = group("failed images");

const processEach = ({ images, processes }) => images === processes;

/** Each case runs twice: with an image that calls `failImage`, and with one whose process is killed. */
function failure(name, options, body) {
  job(`${name} (failImage)`, options, (team, api) => body(team, api, api.failImage));
  job(`${name} (killed)`, { ...options, node: true, when: processEach }, (team, api) =>
    body(team, api, () => {
      api.flush();
      pause(50); // A killed process takes unsent messages with it, such as its part of the last collective.
      process.kill(process.pid, "SIGKILL");
      pause(Infinity);
    }),
  );
}

/** Calls `step` until it throws FAILED_IMAGE. */
function untilFailure(step) {
  throws("FAILED_IMAGE", () => {
    for (let i = 0; ; i++) step(i);
  });
}

failure(
  "access to a failed image throws, and the survivors go on",
  { images: 4, finish: [0, 2, 3] },
  (team, api, fail) => {
    const a = filled(team, "i32", 4);
    const [event, lock, channel] = [team.event(), team.lock(), team.channel()];
    const refs = team.allGather(api.allocateLocal("i32", 1).ref);
    const [there, cell] = [a.on(1), a.on(1).atomic(0)];
    there.get();
    team.sync();
    if (team.image === 1) fail();
    until(() => team.status(1) === "failed");
    equal([team.failedImages(), team.stoppedImages()], [[1], []]);
    const accesses = [
      () => there.get(),
      () => there.at(0),
      () => there.set(0, 1),
      () => there.put(1),
      () => there.put([1, 2, 3, 4]),
      () => there.accumulate("sum", 1),
      () => there.gather([0]),
      () => there.scatter([0], 1),
      () => cell.add(1),
      () => cell.load(),
      () => there.startGet().wait(),
      () => a.put(there),
      () => a.on(1).get(),
      () => event.post(1),
      () => lock.acquire(1),
      () => channel.send(1, 0),
      () => api.deref("i32", refs[1]),
      () => team.sync([1]),
    ];
    for (const access of accesses) equal(throws("FAILED_IMAGE", access).image, 1, String(access));
    api.flush();

    // Sync synchronises the survivors, and then throws.
    for (const step of [1, 2]) {
      pause(team.image === 3 ? 30 : 0);
      a.on(0).set(team.image, -step);
      equal(throws("FAILED_IMAGE", () => team.sync(step === 1 ? undefined : range(4))).image, 1);
      equal(a.on(0).gather([0, 2, 3]), [-step, -step, -step]);
      throws("FAILED_IMAGE", () => team.sync());
    }

    const survivors = team.split(0);
    equal([survivors.allGather(team.image), survivors.failedImages()], [[0, 2, 3], []]);
    equal(
      survivors.run(() => survivors.sum(survivors.allocate("f64", 9, { fill: 1 })).at(8)),
      3,
    );
    equal(a.on(1, survivors).at(0), 2000);
    survivors.sync();
  },
);

failure(
  "wait and receive throw once for each failure, and consume nothing",
  { images: 4, finish: [0, 1] },
  (team, api, fail) => {
    const [event, channel] = [team.event(), team.channel()];
    if (team.image === 1) event.post(0);
    team.sync();
    if (team.image >= 2) {
      team.sync(0);
      pause(30);
      fail();
    }
    if (team.image === 0) {
      for (const victim of [2, 3]) {
        team.sync(victim);
        equal(throws("FAILED_IMAGE", () => event.wait(2)).image, victim);
        equal(throws("FAILED_IMAGE", () => channel.receive()).image, victim);
        equal(event.count, 1);
      }
      team.sync(1);
      event.wait(2);
      equal(channel.receive(), { from: 1, value: "after" });
    } else {
      team.sync(0);
      pause(30);
      event.post(0);
      channel.send(0, "after");
    }
  },
);

failure(
  "when the holder of a lock fails, the next acquire gets it and throws",
  { images: 4, finish: [0, 1, 2] },
  (team, api, fail) => {
    const [lock, idle] = [team.lock(), team.lock()];
    const counter = team.allocate("i32", 1).on(1);
    if (team.image === 3) for (const held of [lock, idle]) held.acquire(0);
    team.sync();
    if (team.image === 3) {
      team.critical(() => {
        team.sync([0, 1, 2]);
        pause(30);
        fail();
      });
    }
    team.sync(3);
    let told = 0;
    try {
      lock.acquire(0);
    } catch (error) {
      equal([error.code, error.image], ["UNLOCKED_FAILED_IMAGE", 3]);
      told++;
    }
    counter.set(0, counter.at(0) + 1);
    lock.release(0);
    const survivors = team.split(0);
    equal([survivors.sum(told), counter.at(0)], [1, 3]);
    if (team.image === 2) {
      throws("UNLOCKED_FAILED_IMAGE", () => idle.acquire(0));
      throws("LOCKED", () => idle.acquire(0));
      idle.release(0);
    }
    if (team.image === 1) equal(throws("UNLOCKED_FAILED_IMAGE", () => team.critical(() => "in")).image, 3);
    survivors.sync();
    equal(
      team.critical(() => "in"),
      "in",
    );
    survivors.sync();
  },
);

failure("a wait for a lock that lies on a failed image throws", { images: 3, finish: [0, 1] }, (team, api, fail) => {
  const lock = team.lock();
  if (team.image === 0) lock.acquire(2);
  team.sync();
  if (team.image === 2) fail(pause(50));
  if (team.image === 1) equal(throws("FAILED_IMAGE", () => lock.acquire(2)).image, 2);
  team.sync(1 - team.image);
});

failure("survivors of a broken collective form one team", { images: 5, finish: [1, 2, 3, 4] }, (team, api, fail) => {
  const pair = team.split(team.image % 2);
  const values = new Float64Array(50_000);
  untilFailure((i) => {
    if (team.image === 0 && i === 3) fail();
    equal([team.sum(values.fill(1)).at(-1), team.broadcast(i, 4), team.allGather(i).length], [5, i, 5]);
  });
  const survivors = team.split(0, { key: -team.image });
  equal(survivors.allGather(team.image), [4, 3, 2, 1]);
  if (team.image % 2) equal([pair.sum(1), pair.failedImages()], [2, []], "a team without the failed image");
  else equal([throws("FAILED_IMAGE", () => pair.sync()).code, pair.failedImages()], ["FAILED_IMAGE", [0]]);
  survivors.sync();
});

job(
  "a process is killed in the middle of collectives and transfers",
  { images: 5, node: true, when: ({ processes }) => processes === 5, finish: [0, 1, 3, 4] },
  (team) => {
    const a = team.allocate("f64", 200_000);
    const pid = team.broadcast(process.pid, 2);
    const values = new Float64Array(a.length);
    untilFailure((i) => {
      a.on(2).put(values);
      if (team.image === 0 && i === 2) process.kill(pid, "SIGKILL");
      equal(team.sum(values.fill(team.image)).at(-1), total(range(5)));
      equal(team.allToAll(range(5, () => team.image)), range(5));
    });
    const survivors = team.split(0);
    equal([survivors.allGather(team.image), team.failedImages()], [[0, 1, 3, 4], [2]]);
    survivors.sync();
  },
);

job(
  "processes are killed while they send, and no message is torn",
  { images: 4, node: true, when: processEach, finish: [0, 1] },
  (team) => {
    const channel = team.channel();
    const pids = team.allGather(process.pid);
    const message = (from, i) => new Float64Array([8, 5000, 70_000][i % 3]).fill(4 * i + from);
    const count = 90;
    if (team.image > 0) {
      for (let i = 0; i < count || team.image > 1; i++) channel.send(0, message(team.image, i));
    } else {
      const next = [0, 0, 0, 0];
      for (let failures = 0; failures < 2 || next[1] < count;) {
        try {
          const { from, value } = channel.receive();
          equal(value, message(from, next[from]++));
          if (from > 1 && next[from] === 5 * from) process.kill(pids[from], "SIGKILL");
        } catch (error) {
          if (error.code !== "FAILED_IMAGE") throw error;
          failures++;
        }
      }
    }
    team.sync(1 - team.image);
  },
);

job(
  "all images of a killed process fail",
  { images: 4, node: true, when: ({ processes }) => processes === 2, finish: [0, 1] },
  (team) => {
    const pid = team.broadcast(process.pid, 3);
    if (team.image === 0) process.kill(pid, "SIGKILL");
    untilFailure(() => team.sync());
    const survivors = team.split(0);
    equal([survivors.size, team.failedImages()], [2, [2, 3]]);
    survivors.sync();
  },
);

job("with a stopped and a failed image in the way, STOPPED_IMAGE wins", { images: 4, finish: [0, 3] }, (team, api) => {
  team.sync();
  if (team.image === 1) api.failImage();
  if (team.image === 2) api.stop();
  until(() => team.status(1) === "failed" && team.status(2) === "stopped");
  for (const wait of [() => team.sync(), () => team.sync([1, 2]), () => team.sum(1), () => team.split(0)]) {
    equal(throws("STOPPED_IMAGE", wait).image, 2, String(wait));
  }
  team.sync(3 - team.image);
});

failure(
  "an uncaught FAILED_IMAGE ends the job, and names the image",
  { images: 3, exitCode: "nonzero", finish: [], output: [/FAILED_IMAGE/, /image 1/] },
  (team, api, fail) => {
    if (team.image === 1) fail();
    team.sync();
    ok(false, "the sync returned");
  },
);
