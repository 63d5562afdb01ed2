// What the race checker and the tracer add to the examples, from start to end.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

/** Without start-up. */
function step(commands) {
  const budget = commands.options.quick ? "20" : "1500";
  const given =
    (...flags) =>
    () => [...commands.typescript("plate", { flags }), budget];
  const { plain, check } = contest(commands, { plain: given(), check: given("--check") });
  return ["one step of a 256 × 256 loop, two images", figure(plain.step / 1e9), "", ratio(check.step / plain.step)];
}

export const observers = {
  about: "the examples on four images with --check and with --trace, against a plain run",
  title: "The race checker and the tracer",
  rows: ["step", "heat", "transpose", "wavefront", "histogram", "hash-table", "ragged", "matmul"],
  run(commands, chosen) {
    const lines = chosen.map((row) => {
      if (row === "step") return step(commands);
      const given =
        (...flags) =>
        () =>
          commands.coarray(join(root, `examples/${row}.ts`), { images: 4, flags });
      const best = contest(commands, {
        plain: given(),
        check: given("--check"),
        trace: given("--trace", "trace.json"),
      });
      const [check, trace] = [best.check, best.trace].map(({ wall }) => wall / best.plain.wall);
      return [row, figure(best.plain.wall), ratio(trace), ratio(check)];
    });
    return { text: table(["example", "plain, s", "--trace, ratio", "--check, ratio"], lines) };
  },
};
