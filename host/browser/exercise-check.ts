// When an answer to an exercise is right. The page judges a student's by this, and an export the teacher's own programs.

import { counted } from "./counted.js";

/** The time limit of one run. */
export const EXERCISE_SECONDS = 30;
/** What is kept of one image's output. A program that prints in an endless loop must not fill the memory. */
const MOST_LINES = 100_000;

/** What each image of one run has printed on its standard output. */
export class Transcript {
  private readonly lines: string[][];

  constructor(images: number) {
    this.lines = Array.from({ length: images }, () => []);
  }

  get isTooLong(): boolean {
    return this.lines.some(({ length }) => length > MOST_LINES);
  }

  readonly onOutput = (image: number, line: string, stream: string): void => {
    if (stream === "stdout" && this.lines[image].length <= MOST_LINES) this.lines[image].push(line);
  };

  /** The first way in which these lines are not the solution's; undefined if there is none. */
  differenceFrom(solution: Transcript): string | undefined {
    const quote = (line: string): string => `\n  ${line}`;
    for (const [image, wanted] of solution.lines.entries()) {
      const own = this.lines[image];
      const at = [...wanted, undefined].findIndex((line, k) => line?.trimEnd() !== own[k]?.trimEnd());
      if (at < 0) continue;
      const where = `On ${counted(this.lines.length, "image")}, image ${image}`;
      if (at === wanted.length) return `${where} printed a line too many:${quote(own[at])}`;
      if (at === own.length) return `${where} did not print:${quote(wanted[at])}`;
      return `${where} printed:${quote(own[at])}\nin the place of:${quote(wanted[at])}`;
    }
    return undefined;
  }
}
