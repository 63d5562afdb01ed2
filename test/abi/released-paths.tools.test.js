// Users' projects name files inside the package, so those paths must lead somewhere in what `npm pack` ships.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { beforeAll, expect, test } from "vitest";
import { coarray, folder, inRepository, needsClang, save } from "./support.js";

beforeAll(() => {
  const source = join(folder, "source");
  const manifest = JSON.parse(readFileSync(inRepository("package.json"), "utf8"));
  for (const name of ["assembly", "guest", "shmem"])
    cpSync(inRepository(name), join(source, name), { recursive: true });
  save("source/package.json", JSON.stringify({ ...manifest, scripts: {} }));
  const [{ files }] = JSON.parse(execFileSync("npm", ["pack", "--dry-run", "--json"], { cwd: source, stdio: "pipe" }));
  for (const { path } of files) cpSync(join(source, path), join(folder, "node_modules/coarray", path));
});

test("a tsconfig's path to assembly/sdk/coarray gives the SDK's names", () => {
  const main = join(folder, save("main.ts", 'export * from "coarray";'));
  const paths = { coarray: [join(folder, "node_modules/coarray/assembly/sdk/coarray")] };
  const program = ts.createProgram([main], { paths, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const names = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(main)));
  expect(names.map(({ name }) => name)).toEqual(expect.arrayContaining(["init", "Stat", "range"]));
});

test.runIf(needsClang()).each([
  ["coarray.h", "coarray_put"],
  ["shmem.h", "shmem_long_put"],
  ["shmemx.h", "shmemx_wtime"],
])("shmem/include/%s declares %s", async (header, name) => {
  const input = `#include "node_modules/coarray/shmem/include/${header}"\nvoid *address = (void *)${name};\n`;
  expect(await coarray(["cc", "-fsyntax-only", "-x", "c", "-"], { input })).toMatchObject({ code: 0, stderr: "" });
});
