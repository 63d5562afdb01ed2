import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

const nodeOnly = { regex: "^(node:|ws$|esbuild$)", message: "Only files named for Node may use Node." };
const above = (folders) => ({
  regex: `(^|/)(${folders.join("|")})/`,
  message: "Imports point one way: edges, model, transport, kernels.",
});
const forbid = (...patterns) => ({ "no-restricted-imports": ["error", { patterns }] });
const namedForNode = ["**/node/**", "**/node.ts", "**/node-*.ts"];

export default ts.config(
  { ignores: ["dist", "build"] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  // `arguments` shows what a call was given beyond its parameters, with no change to its type and no allocation.
  { files: ["host/**"], rules: { "prefer-rest-params": "off" } },
  { files: ["transport/**"], rules: forbid(above(["host", "web"])) },
  { files: ["transport/**"], ignores: namedForNode, rules: forbid(nodeOnly, above(["host", "web", "node"])) },
  {
    files: ["host/**"],
    ignores: [...namedForNode, "host/cli/**", "host/browser/**"],
    rules: forbid(nodeOnly, above(["node", "cli", "browser", "web"])),
  },
  { files: ["toolchain/**"], rules: forbid(above(["node", "cli", "browser", "web"])) },
  { files: ["host/browser/**", "web/**"], rules: forbid(nodeOnly, above(["node", "cli"])) },
);
