// The files of a program as an image reads them: each one's format, and its code in either format.

import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { MessageChannel, receiveMessageOnPort, type MessagePort } from "node:worker_threads";
import { hookDisposal, USING } from "../job/modules.js";
import { outlineOf, type Outline } from "./outline.js";
import type { PinnedFiles } from "./pinned.js";
import { isOwn, mayBeCommonJs, readText } from "./resolve.js";
import { AS_COMMONJS, BORROWED, COMMONJS_NAMES, isTypeScript, type TransformRequest } from "./transform.js";

/** Code that has a map was transformed. */
export interface SourceText {
  readonly code: string;
  readonly map?: string;
}

const NAP = new Int32Array(new SharedArrayBuffer(4));
const BORROWED_EXPORTS = [`${BORROWED}.exports`, `${BORROWED}.module.exports`];

export class SourceFiles {
  private readonly files = new Map<string, SourceFile>();

  constructor(
    private readonly progressThread: MessagePort,
    readonly pinned: PinnedFiles = {},
  ) {}

  at(path: string): SourceFile {
    if (!this.files.has(path)) this.files.set(path, new SourceFile(path, this));
    return this.files.get(path)!;
  }

  /** Reads a file again when it is next needed. */
  forget(path: string): void {
    this.files.delete(path);
  }

  /** `undefined` for what is no script in a file: one of Node's modules, JSON, or an addon. */
  of(url: string): SourceFile | undefined {
    const path = url.startsWith("file:") ? fileURLToPath(url) : "";
    return /\.([cm]?[jt]s|[jt]sx)$/.test(path) ? this.at(path) : undefined;
  }

  /** The progress thread runs esbuild for all its images. This blocks, as `require` must. */
  transform(url: string, source: string): SourceText {
    const { port1, port2: replyTo } = new MessageChannel();
    this.progressThread.postMessage({ kind: "transform", url, source, replyTo } satisfies TransformRequest, [replyTo]);
    let reply;
    while ((reply = receiveMessageOnPort(port1)?.message) === undefined) Atomics.wait(NAP, 0, 0, 0.25);
    port1.close();
    if (reply instanceof Error) throw reply;
    return { code: hookDisposal(reply.code), map: reply.map };
  }
}

export class SourceFile {
  readonly url: string;
  /** Whether it may be CommonJS. Even as an ES module, it then has the names and the default imports of CommonJS. */
  readonly open: boolean;
  readonly typeScript: boolean;
  /** Whether the image transforms it, as it does the files of the program. Node loads other files unaided. */
  readonly own: boolean;

  constructor(
    readonly path: string,
    private readonly files: SourceFiles,
  ) {
    this.url = pathToFileURL(path).href;
    this.open = mayBeCommonJs(path);
    this.typeScript = isTypeScript(this.url);
    this.own = isOwn(path);
  }

  readonly text = once(() => readText(this.path, this.files.pinned));

  /** The file as it is now. A program can load one again, by a query in its URL or by deleting it from `require.cache`. */
  current(): SourceFile {
    if (this.text() !== readText(this.path, this.files.pinned)) this.files.forget(this.path);
    return this.files.at(this.path);
  }

  readonly asModule = once((): SourceText => {
    const plain = !this.own || (!this.typeScript && !this.open && !USING.test(this.text()));
    return plain ? { code: this.text() } : this.files.transform(this.url, this.text());
  });

  readonly asCommonJs = once((): SourceText => {
    const plain = !this.own || (this.isPlainCommonJs() && !USING.test(this.text()));
    return plain ? { code: this.text() } : this.files.transform(this.url + AS_COMMONJS, this.text());
  });

  /** The imports and exports of `asModule`. */
  readonly outline = once((): Outline | undefined => outlineOf(this.asModule().code));

  /** Whether it runs as CommonJS even if it is imported. */
  readonly isCommonJs = once((): boolean => {
    if (/\.c[jt]s$/.test(this.path) || this.isPlainCommonJs()) return true;
    if (!this.open || !this.own) return false;
    const { code } = this.asModule();
    return BORROWED_EXPORTS.some((name) => code.includes(name)) || this.outline()?.assignsExports === true;
  });

  /** As Node decides where a package has no type: JavaScript is CommonJS if it compiles as that. */
  readonly isPlainCommonJs = once((): boolean => {
    if (this.typeScript || !this.open) return false;
    try {
      compileFunction(this.text(), COMMONJS_NAMES);
      return true;
    } catch {
      return false;
    }
  });

  /** Whether it asks for sloppy mode, by being neither TypeScript nor an ES module. */
  isSloppy(): boolean {
    if (this.typeScript || !this.open) return false;
    if (this.isPlainCommonJs()) return true;
    const outline = this.outline();
    return outline === undefined || outline.imports.length + outline.exports.length === 0;
  }
}

function once<T>(compute: () => T): () => T {
  let known: { value: T } | undefined;
  return () => (known ??= { value: compute() }).value;
}
