// Slurm's variables without Slurm. test/on-demand/slurm.test.js has the real one.

import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CENSUS, slurmTask } from "./cluster.js";
import { CLI, cli, folderWith, PRELUDE, program, start, until } from "./support.js";

const RUN = ["run", "--listen", "127.0.0.1", "--rendezvous-dir", "shared/folder", "--join-timeout", 20, "main.ts"];

test("in the shell of `srun --pty`, a job is local", async () => {
  const env = { ...slurmTask(0, 4), SLURM_PTY_PORT: 1, PMI_RANK: 0, PMI_SIZE: 4 };
  const { done } = cli(["run", "-n", 2, "main.ts"], { cwd: program(CENSUS), env });
  expect(await done).toEqual({ code: 0, stdout: "2 1 3\n", stderr: "" });
});

test("the tasks of a step that such a shell starts are one job", async () => {
  const cwd = program(CENSUS);
  const task = ["-c", 'SLURM_TASK_PID=$$ exec "$@"', "sh", process.execPath, CLI, ...RUN];
  const tasks = [0, 1].map(
    (rank) => start("sh", task, { cwd, env: { ...slurmTask(rank, 2), SLURM_PTY_PORT: 1 } }).done,
  );
  expect((await Promise.all(tasks)).map(({ stdout }) => stdout)).toEqual(["2 2 3\n", ""]);
});

test("the rendezvous is found on a file system that remembers what was missing, as NFS does", async () => {
  const cwd = folderWith({
    "main.ts": PRELUDE + CENSUS,
    "nfs.cjs": `const fs = require("node:fs"), { existsSync, writeFileSync } = fs, missing = [];
      for (const name of ["statSync", "existsSync", "readFileSync", "readdirSync"]) {
        const real = fs[name];
        fs[name] = (path, ...rest) => {
          if (!String(path).startsWith("shared")) return real(path, ...rest);
          if (!existsSync(path)) missing.push(path);
          writeFileSync("asked", "");
          return real(missing.some((start) => path.startsWith(start)) ? "absent" : path, ...rest);
        };
      }`,
  });
  const second = cli(RUN, { cwd, env: { ...slurmTask(1, 2), NODE_OPTIONS: "-r ./nfs.cjs" } });
  await until(() => readdirSync(cwd).includes("asked"));
  expect(await cli(RUN, { cwd, env: slurmTask(0, 2) }).done).toEqual({ code: 0, stdout: "2 2 3\n", stderr: "" });
  expect((await second.done).code).toBe(0);
});

test("a process that cannot reach process 0 says so, even after the rendezvous file is gone", async () => {
  const cwd = program("");
  const folder = join(cwd, "shared/folder");
  const first = cli(RUN, { cwd, env: slurmTask(0, 2) });
  const name = await until(() => existsSync(folder) && readdirSync(folder).find((file) => file.endsWith(".json")));
  first.child.kill("SIGKILL");
  await first.done;
  writeFileSync(
    join(cwd, "withdraw.cjs"),
    `const fs = require("node:fs"), { readFileSync } = fs;
    fs.readFileSync = (path, ...rest) => {
      const text = readFileSync(path, ...rest);
      if (String(path).endsWith("${name}")) fs.rmSync(path);
      return text;
    };`,
  );
  const env = { ...slurmTask(1, 2), NODE_OPTIONS: "-r ./withdraw.cjs" };
  const { stderr } = await cli(RUN.with(-2, 0.5), { cwd, env }).done;
  expect(stderr).toMatch(/could not reach process 0 within 0\.5 s: cannot connect to ws:/);
});
