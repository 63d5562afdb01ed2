// Real Chromium, and real servers on loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { CLI } from "../support/cli.js";
import { which } from "../support/tools.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CHROMIUM = process.env.CHROMIUM ?? "chromium";
export const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

const FLAGS = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
// As common servers have it, TypeScript is taken for a video.
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".json": "application/json",
  ".wasm": "application/wasm",
  ".ts": "video/mp2t",
};

export function openBrowser() {
  return chromium.launch({ executablePath: which(CHROMIUM), args: FLAGS });
}

/** A folder with these files in it. `remove` deletes it. */
export function folderWith(files = {}) {
  const path = mkdtempSync(join(tmpdir(), "coarray-browser-"));
  const write = (name, contents) => {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), contents);
    return join(path, name);
  };
  for (const [name, contents] of Object.entries(files)) write(name, contents);
  return { path, write, remove: () => rmSync(path, { recursive: true, force: true }) };
}

export function exerciseText(title, start, solution, counts) {
  const code = (text) => `\`\`\`ts\n${text}\n\`\`\``;
  return `# ${title}\n\nAdd <b>up</b>.\n\n## Start\n\n${code(start)}\n\n## Solution\n\n${code(solution)}\n\n## Check\n\nImages: ${counts}\n`;
}

/** A server that knows nothing of coarray. */
export async function serveFolder(folder, headers = {}) {
  const server = createServer((request, response) => {
    const path = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html");
    try {
      const body = readFileSync(join(folder, decodeURI(path)));
      response
        .writeHead(200, { ...headers, "Content-Type": TYPES[extname(path)] ?? "application/octet-stream" })
        .end(body);
    } catch {
      response.writeHead(404, headers).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() };
}

/** Starts the command line, and resolves once it has printed a link. */
export async function startCli(...args) {
  const child = spawn(process.execPath, [CLI, ...args], { stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "close").then(([code, signal]) => code ?? signal);
  const readers = [child.stdout, child.stderr].map((input) => createInterface({ input }));
  const onLine = (listener) => readers.forEach((reader) => reader.on("line", listener));
  let output = "";
  const url = await new Promise((resolve, reject) => {
    onLine((line) => {
      output += `${line}\n`;
      if (/https?:/.test(line)) resolve(/https?:\S+/.exec(line)[0]);
    });
    exited.then(() => reject(new Error(`it printed no link:\n${output}`)));
  });
  return {
    url,
    exited,
    onLine,
    output: () => output,
    kill: (signal) => child.kill(signal),
    stop: () => (child.kill(), exited),
  };
}

/** Waits until a page's run has ended, and gives its status and all of its output. */
export async function ending(page) {
  await page.waitForSelector("#status[data-state=done], #status[data-state=failed]", { timeout: 170_000 });
  return page.evaluate(() => ({
    status: document.querySelector("#status").textContent,
    output: [...document.querySelectorAll("#output .line > :last-child, #output .report")]
      .map((e) => e.textContent)
      .join("\n"),
  }));
}
