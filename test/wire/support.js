import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export const SECRET = "correct horse battery staple";

/** A self-signed certificate for 127.0.0.1. Needs openssl. */
export function createCertificate() {
  const folder = mkdtempSync(join(tmpdir(), "coarray-wire-"));
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder, name));
  try {
    execFileSync(
      "openssl",
      [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        "-days",
        "1",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key,
        "-out",
        cert,
      ],
      { stdio: "ignore" },
    );
    return { key: readFileSync(key, "utf8"), cert: readFileSync(cert, "utf8") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A TCP proxy in front of a listener on loopback. It can record, stall and cut. */
export async function createProxy(url, record = false) {
  const sockets = [];
  const seen = [];
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.push(from);
      from.on("error", () => undefined).on("close", () => to.end());
      from.on("data", (chunk) => {
        if (record) seen.push(chunk);
        to.write(chunk);
      });
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => (cut(), void server.close()));
  return {
    url: url.replace(/\d+$/, server.address().port),
    seen: () => Buffer.concat(seen),
    stall: () => sockets.forEach((socket) => socket.pause()),
    resume: () => sockets.forEach((socket) => socket.resume()),
    cut,
  };
}

/** Keeps what a link gets. */
export function watch(link) {
  const log = { messages: [], reason: null };
  link.start(
    (bytes) => log.messages.push(Buffer.from(bytes)),
    (reason) => (log.reason = reason),
  );
  onTestFinished(() => link.destroy());
  return log;
}
