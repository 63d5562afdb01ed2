// The words for messages, and for those that have come and that no receive has taken.

import type { Envelope } from "../../../transport/shm/message.js";
import { ContextKind, matcher } from "../../p2p/messages.js";
import { ANY, envelopeOf } from "../../p2p/request.js";
import { CommHandle } from "../base/constants.js";
import { communicators, type Communicator } from "./communicator.js";

const MOST_SHOWN = 3;

/** What the wait that is being described wants. */
let wanted: Pick<Envelope, "context" | "from" | "tag"> | null = null;

/** As in "rank 1, tag 7". `image` is of the world. */
export function describeRoute(communicator: Communicator, image: number, tag: number): string {
  const route = `${image === ANY ? "any rank" : `rank ${communicator.rankOf(image)}`}, ${tag === ANY ? "any tag" : `tag ${tag}`}`;
  return communicator.handle === CommHandle.COMM_WORLD ? route : `${route}, in ${communicator.describe()}`;
}

/** For a receive or a probe that waits. */
export function describeWanted(communicator: Communicator, from: number, tag: number): string {
  wanted = { context: communicator.context, from, tag };
  return `from ${describeRoute(communicator, from, tag)}`;
}

/** The messages of one kind of context that have been taken in, and that nothing has matched. */
export function unreceived(kind: ContextKind): Envelope[] {
  const found: Envelope[] = [];
  matcher.discard((envelope) => {
    // The contexts below these are MPI_COMM_WORLD's, and the runtime's own.
    const isPrograms = envelope.context === kind || envelope.context >= 2 * ContextKind.Count;
    if (isPrograms && envelope.context % ContextKind.Count === kind) found.push(envelopeOf(envelope));
    return false;
  });
  return found;
}

export function describeMessage({ context, from, tag }: Envelope): string {
  const predefined = [CommHandle.COMM_WORLD, CommHandle.COMM_SELF].map((handle) => communicators.get(handle));
  const communicator = [...predefined, ...communicators.made].find((it) => it.context === context);
  if (communicator === undefined)
    return `a message from rank ${from} of MPI_COMM_WORLD, tag ${tag}, in a communicator that has been freed`;
  const elsewhere = wanted !== null && wanted.context !== context && communicator.handle === CommHandle.COMM_WORLD;
  return `a message from ${describeRoute(communicator, from, tag)}${elsewhere ? ", in MPI_COMM_WORLD" : ""}`;
}

/** Follows the description of any wait. Messages that nearly fit what it wants come first. */
export function hintAtUnreceived(): string {
  const distance = (message: Envelope): number =>
    (["context", "from", "tag"] as const).filter(
      (key) => wanted !== null && wanted[key] !== ANY && wanted[key] !== message[key],
    ).length;
  const messages = unreceived(ContextKind.Point).sort((a, b) => distance(a) - distance(b));
  const shown = messages.slice(0, MOST_SHOWN).map(describeMessage);
  wanted = null;
  if (messages.length > MOST_SHOWN) shown.push(`${messages.length - MOST_SHOWN} more`);
  return shown.length === 0 ? "" : `; it has not received ${shown.join(", nor ")}`;
}
