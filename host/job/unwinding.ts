import { isMismatch, isSecondary, type Thrown } from "../base/thrown.js";
import { errorProblem, type FileNamer, type Problem } from "./reports.js";
import type { Timers } from "./timers.js";

/** How long an error is remembered after its disposal has failed: time for the others to report their mismatch. */
const UNWOUND_MS = 1000;

/** The errors that images are unwinding from. The `using` that frees on the way can cause a deadlock or a mismatch. */
export class UnwindingErrors {
  /** By image, the oldest first. */
  private readonly errors: Thrown[][];

  constructor(
    images: number,
    private readonly timers: Timers,
    private readonly nameFile: FileNamer,
  ) {
    this.errors = Array.from({ length: images }, () => []);
  }

  begin(image: number, thrown: Thrown): void {
    this.errors[image].push(thrown);
  }

  end(image: number, disposalFailed: boolean): void {
    if (disposalFailed) this.timers.after(UNWOUND_MS, () => this.errors[image].shift());
    else this.errors[image].pop();
  }

  /** The report of the error that most likely caused the others. */
  likelyCause(): Problem | undefined {
    const all = this.errors.flatMap((errors, image) => errors.map((thrown) => ({ image, thrown })));
    const first = all.find(({ thrown }) => !isSecondary(thrown)) ?? all.find(({ thrown }) => !isMismatch(thrown));
    return first && errorProblem(first.image, first.thrown, this.nameFile);
  }
}
