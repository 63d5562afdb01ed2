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

test.runIf(needs("ip", "nsenter", "munged", "slurmctld", "slurmd", "srun"))(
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
  },
  300_000,
);
