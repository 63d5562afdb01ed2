// The table from which the bindings are generated, against the host's procedures.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { procedures, proceduresOfAnyPhase } from "../../host/mpi/index.js";
import { PROCEDURES } from "../../toolchain/mpi/procedures.js";

test("the host has the table's procedures, with as many parameters, and no others", () => {
  const hosted = Object.entries({ ...procedures({ env: {} }), ...proceduresOfAnyPhase() });
  const found = hosted.filter(([name]) => /^MPI_.*(?<!_f)$/.test(name)).map(([name, body]) => [name, body.length]);
  const wanted = PROCEDURES.filter(({ home, name, target }) => home === "host" && name === target);
  expect(Object.fromEntries(found)).toEqual(
    Object.fromEntries(wanted.map(({ name, parameters }) => [`MPI_${name}`, parameters.length])),
  );
});

test("mpif.h suits fixed form", () => {
  const lines = readFileSync(new URL("../../dist/mpi/include/mpif.h", import.meta.url), "utf8").split("\n");
  expect(lines.filter((line) => !/^(!.*| {6}\S.{0,65}|)$/.test(line))).toEqual([]);
});
