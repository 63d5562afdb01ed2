import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";
import { layoutRule } from "./scripts/layout-rule.js";

const layout = layoutRule({
  // A folder imports from earlier rows, or without a cycle from its own. Sub-folders are in their folder's row.
  rows: [
    ["assembly", "build"], // The kernels, and what they compile to.
    ["transport/memory"],
    ["transport/copy"],
    ["transport/shm"],
    ["transport/net"],
    ["host/base"],
    ["host/rma"],
    ["host/p2p"],
    ["host/collectives"],
    ["host/teams", "host/sync", "host/datatypes", "host/compute"],
    ["host/arrays"],
    ["host/windows", "host/distributed"],
    ["host/wasm"],
    ["host/api", "host/abi"],
    ["host/mpi"],
    ["host/tools", "host/serve"],
    ["host/job"],
    ["toolchain"],
    ["host/node", "host/browser", "host/cli", "web"],
    ["guest"],
  ],
  nodeFiles: /^(host\/cli|toolchain)\/|\/node\/|\/node(-[^/]*)?\.[jt]s$/,
  nodePackages: /^(node:|ws$|esbuild$)/,
});

export default ts.config(
  { ignores: ["dist", "build"] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  // `arguments` shows what a call was given beyond its parameters, with no change to its type and no allocation.
  { files: ["host/**"], rules: { "prefer-rest-params": "off" } },
  {
    // All else is source.
    ignores: ["*.js", "bench/**", "examples/**", "scripts/**", "test/**"],
    plugins: { coarray: { rules: { layout } } },
    rules: { "coarray/layout": "error" },
  },
);
