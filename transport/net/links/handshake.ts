// Both ends of a new link prove that they know the job's secret, without sending it. See docs/internals/protocol.md.

import { DEFAULT_SILENCE, type Link, type Purpose } from "./link.js";

const PROTOCOL_VERSION = 4;
/** Limits for a connection that has not proved the secret yet. */
export const MAX_HANDSHAKE_BYTES = 1024;
export const HANDSHAKE_MS = 30_000;

const MAGIC = 0x52414f43; // "COAR"
const PREFIX = 8;
const NONCE = 32;
const PROOF = 32;
const MAX_DETAILS = 640;
const LEAST_SILENCE = 20;

export interface Credentials {
  readonly secret: string;
  /** Milliseconds of silence after which the other end counts as lost. */
  readonly silence?: number;
}

/** The other end was reached, and the handshake failed: dialing again will not help. */
export class HandshakeError extends Error {}

const WRONG_SECRET = "wrong secret: the two ends do not have the same token";

/** The dialer's side. On failure the link is closed. */
export async function greet(link: Link, credentials: Credentials, purpose: Purpose): Promise<void> {
  const { secret, silence = DEFAULT_SILENCE } = credentials;
  await converse(link, async (next) => {
    const details = join(JSON.stringify({ silence, purpose }));
    if (details.length > MAX_DETAILS) throw new HandshakeError("the purpose of the connection is too long");
    const key = await importKey(secret);
    const challenge = await next();
    checkOpening(challenge);
    const opening = createOpening();
    const proof = await sign(key, join("dialer", challenge, opening, details));
    link.send(join(opening, proof, details));
    const welcome = await next();
    const theirs = welcome.subarray(PROOF);
    await verify(key, welcome.subarray(0, PROOF), join("listener", challenge, opening, theirs));
    link.watch(silence, parseDetails(theirs).silence);
  });
}

/** The listener's side. `onProved` runs just before the dialer is told. On failure the link is closed. */
export function admit(link: Link, credentials: Credentials, onProved?: () => void): Promise<Purpose> {
  const { secret, silence = DEFAULT_SILENCE } = credentials;
  return converse(link, async (next) => {
    const challenge = createOpening();
    link.send(challenge.slice());
    const [key, hello] = await Promise.all([importKey(secret), next()]);
    const opening = hello.subarray(0, PREFIX + NONCE);
    checkOpening(opening);
    const details = hello.subarray(opening.length + PROOF);
    const proof = hello.subarray(opening.length, opening.length + PROOF);
    await verify(key, proof, join("dialer", challenge, opening, details));
    const { purpose, silence: peerSilence } = parseDetails(details);
    if (typeof purpose?.kind !== "string") throw new HandshakeError("the hello names no purpose");
    const own = join(JSON.stringify({ silence }));
    const welcome = join(await sign(key, join("listener", challenge, opening, own)), own);
    onProved?.();
    link.send(welcome);
    link.watch(silence, peerSilence);
    return purpose;
  });
}

/** Runs `steps`, which take the link's messages one by one. Later messages wait in the link for its next `start`. */
async function converse<T>(link: Link, steps: (next: () => Promise<Uint8Array>) => Promise<T>): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const next = (): Promise<Uint8Array> =>
    new Promise((resolve, reject) => {
      const refuse = (reason: string): void => reject(new HandshakeError(reason));
      timer = setTimeout(refuse, HANDSHAKE_MS, `no handshake within ${HANDSHAKE_MS / 1000} s`);
      link.start((bytes) => {
        link.hold();
        clearTimeout(timer);
        if (bytes.length > MAX_HANDSHAKE_BYTES) refuse("the handshake is too long");
        else resolve(new Uint8Array(bytes));
      }, refuse);
    });
  try {
    return await steps(next);
  } catch (error) {
    link.close((error as Error).message);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function createOpening(): Uint8Array {
  const opening = crypto.getRandomValues(new Uint8Array(PREFIX + NONCE));
  const view = new DataView(opening.buffer);
  view.setUint32(0, MAGIC, true);
  view.setUint32(4, PROTOCOL_VERSION, true);
  return opening;
}

function checkOpening(opening: Uint8Array): void {
  const view = new DataView(opening.buffer, opening.byteOffset, opening.length);
  if (opening.length < PREFIX || view.getUint32(0, true) !== MAGIC) {
    throw new HandshakeError("not the coarray protocol");
  }
  const version = view.getUint32(4, true);
  if (version !== PROTOCOL_VERSION) {
    throw new HandshakeError(
      `protocol version ${version} meets version ${PROTOCOL_VERSION}: run the same release of coarray everywhere`,
    );
  }
  if (opening.length !== PREFIX + NONCE) throw new HandshakeError("the handshake has the wrong length");
}

function parseDetails(bytes: Uint8Array): { silence: number; purpose?: Purpose } {
  try {
    const details = JSON.parse(new TextDecoder().decode(bytes));
    if (typeof details.silence === "number" && details.silence >= LEAST_SILENCE) return details;
  } catch {
    throw new HandshakeError("the handshake's details are not a JSON object");
  }
  throw new HandshakeError(`the time limit for silence must be at least ${LEAST_SILENCE} ms`);
}

async function importKey(secret: string): Promise<CryptoKey> {
  if (secret === "") throw new HandshakeError("the job's secret is empty");
  return crypto.subtle.importKey("raw", join(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
}

async function sign(key: CryptoKey, text: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, text));
}

async function verify(key: CryptoKey, proof: Uint8Array, text: Uint8Array<ArrayBuffer>): Promise<void> {
  if (!(await crypto.subtle.verify("HMAC", key, join(proof), text))) throw new HandshakeError(WRONG_SECRET);
}

function join(...pieces: (Uint8Array | string)[]): Uint8Array<ArrayBuffer> {
  const parts = pieces.map((piece) => (typeof piece === "string" ? new TextEncoder().encode(piece) : piece));
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}
