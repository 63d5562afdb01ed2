// TypeScript's language service, for one program and the package's own declarations.

import { createBirpc } from "birpc";
import ts from "typescript";
import declarations from "../../dist/types/host/browser/index.d.ts?declarations";
import type { Explanation, LanguageService } from "./service.js";

const PROGRAM = "/program.ts";
/** What host/browser/globals.ts gives an image. */
const GLOBALS = `declare const process: {
  readonly argv: string[];
  readonly env: Record<string, string | undefined>;
  exitCode?: number;
  exit(code?: number): never;
  readonly stdout: { write(text: string | Uint8Array): boolean };
  readonly stderr: { write(text: string | Uint8Array): boolean };
};
declare module "https://*";`;
const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
  paths: { coarray: ["/coarray/host/browser/index.d.ts"] },
  noLib: true,
  types: [],
  strict: true,
  // Plain JavaScript is a program too.
  noImplicitAny: false,
  useUnknownInCatchVariables: false,
};

const files: Record<string, string> = { ...declarations, "/globals.d.ts": GLOBALS, [PROGRAM]: "" };
let version = 0;
const service = ts.createLanguageService({
  getCompilationSettings: () => OPTIONS,
  getScriptFileNames: () => Object.keys(files),
  getScriptVersion: (name) => (name === PROGRAM ? String(version) : "0"),
  getScriptSnapshot: (name) => (name in files ? ts.ScriptSnapshot.fromString(files[name]) : undefined),
  getCurrentDirectory: () => "/",
  getDefaultLibFileName: () => "/lib/lib.es5.d.ts",
  readFile: (name) => files[name],
  fileExists: (name) => name in files,
});

function about(text: string): ts.LanguageService {
  if (text !== files[PROGRAM]) version++;
  files[PROGRAM] = text;
  return service;
}

const plain = ts.displayPartsToString;
const explain = (info?: ts.QuickInfo | ts.CompletionEntryDetails): Explanation | undefined =>
  info && { code: plain(info.displayParts), prose: plain(info.documentation) };

const own: LanguageService = {
  errors(text) {
    const syntax = about(text).getSyntacticDiagnostics(PROGRAM);
    return (syntax.length > 0 ? syntax : service.getSemanticDiagnostics(PROGRAM)).map(
      ({ start = 0, length = 0, messageText }) => ({
        from: start,
        to: start + length,
        message: ts.flattenDiagnosticMessageText(messageText, "\n"),
      }),
    );
  },
  completions: (text, at) =>
    (about(text).getCompletionsAtPosition(PROGRAM, at, {})?.entries ?? [])
      .filter(({ kind }) => kind !== ts.ScriptElementKind.warning)
      .map(({ name, kind, sortText }) => ({ name, kind, rank: parseInt(sortText) || 0 })),
  completion: (text, at, name) =>
    explain(about(text).getCompletionEntryDetails(PROGRAM, at, name, {}, undefined, {}, undefined)),
  hover: (text, at) => explain(about(text).getQuickInfoAtPosition(PROGRAM, at)),
  signature(text, at) {
    const help = about(text).getSignatureHelpItems(PROGRAM, at, {});
    if (help === undefined) return undefined;
    const { prefixDisplayParts, parameters, suffixDisplayParts, documentation } = help.items[help.selectedItemIndex];
    return {
      before: plain(prefixDisplayParts),
      parameters: parameters.map(({ displayParts }) => plain(displayParts)),
      after: plain(suffixDisplayParts),
      current: Math.min(help.argumentIndex, parameters.length - 1),
      prose: plain(documentation),
    };
  },
};

createBirpc(own, { post: (data) => postMessage(data), on: (take) => (onmessage = ({ data }) => take(data)) });
