// A plain page that calls `launch`, for any browser.

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ownJobCases, sharedCases } from "../conformance/kit/driver.js";
import { folderWith, ROOT } from "./harness.js";

const PAGE = `<script type="importmap">{ "imports": { "mapped/": "./vendor/" } }</script>
<script type="module">
  import * as coarray from "./coarray.js";
  Object.assign(globalThis, { coarray, loadDriver: () => import("./conformance/kit/driver.js") });
  globalThis.run = async (program, options) => {
    const lines = [];
    const job = await coarray.launch(program, { images: 2, onOutput: (...line) => lines.push(line), ...options });
    return { ...await job.done, lines };
  };
</script>`;

/** A folder with the page, the package and the conformance suite. */
export function launchFolder() {
  const folder = folderWith({ "index.html": PAGE, "coarray.js": readFileSync(join(ROOT, "dist/browser.js")) });
  cpSync(join(ROOT, "test/conformance"), join(folder.path, "conformance"), { recursive: true });
  return folder;
}

/** `page` gives that page, once it is open. */
export function describeConformance(page) {
  describe("conformance", () => {
    const drive = (call, ...args) =>
      page().evaluate(
        async ([call, args]) => {
          const driver = await globalThis.loadDriver();
          const start = driver.startWith(globalThis.coarray.launch, "conformance/program.js");
          if (call === "shared") return [...(await driver.runShared(start, ...args))];
          const { placement, testCase } = driver.ownJobCases().find(({ testCase }) => testCase.id === args[0]);
          return driver.runOwnJob(start, placement, testCase);
        },
        [call, args],
      );

    test.each([{ images: 3, processes: 1 }])("the cases that share a job of $images images", async (placement) => {
      const outcomes = await drive("shared", placement);
      expect(outcomes.length).toBe(sharedCases(placement).filter((testCase) => !testCase.node).length);
      expect(outcomes.filter(([, failures]) => failures.length > 0)).toEqual([]);
    });

    for (const {
      testCase: { id, node },
    } of ownJobCases()) {
      if (!node) test(id, async () => expect(await drive("own", id)).toEqual([]));
    }
  });
}
