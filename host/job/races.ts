// The race checker, as the coordinator uses it, and the text of its report.

import { FROM_ZERO } from "../../transport/memory/image-names.js";
import { framesOf } from "../base/frames.js";
import { deserialize } from "../base/serialize.js";
import { RaceDetector, type Finding } from "../tools/check/detector.js";
import type { CheckEvent } from "../tools/check/events.js";
import { describeFinding, TITLES, type SourceReader } from "./findings.js";
import { inSequence, locate, placeOf, type FileNamer, type Outcome, type Problem } from "./reports.js";

const MOST_SHOWN = 10;

export interface Verdict {
  readonly findings: Finding[];
  readonly unseen: string[];
  readonly blindness: string | undefined;
}

export type RaceAnalysis = ReturnType<typeof analyseRaces>;

/** A `RaceDetector` with asynchronous calls, so that one on another thread can stand in for it. Each gives what is new. */
export function analyseRaces(images: number) {
  const detector = new RaceDetector(images);
  return {
    async take(image: number, events: readonly CheckEvent[] | Uint8Array): Promise<Finding[]> {
      detector.take(image, events instanceof Uint8Array ? (deserialize(events) as CheckEvent[]) : events);
      return detector.news();
    },
    giveUp: async (cause: string) => detector.giveUp(cause),
    async finish(): Promise<Verdict> {
      const findings = detector.news(true);
      detector.finish();
      // What is left lies past a missing ticket. An image that was ended may have synchronised, and lost the record of it.
      findings.push(...detector.news(true).filter(holdsInAnyOrder));
      return { findings, unseen: [...detector.unseen].sort(), blindness: detector.blindness };
    },
  };
}

function holdsInAnyOrder({ kind, parties }: Finding): boolean {
  return kind === "dangling" || parties.length === 1;
}

/** Says each finding as it comes, and sums up at the end. */
export class RaceReport {
  /** What reports call image 0. */
  naming = FROM_ZERO;
  /** Every image runs one program, so one race between two lines stands for the others. */
  private readonly byLines = new Map<string, Finding>();
  private readonly said: string[] = [];

  constructor(
    private readonly nameFile: FileNamer,
    private readonly say: (text: string, image?: number) => unknown,
    private readonly readSource?: SourceReader,
  ) {}

  add(findings: readonly Finding[]): void {
    for (const finding of findings) {
      const lines = finding.parties.map(({ stack }) => locate(framesOf(stack)[0], String)).sort();
      const key = `${subjectOf(finding)} ${lines.join(" ")}`;
      if (this.byLines.has(key) || this.byLines.set(key, finding).size > MOST_SHOWN) continue;
      this.said.push(describeFinding(finding, this.naming, this.nameFile, this.readSource));
      this.say(this.said.at(-1)!, finding.parties[0].image);
    }
  }

  /** Findings fail a job that would have passed, and are added to the report of one that ended early: they may be why. */
  conclude(outcome: Outcome, { findings, unseen, blindness }: Verdict): Outcome {
    this.add(findings);
    const all = [...this.byLines.values()];
    const lines = all.length > MOST_SHOWN ? [`and races between ${all.length - MOST_SHOWN} more pairs of lines`] : [];
    if (blindness !== undefined) lines.push(`the check for races stopped early: ${blindness}`);
    if (all.length === 0 && lines.length === 0) {
      if (unseen.length > 0)
        this.say(`no race found, but the check cannot see loads and stores in: ${unseen.join(", ")}`);
      return outcome;
    }
    const places = all.flatMap(({ kind, parties }) =>
      parties.flatMap(({ image, call, stack }) => placeOf([image], `${TITLES[kind]}: ${call}`, stack)),
    );
    const text = [...this.said, ...lines].join("\n");
    const own: Problem = { kind: "race", image: all[0]?.parties[0].image ?? 0, text, places };
    if (all.length > 0)
      lines.push(`the check has found ${all.length} ${all.length === 1 ? "fault" : "faults"}: see above`);
    const unsaid = [...(outcome.problem ? [outcome.problem.text] : []), ...lines].join("\n");
    const exitCode = outcome.exitCode || (all.length > 0 ? 1 : 0);
    return { ...outcome, exitCode, problem: inSequence(outcome.problem, own), unsaid };
  }
}

/** Every rank makes a mistake with its own numbers. */
function subjectOf(finding: Finding): string | undefined {
  if (finding.kind === "mistake") return finding.what.replace(/\d+/g, "");
  if (finding.kind === "wildcard") return finding.kind;
  return "label" in finding ? finding.label?.name : finding.name;
}
