import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { CLI, cli, program } from "./support.js";

/** Prints, from the last image, the image count, the process count and a sum that went through every image's memory. */
export const CENSUS = `
  const a = world.allocate("i32", 1);
  a.on((image + 1) % size).set(0, image + 1);
  world.sync();
  const line = [size, new Set(world.allGather(process.pid)).size, world.sum(a.local[0])].join(" ");
  if (image === size - 1) console.log(line);`;

/** As `program`, in a project where `npx coarray` finds this checkout. */
export function project(body) {
  const folder = program(body);
  writeFileSync(join(folder, "package.json"), "{}");
  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  symlinkSync(CLI, join(folder, "node_modules/.bin/coarray"));
  return folder;
}

export const TOKEN = "a secret that is only for this test";

/** `rank` starts one process of a job that is launched by hand. */
export async function cluster(size, body) {
  const cwd = program(body);
  const address = `127.0.0.1:${await freePort()}`;
  const rank = (number, flags = [], token = TOKEN) => {
    const place = ["--rank", number, "--size", size, "--address", address];
    return cli(["run", ...place, ...flags, "main.ts"], { cwd, env: { COARRAY_TOKEN: token } });
  };
  return { cwd, address, rank };
}

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** What srun tells a task of a step that has a host for each. */
export function slurmTask(rank, size) {
  return { SLURM_PROCID: rank, SLURM_STEP_NUM_TASKS: size, SLURM_STEP_NUM_NODES: size, SLURM_JOB_ID: process.pid };
}
