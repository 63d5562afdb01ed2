// The race checker, as the coordinator uses it, and the text of its report.

import { deserialize } from "../base/serialize.js";
import { RaceDetector, type Race } from "../tools/check/detector.js";
import type { CheckEvent } from "../tools/check/events.js";
import { inSequence, locate, placeOf, type FileNamer, type Outcome, type Problem } from "./reports.js";
import { framesOf } from "./thrown.js";

const MOST_SHOWN = 10;

type Findings = Pick<RaceDetector, "races" | "blindness">;
export type RaceAnalysis = ReturnType<typeof analyseRaces>;

/** A `RaceDetector` with asynchronous calls, so that one on another thread can stand in for it. */
export function analyseRaces(images: number) {
  const detector = new RaceDetector(images);
  return {
    take: async (image: number, events: readonly CheckEvent[] | Uint8Array) =>
      detector.take(image, events instanceof Uint8Array ? (deserialize(events) as CheckEvent[]) : events),
    giveUp: async (cause: string) => detector.giveUp(cause),
    finish: async (): Promise<Findings> => (
      detector.finish(),
      { races: detector.races, blindness: detector.blindness }
    ),
  };
}

/** Races fail a job that would have passed, and are added to the report of one that ended early: they may be why. */
export function withRaces(outcome: Outcome, found: Findings, nameFile: FileNamer): Outcome {
  const races = distinct(found.races);
  const lines = races.slice(0, MOST_SHOWN).map((race) => describeRace(race, nameFile));
  if (races.length > MOST_SHOWN) lines.push(`and races between ${races.length - MOST_SHOWN} more pairs of lines`);
  if (found.blindness !== undefined) lines.push(`the check for races stopped early: ${found.blindness}`);
  if (lines.length === 0) return outcome;
  const parties = races.flatMap((race) => race.parties);
  const places = parties.flatMap(({ image, call, stack }) => placeOf([image], `data race: ${call}`, stack));
  const own: Problem = { kind: "race", image: races[0]?.parties[0].image ?? 0, text: lines.join("\n"), places };
  const problem = inSequence(outcome.problem, own);
  return { ...outcome, exitCode: outcome.exitCode || (races.length > 0 ? 1 : 0), problem };
}

/** Every image runs one program, so one race between two lines stands for the others. */
function distinct(races: readonly Race[]): Race[] {
  const byLines = new Map<string, Race>();
  for (const race of races) {
    const lines = race.parties.map(({ stack }) => locate(framesOf(stack)[0], String)).sort();
    const key = `${race.segment.label?.name} ${lines.join(" ")}`;
    if (!byLines.has(key)) byLines.set(key, race);
  }
  return [...byLines.values()];
}

function describeRace({ segment, offset, parties }: Race, nameFile: FileNamer): string {
  const width = Math.max(...parties.map(({ call }) => call.length));
  const rows = parties.map(({ image, call, stack }) =>
    `  image ${image}  ${call.padEnd(width)}    ${locate(framesOf(stack)[0], nameFile)}`.trimEnd(),
  );
  const where = `${nameElement(segment, offset)} on image ${segment.image}`;
  return [`data race: ${where}, with no synchronisation between`, ...rows].join("\n");
}

function nameElement({ label }: Race["segment"], offset: number): string {
  if (label === undefined) return `byte ${offset} of the memory`;
  let rest = Math.floor((offset - label.start) / label.size);
  const index = [...label.extents].reverse().map((extent) => {
    const inner = rest % extent;
    rest = (rest - inner) / extent;
    return inner;
  });
  return `element [${index.reverse().join(", ")}] of ${label.name}`;
}
