// The reader's own work. docs/browser.md has the formats.

import type { Language } from "../host/browser/site-settings.js";
import { fileNamed, type Program } from "./program.js";
import { hasUnsaved, keysFrom, load, store } from "./storage.js";

const DRAFTS = "coarray-draft-v1:";
/** Two sites of one origin may each have an exercise of some name. */
const EDITS = `coarray-edits-v1:${new URL(".", location.href).pathname}#`;

export interface Draft {
  readonly name: string;
  readonly language: Language;
  readonly source: string;
}

/** What the reader has made of a demo or an exercise. */
export interface Edits {
  readonly source?: string;
  /** The text before a reset, until the next edit. */
  readonly setAside?: string;
  readonly passed?: boolean;
}

function parse<Value>(key: string): Value | undefined {
  try {
    return JSON.parse(load(key) ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

export function draftAt(route: string): Program | undefined {
  const draft = parse<Draft>(DRAFTS + route);
  if (typeof draft?.source !== "string") return undefined;
  const { name, language, source } = draft;
  const lesson = "This browser keeps it as you type. Download it to take it elsewhere.";
  return { kind: "draft", route, file: fileNamed(name), label: name, title: name, lesson, source, language };
}

/** The oldest first. */
export function allDrafts(): Program[] {
  return keysFrom(DRAFTS)
    .sort()
    .flatMap((key) => draftAt(key.slice(DRAFTS.length)) ?? []);
}

export function saveDraft(route: string, { name, language, source }: Draft): Program {
  store(DRAFTS + route, JSON.stringify({ name, language, source }));
  return draftAt(route)!;
}

/** A name that is taken gets a number. */
export function addDraft(draft: Draft): Program {
  const taken = new Set(allDrafts().map(({ title }) => title));
  let { name } = draft;
  for (let number = 2; taken.has(name); number++) name = `${draft.name} ${number}`;
  const id = `${Date.now().toString(36)}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  return saveDraft(`draft=${id}`, { ...draft, name });
}

export function removeDraft(route: string): void {
  store(DRAFTS + route, null);
}

export function editsOf({ route }: Program): Edits {
  return parse<Edits>(EDITS + route) ?? {};
}

export function saveEdits(program: Program, change: Edits): void {
  const text = JSON.stringify({ ...editsOf(program), ...change });
  store(EDITS + program.route, text === "{}" ? null : text);
}

/** The text of `program` as the reader has left it. */
export function latestText(program: Program): string {
  if (program.kind === "draft") return (draftAt(program.route) ?? program).source;
  return editsOf(program).source ?? program.source;
}

export function hasUnsavedWork(): boolean {
  return [DRAFTS, EDITS].some(hasUnsaved);
}
