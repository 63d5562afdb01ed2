import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { WebSocketServer } from "ws";
import { admit, HANDSHAKE_MS, MAX_HANDSHAKE_BYTES, type Credentials } from "./handshake.js";
import { MAX_MESSAGE, type Link, type Purpose } from "./link.js";
import { NodeLink } from "./node-link.js";

/** Connections that have not proved the secret. One more closes the oldest, so idle ones cannot lock a job out. */
export const MAX_STRANGERS = 1024;

export interface ListenOptions extends Credentials {
  /** The interface to listen on; loopback by default. */
  readonly host?: string;
  /** Any free one by default. */
  readonly port?: number;
  /** In PEM. With these the listener speaks wss://. */
  readonly tls?: { readonly key: string; readonly cert: string };
  /** A connection with an Origin header, as every page's has, is refused unless this returns true. */
  readonly allowOrigin?: (origin: string) => boolean;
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
  const strangers = new Strangers(options.maxStrangers ?? MAX_STRANGERS);
  const upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    maxPayload: MAX_MESSAGE,
  });
  let open = true;

  server.on("connection", (socket: Socket) => strangers.add(socket));
  server.on("request", (request: IncomingMessage, response: ServerResponse) => {
    if (onRequest === undefined) return void response.writeHead(404, { connection: "close" }).end();
    strangers.excuse(request.socket);
    onRequest(request, response);
  });
  server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const address = socket.remoteAddress ?? "an unknown address";
    const { origin } = request.headers;
    if (origin !== undefined && options.allowOrigin?.(origin) !== true) {
      socket.on("error", () => undefined).end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n");
      return options.onRefused?.("its origin is not allowed", address);
    }
    strangers.restartClock(socket);
    upgrader.handleUpgrade(request, socket, head, (webSocket) => {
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
    server.listen({ host, port, backlog: MAX_STRANGERS }, resolve);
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
    if ((bytes += chunk.length) > MAX_HANDSHAKE_BYTES) socket.destroy();
  };
  socket.prependListener("data", count);
  return () => socket.off("data", count);
}

/** The connections that have proved nothing, oldest first. They go by address, which a TLS socket shares. */
class Strangers {
  private readonly entries = new Map<string, { socket: Socket; timer?: NodeJS.Timeout }>();

  constructor(private readonly limit: number) {}

  add(socket: Socket): void {
    const key = keyOf(socket);
    if (this.entries.size >= this.limit) this.evict(this.entries.keys().next().value!);
    this.entries.set(key, { socket });
    this.restartClock(socket);
    socket.once("close", () => {
      if (this.entries.get(key)?.socket === socket) this.evict(key);
    });
  }

  restartClock(socket: Socket): void {
    const key = keyOf(socket);
    const entry = this.entries.get(key);
    if (entry === undefined) return;
    clearTimeout(entry.timer);
    entry.timer = setTimeout(() => this.evict(key), HANDSHAKE_MS).unref();
  }

  /** Leaves the time limit to the HTTP server. */
  excuse(socket: Socket): void {
    clearTimeout(this.entries.get(keyOf(socket))?.timer);
  }

  remove(socket: Socket): void {
    this.excuse(socket);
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
