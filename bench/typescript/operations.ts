// Single operations from image 0 to image 1. A row named NAME.plain takes its source from a Float64Array.
import { flush, type Source } from "coarray";
import { measure, names, type Row, world } from "./timing.ts";

const N = 131072,
  COLUMNS = 32,
  ROWS = 4096,
  PICKS = 1000;
const a = world.allocate("f64", N),
  b = world.allocate("f64", N),
  counter = world.allocate("i64", 1);
const remote = a.on(1);
const positions = Int32Array.from({ length: PICKS }, (_, k) => (k * 7919) % N);
const ramp = Float64Array.from({ length: N }, (_, k) => k + 1);
b.local.set(ramp);

/** Image 1 must hold `times` the ramp at these places and zero elsewhere, and image 0 only zeros. */
function holds(places: Int32Array, times = 1): boolean {
  const expected = new Float64Array(N);
  if (world.image === 1) places.forEach((place, k) => (expected[place] = times * ramp[k]));
  return a.local.every((value, k) => value === expected[k]);
}
const spaced = (step: number, length: number) => Int32Array.from({ length }, (_, k) => k * step);

// Each row has a loop of its own, as a program would: a shared loop would make its call megamorphic.
// put8 and get8 move their index, so that no compiler can take the access out of the loop.
const rows: Record<string, (first: (length: number) => Source<"f64">) => Row> = {
  put8: () => ({
    run(count) {
      for (let i = 0; i < count; i++) {
        remote.set(i & 1, (i & 1) + 1);
        flush(1);
      }
    },
    verify: () => holds(spaced(1, 2)),
  }),
  get8() {
    const source = b.on(1);
    let wrong = 0;
    return {
      run(count) {
        for (let i = 0; i < count; i++) if (source.at(i & 1) !== (i & 1) + 1) wrong++;
      },
      verify: () => wrong === 0,
    };
  },
  put1m(first) {
    const source = first(N);
    return {
      run(count) {
        for (let i = 0; i < count; i++) {
          remote.put(source);
          flush(1);
        }
      },
      verify: () => holds(spaced(1, N)),
    };
  },
  strided4096(first) {
    const column = remote.section([0, N, COLUMNS]),
      source = first(ROWS);
    return {
      run(count) {
        for (let i = 0; i < count; i++) {
          column.put(source);
          flush(1);
        }
      },
      verify: () => holds(spaced(COLUMNS, ROWS)),
    };
  },
  acc4096(first) {
    const target = remote.section([0, ROWS]),
      source = first(ROWS);
    return {
      run(count) {
        for (let i = 0; i < count; i++) {
          target.accumulate("sum", source);
          flush(1);
        }
      },
      verify: (total) => holds(spaced(1, ROWS), total),
    };
  },
  fetchadd() {
    const atomic = counter.on(1).atomic(0);
    let last = 0n;
    return {
      run(count) {
        let old = 0n;
        for (let i = 0; i < count; i++) old = atomic.add(1n);
        last = old;
      },
      verify: (total) => (world.image === 0 ? last + 1n : counter.local[0]) === BigInt(total),
    };
  },
  scatter1000(first) {
    const source = first(PICKS);
    return {
      run(count) {
        for (let i = 0; i < count; i++) {
          remote.scatter(positions, source);
          flush(1);
        }
      },
      verify: () => holds(positions),
    };
  },
  burst1000: () => ({
    run(count) {
      for (let i = 0; i < count; i++) {
        for (let k = 0; k < PICKS; k++) remote.set(positions[k], ramp[k]);
        flush(1);
      }
    },
    verify: () => holds(positions),
  }),
  barrier: () => ({
    collective: true,
    run(count) {
      for (let i = 0; i < count; i++) world.sync();
    },
    verify: () => true,
  }),
  sum1() {
    let wrong = 0;
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) if (world.sum(world.image + 0.25) !== 1.5) wrong++;
      },
      verify: () => wrong === 0,
    };
  },
  // Sums in place would overflow, so the timed ones add zeros, and a last one adds the ramp.
  sum1m: () => ({
    collective: true,
    run(count) {
      for (let i = 0; i < count; i++) world.sum(a);
    },
    verify() {
      a.accumulate("sum", b);
      return world.sum(a).local.every((value, k) => value === 2 * ramp[k]);
    },
  }),
};

for (const name of names) {
  const [row, plain] = name.split(".");
  a.local.fill(0);
  measure(
    name,
    rows[row]((length) => (plain ? ramp.slice(0, length) : b.section([0, length]))),
  );
}
