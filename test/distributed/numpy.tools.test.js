// Files that NumPy reads, and that it writes.

import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { cli, program } from "../job/support.js";
import { needs } from "../support/tools.js";

/** The system's, which is the one that has Debian's NumPy. */
const PYTHON = process.env.COARRAY_PYTHON ?? "/usr/bin/python3";
const TYPES = {
  i8: "i1",
  u8: "u1",
  i16: "i2",
  u16: "u2",
  i32: "i4",
  u32: "u4",
  i64: "i8",
  u64: "u8",
  f32: "f4",
  f64: "f8",
};
// The last takes several pieces, in either order.
const SHAPES = [[7], [0, 2], [5, 3], [2, 3, 4], [700, 3, 401]];

const FILES = Object.keys(TYPES).flatMap((type) =>
  SHAPES.slice(0, type === "f64" ? 5 : 4).map((shape, k) => ({ type, dtype: TYPES[type], shape, name: type + k })),
);
const JS = `const files = ${JSON.stringify(FILES)};
  const made = ({ type, shape }) => {
    const a = world.distribute(type, shape, { halo: 1 });
    const valueAt = (...index) => index.reduce((sum, k, axis) => sum * shape[axis] + k, 0) * 259 - 9;
    return [a, /[iu]64/.test(type) ? (...index) => BigInt(valueAt(...index)) : valueAt];
  };`;

function python(cwd, body) {
  const start = `import io, numpy as np
files = ${JSON.stringify(FILES)}
def made(file): return (np.arange(np.prod(file["shape"])) * 259 - 9).astype(file["dtype"]).reshape(file["shape"])
for file in files:
`;
  return execFileSync(PYTHON, ["-c", start + body], { cwd, encoding: "utf8" });
}

describe.runIf(needs(PYTHON, "f2py3"))("NumPy", () => {
  test("reads what `save` writes, which has the bytes of its own files, and ignores the note", async () => {
    const cwd = program(`${JS} for (const file of files) {
      const [a, f] = made(file);
      a.generate(f);
      a.save(file.name + ".npy");
      a.save(file.name + "-note.npy", { name: file.name });
    }`);
    expect(await cli(["run", "-n", 6, "--procs", 2, "main.ts"], { cwd }).done).toMatchObject({ code: 0, stderr: "" });
    const body = `  own = io.BytesIO(); np.save(own, made(file))
  print(open(file["name"] + ".npy", "rb").read() == own.getvalue() and np.array_equal(np.load(file["name"] + "-note.npy"), made(file)))`;
    expect(python(cwd, body)).toBe("True\n".repeat(FILES.length));
  });

  test("writes what `load` reads, in either order and byte order and in each version", async () => {
    const cwd = program(`${JS} let right = 0;
      for (const file of files) for (const way of ["C<", "C>", "F<", "F>"]) {
        const [a, f] = made(file);
        const note = a.load(file.name + way), loaded = a.local.slice();
        a.generate(f);
        right += world.min(+(note === undefined && a.local.every((value, k) => value === loaded[k])));
        a.free();
      }
      const flags = world.distribute("f32", 3);
      flags.load("flags");
      if (image === 0) console.log(right, flags.get().join());
      try { flags.load("records.npy"); } catch (error) { if (image === 0) console.log(error.message); }`);
    const body = `  for k, way in enumerate(["C<", "C>", "F<", "F>"]):
    array = np.array(made(file), dtype=way[1] + file["dtype"], order=way[0])
    np.lib.format.write_array(open(file["name"] + way, "wb"), array, (k % 3 + 1, 0))
with open("flags", "wb") as several: np.save(several, [True, False, True]); np.save(several, [1])
np.save("records.npy", np.zeros(3, dtype="i4,f8"))`;
    python(cwd, body);
    const { stdout } = await cli(["run", "-n", 4, "--procs", 2, "--transport", "websocket", "main.ts"], { cwd }).done;
    expect(stdout).toMatch(new RegExp(`^${4 * FILES.length} 1,0,1\n.*it holds records`));
  });

  test("writes archives, halves, complex numbers and 0-d arrays that `team.load` reads", async () => {
    const cwd = program(`import * as fs from "node:fs";
      import { pathToFileURL } from "node:url";
      const say = (...call) => {
        let text;
        try { const a = world.load(...call); text = JSON.stringify([a.shape, [...a.get()]]); } catch (error) { text = error.message; }
        if (image === 1) console.log(text);
      };
      for (const archive of ["plain.npz", pathToFileURL("packed.npz"), fs.readFileSync("packed.npz")]) {
        say(archive, "u8", { entry: "counts" });
        say(archive, "c64", { entry: "z" });
      }
      say("one.npz", "f64");
      say("plain.npz", "f64");
      say("plain.npz", "f64", { entry: "w" });
      say("zeros.npz", "f64");
      say("flipped.npz", "f64");
      say("tenths.npy", "i32");
      world.load("halves.npy", "f32").save("floats.npy");
      world.load("packed.npz", "c128", { entry: "z", grid: [1, 0] }).save("z.npy");`);
    const start = `import numpy as np
halves = np.arange(65536, dtype="u2").view("f2")
z = np.asfortranarray([[1 + 2j, 3], [-4j, 0.5]], dtype=">c16")
`;
    const run = (body) => execFileSync(PYTHON, ["-c", start + body], { cwd, encoding: "utf8" });
    run(`np.savez("plain", counts=np.arange(3), z=z); np.savez_compressed("packed", counts=np.arange(3), z=z)
np.savez("one", 2.5); np.savez_compressed("zeros", np.zeros(2 ** 21)); np.save("halves", halves)
np.save("tenths", np.asfortranarray([[1, 2, 3], [4, 5.1, 6]]))
open("flipped.npz", "wb").write(open("one.npz", "rb").read().replace(np.float64(2.5).tobytes(), np.float64(3).tobytes()))`);
    const { stdout, stderr } = await cli(["run", "-n", 2, "--heap", "6M", "main.ts"], { cwd }).done;
    const both = ["[[3],[0,1,2]]", '[[2,2],[{"re":1,"im":2},{"re":3,"im":0},{"re":0,"im":-4},{"re":0.5,"im":0}]]'];
    const errors = [
      /holds the arrays \["counts", "z"\]: name one/,
      /not one named "w"/,
      /arr_0.npy takes .*OUT_OF_MEMORY/,
      /does not have its checksum/,
      /element \[1, 1\] is 5.1, which does not fit i32/,
    ];
    expect(stderr).toBe("");
    expect(stdout.trim().split("\n")).toEqual([
      ...both,
      ...both,
      ...both,
      "[[1],[2.5]]",
      ...errors.map((error) => expect.stringMatching(error)),
    ]);
    const same = `np.array_equal(np.load("floats.npy"), halves, equal_nan=True), np.array_equal(np.load("z.npy"), z)`;
    expect(run(`print(${same})`)).toBe("True True\n");
  });

  // Small integers make every sum exact, whatever its order.
  test("computes what `assign`, `fold`, `reshape` and `matmul` do, on random shapes and strides", async () => {
    const cwd = program(`import * as fs from "node:fs";
      const load = (k, entry, grid) => world.load(k + ".npz", "f64", { entry, grid });
      const here = (array) => { const copy = coarray.allocateLocal("f64", array.shape); array.get(copy); return copy; };
      JSON.parse(fs.readFileSync("cases.json", "utf8")).forEach(({ order, ranges, op }, k) => {
        const [a, b, assigned, folded, p, q, product] = ["a", "b", "assigned", "folded", "p", "q", "product"].map((entry) => load(k, entry));
        const view = (array) => array.transpose(...order).section(...ranges);
        const check = (what, expected, make, compute) => {
          const found = make("f64", expected.shape), values = expected.get();
          compute(found);
          if (!found.get().every((value, at) => Object.is(value + 0, values[at] + 0))) console.log("case", k, what);
        };
        const f = (x, y) => Math.abs(x - y) % 5 + y ** 3, distribute = (...both) => world.distribute(...both);
        check("global assign", assigned, distribute, (c) => c.assign(f, view(a), b));
        check("assign", assigned, coarray.allocateLocal, (c) => c.assign(f, view(here(a)), here(b)));
        check(op, folded, coarray.allocateLocal, (c) => c.fold(op, f, view(here(a)), here(b)));
        check("global matmul", product, distribute, (c) => c.matmul(p.transpose(), q));
        check("matmul", product, coarray.allocateLocal, (c) => c.matmul(here(p).transpose(), here(q).reshape([q.shape[0], -1])));
      });
      if (image === 0) console.log("done");`);
    const body = `import json, numpy as np
random, cases = np.random.default_rng(1), []
for k in range(40):
  rank = random.integers(1, 4)
  numbers = lambda shape: random.integers(-4, 5, shape).astype("f8")
  a, order = numbers(random.choice([1, 2, 5, 19, 34], rank)), random.permutation(rank)
  ranges = [[[0, n, 1], [0, n, 2], [n - 1, -1, -1]][random.integers(3)] for n in a.transpose(order).shape]
  view = a.transpose(order)[tuple(slice(None, None, step) for _, _, step in ranges)]
  b = numbers([random.choice([1, n]) for n in view.shape[random.integers(rank):]])
  if k % 5 == 0: a.flat[random.integers(a.size, size=2)] = np.nan
  assigned, op = np.fmod(abs(view - b), 5) + b ** 3, ["sum", "min", "max", "argmin", "argmax"][random.integers(5)]
  axes = [axis for axis in range(rank) if random.integers(2)]
  kept = [1 if axis in axes else n for axis, n in enumerate(view.shape)]
  rows = np.moveaxis(assigned, axes, range(rank - len(axes), rank)).reshape(np.prod(kept), -1)
  m, n, depth = random.choice([1, 3, 14, 131], 3)
  p, q = numbers((depth, m)), numbers((depth, n))
  np.savez(str(k), a=a, b=b, assigned=assigned, folded=getattr(rows, op)(axis=1).reshape(kept), p=p, q=q, product=np.einsum("ki,kj", p, q))
  cases.append(dict(order=order.tolist(), ranges=ranges, op=op))
json.dump(cases, open("cases.json", "w"))`;
    execFileSync(PYTHON, ["-c", body], { cwd });
    expect(await cli(["run", "-n", 3, "main.ts"], { cwd }).done).toEqual({ code: 0, stdout: "done\n", stderr: "" });
  });
});
