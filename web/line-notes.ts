// Texts that the editor shows below lines of the program, until its next edit.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType, type DecorationSet } from "@codemirror/view";
import { element } from "./dom.js";

/** Replaces the notes. `to` is the end of a line. */
export const setLineNotes = StateEffect.define<readonly { readonly to: number; readonly message: string }[]>();

class NoteWidget extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  toDOM(): HTMLElement {
    return element("div", { className: "cm-remark" }, this.text);
  }
}

const theme = EditorView.theme({
  ".cm-scroller": { containerType: "inline-size" },
  // A note wraps at the width that shows, though the lines may be longer.
  ".cm-remark": {
    width: "calc(100cqw - 64px)",
    padding: "2px 0 6px 20px",
    color: "var(--bad)",
    font: "12px/1.4 system-ui, sans-serif",
    whiteSpace: "normal",
  },
});

export const lineNotes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, docChanged }) {
    const notes = effects.find((effect) => effect.is(setLineNotes))?.value;
    if (notes === undefined) return docChanged ? Decoration.none : shown;
    const below = (message: string) => Decoration.widget({ widget: new NoteWidget(message), block: true, side: 1 });
    return Decoration.set(
      notes.map(({ to, message }) => below(message).range(to)),
      true,
    );
  },
  provide: (field) => [EditorView.decorations.from(field), theme],
});
