// A folder of commands that stand in for those of other implementations.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, entryOf } from "./cache.js";
import { execCommandLine } from "./executable.js";

/** The folder has a script for each of `names`, which runs `coarray bin NAME`. */
export function folderOfCommands(names: readonly string[]): string {
  const scripts = names.map((name) => `#!/bin/sh\n${execCommandLine(`bin ${name} "$@"`)}`);
  const folder = cached("bin", scripts, (work) => {
    names.forEach((name, k) => writeFileSync(join(work, name), scripts[k], { mode: 0o755 }));
  });
  // Any other folder ends with this process, and PATH would then lead to the system's own commands.
  if (folder === entryOf("bin", scripts)) return folder;
  throw new Error("cannot keep the commands in the cache: set XDG_CACHE_HOME to a folder that can be written");
}
