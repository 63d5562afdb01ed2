import { CLOSE_CODE, closeReason, closeText } from "../protocol/websocket-frame.js";
import { greet, HANDSHAKE_MS, type Credentials } from "./handshake.js";
import { Link, type Purpose } from "./link.js";

const DRAIN_POLL_MS = 4;

/** A link on the standard WebSocket. Its thread must keep returning to its event loop. */
class BrowserLink extends Link {
  private polling = false;

  constructor(private readonly socket: WebSocket) {
    super();
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") this.ended("the other end sent text");
      else this.received(new Uint8Array(data));
    };
    socket.onclose = ({ code, reason }) => this.ended(closeReason(code, reason));
  }

  get buffered(): number {
    return this.socket.bufferedAmount;
  }

  protected write(bytes: Uint8Array): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(bytes as Uint8Array<ArrayBuffer>);
    this.pollDrain();
  }

  protected shut(reason: string): void {
    this.socket.close(CLOSE_CODE, closeText(reason));
  }

  // The standard WebSocket has no drain event.
  private pollDrain(): void {
    if (this.polling || this.closed || this.buffered === 0) return;
    this.polling = true;
    setTimeout(() => {
      this.polling = false;
      this.pollDrain();
      if (!this.closed) this.onDrain();
    }, DRAIN_POLL_MS);
  }
}

/** Connects to a listener from a page or one of its workers. */
export async function dial(url: string, credentials: Credentials, purpose: Purpose): Promise<Link> {
  const socket = new WebSocket(url);
  const link = new BrowserLink(socket);
  const timer = setTimeout(() => socket.close(), HANDSHAKE_MS);
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = () =>
      reject(new Error(`cannot connect to ${url}: nothing listens there, or it refuses this page`));
  }).finally(() => clearTimeout(timer));
  await greet(link, credentials, purpose);
  return link;
}
