import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

export { createCertificate } from "../support/certificate.js";

export const SECRET = "correct horse battery staple";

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
