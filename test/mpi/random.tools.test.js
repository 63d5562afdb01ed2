import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { compile, folder, inRepository, needsClang, overSockets, run } from "../abi/support.js";
import { needs } from "../support/tools.js";

const SOURCE = inRepository("test/mpi/programs/random.c");
const OPEN_MPI = [
  "--allow-run-as-root",
  "--oversubscribe",
  "--mca",
  "btl",
  "self,vader",
  "--mca",
  "oob_tcp_if_include",
  "lo",
];
const SEEDS = process.env.SEEDS ?? "12";

describe.runIf(needsClang() && needs("mpicc.openmpi", "mpirun.openmpi"))(
  "random programs",
  { timeout: 180_000 },
  () => {
    const native = join(folder, "random");
    let program;
    beforeAll(async () => {
      execFileSync("mpicc.openmpi", ["-O1", SOURCE, "-o", native]);
      program = await compile("cc", SOURCE);
    });

    test.each([
      [2, 1, 1000],
      [5, 2, 2000],
      [4, overSockets(3), 3000],
    ])("give what they give under Open MPI, on %i ranks with --procs %s", async (ranks, processes, first) => {
      const args = [String(first), SEEDS];
      const expected = execFileSync("mpirun.openmpi", [...OPEN_MPI, "-n", String(ranks), native, ...args], {
        encoding: "utf8",
      });
      expect(expected.split("\n")).toHaveLength(ranks * SEEDS + 1);
      expect(await run(program, ranks, processes, args)).toMatchObject({ stderr: "", code: 0, stdout: expected });
    });
  },
);
