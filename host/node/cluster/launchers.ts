// Which launcher has started this process, and as which of how many.

import { fstatSync } from "node:fs";
import { findDaemon, terminalOf } from "./daemon.js";
import { Pmi } from "./pmi.js";

export interface Launch {
  readonly rank: number;
  readonly size: number;
  readonly oneHost: boolean;
  /** The launcher's key-value store, where it has one and it is in reach. */
  readonly pmi?: Pmi;
  /** The same in all processes of this job, and in no other job that runs now. */
  readonly jobKey?: string;
  /** The launcher's flag that keeps it from binding a process to one core. */
  readonly unbind?: string;
}

export async function detectLaunch(env = process.env): Promise<Launch | undefined> {
  // mpiexec may itself run under Slurm, so Slurm comes last.
  return openMpi(env) ?? (await hydra(env)) ?? (inSlurmShell(env) ? undefined : (slurm(env) ?? otherPmi(env)));
}

function openMpi(env: NodeJS.ProcessEnv): Launch | undefined {
  if (env.OMPI_COMM_WORLD_SIZE === undefined) return undefined;
  return {
    rank: Number(env.OMPI_COMM_WORLD_RANK),
    size: Number(env.OMPI_COMM_WORLD_SIZE),
    oneHost: env.OMPI_COMM_WORLD_LOCAL_SIZE === env.OMPI_COMM_WORLD_SIZE,
    // Before version 5 the namespace is a 16-bit hash, so mpirun's address goes in too.
    jobKey: `ompi ${env.PMIX_NAMESPACE ?? env.OMPI_MCA_ess_base_jobid} ${env.OMPI_MCA_orte_hnp_uri ?? ""}`,
    unbind: "--bind-to none",
  };
}

async function hydra(env: NodeJS.ProcessEnv): Promise<Launch | undefined> {
  if (env.MPI_LOCALNRANKS === undefined || (env.PMI_SIZE ?? env.PMI_PORT) === undefined) return undefined;
  const { argv, throughNode } = findDaemon();
  const place =
    env.PMI_SIZE === undefined
      ? await Pmi.atPort(env.PMI_PORT!, env.PMI_ID ?? "0")
      : { rank: Number(env.PMI_RANK), size: Number(env.PMI_SIZE), pmi: throughNode ? undefined : inheritedPmi(env) };
  // Every proxy of a job is told where its mpiexec listens.
  const control = argv.indexOf("--control-port");
  const jobKey = control < 0 ? undefined : `hydra ${argv[control + 1]}`;
  return { ...place, oneHost: Number(env.MPI_LOCALNRANKS) === place.size, jobKey, unbind: "-bind-to none" };
}

/**
 * Whether this is a command in the shell of `srun --pty`, which is task 0 of a step whose other tasks run no such thing.
 * A step that is started from that shell inherits SLURM_PTY_PORT, but not the terminal.
 */
function inSlurmShell(env: NodeJS.ProcessEnv): boolean {
  if (env.SLURM_PTY_PORT === undefined || env.SLURM_PROCID !== "0") return false;
  const task = terminalOf(Number(env.SLURM_TASK_PID));
  // A shell gives each command a process group of its own, and a wrapper such as npx does not.
  return task === undefined || (task.attached && task.group !== terminalOf(process.pid)?.group);
}

function slurm(env: NodeJS.ProcessEnv): Launch | undefined {
  // A batch script has SLURM_PROCID too, but is no task of a step.
  if (env.SLURM_STEP_NUM_TASKS === undefined || env.SLURM_PROCID === undefined) return undefined;
  return {
    rank: Number(env.SLURM_PROCID),
    size: Number(env.SLURM_STEP_NUM_TASKS),
    oneHost: env.SLURM_STEP_NUM_NODES === "1",
    pmi: findDaemon().throughNode ? undefined : inheritedPmi(env),
    jobKey: `slurm ${env.SLURM_CLUSTER_NAME} ${env.SLURM_JOB_ID} ${env.SLURM_STEP_ID} ${env.SLURM_STEP_LAUNCHER_PORT}`,
    unbind: "--cpus-per-task or --cpu-bind=none",
  };
}

function otherPmi(env: NodeJS.ProcessEnv): Launch | undefined {
  if (env.PMI_SIZE === undefined || env.PMI_RANK === undefined) return undefined;
  return { rank: Number(env.PMI_RANK), size: Number(env.PMI_SIZE), oneHost: false, pmi: inheritedPmi(env) };
}

function inheritedPmi({ PMI_FD }: NodeJS.ProcessEnv): Pmi | undefined {
  try {
    return fstatSync(Number(PMI_FD)).isSocket() ? Pmi.overDescriptor(Number(PMI_FD)) : undefined;
  } catch {
    return undefined;
  }
}
