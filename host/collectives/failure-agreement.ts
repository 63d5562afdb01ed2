import { Status } from "../../transport/shm/control.js";
import type { AgreementRequest, CoreReport, TeamProgress, Decision } from "../rma/host.js";

interface TeamState {
  /** The last step that any member is known to have finished. */
  finished: number;
  readonly requests: Map<number, AgreementRequest>;
}

/**
 * Decides the collective steps that an ended image is in the way of. Images can learn of a failure at different
 * moments, and half-way through a step; this gives them one answer. It is idle while all images run.
 */
export class FailureAgreement {
  private readonly statuses = new Map<number, Status>();
  /** By image and team, for images that ended of their own accord. A killed one leaves none. */
  private readonly finalProgress = new Map<number, Map<number, TeamProgress>>();
  private readonly teams = new Map<number, TeamState>();
  private aborting = false;

  constructor(private readonly answer: (image: number, decision: Decision) => void) {}

  report(image: number, report: CoreReport): void {
    if (this.statuses.has(image)) return;
    if (report.kind === "agreement" && this.aborting) this.answer(image, { kind: "aborted" });
    else if (report.kind === "agreement") {
      this.note(report.request).requests.set(image, report.request);
      this.decide(report.request.team);
    } else if (report.kind === "progress") {
      if (report.final)
        this.finalProgress.set(image, new Map(report.teams.map((progress) => [progress.team, progress])));
      for (const progress of report.teams) {
        this.note(progress);
        this.decide(progress.team);
      }
    }
  }

  /** While a served call is being aborted, no step is decided. */
  setAborting(aborting: boolean): void {
    this.aborting = aborting;
    for (const { requests } of aborting ? this.teams.values() : []) {
      for (const image of requests.keys()) this.answer(image, { kind: "aborted" });
      requests.clear();
    }
  }

  ended(image: number, status: Status.Stopped | Status.Failed): void {
    this.statuses.set(image, status);
    for (const [team, { requests }] of this.teams) {
      requests.delete(image);
      this.decide(team);
    }
  }

  private note({ team, finished }: TeamProgress): TeamState {
    const found = this.teams.get(team) ?? { finished, requests: new Map() };
    found.finished = Math.max(found.finished, finished);
    this.teams.set(team, found);
    return found;
  }

  private decide(team: number): void {
    const { finished, requests } = this.teams.get(team) as TeamState;
    const answer = (image: number, decision: Decision): void => {
      requests.delete(image);
      this.answer(image, decision);
    };
    for (const [image, request] of requests) {
      const decision = this.alone(request, finished);
      if (decision !== null) answer(image, decision);
    }

    // What is left are syncs and splits, which wait for every survivor.
    const [first] = requests.values();
    if (first === undefined || !first.members.every((image) => requests.has(image) || this.statuses.has(image))) return;
    const syncing = [...requests].filter(([, request]) => request.step === "sync");
    const failed = first.members.find((image) => this.statuses.get(image) === Status.Failed) as number;
    for (const [image] of syncing) answer(image, { kind: "failed", image: failed });
    if (syncing.length > 0) return;
    const offers = first.members.map((image) => requests.get(image)?.offer ?? null);
    for (const image of [...requests.keys()]) answer(image, { kind: "offers", offers });
  }

  /** The decision that needs no word from the other survivors, if there is one. */
  private alone({ team, members, step, entered }: AgreementRequest, finished: number): Decision | null {
    const inTheWay = members.filter(
      (image) => this.statuses.has(image) && this.progress(image, team).finished < entered,
    );
    if (inTheWay.length === 0) return { kind: "continue" };
    if (step !== "other" && finished >= entered) return { kind: "passed" };
    const failed = inTheWay.find((image) => this.statuses.get(image) === Status.Failed);
    const stopped = inTheWay.filter((image) => this.statuses.get(image) === Status.Stopped);
    // An image that stopped after this very step had thrown on it is not the cause.
    const cause = stopped.find((image) => this.progress(image, team).entered < entered);
    if (cause !== undefined) return { kind: "stopped", image: cause };
    if (failed === undefined) return { kind: "stopped", image: stopped[0] };
    if (step === "other") return { kind: "failed", image: failed };
    return stopped.length > 0 ? { kind: "stopped", image: stopped[0] } : null;
  }

  private progress(image: number, team: number): Omit<TeamProgress, "team"> {
    const teams = this.finalProgress.get(image);
    if (teams === undefined) return { entered: 0, finished: 0 };
    // It had freed the team.
    return teams.get(team) ?? { entered: Infinity, finished: Infinity };
  }
}
