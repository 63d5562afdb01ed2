import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../job/support.js";

const FOLDERS = ["assembly", "host", "toolchain", "transport", "web"];
const DECLARATION = /^(?:export )?(?:abstract |const )?(?:(?:interface|class|enum) (\w+)|type (\w+).*)/gm;
/** The demos are programs of their own, and a public interface has the name of the class that implements it. */
const APART = /^web\/demos\/|^host\/(arrays|distributed)\/types\.ts$/;

test("a type name has one meaning", () => {
  const paths = FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  const meanings = {};
  for (const path of paths.filter((path) => path.endsWith(".ts") && !APART.test(path))) {
    for (const [line, name, alias] of readFileSync(join(ROOT, path), "utf8").matchAll(DECLARATION)) {
      // Aliases that say the same have one meaning.
      const meaning = alias && line.endsWith(";") ? line.replace("export ", "") : path;
      (meanings[name ?? alias] ??= new Map()).set(meaning, path);
    }
  }
  const twice = Object.entries(meanings).filter(([, places]) => places.size > 1);
  expect(twice.map(([name, places]) => `${name}: ${[...places.values()].join(", ")}`)).toEqual([]);
});
