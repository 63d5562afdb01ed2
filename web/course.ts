// The exercises, and the card that sets one.

import { COURSE, type Exercise } from "../host/browser/site-settings.js";
import { byId } from "./dom.js";
import { editsOf } from "./drafts.js";
import { fileNamed, type PlaygroundProgram } from "./program.js";
import { fetchFresh, site } from "./site.js";

export async function loadCourse(): Promise<PlaygroundProgram[]> {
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
    course: site.courseId,
  }));
}

export function showExercise({ exercise, label }: PlaygroundProgram): void {
  byId("exercise").hidden = byId("verify").hidden = exercise === undefined;
  if (exercise === undefined) return;
  byId("exercise-title").textContent = label;
  // The server has made this from Markdown, with all markup escaped.
  byId("task").innerHTML = exercise.task;
  byId("hint-text").innerHTML = exercise.hint;
  byId("hint").hidden = exercise.hint === "";
  byId("solution-text").textContent = exercise.solution;
  for (const details of ["hint", "solution"].map(byId<HTMLDetailsElement>)) {
    details.open = false;
    details.ontoggle = () => details.open && details.scrollIntoView({ block: "nearest" });
  }
  byId("exercise-text").scrollTop = 0;
}

export function showProgress(program: PlaygroundProgram, course: readonly PlaygroundProgram[]): void {
  const next = course[course.findIndex(({ route }) => route === program.route) + 1];
  const link = byId<HTMLAnchorElement>("next");
  const { passed, isOutdated, setAside } = editsOf(program);
  link.hidden = next === undefined || !passed;
  link.href = `#${next?.route}`;
  const left = course.filter((other) => !editsOf(other).passed).length;
  const earlier = setAside === undefined ? "" : " “Restore my edits” brings back your earlier answer.";
  const news = byId("news");
  news.dataset.state = isOutdated ? "changed" : "done";
  if (isOutdated) news.textContent = `This exercise has changed since you worked on it.${earlier}`;
  else if (passed && left === 0) news.textContent = "You have passed every exercise: the course is done.";
  else news.textContent = passed && !next ? `This is the last exercise. Earlier ones still to pass: ${left}.` : "";
}
