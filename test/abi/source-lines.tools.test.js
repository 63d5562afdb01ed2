import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { customSections, moduleOf, sectionsOf } from "../../host/base/wasm-binary.ts";
import { CHROMIUM, folderWith, ISOLATION, openBrowser, ROOT, serveFolder } from "../browser/harness.js";
import { needs } from "../support/tools.js";
import { coarray, compile, folder, needsClang, run, save } from "./support.js";

const HELPER = `#include <shmem.h>
static inline void send(long *to, int pe) {
  shmem_long_p(to, 1, pe);
}`;

// The loader replaces each memory.grow with longer code, which moves all that follows.
const MAIN = `#include <stdlib.h>
#include "helper.h"
long x;
static int compare(const void *a, const void *b) {
  return *(int *)a / *(int *)b;
}
int main(int argc, char **argv) {
  ${"__builtin_wasm_memory_grow(0, 0); ".repeat(9)}
  int list[] = {0, 0}, me = shmem_my_pe();
  if (argv[1][0] == 'p' && me == 1) send(&x, 7);
  if (argv[1][0] == 't' && me == 1) qsort(list, 2, sizeof *list, compare);
  if (me == 0) shmem_long_wait_until(&x, SHMEM_CMP_EQ, 1);
  else shmem_long_wait_until(&x, SHMEM_CMP_EQ, 2);
}`;

const framesOf = ({ stderr }) =>
  stderr
    .split("\n")
    .slice(1, -1)
    .map((line) => line.trim().replace(/:\d+\)$/, ")"));
const sectionsIn = (path) => customSections(sectionsOf(readFileSync(path)));

describe.runIf(needsClang())("source lines in C", () => {
  beforeAll(() => void [save("helper.h", HELPER), save("main.c", MAIN)]);

  test.each([
    ["-O2", 1],
    ["-O0", 2],
    ["-gdwarf-5", 1],
  ])("errors, traps and deadlocks give the user's frames alone, with %s in %i process(es)", async (flag, processes) => {
    expect((await coarray(["cc", flag, "-c", "main.c"])).code).toBe(0);
    const program = await compile("cc", "main.o");
    const [put, trap, deadlock] = await Promise.all(
      ["put", "trap", "deadlock"].map((how) => run(program, 2, processes, [how])),
    );
    expect(framesOf(put)).toEqual(["at send (helper.h:3)", "at main (main.c:10)"]);
    expect(framesOf(trap)).toEqual(["at compare (main.c:5)", "at main (main.c:11)"]);
    expect(framesOf(deadlock).map((row) => row.split(" ").at(-1))).toEqual(["main.c:12", "main.c:13"]);
  });

  test.runIf(needs(CHROMIUM))("a page gives the same lines, and AssemblyScript's", { timeout: 180_000 }, async () => {
    const script =
      'import { init } from "coarray";\nconst world = init();\nif (world.image == 1) world.syncImages([0]);\nworld.sync();';
    const site = folderWith({
      "index.html": '<script type="module">import { launch } from "./coarray.js"; self.launch = launch;</script>',
      "coarray.js": readFileSync(join(ROOT, "dist/browser.js")),
      "main.wasm": readFileSync(await compile("cc", "main.c")),
      "script.wasm": readFileSync(await compile("build", save("script.ts", script))),
    });
    const [browser, server] = await Promise.all([openBrowser(), serveFolder(site.path, ISOLATION)]);
    onTestFinished(() => Promise.all([browser.close(), server.close(), site.remove()]));
    const page = await browser.newPage();
    await page.goto(server.url);
    const reportOf = async (how) => {
      const job = await globalThis.launch(how === "script" ? "script.wasm" : "main.wasm", { images: 2, args: [how] });
      return (await job.done).error.match(/\w+\.\w+:\d+/g);
    };
    expect(await page.evaluate(reportOf, "put")).toEqual(["helper.h:3", "main.c:10"]);
    expect(await page.evaluate(reportOf, "trap")).toEqual(["main.c:5", "main.c:11"]);
    expect(await page.evaluate(reportOf, "deadlock")).toEqual(["main.c:12", "main.c:13"]);
    expect(await page.evaluate(reportOf, "script")).toEqual(["script.ts:4", "script.ts:3"]);
  });

  test("the map is small, and DWARF is kept only for -g", async () => {
    const [plain, debug] = [sectionsIn(await compile("cc", "main.c")), sectionsIn(await compile("cc", "-g", "main.c"))];
    expect(plain.get("coarray.lines").length).toBeLessThan(1000);
    expect([plain.has(".debug_info"), debug.has(".debug_info")]).toEqual([false, true]);
  });

  test("without a map, or with one that another tool has made stale, functions are named", async () => {
    const sections = sectionsOf(readFileSync(await compile("cc", "main.c")));
    const stale = join(folder, save("stale.wasm", moduleOf([{ id: 0, body: [1, 65] }, ...sections])));
    for (const program of [stale, await compile("cc", "-g0", "main.c")]) {
      expect(framesOf(await run(program, 2, 1, ["put"])).slice(0, 2)).toEqual(["at shmem_long_p", "at main"]);
    }
  });
});
