import { Status, type Control } from "../../transport/shm/control.js";
import type { Endpoint } from "../../transport/shm/endpoint.js";
import type { Mover } from "../../transport/copy/mover.js";
import type { RemoteSegment } from "../../transport/shm/remote-segment.js";
import { FixedSlot } from "../../transport/memory/segment-table.js";
import { systemOffsets } from "../../transport/shm/process-memory.js";
import { Heap } from "./heap.js";
import { begin, fail } from "../base/call.js";
import { endingKey, Pairing, signalKey, type Observer, type SegmentName } from "./observer.js";
import type { ImageHost } from "./host.js";

/** The kinds of mailbox tag; the transport and the job have 0 and 1. */
export const enum TagKind {
  Team = 2,
  ChannelData,
  ChannelCredit,
  Window,
  Count = 8,
}

export function tagOf(kind: TagKind, id: number): number {
  return id * TagKind.Count + kind;
}

/** The image that this thread runs. Images are numbered here as in the world team. */
export class Image {
  readonly image: number;
  readonly images: number;
  readonly control: Control;
  readonly mover: Mover;
  readonly heap: Heap;
  /** Offsets in every image's system region. */
  readonly system: ReturnType<typeof systemOffsets>;
  windowCopyBytes = 0;
  observer: Observer | null = null;
  private readonly systemSegments: (RemoteSegment | undefined)[] = [];

  constructor(
    readonly host: ImageHost,
    readonly endpoint: Endpoint,
  ) {
    this.image = host.image;
    this.images = endpoint.process.placement.images;
    this.control = endpoint.control;
    this.mover = endpoint.process.mover;
    this.heap = new Heap(endpoint);
    this.system = systemOffsets(this.images);
  }

  systemSegment(image: number): RemoteSegment {
    return (this.systemSegments[image] ??= this.endpoint.segment(image, FixedSlot.System, 1));
  }

  /** The value of a counter in this image's system region. */
  counter(offset: number): number {
    return Atomics.load(this.endpoint.memory.words, (this.systemSegment(this.image).address + offset) >>> 2);
  }
}

/** Undefined until `startImage`. */
export let self: Image;

export function adopt(image: Image): void {
  self = image;
}

/** As `begin`, for the calls that a program can make without a team in hand. */
export function beginGlobal(verb: string): void {
  begin(verb);
  if (self === undefined) fail("INVALID_ARGUMENT", "this thread is not an image yet: await init() first");
}

/** What an image did before it ended comes before whatever follows the news. */
export function sawEnded(image: number): void {
  self.observer?.acquire?.(endingKey(image), Pairing.Latest, 1);
}

/** This image has taken `count` signals from a counter of its own, at `offset` in a region. */
export function sawSignals(
  segment: Omit<SegmentName, "image">,
  offset: number,
  count: number,
  pairing = Pairing.Queue,
): void {
  self.observer?.acquire?.(signalKey({ ...segment, image: self.image }, offset), pairing, count);
}

/** Throws for an image that has ended. `index` is its number in the team of the call. */
export function failEnded(image: number, index = image, status = self.control.statusOf(image)): never {
  sawEnded(image);
  const name = index === image ? `image ${image}` : `image ${index} (${image} in the world)`;
  if (status === Status.Stopped) fail("STOPPED_IMAGE", `${name} has stopped`, index);
  return fail("FAILED_IMAGE", `${name} has failed`, index);
}
