import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { Commands } from "../../bench/harness/commands.js";
import { sweep } from "../../bench/sections/sweep.js";
import { needs } from "../support/tools.js";

const main = fileURLToPath(new URL("../../bench/main.js", import.meta.url));
const bench = (args, env) => spawnSync(process.execPath, [main, "--quick", ...args], { encoding: "utf8", env });

test.runIf(needs("mpirun.openmpi", "mpicc.openmpi", "caf.openmpi"))("every operation runs beside its peers", () => {
  const { status, stdout, stderr } = bench(["--shared"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/geometric mean\*\*[ |]+\d+\.\d\d .*\| +\d+\.\d\d \|$/m);
});

test.runIf(needs("mpirun.openmpi", "mpicc.openmpi"))("every pattern runs beside its twin, between processes", () => {
  const { status, stdout, stderr } = bench(["--procs", "--tcp", "--rows", "patterns"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/^\| two processes.*\| +– \| +\d+\.\d\d \| +\w+, \d+\.\d\d \|$/gm)).toHaveLength(2);
});

test.runIf(needs("mpirun.openmpi", "mpicc.openmpi"))("each call of the size chart runs beside its twin", () => {
  const { status, stdout, stderr } = bench(["--sizes", "--placements", "shared"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/^\| \w+ +(\| +\d+\.\d\d ){2}\|$/gm)).toHaveLength(5);
});

test.runIf(needs("mpirun.openmpi", "mpicc.openmpi", "caf.openmpi"))("distributed arrays run beside their peers", () => {
  const { status, stdout, stderr } = bench(["--arrays"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/^\|.*\| +\d+\.\d\d \|$/gm)).toHaveLength(10);
  expect(stdout).toMatch(/grows a process by at most \d/);
});

test("calls run beside piscina, and a mailbox beside buckets", () => {
  const { status, stdout, stderr } = bench(["--calls", "--mailbox"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/^\|.*\| +\d+\.\d\d \|$/gm)).toHaveLength(10);
});

test("every call of the sweep runs, and leaves the right data", () => {
  const rows = sweep.rows.flatMap((call) => [`${call}/8`, `${call}/128`]);
  const commands = new Commands({ node: process.execPath });
  const output = commands.execute([...commands.typescript("sweep"), "0", ...rows]);
  expect(new Set(output.match(/(?<=^result )\w+/gm))).toEqual(new Set(sweep.rows));
});

test("without the peers, it says what to install and still measures coarray", () => {
  const { status, stdout, stderr } = bench(["--shared", "--rows", "put8"], { PATH: "/nonexistent" });
  expect(status).toBe(0);
  expect(stderr).toContain("apt-get install openmpi-bin libopenmpi-dev");
  expect(stderr).toContain("apt-get install libcoarrays-openmpi-dev");
  expect(stdout).toMatch(/^\| put8 +\| +[\d.,]+ \| +– \|/m);
});

test.each([
  ["--rows", "put9", 'there is no row "put9"; choose from put8, get8'],
  ["--placements", "udp", 'there is no placement "udp"; choose from shared, procs, tcp'],
  ["--bytes", "100", '--bytes takes powers of two from 8 to 8M, not "100"'],
  ["--budget", "soon", "--budget takes milliseconds, not soon"],
])("%s %s is refused", (option, value, message) => {
  const { status, stderr } = bench(["--tcp", option, value]);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
});
