import { Status } from "../../transport/control.js";
import { Endpoint } from "../../transport/endpoint.js";
import { Fault } from "../../transport/place.js";
import type { Reason } from "../../transport/waiter.js";
import { reportFailures } from "../collectives/exchange.js";
import { worldGroup } from "../teams/form.js";
import { Team } from "../teams/team.js";
import { describeCall, fail, nameImage } from "./call.js";
import { adopt, beginGlobal, failEnded, Image } from "./image.js";
import type { ImageHost } from "./protocol.js";

let world: Team | undefined;

export function imageStarted(): boolean {
  return world !== undefined;
}

/** Makes this thread an image, before any of the program runs. */
export function startImage(host: ImageHost): void {
  const hooks = {
    drowsy(reason: Reason): void {
      host.deadlocked?.(describeWait(reason), captureStack());
      reportFailures();
    },
    inspected(serial: number, activity: number, reason: Reason): void {
      host.report({ kind: "waiting", serial, activity, what: describeWait(reason), stack: captureStack() });
    },
  };
  nameImage(host.image);
  adopt(new Image(host, new Endpoint(host.share, host.image, host.spin, hooks, raise, host.connect)));
  world = new Team(worldGroup());
}

export function worldTeam(): Team {
  beginGlobal("init");
  return world as Team;
}

/** Joins the job, and gives the team of all its images. */
export async function init(): Promise<Team> {
  return worldTeam();
}

function raise(fault: Fault, image: number): never {
  if (fault === Fault.Failed) failEnded(image, image, Status.Failed);
  if (fault === Fault.Stale) fail("USE_AFTER_FREE", `the reference is stale: image ${image} has freed that memory`, image);
  if (fault === Fault.Private) fail("NOT_SHARED", `that allocation is private to image ${image}`, image);
  return fail("OUT_OF_BOUNDS", `the access reaches past its region on image ${image}`, image);
}

function describeWait(reason: Reason): string {
  return `${describeCall()}, ${reason()}`;
}

function captureStack(): string {
  const limit = Error.stackTraceLimit;
  // The runtime's own frames would use up the usual ten.
  Error.stackTraceLimit = 40;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = limit;
  return stack;
}
