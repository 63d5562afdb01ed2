// How a collective runs, in its blocking and its non-blocking form, once its arguments are checked.

import { nameNumbers } from "../../base/phrases.js";
import type { Exchange } from "../../collectives/exchange.js";
import { Schedule, type Rounds } from "../../collectives/schedules.js";
import { SignatureTemplate, type Signature } from "../../collectives/signature.js";
import { self } from "../../rma/image.js";
import { Access } from "../../rma/observer.js";
import { ErrorClass, Sentinel } from "../base/constants.js";
import type { Procedures } from "../base/objects.js";
import { failMisfit, Temporaries, type TypedBuffer } from "../datatypes/items.js";
import type { Communicator } from "../messages/communicator.js";
import { observe } from "../messages/point-to-point.js";
import { complete, startRequest, type Operation, type Request } from "../messages/requests.js";
import { fillEmptyStatus } from "../messages/status.js";

export const NO_ROOT = -1;

export interface CollectivePlan {
  readonly communicator: Communicator;
  /** As all ranks give it. The two groups of an intercommunicator do not, so there it is `NO_ROOT`. */
  readonly root: number;
  /** What else all ranks must give alike. */
  readonly subject?: Signature;
  /** The program's buffers. */
  readonly reads: readonly TypedBuffer[];
  readonly writes: readonly TypedBuffer[];
  /** Set if it involves a rank's neighbours alone. */
  readonly local?: boolean;
  rounds(tag: number, temporaries: Temporaries): Rounds;
  /** The blocking form within one group, in steps of its team. Returns false if it has done nothing, and leaves all to `rounds`. */
  steps?(exchange: Exchange, call: SignatureTemplate): boolean;
}

/** Takes the arguments of the blocking form. */
export type Planner = (...parameters: number[]) => CollectivePlan;

export class ScheduleOperation implements Operation {
  private readonly temporaries = new Temporaries();
  private readonly schedule: Schedule;

  constructor(
    readonly owner: Communicator,
    rounds: (temporaries: Temporaries) => Rounds,
  ) {
    this.schedule = new Schedule(rounds(this.temporaries));
  }

  get done(): boolean {
    return this.schedule.done;
  }

  describe(): string {
    return `with ${nameNumbers(this.schedule.awaited, "rank")}`;
  }

  conclude(status: number): void {
    const { misfit, observed } = this.schedule;
    this.temporaries.release();
    for (const message of observed.splice(0)) self.observer!.received!(message);
    fillEmptyStatus(status);
    if (misfit !== undefined)
      failMisfit(misfit, misfit.into as TypedBuffer, `rank ${this.owner.rankOf(misfit.from) ?? misfit.from}`);
  }
}

/** The world image of a rooted collective's root, or a sentinel in the root's group of an intercommunicator. */
export function checkRoot(communicator: Communicator, root: number): void {
  if (communicator.remote !== null && (root === Sentinel.ROOT || root === Sentinel.PROC_NULL)) return;
  communicator.imageOf(root, "the root", ErrorClass.ERR_ROOT);
}

export function isRoot(communicator: Communicator, root: number): boolean {
  return root === (communicator.remote === null ? communicator.rank : Sentinel.ROOT);
}

export function agreedRoot(communicator: Communicator, root: number): number {
  return communicator.remote === null ? root : NO_ROOT;
}

function schedule(plan: CollectivePlan, call: SignatureTemplate): Operation {
  const tag = plan.communicator.nextTag(call.of(0, plan.root, plan.subject).high);
  return new ScheduleOperation(plan.communicator, (temporaries) => plan.rounds(tag, temporaries));
}

function observeAll(buffers: readonly TypedBuffer[], access: Access, request: Request | null): void {
  if (self.observer !== null) for (const items of buffers) observe(items, access, request);
}

/** `fromRoot` says which way the data goes, if there is a root. */
function run(plan: CollectivePlan, call: SignatureTemplate, fromRoot: boolean): void {
  observeAll(plan.reads, Access.Read, null);
  if (self.observer?.rooted === undefined || plan.root === NO_ROOT) communicate(plan, call);
  else self.observer.rooted(plan.root === plan.communicator.rank, fromRoot, () => communicate(plan, call));
  observeAll(plan.writes, Access.Write, null);
}

function communicate(plan: CollectivePlan, call: SignatureTemplate): void {
  const exchange = plan.local ? null : plan.communicator.team.exchange;
  if (exchange === null || plan.communicator.remote !== null || !plan.steps?.(exchange, call)) {
    // This step shows that the ranks are in the same call.
    exchange?.barrier(call.of(0, plan.root, plan.subject));
    complete(schedule(plan, call), 0);
  }
}

function start(plan: CollectivePlan, call: SignatureTemplate, pointer: number): void {
  startRequest(pointer, (request) => {
    // What a call reads in place it also writes, and the checker must not see the request race with itself.
    const isApart = (items: TypedBuffer): boolean => !plan.writes.some((written) => items.mayOverlap(written));
    if (self.observer !== null) observeAll(plan.reads.filter(isApart), Access.Read, request);
    observeAll(plan.writes, Access.Write, request);
    return schedule(plan, call);
  });
}

/** Its first number is free for an operator's code, which the subject names. */
function callOf(name: string): SignatureTemplate {
  return new SignatureTemplate((_, root, subject) => `${name}${subject}${root === NO_ROOT ? "" : `, root ${root}`}`);
}

/** Gives both forms of each collective, such as MPI_Bcast and MPI_Ibcast for "Bcast". */
export function bothForms(planners: Readonly<Record<string, Planner>>): Procedures {
  const forms = Object.entries(planners).flatMap(([name, planner]) => {
    const names = [`MPI_${name}`, `MPI_I${name.toLowerCase()}`];
    const [blocking, started] = names.map(callOf);
    const fromRoot = /^(Bcast|Scatter)/.test(name);
    const bodies = [
      (...parameters: number[]) => run(planner(...parameters), blocking, fromRoot),
      (...parameters: number[]) => start(planner(...parameters), started, parameters[planner.length]),
    ];
    return bodies.map((body, k) => [names[k], Object.defineProperty(body, "length", { value: planner.length + k })]);
  });
  return Object.fromEntries(forms);
}
