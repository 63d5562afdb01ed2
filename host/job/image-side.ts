import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import { begin } from "../base/call.js";
import { serialize } from "../base/serialize.js";
import type { Ending, ImageHost } from "../rma/host.js";
import { beforeExit } from "../rma/image.js";
import { createObserver, type ImageReport } from "../tools/observers.js";
import type { Exit, FromImage, ImageStart, Stream } from "./messages.js";
import { MAX_DEPTH } from "./options.js";
import { OutputWriter } from "./output.js";
import { describeThrown, type Describer } from "./thrown.js";

/** What a worker's platform supplies. */
export interface WorkerPlatform extends Describer, Pick<ImageHost, "connect" | "calls" | "named" | "files" | "fetch"> {
  /** Posts to the progress thread. It must arrive even though this thread then blocks. */
  post(message: FromImage): void;
}

/** An image's side of the job, in a worker. */
export class ImageSide implements ImageHost {
  readonly processMemory: ProcessMemory;
  readonly image: number;
  readonly spin: number;
  readonly connect: ImageHost["connect"];
  readonly calls: ImageHost["calls"];
  readonly files: ImageHost["files"];
  readonly named: ImageHost["named"];
  readonly observe: ImageHost["observe"];
  readonly output: OutputWriter;
  /** Set by whoever runs the program. */
  exports: { readonly default?: unknown } | undefined;
  private readonly wantsResult: boolean;

  constructor(
    { spec: { observe, results }, processMemory, image, spin, output }: ImageStart,
    readonly platform: WorkerPlatform,
  ) {
    const { starts, process } = (this.processMemory = processMemory);
    this.image = image;
    this.spin = spin;
    this.connect = platform.connect;
    this.calls = platform.calls;
    this.files = platform.files;
    this.named = platform.named;
    this.observe =
      observe?.trace || observe?.check
        ? () => createObserver(observe, platform.clean, (report) => this.report(report))
        : undefined;
    this.output = new OutputWriter(output, image - starts[process], starts.length > 2, (write) =>
      platform.post({ ...write, image }),
    );
    this.wantsResult = results;
    // The runtime's own frames must not crowd out the program's.
    Error.stackTraceLimit = 30;
  }

  fetch(source: string | URL): ReturnType<ImageHost["fetch"]> {
    return this.platform.fetch(source);
  }

  write(stream: Stream, bytes: Uint8Array): void {
    this.output.write(stream, bytes);
  }

  report(report: ImageReport): void {
    const { post, clean } = this.platform;
    if (report.kind === "check" && this.processMemory.starts.length > 2)
      post({ ...report, events: serialize(report.events) });
    else post("stack" in report ? { ...report, stack: clean(report.stack) } : report);
  }

  end(ending: Ending): never {
    return this.exit(ending.kind === "stop" && this.wantsResult ? this.withResult(ending) : ending);
  }

  translateStacks(translate: (stack: string) => string): void {
    const { clean } = this.platform;
    this.platform.clean = (stack) => translate(clean(stack));
  }

  /** Ends the job over an error that the program did not catch. */
  threw(error: unknown): never {
    return this.exit({ kind: "threw", thrown: describeThrown(error, this.platform) });
  }

  private withResult(ending: Ending): Exit {
    let value;
    try {
      value = this.exports?.default;
    } catch {
      // The image stopped before its `export default`.
    }
    try {
      begin("export default");
      return value === undefined ? ending : { ...ending, result: serialize(value, MAX_DEPTH) };
    } catch (error) {
      const cause = describeThrown(error, this.platform);
      return { kind: "threw", thrown: { text: "the default export is not plain data", stack: "", cause } };
    }
  }

  /** Throwing would run the program's `finally` blocks, so the thread sleeps until the progress thread ends it. */
  private exit(exit: Exit): never {
    beforeExit();
    this.platform.post({ kind: "exit", exit });
    for (const never = new Int32Array(new SharedArrayBuffer(4)); ;) Atomics.wait(never, 0, 0);
  }
}
