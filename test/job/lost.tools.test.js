// A job that loses a process fails, unless a survivor has learned of it.

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { program as watProgram } from "../abi/wat.js";
import { compile, folder, save } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";
import { cli, INDEX, linesOf, processesOf, program, run, until } from "./support.js";

const { launch } = await import(INDEX);
const UNNOTICED = "part of the job was lost, and no surviving image noticed (FAILED_IMAGE)";

describe.each(["shared", "websocket"])("over %s", (transport) => {
  /** Kills images 1 and 2, and only then lets image 0 run `statement`. */
  async function afterLoss(statement, options) {
    const lines = [];
    const body = `const a = world.allocate("i32", 1), window = world.allocateWindow(8);
      const pids = world.allGather(process.pid);
      if (image > 0) setInterval(() => {}, 1000);
      else {
        for (const pid of pids.slice(1)) process.kill(pid, "SIGKILL");
        while (!coarray.takeInput()) await new Promise((resolve) => setTimeout(resolve, 5));
        try { ${statement} } catch (error) { if (error.code !== "FAILED_IMAGE") throw error; }
      }`;
    const onOutput = (image, line) => lines.push(`${image}: ${line}`);
    const job = await launch(join(program(body), "main.ts"), {
      images: 3,
      processes: 3,
      transport,
      onOutput,
      ...options,
    });
    await until(() => lines.length === 2);
    expect(lines.sort()).toEqual([1, 2].map((k) => `${k}: image ${k} failed: process ${k} was killed by SIGKILL`));
    job.send("go on");
    return job.done;
  }

  test.each([
    ["world.stoppedImages(); world.split(0).sum(1); window.lockAll(); window.unlockAll();", [1, 2]],
    ["world.status(1);", [2]],
    ["a.on(2).get();", [1]],
    ["world.failedImages();", []],
    ["world.sync();", []],
  ])("%s leaves %j unnoticed", async (statement, images) => {
    const { exitCode, error } = await afterLoss(statement);
    const causes = images.map((k) => `  image ${k} failed: process ${k} was killed by SIGKILL`);
    const expected = images.length === 0 ? [0, undefined] : [1, [...causes, UNNOTICED]];
    expect([exitCode, error?.split("\n").sort()]).toEqual(expected);
  });
});

test("a witness that is lost too does not count", async () => {
  const { code, stderr } = await run(
    "-n 3 --procs 3",
    `world.sync();
    if (image === 1) while (world.status(2) !== "failed");
    if (image > 0) process.kill(process.pid, "SIGKILL");
    else while (world.status(1) !== "failed");`,
  );
  expect([code, linesOf(stderr).slice(-2)]).toEqual([
    1,
    [UNNOTICED, "  image 2 failed: process 2 was killed by SIGKILL"],
  ]);
});

test.each([
  ["ends without a look", "", 1],
  ["asks for the status", "(loop $again (br_if $again (i32.ne (call $image_status #-1 #1) #2)))", 0],
])("a compiled program whose survivor %s", async (_, survivor, code) => {
  // Image 1 prints a line, and spins until it is killed.
  const path = watProgram(`(data (i32.const 1024) "\\10\\04\\00\\00\\03\\00\\00\\00________up\\n")
    (func (export "_start")
      (if (call $this_image #-1) (then (drop (call $fd_write #1 #1024 #1 #1032)) (loop $spin (br $spin))))
      ${survivor})`);
  const running = cli(["run", "-n", 2, "--procs", 2, join(folder, path)]);
  await running.seen(/^up/);
  process.kill(processesOf(running.child.pid).get(1), "SIGKILL");
  const { code: exitCode, stderr } = await running.done;
  expect([exitCode, stderr.includes(UNNOTICED)]).toEqual([code, code === 1]);
});

describe.runIf(needsFortran())("Fortran", () => {
  const SOURCE = `program lost
  integer :: a[*], choice, x, s
  sync all
  if (this_image() == 2) then
    print '(a)', 'up'
    do; call sleep(1); end do
  end if
  read *, choice
  s = 0
  select case (choice)
  case (1)
    x = a[2]
    critical
      x = size(stopped_images())
    end critical
  case (2)
    sync all (stat=s)
  case (3)
    do while (s == 0); s = image_status(2); end do
  case (4)
    do while (s == 0); x = a[2, stat=s]; end do
  end select
end program
`;

  test("only a STAT= or a query tells a program of a lost process", { timeout: 300_000 }, async () => {
    const module = await compile("fc", save("lost.f90", SOURCE));
    for (const [choice, code] of [1, 0, 0, 0].entries()) {
      const running = cli(["run", "-n", 2, "--procs", 2, module]);
      await running.seen(/^up/);
      process.kill(processesOf(running.child.pid).get(1), "SIGKILL");
      await running.seen(/image 2 failed: process 1/);
      running.child.stdin.end(`${choice + 1}\n`);
      const { code: exitCode, stderr } = await running.done;
      expect([exitCode, stderr.includes(UNNOTICED)], `case ${choice + 1}: ${stderr}`).toEqual([code, code === 1]);
    }
  });
});
