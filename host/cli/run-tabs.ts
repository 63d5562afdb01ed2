// `coarray run --tabs`: process 0 coordinates, serves the page that tabs join from, and relays for them.

import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { openLobby } from "../job/lobby.js";
import type { Membership } from "../job/membership.js";
import { Listener, startChildren } from "../node/children.js";
import { freeSite, isLoopback } from "../node/cluster/sites.js";
import { prepareProcess } from "../node/process.js";
import { programBytes } from "./bundle.js";
import { parseInteger, UsageError } from "./command.js";
import { tabsOf } from "./run-options.js";
import { builtFiles, hostnameOf, respondFrom } from "./site.js";
import type { Run } from "./supervise.js";

export async function startWithTabs(job: Membership, { values, plan, network }: Run): Promise<void> {
  const tabs = tabsOf(values);
  const port = parseInteger("--port", values.port, 0, 65535);
  const { host, name = host } = freeSite(true, network.listen);
  if (!isLoopback(host) && network.tls === undefined) {
    throw new UsageError("tabs on other hosts need --tls-cert and --tls-key: a page has shared memory only over HTTPS");
  }
  const path = fileURLToPath(plan.spec.program);
  const code = await programBytes(path);
  const prepared = await prepareProcess(plan, 0);
  const pageName = network.tls?.servername ?? name;
  const knownHost = (given: string): boolean =>
    hostnameOf(given) === pageName.toLowerCase() || (isLoopback(host) && isLoopback(hostnameOf(given)));
  const files = builtFiles();
  const onRequest = respondFrom(files.set("index.html", files.get("join.html")!), knownHost);
  const allowOrigin = (origin: string): boolean => {
    const url = URL.canParse(origin) ? new URL(origin) : undefined;
    return url?.protocol === page.protocol && url.port === page.port && knownHost(url.host);
  };
  const listener = await new Listener(network).open({ host, port, name, onRequest, allowOrigin }, job);
  const page = new URL(listener.address.replace(/^ws/, "http"));
  page.hostname = pageName;
  page.hash = `token=${listener.secret}`;

  job.include(prepared, listener);
  startChildren(job, plan, listener, 1, job.placement.processes - tabs);
  const { args, heap, results, observe } = plan.spec;
  const spec = { program: basename(path), args, heap, results, observe };
  listener.onTab = openLobby(job, tabs, { starts: plan.starts, spec, code, silence: network.silence });
  const where = tabs === 1 ? "a tab" : `${tabs} tabs`;
  void job.hooks.printer.say(`The job begins when this link is open in ${where}:\n  ${page.href}`);
}
