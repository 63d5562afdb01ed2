// Where a process listens: on loopback unless the job spans hosts, and then on as few interfaces as will do.

import { createSocket } from "node:dgram";
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { hostname } from "node:os";
import { loopback, ownAddresses, wildcard } from "../addresses.js";
import type { ListenSite } from "../listener.js";

const WILDCARDS = ["0.0.0.0", "::"];

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);
}

/** For process 0, which the user has told the others to find at `url`. */
export async function siteAt(url: string, listen?: string): Promise<ListenSite> {
  const { name, port } = split(url);
  if (listen !== undefined || isLoopback(name)) return { host: listen ?? name, port, name };
  // The name may be a proxy's. Or, as on Debian, it may resolve to loopback on this host alone.
  const found = await lookup(name, { all: true }).catch(() => []);
  const own = found.find(({ address }) => ownAddresses().some((entry) => entry.address === address && !entry.internal));
  return { host: own?.address ?? wildcard(), port, name };
}

/** For process 0, which will tell the others itself. */
export function freeSite(oneHost: boolean, listen?: string): ListenSite {
  const host = listen ?? (oneHost ? loopback() : wildcard());
  return { host, name: WILDCARDS.includes(host) ? hostname() : host };
}

/** For the other processes: the interface through which they reach process 0, at `url`. */
export async function siteTowards(url: string, listen?: string): Promise<ListenSite> {
  if (listen !== undefined && !WILDCARDS.includes(listen)) return { host: listen };
  const { name, port } = split(url);
  const found = await lookup(name, { all: true });
  // Process 0 is on this host, whose name resolves to loopback here. Other hosts need the name itself.
  if (isLoopback(found[0].address) && !isLoopback(name)) return { host: listen ?? wildcard(), name };
  // The name may also have an address of a family that this host has no route for.
  const routes = await Promise.allSettled(found.map((address) => sourceFor(address, port)));
  const route = routes.find(({ status }) => status === "fulfilled") ?? routes[0];
  if (route.status === "rejected") throw route.reason;
  return { host: listen ?? route.value, name: route.value };
}

/** Connecting a datagram socket sends nothing, and picks the route. */
async function sourceFor({ address, family }: LookupAddress, port: number): Promise<string> {
  const socket = createSocket(family === 6 ? "udp6" : "udp4");
  try {
    socket.connect(port, address);
    await once(socket, "connect");
    return socket.address().address;
  } finally {
    socket.close();
  }
}

function split(url: string): { name: string; port: number } {
  const { hostname: host, port, protocol } = new URL(url);
  return { name: host.replace(/^\[|\]$/g, ""), port: Number(port || (protocol === "wss:" ? 443 : 80)) };
}
