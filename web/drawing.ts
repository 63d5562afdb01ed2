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
  /** Null: from the least finite value to the greatest. */
  readonly range: readonly [number, number] | null;
  /** Options that mean nothing. */
  readonly mistakes: readonly string[];
}

export const MOST_DRAWINGS = 4;

/** The drawings that `source` asks for, which may be more than a page draws. */
export function drawingsOf(source: string): Drawing[] {
  const asked = [...source.matchAll(/^[ \t]*(\/\/|!)[ \t]*@draw[ \t]+(\S+)(.*)$/gm)].map(([, comment, name, options]) =>
    // Fortran's names have no case, and gfortran gives them in the lower.
    drawingOf(comment === "!" ? name.toLowerCase() : name, options),
  );
  return [...new Map(asked.map((drawing) => [drawing.name, drawing])).values()];
}

export function drawingOf(name: string, options = ""): Drawing {
  let drawing: Drawing = { name, halo: 0, colors: "heat", range: null, mistakes: [] };
  for (const [option, key, value = ""] of options.matchAll(/([^\s,;=]+)(?:\s*=\s*([^\s,;]*))?/g)) {
    const [low, high, more] = value.split("..").map((end) => Number(end || NaN));
    if (key === "halo" && /^\d+$/.test(value)) drawing = { ...drawing, halo: Number(value) };
    else if (key === "range" && low < high && more === undefined && [low, high].every(Number.isFinite))
      drawing = { ...drawing, range: [low, high] };
    else if (key === "colors" && (value === "heat" || value === "owner" || value === "images")) {
      drawing = { ...drawing, colors: value };
    } else drawing = { ...drawing, mistakes: [...drawing.mistakes, option] };
  }
  return drawing;
}
