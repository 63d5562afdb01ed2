// Which processes share memory, and what that memory costs and shows.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { launch } from "../../dist/index.js";
import { CENSUS, cluster } from "./cluster.js";
import { isAlive, job, pidsOf, program, run, SHOW_PIDS, until } from "./support.js";

const TRAFFIC = `${CENSUS} if (image === 0) console.log("messages:", coarray.stats().messages > 0);`;
const transportOf = ({ stderr }) => /^transport: (.*)$/m.exec(stderr)?.[1];

/** A running process may close a descriptor between the listing and the look at it. */
function openFiles(pid) {
  return readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch (error) {
      if (error.code !== "ENOENT") throw error;
      return [];
    }
  });
}

describe.runIf(process.platform === "linux")("the transport", () => {
  test.each([
    ["", "", "shared memory", false],
    [" --transport shared", "websocket", "shared memory", false],
    [" --transport websocket", "", "WebSockets", true],
    ["", "websocket", "WebSockets", true],
  ])("with '%s' and COARRAY_TRANSPORT=%s is %s", async (flag, COARRAY_TRANSPORT, transport, messages) => {
    const result = await run(`-n 3 --procs 2 --stats${flag}`, TRAFFIC, { env: { COARRAY_TRANSPORT } });
    expect(transportOf(result)).toBe(transport);
    expect(result.stdout.split("\n").sort()).toEqual(["", "3 2 6", `messages: ${messages}`]);
  });

  test("is an option of `launch`, and one that does not exist is refused", async () => {
    const path = join(program(`world.sync(); export default coarray.stats().messages > 0;`), "main.ts");
    const used = async (transport) => (await (await launch(path, { images: 2, processes: 2, transport })).done).results;
    expect([await used("shared"), await used("websocket")]).toEqual([
      [false, false],
      [true, true],
    ]);
    await expect(used("tcp")).rejects.toMatchObject({
      code: "INVALID_ARGUMENT",
      message: expect.stringMatching(/transport.*tcp/),
    });
    expect(await run("--transport tcp", "")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/--transport.*websocket/),
    });
  });

  test("of ranks started by hand is shared memory among those that allow it", async () => {
    const { rank } = await cluster(3, CENSUS);
    const ranks = ["auto", "websocket", "auto"].map((kind, k) => rank(k, ["-n", 5, "--stats", "--transport", kind]));
    const [first, ...others] = await Promise.all(ranks.map(({ done }) => done));
    expect([first.stdout, transportOf(first)]).toEqual([
      "5 3 15\n",
      "shared memory within 2 domains, WebSockets between them",
    ]);
    expect([first, ...others].map(({ code }) => code)).toEqual([0, 0, 0]);
  });

  test("falls back between ranks whose heaps differ, unless it must be shared", async () => {
    const firstOf = async (kind) => {
      const { rank } = await cluster(2, CENSUS);
      const ranks = ["8M", "16M"].map((heap, k) => rank(k, ["--stats", "--transport", kind, "--heap", heap]));
      return (await Promise.all(ranks.map(({ done }) => done)))[0];
    };
    const differ = String.raw`process 0 \(.*8388608 bytes\) and process 1 \(.*16777216 bytes\) differ`;
    const [fallen, refused] = await Promise.all([firstOf("auto"), firstOf("shared")]);
    expect([fallen.stdout, transportOf(fallen)]).toEqual([
      "2 2 3\n",
      expect.stringMatching(`WebSockets, since ${differ}`),
    ]);
    expect(refused).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(`shared memory, but ${differ}`),
    });
  });
});

describe.runIf(process.platform === "linux")("shared memory", () => {
  test("costs no RAM until it is used, nor when it is freed and allocated again", async () => {
    const { stdout } = await run(
      "-n 2 --procs 2 --transport shared --heap 1G",
      `const { readFileSync } = await import("node:fs");
      for (let round = 0; round < 3; round++) {
        const a = world.allocate("u8", 900 * 2 ** 20);
        const zeros = [0, 1, 2].map((k) => a.on(1 - image).at(k * 2 ** 28));
        world.sync();
        a.on(1 - image).set(round * 2 ** 28, 7);
        a.free();
        if (zeros.join() !== "0,0,0") throw Error("not zeroed: " + zeros);
      }
      console.log(/RssShmem:\\s+(\\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024);`,
    );
    expect(stdout.split("\n", 2).map((mebibytes) => mebibytes > 0 && mebibytes < 16)).toEqual([true, true]);
  });

  test("of a killed process is given back, and no survivor reads it as zeros", async () => {
    const result = await run(
      "-n 3 --procs 3 --transport shared",
      `const { readFileSync } = await import("node:fs");
      const mebibytes = () => /RssShmem:\\s+(\\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 1024;
      const a = world.allocate("u8", 48 * 2 ** 20, { fill: image === 2 ? 1 : 0 });
      const pages = a.on(2).section([0, a.length, 4096]);
      let [peak, zeros] = [pages.get().length && mebibytes(), false];
      try {
        world.sync();
        if (image === 2) process.kill(process.pid, "SIGKILL");
        for (;;) zeros ||= pages.get().includes(0);
      } catch (error) {
        if (error.code !== "FAILED_IMAGE") throw error;
      }
      while (mebibytes() > peak - 40) await new Promise((resolve) => setTimeout(resolve, 20));
      console.log(zeros);`,
    );
    expect(result).toMatchObject({ code: 0, stdout: "false\nfalse\n" });
  });

  test("has no name and no descriptor while the job runs, and no process outlives a killed launcher", async () => {
    const handle = job("-n 2 --procs 2 --transport shared", `${SHOW_PIDS} for (;;) world.sync();`);
    const pids = await pidsOf(handle);
    for (const pid of pids) {
      const shared = readFileSync(`/proc/${pid}/maps`, "utf8").match(/(?<= rw-s .* )\/.*/g);
      expect([...new Set(shared)]).toEqual(["/memfd:coarray (deleted)"]);
      expect(openFiles(pid).filter((file) => file.includes("memfd"))).toEqual([]);
    }
    handle.child.kill("SIGKILL");
    await until(() => !pids.some(isAlive));
  });
});
