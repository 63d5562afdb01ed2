// The job's messages: from an image to its progress thread, and between each process and the coordinator.

import type { WireShare } from "../../transport/net/origin/wire-share.js";
import type { Address, Traffic } from "../../transport/net/progress/network.js";
import type { Status } from "../../transport/shm/control.js";
import type { MemoryFile } from "../../transport/shm/mapping.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { Thrown } from "../base/thrown.js";
import type { Ending, NamedCoarray } from "../rma/host.js";
import type { Observation } from "../rma/observer.js";
import type { BoardShare } from "../serve/board.js";
import type { AllAnswered, ServeOrder, ServingReport } from "../serve/messages.js";
import type { ImageReport } from "../tools/observers.js";
import type { SharingOffer, Transport } from "./domains.js";

export type Stream = "stdout" | "stderr";

/** Bytes as an image wrote them: not yet cut into lines. */
export interface Chunk {
  readonly image: number;
  readonly stream: Stream;
  readonly bytes: Uint8Array;
}

/** What every image of a job is told. */
export interface JobSpec {
  /** The program's URL. */
  readonly program: string;
  readonly args: readonly string[];
  /** Bytes for each image. */
  readonly heap: number;
  /** What errors call the setting of `heap`, if not `--heap`. */
  readonly heapSetting?: string;
  /** Whether `launch` started it: then somebody wants the default exports, and may make calls. */
  readonly results: boolean;
  /** Added to the images' environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly observe?: Observation;
  readonly transport?: Transport;
  /** Milliseconds that the job goes on after SIGTERM. */
  readonly grace?: number;
}

/** A job, as each of its processes knows it. `starts` has the first image of each, and then the count of images. */
export interface JobPlan<Spec extends JobSpec = JobSpec> {
  readonly spec: Spec;
  readonly starts: readonly number[];
}

/** What an image's worker starts from. */
export interface ImageStart<Spec extends JobSpec = JobSpec> {
  readonly spec: Spec;
  readonly processMemory: ProcessMemory;
  readonly image: number;
  /** Milliseconds for which a wait spins before it sleeps. */
  readonly spin: number;
  /** Present where some images are out of reach. */
  readonly wire?: WireShare;
  /** The words that order and pace the output of the process. */
  readonly output: Int32Array;
  /** Present where the job may be called. */
  readonly board?: BoardShare;
  /** Present if the image is traced: where it keeps the events that it has not sent. */
  readonly spool?: SharedArrayBuffer;
  /** What the process has prepared once for all its images, such as a compiled module. */
  readonly shared: unknown;
}

/** How an image's program came to its end. `result` is its default export, serialized. */
export type Exit = (Ending | { readonly kind: "threw"; readonly thrown: Thrown }) & {
  readonly result?: Uint8Array;
  /** Where an error stop was called. */
  readonly stack?: string;
};

export type Report =
  | ImageReport
  | ServingReport
  /** In a job of several processes the image serializes the events: a progress thread has no time to. */
  | { readonly kind: "check"; readonly events: Uint8Array; readonly confirm: boolean }
  | { readonly kind: "exit"; readonly exit: Exit }
  /** The image disposes of its `using` resources because of this error, until "unwound". */
  | { readonly kind: "unwinding"; readonly thrown: Thrown }
  | { readonly kind: "unwound"; readonly disposalFailed: boolean }
  | { readonly kind: "named"; readonly coarray: NamedCoarray };

/** `time` is of the process's logical clock. */
export type Write = Chunk & { readonly kind: "write"; readonly time: number };
export type FromImage = Report | Write | AllAnswered;

/** What a blocked image waits for. */
export type Wait = Omit<Extract<ImageReport, { kind: "waiting" }>, "kind" | "serial"> & { readonly image: number };

export interface Survey {
  /** Whether every running image of the process is blocked, and the process has nothing in flight. */
  readonly quiet: boolean;
  readonly waits: readonly Wait[];
  readonly traffic: Traffic | null;
}

/** The cores that a launcher has given a process. Processes with an equal `where` share them. */
export interface CoreBinding {
  readonly cores: number;
  readonly where: string;
  /** Whether the host has more. */
  readonly confined: boolean;
}

/** A process's first message. */
export interface Hello {
  readonly kind: "hello";
  readonly process: number;
  /** The plan's, which must be the coordinator's. */
  readonly starts: readonly number[];
  readonly address: Address;
  readonly binding?: CoreBinding;
  readonly offer?: SharingOffer;
  /** Why this process cannot run its images, if it cannot. */
  readonly refusal?: { readonly code: string; readonly message: string };
}

/** All that a tab needs to be a process. The program comes this way, and so only to those who have the secret. */
export interface RankAssignment extends JobPlan {
  readonly kind: "assignment";
  readonly rank: number;
  readonly code: Uint8Array;
  /** Milliseconds after which a silent process counts as lost. */
  readonly silence: number;
}

/** `reason` is there if the process did not simply end with its job. */
export interface Departure {
  readonly exitCode: number;
  readonly reason?: string;
  /** For a tab, which has no terminal: what the job said of its end there. */
  readonly report?: string;
}

export type ToCoordinator =
  | Hello
  /** The answer to "map". */
  | { readonly kind: "mapped"; readonly obstacle?: string }
  | { readonly kind: "output"; readonly chunks: readonly Chunk[] }
  | { readonly kind: "report"; readonly image: number; readonly report: Report }
  | { readonly kind: "survey"; readonly serial: number; readonly survey: Survey }
  /** The connection to another process broke, or could not be made. */
  | { readonly kind: "unreachable"; readonly process: number; readonly cause: string }
  /** "finished": the images are gone, and all their output has been sent. "sigterm" comes under `--grace`. */
  | { readonly kind: "pong" | "finished" | "sigterm" };

export type ToProcess =
  /** To a tab, while others are missing. */
  | { readonly kind: "lobby"; readonly missing: number }
  | RankAssignment
  /** To a tab: what the job has just said in its terminal, such as that images have failed. */
  | { readonly kind: "notice"; readonly text: string }
  /** All have joined, and these are the files of this process's domain, by process. */
  | { readonly kind: "map"; readonly files: readonly (MemoryFile | null)[] }
  /** `domains` has the first process of each one's domain. `crowd` counts the images on this process's cores. */
  | {
      readonly kind: "start";
      readonly addresses: readonly Address[];
      readonly domains: readonly number[];
      readonly crowd: number;
      /** Whether the process is to map the caller's board. */
      readonly sharedBoard: boolean;
    }
  /** Nothing more from that process may land. The status of its images follows. */
  | { readonly kind: "lost"; readonly process: number }
  | { readonly kind: "status"; readonly images: readonly number[]; readonly status: Status.Stopped | Status.Failed }
  /** For an image's mailbox: a decision, or the job's input. */
  | { readonly kind: "mail"; readonly image: number; readonly tag: number; readonly bytes: Uint8Array }
  | { readonly kind: "order"; readonly order: ServeOrder }
  /** Asks for a survey. Images get `patience` milliseconds to say what they wait for; with 0 they are not asked. */
  | { readonly kind: "probe"; readonly serial: number; readonly patience: number }
  /** "written" acknowledges the last "output". "stopping": the job has had SIGTERM, and goes on for a while. */
  | { readonly kind: "written" | "ping" | "finish" | "stopping" }
  | ({ readonly kind: "leave" } & Departure);
