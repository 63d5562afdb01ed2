// Short exchanges, timed as a whole. Takes UNTIMED COUNT ROW. The twin is c/short-mpi.c.
import { errorStop, init } from "coarray";

const SIDE = 64;
const world = await init();
const [untimed, count, name] = process.argv.slice(2);
const me = world.image,
  n = world.size,
  right = (me + 1) % n;
const grid = world.allocate("f64", [SIDE, SIDE], { fill: me });
const channel = world.channel<Float64Array>();
const values = new Float64Array(8);

/** Each makes call number `k`, and returns whether its data is right. */
const rows: Record<string, (k: number) => boolean> = {
  barrier() {
    world.sync();
    return true;
  },
  sum(k) {
    return world.sum(k) === n * k;
  },
  column() {
    grid.on(right).section(null, 0).put(grid.section(null, 1));
    world.sync();
    return true;
  },
  ring(k) {
    values[7] = k;
    channel.send(right, values);
    channel.receive(values);
    return values[7] === k;
  },
};

function run(calls: number): void {
  const call = rows[name];
  for (let k = 0; k < calls; k++) if (!call(k)) errorStop(`${name}: wrong data on image ${me}`);
  world.sync();
}

run(Number(untimed));
const start = performance.now();
run(Number(count));
const elapsed = performance.now() - start;
if (name === "column" && grid.at(SIDE - 1, 0) !== (me + n - 1) % n) errorStop(`column: wrong data on image ${me}`);
if (me === 0) console.log(`result ${name} ${(elapsed * 1e6) / Number(count)}`);
