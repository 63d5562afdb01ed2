import type { TraceBatch } from "./events.js";

/** The times are in milliseconds. */
const NOTHING = { elapsed: 0, communicating: 0, waiting: 0, operations: 0, written: 0, read: 0 };

/** The sums of a job's trace, by image. */
export class Totals {
  private readonly images: (typeof NOTHING)[];

  constructor(images: number) {
    this.images = Array.from({ length: images }, () => ({ ...NOTHING }));
  }

  add(image: number, batch: TraceBatch): void {
    const totals = this.images[image];
    totals.elapsed += batch.end - batch.start;
    totals.communicating += batch.communicating;
    totals.waiting += batch.waiting;
    for (const { operations, written, read } of batch.traffic) {
      totals.operations += operations;
      totals.written += written;
      totals.read += read;
    }
  }

  table(): string {
    const rows = [["image", "elapsed", "communication", "waiting", "operations", "bytes put", "bytes got"]];
    this.images.forEach(({ elapsed, communicating, waiting, operations, written, read }, image) => {
      const share = (time: number): string =>
        `${time.toFixed(1)} ms ${`${Math.round((100 * time) / (elapsed || 1))}%`.padStart(4)}`;
      const times = [`${elapsed.toFixed(1)} ms`, share(communicating), share(waiting)];
      rows.push([image, ...times, operations, written, read].map(String));
    });
    const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
    return rows.map((row) => row.map((cell, column) => cell.padStart(widths[column])).join("   ")).join("\n");
  }
}
