import { relative } from "node:path";
import { fileURLToPath } from "node:url";

const RUNTIME = new URL(".", import.meta.url).href;

export function withoutRuntime(stack: string): string {
  const lines = stack.split("\n");
  return lines.filter((line) => !line.includes(RUNTIME)).join("\n");
}

/** A file as its user would type it here. */
export function nameFile(url: string): string {
  if (!url.startsWith("file:///")) return url;
  const path = fileURLToPath(url);
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near;
}
