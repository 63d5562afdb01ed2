// Distributed arrays, `assign` and `fold`. A row is a name and a size, as in "stencil/256".
import { rmSync } from "node:fs";
import { fold } from "coarray";
import { measure, names, report, world, type Row } from "./timing.ts";

/** The twin of fortran/stencil.f90. The edges are fixed, and i + j is at rest. */
function stencil(side: number): Row {
  let [u, v] = [0, 1].map(() => world.distribute("f64", [side, side], { halo: 1 }));
  for (const array of [u, v]) array.generate((i, j) => i + j, { halo: true });
  return {
    collective: true,
    run(count) {
      for (let step = 0; step < count; step++) {
        u.exchange();
        v.own().assign(
          (c, n, s, w, e) => 0.2 * (c + n + s + w + e),
          u.own(),
          u.own(-1, 0),
          u.own(1, 0),
          u.own(0, -1),
          u.own(0, 1),
        );
        [u, v] = [v, u];
      }
    },
    verify: () => Math.abs(u.at(side / 2, 3) - side / 2 - 3) < 1e-6,
  };
}

/** This and `dot` are the twins of c/vectors.c. */
function triad(length: number): Row {
  const [a, b, c] = [0, 1, 2].map((fill) => world.allocate("f64", length, { fill }));
  return {
    collective: true,
    run(count) {
      for (let k = 0; k < count; k++) a.assign((b, c, scale) => b + scale * c, b, c, 3);
    },
    verify: () => a.local.every((value) => value === 7),
  };
}

function dot(length: number): Row {
  const [b, c] = [1, 2].map((fill) => world.allocate("f64", length, { fill }));
  let sum = 0;
  return {
    collective: true,
    run(count) {
      for (let k = 0; k < count; k++) sum += fold("sum", (b, c) => b * c, b, c);
    },
    verify: (total) => sum === 2 * length * total,
  };
}

function exchange(side: number): Row {
  const u = world.distribute("f64", [side, side], { halo: 1 });
  u.generate(() => 1);
  return {
    collective: true,
    run(count) {
      for (let k = 0; k < count; k++) u.exchange();
    },
    verify: () =>
      u
        .own(world.image === 0 ? 1 : -1, 0)
        .get()
        .every((value) => value === 1),
  };
}

/** What `exchange` does on two images, with kept sections. */
function byHand(side: number): Row {
  const [rows, other] = [side / 2, 1 - world.image];
  const u = world.allocate("f64", [rows + 2, side + 2], { fill: world.image });
  const edge = u.section(other === 1 ? rows : 1, [1, side + 1]);
  const halo = u.on(other).section(other === 1 ? 0 : rows + 1, [1, side + 1]);
  return {
    collective: true,
    run(count) {
      for (let k = 0; k < count; k++) {
        world.sync(other);
        halo.put(edge);
        world.sync(other);
      }
    },
    verify: () => halo.at(0) === world.image,
  };
}

/** Reports the most that a process has grown, in MiB. */
function save(mebibytes: number): void {
  const u = world.distribute("f64", [mebibytes * 16, 2 ** 13], { fill: 1 });
  const before = process.memoryUsage.rss();
  u.save("saved.npy");
  report(`save/${mebibytes}`, world.max(process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20);
  if (world.image === 0) rmSync("saved.npy");
}

const ROWS: Record<string, (size: number) => Row> = { stencil, triad, dot, exchange, byHand };
for (const name of names) {
  const [row, size] = name.split("/");
  world.run(() => (row === "save" ? save(Number(size)) : measure(name, ROWS[row](Number(size)))));
}
