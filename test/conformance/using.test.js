import { launch } from "coarray";
import { expect, test } from "vitest";

test.each([1, 2])("`using` frees on the way out of a block, in %i process(es)", async (processes) => {
  const job = await launch(new URL("fixtures/using.ts", import.meta.url), {
    images: 2,
    processes,
    args: ["-n", "a b"],
  });
  const result = (image) => ({ image, args: ["-n", "a b"], codes: Array(7).fill("USE_AFTER_FREE"), sum: 2n });
  expect(await job.done).toEqual({ exitCode: 0, results: [result(0), result(1)] });
});
