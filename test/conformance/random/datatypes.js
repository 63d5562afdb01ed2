// Random datatypes, each with MPI's type map written out in full: the naive model of what it picks.

import { ARRAYS, range } from "../kit/helpers.js";

export const sizeOf = (type) => ARRAYS[type].BYTES_PER_ELEMENT;

/** Copies of a model at these byte offsets. */
function copies({ map, low, high, explicit }, offsets) {
  return {
    explicit: explicit && offsets.length > 0,
    map: offsets.flatMap((offset) => map.map(({ type, at }) => ({ type, at: at + offset }))),
    low: offsets.length === 0 ? 0 : Math.min(...offsets) + low,
    high: offsets.length === 0 ? 0 : Math.max(...offsets) + high,
  };
}

/** The type map of `count` items in a row. */
export function typeMap(model, count) {
  return copies(
    model,
    range(count, (k) => k * (model.high - model.low)),
  ).map;
}

/**
 * `below(n)` gives a random integer. Returns `{ type, map, low, high, explicit, alignment }`, where low..high is the
 * extent, and `explicit` says that the program chose it.
 */
export function randomDatatype(datatype, below, types, depth) {
  if (depth === 0) {
    const type = types[below(types.length)];
    return { type, map: [{ type, at: 0 }], low: 0, high: sizeOf(type), alignment: sizeOf(type) };
  }
  const child = () => randomDatatype(datatype, below, types, below(depth));
  const count = () => (below(12) === 0 ? 0 : 1 + below(3));
  const kind = below(7);
  if (kind > 4) return randomStruct(datatype, below, range(1 + below(3), child));

  const inner = child(),
    { alignment } = inner,
    extent = inner.high - inner.low;
  const bytes = below(3) === 0,
    unit = bytes ? 1 : extent;
  const place = () => (bytes ? below(90) - 20 : below(9) - 2);
  const blocks = (lengths, places) =>
    copies(
      inner,
      lengths.flatMap((length, k) => range(length, (i) => places[k] * unit + i * extent)),
    );
  if (kind === 0) {
    const n = count();
    return { type: datatype.contiguous(n, inner.type), ...blocks([n], [0]), alignment };
  }
  if (kind === 1) {
    const [n, length, stride] = [count(), count(), place()];
    const type = datatype.vector(n, length, stride, inner.type, { bytes });
    return {
      type,
      ...blocks(
        range(n, () => length),
        range(n, (k) => k * stride),
      ),
      alignment,
    };
  }
  if (kind === 2) {
    const lengths = range(count(), count),
      places = lengths.map(place);
    return { type: datatype.indexed(lengths, places, inner.type, { bytes }), ...blocks(lengths, places), alignment };
  }
  if (kind === 3) {
    const part = [count(), count()],
      starts = [below(2), below(3)],
      whole = part.map((n, k) => n + starts[k] + 1);
    const offsets = range(part[0]).flatMap((i) =>
      range(part[1], (j) => ((i + starts[0]) * whole[1] + j + starts[1]) * extent),
    );
    const { map } = copies(inner, offsets);
    return {
      type: datatype.subarray(whole, part, starts, inner.type),
      map,
      low: 0,
      high: whole[0] * whole[1] * extent || 0,
      explicit: true,
      alignment,
    };
  }
  const low = below(9) - 4,
    high = low + (below(4) === 0 ? -1 : 1) * below(2 * Math.abs(extent) + 2);
  return { ...inner, type: datatype.resized(inner.type, low, high - low), low, high, explicit: true };
}

function randomStruct(datatype, below, members) {
  const natural = below(2) === 0 && members.slice(0, -1).every(({ low, high }) => low <= high);
  const roundUp = (value, unit) => Math.ceil(value / unit) * unit;
  let end = 0;
  const offsets = members.map(({ low, high, alignment }) => {
    const start = natural ? roundUp(end, alignment) : end + below(7) - 1;
    end = start + high - low;
    return start - low;
  });
  const byName = (values) => Object.fromEntries(values.map((value, k) => [`f${k}`, value]));
  const placed = members.map((member, k) => copies(member, [offsets[k]]));
  const alignment = Math.max(...members.map((member) => member.alignment));
  const low = Math.min(...placed.map((member) => member.low));
  const high = Math.max(...placed.map((member) => member.high));
  const marks = placed.filter((member) => member.explicit);
  const explicit = marks.some((mark) => mark.low === low) && marks.some((mark) => mark.high === high);
  return {
    type: datatype.struct(byName(members.map(({ type }) => type)), natural ? undefined : { offsets: byName(offsets) }),
    map: placed.flatMap(({ map }) => map),
    low,
    high: explicit ? high : low + roundUp(high - low, alignment),
    explicit,
    alignment,
  };
}
