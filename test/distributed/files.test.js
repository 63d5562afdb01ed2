// How a checkpoint replaces its file, and what its note may hold.

import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { noteToJson } from "../../host/distributed/note.js";
import { files } from "../../host/node/files.js";
import { folderWith } from "../job/support.js";

function begin(path, text) {
  const file = files.replace(path);
  file.write(Buffer.from(text));
  return () => (file.commit(), file.close());
}
const write = (path, text) => begin(path, text)();
const read = (path) => fs.readFileSync(path, "utf8");

test("links are followed, even to a file that does not exist yet, and the mode and other names stay", () => {
  const folder = folderWith({});
  const at = (name) => join(folder, name);
  fs.mkdirSync(at("deep/er"), { recursive: true });
  for (const [link, to] of Object.entries({ first: "short/second", short: "deep/er", "deep/er/second": "../file" })) {
    fs.symlinkSync(to, at(link));
  }
  write(at("first"), "one");
  expect(read(at("deep/file"))).toBe("one");
  for (const mode of [0o666, 0o600]) {
    fs.chmodSync(at("deep/file"), mode);
    write(at("first"), "longer");
    expect(fs.statSync(at("deep/file")).mode & 0o777).toBe(mode);
  }
  fs.linkSync(at("deep/file"), at("twin"));
  write(at("first"), "two");
  expect([read(at("twin")), fs.lstatSync(at("first")).isSymbolicLink()]).toEqual(["two", true]);
  expect(fs.readdirSync(at("deep")).sort()).toEqual(["er", "file"]);
  fs.symlinkSync("loop", at("loop"));
  expect(() => write(at("loop"), "")).toThrow(/ELOOP/);
  write(at("n".repeat(255)), "");
});

test("two writers of one file both succeed, and an abandoned copy goes", () => {
  const folder = folderWith({ "u.0badf00d-1.0badf00d.partial": "old", "u.0badf00d-2.0badf00d.partial": "live" });
  fs.utimesSync(join(folder, "u.0badf00d-1.0badf00d.partial"), 0, 0);
  for (const finish of ["one", "two"].map((text) => begin(join(folder, "u"), text))) finish();
  expect([read(join(folder, "u")), fs.readdirSync(folder).sort()]).toEqual([
    "two",
    ["u", "u.0badf00d-2.0badf00d.partial"],
  ]);
});

test("a note comes back as it was, or is refused", () => {
  const shared = { text: 'é"\n' };
  const note = { zero: -0, list: [shared, shared, null, true, 1e300], absent: undefined };
  expect(JSON.parse(noteToJson(note))).toEqual(note);
  const loop = [];
  loop.push(loop);
  const values = [
    Infinity,
    NaN,
    1n,
    new Map(),
    new Set(),
    new Date(),
    /x/,
    new Float64Array(1),
    () => 1,
    undefined,
    Symbol(),
    loop,
  ];
  for (const value of values) expect(() => noteToJson({ list: [1, value] })).toThrow(/not JSON: note\.list\[1\]/);
});
