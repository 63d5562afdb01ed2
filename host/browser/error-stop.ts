// Fortran prints the text of an error stop itself, on the image that stops, and so the job makes no report of it.
// A page needs one, to mark the line, and a tab that does not run that image would never see the text.

import type { Coordinator } from "../job/coordinator.js";
import { linePrinter } from "../job/lines.js";
import { locate, placeOf, type FileNamer, type Problem } from "../job/reports.js";

export class ErrorStopWatch {
  private readonly texts = new Map<number, string>();
  /** Takes the images' output. */
  readonly print = linePrinter(
    (image, line, stream) => stream === "stderr" && line.startsWith("ERROR STOP") && this.texts.set(image, line.trim()),
    () => undefined,
  ).print;

  /** The job's `problem`, with the text and the place of the error stop that has ended it, if one has. */
  complete(problem: Problem | undefined, { errorStop }: Coordinator, nameFile: FileNamer): Problem | undefined {
    if (errorStop === undefined) return problem;
    const { image, stack } = errorStop;
    // Only Fortran says this, and it counts images from 1.
    const said = this.texts.get(image);
    const [head, ...rest] =
      problem?.kind === "errorStop" ? [problem.text] : [said && `image ${image + 1}: ${said}`, problem?.text];
    if (head === undefined) return problem;
    const places = placeOf([image], said ?? "error stop", stack);
    const at = places.map(({ frame }) => `    at ${locate(frame, nameFile)}`);
    const text = [head, ...at, ...rest].filter(Boolean).join("\n");
    return { kind: "errorStop", image, text, places: [...places, ...(problem?.places ?? [])] };
  }
}
