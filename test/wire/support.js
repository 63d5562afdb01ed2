import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { WebSocket, WebSocketServer } from "ws";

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

/** A WebSocket proxy on loopback. After the handshake it cuts every other message in three, with control frames between. */
export async function createRewritingProxy(url) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  const unanswered = new Set();
  const sockets = [];
  let pings = 0;
  function forward(from, to, handshakeMessages) {
    let count = -handshakeMessages;
    sockets.push(to);
    from.on("error", () => undefined).on("pong", (data) => unanswered.delete(String(data)));
    from.on("message", (data) => {
      if (count++ < 0 || count % 2 === 0) return to.send(data);
      to.send(data.subarray(0, 3), { fin: false });
      unanswered.add(String(++pings));
      to.ping(String(pings));
      to.send(data.subarray(0, 0), { fin: false });
      to.pong("unasked");
      to.send(data.subarray(3));
    });
  }
  server.on("connection", (near) => {
    const far = new WebSocket(url);
    forward(near, far, 1);
    forward(far, near, 2);
  });
  await once(server, "listening");
  onTestFinished(() => (sockets.forEach((socket) => socket.terminate()), void server.close()));
  return { url: `ws://127.0.0.1:${server.address().port}`, unanswered };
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
