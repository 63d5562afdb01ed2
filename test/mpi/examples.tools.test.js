import { describe, expect, test } from "vitest";
import { inRepository, needsClang, run } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";

const example = (name, ranks) => run(inRepository(`examples/mpi/${name}`), ranks);

describe.runIf(needsClang())("MPI's examples, run from their source", () => {
  test.each([
    ["ring.c", 4, "ring: the token came back as 6"],
    ["workers.c", 3, "workers: 78498 primes below 1000000"],
    ["heat.c", 3, "heat: 256 x 256, 500 steps, checksum 0795705c"],
  ])("%s on %i ranks", async (name, ranks, line) => {
    expect(await example(name, ranks)).toMatchObject({ code: 0, stderr: "", lines: [line] });
  });

  test("deadlock.c is explained", async () => {
    const { code, stderr } = await example("deadlock.c", 2);
    expect(stderr).toMatch(
      /rank 0 {2}MPI_Barrier, for rank 1 .*deadlock.c:11\n {2}rank 1 {2}MPI_Recv, .*tag 8 .*deadlock.c:10/,
    );
    expect(code).toBe(1);
  });

  test.runIf(needsFortran())("pi.f90", { timeout: 600_000 }, async () => {
    expect(await example("pi.f90", 3)).toMatchObject({ code: 0, lines: ["pi: 3.1415926536"] });
  });
});
