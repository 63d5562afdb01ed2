import type { Link, Purpose } from "../../transport/net/links/link.js";
import type { Address } from "../../transport/net/progress/network.js";
import { dial } from "../../transport/net/links/node-link.js";
import { listen, urlOf, type Listener, type ListenOptions } from "../../transport/net/links/node-listener.js";
import { NodeProgress } from "../../transport/net/progress/node-progress.js";
import { createWireShare, type WireShare } from "../../transport/net/origin/wire-share.js";
import type { Agent } from "../job/agent.js";
import { channelOver, JOIN, type ControlChannel } from "../job/control-channel.js";
import { TAB, type TabChannel } from "../job/lobby.js";
import type { FromMember, ToMember } from "../job/messages.js";
import type { MemberChannel } from "../job/roster.js";
import type { NetworkSettings } from "./spec.js";

/** Where a process listens, and the name by which others reach it there. */
export interface Site {
  readonly host: string;
  readonly port?: number;
  readonly name?: string;
}

/** A process's listener and dialer, for both the wire and the control connections. */
export class Station {
  url = "";
  /** Set where the coordinator is. */
  onJoin: ((channel: MemberChannel) => void) | null = null;
  /** Set where tabs may join. */
  onTab: ((channel: TabChannel) => void) | null = null;
  private listener: Listener | undefined;
  private agent: Agent | undefined;
  /** A peer may hear "start", and dial, before this process has. */
  private readonly early: [Link, Purpose][] = [];

  constructor(
    private readonly secret: string,
    private readonly settings: NetworkSettings,
  ) {}

  async open(
    { host, port, name = host }: Site,
    onRefused?: ListenOptions["onRefused"],
    pages?: Pick<ListenOptions, "onRequest" | "allowOrigin">,
  ): Promise<void> {
    const {
      secret,
      settings: { silence, tls },
    } = this;
    const onLink = (link: Link, purpose: Purpose): void => this.accept(link, purpose);
    this.listener = await listen({ secret, silence, host, port, tls, onLink, onRefused, ...pages });
    this.url = urlOf(name, this.listener.port, tls !== undefined);
  }

  /** Dials the coordinator. */
  async join(url: string, silence = this.settings.silence): Promise<ControlChannel<ToMember, FromMember>> {
    return channelOver(await this.dial(url, { kind: JOIN }, silence));
  }

  /** Makes `agent`'s thread the progress thread, and returns what its images need to use the wire. */
  connect(agent: Agent, addresses: readonly Address[], onLost: (process: number, cause: string) => void): WireShare {
    this.agent = agent;
    const wire = createWireShare(agent.process.share);
    const dial = (url: string, purpose: Purpose): Promise<Link> => this.dial(url, purpose);
    const network = { dial, addresses, silence: this.settings.silence, onLost };
    agent.progress = new NodeProgress(agent.process, agent.courier, wire, network);
    for (const [link, purpose] of this.early.splice(0)) this.accept(link, purpose);
    return wire;
  }

  close(): void {
    this.listener?.close();
    for (const [link] of this.early.splice(0)) link.destroy();
  }

  private dial(url: string, purpose: Purpose, silence = this.settings.silence): Promise<Link> {
    const { ca, servername } = this.settings.tls ?? {};
    return dial(url, { secret: this.secret, silence, ca, servername }, purpose);
  }

  private accept(link: Link, purpose: Purpose): void {
    if (purpose.kind === JOIN) {
      if (this.onJoin === null) link.close("the coordinator is not at this address");
      else this.onJoin(channelOver(link));
    } else if (purpose.kind === TAB && this.onTab !== null) this.onTab(channelOver(link));
    else if (this.agent === undefined) this.early.push([link, purpose]);
    else if (!this.agent.progress?.accept(link, purpose)) link.close("unknown purpose");
  }
}
