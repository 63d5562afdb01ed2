import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { CLI, cli, folderWith, job, linesOf, program, ROOT, start, until } from "./support.js";

test("--version and --help", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await cli(["--version"]).done).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  expect(await cli(["--help"]).done).toMatchObject({ code: 0, stdout: expect.stringMatching(/ run .* init /s) });
});

test("the manual has every flag of `run`", async () => {
  const manual = ["reference/command-line.md", "guide/clusters.md"]
    .map((name) => readFileSync(join(ROOT, "docs", name), "utf8"))
    .join();
  const flags = (await cli(["run", "--help"]).done).stdout.match(/--[a-z-]+|COARRAY_\w+/g);
  expect(flags).toContain("--heap");
  // The manual says once that each option for launchers has a variable of its name.
  const options = manual
    .match(/--[a-z-]+/g)
    .map((flag) => `COARRAY${flag.slice(1).replaceAll("-", "_").toUpperCase()}`);
  expect(flags.filter((flag) => !manual.includes(flag) && !options.includes(flag))).toEqual([]);
});

test.each([
  ["main.ts", "unknown command main.ts; did you mean `coarray run main.ts`?"],
  ["run", "run needs a program"],
  ["run absent.ts", "cannot find the program"],
  ["run --fast main.ts", "unknown option --fast"],
  ["run -n", "-n needs a value"],
  ["run APP.MJS", "ends in .mjs, not .MJS"],
  ["serve APP.MJS", "ends in .mjs, not .MJS"],
  ["build -output x.wasm main.ts", "did you mean --output?"],
  ["run -n 0 main.ts", "-n must be a whole number from 1"],
  ["run -n 2 --procs 3 main.ts", "3 processes are too many for 2 image(s)"],
  ["run --heap 1X main.ts", "--heap must be"],
  ["run --timeout soon main.ts", "--timeout must be a time"],
  ["run -n 2 --inspect 2 main.ts", "--inspect must be a whole number from 0 to 1"],
  ["run --listen nothing0 main.ts", "no such interface"],
  ["run --tls-cert main.ts main.ts", "needs both"],
  ["run --rank 2 --size 2 main.ts", "--rank must be a whole number from 0 to 1"],
  ["run --rank 0 --size 2 main.ts", "--address HOST:PORT"],
  ["run --rank 0 --size 2 --address 127.0.0.1:1 main.ts", "set COARRAY_TOKEN"],
])("coarray %s", async (args, message) => {
  const result = await cli(args.split(" "), { cwd: folderWith({ "main.ts": "", "APP.MJS": "" }) }).done;
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("too little address space names ulimit and --heap", async () => {
  const line = 'ulimit -v 4000000 && exec "$0" "$1" run -n 32 main.ts';
  const { code, stderr } = await start("sh", ["-c", line, process.execPath, CLI], { cwd: program("") }).done;
  expect(code).toBe(1);
  expect(stderr).toMatch(/ulimit -v.*--heap/);
});

test("init writes a project that runs, and overwrites nothing", async () => {
  const cwd = folderWith({ "app/package.json": "{}" });
  expect((await cli(["init", "app"], { cwd }).done).code).toBe(0);
  expect(readFileSync(join(cwd, "app/package.json"), "utf8")).toBe("{}");
  const { stdout } = await cli(["run", "-n", 3, "app/main.ts"], { cwd }).done;
  expect(linesOf(stdout)).toEqual(
    expect.arrayContaining(["image 0 of 3 heard from image 2", "the numbers add up to 3"]),
  );

  const taken = folderWith({ "main.ts": "mine" });
  expect(await cli(["init"], { cwd: taken }).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("exists already"),
  });
  expect([readdirSync(taken), readFileSync(join(taken, "main.ts"), "utf8")]).toEqual([["main.ts"], "mine"]);
});

test("an exported page has the program and its settings", async () => {
  const cwd = program("");
  expect((await cli(["serve", "-np3", "--export", "site", "main.ts", "</script>"], { cwd }).done).code).toBe(0);
  const [, json] = /id="settings".*?>(.*?)<\/script>/s.exec(readFileSync(join(cwd, "site/index.html"), "utf8"));
  expect(JSON.parse(json)).toMatchObject({ images: 3, program: { file: "main.ts", args: ["</script>"] } });
});

test("--cpu-prof writes a profile for each image, also for one that is ended", async () => {
  const cwd = program(`
    function work() { for (const end = Date.now() + 100; Date.now() < end; ); }
    work();
    world.sync();
    if (image === 0) coarray.errorStop(3);
    for (;;);`);
  expect((await cli(["run", "-n", 2, "--cpu-prof", "main.ts"], { cwd }).done).code).toBe(3);
  for (const image of [0, 1]) {
    const { nodes } = JSON.parse(readFileSync(join(cwd, `image-${image}.cpuprofile`), "utf8"));
    expect(nodes.map((node) => node.callFrame.functionName)).toContain("work");
  }
  expect(existsSync(join(cwd, "image-2.cpuprofile"))).toBe(false);
});

test("a debugger attaches to one image, which pauses before its program runs", async () => {
  const running = job("-n 2 --inspect 1 --inspect-port 0", "console.log(world.sum(globalThis.extra ?? 1));");
  const socket = new WebSocket((await running.seen(/image 1 waits for a debugger at (\S+)/))[1]);
  const events = [];
  socket.on("message", (text) => events.push(JSON.parse(text))).on("error", () => undefined);
  await new Promise((resolve) => socket.on("open", resolve));
  const send = (method, params) => socket.send(JSON.stringify({ id: 1, method, params }));
  send("Debugger.enable");
  send("Runtime.runIfWaitingForDebugger");
  const paused = await until(() => events.find(({ method }) => method === "Debugger.paused"));
  const { scriptId } = paused.params.callFrames[0].location;
  expect(events.find(({ params }) => params?.scriptId === scriptId).params).toMatchObject({
    url: expect.stringMatching(/main\.ts$/),
    sourceMapURL: expect.stringMatching(/^data:/),
  });
  send("Runtime.evaluate", { expression: "globalThis.extra = 41" });
  send("Debugger.resume");
  expect(await running.done).toMatchObject({ code: 0, stdout: "42\n42\n" });
});
