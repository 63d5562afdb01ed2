import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { WebSocketServer } from "ws";
import { admit, HANDSHAKE_MS, MAX_HANDSHAKE_BYTES, type Credentials } from "./handshake.js";
import { MAX_MESSAGE, type Link, type Purpose } from "./link.js";
import { NodeLink } from "./node-link.js";

const MAX_STRANGERS = 1024;
/** A proxy may put a header on every byte of a handshake, and add pings. */
const MAX_STRANGER_BYTES = 8 * MAX_HANDSHAKE_BYTES;

export interface ListenOptions extends Credentials {
  /** The interface to listen on; loopback by default. */
  readonly host?: string;
  /** Any free one by default. */
  readonly port?: number;
  /** In PEM. With these the listener speaks wss://. */
  readonly tls?: { readonly key: string; readonly cert: string };
  /** A connection with an Origin header, as every page's has, is refused unless this returns true for it and Host. */
  readonly allowOrigin?: (origin: string, host: string) => boolean;
  /** Answers plain HTTP requests, which need no secret. Without it they get 404. */
  readonly onRequest?: RequestListener;
  /** Gets each link that has proved the secret. */
  readonly onLink: (link: Link, purpose: Purpose) => void;
  /** Hears why a connection from `address` was turned away. */
  readonly onRefused?: (reason: string, address: string) => void;
  readonly maxStrangers?: number;
}

export interface Listener {
  readonly port: number;
  /** With the host that it listens on. For a wildcard, use `urlOf` with an address that others can reach. */
  readonly url: string;
  /** Stops listening, and ends all connections but the links that it has handed out. */
  close(): void;
}

export function urlOf(host: string, port: number, secure: boolean): string {
  return `${secure ? "wss" : "ws"}://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export async function listen(options: ListenOptions): Promise<Listener> {
  const { host = "127.0.0.1", port = 0, tls, onRequest } = options;
  const server = tls === undefined ? createServer() : createSecureServer({ ...tls });
  const strangers = new Strangers(options.maxStrangers ?? mostStrangers());
  const upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    maxPayload: MAX_MESSAGE,
    // A proxy chooses how many. `limitBytes` holds strangers back.
    maxFragments: 0,
  });
  let open = true;

  server.on("connection", (socket: Socket) => strangers.add(socket));
  server.on("request", (request: IncomingMessage, response: ServerResponse) => {
    if (onRequest === undefined) return void response.writeHead(404, { connection: "close" }).end();
    strangers.stopClock(request.socket);
    onRequest(request, response);
  });
  server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const address = socket.remoteAddress ?? "an unknown address";
    const { origin, host = "" } = request.headers;
    if (origin !== undefined && options.allowOrigin?.(origin, host) !== true) {
      socket.on("error", () => undefined).end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n");
      return options.onRefused?.("its origin is not allowed", address);
    }
    upgrader.handleUpgrade(request, socket, head, (webSocket) => {
      strangers.stopClock(socket);
      const link = new NodeLink(webSocket, false);
      link.attach(socket);
      admit(link, options, limitBytes(socket)).then(
        (purpose) => {
          strangers.remove(socket);
          if (open) options.onLink(link, purpose);
          else link.destroy();
        },
        (error: Error) => options.onRefused?.(error.message, address),
      );
    });
  });

  await new Promise<void>((resolve, reject) => {
    server.on("error", (cause) => reject(new Error(`cannot listen on ${host}:${port}: ${cause.message}`, { cause })));
    // Without `exclusive`, the workers of node:cluster would all get one port, and each other's connections.
    server.listen({ host, port, backlog: MAX_STRANGERS, exclusive: true }, resolve);
  });
  const bound = (server.address() as AddressInfo).port;
  return {
    port: bound,
    url: urlOf(host, bound, tls !== undefined),
    close() {
      open = false;
      server.close();
      strangers.clear();
    },
  };
}

/** Ends a connection that sends more than a handshake needs, until the returned function is called. */
function limitBytes(socket: Socket): () => void {
  let bytes = 0;
  const count = (chunk: Buffer): void => {
    if ((bytes += chunk.length) > MAX_STRANGER_BYTES) socket.destroy();
  };
  socket.prependListener("data", count);
  return () => socket.off("data", count);
}

/** Leaves three quarters of the descriptors to the job. Where their limit cannot be read, it is taken as 1024. */
function mostStrangers(): number {
  let descriptors = 1024;
  try {
    descriptors = Number(/^Max open files +(\d+)/m.exec(readFileSync("/proc/self/limits", "latin1"))![1]);
  } catch {
    // Not Linux.
  }
  return Math.min(MAX_STRANGERS, Math.ceil(descriptors / 4));
}

/** Connections that have not proved the secret, oldest first. The key is the address, which a TLS socket shares. */
class Strangers {
  private readonly entries = new Map<string, { socket: Socket; timer: NodeJS.Timeout }>();

  constructor(private readonly limit: number) {}

  /** One too many closes the oldest, so that idle connections cannot lock the job's own processes out. */
  add(socket: Socket): void {
    const key = keyOf(socket);
    this.evict(this.entries.has(key) || this.entries.size < this.limit ? key : this.entries.keys().next().value!);
    this.entries.set(key, { socket, timer: setTimeout(() => this.evict(key), HANDSHAKE_MS).unref() });
    socket.once("close", () => this.entries.get(key)?.socket === socket && this.evict(key));
  }

  /** Leaves the time limit to the HTTP server, or to the handshake. */
  stopClock(socket: Socket): void {
    clearTimeout(this.entries.get(keyOf(socket))?.timer);
  }

  remove(socket: Socket): void {
    this.entries.delete(keyOf(socket));
  }

  clear(): void {
    for (const key of this.entries.keys()) this.evict(key);
  }

  private evict(key: string): void {
    const entry = this.entries.get(key);
    this.entries.delete(key);
    clearTimeout(entry?.timer);
    entry?.socket.destroy();
  }
}

function keyOf(socket: Socket): string {
  return `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;
}
