import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { INDEX, job, linesOf, PLACEMENTS, program, run } from "./support.js";

const { launch } = await import(INDEX);

describe.each(PLACEMENTS)("output with %s", (placement) => {
  test("one image's bytes reach a pipe unchanged", async () => {
    const running = job(
      placement,
      `const bytes = Uint8Array.from({ length: 1e5 }, (_, k) => k * 7);
      process[image === 0 ? "stdout" : "stderr"].write(bytes);`,
    );
    for (const name of ["stdout", "stderr"]) running.child[name].setEncoding("hex");
    const hex = Buffer.from(Array.from({ length: 1e5 }, (_, k) => k * 7)).toString("hex");
    expect(await running.done).toEqual({ code: 0, stdout: hex, stderr: hex });
  });

  test("long lines stay whole", async () => {
    const { stdout } = await run(
      placement,
      `for (let k = 0; k < 20; k++) process.stdout.write("é€"[image].repeat(5e5)), world.sync();
      console.log();`,
    );
    const summary = linesOf(stdout).map((line) => [line[0], line.length, line.replaceAll(line[0], "").length]);
    expect(summary.sort()).toEqual([
      ["é", 1e7, 0],
      ["€", 1e7, 0],
    ]);
  });

  test.each(['process.stdout.write(".")', 'console.log(".")', 'process.stdout.write(".", () => {})'])(
    "a stack overflow inside %s holds up no later output",
    async (write) => {
      // Each frame on the way back has a little more room, so the overflow comes at every point of a write.
      const { code, stdout } = await run(
        placement,
        `const write = () => ${write};
        write();
        let left = 1500;
        const walk = () => { try { walk(); } catch {} if (left-- > 0) write(); };
        if (image === 1) try { walk(); } catch {}
        world.sync();
        console.log("end");`,
      );
      expect([code, stdout.match(/end/g)]).toEqual([0, ["end", "end"]]);
    },
  );
});

describe.each([1, 2])("with %i process(es), data nested", (processes) => {
  const nested = (depth) => Array.from({ length: depth }).reduce((next) => ({ next }), null);
  const start = (body) => launch(join(program(body), "main.ts"), { images: 2, processes, onOutput() {} });

  test("4,096 deep goes in and comes out, and deeper input is refused", async () => {
    const running = await start("let list; while (!(list = coarray.takeInput())); export default list;");
    expect(() => running.send(nested(4097))).toThrow(/^send: .* nested more than 4096 deep \(INVALID_ARGUMENT\)/);
    running.send(nested(4096));
    let depth = 0;
    for (let list = (await running.done).results[1]; list !== null; list = list.next) depth++;
    expect(depth).toBe(4096);
  });

  test("deeper in a result is an error in `done`", async () => {
    const running = await start("let list = []; for (let k = 0; k < 1e5; k++) list = [list]; export default list;");
    expect(await running.done).toMatchObject({ exitCode: 1, error: expect.stringContaining("more than 4096 deep") });
  });
});
