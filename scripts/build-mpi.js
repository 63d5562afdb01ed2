// Writes the generated sources of MPI's bindings.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";

export async function buildMpi(root, folder) {
  const entryPoints = [join(root, "toolchain/mpi/generate.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", platform: "node", write: false });
  const { generateBindings } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  for (const [name, text] of Object.entries(generateBindings(join(root, "guest/mpi")))) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    // A header that is written again would have make compile all that includes it.
    if (!existsSync(path) || readFileSync(path, "utf8") !== text) writeFileSync(path, text);
  }
}
