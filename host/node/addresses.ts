// The addresses that every host has, in the family that this one speaks.

import { networkInterfaces, type NetworkInterfaceInfo } from "node:os";

export function ownAddresses(): NetworkInterfaceInfo[] {
  try {
    return Object.values(networkInterfaces()).flatMap((entries) => entries!);
  } catch {
    // A service's sandbox may forbid the netlink socket that this needs.
    return [];
  }
}

export function loopback(): string {
  const families = ownAddresses().flatMap(({ internal, family }) => (internal ? family : []));
  return families.includes("IPv6") && !families.includes("IPv4") ? "::1" : "127.0.0.1";
}

/** All interfaces. "::" takes IPv4 too, but a kernel may lack IPv6. */
export function wildcard(): string {
  return ownAddresses().some(({ family }) => family === "IPv6") ? "::" : "0.0.0.0";
}
