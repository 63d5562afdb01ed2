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
});
