// Random programs on nested derived types, against the same programs with one array in the place of the images.
// FORTRAN_SEED and FORTRAN_PROGRAMS choose others, and more.
import { describe, expect, test } from "vitest";
import { compile, run, save } from "../abi/support.js";
import { randomProgram } from "./random/program.js";
import { COUNTING_HEAP, native, needsFortran, PLACEMENTS, program } from "./support.js";

const FIRST = Number(process.env.FORTRAN_SEED ?? 4);
const SEEDS = Array.from({ length: Number(process.env.FORTRAN_PROGRAMS ?? 3) }, (_, k) => FIRST + k);
const FLAGS = ["-ffree-line-length-none"];

describe.runIf(needsFortran())("random programs", () => {
  test.each(SEEDS)("seed %i agrees with its model, and leaves the heap empty", async (seed) => {
    const { coarrays, model } = randomProgram(seed, 80);
    const [images, processes] = PLACEMENTS[seed % PLACEMENTS.length];
    const expected = native([...FLAGS, save("model.f90", model)], `${images}\n`);
    // Only an optimised unit inlines the steps of a walk.
    const flags = [...FLAGS, seed % 2 === 0 ? "-O0" : "-O2"];
    const module = await compile("fc", ...flags, ...COUNTING_HEAP, program("checks.f90"), save("random.f90", coarrays));
    const { lines, stderr, code } = await run(module, images, processes);
    expect({ lines, stderr, code }).toEqual({ lines: expected.trim().split("\n").sort(), stderr: "", code: 0 });
  });
});
