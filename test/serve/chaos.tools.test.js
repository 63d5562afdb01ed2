import { test } from "vitest";
import { survives } from "./chaos.js";

test.each([1, 2])("a server of %i process(es) survives 10 mishaps", { timeout: 300_000 }, async (processes) => {
  await survives(10, processes);
});
