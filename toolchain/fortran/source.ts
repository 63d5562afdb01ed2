// The parts of GCC's source that the plugin and libgfortran are built from.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { builtOnce, execute } from "./cache.js";
import type { FortranTools } from "./tools.js";

const PARTS = ["libgfortran", "libgcc/gthr.h", "gcc/BASE-VER", "gcc/fortran/*.h", "gcc/fortran/*.def"];

function unpack(archive: string): Promise<string> {
  const flags = ["--strip-components=1", "--no-same-owner", "--wildcards", "--no-wildcards-match-slash"];
  const args = ["-xf", archive, ...flags, ...PARTS.map((part) => `*/${part}`)];
  const inputs = [archive, String(statSync(archive).size), ...PARTS];
  return builtOnce("gcc-source", inputs, (work) => [[() => execute(work, "tar", args)]]);
}

/** Returns the root of the source. */
export async function unpackSource({ source, major }: FortranTools): Promise<string> {
  const root = statSync(source).isDirectory() ? resolve(source) : await unpack(resolve(source));
  const stamp = join(root, "gcc", "BASE-VER");
  if (!existsSync(stamp) || parseInt(readFileSync(stamp, "utf8")) !== major) {
    throw new Error(`${source} is not the source of GCC ${major}, which is gfortran's version`);
  }
  return root;
}
