// Where a process listens: on loopback unless the job spans hosts, and then on as few interfaces as will do.

import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { hostname, networkInterfaces } from "node:os";
import type { Site } from "../listener.js";

const WILDCARDS = ["0.0.0.0", "::"];

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);
}

function isOwnAddress(address: string): boolean {
  return Object.values(networkInterfaces()).some((entries) => entries!.some((entry) => entry.address === address));
}

/** For process 0, which the user has told the others to find at `url`. */
export async function siteAt(url: string, listen?: string): Promise<Site> {
  const { name, port } = split(url);
  if (listen !== undefined || isLoopback(name)) return { host: listen ?? name, port, name };
  // The name may be a proxy's. Or, as on Debian, it may resolve to loopback on this host alone.
  const { address, family } = await lookup(name).catch(() => ({ address: "", family: 4 }));
  const own = isOwnAddress(address) && !isLoopback(address);
  return { host: own ? address : WILDCARDS[family === 6 ? 1 : 0], port, name };
}

/** For process 0, which will tell the others itself. */
export function freeSite(oneHost: boolean, listen?: string): Site {
  const host = listen ?? (oneHost ? "127.0.0.1" : WILDCARDS[0]);
  return { host, name: WILDCARDS.includes(host) ? hostname() : host };
}

/** For the other processes: the interface through which they reach process 0, at `url`. */
export async function siteTowards(url: string, listen?: string): Promise<Site> {
  if (listen !== undefined && !WILDCARDS.includes(listen)) return { host: listen };
  const { name, port } = split(url);
  const { address, family } = await lookup(name);
  // Process 0 is on this host, whose name resolves to loopback here. Other hosts need the name itself.
  if (isLoopback(address) && !isLoopback(name)) return { host: listen ?? WILDCARDS[0], name };
  // Connecting a datagram socket sends nothing, and picks the route.
  const socket = createSocket(family === 6 ? "udp6" : "udp4");
  try {
    socket.connect(port, address);
    await once(socket, "connect");
    const own = socket.address().address;
    return { host: listen ?? own, name: own };
  } finally {
    socket.close();
  }
}

function split(url: string): { name: string; port: number } {
  const { hostname: host, port, protocol } = new URL(url);
  return { name: host.replace(/^\[|\]$/g, ""), port: Number(port || (protocol === "wss:" ? 443 : 80)) };
}
