// Finds the lines of a program that a report is about.

import { nameImages } from "../host/base/phrases.js";
import { nameFile } from "../host/browser/stacks.js";
import { placeOf, type Problem } from "../host/job/reports.js";
import type { Remark } from "./editor.js";

/** Matches `file:LINE` and `file:LINE:COLUMN`, but not a file of that name in a folder. Its group is the line. */
export function mentionsOf(file: string): RegExp {
  return new RegExp(`(?<=^|[\\s(])${file.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}:(\\d+)(?::\\d+)?`, "g");
}

/** clang gives the reason for a failed bounds check as the name of a frame, which has no line. */
export function withTrapReason(problem: Problem): Problem {
  const trap = /RuntimeError: .*\n +at __clang_trap_msg\$.*\$(.*)([^]*)/.exec(problem.text);
  if (trap === null) return problem;
  const [, reason, stack] = trap;
  const text = problem.text.slice(0, trap.index) + reason + stack;
  return { ...problem, text, places: placeOf([problem.image], reason, stack) };
}

export function remarksOf({ kind, places = [] }: Problem, file: string): Remark[] {
  return places
    .filter(({ frame }) => nameFile(frame.file) === file)
    .map(({ images, what, frame }) => ({
      line: frame.line,
      message: kind === "error" ? what : `${nameImages(images)}: ${what}`,
      isWrittenOut: kind === "deadlock",
    }));
}

/** Of what a job says while it runs: a heading, such as that of a race, and an indented row for each access. */
export function remarksInNotice(text: string, file: string): Remark[] {
  const [heading, ...rows] = text.split("\n");
  if (heading.startsWith("warning")) return [];
  return rows.flatMap((row) =>
    Array.from(row.matchAll(mentionsOf(file)), ([, line]) => ({ line: Number(line), message: heading })),
  );
}

/** Each message of gfortran and clang begins with its place, and each of AssemblyScript with its severity. */
export function remarksIn(messages: string, file: string): Remark[] {
  return messages.split(/^(?=\S.*?:\d+:\d+:|ERROR |WARNING )/m).flatMap((message) => {
    const [mention] = message.matchAll(mentionsOf(file));
    if (mention === undefined || /^(.*: )?(warning|note)\b/im.test(message)) return [];
    return { line: Number(mention[1]), message: /^(?:Fatal )?error\b.*|\berror: .*/im.exec(message)?.[0] ?? message };
  });
}
