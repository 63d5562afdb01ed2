import type { CoreReport } from "../rma/host.js";
import type { CheckReport } from "./check/events.js";
import type { TraceReport } from "./trace/events.js";
import { Recorder } from "./check/recorder.js";
import type { Observation, Observer } from "../rma/observer.js";
import { Tracer } from "./trace/tracer.js";

export type ImageReport = CoreReport | TraceReport | CheckReport;

/** The observer of an image that is traced, checked or both. `clean` takes the runtime's frames out of a stack. */
export function createObserver(
  { trace, check, pace }: Observation,
  clean: (stack: string) => string,
  report: (report: ImageReport) => void,
): Observer {
  if (!check) return new Tracer(report, pace);
  const recorder = new Recorder(report, clean);
  if (!trace) return recorder;
  // The two hear different things, apart from `flush`.
  const tracer = new Tracer(report, pace);
  const flush = recorder.flush.bind(recorder);
  return Object.assign(recorder, {
    transfer: tracer.transfer.bind(tracer),
    wait: tracer.wait.bind(tracer),
    flush(ending: boolean): void {
      flush();
      tracer.flush(ending);
    },
  });
}
