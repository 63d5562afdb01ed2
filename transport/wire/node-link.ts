import type { Socket } from "node:net";
import { WebSocket } from "ws";
import { CLOSE_CODE, closeReason, closeText } from "./close-frame.js";
import { greet, HANDSHAKE_MS, HandshakeError, type Credentials } from "./handshake.js";
import { Link, MAX_MESSAGE, type Purpose } from "./link.js";

/** How long a closed link may take to say goodbye. */
const FAREWELL_MS = 2000;

export interface DialOptions extends Credentials {
  /** For wss://: the certificates to trust, in PEM, instead of the system's. */
  readonly ca?: string;
  /** For wss://: the name that the certificate must have, if not the URL's host. */
  readonly servername?: string;
}

/** A link on `ws`. */
export class NodeLink extends Link {
  constructor(private readonly webSocket: WebSocket) {
    super();
    webSocket.on("message", (data: Buffer, isBinary) => {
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
    socket.on("data", () => this.heard());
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
    handshakeTimeout: 3 * HANDSHAKE_MS,
    // Masking protects proxies from scripts in pages. A zero mask spares both ends a pass over the bytes.
    generateMask: (mask) => void mask.fill(0),
  });
  const link = new NodeLink(webSocket);
  await new Promise<void>((resolve, reject) => {
    webSocket.once("upgrade", ({ socket }) => webSocket.once("open", () => resolve(link.attach(socket))));
    webSocket.once("error", (cause) => reject(new Error(`cannot connect to ${url}: ${cause.message}`, { cause })));
  });
  await greet(link, options, purpose).catch((error: Error) => {
    throw new HandshakeError(`cannot connect to ${url}: ${error.message}`);
  });
  return link;
}
