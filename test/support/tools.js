import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The path of a program on PATH (or the program itself, if it is given as a path), or undefined. */
export function which(tool) {
  const candidates = tool.includes("/") ? [tool] : (process.env.PATH ?? "").split(delimiter).map((d) => join(d, tool));
  return candidates.find(isExecutable);
}

/**
 * Whether all these system tools are installed: `describe.runIf(needs("clang-22"))`.
 * With COARRAY_REQUIRE_TOOLS=1 a missing tool is an error, so that CI never skips a test quietly.
 */
export function needs(...tools) {
  if (process.env.COARRAY_NODE_ONLY) throw new Error("`npm test` needs only Node: name this file *.tools.test.js");
  const missing = tools.flat().filter((tool) => !which(tool));
  if (missing.length === 0) return true;
  const message = `these tests need ${missing.join(", ")} on PATH`;
  if (process.env.COARRAY_REQUIRE_TOOLS === "1") throw new Error(message);
  console.warn(`skipped: ${message}`);
  return false;
}
