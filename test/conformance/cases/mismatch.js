import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { range } from "../kit/helpers.js";

export const { cases, test, job } = group("mismatched collectives");

/** One image makes the odd call. All must throw, naming `words`, and the team must still work. */
function mismatch(team, usual, odd, ...words) {
  for (const loner of team.size > 7 ? [team.size - 2] : [0, team.size - 1]) {
    const { message } = throws("COLLECTIVE_MISMATCH", team.image === loner ? odd : usual);
    for (const word of words) ok(word.test(message), `${JSON.stringify(message)} lacks ${word}`);
    equal(team.sum(1), team.size, "the next collective");
  }
}

test("different calls are named on all images", { min: 2 }, (team) => {
  const calls = {
    sync: () => team.sync(),
    sum: () => team.sum(1),
    broadcast: () => team.broadcast(1, 0),
    allGather: () => team.allGather(1),
    allToAll: () => team.allToAll(range(team.size)),
    scan: () => team.scan(1, "sum"),
    allocate: () => team.allocate("f64", 1),
    event: () => team.event(),
    lock: () => team.lock(),
    channel: () => team.channel(),
    split: () => team.split(0),
  };
  const names = Object.keys(calls);
  names.forEach((usual, i) => {
    for (const odd of team.size > 3 ? [names[(i + 1) % names.length]] : names.slice(i + 1)) {
      mismatch(team, calls[usual], calls[odd], new RegExp(usual), new RegExp(odd));
    }
  });
});

test("allocate compares type, shape and coshape, and allocates nothing", { min: 2 }, (team) => {
  const probe = team.allocate("f64", [4, 6]);
  const { offset } = probe;
  probe.free();
  const usual = () => team.allocate("f64", [4, 6]);
  mismatch(team, usual, () => team.allocate("f64", [4, 7]), /4, ?6/, /4, ?7/);
  mismatch(team, usual, () => team.allocate("f64", [6, 4]));
  mismatch(team, usual, () => team.allocate("f64", 24));
  mismatch(team, usual, () => team.allocate("i64", [4, 6]), /f64/, /i64/);
  mismatch(team, usual, () => team.allocate("f64", [4, 6], { coshape: [1, team.size] }));
  equal(usual().offset, offset);
});

test("reductions compare type, shape, operator and root before any data changes", { min: 2 }, (team) => {
  for (const length of [4, team.size > 7 ? 3000 : 100_000]) {
    const values = new Float64Array(length).fill(team.image + 1);
    const usual = () => team.sum(values);
    mismatch(team, usual, () => team.max(values), /sum/, /max/);
    mismatch(team, usual, () => team.sum(values.subarray(1)));
    mismatch(team, usual, () => team.sum(values.subarray(0, 1)));
    mismatch(team, usual, () => team.sum(new BigInt64Array(values.buffer)));
    mismatch(team, usual, () => team.sum(values, { root: 0 }));
    mismatch(
      team,
      () => team.sum(values, { root: 1 }),
      () => team.sum(values, { root: 0 }),
    );
    mismatch(team, usual, () => team.sync());
    equal(values, new Float64Array(length).fill(team.image + 1));
  }
  const a = team.allocate("i32", [2, 3]);
  mismatch(
    team,
    () => team.sum(a),
    () => team.sum(a.transpose()),
  );
  mismatch(
    team,
    () => team.sum(1),
    () => team.sum(1n),
  );
  mismatch(
    team,
    () => team.reduce(1, "sum"),
    () => team.reduce(1, (x, y) => x + y),
  );
  mismatch(
    team,
    () => team.scan(1, "sum"),
    () => team.scan(1, "max"),
  );
});

test("broadcast compares the root, and the arrays that it would fill", { min: 2 }, (team) => {
  const values = new Int32Array(4).fill(team.image);
  mismatch(
    team,
    () => team.broadcast(values, 0),
    () => team.broadcast(values, 1),
  );
  mismatch(
    team,
    () => team.broadcast(values, 0),
    () => team.broadcast(values.subarray(1), 0),
  );
  mismatch(
    team,
    () => team.broadcast(values, 0),
    () => team.broadcast(new Float32Array(values.buffer), 0),
  );
  equal(
    values,
    range(4, () => team.image),
  );
});

test("freeing different things frees nothing", { min: 2 }, (team) => {
  const [a, b] = range(2, () => team.allocate("i32", 1, { fill: 3 }));
  const event = team.event();
  mismatch(
    team,
    () => a.free(),
    () => b.free(),
  );
  mismatch(
    team,
    () => a.free(),
    () => event.free(),
  );
  mismatch(
    team,
    () => a.free(),
    () => team.sync(),
  );
  equal([a.on(0).at(0), b.on(0).at(0), event.count], [3, 3, 0]);
});

test("a call that one image refuses counts as its call, and the team stays in step", { min: 2, max: 7 }, (team) => {
  const [a, event, box] = [team.allocate("i32", 1), team.event(), team.mailbox(() => undefined)];
  const [window, part] = [team.allocateWindow(8), team.split(0)];
  const own = new Error("from a getter");
  const poisoned = {
    get value() {
      throw own;
    },
  };
  // Each takes whether this image gets it wrong.
  const calls = [
    (bad) => team.sum(bad ? undefined : 1),
    (bad) => team.max(new Float64Array(100_000), bad ? { rot: 0 } : {}),
    (bad) => team.broadcast(1, bad ? team.size : 0),
    (bad) => team.allGather(bad ? { callback() {} } : 1),
    (bad) => team.allGather(bad ? poisoned : 1),
    (bad) => team.allToAll(range(team.size + Number(bad))),
    (bad) => team.scan(1, bad ? "add" : "sum"),
    (bad) => team.allocate(bad ? "i33" : "i32", 1),
    (bad) => team.distribute("f64", bad ? -1 : 9),
    (bad) => team.channel(bad ? { name: 1 } : {}),
    (bad) => team.split(bad ? 0.5 : 0),
    (bad) => team.run(bad ? 1 : () => 1),
    (bad) => window.fence(bad ? { unknown: true } : {}),
    (bad) => box.drain(bad ? { timeout: 1 } : undefined),
    ...[a, event, window, part].map((thing) => (bad) => thing.free(bad ? { force: true } : undefined)),
  ];
  calls.forEach((call, k) => {
    const bad = team.image === k % team.size;
    let error;
    try {
      call(bad);
    } catch (thrown) {
      error = thrown;
    }
    if (bad) ok(error === own || /^(INVALID|SHAPE)/.test(error?.code), `call ${k} threw ${error}`);
    else ok(/with a mistake.*COLLECTIVE_MISMATCH/.test(error?.message), `call ${k} threw ${error}`);
    equal(team.sum(k), k * team.size);
  });
  for (const thing of [a, event, box, window, part]) thing.free();
});

job(
  "an uncaught refusal is reported as itself",
  { images: 3, exitCode: 1, output: [/^image 1: sum over the world team: "sum" takes a number/m] },
  (team) => team.sum(team.image === 1 ? "1" : 1),
);
