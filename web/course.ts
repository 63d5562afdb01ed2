// The exercises, and the card that sets one.

import { COURSE, type Exercise } from "../host/browser/site-settings.js";
import { byId, counted } from "./dom.js";
import { editsOf } from "./drafts.js";
import { fileNamed, type Program } from "./program.js";
import { fetchFresh } from "./site.js";

export async function loadCourse(): Promise<Program[]> {
  const exercises: Exercise[] = await (await fetchFresh(COURSE)).json();
  return exercises.map((exercise, k) => ({
    kind: "exercise",
    route: String(new URLSearchParams({ exercise: exercise.id })),
    file: fileNamed(exercise.id),
    label: `${k + 1}. ${exercise.title}`,
    title: exercise.title,
    lesson: "",
    source: exercise.start,
    language: "typescript",
    exercise,
  }));
}

export function showExercise({ exercise, label }: Program): void {
  byId("exercise").hidden = byId("verify").hidden = exercise === undefined;
  if (exercise === undefined) return;
  byId("exercise-title").textContent = label;
  // The server has made this from Markdown, with all markup escaped.
  byId("task").innerHTML = exercise.task;
  byId("hint-text").innerHTML = exercise.hint;
  byId("hint").hidden = exercise.hint === "";
  byId("solution-text").textContent = exercise.solution;
  for (const id of ["hint", "solution"]) byId<HTMLDetailsElement>(id).open = false;
  byId("exercise-text").scrollTop = 0;
}

export function showProgress(program: Program, course: readonly Program[]): void {
  const next = course[course.findIndex(({ route }) => route === program.route) + 1];
  const link = byId<HTMLAnchorElement>("next");
  link.hidden = next === undefined || !editsOf(program).passed;
  link.href = `#${next?.route}`;
}

/** The first way in which the lines of each image are not the solution's; undefined if there is none. */
export function difference(printed: readonly string[][], wanted: readonly string[][]): string | undefined {
  const quote = (line: string): string => `\n  ${line}`;
  for (const [image, lines] of wanted.entries()) {
    const own = printed[image];
    const at = [...lines, undefined].findIndex((line, k) => line?.trimEnd() !== own[k]?.trimEnd());
    if (at < 0) continue;
    const where = `On ${counted(wanted.length, "image")}, image ${image}`;
    if (at === lines.length) return `${where} printed a line too many:${quote(own[at])}`;
    if (at === own.length) return `${where} did not print:${quote(lines[at])}`;
    return `${where} printed:${quote(own[at])}\nin the place of:${quote(lines[at])}`;
  }
  return undefined;
}
