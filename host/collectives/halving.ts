// Recursive halving and doubling, for a team of any size: log N rounds, in which an image moves its data about twice.
//
// The team is padded to a power of two. A rank past its end is played by a real image, so the rounds pair the same
// subtrees as the tree that all reductions follow.

/** Elements `low` up to `high`, which pass between this image and the one at index `peer`. */
export interface Move {
  readonly peer: number;
  /** The rank that this image plays in the move. */
  readonly rank: number;
  readonly low: number;
  readonly high: number;
}

export interface HalvingRound {
  /** The width of the subtrees that this round joins. */
  readonly width: number;
  /** On the way down, this image sends `given` and receives `kept`; on the way back, the reverse. */
  readonly given: readonly Move[];
  readonly kept: readonly Move[];
}

export function planHalving(index: number, size: number, length: number): HalvingRound[] {
  const rounds: HalvingRound[] = [];
  let held = [{ rank: index, low: 0, high: length }];
  for (let width = 1; width < size; width *= 2) {
    const given: Move[] = [];
    const kept: Move[] = [];
    const next: typeof held = [];
    for (const { rank, low, high } of held) {
      const middle = Math.floor((low + high) / 2);
      const halves = [
        { low, high: middle },
        { low: middle, high },
      ];
      if ((rank & width) !== 0) halves.reverse();
      const partner = rank ^ width;
      next.push({ rank, ...halves[0] });
      if ((partner & -width) >= size) {
        next.push({ rank: partner, ...halves[1] });
      } else {
        kept.push({ peer: player(partner, size), rank, ...halves[0] });
        given.push({ peer: player(partner, size), rank, ...halves[1] });
      }
    }
    // Both sides of a pair then list their moves in one order.
    held = next.sort((a, b) => a.rank - b.rank);
    rounds.push({ width, given, kept });
  }
  return rounds;
}

/** Whether, on the way back, `rank` needs what the round of this width brings it. A root of -1 stands for all. */
export function leadsTo(root: number, rank: number, width: number): boolean {
  return root < 0 || ((rank ^ root) & -width) === 0;
}

/** The image that plays `rank`: go down the tree, and keep left wherever the right subtree is empty. */
function player(rank: number, size: number): number {
  let index = 0;
  for (let bit = 1 << (31 - Math.clz32(rank | 1)); bit > 0; bit >>= 1) {
    if ((rank & bit) !== 0 && index + bit < size) index += bit;
  }
  return index;
}
