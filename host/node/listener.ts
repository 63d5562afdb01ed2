import { randomBytes } from "node:crypto";
import type { Link, Purpose } from "../../transport/net/links/link.js";
import { dial } from "../../transport/net/links/node-link.js";
import { listen, urlOf, type ListenOptions } from "../../transport/net/links/node-listener.js";
import { createWireShare } from "../../transport/net/origin/wire-share.js";
import { NodeProgress } from "../../transport/net/progress/node-progress.js";
import { channelOver, JOIN, TAB, type CoordinatorEnd, type ProcessEnd } from "../job/control-channel.js";
import type { Membership } from "../job/membership.js";
import type { CoreBinding } from "../job/messages.js";
import type { Uplink } from "../job/process.js";
import type { NetworkSettings } from "./spec.js";

/** Where a process listens, and the name by which others reach it there. */
export interface ListenSite extends Pick<ListenOptions, "onRefused" | "onRequest" | "allowOrigin"> {
  readonly host: string;
  readonly port?: number;
  readonly name?: string;
}

const MOST_REFUSALS_SHOWN = 5;

/** Says only the first few, since anybody who reaches the port can cause them. */
export function sayRefusals(say: (text: string) => unknown): ListenSite["onRefused"] {
  let refusals = 0;
  return (reason, address) => {
    if (refusals++ < MOST_REFUSALS_SHOWN) say(`coarray: refused a connection from ${address}: ${reason}`);
  };
}

/** A process's one port, for both data and control connections, and its way to dial the others'. */
export class ProcessListener implements Uplink {
  address = "";
  /** Set where tabs may join. */
  onTab: ((channel: CoordinatorEnd) => void) | undefined;
  private server: { port: number; close(): void } | undefined;
  private progress: NodeProgress | undefined;
  /** A peer may hear "start", and dial, before this process has. */
  private readonly early: [Link, Purpose][] = [];

  constructor(
    readonly network: NetworkSettings,
    readonly secret = randomBytes(32).toString("hex"),
    readonly binding?: CoreBinding,
  ) {}

  get silence(): number {
    return this.network.silence;
  }

  /** With `job`, its processes join here, and it closes the listener. */
  async open({ name, ...site }: ListenSite, job?: Membership): Promise<this> {
    const { silence, tls } = this.network;
    const onLink = (link: Link, purpose: Purpose): void => {
      if (purpose.kind === TAB && this.onTab !== undefined) this.onTab(channelOver(link));
      else if (purpose.kind !== JOIN) this.accept(link, purpose);
      else if (job !== undefined) job.admit(channelOver(link));
      else link.close("the coordinator is not at this address");
    };
    this.server = await listen({ ...site, secret: this.secret, silence, tls, onLink });
    this.address = urlOf(name ?? site.host, this.server.port, tls !== undefined);
    job?.cleanups.push(() => this.close());
    return this;
  }

  /** Dials the coordinator. */
  async join(url: string, silence?: number): Promise<ProcessEnd> {
    return channelOver(await this.dial(url, { kind: JOIN }, silence));
  }

  connect: Uplink["connect"] = ({ process, backlog }, peers) => {
    const wire = createWireShare(process.processMemory);
    this.progress = new NodeProgress(process, backlog, wire, {
      ...peers,
      dial: this.dial,
      silence: this.network.silence,
    });
    for (const [link, purpose] of this.early.splice(0)) this.accept(link, purpose);
    return { progress: this.progress, wire };
  };

  close(): void {
    this.server?.close();
    for (const [link] of this.early.splice(0)) link.destroy();
  }

  private readonly dial = (url: string, purpose: Purpose, silence = this.network.silence): Promise<Link> => {
    const { ca, servername } = this.network.tls ?? {};
    return dial(url, { secret: this.secret, silence, ca, servername }, purpose);
  };

  private accept(link: Link, purpose: Purpose): void {
    if (this.progress === undefined) this.early.push([link, purpose]);
    else if (!this.progress.accept(link, purpose)) link.close("unknown purpose");
  }
}
