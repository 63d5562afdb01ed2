import { createHmac } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { dial as dialInPage } from "../../transport/net/links/browser-link.ts";
import { HANDSHAKE_MS, HandshakeError } from "../../transport/net/links/handshake.ts";
import { dial } from "../../transport/net/links/node-link.ts";
import { listen } from "../../transport/net/links/node-listener.ts";
import { join } from "./frames.js";
import { createCertificate, createProxy, SECRET as secret, watch } from "./support.js";

const VERSION = 4;
const purpose = { kind: "test", rank: 3 };
const soon = (value) => expect.poll(value, { timeout: 20_000, interval: 10 });
const opening = (version) => join(Buffer.from("COAR"), Uint32Array.of(version), new Uint8Array(32).fill(7));
const hmac = (...parts) =>
  createHmac("sha256", secret)
    .update(join(...parts))
    .digest();

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

async function start(options) {
  const admitted = [];
  const refused = [];
  const onLink = (link, purpose) => admitted.push({ link, purpose, log: watch(link) });
  const listener = await listen({ secret, onLink, onRefused: (reason) => refused.push(reason), ...options });
  onTestFinished(() => listener.close());
  return { ...listener, admitted, refused };
}

/** A plain WebSocket that has got the listener's challenge. */
async function stranger(url, options) {
  const socket = new WebSocket(url, options);
  onTestFinished(() => socket.terminate());
  const closed = new Promise((resolve) => socket.on("close", (_, reason) => resolve(String(reason))));
  const [challenge] = await once(socket, "message");
  return { socket, challenge, closed };
}

function helloFor(challenge, details = Buffer.from(JSON.stringify({ silence: 60_000, purpose }))) {
  return join(opening(VERSION), hmac(Buffer.from("dialer"), challenge, opening(VERSION), details), details);
}

describe("the handshake", () => {
  test("admits a dialer on loopback, and the secret does not cross the wire", async () => {
    const { url, admitted } = await start();
    expect(url).toMatch(/^ws:\/\/127\.0\.0\.1:/);
    const proxy = await createProxy(url, true);
    const link = await dial(proxy.url, { secret }, purpose);
    link.send(Buffer.from("up"));
    await soon(() => admitted[0]?.log.messages.join()).toBe("up");
    admitted[0].link.send(Buffer.from("down"));
    admitted[0].link.close("that is all");
    await soon(() => link.closed).toBe(true);
    expect(watch(link)).toEqual({ messages: [Buffer.from("down")], reason: "that is all" });
    expect(admitted[0].purpose).toEqual(purpose);
    expect(proxy.seen().includes('"rank":3')).toBe(true);
    for (const encoding of ["utf8", "hex", "base64"])
      expect(proxy.seen().includes(Buffer.from(secret).toString(encoding))).toBe(false);
  });

  test("is as specified, and cannot be replayed", async () => {
    const { url, admitted } = await start();
    const first = await stranger(url);
    first.socket.send(helloFor(first.challenge));
    const [welcome] = await once(first.socket, "message");
    expect(welcome.subarray(0, 32)).toEqual(
      hmac(Buffer.from("listener"), first.challenge, opening(VERSION), welcome.subarray(32)),
    );
    const second = await stranger(url);
    second.socket.send(helloFor(first.challenge));
    expect(await second.closed).toMatch(/wrong secret/);
    expect(admitted).toHaveLength(1);
  });

  test("tells both ends of a wrong secret", async () => {
    const { url, admitted, refused } = await start();
    const error = await dial(url, { secret: "another" }, purpose).catch((error) => error);
    expect(error).toBeInstanceOf(HandshakeError);
    expect(error.message).toBe(`cannot connect to ${url}: wrong secret: the two ends do not have the same token`);
    expect([admitted, refused]).toEqual([[], [expect.stringMatching(/wrong secret/)]]);
  });

  test.each([
    ["another version", () => join(opening(VERSION - 1), new Uint8Array(40)), /protocol version 3 meets version 4/],
    ["another protocol", () => Buffer.from("GET / HTTP/1.1"), /not the coarray protocol/],
    ["no proof", () => opening(VERSION), /wrong secret/],
    ["no JSON", (challenge) => helloFor(challenge, Buffer.from("null")), /JSON/],
    ["no purpose", (challenge) => helloFor(challenge, Buffer.from('{"silence":1000}')), /purpose/],
    ["too many bytes", () => new Uint8Array(2 ** 20), /^$|too long/],
  ])("refuses a hello with %s", async (_, hello, reason) => {
    const { url, admitted } = await start();
    const { socket, challenge, closed } = await stranger(url);
    socket.send(hello(challenge));
    expect(await closed).toMatch(reason);
    expect(admitted).toEqual([]);
  });

  test.each([
    ["does not know the secret", VERSION, /wrong secret/],
    ["has another version", 9, /protocol version 9 meets version 4/],
  ])("refuses a listener that %s", async (_, version, message) => {
    const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    onTestFinished(() => server.close());
    server.on("connection", (socket) =>
      socket.on("message", (hello) => socket.send(hello.subarray(40))).send(opening(version)),
    );
    await once(server, "listening");
    await expect(dial(`ws://127.0.0.1:${server.address().port}`, { secret }, purpose)).rejects.toThrow(message);
  });
});

describe("a listener", () => {
  test("refuses pages, unless it allows their origin", async () => {
    await expect(stranger((await start()).url, { origin: "http://page.test" })).rejects.toThrow(/403/);
    const { url } = await start({ allowOrigin: (origin) => origin === "http://page.test" });
    await expect(stranger(url, { origin: "http://other.test" })).rejects.toThrow(/403/);
    expect((await stranger(url, { origin: "http://page.test" })).challenge).toHaveLength(40);
  });

  test("admits a dialer whose proxy sends each byte as a fragment, and pings", async () => {
    const { url, admitted } = await start();
    const { socket, challenge } = await stranger(url);
    const trickle = (bytes) => {
      bytes.forEach((byte, at) => socket.send(Uint8Array.of(byte), { fin: at === bytes.length - 1 }));
      socket.ping(new Uint8Array(125));
    };
    socket.ping(new Uint8Array(125));
    trickle(helloFor(challenge));
    await soon(() => admitted.length).toBe(1);
    const message = Buffer.from(Array.from({ length: 20_000 }, (_, at) => at));
    trickle(message);
    await soon(() => admitted[0].log).toEqual({ messages: [message], reason: null });
  }, 10_000);

  test("serves plain requests only if asked to", async () => {
    const get = ({ url }) => fetch(url.replace("ws", "http"));
    expect((await get(await start())).status).toBe(404);
    expect(await (await get(await start({ onRequest: (_, response) => response.end("page") }))).text()).toBe("page");
  });

  test("closes the oldest stranger when it has too many, and no admitted link", async () => {
    const { url, admitted } = await start({ maxStrangers: 2 });
    const link = await dial(url, { secret }, purpose);
    const strangers = [await stranger(url), await stranger(url), await stranger(url)];
    await strangers[0].closed;
    expect(strangers.map(({ socket }) => socket.readyState === WebSocket.OPEN)).toEqual([false, true, true]);
    link.send(Buffer.from("still here"));
    await soon(() => admitted[0].log.messages.join()).toBe("still here");
  });

  test("closes connections that prove nothing in time", async () => {
    const { url, port } = await start();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const mute = connect(port, "127.0.0.1").resume();
    await once(mute, "connect");
    const { closed } = await stranger(url);
    vi.advanceTimersByTime(HANDSHAKE_MS);
    await Promise.all([closed, once(mute, "close")]);
    expect(mute.destroyed).toBe(true);
  });

  test("speaks wss:// to those who trust its certificate", async () => {
    const tls = createCertificate();
    const { url, admitted, close } = await start({ tls });
    expect(url).toMatch(/^wss:/);
    await expect(dial(url, { secret }, purpose)).rejects.toThrow(/self.signed certificate/);
    const link = await dial(url, { secret, ca: tls.cert }, purpose);
    close();
    link.send(Buffer.from("private"));
    await soon(() => admitted[0]?.log.messages.join()).toBe("private");
  });
});

describe("a link", () => {
  test("outlasts its time limit when idle or suspended, and closes when the other end is silent", async () => {
    const { url, admitted } = await start({ silence: 60_000 });
    const proxy = await createProxy(url);
    const log = watch(await dial(proxy.url, { secret, silence: 200 }, purpose));
    await setTimeout(500);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    await setTimeout(100);
    expect([log, admitted[0].log]).toEqual(Array(2).fill({ messages: [], reason: null }));
    proxy.stall();
    await soon(() => log.reason).toBe("silent for 0.2 s");
  });

  test("works on the standard WebSocket interface", async () => {
    vi.stubGlobal("WebSocket", globalThis.WebSocket ?? WebSocket);
    const { url, admitted } = await start();
    await expect(dialInPage(url, { secret: "another" }, purpose)).rejects.toThrow(/wrong secret/);
    const link = await dialInPage(url, { secret }, purpose);
    const log = watch(link);
    link.send(Buffer.from("up"));
    await soon(() => admitted[0]?.log.messages.join()).toBe("up");
    admitted[0].link.send(Buffer.from("down"));
    admitted[0].link.close("bye");
    await soon(() => log).toEqual({ messages: [Buffer.from("down")], reason: "bye" });
  });
});
