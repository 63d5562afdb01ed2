import { test } from "vitest";
import { survives } from "../serve/chaos.js";

test.each([1, 2])("a server of %i process(es) survives 200 mishaps", { timeout: 3_600_000 }, async (processes) => {
  console.log(await survives(200, processes));
});
