import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { coarray, compile, inRepository, needsClang, overSockets, run } from "../abi/support.js";

const SOURCE = inRepository("test/mpi/programs/mistakes.c");
const lines = readFileSync(SOURCE, "utf8").split("\n");

/** The place of the line whose comment names a mistake. */
const placeOf = (name) =>
  `mistakes.c:${1 + lines.findIndex((line) => line.split("; // ")[1]?.split(" ").includes(name))}`;

const EXPLAINED = {
  early: /^rank \d: MPI_Barrier: MPI_Init has not been called/,
  rank: "rank 1: MPI_Send: the destination is 2, and the ranks of MPI_COMM_WORLD go from 0 to 1 (MPI_ERR_RANK)",
  truncation: "rank 1: MPI_Recv: rank 0, tag 8, has sent 3 MPI_DOUBLE, and the buffer has room for only 2 MPI_DOUBLE",
  type: "rank 1: MPI_Recv: rank 0, tag 8, has sent 3 MPI_DOUBLE, which does not match the type of 6 MPI_INT",
  tag: "rank 1  MPI_Recv, from rank 0, tag 7; it has not received a message from rank 0, tag 8",
  unsafe: "rank 0  MPI_Send, to rank 1, tag 0 (a send may wait for its receive)",
  roots: /rank 0 calls MPI_Reduce with MPI_SUM of 1 MPI_DOUBLE, root 0, but rank 1 calls MPI_Reduce .*, root 1/,
  started: "rank 0  MPI_Wait, for MPI_Ibcast with rank 1",
  stray: /MPI_Finalize: rank \d has made a collective call that this rank has not/,
  exit: "rank 0: MPI_Finalize: rank 1 has stopped",
  "win-epoch": "rank 0: MPI_Put: no access epoch is open on rank 1: open one with MPI_Win_fence, MPI_Win_start,",
  "win-lock": /rank \d {2}MPI_Win_lock, at rank 0, behind rank \d/,
  "win-range": /rank 0: MPI_Get: 2 MPI_DOUBLE at displacement 3, .* take bytes 24\.\.40, and rank 1 has 32 bytes/,
  "win-type": "rank 1: MPI_Put: the origin buffer has 2 MPI_INT, which does not match the target's 1 MPI_DOUBLE",
  file: "rank 0: MPI_File_delete: spawning, ports, MPI-IO, MPI_T and PMPI_ are not supported",
};

describe.runIf(needsClang())("a mistake in an MPI program", () => {
  let program;
  beforeAll(async () => void (program = await compile("cc", SOURCE)));

  test.concurrent.each([
    ...Object.keys(EXPLAINED).map((name) => [name, 1]),
    ["tag", overSockets(2)],
    ["stray", overSockets(2)],
  ])("names the rank, the call and the line: %s, with --procs %s", async (name, processes) => {
    const { code, stderr } = await run(program, 2, processes, [name]);
    expect(stderr).toMatch(EXPLAINED[name]);
    expect(stderr).toContain(placeOf(name));
    expect(code).toBe(1);
  });

  test("a missing MPI_Finalize gets a warning, and fails a checked run", async () => {
    const warning = expect.stringContaining("warning: the program ends without MPI_Finalize");
    expect(await run(program, 2, 1, ["unfinalized"])).toMatchObject({ code: 0, stderr: warning });
    const report = expect.stringContaining("misuse of MPI: the program ends without MPI_Finalize");
    expect(await coarray(["run", "-n", 2, "--check", program, "unfinalized"])).toMatchObject({
      code: 1,
      stderr: report,
    });
  });

  test("MPI_Abort ends the job with its code", async () => {
    expect(await run(program, 2, 2, ["abort"])).toMatchObject({
      code: 3,
      stderr: "rank 1: MPI_Abort with the error code 3\n",
    });
  });
});
