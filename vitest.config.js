import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** `npm run test:tools`: tests that need browsers, compilers, launchers or the package registry, and the slow ones. */
const TOOLS = "test/**/*.tools.test.js";
/** `npm run test:on-demand`: too slow for every run, or in need of privileges. */
const ON_DEMAND = "test/on-demand/**/*.test.js";

// The conformance cases are plain modules, which Node loads in less time than Vite takes to transform them.
const server = { deps: { external: [/\/test\/conformance\/(cases|kit|random)\//] } };

function project(name, include, others, options) {
  const exclude = [...others, "**/node_modules/**"];
  const timeouts = { testTimeout: 60_000, hookTimeout: 120_000 };
  return { test: { name, include: [include], exclude, server, ...timeouts, ...options } };
}

// By default two cores get one worker, and are idle whenever its test waits.
const maxWorkers = Math.max(2, availableParallelism() - 1);
// Extra certificates double the time that Node takes to start, and only npm needs them.
const env = { NODE_EXTRA_CA_CERTS: "", COARRAY_NPM_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "" };

const core = project("core", "test/**/*.test.js", [TOOLS, ON_DEMAND], {
  maxWorkers,
  env: { ...env, COARRAY_NODE_ONLY: "1" },
});
const tools = project("tools", TOOLS, [], { maxWorkers, env, sequence: { groupOrder: 1 } });

export default defineConfig(({ mode }) => ({
  test: { projects: mode === "on-demand" ? [project("on-demand", ON_DEMAND, [])] : [core, tools] },
}));
