import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { crc32, inflateSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { compile, needsClang } from "../abi/support.js";
import { cli, folderWith, start } from "../job/support.js";
import { run } from "./run.js";

const folder = fileURLToPath(new URL("../../examples", import.meta.url));
const example = (name) => join(folder, `${name}.ts`);

/** The plate of heat.ts, with no images and no halos. */
function plate(n, steps) {
  const cells = (of) => Float64Array.from({ length: n * n }, (_, k) => of(Math.floor(k / n), k % n));
  let u = cells((i, j) => {
    const x = (j + 0.5) / n - 0.5,
      y = (i + 0.5) / n - 0.5;
    return x * x + y * y > 0.04 && x * x + y * y < 0.09 ? 100 : 20;
  });
  const at = (i, j) => u[((i + n) % n) * n + ((j + n) % n)];
  for (let step = 0; step < steps; step++) {
    u = cells((i, j) => 0.2 * (at(i, j) + at(i, j - 1) + at(i, j + 1) + at(i - 1, j) + at(i + 1, j)));
  }
  return u;
}

function checksum(cells) {
  const sum = new Uint32Array(cells.buffer).reduce((sum, word, k) => sum + BigInt(word) * BigInt(2 * k + 1), 0n);
  return BigInt.asUintN(32, sum).toString(16).padStart(8, "0");
}

/** The middle cell of diffusion.ts. */
function centre(n, steps) {
  const cells = (of) => upTo(n ** 3, (at) => of(Math.floor(at / n / n), Math.floor(at / n) % n, at % n));
  let u = cells((...index) => index.reduce((product, k) => product * Math.sin((Math.PI * (k + 1)) / (n + 1)), 1));
  const at = (...index) => (index.every((k) => k >= 0 && k < n) ? u[(index[0] * n + index[1]) * n + index[2]] : 0);
  for (let step = 0; step < steps; step++) {
    u = cells((i, j, k) => (at(i, j, k) + at(i - 1, j, k) + at(i + 1, j, k) + at(i, j - 1, k) + at(i, j + 1, k) + at(i, j, k - 1) + at(i, j, k + 1)) / 7);
  }
  return at(n >> 1, n >> 1, n >> 1);
}

const binomial = (n, k) => (k === 0 ? 1 : (binomial(n - 1, k - 1) * n) / k);
const upTo = (length, line) => Array.from({ length }, (_, k) => line(k));

const EXAMPLES = {
  hello: { prints: (images) => upTo(images, (k) => `Hello from image ${k} of ${images}, which holds ${k * k}`) },
  heat: {
    args: ["67", "40"],
    prints: () => [
      ...upTo(5, (k) => `step ${8 * (k + 1)} of 40`),
      `heat: 67 x 67, 40 steps, checksum ${checksum(plate(67, 40))}`,
    ],
  },
  transpose: { args: ["50"], prints: () => ["transpose: 50 x 50, every element in place"] },
  wavefront: { args: ["101"], prints: () => ["wavefront: 101 x 101, corner 202"] },
  histogram: { prints: () => upTo(21, (k) => expect.stringMatching(`^ ?${k} +${binomial(20, k)}( #+)?$`)) },
  "hash-table": { prints: () => ["hash-table: 500 keys, each counted 4 times"] },
  ragged: { prints: () => ["ragged: 1000 rows, the longest of 179 terms"] },
  diffusion: { args: ["9", "6"], prints: () => [`diffusion: 6 steps, centre ${centre(9, 6)}`] },
  "conjugate-gradients": { args: ["20"], prints: () => [expect.stringMatching(/^conjugate gradients: 20 x 20, solved in \d\d steps$/)] },
  "k-means": { prints: () => [`k-means: 3 steps, clusters of ${upTo(5, () => 4000).join(", ")}`] },
  multigrid: { args: ["4"], prints: () => [expect.stringMatching(/^multigrid: 17 x 17, wrong by /)], sameBits: true },
  particles: { args: ["500", "6"], prints: () => [expect.stringMatching(/^particles: 500 after 6 steps/)], sameBits: true },
  kmers: { args: ["20000"], prints: () => [expect.stringMatching(/^kmers: 19993 of length 8, \d+ different, the commonest \d+ times$/)] },
  "breadth-first": { args: ["5000"], prints: () => [expect.stringMatching(/^breadth-first: 5000 vertices in \d+ levels$/)] },
  lookup: { prints: (images) => [`lookup: ${images * 20_000} replies, all right`] },
  matmul: { args: ["37"], prints: () => ["matmul: 37 x 37, every element exact"] },
  survivors: {
    // The launcher adds its own remarks on the failure.
    keep: /^survivors/,
    prints: (images) => [
      `survivors: 78498 primes below a million; the last image is ${images > 1 ? "failed" : "running"}`,
    ],
  },
};

const PLACEMENTS = [
  [1, 1],
  [3, 1],
  [7, 3],
];
const FURTHER = {
  heat: [
    [2, 2],
    [64, 1],
  ],
  matmul: [[6, 1]],
  survivors: [[2, 2]],
};

test("every example is tested", () => {
  const files = readdirSync(folder).filter((name) => name.endsWith(".ts"));
  expect(files.sort()).toEqual(
    Object.keys(EXAMPLES)
      .map((name) => `${name}.ts`)
      .sort(),
  );
});

describe.each(Object.entries(EXAMPLES))("%s", (name, { args, prints, keep = /^/, sameBits }) => {
  let first;
  test.each([...PLACEMENTS, ...(FURTHER[name] ?? [])])("%i images in %i processes", async (images, processes) => {
    const { exitCode, lines } = await run(example(name), { images, processes }, args);
    expect(exitCode, lines.join("\n")).toBe(0);
    expect(lines.filter((line) => keep.test(line))).toEqual(prints(images));
    if (sameBits) expect(lines).toEqual((first ??= lines));
  });
});

test.each([
  ["heat", "2"],
  ["heat", "many"],
  ["wavefront", "2"],
])("%s refuses the size %s", async (name, size) => {
  const { exitCode, lines } = await run(example(name), { images: 3 }, [size]);
  expect(exitCode).toBe(1);
  expect(lines.join("\n")).toContain("SIZE must be a whole number from 3 up");
});

test("diffusion, stopped on 6 images and restarted on 4, ends with the same bits", async () => {
  const cwd = folderWith();
  const diffuse = (flags, steps, file) => cli(["run", ...flags, example("diffusion"), 12, steps, file], { cwd });
  const first = diffuse(["-n", 6, "--procs", 2, "--grace", 60], 1e9, "stopped.npy");
  await first.seen(/from step 0/);
  first.child.kill("SIGTERM");
  const steps = Number((await first.seen(/stopped after (\d+)/))[1]) + 20;
  expect((await first.done).code).toBe(0);
  expect((await diffuse(["-n", 4], steps, "stopped.npy").done).stdout).toMatch(`from step ${steps - 20}\n`);
  expect((await diffuse(["-n", 1], steps, "straight.npy").done).code).toBe(0);
  expect(readFileSync(join(cwd, "stopped.npy"))).toEqual(readFileSync(join(cwd, "straight.npy")));
});

test.runIf(needsClang())("the C kernel sums the series", async () => {
  const module = await compile("cc", "-shared", join(folder, "kernel/series.c"));
  const outcome = await run(example("kernel/main"), { images: 3, processes: 2 }, [module]);
  expect(outcome).toEqual({ exitCode: 0, lines: ["series: 1000000 terms, sum 1.644933"] });
});

test("the server answers requests, also after a bad one", async () => {
  const server = start(process.execPath, [example("server/main").replace(/ts$/, "mjs"), 0, 3]);
  const [url] = await server.seen(/http:\S+\//);
  const ask = async (query) => fetch(url + query).then(async (response) => [response.status, await response.json()]);
  expect(await ask("?q=2")).toEqual([400, { error: expect.stringContaining("between 0 and 1") }]);
  expect(await Promise.all(["?q=0.25", "?q=1"].map(ask))).toEqual([249_999, 999_999].map((value) => [200, { value }]));
});

test("heat draws its plate as a PNG", async () => {
  const scratch = mkdtempSync(join(tmpdir(), "coarray-heat-")),
    path = join(scratch, "heat.png");
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  expect((await run(example("heat"), { images: 3 }, ["20", "4", path])).exitCode).toBe(0);

  const file = readFileSync(path),
    chunks = {};
  expect(file.toString("hex", 0, 8)).toBe("89504e470d0a1a0a");
  for (let at = 8, end; at < file.length; at = end + 4) {
    end = at + 8 + file.readUInt32BE(at);
    expect(file.readUInt32BE(end)).toBe(crc32(file.subarray(at + 4, end)));
    chunks[file.toString("latin1", at + 4, at + 8)] = file.subarray(at + 8, end);
  }
  expect(Object.keys(chunks)).toEqual(["IHDR", "IDAT", "IEND"]);
  expect([chunks.IHDR.readUInt32BE(0), chunks.IHDR.readUInt32BE(4)]).toEqual([20, 20]);
  const lines = inflateSync(chunks.IDAT);
  plate(20, 4).forEach((cell, k) => {
    const at = Math.floor(k / 20) * 61 + 1 + 3 * (k % 20);
    expect(Math.abs(lines[at] + lines[at + 1] + lines[at + 2] - (765 * (cell - 20)) / 80)).toBeLessThan(1);
  });
});
