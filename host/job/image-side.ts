import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import { begin } from "../base/call.js";
import { setHeapSetting } from "../base/heap-setting.js";
import { serialize } from "../base/serialize.js";
import type { Ending, ImageHost } from "../rma/host.js";
import { beforeExit } from "../rma/image.js";
import { Board } from "../serve/board.js";
import { ImageCaller, type CallerHooks } from "../serve/image-caller.js";
import { OrderReader, type OrderPort } from "../serve/order-reader.js";
import { MAX_DEPTH } from "../serve/parcels.js";
import { createObserver, type ImageReport } from "../tools/observers.js";
import type { MessageQueue } from "./message-queue.js";
import type { Exit, FromImage, ImageStart, Stream } from "./messages.js";
import { OutputWriter } from "./output.js";
import { describeThrown, type Describer } from "./thrown.js";

/** A worker's connection to its progress thread. */
export interface WorkerPort extends OrderPort, Pick<CallerHooks, "isListenedTo"> {
  readonly messages: MessageQueue;
  post(message: FromImage): void;
}

/** What a worker's platform supplies. */
export type WorkerPlatform = WorkerPort &
  Describer &
  Pick<ImageHost, "connect" | "calls" | "named" | "files" | "fetch" | "loop" | "yielder">;

/** An image's side of the job, in a worker. */
export class ImageSide implements ImageHost {
  readonly processMemory: ProcessMemory;
  readonly image: number;
  readonly spin: number;
  readonly yielder: ImageHost["yielder"];
  readonly connect: ImageHost["connect"];
  readonly calls: ImageHost["calls"];
  readonly files: ImageHost["files"];
  readonly loop: ImageHost["loop"];
  readonly caller: ImageCaller | undefined;
  readonly named: ImageHost["named"];
  readonly observe: ImageHost["observe"];
  readonly output: OutputWriter;
  /** Set by whoever runs the program. */
  exports: { readonly default?: unknown } | undefined;
  private readonly wantsResult: boolean;

  constructor(
    { spec: { observe, results, heapSetting }, processMemory, image, spin, output, board, spool }: ImageStart,
    readonly platform: WorkerPlatform,
  ) {
    const { starts, process } = (this.processMemory = processMemory);
    setHeapSetting(heapSetting);
    this.image = image;
    this.spin = spin;
    this.yielder = platform.yielder;
    this.connect = platform.connect;
    this.calls = platform.calls;
    this.files = platform.files;
    this.loop = platform.loop;
    if (board !== undefined) {
      const futex = board.doorbell === undefined ? undefined : this.calls;
      const caller = (this.caller = new ImageCaller(
        new OrderReader(new Board(board, futex), image, platform, this.yielder),
        {
          reject: (error) => platform.post({ kind: "rejected", thrown: describeThrown(error, platform) }),
          isListenedTo: platform.isListenedTo,
        },
      ));
      platform.messages.onMessage = () => caller.checkSignal();
    }
    this.named = platform.named;
    this.observe =
      observe?.trace || observe?.check
        ? () => createObserver(observe, spool, platform.clean, (report) => this.report(report))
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
    if (ending.kind === "errorStop") return this.exit({ ...ending, stack: this.platform.clean(new Error().stack!) });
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
