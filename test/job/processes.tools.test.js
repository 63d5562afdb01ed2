import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { isAlive, job, linesOf, pidsOf, run, SHOW_PIDS, until } from "./support.js";

test("images go to the processes in blocks, and nothing secret is in their command lines", async () => {
  const running = job("-n 5 --procs 3", `${SHOW_PIDS} setInterval(() => {}, 1000);`);
  const pids = await pidsOf(running);
  expect(pids.map((pid) => pids.indexOf(pid))).toEqual([0, 0, 2, 2, 4]);
  expect(pids).not.toContain(running.child.pid);
  for (const pid of pids) expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toMatch(/[\da-f]{64}/);
});

test("32 processes run hello and a sum", async () => {
  const { code, stdout } = await run(
    "-n 32 --procs 32 --join-timeout 170 --peer-timeout 60",
    'console.log("hello", world.sum(image));',
  );
  expect([code, stdout]).toEqual([0, "hello 496\n".repeat(32)]);
}, 180_000);

describe("a process that is killed", () => {
  test.each([0, 1])("ends the job if the others do not catch it: process %i", async (victim) => {
    const running = job("-n 2 --procs 2", `${SHOW_PIDS} if (image === ${victim}) for (;;);\nworld.sync();`);
    const pids = await pidsOf(running);
    process.kill(pids[victim], "SIGKILL");
    const { code, stderr } = await running.done;
    expect(code).toBe(1);
    expect(linesOf(stderr).slice(0, 2)).toEqual([
      `image ${victim} failed: process ${victim} was killed by SIGKILL`,
      expect.stringMatching(new RegExp(`^image ${1 - victim}: .*image ${victim} has failed \\(FAILED_IMAGE\\)`)),
    ]);
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test("fails all its images, stopped ones too, and loses none of their output", async () => {
    const result = await run(
      "-n 4 --procs 2",
      `
      const a = world.allocate("i32", 1, { fill: 7 });
      const until = (done) => { while (!done()); };
      if (image === 3) coarray.stop();
      until(() => world.status(3) !== "running");
      if (image === 0) console.log(a.on(3).at(0));
      world.sync([0, 1, 2].filter((other) => other !== image));
      if (image === 2) { process.stdout.write("last words"); process.kill(process.pid, "SIGKILL"); }
      until(() => world.failedImages().length === 2);
      if (image === 0) console.log(world.failedImages());`,
    );
    expect(result).toEqual({
      code: 0,
      stdout: "7\n[ 2, 3 ]\nlast words\n",
      stderr: "images 2, 3 failed: process 1 was killed by SIGKILL\n",
    });
  });
});

test("a silent process fails, and one whose image computes does not", async () => {
  const result = await run(
    "-n 3 --procs 3 --peer-timeout 2",
    `
    world.sync();
    if (image === 1) process.kill(process.pid, "SIGSTOP");
    if (image === 2) for (const end = Date.now() + 3000; Date.now() < end; );
    try { world.sync(); } catch { console.log(world.failedImages()); }`,
  );
  expect(result).toEqual({
    code: 0,
    stdout: "[ 1 ]\n[ 1 ]\n",
    stderr: expect.stringMatching(/^image 1 failed: .*silent for 2 s\n$/),
  });
});

test("no process outlives a launcher that gets SIGKILL", async () => {
  const running = job(
    "-n 2 --procs 2",
    `${SHOW_PIDS} if (image === 0) (await import("node:fs")).readFileSync(0); for (;;);`,
  );
  const pids = await pidsOf(running);
  running.child.kill("SIGKILL");
  await until(() => !pids.some(isAlive), 10_000);
});

test("processes that do not join in time are named", async () => {
  const { code, stderr } = await run("-n 3 --procs 3 --join-timeout 1ms", "");
  expect({ code, stderr }).toEqual({ code: 1, stderr: "coarray: processes 0-2 did not join within 0.001 s\n" });
});
