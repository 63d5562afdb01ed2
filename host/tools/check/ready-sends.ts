// Finds a ready send that nothing puts after the posting of its receive.

import type { Clock } from "./clocks.js";

export interface Posting {
  readonly site: number;
  readonly anySource: boolean;
  /** The receiver's stretch from which the receive counts as posted. */
  readonly since: number;
}

/** The receives of one rank that have yet to get their messages. */
export class Postings {
  /** By the number of the receive. */
  private readonly open = new Map<number, Posting>();
  private wildcards = 0;
  private since = 0;

  constructor(private readonly image: number) {}

  /**
   * A sender may have relied on an open receive from MPI_ANY_SOURCE, which another sender's message then took. So a
   * receive that is posted beside such a one counts as posted with it.
   */
  post(receive: number, site: number, anySource: boolean, clock: Clock): void {
    if (this.wildcards === 0) this.since = clock.of(this.image);
    if (anySource) this.wildcards++;
    this.open.set(receive, { site, anySource, since: this.since });
  }

  close(receive: number): Posting {
    const posting = this.open.get(receive)!;
    this.open.delete(receive);
    if (posting.anySource) this.wildcards--;
    return posting;
  }

  /** Whether a sender that had followed `sent` could be sure of the receive. */
  precedes({ since }: Posting, sent: Clock): boolean {
    return sent.of(this.image) >= since;
  }
}
