import { expect, test } from "vitest";
import { exerciseText } from "../browser/harness.js";
import { cli, folderWith } from "../job/support.js";

test("an export refuses a Solution that never ends, once its time is up", async () => {
  const cwd = folderWith({ "mine/a.md": exerciseText("A", "", "setInterval(() => {}, 1000);", "1") });
  const { code, stderr } = await cli(["serve", "--export", "out", "mine"], { cwd }).done;
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining("mine/a.md:14: the Solution does not end within 30 seconds"),
  ]);
});
