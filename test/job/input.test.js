import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../dist/index.js";
import { job as startJob } from "./support.js";

const PROGRAM = `import { init, takeInput } from "coarray";
await init();
const taken = [];
for (let input; (input = takeInput()) !== "end"; ) {
  if (input === undefined) await new Promise((wake) => setTimeout(wake, 5));
  else taken.push(input.length);
}
export default taken;`;

test.each([1, 2])("input reaches the images that it is for, in order, in %i process(es)", async (processes) => {
  const folder = mkdtempSync(join(tmpdir(), "coarray-input-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "input.mjs"), PROGRAM);
  const job = await launch(join(folder, "input.mjs"), { images: 2, processes });
  job.send([1, 2]);
  // More than an inbox holds.
  job.send(new Uint8Array(5e6), 1);
  job.send("abc");
  expect(() => job.send("x", 2)).toThrow(expect.objectContaining({ code: "INVALID_IMAGE" }));
  job.send("end");
  expect(await job.done).toEqual({
    exitCode: 0,
    results: [
      [2, 3],
      [2, 5e6, 3],
    ],
  });
});

test("no other image can take the standard input from image 0", async () => {
  const body = `import fs, { readFileSync } from "node:fs";
    import { readFile } from "node:fs/promises";
    import { text } from "node:stream/consumers";
    if (image === 1) {
      const streams = [fs.createReadStream("", { fd: 0, autoClose: false }), fs.createReadStream("/dev/stdin"), process.stdin];
      const texts = [readFileSync(0), readFileSync("/dev/stdin"), await readFile("/dev/stdin"), ...(await Promise.all(streams.map(text)))];
      console.log(fs.readSync(0, Buffer.alloc(1)), texts.join("").length);
    }
    world.sync();
    if (image === 0) console.log(readFileSync(0, "utf8"));`;
  expect(await startJob("-n 2", body, { input: "all of it" }).done).toEqual({
    code: 0,
    stdout: "0 0\nall of it\n",
    stderr: "",
  });
});
