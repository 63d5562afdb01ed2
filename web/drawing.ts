/** How a named coarray is drawn. A program says so in a comment: `// @draw u halo=1 colors=heat range=0..1`. */
export interface Drawing {
  readonly name: string;
  /** Cells to leave out on each side of an image's part. */
  readonly halo: number;
  /**
   * "heat" and "owner" shade a value within `range`, the latter in the colour of the image that holds it. With
   * "images", the whole part of a value picks an image's colour, and its fraction the shade.
   */
  readonly colors: "heat" | "owner" | "images";
  /** Null: from the least value to the greatest. */
  readonly range: readonly [number, number] | null;
}

const MOST_DRAWINGS = 4;

/** The drawings that `source` asks for; if none, one for each name that it seems to give to a coarray. */
export function drawingsOf(source: string): Drawing[] {
  let asked = [...source.matchAll(/^[ \t]*\/\/[ \t]*@draw[ \t]+(\S+)(.*)$/gm)];
  if (asked.length === 0) asked = [...source.matchAll(/\b(?:allocate|distribute)\([^;]*?\bname:\s*["'`]([^"'`]+)()/g)];
  const byName = new Map(asked.map(([, name, options]) => [name, parse(name, options)]));
  return [...byName.values()].slice(0, MOST_DRAWINGS);
}

function parse(name: string, options: string): Drawing {
  const [low, high] = /\brange=(\S+?)\.\.(\S+)/.exec(options)?.slice(1).map(Number) ?? [NaN, NaN];
  return {
    name,
    halo: Number(/\bhalo=(\d+)/.exec(options)?.[1] ?? 0),
    colors: (/\bcolors=(owner|images)\b/.exec(options)?.[1] ?? "heat") as Drawing["colors"],
    range: low < high ? [low, high] : null,
  };
}
