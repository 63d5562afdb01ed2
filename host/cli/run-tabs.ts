// `coarray run --tabs`: process 0 coordinates, serves the page that tabs join from, and relays for them.

import { readFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { counted } from "../browser/counted.js";
import { ErrorStopWatch } from "../browser/error-stop.js";
import type { CoordinatorEnd } from "../job/control-channel.js";
import { openLobby } from "../job/lobby.js";
import type { Membership } from "../job/membership.js";
import { startChildren } from "../node/children.js";
import { freeSite, isLoopback } from "../node/cluster/sites.js";
import { ProcessListener, sayRefusals } from "../node/listener.js";
import { pin } from "../node/pinned.js";
import { prepareProcess } from "../node/process.js";
import { isFile, isOwn } from "../node/resolve.js";
import { nameFile } from "../node/stacks.js";
import { bundleProgram, type Bundle } from "./bundle.js";
import { parseInteger, UsageError } from "./command.js";
import { tabsOf } from "./run-options.js";
import { builtFiles, hostnameOf, respondFrom } from "./site.js";
import type { RunRequest } from "./supervise.js";

export async function startWithTabs(job: Membership, { values, plan: asked, network }: RunRequest): Promise<void> {
  const tabs = tabsOf(values);
  const port = parseInteger("--port", values.port, 0, 65535);
  const { host, name = host } = freeSite(true, network.listen);
  if (!isLoopback(host) && network.tls === undefined) {
    throw new UsageError("tabs on other hosts need --tls-cert and --tls-key: a page has shared memory only over HTTPS");
  }
  // Time may run out before the lobby is open.
  job.attendance = () => `0 of ${counted(tabs, "tab")} came`;
  const path = fileURLToPath(asked.spec.program);
  const bundle = await bundleProgram(path);
  const plan = {
    ...asked,
    spec: { ...asked.spec, pinned: pin([...bundle.files].filter(([file]) => canPin(file, path))) },
  };
  const prepared = await prepareProcess(plan, 0);
  const pageName = network.tls?.servername ?? name;
  // Whatever the job listens on, a tunnel may end on the loopback of a tab's own host, and at any port.
  const knownHost = (given: string): boolean =>
    hostnameOf(given) === pageName.toLowerCase() || isLoopback(hostnameOf(given));
  const files = builtFiles();
  const onRequest = respondFrom(files.set("index.html", files.get("join.html")!), knownHost);
  const allowOrigin = (origin: string, dialed: string): boolean => {
    const url = URL.canParse(origin) ? new URL(origin) : undefined;
    return url?.protocol === page.protocol && knownHost(url.host) && (url.host === dialed || url.port === page.port);
  };
  const say = (text: string): void => void job.hooks.printer.say(text);
  const onRefused = sayRefusals((text) => say(job.absence === undefined ? text : `${text}; so far ${job.absence}`));
  const listener = await new ProcessListener(network).open(
    { host, port, name, onRequest, allowOrigin, onRefused },
    job,
  );
  const page = new URL(listener.address.replace(/^ws/, "http"));
  page.hostname = pageName;
  page.hash = `token=${listener.secret}`;

  job.include(prepared, listener);
  startChildren(job, plan, listener, 1, job.placement.processes - tabs);
  const { args, heap, results, observe } = plan.spec;
  const spec = { program: basename(path), args, heap, results, observe };
  const assignment = { starts: plan.starts, spec, code: bundle.bytes, silence: network.silence };
  const admit = openLobby(job, tabs, assignment, () => checkFiles(job, bundle, path));
  const reportingErrorStops = errorStopReporter(job);
  listener.onTab = (channel) => admit(reportingErrorStops(channel));
  const where = tabs === 1 ? "a tab" : `${tabs} tabs`;
  say(`The job begins when this link is open in ${where}:\n  ${page.href}`);
}

/** Returns what makes a tab's channel add the text and the line of an error stop to the job's last report. */
function errorStopReporter(job: Membership): (channel: CoordinatorEnd) => CoordinatorEnd {
  const watch = new ErrorStopWatch();
  let report: string | undefined;
  job.onOutput = watch.print;
  void job.coordinator.done.then(({ problem }) => (report = watch.complete(problem, job.coordinator, nameFile)?.text));
  return (channel) => ({
    ...channel,
    send: (message) =>
      channel.send(message.kind === "leave" && report !== undefined ? { ...message, report } : message),
  });
}

/** Node itself loads most packages, and only from the disk. */
function canPin(file: string, main: string): boolean {
  return file === main || isOwn(file) || file.endsWith(".json");
}

/** Ends the job if the images in Node could no longer run what the tabs will. */
function checkFiles(job: Membership, { files }: Bundle, main: string): void {
  const changed = [...files.keys()].filter((file) => !isFile(file) || !readFileSync(file).equals(files.get(file)!));
  if (changed.length === 0) return;
  const lost = changed.find((file) => !isFile(file) || !canPin(file, main));
  const name = relative(dirname(main), lost ?? changed[0]);
  if (lost !== undefined) job.giveUp(new Error(`${name} has changed or gone while the job waited: start it again`));
  else void job.hooks.printer.say(`${name} has changed: all images run the program as it was when this command began`);
}
