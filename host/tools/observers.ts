import { Recorder } from "./check/recorder.js";
import type { Observation, Observer } from "../rma/observer.js";
import { Tracer } from "./trace/tracer.js";

/** The observer of an image that is traced, checked or both. `clean` takes the runtime's frames out of a stack. */
export function createObserver({ trace, check, pace }: Observation, clean: (stack: string) => string): Observer {
  if (!check) return new Tracer(pace);
  const recorder = new Recorder(clean);
  if (!trace) return recorder;
  // The two hear different things, apart from `flush`.
  const tracer = new Tracer(pace);
  const flush = recorder.flush.bind(recorder);
  return Object.assign(recorder, {
    transfer: tracer.transfer.bind(tracer),
    wait: tracer.wait.bind(tracer),
    flush(ending: boolean): void {
      flush(ending);
      tracer.flush(ending);
    },
  });
}
