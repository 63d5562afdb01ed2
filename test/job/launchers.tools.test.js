import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CENSUS, project } from "./cluster.js";
import { CLI, folderWith, isAlive, pidsOf, SHOW_PIDS, start, until } from "./support.js";

const LAUNCHERS = {
  "mpiexec.hydra": { flags: [], bound: ["-bind-to", "hwthread"] },
  "mpirun.openmpi": { flags: ["--allow-run-as-root", "--oversubscribe"], bound: ["--bind-to", "hwthread"] },
};
const DIRECT = [process.execPath, CLI, "run"];

for (const [launcher, { flags, bound }] of Object.entries(LAUNCHERS)) {
  const mpiexec = (args, body, options) =>
    start(launcher, [...flags, ...args, "main.ts"], { cwd: project(body), ...options });

  describe.runIf(needs(launcher))(launcher, () => {
    test("runs `npx coarray`, with an image for each process, and leaves no file behind", async () => {
      const folder = folderWith();
      const { code, stdout } = await mpiexec(
        ["-n", 3, "npx", "--no", "coarray", "run", "--rendezvous-dir", folder],
        CENSUS,
      ).done;
      expect([code, stdout, readdirSync(folder)]).toEqual([0, "3 3 6\n", []]);
    });

    test("shares -n images out, passes input on, and ends with the job's code", async () => {
      const body = `${CENSUS}
        world.sync();
        if (image === 0) for await (const text of process.stdin) console.log(String(text));
        world.sync();
        if (image === 4) coarray.errorStop(3);
        for (;;);`;
      const { code, stdout } = await mpiexec(["-n", 2, ...DIRECT, "-n", 5], body, { input: "input" }).done;
      expect([code, stdout]).toEqual([3, expect.stringMatching(/^5 2 15\ninput\n/)]);
    });

    test("reports a deadlock once", async () => {
      const { code, stderr } = await mpiexec(["-n", 2, ...DIRECT], "world.event().wait();").done;
      expect(code).toBe(1);
      expect(stderr.match(/DEADLOCK\)\n +images 0, 1 .*main\.ts:1\n/g)).toHaveLength(1);
    });

    test("leaves no process when one is killed", async () => {
      const running = mpiexec(["-n", 2, ...DIRECT], `${SHOW_PIDS} for (;;) world.sync();`);
      const pids = await pidsOf(running);
      process.kill(pids[1], "SIGKILL");
      expect((await running.done).code).not.toBe(0);
      await until(() => !pids.some(isAlive));
    });

    test("leaves no process when it gets SIGKILL itself", async () => {
      const running = mpiexec(["-n", 2, "npx", "--no", "coarray", "run"], `${SHOW_PIDS} setInterval(() => {}, 1000);`);
      const pids = await pidsOf(running);
      running.child.kill("SIGKILL");
      await until(() => !pids.some(isAlive));
    });

    test.runIf(availableParallelism() > 1)("warns of images that are bound to one core", async () => {
      const { code, stderr } = await mpiexec([...bound, "-n", 2, ...DIRECT, "-n", 4], "").done;
      expect([code, stderr]).toEqual([0, expect.stringMatching(/images 0, 1 are bound to one core.*bind-to none\n$/)]);
    });
  });
}

describe.runIf(needs("mpiexec.hydra"))("PMI-1", () => {
  // With a folder that cannot exist, only the launcher's store can bring the processes together.
  const run = ["--rendezvous-dir", "/dev/null/none", "main.ts"];

  test("on PMI_FD, with a proxy for each of two hosts", async () => {
    const hosts = ["-launcher", "fork", "-iface", "lo", "-hosts", "127.0.0.1,127.0.0.2"];
    const args = [...hosts, "-n", 3, ...DIRECT, "--listen", "lo", ...run];
    expect(await start("mpiexec.hydra", args, { cwd: project(CENSUS) }).done).toEqual({
      code: 0,
      stdout: "3 3 6\n",
      stderr: "",
    });
  });

  test("at PMI_PORT", async () => {
    const args = ["-pmi-port", "-iface", "lo", "-n", 2, ...DIRECT, ...run];
    expect(await start("mpiexec.hydra", args, { cwd: project(CENSUS) }).done).toEqual({
      code: 0,
      stdout: "2 2 3\n",
      stderr: "",
    });
  });
});
