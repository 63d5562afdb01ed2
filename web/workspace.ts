// The program that is open, and all that keeps its text from being lost.

import type { Language } from "../host/browser/site-settings.js";
import { byId, element } from "./dom.js";
import * as drafts from "./drafts.js";
import { Editor } from "./editor.js";
import type { PlaygroundProgram } from "./program.js";
import { site } from "./site.js";

const blank = (init: string): string => `import { init } from "coarray";

const world = ${init};

console.log(\`image \${world.image} of \${world.size}\`);
`;
const BLANKS: Partial<Record<Language, string>> = {
  typescript: blank("await init()"),
  assemblyscript: blank("init()"),
};
const MOST_FILE_BYTES = 2 ** 20;
/** Tells the two languages apart in a file's name. */
const ASSEMBLYSCRIPT = ".as.ts";

export class Workspace {
  readonly editor = new Editor(byId("editor"), () => this.save());
  private readonly name = byId<HTMLInputElement>("name");
  private readonly language = byId<HTMLSelectElement>("language");
  private opened: PlaygroundProgram;

  /** `onChange` hears of every change to the reader's work, in this tab or another. */
  constructor(
    first: PlaygroundProgram,
    private readonly onChange: () => void,
  ) {
    this.opened = first;
    byId("reset").onclick = () => this.reset();
    byId("download").onclick = () => this.download();
    byId("delete").onclick = () => this.remove();
    this.name.oninput = () => this.save();
    this.language.onchange = () => {
      const isBlank = this.editor.text === BLANKS[this.opened.language];
      if (isBlank) this.editor.replace(BLANKS[this.language.value as Language]!, true);
      this.save();
      this.open(this.opened);
    };
    addEventListener("storage", () => this.follow());
    addEventListener("beforeunload", (event) => drafts.hasUnsavedWork() && event.preventDefault());
  }

  /** With the text in the editor. */
  get program(): PlaygroundProgram {
    return { ...this.opened, source: this.editor.text };
  }

  get isEdited(): boolean {
    return this.editor.text !== this.opened.source;
  }

  open(program: PlaygroundProgram): void {
    this.opened = program;
    drafts.claimEdits(program);
    this.name.value = program.title;
    this.language.value = program.language;
    this.editor.open(drafts.latestText(program), program.language, program.kind === "served");
    this.describe();
  }

  startBlank(): PlaygroundProgram {
    return drafts.addDraft({ name: "Untitled", language: "typescript", source: BLANKS.typescript! });
  }

  async startFrom(file: File): Promise<PlaygroundProgram> {
    if (file.size > MOST_FILE_BYTES) throw new Error(`${file.name} is larger than 1 MiB.`);
    if (/\.(f\d*|for|c|cc|cpp|wasm)$/i.test(file.name)) {
      const advice = site.exported ? "" : ` For that, use: coarray serve ${file.name}`;
      throw new Error(`The editor runs TypeScript and AssemblyScript, and not ${file.name}.${advice}`);
    }
    const source = await file.text();
    if (source.includes("\0")) throw new Error(`${file.name} is not text in UTF-8.`);
    const language = file.name.endsWith(ASSEMBLYSCRIPT) ? "assemblyscript" : "typescript";
    return drafts.addDraft({ name: file.name.replace(/(?<=.)(\.as)?\.\w+$/, ""), language, source });
  }

  private save(): void {
    const { opened } = this;
    const source = this.editor.text;
    if (opened.kind === "draft") {
      const name = this.name.value.trim() || opened.title;
      this.opened = drafts.saveDraft(opened.route, { name, language: this.language.value as Language, source });
    } else if (opened.kind === "shared") {
      // An edited shared program becomes a draft, and Back leads to that draft.
      this.opened = drafts.addDraft({ name: "Shared", language: opened.language, source });
      this.name.value = this.opened.title;
      history.replaceState(null, "", `#${this.opened.route}`);
    } else if (source === opened.source) {
      drafts.saveEdits(opened, { source: undefined });
    } else {
      const { setAside = source } = drafts.editsOf(opened);
      const earlier = { name: `${opened.label}, earlier`, language: opened.language, source: setAside };
      if (setAside !== source) drafts.addDraft(earlier);
      drafts.saveEdits(opened, { source, setAside: undefined });
    }
    this.describe();
  }

  /** Takes what another tab has written, which this one would otherwise write over. */
  private follow(): void {
    const { kind, route } = this.opened;
    if (kind === "shared" || kind === "served") return;
    const draft = drafts.draftAt(route);
    if (draft !== undefined && draft.language !== this.opened.language) return this.open(draft);
    if (draft !== undefined) this.name.value = (this.opened = draft).title;
    this.editor.replace(drafts.latestText(this.opened), true);
    this.describe();
  }

  private reset(): void {
    if (!this.isEdited) return this.editor.replace(drafts.editsOf(this.opened).setAside!);
    drafts.saveEdits(this.opened, { setAside: this.editor.text });
    this.editor.replace(this.opened.source);
  }

  private download(): void {
    const { file, language, source } = this.program;
    const href = URL.createObjectURL(new Blob([source], { type: "application/octet-stream" }));
    const download = language === "assemblyscript" ? file.replace(/\.ts$/, ASSEMBLYSCRIPT) : file;
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  private remove(): void {
    if (!confirm(`Delete “${this.opened.title}” for good?`)) return;
    drafts.removeDraft(this.opened.route);
    location.replace("#drafts");
  }

  private describe(): void {
    const { kind, title, lesson, file } = this.opened;
    document.title = `${title} · coarray`;
    byId("title").textContent = title;
    byId("lesson").textContent = lesson;
    byId("file").textContent = file;
    byId("draft").hidden = kind !== "draft";
    byId("about").hidden = kind === "exercise";
    byId("unsaved").hidden = !drafts.hasUnsavedWork();
    const canReset = kind === "demo" || kind === "exercise";
    byId("reset").hidden = !canReset || (!this.isEdited && drafts.editsOf(this.opened).setAside === undefined);
    byId("reset").textContent = this.isEdited ? "Undo my edits" : "Restore my edits";
    this.onChange();
  }
}
