import { acceptCompletion } from "@codemirror/autocomplete";
import { indentWithTab, isolateHistory } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";
import { fortran } from "@codemirror/legacy-modes/mode/fortran";
import { forEachDiagnostic, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { Annotation, ChangeSet, Compartment, EditorState, Prec, type Extension, type Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import type { Language } from "../host/browser/site-settings.js";
import { byId } from "./dom.js";
import { languageHelp } from "./language/extensions.js";
import { startLanguageService, type RemoteLanguageService } from "./language/service.js";
import { lineNotes, setLineNotes } from "./line-notes.js";

/** Something to say at a line, which counts from 1. */
export interface Remark {
  readonly line: number;
  readonly message: string;
  /** Whether it stands below its line, and not only in a tooltip. */
  readonly isWrittenOut?: boolean;
}

// Colours come from the page's style sheet, which knows light from dark.
const highlight = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: [tags.string, tags.regexp], color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--number)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "var(--call)" },
  { tag: [tags.typeName, tags.className, tags.standard(tags.variableName)], color: "var(--type)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-gutters": { background: "var(--card)", color: "var(--quiet)", border: "none" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: "color-mix(in srgb, var(--quiet) 9%, transparent)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: "var(--selection)",
  },
  ".cm-tooltip, .cm-panels, .cm-textfield, .cm-button, .cm-foldPlaceholder": {
    background: "var(--raised)",
    color: "var(--text)",
    borderColor: "var(--line)",
  },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--selection)", color: "var(--text)" },
  ".cm-tooltip-lint": { maxWidth: "min(560px, 90vw)" },
  ".cm-line:has(.cm-lintRange-error)": {
    background: "var(--bad-ground) !important",
    boxShadow: "inset 3px 0 var(--bad)",
  },
});

const SYNTAX: Record<Language, () => Extension> = {
  typescript: () => javascript({ typescript: true }),
  assemblyscript: () => javascript({ typescript: true }),
  fortran: () => StreamLanguage.define(fortran),
  c: () => StreamLanguage.define(c),
  wasm: () => [],
};

/** Marks a change that is not the reader's. */
const quiet = Annotation.define<boolean>();

export class Editor {
  private readonly view: EditorView;
  private readonly help = new Compartment();
  private service: RemoteLanguageService | undefined;
  private takesHelp = false;
  /** The text that the latest run began with, whose lines its reports count, and the edits since. */
  private pinned!: { readonly doc: Text; changes: ChangeSet };

  constructor(
    parent: HTMLElement,
    private readonly onEdit: () => void,
  ) {
    this.view = new EditorView({ parent });
    parent.addEventListener("focusin", () => this.offerHelp());
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  open(text: string, language: Language, readOnly: boolean): void {
    this.takesHelp = language === "typescript" && !readOnly;
    const extensions = [
      // Ctrl+Enter belongs to the page, which runs the program.
      Prec.highest(
        keymap.of([{ key: "Mod-Enter", run: () => true }, { key: "Tab", run: acceptCompletion }, indentWithTab]),
      ),
      this.help.of(this.helpExtension()),
      basicSetup,
      SYNTAX[language](),
      syntaxHighlighting(highlight),
      theme,
      lineNotes,
      EditorState.readOnly.of(readOnly),
      EditorView.contentAttributes.of({ "aria-label": "Program text", tabindex: "0" }),
      EditorView.updateListener.of(({ transactions, docChanged, changes }) => {
        if (docChanged) this.pinned.changes = this.pinned.changes.compose(changes);
        if (transactions.some((change) => change.docChanged && !change.annotation(quiet))) this.onEdit();
      }),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
    this.pin();
  }

  /** From now on, `mark` and `goTo` take lines of the text as it is now, wherever edits move them. */
  pin(): void {
    const { doc } = this.view.state;
    this.pinned = { doc, changes: ChangeSet.empty(doc.length) };
  }

  /** Ctrl+Z undoes it. With `quietly`, it does not count as an edit. */
  replace(insert: string, quietly = false): void {
    if (this.view.state.toText(insert).eq(this.view.state.doc)) return;
    const changes = { from: 0, to: this.view.state.doc.length, insert };
    this.view.dispatch({ changes, annotations: [quiet.of(quietly), isolateHistory.of("full")] });
  }

  /** Starts the language service, which is too large to load before the page has shown something. */
  offerHelp(): void {
    if (this.service !== undefined || !this.takesHelp) return;
    this.service = startLanguageService(() => (byId("keys").textContent = "Completion and type errors did not load"));
    this.view.dispatch({ effects: this.help.reconfigure(this.helpExtension()) });
  }

  /** Replaces the earlier remarks, and brings the first into view unless the reader is at work on the text. */
  mark(remarks: readonly Remark[]): void {
    const { scrollDOM } = this.view;
    const marks = remarks.flatMap(({ line, ...remark }) => {
      const place = this.placeOf(line);
      return place === undefined ? [] : { ...place, ...remark };
    });
    this.underline(undefined, marks);
    const notes = marks.filter(({ isWrittenOut }) => isWrittenOut);
    const { doc } = this.view.state;
    this.view.dispatch({ effects: setLineNotes.of(notes.map((note) => ({ ...note, to: doc.lineAt(note.to).to }))) });
    if (marks.length === 0 || !this.pinned.changes.empty) return;
    // The editor's own way to scroll would move the page as well.
    scrollDOM.scrollTop = this.view.lineBlockAt(marks[0].from).top - scrollDOM.clientHeight / 2;
  }

  goTo(line: number): void {
    const anchor = this.placeOf(line)?.from;
    if (anchor === undefined) return;
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }

  /** Where the code of a pinned line is now; undefined if it has been deleted or written over. */
  private placeOf(line: number): { from: number; to: number } | undefined {
    const { doc, changes } = this.pinned;
    if (line < 1 || line > doc.lines) return undefined;
    const old = doc.line(line);
    const from = changes.mapPos(old.from + Math.max(0, old.text.search(/\S/)), 1);
    const to = changes.mapPos(old.to, -1);
    return from < to || changes.empty ? { from, to } : undefined;
  }

  private helpExtension(): Extension {
    return this.service && this.takesHelp
      ? languageHelp(this.service, (errors) => this.underline("TypeScript", errors))
      : [];
  }

  /** Replaces the marks of one `source`. A run has none. */
  private underline(source: string | undefined, marks: readonly Omit<Diagnostic, "severity">[]): void {
    const { state } = this.view;
    const all = marks.map((mark): Diagnostic => ({ ...mark, source, severity: "error" }));
    forEachDiagnostic(state, (other, from, to) => other.source !== source && all.push({ ...other, from, to }));
    this.view.dispatch(setDiagnostics(state, all));
  }
}
