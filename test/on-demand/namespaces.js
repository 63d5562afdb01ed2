import { execFileSync } from "node:child_process";
import { onTestFinished } from "vitest";

let made = 0;

/** A network namespace with only loopback, which is removed, with all its processes, when the test ends. */
export function namespace(onEnd = onTestFinished) {
  const name = `coarray-${process.pid}-${made++}`;
  execFileSync("ip", ["netns", "add", name]);
  onEnd(() => {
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

export const addressOf = (host) => `10.77.0.${host + 1}`;

/** Hosts on a bridge, which lies in a namespace of its own. */
export function network(count = 3, onEnd = onTestFinished) {
  const middle = namespace(onEnd);
  middle.sh("ip link add lan type bridge; ip link set lan up");
  const hosts = Array.from({ length: count }, (_, k) => {
    const host = namespace(onEnd);
    middle.sh(`ip link add to${k} type veth peer name eth0 netns ${host.name}; ip link set to${k} master lan up`);
    host.sh(`ip address add ${addressOf(k)}/24 dev eth0; ip link set eth0 up`);
    return host;
  });
  return { middle, hosts };
}
