// A folder of commands that stand in for those of other implementations.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.js";
import { execCommandLine } from "./executable.js";

/** The folder has a script for each of `names`, which runs `coarray bin NAME`. */
export function folderOfCommands(names: readonly string[]): string {
  const scripts = names.map((name) => `#!/bin/sh\n${execCommandLine(`bin ${name} "$@"`)}`);
  return cached("bin", scripts, (work) => {
    names.forEach((name, k) => writeFileSync(join(work, name), scripts[k], { mode: 0o755 }));
  });
}
