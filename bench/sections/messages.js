// Counted traffic of collectives, with one image in each process. Counts need only one round.
import { contest } from "../harness/contest.js";
import { count, table } from "../harness/format.js";

const COUNTS = {
  "messages, busiest image": "messages.most",
  "messages, all": "messages.all",
  "bytes, busiest image": "wireBytes.most",
  "bytes, all": "wireBytes.all",
};

export const messages = {
  about: "wire messages and bytes of a barrier and of sums, on 2 to 64 processes",
  title: "Wire traffic of one collective",
  rows: ["barrier", "sum1", "sum1m"],
  run(commands, chosen) {
    const sizes = commands.options.quick ? [2, 4] : [2, 4, 8, 16, 32, 64];
    const best = contest(
      commands,
      Object.fromEntries(
        sizes.map((size) => [
          size,
          () => [
            ...commands.typescript("messages", { images: size, processes: size, transport: "websocket" }),
            "0",
            ...chosen,
          ],
        ]),
      ),
      1,
    );
    const lines = chosen.flatMap((row) =>
      sizes.map((size) => [
        row,
        String(size),
        ...Object.values(COUNTS).map((key) => count(best[size][`${row}.${key}`])),
      ]),
    );
    return { text: table(["collective", "processes", ...Object.keys(COUNTS)], lines) };
  },
};
