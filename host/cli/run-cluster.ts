// `coarray run` as one of several processes that a launcher, or the user, has started.

import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { MOST_IMAGES } from "../job/options.js";
import { dieWithDaemon } from "../node/cluster/daemon.js";
import { detectLaunch, type Launch } from "../node/cluster/launchers.js";
import { follow, lead, type Meeting } from "../node/cluster/ranks.js";
import { fileRendezvous, givenRendezvous, pmiRendezvous, type Rendezvous } from "../node/cluster/rendezvous.js";
import { freeSite, siteAt } from "../node/cluster/sites.js";
import type { NetworkSettings } from "../node/spec.js";
import { parseInteger, UsageError } from "./command.js";
import { readFlagFile, type Values } from "./run-options.js";
import { supervise, type RunRequest } from "./supervise.js";

/** This process's rank among the job's, and how many those are. */
export interface ProcessRank {
  readonly rank: number;
  readonly size: number;
  readonly launch?: Launch;
}

export async function findRank(values: Values): Promise<ProcessRank | undefined> {
  if (values.size === undefined) {
    if (values.rank !== undefined) throw new UsageError("--rank needs --size");
    const launch = await detectLaunch();
    if (launch === undefined && values.address !== undefined) throw new UsageError("--address needs --rank and --size");
    return launch && { rank: launch.rank, size: launch.size, launch };
  }
  const size = parseInteger("--size", values.size, 1, MOST_IMAGES);
  const rank = values.rank ?? process.env.JOB_COMPLETION_INDEX;
  if (rank === undefined) throw new UsageError("--size needs --rank, or JOB_COMPLETION_INDEX as Kubernetes sets it");
  return { rank: parseInteger("--rank", rank, 0, size - 1), size };
}

/** Resolves to the exit code, which is the job's in every process. `token` is the value of COARRAY_TOKEN. */
export async function runInCluster(run: RunRequest, { rank, size, launch }: ProcessRank, token = ""): Promise<number> {
  const { values, plan, network } = run;
  const { address } = values;
  const given = address === undefined ? undefined : { url: urlOf(address, network), secret: tokenOf(values, token) };
  const rendezvous = given === undefined ? launcherRendezvous(values, rank, size, launch) : givenRendezvous(given);
  if (launch !== undefined) dieWithDaemon();
  const meeting: Meeting = { plan, rendezvous, network, unbind: launch?.unbind };
  if (rank === 0) {
    const site = given ? await siteAt(given.url, network.listen) : freeSite(launch!.oneHost, network.listen);
    const supervision = { heartbeats: true, tellAll: launch === undefined };
    return supervise(run, (job) => lead(job, meeting, site, given?.secret), supervision);
  }
  // A launcher passes this on to every process, and process 0 answers it.
  process.on("SIGQUIT", () => undefined);
  const { exitCode, reason } = await follow(rank, meeting);
  if (reason !== undefined) console.error(`coarray: ${reason}`);
  return exitCode;
}

function launcherRendezvous(values: Values, rank: number, size: number, launch?: Launch): Rendezvous {
  if (launch?.pmi !== undefined) return pmiRendezvous(launch.pmi, rank, size);
  if (launch?.jobKey === undefined) {
    throw new UsageError("give every process --address HOST:PORT, where rank 0 listens, and a token");
  }
  const folder = values["rendezvous-dir"] ?? (launch.oneHost ? tmpdir() : join(homedir(), ".cache", "coarray"));
  return fileRendezvous(folder, launch.jobKey);
}

function urlOf(address: string, { tls }: NetworkSettings): string {
  const match = /^(?:(wss?):\/\/)?([\w.-]+|\[[\da-f:.]+\]):(\d+)\/?$/i.exec(address);
  if (match === null) throw new UsageError(`--address must be HOST:PORT, not "${address}"`);
  const scheme = tls === undefined ? "ws" : "wss";
  if ((match[1] ?? scheme) !== scheme) throw new UsageError("--address with wss:// and --tls-cert go together");
  return `${scheme}://${match[2]}:${parseInteger("the port of --address", match[3], 1, 65535)}`;
}

function tokenOf({ "token-file": file }: Values, variable: string): string {
  const token = (file === undefined ? variable : readFlagFile("--token-file", file)).trim();
  if (token === "") throw new UsageError("--address needs the job's secret: set COARRAY_TOKEN, or give --token-file");
  return token;
}
