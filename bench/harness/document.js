import { existsSync, readFileSync, writeFileSync } from "node:fs";

/** Replaces each named part of a Markdown file, or adds it at the end, and leaves the prose around it alone. */
export function updateDocument(path, parts) {
  let text = existsSync(path) ? readFileSync(path, "utf8") : "";
  for (const [name, body] of Object.entries(parts)) {
    const part = `<!-- bench ${name} -->\n\n${body}\n\n<!-- /bench -->`;
    const old = new RegExp(`<!-- bench ${name} -->[^]*?<!-- /bench -->`);
    text = old.test(text) ? text.replace(old, () => part) : `${text}${text && "\n"}${part}\n`;
  }
  writeFileSync(path, text);
}
