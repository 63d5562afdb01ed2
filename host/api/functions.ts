// The calls that need no team in hand.

import { blockStart } from "../../transport/memory/placement.js";
import { Stat } from "../../transport/shm/control.js";
import { checkImage, checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { deserialize } from "../base/serialize.js";
import { NoticeTag } from "../rma/host.js";
import { beginGlobal, self } from "../rma/image.js";
import { poll } from "../p2p/notices.js";
import { ALL_IMAGES, quiet } from "../rma/order.js";
import { world } from "../teams/world.js";
import { Team } from "./team.js";

let worldTeam: Team | undefined;

/** Joins the job, and gives the team of all its images. */
export async function init(): Promise<Team> {
  beginGlobal("init", arguments[0]);
  return (worldTeam ??= new Team(world));
}

/** Shares `n` items among `parts`, and gives the range of one part. The first parts take the extra items. */
export function block(n: number, parts: number, index: number): [start: number, stop: number] {
  begin("block", null, arguments[3]);
  checkInteger(n, "the number of items", 0);
  checkInteger(parts, "the number of parts", 1);
  checkInteger(index, "the part", 0);
  if (index >= parts) fail("INVALID_ARGUMENT", `there is no part ${index} of ${parts}`);
  return [blockStart(n, parts, index), blockStart(n, parts, index + 1)];
}

/** Waits until this image's earlier puts have arrived: those to one image of the world, or all. */
export function flush(image?: number): void {
  beginGlobal("flush", arguments[1]);
  quiet(image === undefined ? ALL_IMAGES : checkImage(image, self.images, "the world team"));
}

/** What this image has caused so far: WebSocket messages and bytes, and copying between the copies of windows. */
export function stats(): { messages: number; wireBytes: number; windowCopyBytes: number } {
  beginGlobal("stats", arguments[0]);
  const { control, image, windowCopyBytes } = self;
  return {
    messages: control.stat(image, Stat.Messages),
    wireBytes: control.stat(image, Stat.WireBytes),
    windowCopyBytes,
  };
}

/** The oldest value that the job's launcher has sent to this image, or undefined if none is waiting. Never blocks. */
export function takeInput<V = unknown>(): V | undefined {
  beginGlobal("takeInput", arguments[0]);
  const message = poll(NoticeTag.Input);
  return message && (deserialize(message.bytes) as V);
}
