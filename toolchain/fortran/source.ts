// The parts of GCC's source that the plugin and libgfortran are built from.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { builtOnce, execute, makeFolders, remove } from "./cache.js";
import { downloadGcc } from "./download.js";
import { fetchedSource, type FortranTools } from "./tools.js";

const PARTS = ["libgfortran", "libgcc/gthr.h", "gcc/BASE-VER", "gcc/fortran/*.h", "gcc/fortran/*.def"];

function extract(archive: string, into: string): Promise<unknown> {
  const flags = ["--strip-components=1", "--no-same-owner", "--wildcards", "--no-wildcards-match-slash"];
  return execute(into, "tar", ["-xf", archive, ...flags, ...PARTS.map((part) => `*/${part}`)]);
}

function unpack(archive: string): Promise<string> {
  const inputs = [archive, String(statSync(archive).size), ...PARTS];
  return builtOnce("gcc-source", inputs, (work) => [[() => extract(archive, work)]]);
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

/** Downloads the source, if `tools` have none. */
export async function setUpSource(tools: FortranTools): Promise<FortranTools> {
  if (tools.source !== "") return tools;
  const source = await builtOnce(...fetchedSource(tools.version), async (work) => {
    const [scratch] = makeFolders(work, "scratch");
    const archive = await downloadGcc(scratch, tools.version);
    return [[() => extract(archive, work)], [async () => remove(scratch)]];
  });
  return { ...tools, source };
}
