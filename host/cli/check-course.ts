// Runs a teacher's exercises before they are exported: each Solution must pass its own check, and no Start may.

import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { init, parse } from "es-module-lexer";
import { transformSync } from "esbuild";
import { counted } from "../browser/counted.js";
import { EXERCISE_SECONDS, Transcript } from "../browser/exercise-check.js";
import { stripTypes } from "../browser/strip-types.js";
import { placeAt } from "../job/places.js";
import { launchInNode } from "../node/launch.js";
import type { ExerciseFile } from "./exercises.js";

/** Node's globals, as a page has them. */
const PAGE_GLOBALS = {
  Buffer: "undefined",
  global: "undefined",
  setImmediate: "undefined",
  process: `new Proxy(globalThis.process, { set: (real, key, value) => Reflect.set(real, key, value),
    get: (real, key) => (/^(argv|env|exit|exitCode|stdout|stderr)$/.test(String(key)) ? real[key] : undefined) })`,
};

/** Why a program fails its check. The message begins with the place in the exercise's file. */
class Failure extends Error {}
/** Node imports no URL, so only a page can run such a program. */
class NeedsPage extends Error {}

/** Rejects with the mistakes of all the files. `say` hears of each that has none. */
export async function checkCourse(files: readonly ExerciseFile[], heap: number, say: (text: string) => void) {
  const mistakes = files.flatMap(({ flaws }) => flaws);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "coarray-")));
  await init();
  try {
    for (const file of mistakes.length === 0 ? files : []) {
      try {
        await checkExercise(file, folder, heap);
        say(`Checked ${file.path}`);
      } catch (error) {
        if (error instanceof NeedsPage) say(`Not checked, since only a page can import a URL: ${file.path}`);
        else if (error instanceof Failure) mistakes.push(error.message);
        else throw error;
      }
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  if (mistakes.length > 0) throw new Error(`nothing was exported:\n${mistakes.join("\n")}`);
}

async function checkExercise(file: ExerciseFile, folder: string, heap: number): Promise<void> {
  const [start, solution] = (["start", "solution"] as const).map(
    (part) => new ExerciseProgram(file, part, folder, heap),
  );
  const wanted = new Map<number, Transcript>();
  for (const images of file.exercise.counts) {
    // A page runs the answer with the race checker, and the solution without.
    const answer = await solution.run(images, true);
    wanted.set(images, await solution.run(images, false));
    const difference = answer.differenceFrom(wanted.get(images)!);
    if (difference !== undefined) throw solution.failure(`does not print the same on every run. ${difference}`);
  }
  for (const [images, transcript] of wanted) {
    const answer = await start
      .run(images, true)
      .catch((error) => (error instanceof Failure ? null : Promise.reject(error)));
    if (answer === null || answer.differenceFrom(transcript) !== undefined) return;
  }
  throw start.failure("passes the check as it is, so a student has nothing to do");
}

/** The Start or the Solution of an exercise, as a module in which each line has its number in the Markdown. */
class ExerciseProgram {
  private path: string | undefined;

  constructor(
    private readonly file: ExerciseFile,
    private readonly part: "start" | "solution",
    private readonly folder: string,
    private readonly heap: number,
  ) {}

  async run(images: number, check: boolean): Promise<Transcript> {
    const transcript = new Transcript(images);
    const signal = AbortSignal.timeout(1000 * EXERCISE_SECONDS);
    const options = { images, check, heap: this.heap, signal, onOutput: transcript.onOutput };
    const { exitCode, error } = await (await launchInNode((this.path ??= this.write()), options)).done;
    const on = `on ${counted(images, "image")}`;
    if (exitCode === 0 && transcript.isTooLong) throw this.failure(`prints too many lines to compare ${on}`);
    if (exitCode === 0) return transcript;
    if (signal.aborted) throw this.failure(`does not end within ${EXERCISE_SECONDS} seconds ${on}`);
    let first: number | undefined;
    const report = error?.replace(/[^\s(]*\bprogram\.mjs:(\d+)(:\d+)?/g, (_, line) => {
      first ??= Number(line);
      return `${this.file.path}:${line}`;
    });
    throw this.failure(`fails ${on}:\n${report ?? `its exit code is ${exitCode}`}`, first);
  }

  failure(text: string, line = this.file.lines[this.part]): Failure {
    const name = this.part === "start" ? "Start" : "Solution";
    return new Failure(`${this.file.path}:${line}: the ${name} ${text.replaceAll("\n", "\n  ")}`);
  }

  /** The types are stripped as a page does it, and only what a page can import is allowed. */
  private write(): string {
    const source = "\n".repeat(this.file.lines[this.part] - 1) + this.file.exercise[this.part];
    let code: string;
    try {
      ({ code } = stripTypes(source));
    } catch (error) {
      const { message, pos = 0 } = error as Error & { pos?: number };
      throw this.failure(`does not parse: ${message.replace(/ \(\d+:\d+\)$/, "")}`, placeAt(source, pos).line);
    }
    for (const { specifier, start } of parse(code)[0]) {
      if (typeof specifier !== "string" || specifier === "coarray") continue;
      if (/^https?:/.test(specifier)) throw new NeedsPage();
      throw this.failure(`imports "${specifier}", which a student's page does not have`, placeAt(code, start).line);
    }
    const path = join(mkdtempSync(join(this.folder, this.part)), "program.mjs");
    writeFileSync(path, withPageGlobals(code));
    return path;
  }
}

/** Hides what only Node has, so that a program which needs it fails here as it would for a student. Lines stay. */
function withPageGlobals(code: string): string {
  return Object.entries(PAGE_GLOBALS).reduce((text, [name, value]) => {
    if (!code.includes(name)) return text;
    try {
      transformSync(`let ${name};${code}`);
      return `const ${name} = ${value.replaceAll("\n", "")};${text}`;
    } catch {
      return text; // The program declares that name itself.
    }
  }, code);
}
