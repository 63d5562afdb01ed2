import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, openBrowser, ROOT, startCli } from "../browser/harness.js";
import { runShared, sharedCases } from "../conformance/kit/driver.js";
import { needs } from "../support/tools.js";

const PROGRAM = join(ROOT, "test/conformance/program.js");

test.runIf(needs(CHROMIUM))(
  "the conformance cases pass on two Node processes and two tabs",
  async () => {
    const browser = await openBrowser();
    onTestFinished(() => browser.close());
    const start = async (_, args, onLine) => {
      const job = await startCli("run", "-n", "4", "--procs", "2", "--tabs", "2", PROGRAM, ...args);
      onTestFinished(job.stop);
      job.onLine(onLine);
      for (let tab = 0; tab < 2; tab++) await (await browser.newPage()).goto(job.url);
      return { done: job.exited.then((exitCode) => ({ exitCode })), terminate: job.stop };
    };
    const placement = { images: 4, processes: 4 };
    const outcomes = await runShared(
      start,
      placement,
      sharedCases(placement).filter((testCase) => !testCase.node),
    );
    expect(outcomes.size).toBeGreaterThan(100);
    expect([...outcomes].filter(([, failures]) => failures.length > 0)).toEqual([]);
  },
  900_000,
);
