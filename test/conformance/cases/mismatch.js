import { equal, ok, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { range } from "../kit/helpers.js";

export const { cases, test } = group("mismatched collectives");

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
