import { expect, test } from "vitest";
import { parseFlags } from "../../host/cli/command.ts";
import { FLAGS } from "../../host/cli/run-options.ts";

const parse = (line) => parseFlags(line.split(" "), FLAGS, true, "");

test.each(["-n 4", "-n4", "-n=4", "-np 4", "-np4", "-np=4", "--np 4", "--np=4", "--images=4"])("%s", (flag) => {
  expect(parse(`${flag} app.ts -np4 -heap`)).toEqual({
    values: { images: "4" },
    operands: ["app.ts", "-np4", "-heap"],
  });
});

test("a value that looks like a flag follows an equals sign", () => {
  expect(parse("--trace=--stats app.ts").values).toEqual({ trace: "--stats" });
});

test.each([
  ["-heap 1G", "unknown option -heap; did you mean --heap?"],
  ["-heap=1G", "unknown option -heap; did you mean --heap?"],
  ["-procs 2", "unknown option -procs; did you mean --procs?"],
  ["-help", "unknown option -help; did you mean --help?"],
  ["--n 4", "unknown option --n; did you mean -n?"],
  ["-N 4", "unknown option -N; did you mean -n?"],
  ["--Tag", "unknown option --Tag; did you mean --tag?"],
  ["--cpu_prof", "unknown option --cpu_prof; did you mean --cpu-prof?"],
  ["-hepa 1G", /^unknown option -hepa$/],
  ["--hepa=1G", /^unknown option --hepa$/],
  ["--tag=yes", "--tag takes no value"],
  ["--trace --stats", "--trace needs a value: FILE; if that is --stats, write --trace=--stats"],
  ["--cpu-prof-dir -n 2", "--cpu-prof-dir needs a value: FOLDER"],
])("%s is refused", (flags, message) => {
  expect(() => parse(`${flags} app.ts`)).toThrow(message);
});
