// Gathers what TypeScript's language service needs in order to check a program in a page.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";

const ts = createRequire(import.meta.url)("typescript");
const LIBRARIES = ["es2024", "esnext.disposable", "webworker", "webworker.iterable"];

/** Texts by path: the standard library under /lib, and under /coarray the package's declarations from `entry` on. */
export function declarationsFrom(entry) {
  const library = dirname(ts.getDefaultLibFilePath({}));
  const types = join(entry, "../../..");
  const texts = {};
  const visitLibrary = (name) => visit(join(library, `lib.${name}.d.ts`), library, "lib");
  function visit(path, folder, home) {
    const key = `/${home}/${relative(folder, path).replaceAll(sep, "/")}`;
    if (key in texts) return;
    const { importedFiles, libReferenceDirectives } = ts.preProcessFile((texts[key] = readFileSync(path, "utf8")));
    for (const { fileName } of libReferenceDirectives) visitLibrary(fileName);
    for (const { fileName } of importedFiles) visit(join(path, "..", fileName.replace(/js$/, "d.ts")), folder, home);
  }
  LIBRARIES.forEach(visitLibrary);
  visit(entry, types, "coarray");
  return texts;
}
