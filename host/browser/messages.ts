// What a page, its job's worker and the images' workers say to each other.

import type { WireShare } from "../../transport/net/origin/wire-share.js";
import type { Guest } from "../abi/load.js";
import type { Arrays, Type } from "../base/elements.js";
import type { NamedCoarray } from "../rma/host.js";
import type { Outcome } from "../job/coordinator.js";
import type { Input } from "../job/input.js";
import type { Departure } from "../job/member.js";
import type { Chunk, FromImage, ImageStart, JobSpec } from "../job/messages.js";
import type { Thrown } from "../job/thrown.js";
import type { ActivityView } from "./activity.js";

/** Global symbols in an image's worker: its API, the program's exports, and what stands in for `import()`. */
export const API_KEY = "coarray.api.v1";
export const ENTRY_KEY = "coarray.entry.v1";
export const IMPORT_KEY = "coarray.import.v1";
/** What stacks call the workers' own script. */
export const RUNTIME_NAME = "coarray-runtime.js";

/** A copy of a named coarray. */
export interface Snapshot {
  readonly type: Type;
  /** Of each part. */
  readonly shape: readonly number[];
  readonly coshape: readonly number[];
  /** The images of the allocating team, by their numbers in the world. */
  readonly images: readonly number[];
  /** The part of each of those, in row-major order. */
  readonly parts: readonly Arrays[Type][];
}

/** Named coarrays at one moment, and in a traced job what the images have been doing. */
export interface Sight {
  readonly snapshots: ReadonlyMap<string, Snapshot>;
  readonly activity?: ActivityView;
}

/** A script's modules, ready for a worker to import. */
export interface Modules {
  readonly entry: string;
  /** From a module's own URL to the one to import. */
  readonly urls: ReadonlyMap<string, string>;
  /** From the latter to the module's name in stacks, and from that to its source map. */
  readonly names: ReadonlyMap<string, string>;
  readonly maps: ReadonlyMap<string, string>;
}

export type Program =
  | { readonly kind: "script"; readonly modules: Modules }
  | { readonly kind: "compiled"; readonly guest: Guest }
  | { readonly kind: "broken"; readonly thrown: Thrown };

/** What the job's worker is told of the page. */
export interface Surroundings {
  /** The URL of the workers' script. */
  readonly runtime: string;
  readonly importMap: Readonly<Record<string, string>>;
}

export interface LaunchOrder extends Surroundings {
  readonly kind: "launch";
  readonly spec: JobSpec;
  readonly images: number;
}

export interface JoinOrder extends Surroundings {
  readonly kind: "join";
  readonly url: string;
  readonly secret: string;
}

export interface ImageOrder extends ImageStart {
  readonly kind: "image";
  readonly program: Exclude<Program, { kind: "broken" }>;
  /** Becomes 1 when the job is over. */
  readonly over: Int32Array;
  /** Present in a tab of a Node job. */
  readonly wire?: WireShare;
}

export type FromImageWorker = FromImage | { readonly kind: "named"; readonly coarray: NamedCoarray };

export type ToJobWorker =
  /** The last "output" has been handled. */
  | { readonly kind: "written" }
  | { readonly kind: "look"; readonly names: readonly string[] }
  | { readonly kind: "input"; readonly input: Input }
  | { readonly kind: "abort"; readonly exitCode: number };

export type FromJobWorker =
  | { readonly kind: "started" }
  | { readonly kind: "refused"; readonly code: string; readonly message: string }
  | { readonly kind: "output"; readonly chunks: readonly Chunk[] }
  | { readonly kind: "note"; readonly text: string }
  /** One for each "look", in order. */
  | { readonly kind: "sight"; readonly sight: Sight }
  | { readonly kind: "done"; readonly outcome: Outcome; readonly sight: Sight };

export type FromTabWorker =
  | { readonly kind: "lobby"; readonly missing: number }
  | { readonly kind: "seated"; readonly program: string; readonly images: readonly number[]; readonly total: number }
  | { readonly kind: "output"; readonly chunks: readonly Chunk[] }
  | ({ readonly kind: "left" } & Departure);
