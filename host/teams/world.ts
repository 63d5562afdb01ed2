import { Status } from "../../transport/shm/control.js";
import { Endpoint } from "../../transport/shm/endpoint.js";
import { Fault } from "../../transport/shm/remote-segment.js";
import type { Reason } from "../../transport/shm/waiter.js";
import { reportFailures } from "../collectives/exchange.js";
import { worldGroup } from "./form.js";
import { Team } from "../api/team.js";
import { captureStack, describeCall, fail, nameImage } from "../base/call.js";
import { adopt, beginGlobal, failEnded, Image, self } from "../rma/image.js";
import { ObservedSegment } from "../rma/observed-segment.js";
import type { Observer } from "../rma/observer.js";
import type { ImageHost } from "../rma/host.js";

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
      self.observer?.flush(false);
    },
    inspected(serial: number, activity: number, reason: Reason): void {
      host.report({ kind: "waiting", serial, activity, what: describeWait(reason), stack: captureStack() });
    },
  };
  nameImage(host.image);
  adopt(new Image(host, new Endpoint(host.share, host.image, host.spin, hooks, raise, host.connect)));
  if (host.observe !== undefined) attach(host.observe());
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

/** Puts the observer in the way of every access and wait, so that a job without one pays nothing for them. */
function attach(observer: Observer): void {
  const { endpoint } = self;
  const { waiter } = endpoint;
  self.observer = observer;
  self.heap.onWithdraw = observer.freed?.bind(observer);
  const segment = endpoint.segment.bind(endpoint);
  endpoint.segment = (image, slot, generation) =>
    new ObservedSegment(segment(image, slot, generation), slot, generation, observer);
  const until = waiter.until.bind(waiter);
  const wait = observer.wait?.bind(observer);
  if (wait !== undefined) waiter.until = (ready, reason, poll) => wait(() => until(ready, reason, poll), reason);
}

function raise(fault: Fault, image: number): never {
  if (fault === Fault.Failed) failEnded(image, image, Status.Failed);
  if (fault === Fault.Stale) {
    fail("USE_AFTER_FREE", `the reference is stale: image ${image} has freed or detached that memory`, image);
  }
  if (fault === Fault.Private) fail("NOT_SHARED", `that allocation is private to image ${image}`, image);
  return fail("OUT_OF_BOUNDS", `the access reaches past its region on image ${image}`, image);
}

function describeWait(reason: Reason): string {
  return `${describeCall()}, ${reason()}`;
}
