// Which processes of a job share memory. Each offers its own in its hello, and the coordinator forms the domains.

import type { MemoryFile } from "../../transport/shm/mapping.js";

export type Transport = "auto" | "shared" | "websocket";

/** A process's offer to share its memory. A tab makes none, and nor does a process with `--transport websocket`. */
export interface SharingOffer {
  /** Whether the job must not start without shared memory. */
  readonly required: boolean;
  readonly host: string;
  /** The processes of a host can share memory if they agree on this: user, PID namespace and the memory's layout. */
  readonly terms?: string;
  readonly file?: MemoryFile;
  /** Why there is no file. */
  readonly obstacle?: string;
}

export class Domains {
  /** The domains of several processes. */
  private groups: number[][];
  private readonly obstacles = new Map<number, string>();

  /** `offers` go by process. */
  constructor(private readonly offers: readonly (SharingOffer | undefined)[]) {
    const groups = new Map<string, number[]>();
    offers.forEach((offer, process) => {
      if (offer?.obstacle !== undefined) this.obstacles.set(process, offer.obstacle);
      const key = `${offer?.host} ${offer?.terms}`;
      if (offer?.file !== undefined) groups.set(key, [...(groups.get(key) ?? []), process]);
    });
    this.groups = [...groups.values()].filter((group) => group.length > 1);
  }

  /** By process: the first process of its domain. */
  get leaders(): number[] {
    const leaders = [...this.offers.keys()];
    for (const group of this.groups) for (const process of group) leaders[process] = group[0];
    return leaders;
  }

  /** What `process` is to map, by process; undefined if it is alone in its domain. */
  filesFor(process: number): (MemoryFile | null)[] | undefined {
    const group = this.groups.find((processes) => processes.includes(process));
    return group && this.offers.map((offer, other) => (group.includes(other) ? offer!.file! : null));
  }

  /** `process` could not map its domain, so all of that uses WebSockets. */
  dissolve(process: number, obstacle: string): void {
    this.obstacles.set(process, obstacle);
    this.groups = this.groups.filter((group) => !group.includes(process));
  }

  /** Why a job with `--transport shared` cannot start. */
  get refusal(): string | undefined {
    if (!this.offers.some((offer) => offer?.required)) return undefined;
    const cause =
      this.shortfall() ?? (this.groups.length === 0 ? "no two of its processes are on one host" : undefined);
    return cause && `the job's transport must be shared memory, but ${cause}`;
  }

  /** What joins the processes, if there are several. */
  describe(): string | undefined {
    if (this.offers.length === 1) return undefined;
    const count = new Set(this.leaders).size;
    if (count === 1) return "shared memory";
    const used =
      this.groups.length === 0 ? "WebSockets" : `shared memory within ${count} domains, WebSockets between them`;
    const cause = this.shortfall();
    return cause === undefined ? used : `${used}, since ${cause}`;
  }

  /** Why two processes of one host do not share memory, though neither has declined to. */
  private shortfall(): string | undefined {
    const { offers, leaders } = this;
    const firstOnHost = new Map<string, number>();
    for (const [process, offer] of offers.entries()) {
      if (offer === undefined) continue;
      const first = firstOnHost.get(offer.host) ?? process;
      firstOnHost.set(offer.host, first);
      if (leaders[process] === leaders[first]) continue;
      const [culprit, obstacle] = [...this.obstacles].find(([other]) => offers[other]!.host === offer.host) ?? [];
      if (obstacle !== undefined) return `process ${culprit} cannot share memory: ${obstacle}`;
      return `process ${first} (${offers[first]!.terms}) and process ${process} (${offer.terms}) differ`;
    }
    return undefined;
  }
}
