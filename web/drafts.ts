// The reader's own work, as JSON in the browser's storage: a `Draft` under `DRAFTS`, and `StoredEdits` under `EDITS`.

import type { Language } from "../host/browser/site-settings.js";
import { fileNamed, type PlaygroundProgram } from "./program.js";
import { SITE_PATH } from "./site.js";
import { hasUnsaved, keysFrom, loadJson, store } from "./storage.js";

const DRAFTS = "coarray-draft-v1:";
const EDITS = `coarray-edits-v1:${SITE_PATH}#`;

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

/** What an answer was written for. */
interface Basis {
  readonly start: string;
  /** The solution and the numbers of images, which decide whether an answer passes. */
  readonly check: string;
}

/** A `basis` is kept for exercises, but for answers that were saved before there was one. */
type StoredEdits = Edits & { readonly basis?: Basis };

export function draftAt(route: string): PlaygroundProgram | undefined {
  const draft = loadJson<Draft>(DRAFTS + route);
  if (typeof draft?.source !== "string") return undefined;
  const { name, language, source } = draft;
  const lesson = "This browser keeps it as you type. Download it to take it elsewhere.";
  return { kind: "draft", route, file: fileNamed(name), label: name, title: name, lesson, source, language };
}

/** The oldest first. */
export function allDrafts(): PlaygroundProgram[] {
  return keysFrom(DRAFTS)
    .sort()
    .flatMap((key) => draftAt(key.slice(DRAFTS.length)) ?? []);
}

export function saveDraft(route: string, { name, language, source }: Draft): PlaygroundProgram {
  store(DRAFTS + route, JSON.stringify({ name, language, source }));
  return draftAt(route)!;
}

/** A name that is taken gets a number. */
export function addDraft(draft: Draft): PlaygroundProgram {
  const taken = new Set(allDrafts().map(({ title }) => title));
  let { name } = draft;
  for (let number = 2; taken.has(name); number++) name = `${draft.name} ${number}`;
  const id = `${Date.now().toString(36)}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  return saveDraft(`draft=${id}`, { ...draft, name });
}

export function removeDraft(route: string): void {
  store(DRAFTS + route, null);
}

function editsKey({ route, course }: PlaygroundProgram): string {
  return EDITS + route + (course === undefined ? "" : `&course=${course}`);
}

function basisOf({ exercise }: PlaygroundProgram): Basis | undefined {
  return exercise && { start: exercise.start, check: `${exercise.counts}\n${exercise.solution}` };
}

function storedEdits(program: PlaygroundProgram): StoredEdits {
  const own = loadJson<StoredEdits>(editsKey(program));
  // An answer without a basis does not say which course it belongs to, so any may have it.
  const unclaimed = loadJson<StoredEdits>(EDITS + program.route);
  return own ?? (unclaimed?.basis === undefined ? unclaimed : undefined) ?? {};
}

/** If an exercise has changed since, its tick goes; and if its Start has, the answer is set aside. */
export function editsOf(program: PlaygroundProgram): Edits & { readonly isOutdated?: boolean } {
  const { basis, ...edits } = storedEdits(program);
  const now = basisOf(program);
  if (basis === undefined || now === undefined || (basis.start === now.start && basis.check === now.check))
    return edits;
  const { source, setAside } = edits;
  return basis.start === now.start
    ? { source, setAside, isOutdated: true }
    : { setAside: source ?? setAside, isOutdated: true };
}

export function saveEdits(program: PlaygroundProgram, change: Edits): void {
  const edits = { ...editsOf(program), isOutdated: undefined, ...change };
  const isEmpty = JSON.stringify(edits) === "{}";
  // An empty entry of a teacher's course keeps an unclaimed answer from coming back.
  if (isEmpty && program.course === undefined) store(editsKey(program), null);
  else store(editsKey(program), JSON.stringify({ ...edits, basis: isEmpty ? undefined : basisOf(program) }));
}

/** Gives a basis to an answer that has none, so that later changes of its exercise show. */
export function claimEdits(program: PlaygroundProgram): void {
  const { basis, ...edits } = storedEdits(program);
  if (program.exercise !== undefined && basis === undefined && Object.keys(edits).length > 0) saveEdits(program, {});
}

/** The text of `program` as the reader has left it. */
export function latestText(program: PlaygroundProgram): string {
  if (program.kind === "draft") return (draftAt(program.route) ?? program).source;
  return editsOf(program).source ?? program.source;
}

export function hasUnsavedWork(): boolean {
  return [DRAFTS, EDITS].some(hasUnsaved);
}
