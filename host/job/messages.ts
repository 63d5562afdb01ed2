// What an image's worker, its process's agent and the job's coordinator say to each other.

import type { Status } from "../../transport/shm/control.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { Address, Traffic } from "../../transport/net/progress/network.js";
import type { WireShare } from "../../transport/net/origin/wire-share.js";
import type { Observation } from "../rma/observer.js";
import type { Ending, ImageReport, Decision } from "../rma/host.js";
import type { Thrown } from "./thrown.js";

export type Stream = "stdout" | "stderr";

/** Bytes as an image wrote them: not yet cut into lines. */
export interface Chunk {
  readonly image: number;
  readonly stream: Stream;
  readonly bytes: Uint8Array;
}

/** What every image of a job is told. It is plain data, and crosses control connections unchanged. */
export interface JobSpec {
  /** The program's URL. */
  readonly program: string;
  readonly args: readonly string[];
  /** Bytes for each image. */
  readonly heap: number;
  /** Whether anybody wants the default exports. */
  readonly results: boolean;
  readonly observe?: Observation;
}

/** What an image's worker starts from. */
export interface ImageStart<Spec extends JobSpec = JobSpec> {
  readonly spec: Spec;
  readonly share: ProcessMemory;
  readonly image: number;
  readonly spin: number;
  /** In a job of several processes. */
  readonly wire?: WireShare;
  /** For `OutputWriter`. */
  readonly output: SharedArrayBuffer;
}

/** How an image's program came to its end. `result` is its default export, serialized. */
export type Exit = (Ending | { readonly kind: "threw"; readonly thrown: Thrown }) & { readonly result?: Uint8Array };

export type FromImage =
  | { readonly kind: "output"; readonly ticket: number; readonly stream: Stream; readonly bytes: Uint8Array }
  /** The job passes kinds of report that it does not know to `CoordinatorHooks.report`. */
  | { readonly kind: "report"; readonly report: ImageReport }
  | { readonly kind: "exit"; readonly exit: Exit };

/** A blocked image's answer to an inspection. */
export interface Wait {
  readonly image: number;
  readonly activity: number;
  readonly what: string;
  readonly stack: string;
}

export interface Survey {
  /** Whether every running image of the process is blocked, and nothing in the process is on its way. */
  readonly quiet: boolean;
  readonly waits: readonly Wait[];
  readonly traffic: Traffic | null;
}

export type FromAgent =
  | { readonly kind: "output"; readonly chunks: readonly Chunk[] }
  | { readonly kind: "report"; readonly image: number; readonly report: ImageReport }
  | { readonly kind: "exit"; readonly image: number; readonly exit: Exit }
  | { readonly kind: "survey"; readonly serial: number; readonly survey: Survey }
  /** The connection to another process broke, or could not be made. */
  | { readonly kind: "unreachable"; readonly process: number; readonly cause: string }
  | { readonly kind: "pong" }
  /** The images are gone, and all their output has been sent. */
  | { readonly kind: "finished" };

export type ToAgent =
  /** The last "output" has been written. */
  | { readonly kind: "written" }
  /** Nothing more from that process may land. The status of its images follows. */
  | { readonly kind: "lost"; readonly process: number }
  | { readonly kind: "status"; readonly images: readonly number[]; readonly status: Status.Stopped | Status.Failed }
  | { readonly kind: "verdict"; readonly image: number; readonly verdict: Decision }
  /** For `takeInput`; serialized. */
  | { readonly kind: "input"; readonly image: number; readonly bytes: Uint8Array }
  /** Asks for a survey. Images get `patience` milliseconds to say what they wait for; with 0 they are not asked. */
  | { readonly kind: "probe"; readonly serial: number; readonly patience: number }
  | { readonly kind: "ping" }
  | { readonly kind: "finish" };

/** The cores that a launcher has given a process. Processes with an equal `where` share them. */
export interface Binding {
  readonly cores: number;
  readonly where: string;
  /** Whether the host has more. */
  readonly confined: boolean;
}

/** The first message on a control connection. */
export interface Hello {
  readonly kind: "hello";
  readonly process: number;
  /** The job as this process sees it, which must be as the coordinator does. */
  readonly starts: readonly number[];
  readonly address: Address;
  readonly binding?: Binding;
  /** Why this process cannot run its images, if it cannot. */
  readonly refusal?: { readonly code: string; readonly message: string };
}

export type FromMember = Hello | FromAgent;

export type ToMember =
  /** All have joined. `crowd` counts the images that share this process's cores, its own included. */
  | { readonly kind: "start"; readonly addresses: readonly Address[]; readonly crowd: number }
  /** The last message. `reason` is for a process that was turned away or given up. */
  | { readonly kind: "leave"; readonly exitCode: number; readonly reason?: string }
  | ToAgent;
