// The coordinator and the agent of a page's job. They run in a worker, so that the page never holds the job's
// memory, and all of it goes when the worker does.

import { Placement } from "../../transport/memory/placement.js";
import type { CoarrayError } from "../base/errors.js";
import { channelPair } from "../job/control-channel.js";
import type { Coordinator } from "../job/coordinator.js";
import { runMember } from "../job/member.js";
import type { FromMember, ToMember } from "../job/messages.js";
import { Roster } from "../job/roster.js";
import { Activity } from "./activity.js";
import { PagePlatform } from "./member.js";
import type { FromJobWorker, LaunchOrder, Sight, ToJobWorker } from "./messages.js";
import { nameFile } from "./stacks.js";

function post(message: FromJobWorker): void {
  const snapshots = "sight" in message ? [...message.sight.snapshots.values()] : [];
  postMessage(message, { transfer: snapshots.flatMap(({ parts }) => parts.map((part) => part.buffer)) });
}

export async function runJob(order: LaunchOrder): Promise<void> {
  const placement = Placement.even(order.images, 1);
  const platform = new PagePlatform(order.spec, placement, 0, order);
  const writing: (() => void)[] = [];
  const activity = order.spec.observe?.trace ? new Activity(order.images) : undefined;
  const look = (names?: readonly string[]): Sight => ({
    snapshots: platform.named?.readAll(names) ?? new Map(),
    activity: activity?.view((image) => coordinator.isRunning(image)),
  });
  const roster = new Roster(
    placement,
    {
      output: (chunks) =>
        new Promise((resolve) => {
          writing.push(resolve);
          post({ kind: "output", chunks });
        }),
      note: (text) => post({ kind: "note", text }),
      report: (image, report) => report.kind === "trace" && activity?.add(image, report.batch),
      nameFile,
    },
    Infinity,
  );
  const coordinator: Coordinator = roster.coordinator;
  onmessage = ({ data }: MessageEvent<ToJobWorker>) => {
    if (data.kind === "written") writing.shift()?.();
    else if (data.kind === "input") coordinator.input(data.input);
    else if (data.kind === "abort") coordinator.abort(data.exitCode);
    else post({ kind: "sight", sight: look(data.names) });
  };
  const [near, far] = channelPair<FromMember, ToMember>();
  roster.admit(near);
  void runMember(far, placement, 0, platform);
  try {
    await roster.started;
  } catch (error) {
    const { code, message } = error as CoarrayError;
    return post({ kind: "refused", code, message });
  }
  post({ kind: "started" });
  const outcome = await coordinator.done;
  const sight = look();
  platform.close();
  post({ kind: "done", outcome, sight });
}
