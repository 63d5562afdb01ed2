import { createBirpc, type BirpcReturn } from "birpc";

export interface Explanation {
  readonly code: string;
  readonly prose: string;
}

export interface SignatureHelp {
  readonly before: string;
  readonly parameters: readonly string[];
  readonly after: string;
  readonly current: number;
  readonly prose: string;
}

/** Each call has the program's whole text. */
export interface LanguageService {
  errors(text: string): { from: number; to: number; message: string }[];
  /** A lower `rank` comes first. */
  completions(text: string, at: number): { name: string; kind: string; rank: number }[];
  completion(text: string, at: number, name: string): Explanation | undefined;
  hover(text: string, at: number): Explanation | undefined;
  signature(text: string, at: number): SignatureHelp | undefined;
}

export type RemoteLanguageService = BirpcReturn<LanguageService>;

/** The worker is over 1 MB to download. If it does not load, `onFailure` is called, and no call is answered. */
export function startLanguageService(onFailure: () => void): RemoteLanguageService {
  const worker = new Worker("language.js", { name: "TypeScript" });
  worker.onerror = onFailure;
  return createBirpc<LanguageService>(
    {},
    {
      post: (data) => worker.postMessage(data),
      on: (take) => (worker.onmessage = ({ data }) => take(data)),
      timeout: -1,
    },
  );
}
