import { closeSync, openSync, writeFileSync } from "node:fs";
import type { ImageReport } from "../rma/host.js";
import { ChromeTrace } from "../tools/trace/chrome.js";
import { Totals } from "../tools/trace/totals.js";
import { UsageError } from "./command.js";

/** What `--trace` and `--stats` do with the images' reports. The file is written as they come. */
export class Tracing {
  private readonly totals: Totals;
  private readonly trace: ChromeTrace;
  private file: number | null = null;
  private readonly notes: string[] = [];

  constructor(
    images: number,
    program: string,
    private readonly path: string | undefined,
    private readonly stats: boolean,
  ) {
    this.totals = new Totals(images);
    this.trace = new ChromeTrace(images, program);
    try {
      if (path !== undefined) this.file = openSync(path, "w");
    } catch (error) {
      throw new UsageError(`cannot write the file of --trace: ${(error as Error).message}`);
    }
    this.write(() => this.trace.begin());
  }

  take(image: number, report: ImageReport): void {
    if (report.kind !== "trace") return;
    this.totals.add(image, report.batch);
    this.write(() => this.trace.add(image, report.batch));
  }

  /** Completes the file, and returns what there is to tell the user. */
  finish(): string[] {
    this.write(() => this.trace.end());
    if (this.file !== null) closeSync(this.file);
    const { dropped } = this.trace;
    if (dropped > 0) this.notes.push(`coarray: ${dropped} events were dropped from ${this.path}, to bound its size`);
    return this.stats ? [...this.notes, this.totals.table()] : this.notes;
  }

  private write(text: () => string): void {
    try {
      if (this.file !== null) writeFileSync(this.file, text());
    } catch (error) {
      this.file = null;
      this.notes.push(`coarray: the trace in ${this.path} is incomplete: ${(error as Error).message}`);
    }
  }
}
