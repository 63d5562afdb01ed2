// Which sections of the reference answer a search, and in what order.

/** What other parallel libraries call a thing, and the reference's own word for it. */
const SYNONYMS = new Map([
  ["barrier", "sync"],
  ["mutex", "lock"],
  ["semaphore", "event"],
  ["allreduce", "reduce"],
  ["reduction", "reduce"],
  ["bcast", "broadcast"],
  ["recv", "receive"],
  ["ghost", "halo"],
  ["communicator", "team"],
]);
/** A word in the heading counts for as much as this many in the text. */
const HEADING_WEIGHT = 100;

export interface ReferenceSection {
  readonly heading: string;
  readonly text: string;
}

/** `tryLock` counts as "trylock" and as "lock". */
function wordsOf(text: string): string[] {
  const names = text.match(/[@\p{L}\p{N}]+/gu) ?? [];
  return names
    .flatMap((name) => [name, ...name.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=@)/u).slice(1)])
    .map((word) => word.toLowerCase());
}

/** The sections in which a word begins with each word of `query`, the best first. */
export function search<S extends ReferenceSection>(sections: readonly S[], query: string): S[] {
  const terms = (query.toLowerCase().match(/[@\p{L}\p{N}]+/gu) ?? []).map((term) => {
    const synonym = SYNONYMS.get(term.replace(/s$/, ""));
    // "sync" stands for the call, and not for every "synchronisation".
    return (word: string): boolean => word.startsWith(term) || word.replace(/s$/, "") === synonym;
  });
  const scored = sections.flatMap((section) => {
    const [heading, text] = [section.heading, section.text].map(wordsOf);
    const scores = terms.map((isHit) => HEADING_WEIGHT * heading.filter(isHit).length + text.filter(isHit).length);
    return scores.includes(0) ? [] : { section, score: scores.reduce((a, b) => a + b, 0) };
  });
  return scored.sort((a, b) => b.score - a.score).map(({ section }) => section);
}
