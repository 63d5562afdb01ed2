import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs `coarray run`, and gives each line of both its streams to `onLine`. The result is shaped like `launch`'s. */
export function startJob(program, { images, processes = 1, heap, transport }, args, onLine, spawnOptions = {}) {
  const flags = ["-n", images, "--procs", processes, ...(heap ? ["--heap", heap] : [])];
  if (transport) flags.push("--transport", transport);
  return startCommand([process.execPath, CLI, "run", ...flags, program, ...args], onLine, spawnOptions);
}

export function startCommand([command, ...args], onLine, spawnOptions) {
  const child = spawn(command, args.map(String), { stdio: ["ignore", "pipe", "pipe"], ...spawnOptions });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", onLine);
  const done = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ exitCode: code ?? signal }));
  });
  const terminate = async () => {
    child.kill("SIGQUIT"); // Says where each image waits.
    const timer = setTimeout(() => child.kill("SIGKILL"), 3000);
    await done.finally(() => clearTimeout(timer));
  };
  return { pid: child.pid, done, terminate };
}
