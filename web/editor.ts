import { indentWithTab } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";

/** Something to say at a line, which counts from 1. */
export interface Remark {
  readonly line: number;
  readonly message: string;
}

// Colours come from the page's style sheet, which knows light from dark.
const highlight = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: [tags.string, tags.regexp], color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--number)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "var(--call)" },
  { tag: [tags.typeName, tags.className], color: "var(--type)" },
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
  ".cm-line:has(.cm-lintRange-error)": {
    background: "var(--bad-ground) !important",
    boxShadow: "inset 3px 0 var(--bad)",
  },
});

export class Editor {
  private readonly view: EditorView;

  constructor(
    parent: HTMLElement,
    private readonly onEdit: () => void,
  ) {
    this.view = new EditorView({ parent });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  open(text: string, readOnly: boolean): void {
    const extensions = [
      // Ctrl+Enter belongs to the page, which runs the program.
      Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }, indentWithTab])),
      basicSetup,
      javascript({ typescript: true }),
      syntaxHighlighting(highlight),
      theme,
      EditorState.readOnly.of(readOnly),
      EditorView.contentAttributes.of({ "aria-label": "Program text" }),
      EditorView.updateListener.of((update) => update.docChanged && this.onEdit()),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Replaces the earlier remarks, and brings the first into view. */
  mark(remarks: readonly Remark[]): void {
    const { state, scrollDOM } = this.view;
    const diagnostics = remarks
      .filter(({ line }) => line >= 1 && line <= state.doc.lines)
      .map(({ line, message }) => {
        const { from, to, text } = state.doc.line(line);
        return { from: from + Math.max(0, text.search(/\S/)), to, message, severity: "error" as const };
      });
    this.view.dispatch(setDiagnostics(state, diagnostics));
    if (diagnostics.length === 0) return;
    // The editor's own way to scroll would move the page as well.
    scrollDOM.scrollTop = this.view.lineBlockAt(diagnostics[0].from).top - scrollDOM.clientHeight / 2;
  }

  goTo(line: number): void {
    const { doc } = this.view.state;
    const anchor = doc.line(Math.max(1, Math.min(line, doc.lines))).from;
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }
}
