// A tab as one process of a Node job. This worker is its agent and progress thread, which takes futex locks.

import { Placement } from "../../transport/memory/placement.js";
import { dial } from "../../transport/net/links/browser-link.js";
import type { Dialer } from "../../transport/net/links/link.js";
import { Progress } from "../../transport/net/progress/progress.js";
import { createWireShare } from "../../transport/net/origin/wire-share.js";
import { channelOver, type ControlChannel } from "../job/control-channel.js";
import { TAB, type Seat, type ToTab } from "../job/lobby.js";
import { runMember, type Departure } from "../job/member.js";
import type { FromMember, ToMember } from "../job/messages.js";
import { PagePlatform } from "./member.js";
import type { FromTabWorker, JoinOrder } from "./messages.js";

type Channel = ControlChannel<ToMember, FromMember>;

/** The process that relays for every tab. */
const HUB = 0;

const post: (message: FromTabWorker) => void = postMessage.bind(globalThis);

export async function runTab(order: JoinOrder): Promise<void> {
  const departure = await join(order).catch((error: Error) => ({ exitCode: 1, reason: error.message }));
  post({ ...departure, kind: "left" });
}

async function join(order: JoinOrder): Promise<Departure> {
  const { url, secret } = order;
  const channel = channelOver<ToTab, FromMember>(await dial(url, { secret }, { kind: TAB }));
  return new Promise((resolve) =>
    channel.start(
      (message) => {
        if (message.kind === "lobby") post(message);
        else if (message.kind === "leave") resolve(message);
        else if (message.kind === "seat") resolve(takeSeat(channel as Channel, message, order));
      },
      (reason) => resolve({ exitCode: 1, reason: `the connection to the job was lost: ${reason}` }),
    ),
  );
}

function takeSeat(channel: Channel, seat: Seat, order: JoinOrder): Promise<Departure> {
  const { process, starts, spec, code, silence } = seat;
  const placement = new Placement(starts);
  const program = URL.createObjectURL(new Blob([code as BlobPart], { type: "text/javascript" }));
  // A tab dials only its hub, and by the name under which it got its page.
  const dialHub: Dialer = (_url, purpose) => dial(order.url, { secret: order.secret, silence }, purpose);
  const platform = new PagePlatform({ ...spec, program }, placement, process, order, {
    address: { via: HUB },
    connect(agent, addresses, onLost) {
      const wire = createWireShare(agent.process.share);
      agent.progress = new Progress(agent.process, agent.courier, wire, { dial: dialHub, addresses, silence, onLost });
      post({ kind: "seated", program: spec.program, images: placement.imagesOf(process), total: placement.images });
      return wire;
    },
  });
  const send = (message: FromMember): void => {
    channel.send(message);
    if (message.kind === "output") post(message);
  };
  return runMember({ ...channel, send }, placement, process, platform).finally(() => platform.close());
}
