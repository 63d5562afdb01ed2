import type { Ending, ImageHost, ImageReport } from "../rma/host.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import { serialize } from "../base/serialize.js";
import { self } from "../rma/image.js";
import { imageStarted } from "../teams/world.js";
import type { Exit, FromImage, ImageStart } from "./messages.js";
import { createObserver } from "../tools/observers.js";
import { OutputWriter } from "./output.js";
import { describeThrown, type Describer } from "./thrown.js";

/** What a worker's platform supplies. */
export interface WorkerPlatform extends Describer {
  /** Posts to the agent. It must arrive even though the thread then blocks. */
  post(message: FromImage): void;
  readonly connect?: ImageHost["connect"];
}

/** An image's side of the job, in a worker. */
export class ImageSide implements ImageHost {
  readonly share: ProcessMemory;
  readonly image: number;
  readonly spin: number;
  readonly connect: ImageHost["connect"];
  readonly observe: ImageHost["observe"];
  readonly output: OutputWriter;
  /** Set by whoever runs the program: gives its default export, or undefined while there is none. */
  result: () => unknown = () => undefined;

  constructor(
    private readonly start: ImageStart,
    private readonly platform: WorkerPlatform,
  ) {
    this.share = start.share;
    this.image = start.image;
    this.spin = start.spin;
    this.connect = platform.connect;
    const { observe } = start.spec;
    this.observe = observe?.trace || observe?.check ? () => createObserver(observe, platform.clean) : undefined;
    this.output = new OutputWriter(start.output, start.share.starts.length > 2, (message) => platform.post(message));
  }

  report(report: ImageReport): void {
    if (report.kind === "waiting") report = { ...report, stack: this.platform.clean(report.stack) };
    this.platform.post({ kind: "report", report });
  }

  end(ending: Ending): never {
    return this.exit(ending.kind === "stop" && this.start.spec.results ? this.withResult(ending) : ending);
  }

  /** Ends the job over an error that the program did not catch. */
  threw(error: unknown): never {
    return this.exit({ kind: "threw", thrown: describeThrown(error, this.platform) });
  }

  private withResult(ending: Ending): Exit {
    try {
      const value = this.result();
      return value === undefined ? ending : { ...ending, result: serialize(value) };
    } catch (error) {
      const cause = describeThrown(error, this.platform);
      return { kind: "threw", thrown: { text: "the default export is not plain data", stack: "", cause } };
    }
  }

  /** Nothing that unwinds the stack would skip `finally` blocks, so the thread sleeps until the agent ends it. */
  private exit(exit: Exit): never {
    if (imageStarted()) self.observer?.flush(true);
    this.platform.post({ kind: "exit", exit });
    for (const never = new Int32Array(new SharedArrayBuffer(4)); ;) Atomics.wait(never, 0, 0);
  }
}
