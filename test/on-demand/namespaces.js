import { execFileSync } from "node:child_process";
import { onTestFinished } from "vitest";

let made = 0;

/** A network namespace with only loopback, which is removed, with all its processes, when the test ends. */
export function namespace() {
  const name = `coarray-${process.pid}-${made++}`;
  execFileSync("ip", ["netns", "add", name]);
  onTestFinished(() => {
    for (const pid of execFileSync("ip", ["netns", "pids", name], { encoding: "utf8" }).match(/\d+/g) ?? []) {
      try {
        process.kill(Number(pid), "SIGKILL");
      } catch {
        // It went with another.
      }
    }
    execFileSync("ip", ["netns", "delete", name]);
  });
  /** The arguments of `ip` that run a command in it. */
  const enter = ["netns", "exec", name];
  const sh = (script) => execFileSync("ip", [...enter, "sh", "-ec", script], { encoding: "utf8" });
  sh("ip link set lo up");
  return { name, enter, sh };
}
