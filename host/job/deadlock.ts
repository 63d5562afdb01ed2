import type { Survey, ToProcess, Wait } from "./messages.js";

/** By process. A process that has not answered is missing. */
export type Surveys = ReadonlyMap<number, Survey>;

/** By process: what sends to it. */
export type Processes = ReadonlyMap<number, (message: ToProcess) => void>;

const ANSWER_MS = 1000;
/** The time allowed for a survey to reach the coordinator. */
const TRAVEL_MS = 500;

/** Asks the processes what their images do. */
export class Inspector {
  private serial = 0;
  private surveys = new Map<number, Survey>();
  private endRound = (): void => undefined;
  private changes = 0;
  private suspensions = 0;

  constructor(private readonly processes: Processes) {}

  /** Something has happened that may wake an image, so a search for deadlock that is under way proves nothing. */
  changed(): void {
    this.changes++;
  }

  /** For pending work that may wake an image, or that makes a survey. No deadlock is found until the result is called. */
  suspend(): () => void {
    this.changes++;
    this.suspensions++;
    return () => void this.suspensions--;
  }

  /** One round. Beginning another, or `cancel`, ends it with the answers that it has. */
  survey(patience: number): Promise<Surveys> {
    this.cancel();
    const { surveys, serial } = this;
    for (const send of this.processes.values()) send({ kind: "probe", serial, patience });
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.cancel(), patience + TRAVEL_MS);
      this.endRound = () => (clearTimeout(timer), resolve(surveys));
    });
  }

  answer(process: number, serial: number, survey: Survey): void {
    if (serial !== this.serial) return;
    this.surveys.set(process, survey);
    if (this.surveys.size >= this.processes.size) this.cancel();
  }

  cancel(): void {
    this.endRound();
    this.surveys = new Map();
    this.serial++;
  }

  /**
   * What every running image waits for, if none of them can ever go on. Each looks at its condition twice; if
   * none did anything in between and nothing was in flight, nothing can wake one.
   */
  async findDeadlock(): Promise<Wait[] | null> {
    const { changes } = this;
    if (this.suspensions > 0) return null;
    const rounds: Surveys[] = [];
    for (const patience of [0, ANSWER_MS, ANSWER_MS]) {
      const surveys = await this.survey(patience);
      const quiet = [...this.processes.keys()].every((process) => surveys.get(process)?.quiet);
      if (this.changes !== changes || !quiet || inFlight(surveys)) return null;
      rounds.push(surveys);
    }
    const waits = waitsOf(rounds[2]);
    return waits.length > 0 && signature(rounds[1]) === signature(rounds[2]) ? waits : null;
  }
}

export function waitsOf(surveys: Surveys): Wait[] {
  return [...surveys.values()].flatMap((survey) => survey.waits).sort((a, b) => a.image - b.image);
}

function inFlight(surveys: Surveys): boolean {
  for (const [from, sender] of surveys) {
    for (const [to, receiver] of surveys) {
      if (from !== to && (sender.traffic?.sent[to] ?? 0) !== (receiver.traffic?.received[from] ?? 0)) return true;
    }
  }
  return false;
}

function signature(surveys: Surveys): string {
  const traffic = [...surveys].sort(([a], [b]) => a - b).map(([, survey]) => survey.traffic);
  return JSON.stringify([traffic, waitsOf(surveys).map((wait) => [wait.image, wait.activity])]);
}
