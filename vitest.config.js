import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Files and folders of `npm run test:tools`. `npm test` has all other tests, which need nothing but Node. */
const TOOLS = [
  // These need browsers, compilers, launchers or the package registry.
  "test/abi/assemblyscript.test.js",
  "test/abi/cc.test.js",
  "test/abi/libc.test.js",
  "test/abi/newest-node.test.js",
  "test/abi/source-lines.test.js",
  "test/abi/released-paths.test.js",
  "test/abi/shmem.test.js",
  "test/bench/bench.test.js",
  "test/browser",
  "test/check/compiled.test.js",
  "test/check/mutations.test.js",
  "test/distributed/kernel.test.js",
  "test/distributed/numpy.test.js",
  "test/fortran",
  "test/job/containers.test.js",
  "test/job/heartbeats.test.js",
  "test/job/launchers.test.js",
  "test/job/package.test.js",
  "test/job/runtimes.test.js",
  // These take long, and `npm test` covers the core without them.
  "test/abi/random.test.js",
  "test/check/races.test.js",
  "test/check/random.test.js",
  "test/conformance/other-transport.test.js",
  "test/conformance/slow.test.js",
  "test/distributed/checkpoint.test.js",
  "test/examples",
  "test/job/endings.test.js",
  "test/job/footprint.test.js",
  "test/job/limits.test.js",
  "test/job/output.test.js",
  "test/job/processes.test.js",
  "test/job/shared-faults.test.js",
  "test/job/unwinding.test.js",
  "test/serve/long.test.js",
  "test/soak",
  "test/trace",
  "test/wire/stream.test.js",
];

/** Too slow for every run, or in need of privileges: `npm run test:on-demand`. */
const ON_DEMAND = ["test/on-demand"];

const testsIn = (paths) => paths.map((path) => (path.includes(".test.") ? path : `${path}/**/*.test.{js,ts}`));

function project(name, paths, others, options) {
  const [include, exclude] = [testsIn(paths), [...testsIn(others), "**/node_modules/**"]];
  return { test: { name, include, exclude, testTimeout: 60_000, hookTimeout: 120_000, ...options } };
}

// By default two cores get one worker, and are idle whenever its test waits.
const maxWorkers = Math.max(2, availableParallelism() - 1);
// Extra certificates double the time that Node takes to start, and only npm needs them.
const env = { NODE_EXTRA_CA_CERTS: "", COARRAY_NPM_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "" };

const core = project("core", ["test"], [...TOOLS, ...ON_DEMAND], {
  maxWorkers,
  env: { ...env, COARRAY_NODE_ONLY: "1" },
});
const tools = project("tools", TOOLS, [], { maxWorkers, env, sequence: { groupOrder: 1 } });

export default defineConfig(({ mode }) => ({
  test: { projects: mode === "on-demand" ? [project("on-demand", ON_DEMAND, [])] : [core, tools] },
}));
