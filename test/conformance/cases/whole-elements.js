import { equal } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, range, scalar, tabulate } from "../kit/helpers.js";

export const { cases, test } = group("whole elements");

const LENGTH = 40;
/** Long enough for a library's copy, and odd, so that it ends in the middle of a word. */
const LONG = 71;
const MILLISECONDS = Number(globalThis.process?.env.RACE_MS ?? 12);

/** Image 0 repeats `act` for a while, and image 1 repeats `watch` meanwhile. */
function race(team, act, watch) {
  const done = team.allocate("i32", 1);
  if (team.image === 0) {
    for (const end = performance.now() + MILLISECONDS; performance.now() < end;) act();
    done.on(1).atomic(0).store(1);
  } else if (team.image === 1) {
    while (Atomics.load(done.local, 0) === 0) watch();
  }
  done.free();
}

for (const type of ["i16", "i32", "i64"]) {
  const values = [scalar(type, -1), scalar(type, 0)];
  // One element into their buffers, so that the two sides of a copy are aligned differently.
  const arrays = (length) => values.map((value) => new ARRAYS[type](length + 1).fill(value).subarray(1));

  test(`no put shows half of an ${type}`, { min: 2, max: 3 }, (team, api) => {
    const a = team.allocate(type, LENGTH);
    const sources = values.map((fill) => team.allocate(type, LENGTH, { fill }));
    const far = a.on(1);
    const [one, few, all] = [1, 3, LENGTH].map(arrays);
    const ways = {
      set: (k) => far.set(0, values[k]),
      one: (k) => far.section([0, 1]).put(one[k]),
      few: (k) => far.section([0, 3]).put(few[k]),
      all: (k) => far.put(all[k]),
      strided: (k) => far.section([0, 6, 2]).put(few[k]),
      scatter: (k) => far.scatter([2, 0, 7], few[k]),
      fill: (k) => far.section([0, 3]).put(values[k]),
      section: (k) => far.section([0, 1]).put(sources[k].section([1, 2])),
    };
    for (const [name, put] of Object.entries(ways)) {
      const torn = new Set();
      const act = () => {
        for (let k = 0; k < 100; k++) put(k & 1);
        api.flush();
      };
      race(team, act, () => {
        const seen = Atomics.load(a.local, 0);
        if (!values.includes(seen)) torn.add(seen);
      });
      equal([...torn], [], name);
    }
  });

  test(`no long copy shows half of an ${type} at its ends or in its middle`, { min: 2, max: 3 }, (team, api) => {
    const a = team.allocate(type, 2 * LONG);
    const sources = values.map((fill) => team.allocate(type, LONG + 1, { fill }));
    const [odd, even] = [arrays(LONG), arrays(LONG + 1).map((array) => array.slice(1))];
    const from = (first) => a.on(1).section([first, first + LONG]);
    const [target, below, above] = [1, 0, 2].map(from);
    const [alike, unlike] = [1, 0].map((first) => sources.map((source) => source.section([first, first + LONG])));
    const ways = {
      "an array that is aligned alike": (k) => target.put(odd[k]),
      "an array that is not": (k) => target.put(even[k]),
      "a section that is aligned alike": (k) => target.put(alike[k]),
      "a section that is not": (k) => target.put(unlike[k]),
      "an overlap": (k) => [below, above][k].put(target),
    };
    for (const [name, put] of Object.entries(ways)) {
      const torn = new Set();
      const act = () => {
        a.on(1).put(tabulate(type, a.length, (k) => -(k & 1)));
        for (let k = 0; k < 50; k++) put(k & 1);
        api.flush();
      };
      race(team, act, () => {
        for (const at of [1, 2, LONG >> 1, LONG - 1, LONG]) {
          const seen = Atomics.load(a.local, at);
          if (!values.includes(seen)) torn.add(seen);
        }
      });
      equal([...torn], [], name);
    }
  });

  test(`no get sees half of an ${type}`, { min: 2, max: 3 }, (team) => {
    const a = team.allocate(type, LENGTH);
    const far = a.on(1);
    const [[few], [all]] = [3, LENGTH].map(arrays);
    const ways = {
      at: () => far.at(0),
      few: () => far.section([0, 3]).get(few)[0],
      all: () => far.get(all)[0],
      gather: () => far.gather([0, 5])[0],
    };
    for (const [name, get] of Object.entries(ways)) {
      const seen = new Set(values);
      const store = () => values.forEach((value) => Atomics.store(a.local, 0, value));
      race(team, () => seen.add(get()), store);
      equal([...seen], values, name);
    }
  });
}

test("a separate window publishes whole elements, and keeps the bytes beside them", { min: 2, max: 3 }, (team) => {
  const memory = new BigInt64Array(3);
  const win = team.createWindow(memory);
  const seen = new Set([0n, -1n]);
  win.lockAll();
  const far = win.on(0, "i64", 0, 1);
  const publish = () => {
    memory[0] = ~memory[0];
    win.sync();
  };
  race(team, publish, () => seen.add(far.at(0)));
  equal([...seen], [0n, -1n]);

  const bytes = new Uint8Array(memory.buffer, 8);
  if (team.image === 1) win.on(0, "u8", 9, 2).put([1, 2]);
  if (team.image === 0) bytes[0] = bytes[3] = 9;
  team.sync();
  win.sync();
  if (team.image === 0) equal(win.on(0, "u8", 8, 16).get(), bytes);
  if (team.image === 0) equal([...bytes], [9, 1, 2, 9, ...range(12, () => 0)]);
  win.unlockAll();
  win.free();
});
