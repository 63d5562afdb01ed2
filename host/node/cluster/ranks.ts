// A job whose processes somebody else has started. Process 0 coordinates, beside running its own images.

import { setTimeout as delay } from "node:timers/promises";
import { HandshakeError } from "../../../transport/net/links/handshake.js";
import type { CoordinatorHooks } from "../../job/coordinator.js";
import type { Departure } from "../../job/member.js";
import { startAsFirst, type OwnJob } from "../job.js";
import { runProcess } from "../process.js";
import type { NetworkSettings, Plan } from "../spec.js";
import { Station, type Site } from "../station.js";
import { bindingWarning, ownBinding } from "./binding.js";
import type { Rendezvous } from "./rendezvous.js";
import { siteTowards } from "./sites.js";

/** So that strangers cannot fill a log. */
const MOST_REFUSALS_SHOWN = 5;
const FIRST_RETRY_MS = 20;
const LONGEST_RETRY_MS = 500;

export interface Meeting {
  readonly rendezvous: Rendezvous;
  readonly network: NetworkSettings;
  /** As in `Launch`, where a launcher is known. */
  readonly unbind?: string;
}

export async function lead(
  plan: Plan,
  hooks: CoordinatorHooks,
  meeting: Meeting,
  site: Site,
  secret: string,
): Promise<OwnJob> {
  const { rendezvous, network, unbind = "more cores for each process" } = meeting;
  const station = new Station(secret, network);
  let refusals = 0;
  await station.open(site, (reason, address) => {
    if (refusals++ < MOST_REFUSALS_SHOWN) hooks.note(`coarray: refused a connection from ${address}: ${reason}`);
  });
  const job = startAsFirst(plan, hooks, network.patience, station, ownBinding());
  const { roster } = job;
  rendezvous.publish({ url: station.url, secret }).catch((error: Error) => roster.giveUp(error));
  void roster.started
    .then(
      () => {
        const warning = bindingWarning(roster.hellos, roster.coordinator.placement, unbind);
        if (warning !== undefined) hooks.note(warning);
      },
      () => undefined,
    )
    .then(() => rendezvous.withdraw());
  return job;
}

export async function follow(plan: Plan, rank: number, { rendezvous, network }: Meeting): Promise<Departure> {
  let obstacle = "no word from the launcher";
  const late = Symbol();
  const deadline = delay(network.patience, late, { ref: false });
  const attempt = async (): Promise<() => Promise<Departure>> => {
    const { url, secret } = await rendezvous.read();
    obstacle = `no answer from ${url}`;
    const station = new Station(secret, network);
    await station.open(await siteTowards(url, network.listen));
    try {
      const channel = await station.join(url);
      return () => runProcess(channel, plan, rank, station, ownBinding());
    } catch (error) {
      station.close();
      throw error;
    }
  };
  // Process 0 may start later, and its name may not resolve until it has.
  for (let pause = FIRST_RETRY_MS; ; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
    const run = await Promise.race([
      deadline,
      attempt().catch(async (error: Error) => {
        if (isFinal(error) && !rendezvous.mayBeStale) throw new Error(`process ${rank}: ${error.message}`);
        obstacle = error.message;
        await delay(pause);
      }),
    ]);
    if (run === late) {
      throw new Error(`process ${rank} could not reach process 0 within ${network.patience / 1000} s: ${obstacle}`);
    }
    if (run !== undefined) return run();
  }
}

/** Whether process 0 was reached, and will never accept this one. */
function isFinal(error: Error): boolean {
  const code = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? "";
  return error instanceof HandshakeError || /CERT|SSL|TLS|SIGNATURE|^EPROTO$/.test(code);
}
