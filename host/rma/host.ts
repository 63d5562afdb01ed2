// What an image and its job say to each other. All of it is plain data.

import type { Endpoint } from "../../transport/shm/endpoint.js";
import type { MappedCalls } from "../../transport/shm/mapping.js";
import type { Wire } from "../../transport/shm/remote-segment.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { Yielder } from "../../transport/shm/yielder.js";
import type { Naming } from "../../transport/memory/image-names.js";
import type { TypeCode } from "../../transport/memory/types.js";
import type { JobCaller } from "./caller.js";
import type { Observer } from "./observer.js";

/** What a notice carries, as `serialize` writes it. The first three come from the job, and the others from images. */
export const enum NoticeTag {
  Decision = 1,
  /** What `Job.send` was given. */
  Input,
  /** The `Standing` of all images, after an aborted call. */
  Recovery,
  Exit,
  NewTeam,
}

/** Where the teams stand after an aborted call, by their ids. */
export interface Standing {
  /** The latest step that was begun. */
  readonly entered: ReadonlyMap<number, number>;
  /** As in `Journal`. */
  readonly passed: ReadonlyMap<number, number>;
}

/** The image's event loop. What it is given here does not keep it alive. */
export interface Loop {
  later(act: () => void, milliseconds: number): void;
  /** Runs `act` when the loop has nothing else to do. */
  whenIdle(act: () => void): void;
  /** Whether the program has timers or I/O pending. */
  readonly busy: boolean;
}

/** How far an image has come through the collective steps of one team. */
export interface TeamProgress {
  readonly team: number;
  readonly entered: number;
  readonly finished: number;
}

/** An image asks what becomes of a collective step, now that a member of the team has ended. */
export interface AgreementRequest extends TeamProgress {
  readonly members: readonly number[];
  /** A sync and a split wait for all survivors. Any other step is answered at once. */
  readonly step: "sync" | "split" | "other";
  /** For a split: this image's colour, key and so on. */
  readonly offer?: readonly number[];
}

export type Decision =
  /** The members that ended had finished the step, so it will complete. */
  | { readonly kind: "continue" }
  /** Some image finished the step, so every member had entered it. */
  | { readonly kind: "passed" }
  | { readonly kind: "stopped" | "failed"; readonly image: number }
  /** The served call is over, and the other survivors may never come. */
  | { readonly kind: "aborted" }
  /** By member; null for one that failed. */
  | { readonly kind: "offers"; readonly offers: readonly (readonly number[] | null)[] };

export type RecoveryReport =
  | { readonly kind: "serving" }
  | { readonly kind: "recovered" }
  | { readonly kind: "settled"; readonly standing: Standing };

export type CoreReport =
  | RecoveryReport
  /** The program's language speaks of images in this way, and so should reports. */
  | { readonly kind: "naming"; readonly naming: Naming }
  /** Sent for all of an image's teams when it learns of a failure, and, with `final`, just before it ends. */
  | { readonly kind: "progress"; readonly teams: readonly TeamProgress[]; readonly final: boolean }
  /** The program has been told, by an error or a query, that `image` has failed. */
  | { readonly kind: "noticed"; readonly image: number }
  | { readonly kind: "agreement"; readonly request: AgreementRequest }
  /** The job prints it once for each text and line of the program. */
  | { readonly kind: "warning"; readonly text: string; readonly stack: string }
  /** The answer to `Control.inspect`: the call that is blocked, what it waits for, and its stack. */
  | {
      readonly kind: "waiting";
      readonly serial: number;
      readonly activity: number;
      readonly what: string;
      readonly stack: string;
      /** As in `Loop`. */
      readonly busy: boolean;
    };

export type Ending =
  { readonly kind: "stop" | "fail" } | { readonly kind: "errorStop"; readonly code: number; readonly message?: string };

/** A coarray that was given a name. Its parts lie in one segment, on each of `images`. */
export interface NamedCoarray {
  readonly name: string;
  readonly type: TypeCode;
  readonly shape: readonly number[];
  readonly coshape: readonly number[];
  readonly images: readonly number[];
  readonly slot: number;
  readonly generation: number;
  /** Where in the segment a part lies. */
  readonly offset: number;
  readonly bytes: number;
  /** Present for a distributed array. `shape` is then the global one, `coshape` the grid, and `bytes` a block's mean. */
  readonly halo?: readonly number[];
}

/** These throw an error that says what is wrong. */
export interface Files {
  open(path: string): FileReader;
  /** The file stays as it is until `commit`. */
  replace(path: string): FileWriter;
}

export interface FileReader {
  readonly size: number;
  /** Fills all of `into`. */
  read(into: Uint8Array, position: number): void;
  close(): void;
}

export interface FileWriter {
  write(bytes: Uint8Array): void;
  commit(): void;
  close(): void;
}

/** What the model needs from the platform that an image runs on. */
export interface ImageHost {
  readonly processMemory: ProcessMemory;
  readonly image: number;
  /** Milliseconds that a wait may spin. */
  readonly spin: number;
  /** Present where a thread can hand its core to another. */
  readonly yielder?: Yielder;
  /** Present where some images are out of reach. */
  readonly connect?: (endpoint: Endpoint) => Wire;
  /** Present where other processes share this one's memory. */
  readonly calls?: MappedCalls;
  readonly loop: Loop;
  /** Present where `launch` started the job. */
  readonly caller?: JobCaller;
  /** Present under Node. */
  readonly files?: Files;
  /** Present where the job is traced or checked. It is called as the image starts. */
  readonly observe?: () => Observer;
  /** The contents of a file or a URL, as the program names it. */
  fetch(source: string | URL): Promise<ArrayBuffer | Uint8Array>;
  /** Prints as the program does. */
  write(stream: "stdout" | "stderr", bytes: Uint8Array): void;
  /** Reports must reach the job in order, and before a later `end`. */
  report(report: CoreReport): void;
  /** Tells the job, and runs no more of the program: not even its `finally` blocks. */
  end(ending: Ending): never;
  /** Has the stacks in reports passed through `translate`, which knows a compiled program's source. */
  translateStacks?(translate: (stack: string) => string): void;
  /** Present where somebody may want to read coarrays. The first image of the allocating team calls it. */
  named?(coarray: NamedCoarray): void;
  /** Present where no job watches the image (plain `node`): a wait that sleeps there is a deadlock. */
  deadlocked?(what: string, stack: string): never;
}
