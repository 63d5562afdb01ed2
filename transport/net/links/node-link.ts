import type { Socket } from "node:net";
import { WebSocket } from "ws";
import { CLOSE_CODE, closeReason, closeText, headerBytes } from "../protocol/websocket-frame.js";
import { greet, HANDSHAKE_MS, HandshakeError, type Credentials } from "./handshake.js";
import { DEFAULT_SILENCE, FAREWELL_MS, Link, MAX_MESSAGE, type Purpose } from "./link.js";

/** A listener has twice the time limit for silence to answer, but at least this. */
const LEAST_DIAL_MS = 5000;

export interface DialOptions extends Credentials {
  /** For wss://: the certificates to trust, in PEM, instead of the system's. */
  readonly ca?: string;
  /** For wss://: the name that the certificate must have, if not the URL's host. */
  readonly servername?: string;
}

/** A link on `ws`. */
export class NodeLink extends Link {
  private socket: Socket | null = null;
  /** Bytes that have come and are not yet part of a whole message. */
  private unparsed = 0;

  constructor(
    private readonly webSocket: WebSocket,
    readonly dialed: boolean,
  ) {
    super();
    webSocket.on("message", (data: Buffer, isBinary) => {
      this.unparsed -= headerBytes(data.length, !dialed) + data.length;
      if (isBinary) this.received(data);
      else this.ended("the other end sent text");
    });
    webSocket.on("error", (error) => this.ended(error.message));
    webSocket.on("close", (code, text) => this.ended(closeReason(code, text.toString())));
  }

  get buffered(): number {
    return this.webSocket.bufferedAmount;
  }

  /** Call once `ws` reads from `socket`. */
  attach(socket: Socket): void {
    this.socket = socket;
    socket.on("data", (chunk: Buffer) => {
      this.unparsed += chunk.length;
      this.heard();
    });
  }

  /** The socket, if the stream is between frames in both directions, so that other code could go on with it. */
  get idleSocket(): Socket | null {
    const { socket, webSocket } = this;
    const open = !this.closed && webSocket.readyState === WebSocket.OPEN;
    return open && this.unparsed === 0 && socket?.readableLength === 0 && this.buffered === 0 ? socket : null;
  }

  protected write(bytes: Uint8Array): void {
    this.webSocket.send(bytes, this.written);
  }

  protected shut(reason: string, gently: boolean): void {
    if (!gently) return this.webSocket.terminate();
    this.webSocket.close(CLOSE_CODE, closeText(reason));
    setTimeout(() => this.webSocket.terminate(), FAREWELL_MS).unref();
  }

  private readonly written = (): void => {
    if (!this.closed) this.onDrain();
  };
}

/**
 * Connects to a listener. Rejects with a HandshakeError if it was reached and the handshake failed, and otherwise
 * with an error whose `cause` is the socket's.
 */
export async function dial(url: string, options: DialOptions, purpose: Purpose): Promise<Link> {
  const webSocket = new WebSocket(url, {
    ...(options.servername === undefined ? {} : { servername: options.servername }),
    ca: options.ca,
    perMessageDeflate: false,
    maxPayload: MAX_MESSAGE,
    handshakeTimeout: Math.min(Math.max(2 * (options.silence ?? DEFAULT_SILENCE), LEAST_DIAL_MS), HANDSHAKE_MS),
    // Masking protects proxies from scripts in pages. A zero mask spares both ends a pass over the bytes.
    generateMask: (mask) => void mask.fill(0),
  });
  const link = new NodeLink(webSocket, true);
  await new Promise<void>((resolve, reject) => {
    webSocket.once("upgrade", ({ socket }) => webSocket.once("open", () => resolve(link.attach(socket))));
    webSocket.once("error", (cause) => reject(new Error(`cannot connect to ${url}: ${cause.message}`, { cause })));
  });
  await greet(link, options, purpose).catch((error: Error) => {
    throw new HandshakeError(`cannot connect to ${url}: ${error.message}`);
  });
  return link;
}
