import { workerData } from "node:worker_threads";
import { compileKernels } from "../../transport/memory/kernels.js";
import { Placement } from "../../transport/memory/placement.js";
import { createProcessMemory, type ProcessMemory } from "../../transport/shm/process-memory.js";
import { CoarrayError } from "../base/errors.js";
import { HEAP_VARIABLE, setHeapSetting, withHeapSetting } from "../base/heap-setting.js";
import { checkDrained } from "../teams/endings.js";
import { imageStarted, startImage } from "../teams/world.js";
import { invalid, parseSize } from "../job/options.js";
import { deadlockProblem, errorStopProblem, exitCodeOf, warnOnce } from "../job/reports.js";
import { roomyHeap } from "./default-heap.js";
import { loop } from "./event-loop.js";
import { files, fetchFile } from "./files.js";
import { nameFile, withoutRuntime } from "./stacks.js";

/** Makes the calling thread the only image of a job that nobody coordinates. */
export function startAlone(): void {
  if (imageStarted()) return;
  // Each image would quietly run as a job of its own.
  if (workerData?.processMemory?.kernels instanceof WebAssembly.Module) {
    throw invalid(`init: ${import.meta.url} is not the copy of coarray that runs the job; import "coarray" by name`);
  }
  // `stop()` exits at once, and Node would drop what a full pipe has not taken yet.
  for (const stream of [process.stdout, process.stderr]) {
    (stream as { _handle?: { setBlocking?(blocking: boolean): void } })._handle?.setBlocking?.(true);
  }
  const warn = warnOnce(nameFile, (text) => process.stderr.write(`${text}\n`));
  startImage({
    processMemory: reserve(),
    image: 0,
    spin: 0,
    loop,
    files,
    fetch: fetchFile,
    write: (stream, bytes) => void process[stream].write(bytes),
    report: (report) => report.kind === "warning" && warn(0, { ...report, stack: withoutRuntime(report.stack) }),
    end(ending) {
      if (ending.kind === "fail") return leave(1, "image 0 failed: it called failImage()");
      if (ending.kind !== "errorStop") return leave(0);
      return leave(exitCodeOf(ending.code), errorStopProblem(0, ending.message)?.text);
    },
    deadlocked: (what, stack) =>
      leave(
        1,
        deadlockProblem([{ image: 0, activity: 0, busy: loop.busy, what, stack: withoutRuntime(stack) }], {}, nameFile)
          .text,
      ),
  });
  process.once("exit", (code) => code === 0 && checkDrained());
}

function reserve(): ProcessMemory {
  const heap = parseSize(HEAP_VARIABLE, process.env[HEAP_VARIABLE] ?? roomyHeap(1));
  setHeapSetting(HEAP_VARIABLE);
  try {
    return createProcessMemory(Placement.even(1, 1), 0, heap, compileKernels());
  } catch (error) {
    throw error instanceof RangeError
      ? new CoarrayError("OUT_OF_MEMORY", withHeapSetting(error.message, HEAP_VARIABLE))
      : error;
  }
}

function leave(code: number, message?: string): never {
  if (message !== undefined) process.stderr.write(`${message}\n`);
  return process.exit(code);
}
