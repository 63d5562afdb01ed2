import type { CoreReport } from "../rma/host.js";
import type { Observation, Observer } from "../rma/observer.js";
import type { CheckReport } from "./check/events.js";
import { MpiRecorder } from "./check/mpi-recorder.js";
import type { TraceReport } from "./trace/events.js";
import { SpoolWriter } from "./trace/spool.js";
import { messageCalls } from "./trace/messages.js";
import { Tracer } from "./trace/tracer.js";

export type ImageReport = CoreReport | TraceReport | CheckReport;

/**
 * The observer of an image that is traced, checked or both. A traced one has a `spool`. `clean` takes the runtime's
 * frames out of a stack.
 */
export function createObserver(
  { check, pace }: Observation,
  spool: SharedArrayBuffer | undefined,
  clean: (stack: string) => string,
  report: (report: ImageReport) => void,
): Observer {
  const tracer = spool && new Tracer(report, new SpoolWriter(spool), pace);
  if (!check) return Object.assign(tracer!, messageCalls([tracer!]));
  const recorder = new MpiRecorder(report, clean);
  if (tracer === undefined) return Object.assign(recorder, messageCalls([recorder]));
  // The two hear different things, apart from messages and `flush`.
  const flush = recorder.flush.bind(recorder);
  return Object.assign(recorder, messageCalls([recorder, tracer]), {
    transfer: tracer.transfer.bind(tracer),
    wait: tracer.wait.bind(tracer),
    flush(ending: boolean): void {
      flush();
      tracer.flush(ending);
    },
  });
}
