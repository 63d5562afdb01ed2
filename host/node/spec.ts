import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import type { MessagePort } from "node:worker_threads";
import { DEFAULT_SILENCE } from "../../transport/net/links/link.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { ImageStart, JobSpec, Stream } from "../job/messages.js";
import { invalid } from "../job/options.js";
import type { PinnedFiles } from "./pinned.js";

/** What a program may ask of a stream that ends at a terminal. */
export interface Terminal {
  readonly columns: number;
  readonly rows: number;
  readonly colorDepth: number;
}

export interface NodeSpec extends JobSpec {
  /** Whether image 0 gets the standard input. */
  readonly input: boolean;
  readonly terminals: Partial<Record<Stream, Terminal>>;
  /** Whether the images are threads of the program that launched them, whose settings are its own. */
  readonly embedded?: boolean;
  /** Present where a job may begin long after its command. */
  readonly pinned?: PinnedFiles;
  /** The folder for each image's CPU profile. */
  readonly profiles?: string;
  /** The image that waits for a debugger. */
  readonly inspect?: { readonly image: number; readonly port: number };
}

/** Makes the folder for `profiles`, and gives its whole path. `name` is the option as its user spells it. */
export function profileFolder(name: string, path: string): string {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw invalid(`${name}: cannot make the folder: ${(error as Error).message}`);
  }
  return resolve(path);
}

/** How the processes of a job reach each other. */
export interface NetworkSettings {
  /** Milliseconds after which a silent process counts as lost. */
  readonly silence: number;
  /** Milliseconds that the processes have to join. */
  readonly patience: number;
  /** The address to listen on, if the user chose one. */
  readonly listen?: string;
  /** In PEM. `servername` is the name in the certificate, if that is not each host's own. */
  readonly tls?: { readonly key: string; readonly cert: string; readonly ca: string; readonly servername?: string };
}

export const DEFAULT_NETWORK: NetworkSettings = { silence: DEFAULT_SILENCE, patience: 60_000 };

/** A worker's `workerData`. */
export interface NodeStart extends ImageStart<NodeSpec> {
  /** The URL of the module that is to run the image. Another copy of the package must not. */
  readonly entry: string;
  /** Holds the slots of `processMemory`. Outside a Set, Deno would visit every element of their arrays, for seconds. */
  readonly slots: ReadonlySet<ProcessMemory["slots"]>;
  /** To the progress thread, for the image's messages. `parentPort` is left to the program. */
  readonly port: MessagePort;
}

/** A worker's message that it has loaded the runtime, and with it the modules of Node that the runtime uses. */
export interface Booted {
  readonly kind: "booted";
}
