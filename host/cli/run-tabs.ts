// `coarray run --tabs`: process 0 coordinates, serves the page that tabs join from, and relays for them.

import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import type { CoordinatorHooks } from "../job/coordinator.js";
import { Lobby } from "../job/lobby.js";
import { Children } from "../node/children.js";
import { createSecret } from "../node/cluster/rendezvous.js";
import { freeSite, isLoopback } from "../node/cluster/sites.js";
import { startAsFirst, type OwnJob } from "../node/job.js";
import type { NetworkSettings, Plan } from "../node/spec.js";
import { Station } from "../node/station.js";
import { UsageError } from "./command.js";
import { builtFiles, hostnameOf, programBytes, respondFrom } from "./site.js";

export async function startWithTabs(
  plan: Plan,
  hooks: CoordinatorHooks,
  network: NetworkSettings,
  tabs: number,
  port?: number,
): Promise<OwnJob> {
  const { host, name = host } = freeSite(true, network.listen);
  if (!isLoopback(host) && network.tls === undefined) {
    throw new UsageError("tabs on other hosts need --tls-cert and --tls-key: a page has shared memory only over HTTPS");
  }
  const path = fileURLToPath(plan.spec.program);
  const code = await programBytes(path);
  const secret = createSecret();
  const station = new Station(secret, network);
  const pageName = network.tls?.servername ?? name;
  const knownHost = (given: string): boolean =>
    hostnameOf(given) === pageName.toLowerCase() || (isLoopback(host) && isLoopback(hostnameOf(given)));
  const files = builtFiles();
  let page: URL | undefined = undefined;
  await station.open({ host, port, name }, undefined, {
    onRequest: respondFrom(files.set("index.html", files.get("join.html")!), knownHost),
    allowOrigin(origin) {
      const url = URL.canParse(origin) ? new URL(origin) : undefined;
      return url !== undefined && url.protocol === page?.protocol && url.port === page.port && knownHost(url.host);
    },
  });
  page = new URL(station.url.replace(/^ws/, "http"));
  page.hostname = pageName;
  page.hash = `token=${secret}`;

  const children = new Children({ plan, secret, network });
  const job = startAsFirst(plan, { ...hooks, expel: (rank) => children.kill(rank) }, network.patience, station);
  children.start(job.roster, station, 1, plan.starts.length - 1 - tabs);
  const { args, heap, results, observe } = plan.spec;
  const spec = { program: basename(path), args, heap, results, observe };
  const lobby = new Lobby(job.roster, tabs, { starts: plan.starts, spec, code, silence: network.silence });
  station.onTab = (channel) => lobby.admit(channel);
  hooks.note(`The job begins when this link is open in ${tabs === 1 ? "a tab" : `${tabs} tabs`}:\n  ${page.href}`);
  return {
    roster: job.roster,
    async close(exitCode, reason) {
      lobby.close();
      await Promise.all([children.killAll(), job.close(exitCode, reason)]);
    },
  };
}
