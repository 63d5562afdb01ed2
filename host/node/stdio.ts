// The standard streams of an image. A worker's own would lose what it prints before it blocks, and have no input.

import fs, { createReadStream, fstatSync } from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import { devNull } from "node:os";
import { Readable, Writable } from "node:stream";
import type { Stream } from "../job/messages.js";
import type { OutputWriter } from "../job/output.js";
import { RUNTIME } from "./runtime.js";
import type { NodeSpec, Terminal } from "./spec.js";

const require = createRequire(import.meta.url);
const INPUT_PATHS: unknown[] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];
/** The functions of node:fs by which a file comes to be read. Its streams use them too. */
const READERS = ["open", "read", "readv", "readFile"].flatMap((name) => [name, `${name}Sync`]);

export function replaceStdio(output: OutputWriter, readsInput: boolean, terminals: NodeSpec["terminals"]): void {
  for (const name of ["stdout", "stderr"] as const) {
    const stream = Object.assign(writable(output, name, terminals[name]), hooksOf(process[name]));
    define(name, () => stream);
  }
  define("stdin", () => (readsInput ? standardInput() : Readable.from([], { objectMode: false })));
  if (!readsInput) emptyDescriptorZero();
  // A preloaded module may have printed already, which binds the console to the worker's own streams. To ignore errors
  // it would give each write a callback, and those would pile up in a loop that never yields.
  Object.assign(console, { _stdout: process.stdout, _stderr: process.stderr, _ignoreErrors: false });
}

/** The threads of a process have one descriptor 0, so an image that read it would take the input from image 0. */
function emptyDescriptorZero(): void {
  let empty: number | undefined;
  const replace = (source: unknown): unknown =>
    source === 0 ? (empty ??= fs.openSync(devNull, "r")) : INPUT_PATHS.includes(source) ? devNull : source;
  for (const owner of [fs, fs.promises] as unknown as Record<string, (...args: unknown[]) => unknown>[]) {
    for (const name of READERS.filter((name) => name in owner)) {
      owner[name] = new Proxy(owner[name], {
        apply: (read, self, [source, ...rest]) => read.call(self, replace(source), ...rest),
      });
    }
  }
  syncBuiltinESMExports();
}

/** Node calls these symbol-keyed methods of a worker's own stream on `process.stdout`, even after it is replaced. */
function hooksOf(stream: object): object {
  const prototype = Object.getPrototypeOf(stream);
  const keys = Object.getOwnPropertySymbols(prototype).filter((key) => typeof prototype[key] === "function");
  return Object.fromEntries(keys.map((key) => [key, prototype[key].bind(stream)]));
}

function define(name: Stream | "stdin", create: () => object): void {
  let stream: object | undefined;
  Object.defineProperty(process, name, { configurable: true, enumerable: true, get: () => (stream ??= create()) });
}

function writable(output: OutputWriter, name: Stream, terminal?: Terminal): Writable {
  const stream = new Writable({
    write(bytes: Buffer, _encoding, done) {
      output.write(name, bytes);
      done();
    },
  });
  // A Writable whose write has thrown, as at a stack overflow, would buffer all later ones for ever.
  stream.write = (data: unknown, ...rest: unknown[]) => {
    if (!stream.writable || !(typeof data === "string" || data instanceof Uint8Array)) {
      return Reflect.apply(Writable.prototype.write, stream, [data, ...rest]);
    }
    const [given, done] = typeof rest[0] === "function" ? [undefined, rest[0]] : rest;
    const encoding = given || Reflect.get(stream, "_writableState").defaultEncoding;
    output.write(name, typeof data === "string" ? Buffer.from(data, encoding) : data);
    if (typeof done === "function") process.nextTick(done, null);
    return true;
  };
  const tty = terminal && require("node:tty").WriteStream.prototype;
  const borrowed = ["clearLine", "clearScreenDown", "cursorTo", "moveCursor", "getWindowSize"];
  const screen = terminal && {
    ...Object.fromEntries(borrowed.map((method) => [method, tty[method].bind(stream)])),
    isTTY: true,
    columns: terminal.columns,
    rows: terminal.rows,
    getColorDepth: () => terminal.colorDepth,
    hasColors: (count: unknown) => (typeof count === "number" ? count : 16) <= 2 ** terminal.colorDepth,
  };
  return Object.assign(stream, { fd: name === "stdout" ? 1 : 2 }, screen);
}

function standardInput(): Readable {
  const tty: typeof import("node:tty") = require("node:tty");
  const net: typeof import("node:net") = require("node:net");
  const kind = fstatSync(0);
  // Bun makes no socket of a descriptor.
  const isFile = RUNTIME === "Bun" || (!tty.isatty(0) && !kind.isFIFO() && !kind.isSocket());
  if (isFile) return createReadStream("", { fd: 0, autoClose: false });
  const socket = tty.isatty(0) ? new tty.ReadStream(0) : new net.Socket({ fd: 0, readable: true, writable: false });
  // As in Node, input that nobody is reading does not keep the program alive.
  socket.unref();
  socket.on("resume", () => socket.ref()).on("pause", () => socket.unref());
  socket.on("newListener", (event) => event === "readable" && socket.ref());
  return Object.assign(socket, { fd: 0 });
}
