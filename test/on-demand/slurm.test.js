// A one-node Slurm cluster of the test's own, in a network namespace.
import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CENSUS, project } from "../job/cluster.js";
import { CLI, folderWith, start, until } from "../job/support.js";
import { needs } from "../support/tools.js";
import { namespace } from "./namespaces.js";

/** Returns a function that runs a command as a user of the cluster. */
async function startSlurm() {
  const home = folderWith();
  const node = hostname().split(".")[0];
  const { name: net, sh } = namespace();
  // Slurm resolves no address, not even loopback's, on a host that has no other.
  sh("ip link add left type veth peer name right; ip address add 10.77.1.1/24 dev left; ip link set left up");
  chmodSync(home, 0o755);
  for (const name of ["state", "spool"]) mkdirSync(join(home, name));
  writeFileSync(join(home, "munge.key"), randomBytes(128), { mode: 0o600 });
  writeFileSync(
    join(home, "slurm.conf"),
    `
    ClusterName=test
    SlurmctldHost=${node}(127.0.0.1)
    SlurmUser=root
    AuthInfo=socket=${home}/munge.socket
    StateSaveLocation=${home}/state
    SlurmdSpoolDir=${home}/spool
    SlurmctldPidFile=${home}/slurmctld.pid
    SlurmdPidFile=${home}/slurmd.pid
    ProctrackType=proctrack/linuxproc
    TaskPlugin=task/none
    SlurmdParameters=config_overrides
    NodeName=${node} NodeAddr=127.0.0.1 CPUs=4
    PartitionName=all Nodes=ALL Default=YES State=UP\n`.replace(/^ +/gm, ""),
  );
  const env = { SLURM_CONF: join(home, "slurm.conf") };
  // `ip netns exec` would hide the control groups, which slurmd wants to see.
  const inside = (args, cwd) => start("nsenter", [`--net=/run/netns/${net}`, ...args], { cwd, env });
  const files = ["socket", "key-file", "pid-file", "seed-file"].map(
    (flag) => `--${flag}=${home}/munge.${flag.split("-")[0]}`,
  );
  inside(["munged", "--foreground", ...files]);
  await until(() => existsSync(join(home, "munge.socket")));
  const daemons = [inside(["slurmctld", "-D"]), inside(["slurmd", "-D"])];
  await until(async () => (await inside(["sinfo", "-h", "-o", "%T"]).done).stdout === "idle\n").catch(() => {
    throw new Error(`the cluster did not come up:\n${daemons.map(({ stderr }) => stderr).join("\n")}`);
  });
  return (args, body) => inside([...args, "main.ts"], project(body)).done;
}

test.runIf(needs("ip", "nsenter", "munged", "slurmctld", "slurmd", "srun", "script"))(
  "srun runs jobs",
  async () => {
    const inside = await startSlurm();
    const direct = [process.execPath, CLI, "run"];
    const pmiAlone = ["--rendezvous-dir", "/dev/null/none"];
    expect(await inside(["srun", "--mpi=pmi2", "-n", 3, ...direct, "-n", 5, ...pmiAlone], CENSUS)).toMatchObject({
      code: 0,
      stdout: "5 3 15\n",
    });
    expect(await inside(["srun", "--mpi=pmi2", "-n", 2, "npx", "--no", "coarray", "run"], CENSUS)).toMatchObject({
      code: 0,
      stdout: "2 2 3\n",
    });
    expect(
      await inside(["srun", "--mpi=none", "-n", 2, ...direct], "if (image === 1) coarray.errorStop(3); for (;;);"),
    ).toMatchObject({ code: 3 });

    // `script` gives srun the terminal that --pty needs. Only the first task has it, and the others' shells idle.
    const withPty = async (command) => {
      const typed = `srun --mpi=pmi2 -n 2 --pty ${command}`;
      return (await inside(["sh", "-c", 'exec script -qec "$0" /dev/null', typed], CENSUS)).stdout;
    };
    const inShell = (command) => withPty(`bash -c '[ $SLURM_PROCID = 1 ] || { set -m; ${command}; true; }'`);
    const run = `${direct.join(" ")} -n 2 main.ts`;
    expect(await inShell(run)).toContain("2 1 3");
    expect(await inShell(`srun --overlap -n 2 ${run}`)).toContain("2 2 3");
    expect(await withPty(run)).toContain("2 2 3");
  },
  300_000,
);
