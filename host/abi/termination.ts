// Ending a job early in such a way that every image can first flush its files.
//
// The image that ends the job sends a request to the others, which interrupts their next wait or sleep. Each image
// shows in a word of its memory whether it has files open for writing, and when it has cleaned up.

import { imageName } from "../../transport/memory/image-names.js";
import { Status } from "../../transport/shm/control.js";
import { hasCode } from "../base/call.js";
import { deserialize, serialize } from "../base/serialize.js";
import { poll, send } from "../p2p/notices.js";
import { NoticeTag } from "../rma/host.js";
import { self } from "../rma/image.js";
import { errorStop } from "../teams/endings.js";
import { world } from "../teams/world.js";
import type { Context } from "./context.js";
import { Published } from "./memory-map.js";
import { sleep } from "../wasm/wasi/sleep.js";

/** An image that computes does not hear, and is ended after this. */
const PATIENCE_MS = 2000;

const enum OpenFiles {
  None,
  Open,
  CleanedUp,
}

export class Termination {
  /** The module's function that writes out what its libraries have buffered, if it exports one. */
  flush: (() => void) | undefined;
  private files = OpenFiles.None;

  constructor(private readonly context: Context) {}

  /** Follows the image's files that are open for writing. */
  readonly setFilesOpen = (open: boolean): void => {
    if (this.files !== OpenFiles.CleanedUp) this.publish(open ? OpenFiles.Open : OpenFiles.None);
  };

  /** Comes before the job ends over an error. */
  flushAll(): void {
    const { flush } = this;
    if (flush === undefined) return;
    this.flush = undefined;
    this.cleanUp(null, flush);
    this.ask(
      world.images.filter((image) => this.filesOf(image) === OpenFiles.Open),
      null,
    );
  }

  /** Has every image call the function at index `cleanUp`, and ends the job. */
  exitAll(code: number, cleanUp: number): never {
    this.cleanUp(cleanUp);
    this.ask(world.images, cleanUp);
    return errorStop(code);
  }

  /** Runs `program`, unless a request interrupts it. */
  run(program: () => void): void {
    let request: ReturnType<typeof poll>;
    self.interrupt = () => {
      request = poll(NoticeTag.Exit);
      if (request !== undefined) throw request;
    };
    try {
      program();
    } catch (error) {
      if (request === undefined) throw error;
      this.cleanUp(deserialize(request.bytes) as number | null, this.flush);
      // To stop would make errors of the waits of images that have yet to hear.
      sleep(2 * PATIENCE_MS);
    }
  }

  private cleanUp(index: number | null, flush?: () => void): void {
    self.interrupt = null;
    if (index !== null) this.context.callback(index, 0, "the clean-up")();
    else if (this.files === OpenFiles.Open) {
      try {
        flush?.();
      } catch {
        // The error that ends the job may have damaged the program's data, and is the one to report.
        warnOfLoss(self.image, "could not flush its files");
      }
    }
    this.publish(OpenFiles.CleanedUp);
  }

  /** A request holds the table index of the function to clean up with, or null if the image is only to flush. */
  private ask(images: readonly number[], cleanUp: number | null): void {
    const isBusy = (image: number): boolean => this.filesOf(image) !== OpenFiles.CleanedUp;
    let busy = images.filter(isBusy);
    for (const image of busy) send(image, NoticeTag.Exit, serialize(cleanUp));
    for (const end = performance.now() + PATIENCE_MS; busy.length > 0 && performance.now() < end;) {
      sleep(1);
      busy = busy.filter(isBusy);
    }
    for (const image of busy) {
      if (this.filesOf(image) === OpenFiles.Open)
        warnOfLoss(image, "was still computing, and could not flush its files");
    }
  }

  private publish(files: OpenFiles): void {
    this.context.pointers.publish(Published.Files, (this.files = files));
  }

  /** An image that has ended has nothing left to do. */
  private filesOf(image: number): OpenFiles {
    try {
      if (self.control.statusOf(image) === Status.Running) return this.context.pointers.readOf(image, Published.Files);
    } catch (error) {
      if (!hasCode(error, "FAILED_IMAGE")) throw error;
    }
    return OpenFiles.CleanedUp;
  }
}

function warnOfLoss(image: number, cause: string): void {
  const text = `warning: ${imageName(image)} ${cause}, so the last data that it wrote to them may be lost\n`;
  self.host.write("stderr", new TextEncoder().encode(text));
}
