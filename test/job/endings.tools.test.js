import { describe, expect, test } from "vitest";
import { isAlive, job, linesOf, pidsOf, PLACEMENTS, run, SHOW_PIDS, until } from "./support.js";

describe("exit codes", () => {
  test.each([
    ["coarray.errorStop(3);", 3, ""],
    ["coarray.errorStop(256);", 1, ""],
    ['coarray.errorStop("bad input");', 1, "image 1: error stop: bad input\n"],
    ["process.exit(4);", 4, ""],
    ["process.exitCode = 5;", 5, ""],
    ['(await import("node:process")).exit(6);', 6, ""],
    ['throw "text";', 1, "image 1: uncaught 'text'\n"],
    ["await new Promise(() => {});", 1, expect.stringMatching(/^image 1: .*top-level await never settled.*\n$/)],
  ])("%s while another image computes", async (statement, code, stderr) => {
    const result = await run("-n 2", `if (image === 0) for (;;); console.log("before"); ${statement}`);
    expect(result).toEqual({ code, stdout: "before\n", stderr });
  });

  test.each(["coarray.stop()", "process.exit(0)", "process.exit()"])(
    "%s ends one image, and runs no more of it",
    async (call) => {
      const result = await run(
        "-n 2",
        `
      if (image === 1) {
        setTimeout(() => console.log("timer"));
        try { ${call}; } catch { console.log("catch"); } finally { console.log("finally"); }
      }
      try { world.sync(); } catch (error) { console.log(error.code); }`,
      );
      expect(result).toEqual({ code: 0, stdout: "STOPPED_IMAGE\n", stderr: "" });
    },
  );

  test("an image runs until its event loop is empty, and its exit listeners have run", async () => {
    const result = await run(
      "-n 2",
      `
      if (image === 0) setTimeout(() => world.sync(), 700);
      else world.sync();
      process.on("exit", () => console.log(world.sum(1)));`,
    );
    expect(result).toEqual({ code: 0, stdout: "2\n2\n", stderr: "" });
  });

  test("an image that runs out of JavaScript memory ends the job", async () => {
    const body = "const all = []; while (image === 1) all.push({ n: all.length }); world.sync();";
    const { code, stderr } = await run("-n 2", body, { env: { NODE_OPTIONS: "--max-old-space-size=48" } });
    expect(code).toBe(1);
    expect(stderr).toMatch(/^image 1: out of JavaScript memory/);
  });
});

describe("uncaught errors", () => {
  test.each([
    ['setTimeout(() => { throw new RangeError("late"); });', "RangeError: late"],
    ['Promise.reject(new TypeError("unhandled"));', "TypeError: unhandled"],
    ['{ using x = { [Symbol.dispose]() { throw new Error("second"); } }; throw new Error("first"); }', "Error: first"],
  ])("%s", async (statement, text) => {
    const { code, stderr } = await run("-n 3", `\n${statement}`);
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`^image \\d: ${text}\\n    at .*main\\.ts:2:\\d+\\)?\\n$`));
  });

  test("a program's own handler keeps an error from ending the job", async () => {
    // In any worker, Node 22 and 24 call the handler twice for an error in a timer.
    const body = `const caught = new Set();
      process.on("uncaughtException", (error) => caught.add(error));
      setTimeout(() => {
        setTimeout(() => caught.forEach((error) => console.log(error.message)), 10);
        throw Error("mine");
      });`;
    expect(await run("-n 1", body)).toEqual({ code: 0, stdout: "mine\n", stderr: "" });
  });

  test("an error is not hidden by the mismatch that its cleanup causes elsewhere", async () => {
    const { code, stderr } = await run(
      "-n 3",
      `{
      using a = world.allocate("i32", 1);
      if (image === 2) throw new Error("root", { cause: "why" });
      world.sync();
    }`,
    );
    expect(code).toBe(1);
    expect(stderr).toMatch(/^image 2: Error: root\n.*main\.ts:3:30\n {2}caused by 'why'\n$/);
  });
});

describe.each(PLACEMENTS)("with %s", (placement) => {
  test("an error of the runtime shows the program's frames alone", async () => {
    const { code, stderr } = await run(
      placement,
      `
      function exchange() { world.allocate("f64", 4).on(0).set(image * 9, 1); }
      exchange();
      world.sync();`,
    );
    expect(code).toBe(1);
    expect(stderr).toMatch(/^image 1: .*\(OUT_OF_BOUNDS\)\n {4}at exchange \(main\.ts:2:\d+\)\n {4}at main\.ts:3:7\n$/);
  });

  test("the job goes on without an image that has failed", async () => {
    const result = await run(
      placement,
      `
      if (image === 1) coarray.failImage();
      try { world.sync(); } catch (error) { console.log(error.code, world.failedImages()); }`,
    );
    expect(result).toEqual({
      code: 0,
      stdout: "FAILED_IMAGE [ 1 ]\n",
      stderr: "image 1 failed: it called failImage()\n",
    });
  });

  test("a job whose images have all failed has failed", async () => {
    const { code, stderr } = await run(placement, "coarray.failImage();");
    expect([code, linesOf(stderr).at(-1)]).toEqual([1, "every image has failed (FAILED_IMAGE)"]);
  });

  test("a deadlock says who waits for what, and where", async () => {
    const { code, stderr } = await run(
      placement.replace("-n 2", "-n 5"),
      `const ready = world.event();
      if (image === 1) ready.wait();
      else if (image < 4) world.sync([0, 1, 2, 3].filter((other) => other === 1));`,
    );
    expect(code).toBe(1);
    expect(linesOf(stderr)).toEqual([
      "deadlock: all 4 running images are waiting (DEADLOCK)",
      expect.stringMatching(/^ {2}images 0, 2, 3 {2}sync.*image 1.* main\.ts:3$/),
      expect.stringMatching(/^ {2}image 1 .*event.*0 of 1.* main\.ts:2$/),
      expect.stringMatching(/^ {2}image 4 +stopped$/),
    ]);
  });

  test("images that mostly wait for each other are no deadlock", async () => {
    const result = await run(
      placement,
      `const ball = world.event();
      const end = world.broadcast(Date.now() + 1200, 0);
      while (world.broadcast(Date.now() < end, 0)) {
        for (let k = 0; k < 50; k++) image === 0 ? (ball.post(1), ball.wait()) : (ball.wait(), ball.post(0));
      }`,
    );
    expect(result).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  test("SIGQUIT says where each image is, and Ctrl-C ends them all", async () => {
    const running = job(placement, `${SHOW_PIDS} if (image === 0) for (;;);\nworld.sync();`);
    const pids = await pidsOf(running);
    await until(async () => {
      const before = running.stderr.length;
      process.kill(-running.child.pid, "SIGQUIT");
      await until(() => running.stderr.slice(before).includes("image 0"));
      return /image 1 +sync.* main\.ts:2\n +image 0 +running\n/.test(running.stderr);
    });
    process.kill(-running.child.pid, "SIGINT");
    expect((await running.done).code).toBe(130);
    expect(pids.filter(isAlive)).toEqual([]);
  });
});

test("a time-out says where each image is", async () => {
  const { code, stderr } = await run("-n 2 --timeout 3", "if (image === 0) for (;;);\nworld.sync();");
  expect(code).toBe(124);
  expect(stderr).toMatch(/^timeout: the job has run for 3 s\n +image 1 +sync.* main\.ts:2\n +image 0 +running\n$/);
});
