// A shared program travels in the fragment of its link, so no server stores or sees it.

import type { Program } from "./demos.js";

const VERSION = "1";
const MOST_BYTES = 2 ** 20;

export interface Shared {
  readonly source: string;
  readonly language: Program["language"];
  readonly images: number;
}

export async function toFragment({ source, language, images }: Shared): Promise<string> {
  const packed = new Blob([source]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const code = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `#${new URLSearchParams({ v: VERSION, language, images: String(images), code })}`;
}

/** Null if the fragment holds no program. Throws if it holds a damaged one. */
export async function fromFragment(fields: URLSearchParams): Promise<Shared | null> {
  const code = fields.get("code");
  if (code === null) return null;
  if (fields.get("v") !== VERSION) throw new Error("This link was made by another version of the playground.");
  const language = fields.get("language") === "assemblyscript" ? "assemblyscript" : "typescript";
  try {
    return { source: await unpack(code), language, images: Number(fields.get("images")) };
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
