import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CLI, folderWith, INDEX, PRELUDE, start } from "./support.js";

const env = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };

for (const [name, [command, ...flags]] of Object.entries({ Bun: ["bun"], Deno: ["deno", "run", "-A"] })) {
  const execute = (args, files) => start(command, [...flags, ...args], { cwd: folderWith(files), env }).done;
  const run = (args, body, files) => execute([CLI, "run", ...args, "main.ts"], { "main.ts": PRELUDE + body, ...files });

  describe.runIf(needs(command))(name, () => {
    test("runs threads, with Node's modules and packages, to the end of their event loops", async () => {
      const body = `import { sep } from "node:path"; import one from "one";
        if (image === 0) process.on("exit", () => console.log("exit"));
        setTimeout(() => { const sum = world.sum(one); if (image === 0) console.log(sep, sum); }, 10);`;
      const files = {
        "node_modules/one/package.json": '{ "type": "module", "exports": { "import": "./one.js" } }',
        "node_modules/one/one.js": "export default 1;",
      };
      expect(await run(["-n", 2], body, files)).toEqual({ code: 0, stdout: "/ 2\nexit\n", stderr: "" });
    });

    test("reads its input, and ends with the job's code while that is still open", async () => {
      const cwd = folderWith({
        "main.ts": `${PRELUDE} if (image === 0) process.stdin.on("data", (text) => (console.log(String(text)), coarray.errorStop(3)));`,
      });
      const { child, done } = start(command, [...flags, CLI, "run", "-n", 4, "main.ts"], { cwd, env });
      child.stdin.write("input");
      expect(await done).toEqual({ code: 3, stdout: "input\n", stderr: "" });
    });

    test("reports an error at its place", async () => {
      const { code, stderr } = await run(["-n", 1], '\ninterface Gone {}\n\nPromise.reject(new Error("x"));');
      expect([code, stderr]).toEqual([1, expect.stringMatching(/^image 0: Error: x\n +at main\.ts:4:\d+\n$/)]);
    });

    test("launches a CommonJS program, and refuses several processes", async () => {
      const files = {
        "main.cjs": 'module.exports = [typeof require("coarray").init, require.main === module].join();',
        "caller.mjs": `import { launch } from ${JSON.stringify(INDEX)};
          console.log(...(await (await launch("main.cjs", { images: 1 })).done).results);
          await launch("main.cjs", { images: 2, processes: 2 }).catch((error) => console.log(error.message));`,
      };
      const stdout = `function,true\na job of several processes needs Node, and this is ${name}\n`;
      expect(await execute(["caller.mjs"], files)).toEqual({ code: 0, stdout, stderr: "" });
    });

    test.each([["--procs", 2], ["--cpu-prof"], ["--inspect", 0]])("refuses %s", async (...args) => {
      const { code, stdout, stderr } = await run(["-n", 2, ...args], 'console.log("ran");');
      expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(`needs Node, and this is ${name}\n`)]);
    });
  });
}
