// What programs do between single operations, on two images. The twin is c/patterns-mpi.c.
import { measure, names, type Row, world } from "./timing.ts";

const N = 131072,
  SIDE = 256,
  PART = 8192,
  SMALL = 8;
const me = world.image,
  other = 1 - me;
const a = world.allocate("f64", N),
  b = world.allocate("f64", N);

/** What image `owner` sends: no two images, and no two places, have the same number. */
const ramp = (length: number, owner: number) => Float64Array.from({ length }, (_, k) => 2 * k + owner + 1);
const isRamp = (values: Float64Array, owner: number) => values.every((value, k) => value === 2 * k + owner + 1);

const rows: Record<string, () => Row> = {
  get1m() {
    const source = b.on(1);
    return {
      run(count) {
        for (let i = 0; i < count; i++) source.get(a.local);
      },
      verify: () => me === 1 || isRamp(a.local, 1),
    };
  },
  pingpong() {
    const arrived = world.event(),
      target = a.on(other).section([0, 1]);
    let turn = 0,
      wrong = 0;
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) {
          turn++;
          if (me === 0) target.put(turn, { notify: arrived });
          arrived.wait();
          if (a.local[0] !== turn) wrong++;
          if (me === 1) target.put(turn, { notify: arrived });
        }
      },
      verify: () => wrong === 0,
    };
  },
  // The first row and column get the other image's last inner ones. Corners stay out, so no two transfers meet.
  halo() {
    const grid = world.allocate("f64", [SIDE, SIDE]);
    grid.local.set(ramp(SIDE * SIDE, me));
    const arrived = (to: number, from: number) => grid.local[to] === 2 * from + other + 1;
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) {
          const theirs = grid.on(other);
          theirs.section(0, [1, SIDE - 1]).put(grid.section(SIDE - 2, [1, SIDE - 1]));
          theirs.section([1, SIDE - 1], 0).put(grid.section([1, SIDE - 1], SIDE - 2));
          world.sync(other);
        }
      },
      verify: () =>
        Array.from({ length: SIDE - 2 }, (_, k) => k + 1).every(
          (k) => arrived(k, (SIDE - 2) * SIDE + k) && arrived(k * SIDE, k * SIDE + SIDE - 2),
        ),
    };
  },
  lock() {
    const lock = world.lock(),
      remote = a.on(1);
    return {
      run(count) {
        for (let i = 0; i < count; i++) {
          lock.acquire(1);
          remote.set(0, remote.at(0) + 1);
          lock.release(1);
        }
      },
      verify: (total) => a.local[0] === me * total,
    };
  },
  sum8() {
    const values = new Float64Array(SMALL);
    let wrong = 0;
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) {
          for (let k = 0; k < SMALL; k++) values[k] = k + me;
          if (world.sum(values)[SMALL - 1] !== 2 * SMALL - 1) wrong++;
        }
      },
      verify: () => wrong === 0 && values.every((value, k) => value === 2 * k + 1),
    };
  },
  broadcast1m() {
    a.put(b);
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) world.broadcast(a.local, i & 1);
      },
      verify: () => isRamp(a.local, 0),
    };
  },
  allgather1() {
    let wrong = 0;
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) if (world.allGather(me + 0.25)[other] !== other + 0.25) wrong++;
      },
      verify: () => wrong === 0,
    };
  },
  alltoall64k() {
    const parts = [ramp(PART, 2 * me), ramp(PART, 2 * me + 1)];
    let received = parts;
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) received = world.allToAll(parts);
      },
      verify: () => received.every((part, from) => part.length === PART && isRamp(part, 2 * from + me)),
    };
  },
  message() {
    const channel = world.channel<Float64Array>();
    let values: Float64Array = ramp(SMALL, me);
    return {
      collective: true,
      run(count) {
        for (let i = 0; i < count; i++) {
          if (me === 0) channel.send(1, values);
          values = channel.receive().value;
          if (me === 1) channel.send(0, values);
        }
      },
      verify: () => values.length === SMALL && isRamp(values, 0),
    };
  },
};

b.local.set(ramp(N, me));
for (const name of names) {
  a.local.fill(0);
  measure(name, rows[name]());
}
