import { expect, onTestFinished } from "vitest";
import { launch } from "../../dist/index.js";

export async function startServer(placement) {
  const lines = [];
  const onOutput = (_, line) => lines.push(line);
  const job = await launch(new URL("program.js", import.meta.url), { heap: "8M", onOutput, ...placement });
  onTestFinished(() => job.terminate());
  return { job, lines };
}

/** Makes one call, which is right or rejects with its cause. */
export async function callWith(job, images, dice, mishap, input) {
  const [seed, victim] = [dice.bits(), dice.below(images)];
  const controller = new AbortController();
  const timer = mishap === "abort" && setTimeout(() => controller.abort("enough"), dice.below(4));
  const call = job.call({ seed, mishap, victim, after: dice.below(12), ...input }, { signal: controller.signal });
  const outcome = await call.catch((error) => error).finally(() => clearTimeout(timer));
  if (mishap === "throw") expect(outcome).toMatchObject({ image: victim, message: `image ${victim}: planned ${seed}` });
  else if (mishap === "kill")
    expect(outcome).toMatchObject({ code: "FAILED_IMAGE", message: expect.stringMatching(/SIGKILL/) });
  else if (mishap === "abort" && outcome instanceof Error)
    expect(outcome).toMatchObject({ code: "ABORTED", cause: "enough" });
  else if (outcome instanceof Error) throw outcome;
  else expect(outcome).toEqual(Array.from({ length: images }, (_, image) => [seed, image]));
}
