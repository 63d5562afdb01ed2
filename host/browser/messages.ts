// What a page and its workers know of each other. A worker's first message gives it its role; after that, the page and
// the worker of a job or a tab call each other's functions.

import { createBirpc, type BirpcReturn } from "birpc";
import type { Naming } from "../../transport/memory/image-names.js";
import type { Guest } from "../abi/load.js";
import type { Printer } from "../job/lines.js";
import type { Departure, Hello, ImageStart, JobPlan } from "../job/messages.js";
import type { Outcome } from "../job/reports.js";
import type { RunningJob } from "../job/running-job.js";
import type { ActivityView } from "./activity.js";
import type { DrawnSnapshot } from "./named.js";

/** Global symbols in an image's worker: its API, and what its rewritten modules call. */
export const API_KEY = "coarray.api.v1";
export const LOADED_KEY = "coarray.loaded.v1";
/** The expression by which a rewritten module reaches the value at `LOADED_KEY`. */
export const LOADED = `globalThis[Symbol.for("${LOADED_KEY}")]`;
/** What stacks call the workers' own script. */
export const RUNTIME_NAME = "coarray-runtime.js";

export function moduleAt(code: string): string {
  return URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
}

/** The address of a module that stacks leave out. */
export function runtimeModule(code: string): string {
  return moduleAt(`${code}\n//# sourceURL=${RUNTIME_NAME}`);
}

/** Named coarrays at one moment, and in a traced job what the images have been doing. */
export interface JobView {
  readonly snapshots: ReadonlyMap<string, DrawnSnapshot>;
  /** All that the job has given to coarrays so far. */
  readonly names?: readonly string[];
  readonly activity?: ActivityView;
}

/** A script's modules, ready for a worker to import. */
export interface Modules {
  readonly entry: string;
  /** From a module's own URL to the one to import. */
  readonly urls: ReadonlyMap<string, string>;
  /** From the URL to import to the module's name in stacks, as `nameModule` gives it. */
  readonly names: ReadonlyMap<string, string>;
  /** From a module's name to its source map. */
  readonly maps: Map<string, string>;
  /** Present if the modules are instrumented for the race checker. */
  readonly checked?: { readonly places: string[]; readonly unseen: Set<string> };
}

export interface Surroundings {
  /** The URL of the workers' script. */
  readonly runtime: string;
  readonly importMap: Readonly<Record<string, string>>;
}

export interface ImageOrder extends ImageStart {
  readonly shared: { readonly modules: Modules; readonly guest?: undefined } | { readonly guest: Guest };
  /** Becomes 1 when the job is over. */
  readonly over: Int32Array;
}

export type Order = ({ readonly role: "image" } & ImageOrder) | ({ readonly role: "job" | "tab" } & Surroundings);

/** The functions of a job's worker. Those of its page are `JobPage`. */
export interface JobWorker extends Omit<RunningJob, "done"> {
  /** With `drawn`, the job is the playground's, which wants distributed arrays in their blocks, and every report's place. */
  start(plan: JobPlan, drawn: boolean): Promise<Hello["refusal"]>;
  done(): Promise<{ outcome: Outcome; view: JobView }>;
  look(names: readonly string[]): JobView;
}
export type JobPage = Pick<Printer, "print" | "say">;

export interface TabWorker {
  join(url: string, secret: string): Promise<Departure>;
}
export interface TabPage extends Pick<Printer, "print"> {
  waiting(missing: number): void;
  /** All tabs have come, and this one has loaded the program. */
  assigned(program: string, images: readonly number[], total: number, naming: Naming): void;
  running(): void;
  notice(text: string): void;
}

/** Offers `own` to the other side of `port`, and returns its functions. The next message transfers `moved`. */
export function connect<Remote extends object, Own extends object>(
  port: Worker | Window,
  own: Own,
  moved: Transferable[] = [],
): BirpcReturn<Remote, Own> {
  return createBirpc<Remote, Own>(own, {
    post: (data) => port.postMessage(data, { transfer: moved.splice(0) }),
    on: (receive) => void (port.onmessage = ({ data }: MessageEvent) => receive(data)),
    timeout: -1,
  });
}
