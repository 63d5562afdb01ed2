// Completion, signatures and type errors in the editor.

import { autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { StateEffect, StateField, type Extension } from "@codemirror/state";
import { EditorView, hoverTooltip, keymap, showTooltip, ViewPlugin, type Tooltip } from "@codemirror/view";
import type { LanguageService, RemoteLanguageService } from "./service.js";

export type TypeErrors = ReturnType<LanguageService["errors"]>;

const ERRORS_AFTER_MS = 400;
const SIGNATURE_AFTER_MS = 80;
/** CodeMirror's names for TypeScript's kinds, where they differ. */
const ICONS: Record<string, string> = { const: "constant", let: "variable", var: "variable", alias: "function" };

export function languageHelp(service: RemoteLanguageService, onErrors: (errors: TypeErrors) => void): Extension {
  return [
    autocompletion({ override: [completions(service)] }),
    hover(service),
    signatures(service),
    errors(service, onErrors),
  ];
}

function card(code: readonly (Node | string)[], prose: string): HTMLElement {
  const [box, heading, text] = ["div", "code", "p"].map((tag) => document.createElement(tag));
  box.className = "explanation";
  heading.append(...code);
  text.append(prose.replaceAll("`", ""));
  box.append(heading, text);
  return box;
}

function completions(service: RemoteLanguageService): CompletionSource {
  return async (context) => {
    const { from, text: word } = context.matchBefore(/[\w$]*/)!;
    if (word === "" && !context.explicit && !context.matchBefore(/[^\d.]\.|[\w$]\d\.|[(,] ?["']/)) return null;
    const text = context.state.doc.toString();
    const options = (await service.completions(text, context.pos)).map(({ name, kind, rank }) => ({
      label: name,
      type: ICONS[kind] ?? kind,
      boost: -rank,
      async info() {
        const about = await service.completion(text, context.pos, name);
        return about ? card([about.code], about.prose) : null;
      },
    }));
    return { from, options, validFor: /^[\w$]*$/ };
  };
}

function hover(service: RemoteLanguageService): Extension {
  return hoverTooltip(async ({ state }, pos) => {
    const about = await service.hover(state.doc.toString(), pos);
    return about ? { pos, above: true, create: () => ({ dom: card([about.code], about.prose) }) } : null;
  });
}

/** Runs `ask` once the editor has been still for a while. Its answer is dropped if the text has changed meanwhile. */
function whenStill<Answer>(
  milliseconds: number,
  ask: (text: string, at: number) => Promise<Answer> | undefined,
  use: (answer: Answer, view: EditorView) => void,
  followsCursor = false,
): Extension {
  return ViewPlugin.define((view) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const schedule = (): void => {
      clearTimeout(timer);
      const mine = (timer = setTimeout(async () => {
        const asked = ask(view.state.doc.toString(), view.state.selection.main.head);
        const answer = await asked;
        if (asked !== undefined && timer === mine) use(answer as Answer, view);
      }, milliseconds));
    };
    schedule();
    return {
      update: ({ docChanged, selectionSet }) => void ((docChanged || (followsCursor && selectionSet)) && schedule()),
      destroy() {
        clearTimeout(timer);
        timer = undefined;
      },
    };
  });
}

function errors(service: RemoteLanguageService, onErrors: (errors: TypeErrors) => void): Extension {
  return whenStill(ERRORS_AFTER_MS, (text) => service.errors(text), onErrors);
}

/** The signature's tooltip opens when a bracket or a comma is typed, and follows the cursor until that leaves the call. */
function signatures(service: RemoteLanguageService): Extension {
  let wanted = false;
  const show = StateEffect.define<Tooltip | null>();
  const shown = StateField.define<Tooltip | null>({
    create: () => null,
    update(tooltip, { effects, changes }) {
      const effect = effects.find((effect) => effect.is(show));
      return effect ? effect.value : tooltip && { ...tooltip, pos: changes.mapPos(tooltip.pos) };
    },
    provide: (field) => showTooltip.from(field),
  });
  const close = (view: EditorView): boolean => {
    wanted = false;
    if (view.state.field(shown) !== null) view.dispatch({ effects: show.of(null) });
    return false;
  };
  return [
    shown,
    keymap.of([{ key: "Escape", run: close }]),
    EditorView.updateListener.of(({ view, state, transactions, focusChanged }) => {
      const { head } = state.selection.main;
      const typed = transactions.some((transaction) => transaction.isUserEvent("input.type"));
      if (typed && /[(,]/.test(state.sliceDoc(head - 1, head))) wanted = true;
      if (focusChanged && !view.hasFocus) close(view);
    }),
    whenStill(
      SIGNATURE_AFTER_MS,
      (text, at) => (wanted ? service.signature(text, at) : undefined),
      (signature, view) => {
        if (!signature || !wanted) return close(view);
        const { before, parameters, after, current, prose } = signature;
        const list = parameters.flatMap((textContent, k) => [
          k === 0 ? "" : ", ",
          k === current ? Object.assign(document.createElement("b"), { textContent }) : textContent,
        ]);
        const create = () => ({ dom: card([before, ...list, after], prose) });
        view.dispatch({ effects: show.of({ pos: view.state.selection.main.head, above: true, create }) });
      },
      true,
    ),
  ];
}
