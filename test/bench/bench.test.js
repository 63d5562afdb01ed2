import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { needs } from "../support/tools.js";

const main = fileURLToPath(new URL("../../bench/main.js", import.meta.url));
const bench = (args, env) => spawnSync(process.execPath, [main, "--quick", ...args], { encoding: "utf8", env });

test.runIf(needs("mpirun.openmpi", "mpicc.openmpi", "caf.openmpi"))("every operation runs beside its peers", () => {
  const { status, stdout, stderr } = bench(["--shared"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/geometric mean\*\*[ |]+\d+\.\d\d .*\| +\d+\.\d\d \|$/m);
});

test("without the peers, it says what to install and still measures coarray", () => {
  const { status, stdout, stderr } = bench(["--shared", "--rows", "put8"], { PATH: "/nonexistent" });
  expect(status).toBe(0);
  expect(stderr).toContain("apt-get install openmpi-bin libopenmpi-dev");
  expect(stderr).toContain("apt-get install libcoarrays-openmpi-dev");
  expect(stdout).toMatch(/^\| put8 +\| +[\d.,]+ \| +– \|/m);
});

test("an unknown row is refused", () => {
  const { status, stderr } = bench(["--tcp", "--rows", "put9"]);
  expect(status).toBe(2);
  expect(stderr).toContain('there is no row "put9"; choose from put8, get8');
});
