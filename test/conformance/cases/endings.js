import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { filled, pause, range, until } from "../kit/helpers.js";

export const { cases, job } = group("endings");

const forever = () => {
  for (;;);
};

job(
  "a stopped image runs no more, and its data stays readable",
  { images: 3, finish: [0, 1], never: [/ran on/] },
  (team, api) => {
    const a = filled(team, "i32", 200_000);
    const b = team.allocate("i32", 200_000);
    const [event, channel, lock] = [team.event(), team.channel(), team.lock()];
    const local = api.allocateLocal("f64", 2);
    local.put(team.image);
    const refs = team.allGather(local.ref);
    if (team.image === 2) {
      b.on(0).put(a);
      event.post(1);
      channel.send(1, "last words");
      try {
        api.stop();
      } finally {
        console.log("ran on");
      }
    }
    until(() => team.status(2) === "stopped");
    equal(b.on(0).at(199_999), 201_999, "a put before the stop");
    equal(
      [a.on(2).section([0, 2]).get(), api.deref("f64", refs[2]).get()],
      [
        [2000, 2001],
        [2, 2],
      ],
    );
    equal([team.stoppedImages(), team.failedImages(), team.status(team.image)], [[2], [], "running"]);
    lock.acquire(2);
    lock.release(2);
    if (team.image === 1) equal([event.wait(), channel.receive()], [undefined, { from: 2, value: "last words" }]);
    team.sync(1 - team.image);
  },
);

job("a wait that only stopped images could satisfy throws STOPPED_IMAGE", { images: 2 }, (team) => {
  const [a, event, channel, lock] = [team.allocate("i32", 1, { fill: 4 }), team.event(), team.channel(), team.lock()];
  if (team.image === 1) lock.acquire(0);
  team.sync();
  if (team.image === 1) {
    event.post(0);
    return pause(50);
  }
  const waits = [
    () => team.sync(),
    () => team.sync(),
    () => team.sync([1]),
    () => team.sum(1),
    () => team.sum(a),
    () => team.broadcast(1, 0),
    () => team.allGather(1),
    () => team.allocate("u8", 1),
    () => team.split(0),
    () => lock.acquire(0),
    () => a.free(),
  ];
  for (const wait of waits) equal(throws("STOPPED_IMAGE", wait).image, 1, String(wait));
  throws("STOPPED_IMAGE", () => event.wait(2));
  throws("STOPPED_IMAGE", () => channel.receive());
  equal(event.count, 1);
  event.wait();
});

job("a stopped image is in the way of its own teams alone", { images: 4, finish: [0, 1, 2] }, (team, api) => {
  const pair = team.split(team.image % 2);
  const event = team.event();
  if (team.image === 3) api.stop();
  until(() => team.status(3) === "stopped");
  if (team.image === 1) {
    throws("STOPPED_IMAGE", () => pair.sync());
    equal([pair.stoppedImages(), pair.status(1)], [[1], "stopped"]);
    event.wait();
  } else {
    equal([pair.stoppedImages(), pair.sum(1)], [[], 2]);
    pause(50);
    if (team.image === 0) event.post(1);
  }
  throws("STOPPED_IMAGE", () => team.sum(1));
  team.sync([0, 1, 2]);
});

job("images that end right after a collective break nobody's", { images: 7 }, (team) => {
  const values = new Float64Array(100_000).fill(1);
  equal(team.broadcast(team.sum(values), 0).at(-1), 7);
});

job(
  "an uncaught STOPPED_IMAGE ends the job",
  { images: 3, exitCode: "nonzero", finish: [1], output: [/STOPPED_IMAGE/, /image 1/] },
  (team) => {
    if (team.image !== 1) team.sync();
  },
);

job("an image that awaits or polls is running, and is no deadlock", { images: 3 }, async (team) => {
  const event = team.event();
  if (team.image === 0) {
    await new Promise((resolve) => setTimeout(resolve, 1200));
    event.post(1);
  } else if (team.image === 1) {
    event.wait();
    equal(team.status(0), "running");
    for (const begun = Date.now(); Date.now() < begun + 1200;) pause(event.count + 1);
  }
  team.sync();
});

job("an image stops when its event loop is empty", { images: 2, output: [/from a timer/] }, (team) => {
  const event = team.event();
  if (team.image === 0) return event.wait();
  setTimeout(() => {
    console.log("from a timer");
    event.post(0);
  }, 100);
});

job(
  "errorStop ends images that compute or wait, with its code and all output",
  { images: 4, exitCode: 3, finish: [], once: [/last line of 2/, /still computing/], never: [/ran on/] },
  (team, api) => {
    const event = team.event();
    if (team.image === 0) console.log("still computing");
    team.sync();
    if (team.image === 0) forever();
    if (team.image === 1) event.wait();
    if (team.image === 3) team.sync();
    for (let line = 0; line < 500; line++) console.log(`line ${line}`);
    console.log("last line of 2");
    try {
      api.errorStop(3);
    } finally {
      console.log("ran on");
    }
  },
);

job(
  "errorStop with a message prints it and exits with 1",
  { images: 2, exitCode: 1, finish: [], once: [/the mesh is inside out/] },
  (team, api) => (team.image === 1 ? api.errorStop("the mesh is inside out") : team.sync()),
);

job(
  "process.exit(0) is stop, and another code is errorStop",
  { images: 3, node: true, exitCode: 5, finish: [] },
  (team) => {
    if (team.image === 0) process.exit(0);
    if (team.image === 1) forever();
    throws("STOPPED_IMAGE", () => team.sync([0]));
    process.exit(5);
  },
);

job(
  "an uncaught error prints once, with its image and source line",
  {
    images: 3,
    exitCode: "nonzero",
    finish: [],
    once: [/no such cell/],
    output: [/image 2/, /\.js:\d+/],
    never: [/FAILED_IMAGE|STOPPED_IMAGE/],
  },
  (team) => {
    if (team.image === 2) throw new RangeError(["no such", "cell"].join(" "));
    if (team.image === 1) forever();
    team.sync();
  },
);

job(
  "an unhandled rejection ends the job",
  { images: 2, exitCode: "nonzero", once: [/nobody awaited/], output: [/image 1/] },
  (team) => {
    if (team.image === 0) team.event();
    else Promise.reject(new Error(["nobody", "awaited"].join(" ")));
  },
);

job(
  "a deadlock ends the job, says who waits for what, and cannot be caught",
  {
    images: 5,
    exitCode: "nonzero",
    finish: [4],
    never: [/caught/],
    output: [/deadlock/i, /event/, /lock\b.*\.js:\d+/, /channel|receive/, /sync/],
  },
  (team) => {
    const [event, lock, channel] = [team.event(), team.lock(), team.channel()];
    if (team.image === 0) lock.acquire(3);
    team.sync();
    try {
      [() => event.wait(), () => lock.acquire(3), () => channel.receive(), () => team.sync([0])][team.image]?.();
    } catch (error) {
      console.log("caught", error);
    }
  },
);

job(
  "collectives of two teams in different orders are a deadlock",
  { images: 2, exitCode: "nonzero", finish: [], output: [/deadlock/i] },
  (team) => {
    const teams = range(2, () => team.split(0));
    teams[team.image].sum(1);
    ok(false, "the sum returned");
  },
);

// The recursion overflows the stack inside the runtime, which holds a lock or is half-way through a message.
job(
  "a stack overflow inside a call ends the job with a report, also if it is caught",
  { images: 3, exitCode: 1, output: [/the stack overflowed.* inside accumulate into coarray\[0\]/] },
  (team) => {
    const columns = team.allocate("i32", [64, 64]).on(0).transpose();
    const add = () => columns.accumulate("sum", 1);
    add();
    const dive = () => {
      try {
        dive();
      } catch {
        // Each frame on the way back leaves a little more room, until the call gets in and no further.
        add();
      }
    };
    if (team.image === 1) dive();
    for (;;) add();
  },
);

job(
  "a stack overflow loses no store to a separate window in silence",
  { images: 2, exitCode: 1, output: [/the stack overflowed.* inside sync of window/] },
  (team) => {
    const own = new Float64Array(4096);
    const window = team.createWindow(own);
    let stores = 0;
    const publish = () => {
      own[stores++ % own.length] = stores;
      window.sync();
    };
    publish();
    const dive = () => {
      try {
        dive();
      } catch {
        publish();
      }
    };
    for (;;) dive();
  },
);
