// The parts of Node that programs rely on, so that they run unchanged in a page: console, argv, exit and output.

import type * as Inspect from "node-inspect-extracted";
import { errorStop, stop } from "../api/index.js";
import type { Stream } from "../job/messages.js";

type StreamWriter = (stream: Stream, data: string | Uint8Array) => void;

// The bundler resolves this, and runs the library only when it is first needed.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const inspector = (): typeof Inspect => require("node-inspect-extracted") as typeof Inspect;

export function show(value: unknown): string {
  return inspector().inspect(value);
}

/** Returns what ends the image as its `process.exitCode` says. */
export function installGlobals(argv: readonly string[], env: object, write: StreamWriter): () => never {
  const format = (args: unknown[]): string =>
    args.length === 1 && typeof args[0] === "string" ? args[0] : inspector().format(...args);
  let indent = "";
  const print = (stream: Stream, args: unknown[]): void =>
    write(stream, `${indent === "" ? format(args) : format(args).replace(/^/gm, indent)}\n`);
  const log = (...args: unknown[]): void => print("stdout", args);
  const error = (...args: unknown[]): void => print("stderr", args);
  const group = (...label: unknown[]): void => {
    if (label.length > 0) log(...label);
    indent += "  ";
  };
  const counts = new Map<string, number>();
  const started = new Map<string, number>();
  const elapsed = (label = "default"): void =>
    log(`${label}: ${(performance.now() - started.get(label)!).toFixed(3)}ms`);
  Object.assign(console, {
    ...{ log, info: log, debug: log, table: log, error, warn: error, trace: error },
    dir: (value: unknown) => log(show(value)),
    assert: (holds: unknown, ...args: unknown[]) =>
      holds || error(`Assertion failed${args.length ? `: ${format(args)}` : ""}`),
    time: (label = "default") => void started.set(label, performance.now()),
    ...{ group, groupCollapsed: group, groupEnd: () => void (indent = indent.slice(2)), dirxml: log },
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = "default") => void counts.delete(label),
    timeLog: elapsed,
    timeEnd: elapsed,
  });

  const writer = (stream: Stream): object => ({ write: (data: string | Uint8Array) => (write(stream, data), true) });
  const process = {
    argv: [...argv],
    env,
    stdout: writer("stdout"),
    stderr: writer("stderr"),
    exitCode: 0,
    exit(given?: number): never {
      const code = Number(given ?? process.exitCode ?? 0);
      return code === 0 ? stop() : errorStop(code);
    },
  };
  Object.assign(globalThis, { process });
  return process.exit;
}
