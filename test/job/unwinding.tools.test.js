import { describe, expect, test } from "vitest";
import { cli, folderWith, linesOf, PLACEMENTS, PRELUDE, run } from "./support.js";

const HOLD = 'using u = world.allocate("f64", 8);';

describe.each(PLACEMENTS)("an error that unwinds `using`, with %s", (placement) => {
  const report = async (name, body) => {
    const cwd = folderWith({ [name]: `${PRELUDE} const ready = world.event();\n${body}` });
    const { code, stderr } = await cli(["run", ...placement.split(" "), name], { cwd }).done;
    expect(code).toBe(1);
    return linesOf(stderr);
  };
  const deadlock = [
    "deadlock: all 2 running images are waiting (DEADLOCK)",
    expect.stringMatching(/^ {2}image 0 +free .* main\.\w+:2$/),
    expect.stringMatching(/^ {2}image 1 +wait .* main\.\w+:3$/),
  ];

  test.each([
    ["main.ts", `{ ${HOLD}`, "u.on(1).set(8, 1); }", /OUT_OF_BOUNDS/],
    ["main.mjs", HOLD, "null.x;", /TypeError/],
    ["main.js", `try { await ${HOLD}`, 'throw new Error("mine"); } catch {}', /Error: mine/],
  ])("comes before the deadlock that it causes in %s", async (name, hold, mistake, text) => {
    const lines = await report(name, `${hold}\nif (image === 1) ready.wait();\n${mistake}`);
    expect(lines).toEqual([
      expect.stringMatching(text),
      expect.stringMatching(/^ {4}at main\.\w+:4:\d+$/),
      ...deadlock,
    ]);
  });

  test("may be any value", async () => {
    const lines = await report("main.ts", `{ ${HOLD}\nif (image === 1) ready.wait();\nthrow undefined; }`);
    expect(lines).toEqual(["image 0: uncaught undefined", ...deadlock]);
  });

  test("comes before a mismatch, even if it is caught", async () => {
    const lines = await report(
      "main.ts",
      `if (image === 0) try { ${HOLD}\nthrow new Error("mine"); } catch { for (;;); }
      world.allocate("f64", 8); world.sum(1);`,
    );
    expect(lines.slice(0, 3)).toEqual([
      "image 0: Error: mine",
      "    at main.ts:3:7",
      expect.stringMatching(/^image 1: .*COLLECTIVE_MISMATCH/),
    ]);
  });

  test("still frees, and is forgotten once it is caught", async () => {
    const { stdout, stderr } = await run(
      placement,
      `for (let k = 0, kept; k < 2; k++) {
        try { ${HOLD} kept = u; if (k === 0) throw new Error("mine"); } catch (error) { if (image) console.log(error.message); }
        try { kept.at(0); } catch (error) { if (image) console.log(error.code); }
      }
      world.event().wait();`,
    );
    expect([stdout, stderr]).toEqual(["mine\nUSE_AFTER_FREE\nUSE_AFTER_FREE\n", expect.stringMatching(/^deadlock/)]);
  });
});

test("a time-out shows the error that an image is unwinding from", async () => {
  const { stderr } = await run("-n 2 --timeout 3", `${HOLD} while (image === 1);\nthrow new Error("mine");`);
  expect(stderr).toMatch(/running\nwhile unwinding from image 0: Error: mine\n {4}at main\.ts:2:7\n$/);
});

test("no frame of the transpiler's helpers is in a stack", async () => {
  const { stderr } = await run("-n 1", "{ using x = { [Symbol.dispose]() {\nthrow new Error(); } };\n}");
  expect(stderr.match(/main\.ts:\d+/g)).toEqual(["main.ts:2", "main.ts:1"]);
});
