// What a job costs apart from its transfers, and how that grows.
import { join } from "node:path";
import { root } from "../harness/commands.js";
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

const probe = (commands, row, amount, placement) => () => [
  ...commands.typescript("footprint", placement),
  commands.options.quick ? "20" : "200",
  row,
  String(amount),
];

const COSTS = {
  hello(commands) {
    const program = join(root, "examples/hello.ts");
    const { hello } = contest(commands, { hello: () => commands.coarray(program, { images: 4 }) });
    return [["hello on 4 images, start to end, s", hello.wall]];
  },
  resident(commands) {
    const on = (images) => probe(commands, "resident", 0, { images });
    const { one, four } = contest(commands, { one: on(1), four: on(4) });
    return [
      ["resident memory of one image, MiB", one.memory],
      ["and of each further image, MiB", (four.memory - one.memory) / 3],
    ];
  },
  waiting(commands) {
    const [images, pause] = commands.options.quick ? [8, 100] : [64, 1000];
    const { many } = contest(commands, { many: probe(commands, "waiting", pause, { images }) });
    return [
      [`barrier of ${images} images, ms`, many.barrier / 1e6],
      [`CPU while ${images - 1} images wait, % of a core`, many.idle],
    ];
  },
};

export const footprint = {
  about: "start-up time, resident memory, and 64 images that wait",
  title: "Start-up, memory and waiting",
  rows: Object.keys(COSTS),
  run(commands, chosen) {
    const lines = chosen.flatMap((row) => COSTS[row](commands)).map(([what, value]) => [what, figure(value)]);
    return { text: table(["cost", "coarray"], lines) };
  },
};

const GROWTH = {
  data: { unit: "MiB put and summed", usual: 16, placement: { heap: "512M" } },
  local: { unit: "local allocations", usual: 10_000 },
  coarrays: { unit: "coarrays", usual: 2000 },
  images: { unit: "images, start to end", usual: 6 },
};

export const growth = {
  about: "time and memory at ten times the data, allocations and images",
  title: "Growth at ten times the size",
  rows: Object.keys(GROWTH),
  run(commands, chosen) {
    const lines = chosen.map((row) => {
      const { unit, usual, placement } = GROWTH[row];
      const base = commands.options.quick ? Math.ceil(usual / 8) : usual;
      const at = (amount) =>
        row === "images" ? probe(commands, "resident", 0, { images: amount }) : probe(commands, row, amount, placement);
      const { small, large } = contest(commands, { small: at(base), large: at(10 * base) });
      const both = (of) => [figure(of(small)), figure(of(large)), ratio(of(large) / of(small))];
      return [`${figure(base)} ${unit}`, ...both((run) => run.time ?? 1000 * run.wall), ...both((run) => run.memory)];
    });
    return { text: table(["size", "ms", "ms at 10×", "growth", "MiB", "MiB at 10×", "growth"], lines) };
  },
};
