import { createWriteStream, openSync, type WriteStream } from "node:fs";
import { finished } from "node:stream/promises";
import type { Report } from "../job/messages.js";
import { invalid } from "../job/options.js";
import { ChromeTrace } from "../tools/trace/chrome.js";
import { Totals } from "../tools/trace/totals.js";

/** What `--trace` and `--stats` do with the images' reports. The file is written as they come, off this thread. */
export class Tracing {
  private readonly totals: Totals;
  private readonly trace: ChromeTrace;
  private readonly file: WriteStream | undefined;

  /** `option` is how its user names the one that gave `path`. */
  constructor(
    images: number,
    program: string,
    private readonly path: string | undefined,
    private readonly stats: boolean,
    option: string,
  ) {
    this.totals = new Totals(images);
    this.trace = new ChromeTrace(images, program);
    try {
      if (path !== undefined) this.file = createWriteStream(path, { fd: openSync(path, "w") });
    } catch (error) {
      throw invalid(`cannot write the file of ${option}: ${(error as Error).message}`);
    }
    // `finish` reports an error.
    this.file?.on("error", () => undefined).write(this.trace.begin());
  }

  take(image: number, report: Report): void {
    if (report.kind !== "trace") return;
    this.totals.add(image, report.batch);
    if (this.file?.writable) this.file.write(this.trace.add(image, report.batch));
  }

  /** Completes the file, and returns what there is to tell the user. A job of one process has no `transport`. */
  async finish(transport: string | undefined): Promise<string[]> {
    const notes: string[] = [];
    if (this.file !== undefined) {
      await finished(this.file.end(this.trace.end())).catch((error: Error) =>
        notes.push(`coarray: the trace in ${this.path} is incomplete: ${error.message}`),
      );
    }
    const { dropped } = this.trace;
    if (dropped > 0) notes.push(`coarray: ${dropped} events were dropped from ${this.path}, to bound its size`);
    if (this.stats) notes.push(this.totals.table());
    if (this.stats && transport !== undefined) notes.push(`transport: ${transport}`);
    return notes;
  }
}
