import { expect, onTestFinished } from "vitest";
import { launch } from "../../dist/index.js";
import { range } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const CALLS_PER_AUDIT = 25;

/** Makes seeded calls, of which a third throw and a third are aborted, and audits what they have left behind. */
export async function fuzzCalls(placement, calls, seed = Number(process.env.SERVE_SEED ?? 1)) {
  const { images } = placement;
  const lines = [];
  const onOutput = (_, line) => lines.push(line);
  const job = await launch(new URL("fuzz-program.js", import.meta.url), { heap: "8M", onOutput, ...placement });
  onTestFinished(() => job.terminate());
  const dice = new Dice(seed);
  const rooms = (await job.call({})).map(({ room }) => room);
  const counts = { succeeded: 0, threw: 0, aborted: 0 };
  for (let call = 1e6 * seed; call < 1e6 * seed + calls;) {
    const fates = new Map();
    for (const last = call + CALLS_PER_AUDIT; call < last; call++) {
      const mishap = dice.pick(["none", "throw", "abort"]);
      const input = { call, steps: dice.below(7), victim: dice.below(images), after: dice.below(9) };
      const controller = new AbortController();
      const abort = () => controller.abort();
      if (mishap === "abort") dice.pick([setImmediate, setTimeout])(abort);
      const outcome = await job
        .call({ ...input, throws: mishap === "throw" }, { signal: controller.signal })
        .catch((error) => error);
      const fate = mishap === "throw" ? "threw" : outcome instanceof Error ? "aborted" : "succeeded";
      if (fate === "threw") expect(outcome.message).toBe(`image ${input.victim}: planned ${call}`);
      else if (fate === "aborted") expect([mishap, outcome.code], outcome.stack).toEqual(["abort", "ABORTED"]);
      else expect(outcome).toEqual(range(images, (image) => [call, image]));
      fates.set(call, fate);
      counts[fate]++;
    }
    // An abort can come too late to undo anything. That call has then happened on all images.
    const audits = await job.call({});
    const happened = [...fates.keys()].filter(
      (call) => fates.get(call) === "succeeded" || (fates.get(call) === "aborted" && audits[0].messages.includes(call)),
    );
    expect(audits).toEqual(
      rooms.map((room) => ({ messages: happened, items: happened, posts: happened.length, room })),
    );
  }
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(0);
  expect([(await job.close()).exitCode, lines]).toEqual([0, []]);
}
