// The text of the job's own reports.

import { FROM_ZERO, imageName } from "../../transport/memory/image-names.js";
import { framesOf, type Frame } from "../base/frames.js";
import { nameImages } from "../base/phrases.js";
import type { Thrown } from "../base/thrown.js";
import type { Wait } from "./messages.js";

/** Turns a frame's URL into what the user calls that file. */
export type FileNamer = (url: string) => string;

/** Why a job ended early. */
export interface Problem {
  readonly kind: "error" | "errorStop" | "deadlock" | "failure" | "abort" | "race";
  readonly text: string;
  /** The image that it is most about. */
  readonly image: number;
  /** Where images threw or wait, for an editor to mark. */
  readonly places?: readonly { readonly images: readonly number[]; readonly what: string; readonly frame: Frame }[];
}

export interface Outcome {
  readonly exitCode: number;
  /** By image: its default export, serialized. */
  readonly results: readonly (Uint8Array | undefined)[];
  /** The job's last report, which is printed after all its output. */
  readonly problem?: Problem;
  /** Present if part of the problem's text has been printed already: the rest, which is printed in its place. */
  readonly unsaid?: string;
  /** Whether the race checker has found a fault. */
  readonly raced?: boolean;
}

const MOST_FRAMES = 10;

/** One report of both. The first, if there is one, gives its kind. */
export function inSequence(first: Problem | undefined, next: Problem): Problem {
  if (first === undefined) return next;
  return { ...first, text: `${first.text}\n${next.text}`, places: [...(first.places ?? []), ...(next.places ?? [])] };
}

/** Returns what calls `say` once for each text and line of the program. */
export function warnOnce(nameFile: FileNamer, say: (text: string, image: number) => unknown) {
  const seen = new Set<string>();
  return (image: number, { text, stack }: { text: string; stack: string }): void => {
    const [frame] = framesOf(stack);
    const key = `${text}\n${locate(frame, String)}`;
    if (seen.has(key)) return;
    seen.add(key);
    say(`warning: ${text}${frame ? `\n    at ${locate(frame, nameFile)}:${frame.column}` : ""}`, image);
  };
}

/** A process's exit status has eight bits, and an error must not wrap round to success. */
export function exitCodeOf(code: number): number {
  return code === 0 ? 0 : code & 255 || 1;
}

export function errorStopProblem(image: number, message?: string, naming = FROM_ZERO): Problem | undefined {
  const text = `${imageName(image, naming)}: ${naming.noun === "rank" ? "" : "error stop: "}${message}`;
  return message === undefined ? undefined : { kind: "errorStop", image, text };
}

export function errorProblem(image: number, thrown: Thrown, nameFile: FileNamer, naming = FROM_ZERO): Problem {
  const name = imageName(image, naming);
  const prefix = thrown.text.startsWith(`${name}:`) ? "" : `${name}: `;
  const lines: string[] = [];
  for (let link: Thrown | undefined = thrown; link !== undefined; link = link.cause) {
    lines.push((link === thrown ? prefix : "  caused by ") + link.text);
    for (const frame of framesOf(link.stack).slice(0, MOST_FRAMES)) {
      const place = frame.line === 0 ? "" : `${nameFile(frame.file)}:${frame.line}:${frame.column}`;
      lines.push(`    at ${frame.name && place ? `${frame.name} (${place})` : frame.name || place || frame.file}`);
    }
  }
  return { kind: "error", image, text: lines.join("\n"), places: placeOf([image], thrown.text, thrown.stack) };
}

/** The program's innermost frame, if the stack has one. */
export function placeOf(images: readonly number[], what: string, stack: string): NonNullable<Problem["places"]> {
  const [frame] = framesOf(stack);
  return frame === undefined ? [] : [{ images, what, frame }];
}

export function deadlockProblem(
  waits: readonly Wait[],
  others: OtherImages,
  nameFile: FileNamer,
  naming = FROM_ZERO,
): Problem {
  const who =
    waits.length === 1 ? `the only running ${naming.noun} is` : `all ${waits.length} running ${naming.noun}s are`;
  const text = `deadlock: ${who} waiting (DEADLOCK)\n${tabulate(waits, others, nameFile, naming)}${holdUp(waits)}`;
  const places = group(waits).flatMap(({ images, what, frame }) => (frame ? [{ images, what, frame }] : []));
  return { kind: "deadlock", image: waits[0].image, text, places };
}

function holdUp(waits: readonly Wait[]): string {
  const busy = waits.filter((wait) => wait.busy).map(({ image }) => image);
  if (busy.length === 0) return "";
  return `\nA blocking call holds up pending I/O or timers on ${nameImages(busy)}: await those first, or use receiveAsync.`;
}

/** The images that do not wait, by what they do. */
export type OtherImages = Partial<Record<"running" | "stopped" | "failed", readonly number[]>>;

/** A row for each group of images that wait for the same thing at the same line. */
export function tabulate(waits: readonly Wait[], others: OtherImages, nameFile: FileNamer, naming = FROM_ZERO): string {
  const name = (images: readonly number[]): string => nameImages(images, naming);
  const rows = group(waits).map(({ images, what, frame }) => [name(images), what, locate(frame, nameFile)]);
  for (const [state, images] of Object.entries(others)) {
    if (images.length > 0) rows.push([name(images), state, ""]);
  }
  const [who, what] = [0, 1].map((column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) => `  ${row[0].padEnd(who)}  ${row[1].padEnd(what)}    ${row[2]}`.trimEnd()).join("\n");
}

export function locate(frame: Frame | undefined, nameFile: FileNamer): string {
  if (frame === undefined) return "";
  return frame.line === 0 ? frame.name : `${nameFile(frame.file)}:${frame.line}`;
}

function group(waits: readonly Wait[]): { images: number[]; what: string; frame?: Frame }[] {
  const groups = new Map<string, { images: number[]; what: string; frame?: Frame }>();
  for (const { image, what, stack } of waits) {
    const frame: Frame | undefined = framesOf(stack)[0];
    const key = `${what}\n${locate(frame, String)}`;
    if (!groups.has(key)) groups.set(key, { images: [], what, frame });
    groups.get(key)!.images.push(image);
  }
  return [...groups.values()];
}
