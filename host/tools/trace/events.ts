// What a traced image tells its job. Times are milliseconds since 1970, so images on one host agree on them.

export interface TraceEvent {
  readonly kind: "transfer" | "wait" | "send" | "receive";
  /** The call, as in "put into u[3]". */
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** Of a transfer: the other image, the size of the data, and whether that moves from the peer to this image. */
  readonly peer?: number;
  readonly bytes?: number;
  readonly inward?: boolean;
  /** Of a send and its receive, which also have a `peer`: the name that both give the message. */
  readonly message?: string;
}

/** All that has happened since the last batch. The sums are exact even where events were dropped. */
export interface TraceBatch {
  readonly start: number;
  readonly end: number;
  readonly events: readonly TraceEvent[];
  readonly dropped: number;
  /** Milliseconds in transfers with other images, and in waits outside those. */
  readonly communicating: number;
  readonly waiting: number;
  /** One entry for each image with which there was any. */
  readonly traffic: readonly PeerTraffic[];
  /** The wait in which the image is going to sleep. It comes again as an event when it ends. */
  readonly sleeping?: { readonly name: string; readonly start: number };
}

export interface PeerTraffic {
  readonly peer: number;
  operations: number;
  /** Bytes that this image wrote to the peer, and read from it. */
  written: number;
  read: number;
}

export type TraceReport = Readonly<{ kind: "trace"; batch: TraceBatch }>;

/** What the events of one batch come to. */
export class BatchSums {
  private communicating = 0;
  private waiting = 0;
  private readonly traffic = new Map<number, PeerTraffic>();

  get all(): Pick<TraceBatch, "communicating" | "waiting" | "traffic"> {
    return { communicating: this.communicating, waiting: this.waiting, traffic: [...this.traffic.values()] };
  }

  add({ kind, start, end, peer, bytes, inward }: Omit<TraceEvent, "name">): void {
    if (kind === "wait") this.waiting += end - start;
    else this.communicating += end - start;
    if (peer === undefined || bytes === undefined) return;
    const traffic = this.traffic.get(peer) ?? { peer, operations: 0, written: 0, read: 0 };
    this.traffic.set(peer, traffic);
    traffic.operations++;
    traffic[inward ? "read" : "written"] += bytes;
  }
}
