import { equal, throws } from "../kit/assert.js";
import { group } from "../kit/group.js";
import { ARRAYS, opsOf, range, ring, scalar, tabulate, TYPES } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";

export const { cases, test } = group("rows");

const LENGTH = 1400;
/** They lie on both sides of each size at which a short copy changes its way. */
const COUNTS = [1, 2, 4, 5, 8, 9, 16, 17, 33, 64, 512, 513];

/** Two coarrays that only this image touches, its own and its neighbour's, beside plain arrays that model them. */
function modelled(team, api, type) {
  let draws = 0;
  const below = (limit) => Math.floor(api.random(team.image, draws++) * limit);
  const pick = (list) => list[below(list.length)];
  const [near, far] = [team.allocate(type, LENGTH), team.allocate(type, LENGTH).on(ring(team).right)];
  const models = new Map([near, far].map((array) => [array, tabulate(type, LENGTH, (i) => i % 11)]));
  for (const [array, model] of models) array.put(model);

  /** Each side has a `value` to pass, and the `places` of its elements in its `model`. */
  const row = (array, count, step = pick([1, 1, 2, -1])) => {
    const first = below(40) + (step < 0 ? count - 1 : 0);
    const places = range(count, (k) => first + k * step);
    return { value: array.section([first, first + count * step, step]), model: models.get(array), places };
  };
  const view = (buffer, count, first) => {
    const whole = new ARRAYS[type](new buffer((count + first) * ARRAYS[type].BYTES_PER_ELEMENT));
    const value = whole.subarray(first).map(() => scalar(type, below(7)));
    whole.set(value, first);
    return { value: whole.subarray(first), model: value, places: range(count), isOwn: true };
  };
  const local = (count) => {
    const side = row(near, count, 1);
    return { ...side, value: near.local.subarray(side.places[0], side.places[0] + count) };
  };
  const array = (count) =>
    pick([() => view(ArrayBuffer, count, below(2)), () => view(SharedArrayBuffer, count, below(2)), local])(count);
  return { below, pick, near, far, models, row, array };
}

const valuesOf = ({ model, places }) => places.map((place) => model[place]);

function store({ model, places }, values, combine = (_, value) => value) {
  places.forEach((place, k) => (model[place] = combine(model[place], values[k])));
}

test(
  "transfers of short rows agree with a model, whatever the other side is and however they overlap",
  { max: 3 },
  (team, api) => {
    for (const type of TYPES) {
      const { below, pick, near, far, models, row, array } = modelled(team, api, type);
      for (let turn = 0; turn < 40; turn++) {
        const count = pick(COUNTS);
        const op = pick(opsOf(type).filter((name) => name !== "prod"));
        const whole = row(pick([near, far]), count);
        const positions = pick([Int32Array, Uint32Array]).from(range(pick(COUNTS), () => below(count)));
        const picked = { ...whole, places: Array.from(positions, (position) => whole.places[position]) };
        const other = (length) => pick([array, array, () => row(near, length)])(length);
        const source = (length) =>
          below(5) > 0
            ? other(length)
            : { value: scalar(type, 3), model: [scalar(type, 3)], places: range(length, () => 0) };
        const write = (target, combine, call) => {
          const from = source(target.places.length);
          call(from.value);
          store(target, valuesOf(from), combine);
        };
        const read = (from, into, call) => {
          call(into.value);
          store(into, valuesOf(from));
          if (into.isOwn) equal(into.value, into.model, `the result in ${type}`);
        };
        const calls = {
          put: () => write(whole, undefined, (value) => whole.value.put(value)),
          accumulate: () => write(whole, operator(type, op), (value) => whole.value.accumulate(op, value)),
          scatter: () => write(picked, undefined, (value) => whole.value.scatter(positions, value)),
          combine: () => write(picked, operator(type, op), (value) => whole.value.scatter(positions, value, { op })),
          get: () => read(whole, other(count), (into) => whole.value.get(into)),
          startGet: () => read(whole, array(count), (into) => whole.value.startGet(into).wait()),
          gather: () => read(picked, array(positions.length), (into) => whole.value.gather(positions, into)),
          getAccumulate() {
            const [found, into] = [valuesOf(whole), new ARRAYS[type](count)];
            write(whole, operator(type, op), (value) => whole.value.getAccumulate(op, value, into));
            equal(into, found, `what getAccumulate found in ${type}`);
          },
        };
        const name = pick(Object.keys(calls));
        calls[name]();
        for (const [each, model] of models)
          equal(each.get(), model, `${type} after ${name} of ${count}, in turn ${turn}`);
      }
    }
  },
);

test("a row that has been used refuses what a new one does, and changes nothing", (team) => {
  const a = team.allocate("f64", 4);
  const row = a.on(ring(team).right);
  const [values, positions] = [Float64Array.of(1, 2, 3, 4), Int32Array.of(3, 2, 1, 0)];
  row.put(values);
  row.scatter(positions, values);
  for (const wrong of [4, -1]) {
    throws("OUT_OF_BOUNDS", () => row.scatter(positions.with(3, wrong), values));
    throws("OUT_OF_BOUNDS", () => row.gather(positions.with(3, wrong), values));
  }
  throws("SHAPE_MISMATCH", () => row.put(values.subarray(1)));
  throws("INVALID_ARGUMENT", () => row.put(values, { notify: 1 }));
  equal([...row.get(), ...values], [4, 3, 2, 1, 1, 2, 3, 4]);
  a.free();
  const uses = [() => row.put(values), () => row.get(values), () => row.accumulate("sum", 1)];
  for (const use of [...uses, () => row.scatter(positions, values), () => row.gather(positions, values)]) {
    throws("USE_AFTER_FREE", use);
  }
});
