// The text of the race checker's report.

import type { Race, RaceDetector } from "../tools/check/detector.js";
import type { Outcome } from "./coordinator.js";
import { locate, type FileNamer, type Problem } from "./reports.js";
import { framesOf } from "./thrown.js";

const MOST_SHOWN = 10;

/** Races fail a job that would have passed, and are added to the report of one that ended early: they may be why. */
export function withRaces(outcome: Outcome, detector: RaceDetector, nameFile: FileNamer): Outcome {
  detector.finish();
  const races = distinct(detector.races);
  const lines = races.slice(0, MOST_SHOWN).map((race) => describeRace(race, nameFile));
  if (races.length > MOST_SHOWN) lines.push(`and races between ${races.length - MOST_SHOWN} more pairs of lines`);
  if (detector.blindness !== undefined) lines.push(`the check for races stopped early: ${detector.blindness}`);
  if (lines.length === 0) return outcome;
  const places = races.flatMap((race) =>
    race.parties.flatMap(({ image, call, stack }) =>
      framesOf(stack)
        .slice(0, 1)
        .map((frame) => ({ images: [image], what: `data race: ${call}`, frame })),
    ),
  );
  const earlier = outcome.problem;
  const problem: Problem = {
    kind: earlier?.kind ?? "race",
    image: earlier?.image ?? races[0]?.parties[0].image ?? 0,
    text: [...(earlier === undefined ? [] : [earlier.text]), ...lines].join("\n"),
    places: [...(earlier?.places ?? []), ...places],
  };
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
