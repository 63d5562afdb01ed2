import type { Survey, ToProcess, Wait } from "./messages.js";

/** By process. A process that has not answered is missing. */
export type Surveys = ReadonlyMap<number, Survey>;

const ANSWER_MS = 1000;
/** The time allowed for a survey to reach the coordinator. */
const TRAVEL_MS = 500;

/** Asks the processes what their images do. */
export class Inspector {
  private serial = 0;
  private answered: ((process: number, survey: Survey) => void) | null = null;
  private abandon: (() => void) | null = null;

  constructor(private readonly send: (process: number, message: ToProcess) => void) {}

  /** One round. Beginning another, or `cancel`, ends it with the answers that it has. */
  survey(processes: readonly number[], patience: number): Promise<Surveys> {
    this.cancel();
    const surveys = new Map<number, Survey>();
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.cancel(), patience + TRAVEL_MS);
      this.abandon = () => {
        clearTimeout(timer);
        resolve(surveys);
      };
      this.answered = (process, survey) => {
        if (surveys.set(process, survey).size === processes.length) this.cancel();
      };
      const serial = ++this.serial;
      for (const process of processes) this.send(process, { kind: "probe", serial, patience });
    });
  }

  answer(process: number, serial: number, survey: Survey): void {
    if (serial === this.serial) this.answered?.(process, survey);
  }

  cancel(): void {
    this.abandon?.();
    this.abandon = this.answered = null;
  }

  /**
   * What every running image waits for, if none of them can ever go on. Each looks at its condition twice; if
   * none did anything in between and nothing was in flight, nothing can wake one.
   * `unchanged` says whether the job still stands as it did at the call.
   */
  async findDeadlock(processes: readonly number[], unchanged: () => boolean): Promise<Wait[] | null> {
    const rounds: Surveys[] = [];
    for (const patience of [0, ANSWER_MS, ANSWER_MS]) {
      const surveys = await this.survey(processes, patience);
      if (!unchanged() || !processes.every((process) => surveys.get(process)?.quiet) || inFlight(surveys)) return null;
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
