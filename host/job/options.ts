import { LONGEST_TIMER_MS } from "../base/arguments.js";
import { CoarrayError } from "../base/errors.js";
import { show } from "../base/phrases.js";
import type { Transport } from "./domains.js";
import type { Stream } from "./messages.js";

/** The command line's tools. They need Node. */
export interface ToolOptions {
  /** As `--stats`: when the job ends, prints each image's time in communication and in waiting, through `onOutput`. */
  stats?: boolean;
  /** As `--trace`: the file for a trace of transfers and waits, which Perfetto opens. */
  trace?: string;
  /** As `--cpu-prof-dir`: the folder in which each image writes image-N.cpuprofile when it ends. */
  cpuProfDir?: string;
  /** As `--inspect`: the image that waits for a debugger. */
  inspect?: number;
}

export interface LaunchOptions extends ToolOptions {
  /** How many images run the program. The default is the number of cores. */
  images?: number;
  /** How many processes share them out, in blocks. With 1, the default, they are threads of this process. */
  processes?: number;
  /**
   * How the processes of one host reach each other. "auto" uses shared memory where it can, and otherwise WebSockets;
   * "shared" refuses to start without it. The default is COARRAY_TRANSPORT, or else "auto".
   */
  transport?: Transport;
  /** The program's own arguments. */
  args?: readonly string[];
  /** The heap of each image: bytes, or a string such as "512M". */
  heap?: number | string;
  /** Looks for data races. If there are any, the job's exit code is not 0, and `error` describes them. */
  check?: boolean;
  /** Added to the images' `process.env`. */
  env?: Record<string, string>;
  /** Ends the job as `terminate` does. `AbortSignal.timeout` gives a time limit. */
  signal?: AbortSignal;
  /** Gets each line that an image prints, without its newline, and the job's warnings and error report. */
  onOutput?: (image: number, line: string, stream: Stream) => void;
  /**
   * For a job that serves: starts all images afresh when one fails or stops, or when a handler outlasts `abortTimeout`.
   * The call under way rejects with the cause, and those that wait go to the new images. Restarts back off, and after
   * five starts in a row that never become `ready`, the job ends with the last report.
   */
  restart?: boolean;
  /**
   * The milliseconds that the handlers of an aborted call have to return, before their images are ended. The default is
   * 5,000 with `restart`, and otherwise no limit.
   */
  abortTimeout?: number;
  /** A call that would have to wait behind this many pending ones rejects at once, with QUEUE_FULL. By default none does. */
  maxQueue?: number;
}

export interface JobResult {
  exitCode: number;
  /** Each image's default export. */
  results: unknown[];
  /** The report of the error or deadlock that ended the job, if one did. */
  error?: string;
}

export interface Job {
  readonly done: Promise<JobResult>;
  /** Gives plain data to one image, or by default to each, which gets it from `takeInput`. */
  send(value: unknown, image?: number): void;
  /** Ends every image, and resolves when they are gone. */
  terminate(): Promise<void>;
}

/** A job whose program may `serve`. */
export interface CallableJob extends Job {
  /** Resolves when every image serves, or rejects with JOB_ENDED if they never will. A restart makes it a new promise. */
  readonly ready: Promise<void>;
  /** How many calls have not settled. */
  readonly pending: number;
  /**
   * Has every image run its handler on `input`, and resolves to their results. All are plain data. The input is copied
   * at once, except for a view of a SharedArrayBuffer: threads get that as it is, and other processes get a copy when
   * the call's turn comes.
   */
  call<Result = unknown>(input?: unknown, options?: { signal?: AbortSignal }): Promise<Result[]>;
  /** Lets the pending calls finish, and then `serve`. */
  close(): Promise<JobResult>;
  [Symbol.asyncDispose](): Promise<void>;
}

export const DEFAULT_HEAP = 2 ** 28;
/** The exit code after `terminate`: as a shell reports a process that SIGTERM has ended. */
export const TERMINATED = 143;
export const MOST_IMAGES = 2 ** 16;
const DEFAULT_ABORT_TIMEOUT_MS = 5000;

const UNITS: Record<string, number> = { "": 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };
const KNOWN: readonly string[] = [
  ...(["images", "processes", "transport", "args", "heap", "check", "env", "signal", "onOutput"] as const),
  ...(["restart", "abortTimeout", "maxQueue", "stats", "trace", "cpuProfDir", "inspect"] as const),
] satisfies (keyof LaunchOptions)[];

export function invalid(message: string): CoarrayError {
  return new CoarrayError("INVALID_ARGUMENT", message);
}

function checkInteger(name: string, value: unknown, least: number, most: number): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  throw invalid(`${name} must be a whole number from ${least} to ${most}, not ${show(value)}`);
}

/** `name` is the option as its user spells it. */
export function parseSize(name: string, value: unknown): number {
  const match = typeof value === "string" ? /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$/i.exec(value) : null;
  const bytes = match === null ? value : Math.floor(Number(match[1]) * UNITS[match[2]?.toLowerCase() ?? ""]);
  if (typeof bytes === "number" && Number.isSafeInteger(bytes) && bytes > 0) return bytes;
  throw invalid(`${name} must be a positive number of bytes, or a size such as 64K, 512M or 2G, not ${show(value)}`);
}

export function parseTransport(name: string, value: unknown): Transport {
  if (value === "auto" || value === "shared" || value === "websocket") return value;
  throw invalid(`${name} must be "auto", "shared" or "websocket", not ${show(value)}`);
}

function checkSignal(call: string, signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw invalid(`${call}: signal must be an AbortSignal, not ${show(signal)}`);
}

/** Gives the signal. */
export function checkCallOptions(options: { signal?: AbortSignal } | undefined): AbortSignal | undefined {
  if (options === undefined) return undefined;
  if (typeof options !== "object" || options === null)
    throw invalid(`call: the options must be an object, not ${show(options)}`);
  for (const name in options) if (name !== "signal") throw invalid(`call: unknown option "${name}"; there is signal`);
  return checkSignal("call", options.signal);
}

function checkFlag(name: string, value: unknown = false): boolean {
  if (typeof value === "boolean") return value;
  throw invalid(`launch: ${name} must be true or false, not ${show(value)}`);
}

function checkPath(name: string, value: unknown): string | undefined {
  if (value === undefined || (typeof value === "string" && value !== "")) return value;
  throw invalid(`launch: ${name} must be a path, not ${show(value)}`);
}

/** Infinity is no limit. */
function checkLimit(name: string, value: unknown, most: number): number {
  return value === Infinity ? value : checkInteger(`launch: ${name}`, value, 0, most);
}

/** A variable that is undefined is left out, as `child_process.spawn` does. */
function checkEnv(env: unknown): Record<string, string> | undefined {
  if (env === undefined) return undefined;
  if (typeof env !== "object" || env === null || Array.isArray(env))
    throw invalid(`launch: env must be an object, not ${show(env)}`);
  const entries = Object.entries(env).filter(([, value]) => value !== undefined);
  const wrong = entries.find(([, value]) => typeof value !== "string");
  if (wrong !== undefined) throw invalid(`launch: env.${wrong[0]} must be a string, not ${show(wrong[1])}`);
  return Object.fromEntries(entries);
}

/** Fills in the defaults. */
export function checkLaunchOptions(options: LaunchOptions, cores: number) {
  if (typeof options !== "object" || options === null) {
    throw invalid(`launch: the options must be an object, not ${show(options)}`);
  }
  const unknown = Object.keys(options).find((name) => !KNOWN.includes(name));
  if (unknown !== undefined) throw invalid(`launch: unknown option "${unknown}"; there are ${KNOWN.join(", ")}`);
  const { args = [], heap = DEFAULT_HEAP, onOutput, inspect, maxQueue = Infinity } = options;
  const processes = checkInteger("launch: processes", options.processes ?? 1, 1, MOST_IMAGES);
  const images = checkInteger("launch: images", options.images ?? Math.max(cores, processes), 1, MOST_IMAGES);
  if (processes > images) throw invalid(`launch: ${processes} processes are too many for ${images} image(s)`);
  if (!Array.isArray(args) || args.some((arg) => typeof arg !== "string")) {
    throw invalid("launch: args must be an array of strings");
  }
  if (onOutput !== undefined && typeof onOutput !== "function") throw invalid("launch: onOutput must be a function");
  const restart = checkFlag("restart", options.restart);
  const { abortTimeout = restart ? DEFAULT_ABORT_TIMEOUT_MS : Infinity } = options;
  const tools: ToolOptions = {
    stats: checkFlag("stats", options.stats),
    trace: checkPath("trace", options.trace),
    cpuProfDir: checkPath("cpuProfDir", options.cpuProfDir),
    inspect: inspect === undefined ? undefined : checkInteger("launch: inspect", inspect, 0, images - 1),
  };
  const transport =
    options.transport === undefined ? undefined : parseTransport("launch: transport", options.transport);
  const [env, signal] = [checkEnv(options.env), checkSignal("launch", options.signal)];
  return {
    images,
    processes,
    transport,
    check: checkFlag("check", options.check),
    env,
    signal,
    args: [...args],
    heap: parseSize("launch: heap", heap),
    onOutput,
    restart,
    abortTimeout: checkLimit("abortTimeout", abortTimeout, LONGEST_TIMER_MS),
    maxQueue: checkLimit("maxQueue", maxQueue, Number.MAX_SAFE_INTEGER),
    tools,
  };
}
