// Joins the parts of the playground, and opens what its address names.

import { setNaming } from "../transport/memory/image-names.js";
import { Controls, type Settings } from "./controls.js";
import { loadCourse, showExercise, showProgress } from "./course.js";
import { DEMOS } from "./demos.js";
import { byId, showStatus } from "./dom.js";
import { allDrafts, draftAt, editsOf, saveEdits } from "./drafts.js";
import { showMenu } from "./menu.js";
import type { PlaygroundProgram } from "./program.js";
import { offerReference, showReference } from "./reference.js";
import { Runner } from "./runner.js";
import { fromFragment, toFragment } from "./share.js";
import { refreshSite, servedProgram, site } from "./site.js";
import { offerThemes } from "./theme.js";
import { Workspace } from "./workspace.js";

const isServed = site.program !== undefined;
const link = byId<HTMLInputElement>("link");
const workspace = new Workspace(isServed ? servedProgram() : DEMOS[0], changed);
const runner = new Runner(workspace.editor);
const controls = new Controls(({ pace }) => {
  runner.setPace(pace);
  link.hidden = true;
});
let course: readonly PlaygroundProgram[] = [];

function changed(): void {
  const { program } = workspace;
  link.hidden = true;
  showMenu(program, program.kind === "demo" ? DEMOS : program.kind === "exercise" ? course : allDrafts());
  showProgress(program, course);
}

function open(program: PlaygroundProgram, settings?: Settings): void {
  if (isServed) setNaming({ noun: "image", first: program.language === "fortran" ? 1 : 0 });
  workspace.open(program);
  showExercise(program);
  controls.open(program);
  if (settings !== undefined) controls.set(settings);
  runner.clear(controls.settings.images);
}

async function run(isAttended = false): Promise<void> {
  if (isServed) {
    runner.clear(controls.settings.images);
    showStatus("running", "Compiling");
    if (await refreshSite()) open(servedProgram());
  }
  await runner.run(workspace.program, controls.settings, isAttended);
}

async function verify(): Promise<void> {
  const { program } = workspace;
  const { passed, images } = await runner.verify(program, program.exercise!);
  // The controls are set so that Run repeats the failing run.
  if (images !== undefined && workspace.program.route === program.route) controls.set({ images, check: true });
  if (passed) saveEdits(program, { passed });
  changed();
}

/** Only the site's own programs start by themselves. */
async function navigate(): Promise<void> {
  if (isServed) return run();
  const { hash } = location;
  const fields = new URLSearchParams(hash.slice(1) || (site.courseFirst ? "course" : ""));
  const shared = await fromFragment(fields);
  if (fields.has("course") || fields.has("exercise")) course = await loadCourse();
  if (location.hash !== hash) return;

  if (shared !== null) {
    open(shared.program, shared.settings);
  } else if (fields.has("exercise")) {
    open(
      course.find(({ exercise }) => exercise!.id === fields.get("exercise")) ??
        missing("The course has no such exercise."),
    );
  } else if (fields.has("course")) {
    goTo(course.find((program) => !editsOf(program).passed) ?? course[0]);
  } else if (fields.has("draft")) {
    open(draftAt(hash.slice(1)) ?? missing("This browser has no such program. To hand one over, use Share."));
  } else if (fields.has("drafts")) {
    goTo(allDrafts().at(-1) ?? workspace.startBlank());
  } else {
    open(DEMOS.find(({ route }) => fields.has(route)) ?? DEMOS[0]);
    if (!workspace.isEdited) await run();
  }
}

function missing(text: string): never {
  throw new Error(text);
}

/** For an address that only leads on, and so is no step of the history. */
function goTo(program: PlaygroundProgram): void {
  history.replaceState(null, "", `#${program.route}`);
  open(program);
}

async function share(): Promise<void> {
  link.value = new URL(await toFragment(workspace.program, controls.settings), location.href).href;
  link.hidden = false;
  link.select();
  const copied = await navigator.clipboard.writeText(link.value).then(
    () => true,
    () => false,
  );
  byId("share").textContent = copied ? "Link copied" : "Copy the link";
  setTimeout(() => (byId("share").textContent = "Share"), 2000);
}

/** A file that is refused keeps no other from opening. */
async function openFiles(): Promise<void> {
  const input = byId<HTMLInputElement>("files");
  const files = [...input.files!];
  // The same file may be chosen again.
  input.value = "";
  const refusals: string[] = [];
  for (const file of files) {
    const program = await workspace.startFrom(file).catch(({ message }: Error) => void refusals.push(message));
    if (program === undefined) continue;
    history.pushState(null, "", `#${program.route}`);
    open(program);
  }
  if (refusals.length > 0) throw new Error(refusals.join("\n"));
}

function attempt(action: () => Promise<void>): () => void {
  return () =>
    void action().catch((error: Error) => {
      if (byId("file").textContent === "") open(DEMOS[0]);
      runner.fail(error.message);
    });
}

if (isServed) {
  for (const id of ["share", "subtitle", "groups", "demos", "download", "show-reference"]) byId(id).hidden = true;
  open(servedProgram());
}
offerThemes(byId("theme"));
offerReference();
byId("run").onclick = attempt(() => (showReference(false), run(true)));
byId("verify").onclick = attempt(() => (showReference(false), verify()));
byId("stop").onclick = () => runner.stop();
byId("share").onclick = attempt(share);
byId("new").onclick = () => (location.hash = workspace.startBlank().route);
byId("open").onclick = () => byId("files").click();
byId("files").onchange = attempt(openFiles);
addEventListener("hashchange", attempt(navigate));
addEventListener("keydown", (event) => {
  const button = { Enter: "run", ".": "stop" }[event.key];
  if (button === undefined || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId(button).click();
});
attempt(navigate)();
