// Diffusion in a cube with cold walls. With a FILE it saves at its end or on SIGTERM, and restarts on any image count.
//   coarray run -n 6 --grace 30 diffusion.ts [SIZE] [STEPS] [FILE.npy]
import { existsSync } from "node:fs";
import { errorStop, init } from "coarray";

const world = await init();
const say = (text: string) => world.image === 0 && console.log(`diffusion: ${text}`);
const n = Number(process.argv[2] ?? 64), steps = Number(process.argv[3] ?? 200), file = process.argv[4];
let [u, v] = ["u", "v"].map((name) => world.distribute("f64", [n, n, n], { halo: 1, name }));
const wave = (k: number) => Math.sin((Math.PI * (k + 1)) / (n + 1)), mid = n >> 1;
u.generate((i, j, k) => wave(i) * wave(j) * wave(k));
let step = file && world.broadcast(existsSync(file), 0) ? u.load<number>(file)! : 0;
if (file) say(`from step ${step}`);

for (; step < steps && !world.stopRequested(); step++) {
  u.exchange({ corners: false });
  const around = [u.own(-1, 0, 0), u.own(1, 0, 0), u.own(0, -1, 0), u.own(0, 1, 0), u.own(0, 0, -1), u.own(0, 0, 1)];
  v.own().assign((c, a, b, d, e, f, g) => (c + a + b + d + e + f + g) / 7, u.own(), ...around);
  [u, v] = [v, u];
}
if (file) u.save(file, step);
world.sync();

// This wave keeps its shape, and shrinks by one factor in every step.
const centre = u.at(mid, mid, mid), exact = wave(mid) ** 3 * ((1 + 6 * Math.cos(Math.PI / (n + 1))) / 7) ** step;
if (!(Math.abs(centre - exact) < 1e-9)) errorStop(`diffusion: the centre is ${centre}, not ${exact}`);
say(step < steps ? `stopped after ${step} steps` : `${step} steps, centre ${centre}`);
