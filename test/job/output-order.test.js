import { expect, test } from "vitest";
import { Lines } from "../../host/job/lines.ts";
import { OutputRelay, OutputWriter } from "../../host/job/output.ts";
import { warnOnce } from "../../host/job/reports.ts";

/** Two images whose writes wait in their ports until `deliver`. */
function process() {
  const out = [];
  const relay = new OutputRelay([4, 5], (chunks) =>
    out.push(...chunks.map(({ bytes }) => Buffer.from(bytes).toString())),
  );
  const ports = [[], []];
  const post = (index) => (write) => {
    if (write.bytes[0] === "!".charCodeAt(0)) throw new RangeError("Maximum call stack size exceeded");
    ports[index].push({ ...write, image: 4 + index });
  };
  const writers = ports.map((_, index) => new OutputWriter(relay.words, index, false, post(index)));
  return {
    out,
    write: (index, text) => writers[index].write("stdout", text),
    deliver(index) {
      relay.accept(ports[index].shift());
      relay.written();
    },
  };
}

test("a write waits for an earlier one that is still in another image's port", () => {
  const { out, write, deliver } = process();
  write(0, "a");
  write(1, "b");
  deliver(1);
  expect(out).toEqual([]);
  deliver(0);
  expect(out).toEqual(["a", "b"]);
});

test("a write that throws holds up no other", () => {
  const { out, write, deliver } = process();
  expect(() => write(0, "!")).toThrow(RangeError);
  write(1, "b");
  deliver(1);
  expect(out).toEqual(["b"]);
});

test("a line of more than 256 MiB is cut between characters", () => {
  const pieces = [];
  const lines = new Lines(({ parts }) => pieces.push(parts.reduce((sum, part) => sum + part.length, 0)));
  const add = (bytes) => lines.add({ image: 0, stream: "stdout", bytes });
  // Every write ends inside an "é".
  const bytes = Buffer.from("é".repeat(2 ** 21 + 1)).subarray(1, -1);
  add(bytes.subarray(-1));
  for (let k = 0; k < 65; k++) add(bytes);
  expect(pieces).toEqual([2 ** 28 + 2]);
});

test("a warning is given once for each text and line", () => {
  const said = [];
  const warn = warnOnce(String, (text) => said.push(text));
  for (const [image, text, place] of [
    [0, "x", "1:5"],
    [1, "x", "1:9"],
    [1, "y", "1:5"],
    [0, "x", "2:5"],
  ]) {
    warn(image, { text, stack: `Error\n    at f (a.ts:${place})` });
  }
  expect(said).toEqual(["warning: x\n    at a.ts:1:5", "warning: y\n    at a.ts:1:5", "warning: x\n    at a.ts:2:5"]);
});
