// A shared program travels in the fragment of its link, so no server stores or sees it.

import type { Settings } from "./controls.js";
import type { PlaygroundProgram } from "./program.js";

const VERSION = "1";
const MOST_BYTES = 2 ** 20;
const LESSON = "This program came with the link, and is somebody else's. Read it, and press Run if you trust it.";

export async function toFragment(
  { source, language }: PlaygroundProgram,
  { images, check, pace }: Settings,
): Promise<string> {
  const packed = new Blob([source]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const settings = { images: String(images), check: check ? "1" : "0", pace: String(pace) };
  return `#${new URLSearchParams({ v: VERSION, language, ...settings, code })}`;
}

/** Null if the fragment holds no program. Throws if it holds a damaged one. */
export async function fromFragment(
  fields: URLSearchParams,
): Promise<{ program: PlaygroundProgram; settings: Settings } | null> {
  const code = fields.get("code");
  if (code === null) return null;
  if (fields.get("v") !== VERSION) throw new Error("This link was made by another version of the playground.");
  const language = fields.get("language") === "assemblyscript" ? "assemblyscript" : "typescript";
  const [images, check, pace] = ["images", "check", "pace"].map((name) => Number(fields.get(name)));
  const about = {
    route: String(fields),
    file: "shared.ts",
    label: "Shared",
    title: "A shared program",
    lesson: LESSON,
  };
  try {
    const program: PlaygroundProgram = { kind: "shared", ...about, language, source: await unpack(code) };
    return { program, settings: { images, check: check === 1, pace } };
  } catch (cause) {
    throw new Error("The program in this link is cut short, damaged, or larger than 1 MiB.", { cause });
  }
}

function unpack(code: string): Promise<string> {
  const bytes = Uint8Array.from(atob(code.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
  let total = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      if ((total += chunk.length) > MOST_BYTES) throw new RangeError("too large");
      stream.enqueue(chunk);
    },
  });
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(inflated.pipeThrough(bounded)).text();
}
