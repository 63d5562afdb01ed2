// The playground's controls, and the program that they act on.

import { DEMOS, type Program } from "./demos.js";
import { byId, element, showStatus } from "./dom.js";
import { Editor } from "./editor.js";
import { Runner } from "./runner.js";
import { fromFragment, toFragment } from "./share.js";
import { servedProgram, siteSettings } from "./site.js";
import { offerThemes } from "./theme.js";

const IMAGE_COUNTS = [1, 2, 3, 4, 6, 8, 12, 16];

const site = siteSettings();
const images = byId<HTMLSelectElement>("images");
const link = byId<HTMLInputElement>("link");
const editor = new Editor(byId("editor"), edited);
const runner = new Runner(editor);
/** What the reader has made of each demo, so that a look at another loses nothing. */
const drafts = new Map<Program, string>();
let program: Program = DEMOS[0];

function edited(): void {
  drafts.set(program, editor.text);
  byId("reset").hidden = editor.text === program.source;
  link.hidden = true;
}

function open(chosen: Program): void {
  program = chosen;
  document.title = `${program.title} · coarray`;
  byId("title").textContent = program.title;
  byId("lesson").textContent = program.lesson;
  byId("file").textContent = program.file;
  editor.open(drafts.get(program) ?? program.source, site.program !== undefined);
  edited();
  runner.clear(Number(images.value));
  for (const [k, anchor] of byId("demos").querySelectorAll("a").entries()) {
    anchor.ariaCurrent = DEMOS[k] === program ? "page" : null;
    if (DEMOS[k] === program) anchor.scrollIntoView({ block: "nearest", inline: "center" });
  }
}

async function run(): Promise<void> {
  // Each run takes the served program as it is on disk now.
  if (site.program !== undefined) open(await servedProgram(site.program));
  await runner.run({ ...program, source: editor.text }, Number(images.value), site);
}

/** Opens what the address names. Only the site's own programs start by themselves. */
async function navigate(): Promise<void> {
  if (site.program !== undefined) return run();
  const fields = new URLSearchParams(location.hash.slice(1));
  const shared = await fromFragment(fields);
  if (shared === null) {
    open(DEMOS.find(({ id }) => fields.has(id)) ?? DEMOS[0]);
    return editor.text === program.source ? run() : undefined;
  }
  if (IMAGE_COUNTS.includes(shared.images)) images.value = String(shared.images);
  const lesson = "This program came with the link, and is somebody else's. Read it, and press Run if you trust it.";
  open({ ...shared, file: "shared.ts", title: "A shared program", lesson });
}

async function share(): Promise<void> {
  const fragment = await toFragment({ source: editor.text, language: program.language, images: Number(images.value) });
  link.value = new URL(fragment, location.href).href;
  link.hidden = false;
  link.select();
  const copied = await navigator.clipboard.writeText(link.value).then(
    () => true,
    () => false,
  );
  byId("share").textContent = copied ? "Link copied" : "Copy the link";
  setTimeout(() => (byId("share").textContent = "Share"), 2000);
}

function attempt(action: () => Promise<void>): () => void {
  return () =>
    void action().catch((error: Error) => {
      if (byId("file").textContent === "") open(program);
      runner.fail(error.message);
    });
}

const counts = [...new Set([...IMAGE_COUNTS, site.images])].sort((a, b) => a - b);
images.append(...counts.map((count) => new Option(String(count), String(count), false, count === site.images)));
if (site.program === undefined) {
  byId("demos").append(...DEMOS.map(({ id, label }) => element("a", { href: `#${id}` }, label)));
} else {
  byId("share").hidden = byId("subtitle").hidden = true;
}
offerThemes(byId("theme"));
byId("run").onclick = attempt(run);
byId("stop").onclick = () => runner.stop();
byId("share").onclick = attempt(share);
byId("reset").onclick = () => {
  drafts.delete(program);
  open(program);
};
addEventListener("hashchange", attempt(navigate));
addEventListener("keydown", (event) => {
  const button = { Enter: "run", ".": "stop" }[event.key];
  if (button === undefined || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId(button).click();
});
showStatus("ready", "Ready");
attempt(navigate)();
