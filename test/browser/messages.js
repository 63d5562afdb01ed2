// An MPI program in a page, in any browser.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { needsClang } from "../abi/support.js";
import { cli } from "../job/support.js";
import { ending, folderWith, ISOLATION, ROOT, serveFolder, startCli } from "./harness.js";
import { readerOf } from "./reader.js";

const example = (name) => join(ROOT, "examples/mpi", name);

/** What the timeline says of itself, and the shares of its width that have pixels of the arrows' two colours. */
function readTimeline() {
  const canvas = document.querySelector("#timeline");
  const { width, height } = canvas;
  // The top of the canvas has the arrows, and not the labels of the axis.
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height - 24 * devicePixelRatio);
  const spanOf = (name) => {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    const color = getComputedStyle(probe).color.match(/\d+/g);
    probe.remove();
    const columns = [];
    for (let at = 0; at < data.length; at += 4) {
      const x = (at / 4) % width;
      const isNear = data[at + 3] > 200 && [0, 1, 2].every((k) => Math.abs(data[at + k] - color[k]) < 30);
      if (isNear && x > 34 * devicePixelRatio) columns.push(x);
    }
    return columns.length === 0 ? 0 : (Math.max(...columns) - Math.min(...columns) + 1) / width;
  };
  return { label: canvas.ariaLabel, received: spanOf("text"), lost: spanOf("bad") };
}

/** `context` gives a page. */
export function describeMessages(context) {
  describe.runIf(needsClang())("an MPI program", () => {
    test("has an arrow for each message in its export, which runs on a static host", async () => {
      const [page, folder] = [context(), folderWith()];
      onTestFinished(folder.remove);
      expect(await cli(["serve", "--export", folder.path, "-n", 4, example("ring.c")]).done).toMatchObject({ code: 0 });
      const server = await serveFolder(folder.path, ISOLATION);
      onTestFinished(server.close);
      const reader = readerOf(page);
      await reader.open(server.url);
      expect((await ending(page)).output).toBe("ring: the token came back as 6");
      const { label, received, lost } = await page.evaluate(readTimeline);
      expect(label.match(/rank \d to [^;.]*/g).sort()).toEqual(
        [0, 1, 2, 3].map((k) => `rank ${k} to rank ${(k + 1) % 4}`),
      );
      expect([received > 0, lost]).toEqual([true, 0]);
      expect((await reader.texts("#traffic td")).map(Number).join("")).toBe("0400004000044000");
      expect([await reader.text("#noun"), await reader.text("#filter :last-child")]).toEqual(["Ranks", "Rank 3"]);
    });

    test("that deadlocks is marked at its lines, with the message that nobody took", async () => {
      const page = context();
      const server = await startCli("serve", "--port", "0", "-n", "2", example("deadlock.c"));
      onTestFinished(server.stop);
      const reader = readerOf(page);
      await reader.open(server.url);
      const unreceived = /rank 1\b.*MPI_Recv.*tag 7.*from rank 0, tag 8/;
      expect(await ending(page)).toEqual({ status: "Deadlock", output: expect.stringMatching(unreceived) });
      const lines = readFileSync(example("deadlock.c"), "utf8").split("\n");
      expect(await reader.marked()).toEqual(lines.filter((line) => /MPI_(Recv|Barrier)/.test(line)));
      await reader.until(".cm-remark").toMatch(unreceived);
      expect(await page.evaluate(readTimeline)).toMatchObject({
        label: expect.stringContaining("1 message: rank 0 to rank 1, never received."),
        lost: expect.toSatisfy((share) => share > 0),
      });
    });
  });
}
