// A job whose processes somebody else has started. Process 0 coordinates, beside running its own images.

import { setTimeout as delay } from "node:timers/promises";
import { HandshakeError } from "../../../transport/net/links/handshake.js";
import type { Membership } from "../../job/membership.js";
import type { Departure, JobPlan } from "../../job/messages.js";
import { ProcessListener, sayRefusals, type ListenSite } from "../listener.js";
import { prepareProcess } from "../process.js";
import { checkRuntime } from "../runtime.js";
import type { NetworkSettings, NodeSpec } from "../spec.js";
import { bindingWarning, ownBinding } from "./binding.js";
import type { Invitation, Rendezvous } from "./rendezvous.js";
import { siteTowards } from "./sites.js";

const FIRST_RETRY_MS = 20;
const LONGEST_RETRY_MS = 500;

export interface Meeting {
  readonly plan: JobPlan<NodeSpec>;
  readonly rendezvous: Rendezvous;
  readonly network: NetworkSettings;
  /** The launcher's flag that lifts its binding of processes to cores, if a launcher is known. */
  readonly unbind?: string;
}

export async function lead(job: Membership, meeting: Meeting, site: ListenSite, secret?: string): Promise<void> {
  const { plan, rendezvous, network, unbind = "more cores for each process" } = meeting;
  const { printer } = job.hooks;
  checkRuntime(plan);
  const prepared = await prepareProcess(plan, 0);
  const onRefused = sayRefusals((text) => printer.say(text));
  const listener = await new ProcessListener(network, secret, ownBinding()).open({ ...site, onRefused }, job);
  job.include(prepared, listener);
  rendezvous.publish({ url: listener.address, secret: listener.secret }).catch((error: Error) => job.giveUp(error));
  const withdrawn = job.gather().then((obstacle) => {
    const warning = obstacle ? undefined : bindingWarning(job.hellos, job.placement, unbind);
    if (warning !== undefined) void printer.say(warning);
    return rendezvous.withdraw?.();
  });
  job.cleanups.push(() => withdrawn);
}

export async function follow(rank: number, { plan, rendezvous, network }: Meeting): Promise<Departure> {
  checkRuntime(plan);
  const prepared = await prepareProcess(plan, rank);
  let obstacle = "no word from the launcher";
  let invitation: Invitation | undefined;
  const deadline = delay(network.patience, undefined, { ref: false });
  const attempt = async (): Promise<() => Promise<Departure>> => {
    // Process 0 withdraws the invitation when it gives up, which says nothing of why it could not be reached.
    const latest: Invitation = await rendezvous.read().catch((error: Error) => invitation ?? Promise.reject(error));
    const { url, secret } = (invitation = latest);
    obstacle = `no answer from ${url}`;
    const listener = new ProcessListener(network, secret, ownBinding());
    const site = await siteTowards(url, network.listen);
    const channel = await listener.join(url);
    // Not before: this process might be given the very port that process 0 is about to ask for.
    return async () => prepared.run(channel, await listener.open(site));
  };
  // Process 0 may start later, and its name may not resolve until it has.
  for (let pause = FIRST_RETRY_MS; ; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
    try {
      const run = await Promise.race([deadline, attempt()]);
      if (run !== undefined) return run();
      break;
    } catch (error) {
      obstacle = (error as Error).message;
      if (isFinal(error as Error) && !rendezvous.mayBeStale)
        throw new Error(`process ${rank}: ${obstacle}`, { cause: error });
      if ((await Promise.race([deadline, delay(pause, true)])) === undefined) break;
    }
  }
  throw new Error(`process ${rank} could not reach process 0 within ${network.patience / 1000} s: ${obstacle}`);
}

/** Whether process 0 was reached, and will never accept this one. */
function isFinal(error: Error): boolean {
  const code = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? "";
  return error instanceof HandshakeError || /CERT|SSL|TLS|SIGNATURE|^EPROTO$/.test(code);
}
