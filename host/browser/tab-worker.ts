// A tab as one process of a Node job. This worker is its progress thread, which may block as a page's thread may not.

import { Placement } from "../../transport/memory/placement.js";
import { dial } from "../../transport/net/links/browser-link.js";
import type { Dialer } from "../../transport/net/links/link.js";
import { createWireShare } from "../../transport/net/origin/wire-share.js";
import { Progress } from "../../transport/net/progress/progress.js";
import { channelOver, TAB, type ProcessEnd } from "../job/control-channel.js";
import type { Departure, RankAssignment } from "../job/messages.js";
import { Process, type Uplink } from "../job/process.js";
import { connect, type Surroundings, type TabPage, type TabWorker } from "./messages.js";
import { PagePlatform } from "./process.js";

/** The process that relays for every tab. */
const HUB = 0;

export function serveTab(surroundings: Surroundings): void {
  const page = connect<TabPage, TabWorker>(self, { join });

  async function join(url: string, secret: string): Promise<Departure> {
    const channel: ProcessEnd = channelOver(await dial(url, { secret }, { kind: TAB }));
    const platform = new PagePlatform(surroundings);
    const send: ProcessEnd["send"] = (message) => {
      channel.send(message);
      if (message.kind === "output") void page.print(message.chunks);
    };
    const run = async ({ rank, starts, spec, code, silence }: RankAssignment): Promise<Departure> => {
      const placement = new Placement(starts);
      const program = URL.createObjectURL(new Blob([code as BlobPart], { type: "text/javascript" }));
      // A tab dials only its hub, and by the name under which it got its page.
      const dialHub: Dialer = (_url, purpose) => dial(url, { secret, silence }, purpose);
      const connect: Uplink["connect"] = ({ process, backlog }, peers) => {
        const wire = createWireShare(process.processMemory);
        void page.running();
        return { wire, progress: new Progress(process, backlog, wire, { ...peers, dial: dialHub, silence }) };
      };
      const process = await new Process({ spec: { ...spec, program }, starts }, rank, platform).prepare();
      void page.assigned(spec.program, placement.imagesOf(rank), placement.images, platform.naming);
      const start: ProcessEnd["start"] = (onMessage, onClose) =>
        channel.start(
          (message) => (message.kind === "notice" ? void page.notice(message.text) : onMessage(message)),
          onClose,
        );
      return process.run({ ...channel, send, start }, { address: { via: HUB }, connect });
    };
    return new Promise<Departure>((resolve, reject) =>
      channel.start(
        (message) => {
          if (message.kind === "lobby") void page.waiting(message.missing);
          else if (message.kind === "leave") resolve(message);
          else if (message.kind === "assignment") run(message).then(resolve, reject);
        },
        (reason) => resolve({ exitCode: 1, reason: `the connection to the job was lost: ${reason}` }),
      ),
    ).finally(() => platform.close());
  }
}
