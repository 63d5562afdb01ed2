/** Which process runs which images. Each process has a block of consecutive images. */
export class Placement {
  readonly images: number;
  readonly processes: number;
  private readonly owners: Int32Array;

  /** Process p runs images `starts[p]` up to `starts[p + 1]`. */
  constructor(readonly starts: readonly number[]) {
    this.processes = starts.length - 1;
    this.images = starts[this.processes];
    this.owners = new Int32Array(this.images);
    for (let process = 0; process < this.processes; process++) {
      this.owners.fill(process, starts[process], starts[process + 1]);
    }
  }

  /** Blocks as even as they can be; the first processes get the extras. */
  static even(images: number, processes: number): Placement {
    return new Placement(Array.from({ length: processes + 1 }, (_, p) => blockStart(images, processes, p)));
  }

  processOf(image: number): number {
    return this.owners[image];
  }

  imagesOf(process: number): number[] {
    const first = this.starts[process];
    return Array.from({ length: this.starts[process + 1] - first }, (_, k) => first + k);
  }
}

export function blockStart(items: number, parts: number, index: number): number {
  return index * Math.floor(items / parts) + Math.min(index, items % parts);
}
