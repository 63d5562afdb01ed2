// Takes each synchronisation, in turn, out of each program that we show.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { needsClang } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";
import { cli, folderWith, ROOT } from "../job/support.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const within = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => /\.(ts|c|f90)$/.test(name) && !/^(lib|server|kernel)\//.test(name))
    .map((name) => [`${folder}/${name}`, read(`${folder}/${name}`)]);
const tutorial = [...read("docs/guide/tutorial.md").matchAll(/^```ts\n(\/\/ (.*)\n[^]*?)^```/gm)];
const PROGRAMS = [
  ...within("examples"),
  ...within("web/demos"),
  ...tutorial.map(([, text, name]) => [`tutorial/${name}`, text]),
];

/** A lock goes with its release. */
const SYNC = /\b(\w+\.(sync|syncImages|wait|exchange|drain|acquire)|shmem_\w+_wait_until)\(.*?\);|(?<=^ *)sync all$/gm;
const RELEASE = /\b\w+\.release\(.*?\);/g;

const ARGUMENTS = {
  heat: [24, 6],
  transpose: [30],
  wavefront: [30],
  matmul: [12],
  diffusion: [9, 4],
  "conjugate-gradients": [8],
  multigrid: [3],
  particles: [200, 3],
  kmers: [2000],
  "breadth-first": [500],
};
/** Shorter runs of the demos, which are made to be watched. */
const SHORTER = [
  [/steps = (12_000|1000)/, "steps = 6"],
  [/generations = 300/, "generations = 3"],
  [/2400 \/ size/, "0"],
  [/wake, 15/, "wake, 0"],
];
const IMAGES = { "tutorial/sections.ts": 2, "tutorial/handover.ts": 2 };

/** These end in an error or lose an image, which is what they show. */
const UNCHECKED = ["examples/mpi/deadlock.c", "web/demos/deadlock.ts", "tutorial/mistakes.ts"];
/** By program and number of the synchronisation: why it orders no access. */
const NEEDLESS = {
  "examples/survivors.ts 0": "it only finds failed images; all accesses are atomic",
  "examples/diffusion.ts 0": "the collective stopRequested orders the steps",
};
/** A lock or an atomic orders these accesses in some runs, and the checker judges the run that it sees. */
const SCHEDULED = ["web/demos/lost-update.ts 1", "tutorial/tasks.ts 1"];
/** A drain orders no access, but without it no item arrives, which the program's own check reports. */
const reportOf = (call) => (call.includes(".drain(") ? /error stop: / : /data race/);

/** An exchange moves data too. What is left of it without its synchronisation is a get. */
function without(call) {
  return call.includes(".exchange(") ? call.replace(/exchange.*/, "get();") : call.endsWith(";") ? "{}" : "";
}

/** Gives what runs the program with some flags. */
async function prepare(path, text) {
  for (const [pattern, shorter] of SHORTER) text = text.replace(pattern, shorter);
  // One demo shows a race, and then its cure.
  text = text.replace('await takeTickets("unlocked", false);', "");
  let file = basename(path);
  const cwd = folderWith({ [file]: text });
  const compiler = file.endsWith(".c") ? "cc" : path.includes("assembly") ? "build" : undefined;
  if (compiler)
    expect(await cli([compiler, file, "-o", (file = "main.wasm")], { cwd }).done).toMatchObject({ code: 0 });
  const args = path.startsWith("examples") ? (ARGUMENTS[basename(path).split(".")[0]] ?? []) : [];
  return (...flags) => cli(["run", "-n", IMAGES[path] ?? 4, ...flags, "--timeout", 50, file, ...args], { cwd }).done;
}

const linesOf = (output) => output.split("\n").sort();

for (const [path, text] of PROGRAMS.filter(([path]) => !UNCHECKED.includes(path))) {
  const available = path.endsWith(".c") ? needsClang() : path.endsWith(".f90") ? needsFortran() : true;
  describe.runIf(available)(path, () => {
    test("gives no alarm as it stands", async () => {
      const start = await prepare(path, text);
      const { code, stdout, stderr } = await start("--check");
      if (path.startsWith("examples")) expect(linesOf(stdout)).toEqual(linesOf((await start()).stdout));
      expect([code, stderr.replace(/^image \d failed.*\n/, "")]).toEqual([0, ""]);
    });

    const syncs = [...text.matchAll(SYNC)].filter(([call]) => !call.startsWith("atomic."));
    test.each(syncs.map((sync, k) => [k, sync[0], sync.index]))("without its %i: %s", async (k, call, at) => {
      let mutant = text.slice(0, at) + without(call) + text.slice(at + call.length);
      if (call.includes(".acquire(")) mutant = mutant.replace(RELEASE, "{}");
      const report = reportOf(call);
      const tries = SCHEDULED.includes(`${path} ${k}`) ? 20 : 1;
      let code,
        stderr = "";
      const start = await prepare(path, mutant);
      for (let run = 0; run < tries && !report.test(stderr); run++) ({ code, stderr } = await start("--check"));
      if (`${path} ${k}` in NEEDLESS) expect(stderr).toMatch(/^(image \d+(: error stop| failed): .*\n)?$/);
      else expect([code > 0, stderr]).toEqual([true, expect.stringMatching(report)]);
    });
  });
}
