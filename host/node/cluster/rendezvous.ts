// How the other processes of a job learn where process 0 listens, and the job's secret.

import { createECDH, createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Pmi } from "./pmi.js";

export interface Invitation {
  readonly url: string;
  readonly secret: string;
}

export interface Rendezvous {
  /** For process 0. */
  publish(invitation: Invitation): Promise<void>;
  /** For process 0, once nobody needs the invitation. */
  withdraw?(): Promise<void>;
  /** For the others. A rejection says what is missing so far. */
  read(): Promise<Invitation>;
  /** Whether what `read` gives may be left over from an earlier job. */
  readonly mayBeStale: boolean;
}

const FILE_VERSION = 1;

/** For `--address` and a token, which every process was given. */
export function givenRendezvous(invitation: Invitation): Rendezvous {
  return { publish: async () => undefined, read: async () => invitation, mayBeStale: false };
}

/** A file that only its owner can read, in a folder that all processes see. */
export function fileRendezvous(folder: string, jobKey: string): Rendezvous {
  const hash = createHash("sha256").update(`${process.getuid?.()} ${jobKey}`).digest("hex").slice(0, 24);
  const name = `coarray-${hash}.json`;
  const path = join(folder, name);
  const makeFolder = (): unknown => mkdirSync(folder, { recursive: true, mode: 0o700 });
  return {
    mayBeStale: true,
    async publish(invitation) {
      const draft = `${path}.${randomBytes(8).toString("hex")}`;
      makeFolder();
      writeFileSync(draft, JSON.stringify({ version: FILE_VERSION, ...invitation }), { mode: 0o600, flag: "wx" });
      try {
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    },
    withdraw: () => rm(path, { force: true }),
    async read() {
      // NFS remembers for up to a minute that a name was missing. So ask for none that may be: the folder or the file.
      makeFolder();
      if (!readdirSync(folder).includes(name)) {
        throw new Error(`there is no ${path}; if hosts do not share that folder, give --rendezvous-dir`);
      }
      const { uid } = statSync(path);
      if (uid !== (process.getuid?.() ?? uid)) throw new Error(`${path} belongs to another user`);
      const { version, url, secret } = JSON.parse(readFileSync(path, "utf8"));
      if (version !== FILE_VERSION) throw new Error(`${path} has version ${version}, and not ${FILE_VERSION}`);
      return { url, secret };
    },
  };
}

/**
 * The launcher's key-value store. That travels as clear text, so process 0 seals the secret for each of the others,
 * under a key that the two agree by Diffie-Hellman.
 */
export function pmiRendezvous(pmi: Pmi, rank: number, size: number): Rendezvous {
  const own = createECDH("prime256v1");
  const exchangeKeys = async (): Promise<void> => {
    await pmi.init();
    await pmi.put(`coarray1-key-${rank}`, own.generateKeys("hex"));
    await pmi.barrier();
  };
  /** Seals, and unseals, the 32 bytes of a secret. */
  const mask = async (peer: number, secret: string): Promise<string> => {
    const agreed = own.computeSecret(await pmi.get(`coarray1-key-${peer}`), "hex");
    const pad = createHash("sha256").update(agreed).digest();
    return Buffer.from(Buffer.from(secret, "hex").map((byte, k) => byte ^ pad[k])).toString("hex");
  };
  const receive = async (): Promise<Invitation> => {
    await exchangeKeys();
    await pmi.barrier();
    const url = decodeURIComponent(await pmi.get("coarray1-url"));
    const secret = await mask(0, await pmi.get(`coarray1-secret-${rank}`));
    await pmi.finalize();
    return { url, secret };
  };
  let received: Promise<Invitation> | undefined;
  return {
    mayBeStale: false,
    async publish({ url, secret }) {
      await exchangeKeys();
      await pmi.put("coarray1-url", encodeURIComponent(url));
      for (let peer = 1; peer < size; peer++) await pmi.put(`coarray1-secret-${peer}`, await mask(peer, secret));
      await pmi.barrier();
      await pmi.finalize();
    },
    read: () => (received ??= receive()),
  };
}
