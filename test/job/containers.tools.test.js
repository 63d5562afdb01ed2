// Hosts unlike this one, as namespaces of a user who needs no privileges.

import { availableParallelism } from "node:os";
import { describe, expect, test } from "vitest";
import { needs } from "../support/tools.js";
import { CENSUS, slurmTask } from "./cluster.js";
import { CLI, folderWith, INDEX, PRELUDE, start } from "./support.js";

/** Runs a shell script, in which `coarray` is the command. */
function contained(script, files, env) {
  const args = ["--map-root-user", "--net", "--mount", "--uts", "sh", "-ec"];
  const command = `coarray() { "${process.execPath}" "${CLI}" "$@"; }\n${script}`;
  return start("unshare", [...args, command], { cwd: folderWith(files), env }).done;
}

describe.runIf(needs("unshare", "ip", "mount", "hostname"))("a host with IPv6 alone", () => {
  const SETUP = `ip link set lo up; ip address delete 127.0.0.1/8 dev lo
    ip link add left type veth peer name right; ip link set left up; ip link set right up
    ip address add fd77::1/64 dev left nodad
    hostname six; mount --bind hosts /etc/hosts\n`;
  const files = { "main.ts": PRELUDE + CENSUS, hosts: "::1 localhost\n10.77.0.1 six\nfd77::1 six\n" };
  const success = { code: 0, stdout: "2 2 3\n", stderr: "" };

  test("runs a launcher's job that spans hosts", async () => {
    const run = "coarray run --transport websocket --join-timeout 20 --rendezvous-dir . main.ts";
    const script = `${SETUP} SLURM_PROCID=1 ${run} & ${run}; wait $!`;
    expect(await contained(script, files, slurmTask(0, 2))).toEqual(success);
  });

  test("runs --procs", async () => {
    const script = `${SETUP} coarray run -n 2 --procs 2 --transport websocket main.ts`;
    expect(await contained(script, files)).toEqual(success);
  });
});

describe.runIf(needs("unshare", "mount"))("a CPU quota", () => {
  // The shell's own entry in /proc is Node's too, after `exec`.
  const SETUP = "mount --bind groups /sys/fs/cgroup; mount --bind membership /proc/$$/cgroup\n";
  const v1 = (quota) => ({ "groups/cpu/cpu.cfs_quota_us": `${quota}\n`, "groups/cpu/cpu.cfs_period_us": "100000\n" });
  const [V1, V2] = ["3:cpuset:/\n2:cpu,cpuacct:/docker/a\n", "0::/pod/a\n"];

  test.each([
    ["of a group above", V2, { "groups/pod/cpu.max": "150000 100000\n", "groups/pod/a/cpu.max": "max 100000\n" }, 1],
    ["of less than a core, in version 1", V1, v1(20000), 1],
    ["that is not set", V1 + V2, { ...v1(-1), "groups/pod/a/cpu.max": "max 100000\n" }, availableParallelism()],
  ])("%s sets the number of images", async (_, membership, groups, images) => {
    const files = {
      ...groups,
      membership,
      "main.mjs": `${PRELUDE} if (image === 0) console.log(size);`,
      "caller.mjs": `import { launch } from ${JSON.stringify(INDEX)}; await launch("main.mjs");`,
    };
    for (const args of ["caller.mjs", `"${CLI}" run main.mjs`]) {
      const { stdout, stderr } = await contained(`${SETUP} exec "${process.execPath}" ${args}`, files);
      expect([stdout, stderr]).toEqual([`${images}\n`, ""]);
    }
  });
});
